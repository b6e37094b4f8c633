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
    /// Ring the terminal's bell when a proposal starts to await approval.
    pub bell: bool,
    /// A command's name to the keys that replace its default ones.
    pub keys: BTreeMap<String, Keys>,
}

impl Default for Console {
    fn default() -> Self {
        Self {
            theme: "terminal".into(),
            ascii: false,
            mouse: true,
            bell: true,
            keys: BTreeMap::new(),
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
