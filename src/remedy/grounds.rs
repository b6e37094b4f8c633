//! What an incident gives a proposal to stand on, and what it lets the proposer aim at.

use std::collections::BTreeSet;

use super::Remedy;
use crate::actions::{Class, Purpose, StepRecord};
use crate::cluster::Reader;
use crate::graph::Graph;
use crate::incident::{Action, Grounds, Incident, IncidentKind, Origin, Target};

pub fn of(incident: &Incident, origin: &Origin) -> Grounds {
    let signal = &incident.signal;
    let investigation = match origin {
        Origin::Rules => incident.rules.as_ref(),
        Origin::Model { .. } => incident.model.as_ref(),
        Origin::Mcp { .. } | Origin::Operator { .. } => None,
    };
    let findings = investigation.iter().flat_map(|it| &it.findings);
    let mut reach: Vec<_> = subjects(incident, origin).cloned().collect();
    // The rules may have followed a log to these, and a log is not trusted to aim a model.
    if let Some(rules) = incident.rules.as_ref().filter(|_| *origin == Origin::Rules) {
        let changed = rules.change.as_ref().map(|change| &change.target);
        reach.extend(
            rules
                .traced
                .iter()
                .chain(&rules.root)
                .chain(changed)
                .cloned(),
        );
    }
    Grounds {
        findings: findings
            .filter(|it| !it.evidence.is_empty())
            .map(|it| it.id.clone())
            .collect(),
        reach,
        is_undetected: (investigation.is_some() || origin.is_untrusted())
            && signal.kind == IncidentKind::Requested
            && signal.symptoms.is_empty(),
        symptoms: signal.symptoms.clone(),
        alerts: signal
            .alerts
            .iter()
            .filter(|alert| alert.firing)
            .cloned()
            .collect(),
    }
}

/// What shows the incident's symptoms, and its target. A target that shows none itself may have been named by a log alone.
fn subjects<'a>(
    incident: &'a Incident,
    origin: &Origin,
) -> impl Iterator<Item = &'a Target> + use<'a> {
    let signal = &incident.signal;
    let is_doubted = incident.only_victims && origin.is_untrusted();
    let showing = signal.symptoms.iter().map(|symptom| &symptom.subject);
    (!is_doubted)
        .then_some(&signal.target)
        .into_iter()
        .chain(showing)
}

/// Adds the steps' targets that specs join to the incident.
pub async fn widen_reach(reader: &Reader, incident: &Incident, action: &mut Action) {
    let reach = &mut action.record.grounds.reach;
    let chosen = action
        .record
        .steps
        .iter()
        .filter(|step| step.purpose == Purpose::Fix);
    let mut beyond: Vec<&StepRecord> = chosen
        .filter(|it| !reach.contains(&it.target) && !reach.contains(&it.workload))
        .collect();
    if matches!(action.origin, Origin::Operator { .. }) {
        return;
    }
    let subjects: BTreeSet<&Target> = subjects(incident, &action.origin).collect();
    let namespaces: BTreeSet<&str> = subjects.iter().map(|it| it.namespace.as_str()).collect();
    for namespace in namespaces.into_iter().filter(|it| !it.is_empty()) {
        if beyond.is_empty() {
            return;
        }
        let graph = Graph::read(reader, namespace).await;
        let is_joined =
            |target: &&Target| subjects.iter().any(|subject| graph.joined(subject, target));
        beyond.retain(|step| {
            let joined = [&step.target, &step.workload].into_iter().find(is_joined);
            reach.extend(joined.cloned());
            joined.is_none()
        });
    }
}

/// An alert or a victim may have joined the incident since the proposal. A silence keeps the alerts that were reviewed.
pub fn update_symptoms(remedy: &Remedy, action: &mut Action) {
    let stored = remedy.store.incident(action.incident).ok();
    let Some(incident) = stored.filter(|_| action.proposal.change.class() != Class::Control) else {
        return;
    };
    let (latest, grounds) = (of(&incident, &action.origin), &mut action.record.grounds);
    if !latest.symptoms.is_empty() {
        grounds.symptoms = latest.symptoms;
    }
    grounds.alerts.retain(|old| {
        latest
            .alerts
            .iter()
            .all(|new| new.fingerprint != old.fingerprint)
    });
    grounds.alerts.extend(latest.alerts);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_that_only_its_victims_point_at_is_beyond_a_models_reach() {
        let model = Origin::Model { name: "m".into() };
        let reaches = |only_victims, origin| {
            let incident = Incident {
                only_victims,
                ..Incident::default()
            };
            of(&incident, origin)
                .reach
                .contains(&incident.signal.target)
        };
        assert!(reaches(false, &model) && reaches(true, &Origin::Rules));
        assert!(!reaches(true, &model));
    }
}
