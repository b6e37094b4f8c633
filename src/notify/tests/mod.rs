mod delivery;
mod paging;
mod services;

use super::*;
use crate::incident::{
    Effect, Evidence, Finding, IncidentKind, IncidentState, Investigation, Signal, Target,
};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

fn target(name: &str) -> Target {
    Target::new("shop", "Deployment", name)
}

/// Opened and diagnosed at second 0.
fn failing(id: i64, name: &str) -> Incident {
    let finding = Finding {
        primary: true,
        hypothesis: "It runs out of memory.".into(),
        evidence: vec![Evidence {
            step_id: "s1".into(),
            excerpt: "OOMKilled".into(),
        }],
        ..Finding::default()
    };
    Incident {
        id,
        context: "prod".into(),
        state: IncidentState::Diagnosed,
        opened_at: at(0),
        diagnosed_at: Some(at(0)),
        signal: Signal {
            target: target(name),
            kind: IncidentKind::OomKilled,
            ..Signal::default()
        },
        rules: Some(Investigation {
            brief: "OOMKilled at 48Mi".into(),
            findings: vec![finding],
            ..Investigation::default()
        }),
        ..Incident::default()
    }
}

fn with(mut incident: Incident, change: impl FnOnce(&mut Incident)) -> Incident {
    change(&mut incident);
    incident
}

fn closed(incident: Incident) -> Incident {
    with(incident, |it| it.state = IncidentState::Closed)
}

fn shared(incidents: &[Incident]) -> Vec<Arc<Incident>> {
    incidents.iter().cloned().map(Arc::new).collect()
}
