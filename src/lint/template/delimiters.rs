//! The pair of characters that marks an expression.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Delimiters {
    pub start: char,
    pub end: char,
}

#[derive(Debug, thiserror::Error)]
pub enum DelimitersError {
    #[error("delimiters are exactly two characters, such as '<>' or '$$'")]
    NotAPair,
    #[error("{0:?} has its own meaning in a template and cannot be a delimiter; try '<>' or '$$'")]
    Reserved(char),
}

impl Delimiters {
    pub const BRACES: Self = Self {
        start: '{',
        end: '}',
    };

    pub fn new(start: char, end: char) -> Result<Self, DelimitersError> {
        let unusable =
            |c: char| c.is_alphanumeric() || c.is_whitespace() || c.is_control() || c == '\\';
        if unusable(start) {
            Err(DelimitersError::Reserved(start))
        } else if unusable(end) || ".,:;()[]=!/@\"&|{".contains(end) {
            Err(DelimitersError::Reserved(end))
        } else {
            Ok(Self { start, end })
        }
    }

    /// `name` as a slot: `{name}`.
    pub fn around(self, name: &str) -> String {
        format!("{}{name}{}", self.start, self.end)
    }
}

impl Default for Delimiters {
    fn default() -> Self {
        Self::BRACES
    }
}

impl FromStr for Delimiters {
    type Err = DelimitersError;

    fn from_str(pair: &str) -> Result<Self, Self::Err> {
        let mut chars = pair.chars();
        match (chars.next(), chars.next(), chars.next()) {
            (Some(start), Some(end), None) => Self::new(start, end),
            _ => Err(DelimitersError::NotAPair),
        }
    }
}

impl TryFrom<String> for Delimiters {
    type Error = DelimitersError;

    fn try_from(pair: String) -> Result<Self, Self::Error> {
        pair.parse()
    }
}

impl From<Delimiters> for String {
    fn from(delimiters: Delimiters) -> Self {
        delimiters.to_string()
    }
}

impl fmt::Display for Delimiters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.start, self.end)
    }
}
