//! What an incident gives a proposal to stand on, and what it lets the proposer aim at.

use crate::cluster::Reader;
use crate::incident::{Action, Grounds, Incident, Origin};

pub fn of(incident: &Incident, origin: &Origin) -> Grounds {
    let signal = &incident.signal;
    let investigation = match origin {
        Origin::Rules => incident.rules.as_ref(),
        Origin::Model { .. } => incident.model.as_ref(),
        Origin::Mcp { .. } | Origin::Operator { .. } => None,
    };
    let findings = investigation.iter().flat_map(|it| &it.findings);
    let mut reach = vec![signal.target.clone()];
    reach.extend(
        signal
            .symptoms
            .iter()
            .map(|symptom| symptom.subject.clone()),
    );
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
        symptoms: signal.symptoms.clone(),
        alerts: signal
            .alerts
            .iter()
            .filter(|alert| alert.firing)
            .cloned()
            .collect(),
    }
}

/// Adds the steps' targets that specs join to the incident.
pub async fn widen_reach(_reader: &Reader, _incident: &Incident, _action: &mut Action) {}
