//! Which key does what, after the operator's own bindings.

mod key;
mod own;
mod table;

pub use key::Key;
pub use own::OwnCommand;
pub use table::{Entry, Scope, TABLE, TYPED, Verb};

use crate::config;
use crate::wording;

#[derive(Debug, Clone)]
pub struct Keymap {
    /// One list for each entry of the table.
    keys: Vec<Vec<Key>>,
    /// In force wherever there is an object.
    pub own: Vec<OwnCommand>,
}

impl Default for Keymap {
    fn default() -> Self {
        let keys = TABLE.iter().map(|entry| entry.keys.to_vec()).collect();
        Self {
            keys,
            own: Vec::new(),
        }
    }
}

impl Entry {
    pub fn name(&self) -> &'static str {
        self.verb.into()
    }
}

impl Keymap {
    /// A key that the user binds is taken from the command that has it by default.
    pub fn new(settings: &config::Console) -> Result<Self, String> {
        let of_keys =
            Self::rebound(settings).map_err(|problem| format!("in [console.keys], {problem}"))?;
        settings
            .commands
            .iter()
            .try_fold(of_keys, |keymap, command| {
                keymap.with_own(command).map_err(|problem| {
                    format!("in [[console.command]] \"{}\", {problem}", command.name)
                })
            })
    }

    fn with_own(mut self, written: &config::OwnCommand) -> Result<Self, String> {
        let command = OwnCommand::new(written)?;
        let built_in = self
            .entry(command.key, |scope| scope.overlaps(Scope::Object))
            .map(Entry::name);
        let own = self
            .own
            .iter()
            .find(|other| other.key == command.key)
            .map(|other| other.name.as_str());
        if let Some(other) = built_in
            .or(own)
            .or((command.key == Key::Ctrl('c')).then_some("quit"))
        {
            return Err(format!(
                "{} is already \"{other}\"; choose another key",
                command.key
            ));
        }
        self.own.push(command);
        Ok(self)
    }

    fn rebound(settings: &config::Console) -> Result<Self, String> {
        let (mut keymap, mut bound) = (Self::default(), Vec::new());
        for (name, keys) in &settings.keys {
            let verb = name.trim().replace('-', "_").parse::<Verb>();
            let Some(index) = TABLE.iter().position(|entry| Ok(entry.verb) == verb) else {
                return Err(
                    match wording::near_miss(name, TABLE.iter().map(Entry::name)) {
                        Some(near) => format!("\"{name}\" is no command; did you mean \"{near}\"?"),
                        None => format!("\"{name}\" is no command; docs/console.md lists them"),
                    },
                );
            };
            if matches!(verb, Ok(Verb::Open | Verb::Back)) {
                return Err(format!("\"{name}\" is fixed, because reviews depend on it"));
            }
            let keys = keys.names().iter().map(|key| key.parse());
            keymap.keys[index] = keys.collect::<Result<_, _>>()?;
            bound.push(index);
        }
        for &index in &bound {
            let taken = keymap.keys[index].clone();
            for (other, entry) in TABLE.iter().enumerate() {
                let is_fixed = matches!(entry.verb, Verb::Open | Verb::Back);
                if !bound.contains(&other) && !is_fixed && entry.scope.overlaps(TABLE[index].scope)
                {
                    keymap.keys[other].retain(|key| !taken.contains(key));
                }
            }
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
        Keymap::new(&toml::from_str(&format!("[keys]\n{toml}")).unwrap())
    }

    #[test]
    fn a_binding_replaces_the_default_keys() {
        let keymap = keymap("Roll-Back = ['Ctrl+R', 'f5']\nlogs = 'shift-l'").unwrap();
        let verb = |key| {
            keymap
                .entry(key, |scope| scope.overlaps(Scope::Incident))
                .map(|entry| entry.verb)
        };
        assert_eq!(verb(Key::Ctrl('r')), Some(Verb::RollBack));
        assert_eq!(verb(Key::Function(5)), Some(Verb::RollBack));
        assert_eq!(verb(Key::Char('L')), Some(Verb::Logs));
        assert_eq!(verb(Key::Char('u')), None);
    }

    #[test]
    fn a_binding_takes_its_key_from_a_default() {
        let keymap = keymap("report = 'M'").unwrap();
        assert_eq!(
            (keymap.key(Verb::Report), keymap.key(Verb::Map)),
            ("M".into(), "(no key)".into())
        );
    }

    #[test]
    fn a_bad_binding_says_what_to_change() {
        assert!(keymap("").is_ok());
        for (toml, message) in [
            ("aprove = 'b'", "did you mean \"approve\"?"),
            ("approve = 'hyper-a'", "\"hyper-a\" is no key"),
            ("approve = 'ctrl-m'", "\"ctrl-m\" is no key"),
            (
                "approve = 'b'\ndown = 'b'",
                "b is both \"approve\" and \"down\"",
            ),
            (
                "[[command]]\nname = 'top'\nkey = 'l'\nrun = ['top']",
                "\"top\", l is already \"logs\"",
            ),
            (
                "[[command]]\nname = 'top'\nkey = 'T'\nrun = ['top', '{pdo}']",
                "{pdo} is not filled in",
            ),
            (
                "[[command]]\nname = 'top'\nkey = 'T'\nrun = []",
                "must name a program",
            ),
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
