//! Hides the secrets that only a diff's structure gives away, beside those that `text` finds.

use std::{collections::HashSet, ops::Range};

use aho_corasick::AhoCorasick;

use super::{
    Report,
    format::{Detail, Entry, Line, Sign, Verb},
    tree::{Node, Pair, split_key},
};
use crate::text::{self, MASK, holds_secret, is_placeholder};

/// A secret is also hidden wherever else it occurs. Past this many, the rest are hidden only where found.
const MAX_ECHOES: usize = 5000;

const METADATA_KEYS: [&str; 8] = [
    "labels",
    "annotations",
    "creationTimestamp",
    "resourceVersion",
    "uid",
    "generation",
    "managedFields",
    "ownerReferences",
];

pub struct Masks<'a> {
    text: &'a str,
    hidden: Vec<Range<usize>>,
}

impl<'a> Masks<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            hidden: Vec::new(),
        }
    }

    /// `part` is a slice of the text.
    fn hide(&mut self, part: &'a str) {
        let part = part.trim();
        let bare = ['"', '\'']
            .iter()
            .find_map(|quote| part.strip_prefix(*quote)?.strip_suffix(*quote))
            .unwrap_or(part);
        let is_block_mark = bare.starts_with(['|', '>']) && bare.len() <= 3;
        let is_masked = bare.contains("# (") && bare.ends_with(" bytes)")
            || bare.starts_with("***")
            || bare == MASK;
        let start = (bare.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        if bare.contains(char::is_alphanumeric)
            && !is_block_mark
            && !is_masked
            && start < self.text.len()
        {
            self.hidden.push(start..start + bare.len());
        }
    }

    pub fn inside(&mut self, entry: &Entry<'a>, root: Pair<'_>) {
        match entry.kind.as_str() {
            _ if !matches!(entry.detail, Detail::Lines | Detail::Fields)
                || entry.verb == Verb::Adopted => {}
            "CustomResourceDefinition" => {}
            "Secret" => [Sign::Old, Sign::New]
                .into_iter()
                .for_each(|side| self.secret_object(entry, side)),
            _ => {
                self.named_values(entry, root.old);
                self.named_values(entry, root.new);
                self.key_material(entry);
            }
        }
    }

    /// Everything is hidden that is not known to lie outside the data.
    fn secret_object(&mut self, entry: &Entry<'a>, side: Sign) {
        let mut section = None;
        let mut key_column = 2;
        let mut hidden_below = usize::MAX;
        let mut is_first_key = false;
        for line in entry
            .lines
            .iter()
            .filter(|line| line.is_on(side) || line.sign == Sign::Gap)
        {
            let (text, column) = (line.text.trim(), line.column());
            let field = split_key(text);
            if line.sign == Sign::Gap {
                (section, hidden_below, is_first_key) = (None, usize::MAX, false);
            } else if text.is_empty() || column == 0 && !line.is_content() {
            } else if column > hidden_below {
                self.hide(text);
            } else if column == 0 {
                (section, hidden_below, is_first_key) =
                    (field.map(|(key, _)| key), usize::MAX, true);
                match field {
                    Some(("apiVersion" | "kind" | "type" | "immutable" | "metadata", _)) => {}
                    Some((_, value)) => self.hide(value),
                    None => self.hide(text),
                }
            } else if section == Some("metadata") || section.is_none() && is_metadata(entry, line) {
                let is_copy = field.is_some_and(|(key, _)| {
                    key.ends_with("last-applied-configuration") || key.ends_with("/original")
                });
                hidden_below = if is_copy { column } else { usize::MAX };
                if field.is_some_and(|(key, _)| column == 2 && METADATA_KEYS.contains(&key)) {
                    section = Some("metadata");
                }
                match field {
                    Some((_, value)) if is_copy => self.hide(value),
                    None if text.starts_with('{') => self.hide(text),
                    _ => {}
                }
            } else {
                if std::mem::take(&mut is_first_key) {
                    key_column = column;
                }
                let field = field.filter(|_| column <= key_column);
                hidden_below = if field.is_some() { column } else { usize::MAX };
                self.hide(field.map_or(text, |(_, value)| value));
            }
        }
    }

    /// Values whose name stands on another line: env entries, a flag's argument, block scalars.
    fn named_values(&mut self, entry: &Entry<'a>, root: &Node) {
        root.walk("", &mut |key, node| {
            let value = node.key("value");
            let is_secret = match node.get("name") {
                Some(name) => !value.text().is_empty() && holds_secret(name.text(), value.text()),
                None => {
                    (node.open || key == "env")
                        && key != "tolerations"
                        && !is_plainly_harmless(value.text())
                }
            };
            let block =
                (node.text().contains('\n') && holds_secret(key, node.text())).then_some(node);
            let items: Vec<&Node> = match node.get("command").zip(node.get("args")) {
                Some((command, args)) => command.items().iter().chain(args.items()).collect(),
                None => node.items().iter().collect(),
            };
            let words: Vec<_> = items.iter().map(|item| item.text()).collect();
            for (word, range) in text::find_in_arguments(&words) {
                let secret = &words[word][range];
                let line = entry.lines_from(items[word].line).first();
                match line
                    .and_then(|line| Some(&line.text[line.text.rfind(secret)?..][..secret.len()]))
                {
                    Some(written) => self.hide(written),
                    None => self.scalar(entry, items[word]),
                }
            }
            for secret in is_secret.then_some(value).into_iter().chain(block) {
                self.scalar(entry, secret);
            }
        });
    }

    fn scalar(&mut self, entry: &Entry<'a>, node: &Node) {
        let Some((first, rest)) = entry.lines_from(node.line).split_first() else {
            return;
        };
        let own = first.text.trim_start_matches([' ', '-']);
        let column = first.text.len() - own.len();
        match (split_key(own), first.text.rfind(node.text())) {
            (_, Some(at)) => self.hide(&first.text[at..at + node.text().len()]),
            (Some((_, value)), _) => self.hide(value),
            (None, None) => self.hide(own),
        }
        let same_side = rest.iter().filter(|line| {
            first.sign == Sign::Both || line.is_on(first.sign) || line.sign == Sign::Gap
        });
        for line in same_side.take_while(|line| {
            line.sign != Sign::Gap && (line.text.trim().is_empty() || line.column() > column)
        }) {
            self.hide(line.text);
        }
    }

    /// Lines of bare base64 whose `BEGIN` is behind a gap may be a private key's.
    fn key_material(&mut self, entry: &Entry<'a>) {
        let (mut is_labelled, mut follows_key) = (false, false);
        for line in &entry.lines {
            let text = line.text.trim();
            is_labelled = line.sign != Sign::Gap && (is_labelled || text.starts_with("-----BEGIN"));
            let is_long = text.len() >= 60 || follows_key;
            follows_key = !is_labelled
                && is_long
                && !text.is_empty()
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
            if follows_key {
                self.hide(text);
            }
        }
    }

    /// An error can quote a whole Secret, and a diff that lost its header can be any object's.
    pub fn outside_entries(&mut self, entries: &[Entry<'a>]) {
        let read = entries
            .iter()
            .filter(|entry| entry.detail != Detail::Rejected);
        let mut taken = read
            .flat_map(|entry| &entry.lines)
            .map(|line| line.number)
            .peekable();
        for (number, line) in (1..).zip(self.text.lines()) {
            if std::iter::from_fn(|| taken.next_if(|own| *own <= number)).last() == Some(number) {
                continue;
            }
            let data = ["\"data\":", "\"data\\\":", "\"stringData", "data:map["]
                .iter()
                .find_map(|key| line.find(key));
            let body = line.trim_start().trim_start_matches(['+', '-', '<', '>']);
            let field = split_key(body.trim_start()).filter(|(key, _)| {
                line.len() - body.trim_start().len() >= 3 && key.parse::<u32>().is_err()
            });
            match (data, field) {
                (Some(at), _) => self.hide(&line[at..]),
                (_, Some((_, value))) if !is_placeholder(value) => self.hide(value),
                _ => {}
            }
        }
    }

    /// Writes the masked text into the report, and masks the same values in its sentences.
    pub fn apply(mut self, found: Vec<Range<usize>>, entries: &[Entry<'_>], report: &mut Report) {
        self.hidden.extend(found);
        if let Some(echoes) = self.echoes(entries) {
            self.hidden
                .extend(echoes.find_iter(self.text).map(|echo| echo.range()));
            let masks = vec![MASK; echoes.patterns_len()];
            let of_risks = report
                .risks
                .iter_mut()
                .flat_map(|risk| [&mut risk.description, &mut risk.suggestion]);
            for sentence in of_risks.chain([&mut report.changes]) {
                *sentence = echoes.replace_all(sentence, &masks);
            }
        }
        self.hidden.sort_unstable_by_key(|range| range.start);
        report.diff.reserve(self.text.len());
        let mut copied = 0;
        for range in self.hidden {
            if range.start >= copied {
                report.diff.extend([&self.text[copied..range.start], MASK]);
                report.secrets_redacted += 1;
            }
            copied = copied.max(range.end);
        }
        report.diff.push_str(&self.text[copied..]);
    }

    /// Finds the hidden values that are too odd to be a word, a version or a name.
    fn echoes(&self, entries: &[Entry<'_>]) -> Option<AhoCorasick> {
        let values: HashSet<&str> = self
            .hidden
            .iter()
            .map(|range| &self.text[range.clone()])
            .filter(|value| text::is_distinctive(value))
            .take(MAX_ECHOES)
            .collect();
        let names: String = entries
            .iter()
            .flat_map(|entry| [&entry.name, " ", &entry.namespace, " "])
            .collect();
        let values: Vec<&str> = values
            .into_iter()
            .filter(|value| !names.contains(value))
            .collect();
        text::finder(values).filter(|finder| finder.patterns_len() > 0)
    }
}

/// Whether a Secret's line, with its parents hidden, is surely part of the metadata.
fn is_metadata(entry: &Entry<'_>, line: &Line<'_>) -> bool {
    let Some((key, value)) = split_key(line.text.trim()) else {
        return false;
    };
    let value = value.trim_matches(['"', '\'']);
    let is_standard_label = [
        "app.kubernetes.io/",
        "helm.sh/",
        "meta.helm.sh/",
        "kubectl.kubernetes.io/",
        "argocd.argoproj.io/",
    ]
    .iter()
    .any(|prefix| key.starts_with(prefix));
    match (line.column(), key) {
        (2, "name") => value == entry.name,
        (2, "namespace") => value == entry.namespace,
        (2, key) => METADATA_KEYS.contains(&key),
        (4, key) => is_standard_label || matches!(key, "chart" | "heritage"),
        _ => false,
    }
}

/// For an env value whose name is hidden: a setting, a word or an address, which no password looks like.
fn is_plainly_harmless(value: &str) -> bool {
    let is_word = value.len() < 8 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_amount = value.len() < 7 && value.starts_with(|c: char| c.is_ascii_digit());
    is_placeholder(value)
        || is_word
        || is_amount
        || value.contains("://")
        || value.contains(".svc")
        || value == "production"
}
