//! What policy is told of one step's own target.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde_json::{Value, json};

use super::facts::Surroundings;
use super::{Remedy, reading};
use crate::actions::common::impact::{self, Disruption};
use crate::actions::common::state::{is_leaving, uid};
use crate::actions::common::{losses, rollout};
use crate::actions::{
    Baseline, Intent, PROTECTED_LABEL, PreviewRisk, Purpose, StepRecord, TargetState, Tier, Write,
};
use crate::cluster::Reader;
use crate::diff;
use crate::incident::Target;
use crate::json::Json;
use crate::k8s;
use crate::k8s::Meta;
use crate::policy::Subject;

pub fn subject(
    step: &StepRecord,
    intent: Intent,
    state: &TargetState,
    write: &Result<Write, String>,
    around: &Surroundings,
    risks: &[PreviewRisk],
) -> Subject {
    let (act, nothing) = (step.change.act(), Write::Patch(Vec::new()));
    let planned = write.as_ref().unwrap_or(&nothing);
    let (disruption, affected) = (
        impact::disruption(state, planned),
        impact::affected(state, planned),
    );
    let is_protected =
        |object: &&Value| object.at("/metadata/labels").get(PROTECTED_LABEL).is_some();
    let protected_pod = affected
        .iter()
        .find(|pod| pod.label(PROTECTED_LABEL).is_some());
    let protected = ([&state.object]
        .into_iter()
        .chain(&state.owners)
        .find(is_protected)
        .map(Target::of))
    .or(protected_pod.map(|pod| pod.target()));
    let namespace = || Target::new("", "Namespace", &state.target.namespace);
    Subject {
        lineage: state.lineage(),
        protected: match protected {
            Some(object) => Ok(Some(object)),
            None => around
                .is_namespace_protected
                .clone()
                .map(|it| it.then(namespace)),
        },
        drift: drift(step, intent, state, write.as_ref().ok()),
        obstacle: write.as_ref().err().cloned(),
        unknown_image: act.unknown_image(state),
        unknown_address: None,
        disruption,
        impact: impact::impact(state, disruption, &affected),
        budgets: match affected.as_slice() {
            [] => Ok(Vec::new()),
            pods => (around.budgets.clone()).map(|budgets| impact::guarding(&budgets, pods)),
        },
        rollout: rollout::progress(state).filter(|_| act.reads(&state.target).pods),
        other_owners: act.rivals(state).map(|rivals| {
            rivals
                .iter()
                .map(|it| format!("{it} may revert this"))
                .collect()
        }),
        diff_risk: risks
            .iter()
            .map(|risk| risk.level)
            .max()
            .unwrap_or(Tier::Low),
    }
}

/// The diff engine's report, and what only the action and the live workload can show.
pub fn risks(
    step: &StepRecord,
    intent: Intent,
    state: &TargetState,
    write: &Write,
) -> Vec<PreviewRisk> {
    let mut risks = Vec::new();
    if matches!(write, Write::Patch(_) | Write::Delete(Some(_)))
        || (state.object.is_null() && matches!(write, Write::Create(_)))
    {
        let mut report = diff::compare_objects(&state.object, &write.result(&state.object));
        let unrated = |problem| {
            let description = format!("Part of the change could not be rated: {problem}");
            PreviewRisk::new(Tier::Medium, description, "Read the field diff yourself.")
        };
        risks.extend(
            std::mem::take(&mut report.problems)
                .into_iter()
                .map(unrated),
        );
        risks.extend(report.preview_risks());
    }
    let affected = impact::affected(state, write);
    risks.extend(losses::of(&affected));
    let stall = rollout::stall(&state.object, &affected)
        .filter(|_| impact::disruption(state, write) == Disruption::Rolls);
    risks.extend(
        stall.map(|why| PreviewRisk::new(Tier::Medium, why, "Follow this with restart_pod.")),
    );
    if intent == Intent::Apply {
        risks.extend(step.change.act().risks(state));
        risks.extend(
            step.warnings
                .iter()
                .map(|why| PreviewRisk::new(Tier::Medium, why, "See to that yourself.")),
        );
    }
    risks
}

