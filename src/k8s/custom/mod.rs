//! The verdict on a custom resource of any kind: a reading of the conventions that operators share,
//! corrected by a catalogue of the kinds that depart from them.

mod catalog;
mod conditions;
mod links;
mod phases;
#[cfg(test)]
mod tests;
mod words;

use serde_json::Value;

pub use self::catalog::{Catalog, Rule};
pub use self::links::{Backend, backends, references};
use super::health::{Effect, HOUR, MINUTE, Moment};
use super::slim::{Seconds, last_write, seconds};
use crate::json::Json;

/// How long a resource may say that it is on its way, or be left unreconciled, before that is a fault.
const PATIENCE: Seconds = 20 * MINUTE;
/// A failed run stays in the API for weeks. After this long it is history.
const RUN_HISTORY: Seconds = 24 * HOUR;
const END_TIMES: [&str; 5] = [
    "/status/finishedAt",
    "/status/completionTime",
    "/status/completionTimestamp",
    "/status/terminationTime",
    "/status/endTime",
];

/// What an object's status says, before the clock is read.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    /// The most telling first.
    pub signs: Vec<Sign>,
    pub suspended: bool,
    /// Whether it says that it is well. An object with no status says nothing.
    pub affirmed: bool,
    /// When it finished, if it is a run, such as a backup.
    pub ended: Option<Seconds>,
    pub effect: Effect,
}

/// One thing in a status that is a fault if it lasts.
#[derive(Debug, Clone, PartialEq)]
pub struct Sign {
    /// The field that shows it, as in `status.conditions[Ready]`.
    pub path: String,
    /// As in `Ready is False (BuildFailed)`.
    pub what: String,
    /// The controller's own words, not yet cleaned.
    pub message: String,
    pub since: Seconds,
    pub wait: Wait,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    /// It has failed, and says so.
    Not,
    Hold,
    /// It may be on its way.
    For(Seconds),
}

impl Sign {
    pub fn is_due(&self, moment: Moment) -> bool {
        match self.wait {
            Wait::Not => true,
            Wait::Hold => moment.has_held(self.since),
            Wait::For(patience) => moment.age(self.since) >= patience.max(moment.hold),
        }
    }

    pub fn describe(&self) -> String {
        match self.message.trim() {
            "" => self.what.clone(),
            message => format!("{}: {message}", self.what),
        }
    }
}

impl Reading {
    /// The signs that have lasted long enough to be faults.
    pub fn faults(&self, moment: Moment) -> impl Iterator<Item = &Sign> {
        let is_history = self.ended.is_some_and(|end| moment.age(end) > RUN_HISTORY);
        let signs = self.signs.iter();
        signs.filter(move |sign| !is_history && sign.is_due(moment))
    }
}

impl Catalog {
    pub fn read(&self, object: &Value) -> Reading {
        let rule = self.rule_of(object);
        let patience = rule.patience();
        let suspended = is_suspended(object, rule);
        let of_conditions = conditions::read(object, rule);
        let of_phases = phases::read(object, &of_conditions, patience);
        let mut signs = Vec::new();
        if !suspended && !rule.skip {
            signs.extend(rule.broken.iter().filter_map(|test| test.sign(object)));
            if !rule.only_listed {
                signs.extend(of_conditions.signs);
                signs.extend(of_phases.signs);
                signs.extend(unreconciled(object, patience));
            }
        }
        // What is being taken down is expected to fail for a while.
        if let Some(deleted) = seconds(object, "/metadata/deletionTimestamp") {
            for sign in &mut signs {
                (sign.since, sign.wait) = (deleted, Wait::For(patience));
            }
            signs.extend(held_by_finalizer(object, deleted, patience));
        }
        signs.sort_by_key(|sign| (matches!(sign.wait, Wait::For(_)), sign.message.is_empty()));
        let ended = END_TIMES
            .into_iter()
            .find_map(|time| seconds(object, time))
            .filter(|end| Some(*end) >= seconds(object, "/metadata/creationTimestamp"));
        let usual = ended.map_or(Effect::Degraded, |_| Effect::None);
        Reading {
            affirmed: of_conditions.affirmed || of_phases.affirmed,
            effect: rule.impact.unwrap_or(usual),
            signs,
            suspended,
            ended,
        }
    }
}

fn is_suspended(object: &Value, rule: &Rule) -> bool {
    let entries = |pointer| object.at(pointer).as_object().into_iter().flatten();
    let is_off = |(key, value): (&String, &Value)| match value {
        Value::Bool(true) => words::is_only_pause(key),
        Value::Bool(false) => matches!(key.as_str(), "running" | "enabled" | "active"),
        Value::String(wanted) => phases::names_phase(key) && words::is_only_pause(wanted),
        _ => false,
    };
    let in_status =
        entries("/status").any(|(key, value)| *value == true && words::is_only_pause(key));
    let in_spec = entries("/spec").any(is_off);
    let annotated = entries("/metadata/annotations").any(|(key, value)| {
        let name = key.rsplit('/').next().unwrap_or_default();
        *value == "true" && words::is_only_pause(name)
    });
    in_spec
        || in_status
        || annotated
        || conditions::say_suspended(object)
        || phases::say_suspended(object)
        || rule
            .suspended
            .iter()
            .any(|test| test.sign(object).is_some())
}

fn held_by_finalizer(object: &Value, deleted: Seconds, patience: Seconds) -> Option<Sign> {
    // That one only waits for what the object owns, which is then what is stuck.
    let mut finalizers = object
        .list("/metadata/finalizers")
        .iter()
        .filter_map(Value::as_str);
    let finalizer = finalizers.find(|name| *name != "foregroundDeletion")?;
    Some(Sign {
        path: "metadata.finalizers".into(),
        what: format!("it was deleted, but the finalizer {finalizer} holds it"),
        message: String::new(),
        since: deleted,
        wait: Wait::For(patience),
    })
}

/// The spec was edited after the last write of the status, and the controller has not seen that.
fn unreconciled(object: &Value, patience: Seconds) -> Option<Sign> {
    let observed = object.at("/status/observedGeneration");
    let observed = observed.as_i64().or(observed.text("").parse().ok())?;
    let generation = object.int("/metadata/generation")?;
    let edited = last_write(object, "")?;
    ((1..generation).contains(&observed) && edited > last_write(object, "status")?).then(|| Sign {
        path: "status.observedGeneration".into(),
        what: format!("its controller has not seen generation {generation}, only {observed}"),
        message: String::new(),
        since: edited,
        wait: Wait::For(patience),
    })
}

/// For a field with no time of its own: when the status was last written, as far as the object tells.
fn status_time(object: &Value) -> Seconds {
    let transitions = object.list("/status/conditions").iter();
    transitions
        .filter_map(|condition| seconds(condition, "/lastTransitionTime"))
        .max()
        .or(last_write(object, "status"))
        .or(seconds(object, "/metadata/creationTimestamp"))
        .unwrap_or(0)
}

/// What one part of a status says.
#[derive(Default)]
struct Part {
    signs: Vec<Sign>,
    /// It says that the whole object is well, which outranks the details.
    affirmed: bool,
}
