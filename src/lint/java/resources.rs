//! What a resource location or a `${property}` in the code refers to.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde_json::Value;

use crate::lint::project::{FileId, Kind, Project};

/// A property may name another, but not for ever.
const MAX_EXPANSIONS: usize = 16;

pub struct Resources<'p> {
    project: &'p Project,
    by_name: HashMap<&'p str, Vec<FileId>>,
    properties: OnceLock<HashMap<String, Vec<(FileId, String)>>>,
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
            .map(|(_, value)| value.as_str())
    }

    fn read_properties(&self) -> HashMap<String, Vec<(FileId, String)>> {
        let mut properties: HashMap<_, Vec<_>> = HashMap::new();
        for (id, file) in self.project.of_kind(Kind::Properties) {
            let text = self.project.text(id).trim_start_matches('\u{feff}');
            let mut add = |name: &str, value: &str| {
                properties
                    .entry(relaxed(name))
                    .or_default()
                    .push((id, value.trim().to_owned()))
            };
            if file.name().ends_with(".properties") {
                text.lines()
                    .filter_map(|line| line.split_once(['=', ':']))
                    .for_each(|(name, value)| add(name.trim(), value));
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
