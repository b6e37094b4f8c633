//! Whether a changed field is one that a diagnosis suspects, or one that its words name.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde_json::Value;

use crate::diagnose::diagnosis::{Diagnosis, Suspect};
use crate::history::words;
use crate::k8s::{self, FieldChange, fields};
use crate::logs::{capture, mentions, pattern};
use crate::text;

/// One value that differs, by its path as people write it. An absent value is empty.
struct Leaf {
    path: String,
    old: String,
    new: String,
}

/// A probe or a container that was added or removed whole is all of its fields.
fn leaves(change: &FieldChange) -> Vec<Leaf> {
    let sides = [&change.before, &change.after].map(Option::as_ref);
    let empty = |side: &Value| match side {
        Value::Object(fields) if !fields.is_empty() => Some(Value::Object(Default::default())),
        Value::Array(items) if items.iter().any(Value::is_object) => Some(Value::Array(Vec::new())),
        _ => None,
    };
    let inner = match sides {
        [None, Some(added)] => empty(added).map(|empty| inside(&change.path, &empty, added)),
        [Some(removed), None] => empty(removed).map(|empty| inside(&change.path, removed, &empty)),
        _ => None,
    };
    match inner {
        Some(inner) => inner.iter().flat_map(leaves).collect(),
        None => {
            let (old, new) = words::sides(change);
            vec![Leaf {
                path: fields::label(&change.path),
                old,
                new,
            }]
        }
    }
}

fn inside(path: &str, old: &Value, new: &Value) -> Vec<FieldChange> {
    let items = |list: &Value, is_new: bool| {
        let item = |(index, item): (usize, &Value)| FieldChange {
            path: fields::child(
                path,
                &format!(
                    "[{}]",
                    item["name"]
                        .as_str()
                        .map_or(index.to_string(), String::from)
                ),
            ),
            before: (!is_new).then(|| item.clone()),
            after: is_new.then(|| item.clone()),
        };
        list.as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(item)
            .collect::<Vec<_>>()
    };
    match old.is_array() {
        true => [items(old, false), items(new, true)].concat(),
        false => fields::within(path, Some(old), Some(new)),
    }
}

/// How well a field of a pod template fits a diagnosis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is code or input, which can break a program in any way.
    Possible,
    /// It is the very setting that fails.
    Direct,
}

pub fn fit(change: &FieldChange, diagnosis: &Diagnosis) -> Option<Fit> {
    let of_leaf = |leaf: &Leaf| {
        let container = capture(pattern!(r"ontainers\[([^\]]+)\]"), &leaf.path);
        // An init container can prepare what another container fails on.
        let is_elsewhere = container.is_some_and(|container| container != diagnosis.site.container)
            && !diagnosis.site.container.is_empty()
            && !leaf.path.contains("initContainers");
        let suspects = diagnosis
            .suspects
            .iter()
            .filter(|suspect| !is_elsewhere && matches(suspect, leaf));
        suspects
            .map(|suspect| {
                if matches!(suspect, Suspect::Code | Suspect::Input) {
                    Fit::Possible
                } else {
                    Fit::Direct
                }
            })
            .max()
    };
    leaves(change).iter().filter_map(of_leaf).max()
}

fn matches(suspect: &Suspect, Leaf { path, old, new }: &Leaf) -> bool {
    let moved = |field: &str, direction: Ordering| {
        let (old, new) = (k8s::quantity(old), k8s::quantity(new));
        path.contains(field)
            && new.is_some()
            && (old.is_none() || new.partial_cmp(&old) == Some(direction))
    };
    let is_metadata = path.contains("template.metadata");
    match suspect {
        Suspect::Field(field) => path.contains(field),
        Suspect::Lowered(field) => moved(field, Ordering::Less),
        Suspect::Raised(field) => moved(field, Ordering::Greater),
        Suspect::Named(name) => {
            !is_metadata && (mentions(path, name) || mentions(old, name) != mentions(new, name))
        }
        Suspect::Readdressed(host) => {
            !is_metadata && !old.is_empty() && mentions(new, host) && !mentions(old, host)
        }
        Suspect::Code => is_code_path(path),
        Suspect::Input => is_input_path(path),
    }
}

pub fn is_code(change: &FieldChange) -> bool {
    leaves(change).iter().any(|leaf| is_code_path(&leaf.path))
}

/// Whether it can change what a program does.
pub fn is_behaviour(change: &FieldChange) -> bool {
    leaves(change)
        .iter()
        .any(|leaf| is_code_path(&leaf.path) || is_input_path(&leaf.path))
}

fn is_code_path(path: &str) -> bool {
    path.ends_with(".image") || path.contains(".command")
}

/// A setting of how the program reports, or of who owns it, does not make it fail.
fn is_input_path(path: &str) -> bool {
    let is_cosmetic = pattern!(
        r"(?:env\[|^data\.)(?:[A-Z_]*_)?(?:LOG|LOGGING|LOGLEVEL|VERBOSE|OTEL|TRACING|TZ|TEAM|OWNER)(?:_[A-Z_]*)?(?:\]|$)"
    );
    let is_given = path.starts_with("data.")
        || [".args", ".env", ".volume", ".workingDir"]
            .iter()
            .any(|field| path.contains(field));
    is_given && !is_cosmetic.is_match(path)
}

/// What a diagnosis says and quotes.
pub fn said(diagnosis: &Diagnosis) -> String {
    let quotes = diagnosis
        .evidence
        .iter()
        .map(|evidence| evidence.excerpt.as_str());
    [diagnosis.hypothesis.as_str()]
        .into_iter()
        .chain(quotes)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Whether `said` holds the field's own name, or a word or a number that the change brought in or took away.
/// A text that has only a value which was replaced is about the time before the change.
pub fn is_named(change: &FieldChange, said: &str) -> bool {
    let key = fields::keys(&change.path).last().unwrap_or_default();
    // `port` or `name` is in any text, but `POOL_SIZE` and `targetPort` are not.
    let is_own_name =
        key.len() > 3 && !key.starts_with('[') && key.chars().any(|c| !c.is_ascii_lowercase());
    let (old, new) = words::sides(change);
    let (old, new) = (terms(&old), terms(&new));
    let any = |mut terms: std::collections::btree_set::Difference<&str>| {
        terms.any(|term| mentions(said, term))
    };
    let is_removal = new.difference(&old).next().is_none() || change.path.starts_with("/rules");
    let is_label = change.path.contains("elector/") || change.path.contains("/labels/");
    match any(old.difference(&new)) {
        _ if any(new.difference(&old)) => true,
        true => is_removal,
        false => (is_own_name || is_label) && mentions(said, &key),
    }
}

/// Short numbers and words are in a text by chance.
fn terms(value: &str) -> BTreeSet<&str> {
    let terms = value
        .split("\\n")
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)));
    let is_telling = |term: &&str| {
        term.len() >= 4
            && !text::MASK.contains(term)
            && !matches!(
                *term,
                "true" | "false" | "http" | "https" | "name" | "port" | "value"
            )
    };
    terms
        .map(|term| term.trim_matches('.'))
        .filter(is_telling)
        .collect()
}
