//! One page of a list in JSON, whose items are decoded one at a time.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{Error, quote};
use super::path::with_query;

pub(super) const FIRST_SIZE: usize = 500;
const MAX_SIZE: usize = 5_000;
const AIMED_BYTES: usize = 4 << 20;

pub(super) struct Page<'a> {
    pub items: Vec<&'a RawValue>,
    /// The token for the next page, or empty at the end.
    pub next: String,
}

#[derive(Deserialize)]
struct List<'a> {
    metadata: Option<Position>,
    /// It may be null, but an answer without it is not an empty list.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Position {
    r#continue: Option<String>,
}

impl<'a> Page<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let list: List = serde_json::from_slice(bytes)
            .map_err(|_| Error::Malformed("it is not a list".into()))?;
        let next = list.metadata.and_then(|position| position.r#continue);
        Ok(Self {
            items: list.items.unwrap_or_default(),
            next: next.unwrap_or_default(),
        })
    }
}

pub(super) fn path(list: &str, size: usize, token: &str) -> String {
    with_query(list, &[("limit", &size.to_string()), ("continue", token)])
}

/// Each page costs a round trip, so small objects are fetched in larger pages.
pub(super) fn next_size(items: usize, bytes: usize) -> usize {
    (AIMED_BYTES.saturating_mul(items) / bytes.max(1)).clamp(FIRST_SIZE, MAX_SIZE)
}

pub(super) fn decode<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json)
        .or_else(|_| {
            serde_json::from_slice(json).and_then(|object| T::deserialize(without_bytes(object)))
        })
        .map_err(|error| Error::Malformed(quote(&error.to_string())))
}

/// A mask is no base64, so in a redacted object the fields that hold bytes are read as empty.
pub fn without_bytes(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| *item = without_bytes(item.take())),
        Value::Object(fields) => {
            for (key, inner) in fields {
                match (key.as_str(), inner) {
                    ("binaryData", Value::Object(files)) => {
                        files.values_mut().for_each(|bytes| *bytes = "".into())
                    }
                    ("caBundle", inner) => *inner = "".into(),
                    (_, inner) => *inner = without_bytes(inner.take()),
                }
            }
        }
        _ => {}
    }
    value
}
