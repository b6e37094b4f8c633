//! The `[console]` section: how the screen looks and which keys do what.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Console {
    /// A built-in theme, a file in the `themes` folder beside the config, or a path.
    pub theme: String,
    /// Draw borders and glyphs in ASCII, for fonts and links that mangle the rest.
    pub ascii: bool,
    pub mouse: bool,
    /// Ring the terminal's bell for a new grave incident, and when a proposal starts to await approval.
    pub bell: bool,
    /// A command's name to the keys that replace its default ones.
    pub keys: BTreeMap<String, Keys>,
    #[serde(rename = "command")]
    pub commands: Vec<OwnCommand>,
}

impl Default for Console {
    fn default() -> Self {
        Self {
            theme: "terminal".into(),
            ascii: false,
            mouse: true,
            bell: true,
            keys: BTreeMap::new(),
            commands: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a key such as \"ctrl-r\", or a list of keys")]
pub enum Keys {
    One(String),
    Many(Vec<String>),
}

impl Keys {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

/// A program of the user's own, started by a key.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnCommand {
    pub name: String,
    pub key: String,
    /// The program and its arguments, in which `{pod}` and the like are filled in. No shell reads them.
    pub run: Vec<String>,
    /// Keep its output on the screen until Enter.
    #[serde(default)]
    pub wait: bool,
}
