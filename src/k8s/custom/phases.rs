//! Statuses that speak in a word, such as `phase: Failed`, or in a field such as `error`.

use serde_json::Value;

use super::{Part, Sign, Wait, status_time, words};
use crate::json::Json;
use crate::k8s::slim::Seconds;

const PHASE_NAMES: [&str; 5] = ["phase", "state", "status", "health", "result"];
const EXPLANATIONS: [&str; 8] = [
    "/message",
    "/errorMessage",
    "/failureMessage",
    "/failureReason",
    "/error",
    "/error/message",
    "/description",
    "/reason",
];

struct Phase<'a> {
    path: String,
    value: &'a str,
    /// The object that it is a field of.
    holder: &'a Value,
    /// It is about the whole resource as it is now, and not about a part or an earlier operation.
    is_main: bool,
}

fn fields(holder: &Value) -> impl Iterator<Item = (&String, &Value)> {
    holder.as_object().into_iter().flatten()
}

pub(super) fn names_phase(key: &str) -> bool {
    words::split(key)
        .last()
        .is_some_and(|word| PHASE_NAMES.contains(&word.as_str()))
}

/// In the status itself, and in the objects that it holds, two deep.
fn phases(object: &Value) -> Vec<Phase<'_>> {
    let status = object.at("/status");
    let parts = fields(status).flat_map(|(key, part)| {
        let inner = fields(part).map(move |(name, inner)| (format!("{key}.{name}"), inner));
        std::iter::once((key.clone(), part)).chain(inner)
    });
    let mut found = Vec::new();
    for (part, holder) in std::iter::once((String::new(), status)).chain(parts) {
        for (key, value) in fields(holder).filter(|(key, _)| names_phase(key)) {
            let path = ["status", &part, key]
                .into_iter()
                .filter(|key| !key.is_empty());
            let is_own = part.is_empty() && !key.starts_with("last") && !key.starts_with("prev");
            found.extend(value.as_str().map(|value| Phase {
                path: path.collect::<Vec<_>>().join("."),
                is_main: is_own || part == "health" || key == "health",
                value,
                holder,
            }));
        }
    }
    found
}

pub(super) fn say_suspended(object: &Value) -> bool {
    let is_pause = |phase: &Phase<'_>| phase.is_main && words::is_only_pause(phase.value);
    phases(object).iter().any(is_pause)
}

/// The controller's words beside a field.
pub(super) fn explanation(holder: &Value) -> &str {
    let mut texts = EXPLANATIONS.into_iter().map(|pointer| holder.text(pointer));
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

pub(super) fn read(object: &Value, conditions: &Part, patience: Seconds) -> Part {
    if conditions.affirmed {
        return Part::default();
    }
    let (status, phases) = (object.at("/status"), phases(object));
    let flag = ["ready", "healthy", "readyToUse"]
        .into_iter()
        .find_map(|key| Some((key, status[key].as_bool()?)));
    let affirmed = flag.is_some_and(|(_, holds)| holds)
        || phases
            .iter()
            .any(|phase| phase.is_main && words::says_well(phase.value));
    let sign = |path: String, what: String, message: &str, wait| Sign {
        path,
        what,
        message: message.to_owned(),
        since: status_time(object),
        wait,
    };
    let failed = phases
        .iter()
        .filter(|phase| (phase.is_main || !affirmed) && words::says_failure(phase.value));
    let mut signs: Vec<Sign> = failed
        .map(|phase| {
            let what = format!("{} is {}", phase.path, phase.value);
            // A new resource is red or not ready until its pods are up. One that has failed is so at any age.
            let wait = if words::says_outright_failure(phase.value) {
                Wait::Not
            } else {
                Wait::Hold
            };
            sign(phase.path.clone(), what, explanation(phase.holder), wait)
        })
        .collect();
    if !affirmed && signs.is_empty() {
        let complaint = phases
            .iter()
            .find(|phase| phase.is_main && words::says_not(phase.value));
        signs.extend(complaint.map(|phase| {
            let what = format!("{} is {}", phase.path, phase.value);
            sign(
                phase.path.clone(),
                what,
                explanation(status),
                Wait::For(patience),
            )
        }));
        let raised =
            fields(status).find(|(key, value)| **value == true && words::says_failure(key));
        signs.extend(raised.map(|(key, _)| {
            sign(
                format!("status.{key}"),
                format!("status.{key} is true"),
                explanation(status),
                Wait::Hold,
            )
        }));
        signs.extend(fields(status).find_map(|(key, value)| {
            let (path, message) = (format!("status.{key}"), error_in(key, value)?);
            Some(sign(
                path.clone(),
                format!("{path} is set"),
                message,
                Wait::Hold,
            ))
        }));
        signs.extend(flag.filter(|_| phases.is_empty()).map(|(key, _)| {
            let what = format!("status.{key} is false");
            sign(
                format!("status.{key}"),
                what,
                explanation(status),
                Wait::For(patience),
            )
        }));
    }
    Part { signs, affirmed }
}

/// The text of a field such as `error`, `failureMessage` or `validationErrors`.
fn error_in<'a>(key: &str, value: &'a Value) -> Option<&'a str> {
    let words = words::split(key);
    let is_about_errors = words
        .iter()
        .any(|word| matches!(word.as_str(), "error" | "errors" | "failure"));
    let is_other = words.iter().any(|word| {
        matches!(
            word.as_str(),
            "last" | "time" | "domain" | "domains" | "policy"
        )
    });
    let first = value.get(0).unwrap_or(value);
    let text = first.as_str().unwrap_or_else(|| explanation(first));
    (is_about_errors && !is_other && !matches!(text, "" | "None" | "none" | "0")).then_some(text)
}
