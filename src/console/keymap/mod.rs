//! Which key does what, after the operator's own bindings.

mod key;
mod table;

use std::collections::BTreeMap;

pub use key::Key;
pub use table::{Entry, Scope, TABLE, TYPED, Verb};

use crate::config::Keys;
use crate::text;

#[derive(Debug, Clone)]
pub struct Keymap {
    /// One list for each entry of the table.
    keys: Vec<Vec<Key>>,
}

impl Default for Keymap {
    fn default() -> Self {
        let keys = TABLE.iter().map(|entry| entry.keys.to_vec()).collect();
        Self { keys }
    }
}

impl Entry {
    pub fn name(&self) -> &'static str {
        self.verb.into()
    }
}

impl Keymap {
    pub fn new(rebound: &BTreeMap<String, Keys>) -> Result<Self, String> {
        let mut keymap = Self::default();
        for (name, keys) in rebound {
            let verb = name.trim().replace('-', "_").parse::<Verb>();
            let Some(index) = TABLE.iter().position(|entry| Ok(entry.verb) == verb) else {
                return Err(match text::near_miss(name, TABLE.iter().map(Entry::name)) {
                    Some(near) => format!("\"{name}\" is no command; did you mean \"{near}\"?"),
                    None => format!("\"{name}\" is no command; docs/console.md lists them"),
                });
            };
            if matches!(verb, Ok(Verb::Open | Verb::Back)) {
                return Err(format!("\"{name}\" is fixed, because reviews depend on it"));
            }
            let keys = keys.names().iter().map(|key| key.parse());
            keymap.keys[index] = keys.collect::<Result<_, _>>()?;
        }
        keymap.conflict().map_or(Ok(keymap), Err)
    }

    fn conflict(&self) -> Option<String> {
        self.entries().find_map(|(entry, keys)| {
            if keys.contains(&Key::Ctrl('c')) {
                return Some("Ctrl-c always quits; choose another key".into());
            }
            self.entries().find_map(|(other, others)| {
                let rivals = entry.verb != other.verb && entry.scope.overlaps(other.scope);
                let key = keys.iter().find(|key| rivals && others.contains(key))?;
                let (first, second) = (entry.name(), other.name());
                Some(format!(
                    "{key} is both \"{first}\" and \"{second}\"; rebind one of them"
                ))
            })
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'static Entry, &[Key])> {
        TABLE.iter().zip(self.keys.iter().map(Vec::as_slice))
    }

    pub fn entry(&self, key: Key, in_force: impl Fn(Scope) -> bool) -> Option<&'static Entry> {
        let mut entries = self.entries();
        let (entry, _) = entries.find(|(e, keys)| keys.contains(&key) && in_force(e.scope))?;
        Some(entry)
    }

    /// The key to name when a sentence on the screen points to a command.
    pub fn key(&self, verb: Verb) -> String {
        let keys = self.entries().find(|(entry, _)| entry.verb == verb);
        (keys.and_then(|(_, keys)| keys.first())).map_or("(no key)".into(), Key::to_string)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(toml: &str) -> Result<Keymap, String> {
        Keymap::new(&toml::from_str(toml).unwrap())
    }

    #[test]
    fn a_binding_replaces_the_default_keys() {
        let keymap = keymap("Roll-Back = ['Ctrl+R', 'f5']\nlogs = 'shift-l'").unwrap();
        let verb = |key| keymap.entry(key, |_| true).map(|entry| entry.verb);
        assert_eq!(verb(Key::Ctrl('r')), Some(Verb::RollBack));
        assert_eq!(verb(Key::Function(5)), Some(Verb::RollBack));
        assert_eq!(verb(Key::Char('L')), Some(Verb::Logs));
        assert_eq!(verb(Key::Char('u')), None);
    }

    #[test]
    fn a_bad_binding_says_what_to_change() {
        assert!(keymap("").is_ok());
        for (toml, message) in [
            ("aprove = 'b'", "did you mean \"approve\"?"),
            ("approve = 'hyper-a'", "\"hyper-a\" is no key"),
            ("approve = 'ctrl-m'", "\"ctrl-m\" is no key"),
            ("approve = 'j'", "j is both \"approve\" and \"down\""),
            ("approve = 'enter'", "Enter is both"),
            ("approve = 'ctrl-c'", "always quits"),
            ("open = 'y'", "is fixed"),
        ] {
            let error = keymap(toml).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn the_manual_lists_every_key_and_command() {
        let manual = include_str!("../../../docs/console.md");
        let keys = TABLE.iter().map(|entry| {
            let keys: Vec<_> = entry.keys.iter().map(|key| format!("`{key}`")).collect();
            format!(
                "| {} | {} | `{}` |",
                keys.join(" "),
                entry.help,
                entry.name()
            )
        });
        let typed = TYPED.iter().map(|(name, arguments, help)| {
            format!(
                "| `{}` | {help} |",
                format!(":{name} {arguments}").trim_end()
            )
        });
        let absent: Vec<_> = keys
            .chain(typed)
            .filter(|row| !manual.contains(row))
            .collect();
        assert!(
            absent.is_empty(),
            "docs/console.md lacks:\n{}",
            absent.join("\n")
        );
    }
}
