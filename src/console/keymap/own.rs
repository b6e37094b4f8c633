//! The user's own commands. A value fills its place within one argument, and no shell reads it.

use regex::Captures;

use super::Key;
use crate::config;
use crate::logs::pattern;

const PLACES: [&str; 6] = ["context", "namespace", "kind", "name", "pod", "container"];

#[derive(Debug, Clone)]
pub struct OwnCommand {
    pub name: String,
    pub key: Key,
    pub wait: bool,
    run: Vec<String>,
}

/// For each of `PLACES`. One that the selection lacks is empty.
pub type Values<'a> = [&'a str; PLACES.len()];

fn place() -> &'static regex::Regex {
    pattern!(r"\{([a-z]+)\}")
}

impl OwnCommand {
    pub(super) fn new(written: &config::OwnCommand) -> Result<Self, String> {
        if written
            .run
            .first()
            .is_none_or(|program| program.is_empty() || place().is_match(program))
        {
            return Err("`run` must name a program first".into());
        }
        let mut used = written
            .run
            .iter()
            .flat_map(|word| place().captures_iter(word));
        if let Some(unknown) = used.find(|found| !PLACES.contains(&&found[1])) {
            return Err(format!(
                "{} is not filled in; these are: {}",
                &unknown[0],
                PLACES.join(", ")
            ));
        }
        Ok(Self {
            name: written.name.clone(),
            key: written.key.parse()?,
            wait: written.wait,
            run: written.run.clone(),
        })
    }

    /// The program and its arguments.
    pub fn filled(&self, values: Values) -> Result<Vec<String>, String> {
        let value = |name: &str| {
            PLACES
                .iter()
                .zip(values)
                .find(|(place, _)| **place == name)
                .map_or("", |(_, value)| value)
        };
        // An alert's name can be any text, and the user's own program may well be a shell.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._:/@".contains(c);
        for found in self.run.iter().flat_map(|word| place().captures_iter(word)) {
            let (name, value) = (&found[1], value(&found[1]));
            if value.is_empty() {
                return Err(format!(
                    "\"{}\" needs a {name}, and none is selected.",
                    self.name
                ));
            }
            if value.starts_with('-') || (name != "context" && !value.chars().all(is_plain)) {
                return Err(format!(
                    "\"{}\" was not run: the {name} is not a plain name.",
                    self.name
                ));
            }
        }
        let fill = |word: &String| {
            place()
                .replace_all(word, |found: &Captures| value(&found[1]))
                .into_owned()
        };
        Ok(self.run.iter().map(fill).collect())
    }
}
