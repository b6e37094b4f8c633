//! Conditions, whose polarity is in their names: `Ready` should hold, `Stalled` should not, and
//! `Active` may be either.

use serde_json::Value;

use super::{Part, Rule, Sign, Wait, words};
use crate::json::Json;
use crate::k8s::Condition;

/// When one of these holds, the controller has weighed the other conditions itself.
const SUMMARIES: [&str; 3] = ["Ready", "Healthy", "Succeeded"];

/// A condition and where it stands.
pub(super) struct Entry<'a> {
    pub path: String,
    pub condition: Condition,
    json: &'a Value,
    /// It is about one parent, listener or component.
    nested: bool,
}

impl Entry<'_> {
    /// Argo CD's conditions have no status: being there is what they say.
    pub fn status(&self) -> &'static str {
        match self.condition.holds {
            Some(false) => "False",
            None if self.json.get("status").is_some() => "Unknown",
            _ => "True",
        }
    }

    pub fn sign(&self, wait: Wait) -> Sign {
        let Condition {
            name,
            reason,
            message,
            since,
            ..
        } = &self.condition;
        let state = format!("{name} is {}", self.status());
        Sign {
            path: self.path.clone(),
            what: if reason.is_empty() {
                state
            } else {
                format!("{state} ({reason})")
            },
            message: message.to_string(),
            since: *since,
            wait,
        }
    }
}

/// The current conditions of the object and of its parts.
pub(super) fn entries(object: &Value) -> Vec<Entry<'_>> {
    let mut entries = listed(object, "status", object.at("/status"));
    for (key, part) in object.at("/status").as_object().into_iter().flatten() {
        let path = format!("status.{key}");
        match part {
            Value::Array(_) if words::split(key).contains(&"history".to_owned()) => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let label = item["name"]
                        .as_str()
                        .map_or(index.to_string(), str::to_owned);
                    entries.extend(listed(object, &format!("{path}[{label}]"), item));
                }
            }
            _ => entries.extend(listed(object, &path, part)),
        }
    }
    // A parent that a route has left keeps its last words for ever.
    let seen = |entry: &Entry<'_>| entry.json.int("/observedGeneration");
    let latest = entries.iter().filter_map(seen).max();
    entries.retain(|entry| !entry.nested || seen(entry).is_none() || seen(entry) == latest);
    entries
}

/// Some controllers append to the list, so only the last of each type counts.
fn listed<'a>(object: &Value, path: &str, holder: &'a Value) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry<'a>> = Vec::new();
    for json in holder.list("/conditions") {
        let condition = Condition::from_json(json, object);
        let earlier = entries
            .iter()
            .position(|entry| entry.condition.name == condition.name);
        let entry = Entry {
            path: format!("{path}.conditions[{}]", condition.name),
            condition,
            json,
            nested: path != "status",
        };
        match earlier {
            Some(index) if entries[index].condition.since <= entry.condition.since => {
                entries[index] = entry
            }
            Some(_) => {}
            None => entries.push(entry),
        }
    }
    entries
}

pub(super) fn say_suspended(object: &Value) -> bool {
    let own = listed(object, "status", object.at("/status"));
    own.iter().any(|entry| {
        let Condition {
            name,
            reason,
            holds,
            ..
        } = &entry.condition;
        match holds {
            Some(true) => words::says_pause(name),
            _ => words::is_main_goal(name) && words::says_pause(reason),
        }
    })
}

pub(super) fn read(object: &Value, rule: &Rule) -> Part {
    let mut entries = entries(object);
    entries.retain(|entry| {
        !rule
            .harmless
            .iter()
            .any(|name| **name == *entry.condition.name)
    });
    let own = || {
        entries
            .iter()
            .filter(|entry| !entry.nested)
            .map(|entry| &entry.condition)
    };
    let summary = own().find(|it| SUMMARIES.contains(&&*it.name) && it.holds == Some(true));
    let is_served = own().any(|it| words::is_main_goal(&it.name) && it.holds == Some(true));
    // A finished run is neither running nor ready, and that is as it should be.
    let is_done = own().any(|it| {
        matches!(&*it.name, "Complete" | "Completed" | "Succeeded") && it.holds == Some(true)
    });
    let patient = Wait::For(rule.patience());
    let wait = |entry: &Entry<'_>| {
        let Condition {
            name,
            reason,
            since,
            ..
        } = &entry.condition;
        let blames = words::says_failure(reason);
        let wait = if words::says_on_its_way(reason) {
            patient
        } else {
            Wait::Hold
        };
        if (entry.nested && summary.is_some()) || name.contains("Warning") {
            return None;
        }
        if words::says_failure(name) {
            let outlived =
                summary.is_some_and(|summary| summary.since > *since) && !name.contains("Degraded");
            let wait = if &**name == "Stalled" {
                Wait::Not
            } else {
                wait
            };
            return (entry.status() == "True" && !outlived).then_some(wait);
        }
        match entry.status() {
            "True" => None,
            _ if words::says_resting(reason) || (is_done && !blames) => None,
            "False" if words::is_main_goal(name) => Some(wait),
            _ if words::is_main_goal(name) && !entry.nested => match blames {
                true => Some(Wait::Hold),
                // A run's `Succeeded` is unknown for as long as it runs.
                false => (summary.is_none() && &**name != "Succeeded").then_some(patient),
            },
            "False" if summary.is_none() && !entry.nested && blames => Some(Wait::Hold),
            "False" if !is_served && !entry.nested && words::is_goal(name) => Some(patient),
            _ => None,
        }
    };
    let mut found: Vec<(&Entry<'_>, Wait)> = entries
        .iter()
        .filter_map(|entry| Some((entry, wait(entry)?)))
        .collect();
    found.sort_by_key(|(entry, _)| !SUMMARIES.contains(&&*entry.condition.name));
    Part {
        signs: found
            .into_iter()
            .map(|(entry, wait)| entry.sign(wait))
            .collect(),
        affirmed: summary.is_some(),
    }
}
