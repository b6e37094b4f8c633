//! Reads a call's arguments. Models mix up strings, numbers and booleans, so each is taken as any.

use std::time::Duration;

use serde_json::Value;

use super::Failure;
use crate::incident::Target;
use crate::text;

const LONGEST_ARGUMENT: usize = 8_000;

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub &'a Value);

impl Arguments<'_> {
    /// Null and empty count as absent.
    pub fn optional(self, name: &str) -> Result<Option<String>, Failure> {
        let given = match self.0.get(name) {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::String(given)) => given.trim().to_owned(),
            Some(Value::Array(_) | Value::Object(_)) => return Err(wrong(name, "a single value")),
            Some(other) => other.to_string(),
        };
        if given.len() > LONGEST_ARGUMENT {
            return Err(wrong(name, &format!("at most {LONGEST_ARGUMENT} bytes")));
        }
        Ok(Some(given).filter(|given| !given.is_empty()))
    }

    pub fn required(self, name: &str) -> Result<String, Failure> {
        self.optional(name)?.ok_or_else(|| wrong(name, "given"))
    }

    /// An object's name, from `key` or from `name`, with or without its kind in front.
    pub fn name(self, key: &str) -> Result<String, Failure> {
        let given = self
            .optional(key)?
            .or(self.optional("name")?)
            .ok_or_else(|| wrong(key, "given"))?;
        Ok(given
            .split_once('/')
            .map_or(given.as_str(), |(_, name)| name)
            .to_owned())
    }

    pub fn target(self, key: &str, namespace: &str) -> Result<Option<Target>, Failure> {
        let parse = |given: String| Target::parse(&given, namespace);
        self.optional(key)?
            .map(parse)
            .transpose()
            .map_err(|error| Failure::Usage(error.to_string()))
    }

    pub fn number(self, name: &str) -> Result<Option<u32>, Failure> {
        let parse = |given: String| given.trim_end_matches(".0").parse();
        self.optional(name)?
            .map(parse)
            .transpose()
            .map_err(|_| wrong(name, "a whole number, 0 or more"))
    }

    pub fn switch(self, name: &str) -> Result<bool, Failure> {
        let parse = |given: String| given.to_ascii_lowercase().parse();
        self.optional(name)?
            .map_or(Ok(false), parse)
            .map_err(|_| wrong(name, "true or false"))
    }

    pub fn span(self, name: &str, longest: Duration) -> Result<Option<Duration>, Failure> {
        match self.optional(name)?.map(|given| text::parse_span(&given)) {
            None => Ok(None),
            Some(Ok(span)) if span <= longest => Ok(Some(span).filter(|span| !span.is_zero())),
            Some(_) => Err(wrong(
                name,
                &format!("a duration such as 15m, at most {}", text::span(longest)),
            )),
        }
    }
}

fn wrong(name: &str, expected: &str) -> Failure {
    Failure::Usage(format!("the argument `{name}` must be {expected}"))
}
