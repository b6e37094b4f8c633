//! The one gate that untrusted text passes.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

use super::{redact, sanitize, spelled::defuse};

/// Text with no control sequence and no secret that we can recognise.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Clean(String);

impl Clean {
    pub fn new(text: &str) -> Self {
        Self(clean(text))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Clean {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Clean {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Sanitises, then redacts: in that order, so that an escape sequence cannot hide a secret.
pub fn clean(text: &str) -> String {
    redact(&defuse(sanitize(text))).text
}

/// Another program's words, made fit to stand in a message of ours.
pub fn quoted_words(words: &str) -> String {
    let words = clean(words);
    crate::wording::clip(&words.split_whitespace().collect::<Vec<_>>().join(" "), 300)
}
