//! The order of the queue: the worst thing comes first.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{ACTING_CONFIDENCE, Category, Effect, Incident, IncidentKind, Severity};

/// Smaller is worse. Among those that users feel alike, one that is explained comes before one that may be only its echo.
pub(super) fn of(incident: &Incident, now: Timestamp) -> impl Ord + use<> {
    let signal = &incident.signal;
    let found = incident.standing().filter(|found| !found.found_nothing);
    let primary = found
        .and_then(|found| found.primary())
        .filter(|primary| primary.category != Category::Unknown);
    let confidence = primary.map_or(0.0, |primary| primary.confidence);
    (
        incident.state.is_over(),
        incident.state.is_muted(),
        incident.is_chronic(now),
        signal.kind == IncidentKind::Requested,
        Reverse(gravity(signal.effect, signal.severity())),
        incident.acknowledged,
        Reverse((
            confidence >= ACTING_CONFIDENCE,
            signal.dependents.len(),
            (confidence * 10.0) as u8,
            signal.impact.failing,
        )),
        incident.id,
    )
}

/// A critical alert is a person's word that users are hurt, so it comes before all that is only inferred from pods.
fn gravity(effect: Effect, severity: Option<Severity>) -> (Effect, Option<Severity>) {
    match severity {
        Some(Severity::Critical) => (Effect::Down, severity),
        _ => (effect, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::incident::{Alert, Finding, Investigation, Signal};

    #[test]
    fn what_users_feel_comes_first_and_then_what_is_explained() {
        let incident = |id, effect, severity: Option<&str>, confidence| {
            let alert = |level: &str| Alert {
                labels: [("severity".into(), level.into())].into(),
                ..Alert::default()
            };
            let finding = Finding {
                primary: true,
                category: Category::Config,
                confidence,
                ..Finding::default()
            };
            Incident {
                id,
                signal: Signal {
                    kind: IncidentKind::NotReady,
                    effect,
                    alerts: severity.map(alert).into_iter().collect(),
                    ..Signal::default()
                },
                rules: Some(Investigation {
                    findings: vec![finding],
                    ..Investigation::default()
                }),
                ..Incident::default()
            }
        };
        let mut queue = [
            incident(1, Effect::None, Some("info"), 0.9),
            incident(2, Effect::Degraded, Some("warning"), 0.3),
            incident(3, Effect::Degraded, None, 0.8),
            incident(4, Effect::Down, None, 0.9),
            incident(5, Effect::Degraded, Some("critical"), 0.3),
        ];
        queue.sort_by_key(|incident| incident.rank(Timestamp::UNIX_EPOCH));
        assert_eq!(queue.map(|incident| incident.id), [5, 4, 3, 2, 1]);
    }
}