fn drift(
    step: &StepRecord,
    intent: Intent,
    state: &TargetState,
    write: Option<&Write>,
) -> Option<String> {
    let (object, target, baseline) = (&state.object, &step.target, &step.baseline);
    let recorded = step.write.as_ref();
    let had_no_object =
        intent == Intent::Undo && matches!(recorded, Some(Write::Create(_) | Write::Delete(_)));
    if recorded.or(write).is_some_and(Write::goes_to_alertmanager) {
        None
    } else if baseline.spec_hash.is_empty() {
        Some(format!("{target} could not be read when this was proposed"))
    } else if uid(object) != baseline.uid && !had_no_object {
        Some(match (object.is_null(), baseline.uid.is_empty()) {
            (true, _) => format!("{target} no longer exists"),
            (false, true) => format!("{target} has been made again"),
            (false, false) => format!("{target} was deleted, and another has taken its name"),
        })
    } else if is_leaving(object) {
        Some(format!("{target} is already being deleted"))
    } else if intent == Intent::Undo {
        let how = recorded
            .filter(|_| step.purpose != Purpose::Refresh)?
            .drift(object)?;
        Some(format!("someone has {how}"))
    } else if write.is_none() && recorded.is_some() && has_gaps(state) {
        // The baseline covers the planned fields. The target gate denies until all can be read.
        None
    } else {
        let has_grown = write
            .zip(recorded)
            .is_some_and(|(now, proposed)| !now.is_within(proposed));
        (has_grown || Baseline::of(state, write) != *baseline)
            .then(|| format!("{target} has changed since this was proposed"))
    }
}

fn has_gaps(state: &TargetState) -> bool {
    state.revisions.is_err() || state.pods.is_err() || state.lists.values().any(Result::is_err)
}

/// A host in the step's new text that is no Service, and that the target has never named.
pub async fn unknown_address(
    remedy: &Remedy,
    reader: &Reader,
    step: &StepRecord,
    state: &TargetState,
) -> Option<String> {
    let new = hosts(&step.change.act().new_text().join("\n"));
    if new.is_empty() {
        return None;
    }
    let changes = remedy
        .store
        .changes_since(Timestamp::UNIX_EPOCH, Some(&state.target))
        .unwrap_or_default();
    let history = json!(
        changes
            .iter()
            .map(|change| &change.fields)
            .collect::<Vec<_>>()
    );
    let templates = state
        .revisions
        .iter()
        .flatten()
        .map(|revision| revision.template.to_string());
    let known = hosts(
        &templates
            .chain([state.object.to_string(), history.to_string()])
            .collect::<String>()
            .replace("\\n", "\n"),
    );
    for host in new.difference(&known) {
        let service = match host.split('.').collect::<Vec<_>>().as_slice() {
            [name] if name.starts_with(char::is_alphabetic) => {
                Target::new(&state.target.namespace, "Service", name)
            }
            [name, namespace]
            | [name, namespace, "svc"]
            | [name, namespace, "svc", "cluster", "local"] => {
                Target::new(namespace, "Service", name)
            }
            _ => return Some(host.clone()),
        };
        if reading::get(reader, &service).await.is_err() {
            return Some(host.clone());
        }
    }
    None
}

/// Whatever could lead out of the cluster, which is a dotted name or an IP address in any spelling, and the bare names of Services.
fn hosts(text: &str) -> BTreeSet<String> {
    static HOST: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(
            r"(?:[\w-]+\.)+[\p{L}][\w-]+|(?:[0-9]+\.){3}[0-9]+|\[[0-9a-f:]*:[0-9a-f:.]*\]|(?://|@)(?:0x)?[0-9][0-9a-f.]*\b|\b(?:0x[0-9a-f]{7,8}|[0-9]{8,10}):[0-9]{2,5}\b",
        )
    });
    let text = text.to_lowercase();
    let found = HOST.iter().flat_map(|pattern| pattern.find_iter(&text));
    let outside = found.map(|host| host.as_str().trim_start_matches(['/', '@']).to_owned());
    let words = text.split(['"', '\n']).filter(|word| word.contains(':'));
    let named = words.flat_map(|word| k8s::destinations_in([("", word)]));
    let bare = named
        .map(|it| it.address.host)
        .filter(|host| !host.contains('.') && host.starts_with(char::is_alphabetic));
    outside.chain(bare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_whatever_could_lead_outside_or_to_a_service() {
        let found = |text| hosts(text).into_iter().collect::<Vec<_>>().join(" ");
        assert_eq!(found("3221225991:5432 268435456"), "3221225991:5432");
        assert_eq!(found("http://quotes:3000/ 1.5 20 v1.2"), "quotes");
        assert_eq!(
            found("postgres://app@DB.shop:5432, cache.example.test"),
            "cache.example.test db.shop"
        );
        assert_eq!(
            found("http://192.0.2.7:80 http://3221225991/ [2001:db8::1]:80"),
            "192.0.2.7 3221225991 [2001:db8::1]"
        );
    }
}
