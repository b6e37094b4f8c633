//! What a snapshot may hold. A list is refused as soon as it passes its limit, before any entry is looked at.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

pub(super) const MOST_ENTRIES: usize = 500_000;
/// Tells this refusal from that of a damaged file.
pub(super) const TOO_MANY: &str = "too many entries";

const MOST_KINDS: usize = 1_000;

/// Why these are not the objects of a cluster, if they are not. Replay looks each one's kind up among all the others.
pub(super) fn misfit(objects: &[Box<RawValue>]) -> Option<String> {
    #[derive(PartialEq, Eq, Hash, serde::Deserialize)]
    struct Typed {
        #[serde(default, rename = "apiVersion")]
        api_version: String,
        kind: String,
    }

    let mut kinds = HashSet::new();
    for (number, object) in (1..).zip(objects) {
        let typed = serde_json::from_str::<Typed>(object.get()).ok();
        let is_named = |typed: &Typed| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
            !typed.kind.is_empty() && typed.kind.chars().all(is_plain)
        };
        let Some(typed) = typed.filter(is_named) else {
            return Some(format!("object {number} has no `kind`"));
        };
        if kinds.insert(typed) && kinds.len() > MOST_KINDS {
            return Some(format!("its objects are of more than {MOST_KINDS} kinds"));
        }
    }
    None
}

pub(super) fn list<'de, D, T>(input: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    input.deserialize_seq(Limited(PhantomData))
}

pub(super) fn optional_list<'de, D, T>(input: D) -> Result<Option<Vec<T>>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    #[derive(serde::Deserialize)]
    #[serde(bound = "T: Deserialize<'de>")]
    struct List<T>(#[serde(deserialize_with = "list")] Vec<T>);

    Ok(Option::<List<T>>::deserialize(input)?.map(|list| list.0))
}

struct Limited<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Limited<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Vec<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = input.next_element()? {
            if entries.len() == MOST_ENTRIES {
                return Err(A::Error::custom(TOO_MANY));
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}
