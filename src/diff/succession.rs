//! Recognises a removal and an addition that are one object under a new name or API group.

use std::collections::{HashMap, HashSet};

use super::{
    format::{Entry, Verb, is_cluster_scoped},
    tree::Pair,
};

/// Bounds the search, for a diff that replaces thousands of objects of one kind.
const CANDIDATES: usize = 40;

/// Entries are named by their position in the diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// Removed, and another takes its place.
    Succeeded {
        by: usize,
    },
    Successor,
    /// Added, and really the same object as a removed one in another API group.
    Regrouped {
        from: usize,
    },
    Absorbed,
}

pub fn fates(entries: &[Entry<'_>]) -> HashMap<usize, Fate> {
    let with = |verb| {
        entries
            .iter()
            .enumerate()
            .filter(move |(_, entry)| entry.verb == verb)
    };
    let mut added: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, entry) in with(Verb::Added) {
        added.entry(&entry.kind).or_default().push(position);
    }
    let mut fates = HashMap::new();
    for (position, old) in with(Verb::Removed) {
        let Some(candidates) = added.get_mut(old.kind.as_str()) else {
            continue;
        };
        let scores = candidates
            .iter()
            .take(CANDIDATES)
            .map(|new| kinship(old, &entries[*new]));
        let Some((index, _)) = scores
            .enumerate()
            .rev()
            .filter(|(_, score)| *score > 0)
            .max_by_key(|(_, score)| *score)
        else {
            continue;
        };
        let by = candidates.remove(index);
        let new = &entries[by];
        if old.name == new.name && old.namespace == new.namespace && moves_group(old, new) {
            fates.extend([
                (position, Fate::Absorbed),
                (by, Fate::Regrouped { from: position }),
            ]);
        } else {
            fates.extend([(position, Fate::Succeeded { by }), (by, Fate::Successor)]);
        }
    }
    fates
}

/// An operator's data does not follow its object into another operator's group.
fn moves_group(old: &Entry<'_>, new: &Entry<'_>) -> bool {
    let family = |entry: &Entry| entry.group.split('.').next().map(String::from);
    old.group != new.group
        && ([old, new].iter().any(|entry| entry.group == "extensions")
            || family(old) == family(new))
}

/// How surely `new` takes the place of `old`. 0 if it does not.
fn kinship(old: &Entry<'_>, new: &Entry<'_>) -> usize {
    if old.name == new.name {
        return if old.namespace == new.namespace {
            400
        } else {
            300
        };
    }
    if old.namespace != new.namespace || old.kind == "CustomResourceDefinition" {
        return 0;
    }
    if is_next_generation(&old.name, &new.name) {
        return 200;
    }
    let shared = shared_percent(old, new);
    let is_same_template = old.template().is_some() && old.template() == new.template();
    let extends = old.name.contains(&new.name) || new.name.contains(&old.name);
    let is_kin = shared >= 85 || (is_same_template || extends) && shared >= 70;
    if is_kin && images(old) == images(new) {
        shared + usize::from(is_same_template)
    } else {
        0
    }
}

/// The share of lines that are equal once the name is left out.
fn shared_percent(old: &Entry<'_>, new: &Entry<'_>) -> usize {
    let lines = |entry: &Entry| -> HashSet<String> {
        let is_version = |text: &str| text.contains("chart:") || text.contains("/version:");
        let content = entry
            .lines
            .iter()
            .filter(|line| line.is_content() && !is_version(line.text))
            .take(300);
        let (long, short) = if old.name.len() > new.name.len() {
            (old, new)
        } else {
            (new, old)
        };
        content
            .map(|line| {
                line.text
                    .trim()
                    .replace(&long.name, "")
                    .replace(&short.name, "")
            })
            .collect()
    };
    let (old, new) = (lines(old), lines(new));
    old.intersection(&new).count() * 100 / old.len().max(new.len()).max(1)
}

fn images<'a>(entry: &Entry<'a>) -> Option<&'a str> {
    let image = entry.lines.iter().find_map(|line| {
        line.text
            .trim_start_matches([' ', '-'])
            .strip_prefix("image: ")
    })?;
    Some(super::rules::Image::parse(image.trim_matches(['"', '\'', ' '])).program())
}

/// Whether two names differ only in a content hash or a revision at their end.
pub fn is_next_generation(old: &str, new: &str) -> bool {
    let stem = |name: &str| {
        let (stem, suffix) = name.rsplit_once('-')?;
        let has_no_vowel = suffix.len() >= 8 && !suffix.contains(['a', 'e', 'i', 'o', 'u']);
        let is_hash =
            suffix.len() >= 5 && suffix.contains(|c: char| c.is_ascii_digit()) || has_no_vowel;
        let is_revision = suffix.trim_start_matches(['v', 'r']).parse::<u32>().is_ok();
        (is_hash || is_revision).then(|| stem.to_owned())
    };
    stem(old).is_some() && stem(old) == stem(new)
}

/// The successor's name, with its namespace if that is what differs.
pub fn label(old: &Entry<'_>, new: &Entry<'_>) -> String {
    if old.namespace == new.namespace {
        new.name.clone()
    } else {
        format!("{}/{}", new.namespace, new.name)
    }
}

/// With `--find-renames` a deletion and a creation look like one change of `metadata`.
pub fn new_name(entry: &Entry<'_>, root: Pair<'_>) -> Option<String> {
    let name = root
        .at("metadata.name")
        .replaced()
        .map(|name| name.new.text());
    let namespace = root
        .at("metadata.namespace")
        .replaced()
        .filter(|_| !is_cluster_scoped(&entry.kind));
    match namespace {
        Some(namespace) => Some(format!(
            "{}/{}",
            namespace.new.text(),
            name.unwrap_or(&entry.name)
        )),
        None => name.map(String::from),
    }
}
