//! What a resource location or a `${property}` in the code refers to.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde_json::Value;

use super::Site;
use super::source::Literal;
use crate::lint::project::{FileId, Kind, Project};

/// A property may name another, but not for ever.
const MAX_EXPANSIONS: usize = 16;

pub struct Resources<'p> {
    project: &'p Project,
    by_name: HashMap<&'p str, Vec<FileId>>,
    properties: OnceLock<HashMap<String, Vec<(FileId, Literal)>>>,
}

impl<'p> Resources<'p> {
    pub fn new(project: &'p Project) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (id, file) in project
            .of_kind(Kind::Prompt)
            .chain(project.of_kind(Kind::Other))
        {
            by_name.entry(file.name()).or_default().push(id);
        }
        Self {
            project,
            by_name,
            properties: OnceLock::new(),
        }
    }

    /// The file at `classpath:/prompts/x.st`, or at a plain path, as the code in `from` sees it.
    pub fn file(&self, location: &str, from: FileId) -> Option<FileId> {
        let path = location.split_once(':').map_or(location, |(_, path)| path);
        let path = path.trim_start_matches("./").trim_start_matches('/');
        let named = self.by_name.get(path.rsplit('/').next()?)?;
        ["/main/resources/", "/resources/", "/"]
            .into_iter()
            .find_map(|root| {
                let at_root = |file: &FileId| {
                    let folder = self.project.files[*file].full_path.strip_suffix(path);
                    folder.is_some_and(|folder| {
                        folder.ends_with(root) && (root != "/" || !folder.contains("/resources/"))
                    })
                };
                self.project
                    .nearest(named.iter().copied().filter(at_root), from)
            })
    }

    /// `text` with each `${name}` and `${name:default}` filled in.
    pub fn expand(&self, text: &str, from: FileId) -> Option<String> {
        let mut text = text.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            let Some((before, rest)) = text.rsplit_once("${") else {
                return Some(text);
            };
            let (inside, after) = rest.split_once('}')?;
            let (name, default) = inside
                .split_once(':')
                .map_or((inside, None), |(name, default)| (name, Some(default)));
            text = format!("{before}{}{after}", self.property(name, from).or(default)?);
        }
        None
    }

    pub fn property(&self, name: &str, from: FileId) -> Option<&str> {
        let values = self
            .properties
            .get_or_init(|| self.read_properties())
            .get(&relaxed(name))?;
        // `application.yml` holds in every profile; `application-prod.yml` only in one.
        let rank = |file: FileId| {
            (
                self.project.closeness(file, from),
                !self.project.files[file].name().contains('-'),
            )
        };
        values
            .iter()
            .rev()
            .max_by_key(|(file, _)| rank(*file))
            .map(|(_, value)| value.text.as_str())
    }

    /// The property that has this very value, and so says where it is written.
    pub fn written(&self, value: &str, from: FileId) -> Option<&Literal> {
        let all = self.properties.get()?.values().flatten();
        let same = all.filter(|(_, literal)| literal.text == value);
        same.max_by_key(|(file, literal)| {
            (
                self.project.closeness(*file, from),
                literal.anchors.first().map(|(_, site)| *site),
            )
        })
        .map(|(_, literal)| literal)
    }

    fn read_properties(&self) -> HashMap<String, Vec<(FileId, Literal)>> {
        let mut properties: HashMap<_, Vec<_>> = HashMap::new();
        for (id, file) in self.project.of_kind(Kind::Properties) {
            let text = self.project.text(id);
            let mut add = |name: &str, value: &str| {
                properties
                    .entry(relaxed(name))
                    .or_default()
                    .push((id, located(value.trim(), name, text, id)))
            };
            if file.name().ends_with(".properties") {
                let joined = text.replace("\\\r\n", "").replace("\\\n", "");
                for (name, value) in joined
                    .lines()
                    .filter_map(|line| line.split_once(['=', ':']))
                {
                    add(
                        name.trim(),
                        &Literal::unquoted(value, Site { file: id, at: 0 }, true).text,
                    );
                }
            } else {
                // Maven fills in `@name@` before Spring reads the file; until then it is not YAML.
                let documents = serde_saphyr::from_multiple::<Value>(&text.replace(": @", ": _"))
                    .unwrap_or_default();
                documents
                    .iter()
                    .for_each(|document| flatten("", document, &mut add));
            }
        }
        properties
    }
}

/// A property's value with the place of each of its words, which YAML may have folded or indented.
fn located(value: &str, name: &str, file_text: &str, file: FileId) -> Literal {
    const LONGEST_GAP: usize = 400;
    let key = name.rsplit('.').next().unwrap_or(name);
    let first = value.split_whitespace().next().unwrap_or_default();
    let near = |from: usize, word: &str| {
        let end = file_text.floor_char_boundary(from + word.len() + LONGEST_GAP);
        Some(from + file_text.get(from..end)?.find(word)?)
    };
    let mut starts = file_text
        .match_indices(key)
        .filter_map(|(at, _)| near(at + key.len(), first));
    let mut at = starts.next().unwrap_or_default();
    let mut anchors = vec![(0, Site { file, at })];
    for word in value.split_whitespace() {
        if let Some(found) = near(at, word) {
            anchors.push((
                word.as_ptr() as usize - value.as_ptr() as usize,
                Site { file, at: found },
            ));
            at = found + word.len();
        }
    }
    Literal {
        text: value.to_owned(),
        anchors,
    }
}

/// Spring takes `system-prompt`, `systemPrompt` and `system_prompt` for one name.
fn relaxed(name: &str) -> String {
    name.trim_start_matches('.')
        .replace(['-', '_'], "")
        .to_ascii_lowercase()
}

fn flatten(name: &str, value: &Value, add: &mut impl FnMut(&str, &str)) {
    match value {
        Value::String(text) => add(name, text),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, add)),
        _ => {}
    }
}
