//! How signals open, feed, close and reopen incidents. Pure.

use std::collections::BTreeSet;
use std::mem::discriminant;

use jiff::{SignedDuration, Timestamp};

use crate::incident::{
    ActionState, Incident, IncidentKind, IncidentState, Investigation, MomentKind, Series, Signal,
    Symptom,
};

/// A failure that returns within this time reopens its incident. A later one is a new incident.
const REOPEN_WITHIN: SignedDuration = SignedDuration::from_hours(24);
/// Detection may go on reporting a cured workload for a while, until it trusts the new pods.
const DETECTION_LAG: SignedDuration = SignedDuration::from_mins(2);

pub fn open(signal: &Signal, context: &str, now: Timestamp) -> Incident {
    let mut incident = Incident {
        context: context.to_owned(),
        signal: signal.clone(),
        opened_at: now,
        ..Incident::default()
    };
    note_signal(&mut incident, signal);
    incident
}

pub fn continues(incident: &Incident, signal: &Signal, now: Timestamp) -> bool {
    let known = &incident.signal;
    let asks_afresh = signal.kind == IncidentKind::Requested && incident.state.is_over();
    known.target == signal.target
        && !asks_afresh
        && (known.uid == signal.uid || known.uid.is_empty() || signal.uid.is_empty())
        && incident
            .recovered_at
            .is_none_or(|at| now.duration_since(at) < REOPEN_WITHIN)
}

/// Whether an action is being written or checked. The evidence behind it must then stay as it is.
pub fn is_in_flight(incident: &Incident) -> bool {
    incident.current_actions().any(|action| {
        matches!(
            action.state,
            ActionState::Executing | ActionState::Unknown | ActionState::Verifying
        )
    })
}

/// What led to an action stays as it is while that action is judged, and once the incident is over.
pub fn keeps_its_evidence(incident: &Incident) -> bool {
    incident.rules.is_some() && (is_in_flight(incident) || incident.state.is_over())
}

fn has_returned(incident: &Incident, now: Timestamp) -> bool {
    let last_check = incident
        .current_actions()
        .filter_map(|action| action.checks.last())
        .map(|check| check.at)
        .max();
    let cure_has_worn_off = incident.state == IncidentState::Resolved
        && last_check.is_some_and(|at| now.duration_since(at) > DETECTION_LAG);
    !is_in_flight(incident)
        && ((incident.recovered_at.is_some() && incident.state.is_over()) || cure_has_worn_off)
}

/// The signal as the incident keeps it: its kind only sharpens, and its start only moves back.
pub fn merged(incident: &Incident, signal: &Signal) -> Signal {
    let known = &incident.signal;
    if known.kind == IncidentKind::Requested {
        return signal.clone();
    }
    // A replacement pod that is starting is not what went wrong.
    if keeps_its_evidence(incident) {
        return Signal {
            kind: known.kind,
            message: known.message.clone(),
            generation: known.generation,
            since: known.since,
            effect: known.effect.max(signal.effect),
            // Victims recover one by one, and the record keeps them all.
            dependents: BTreeSet::from_iter(
                known.dependents.iter().chain(&signal.dependents).cloned(),
            )
            .into_iter()
            .collect(),
            ..signal.clone()
        };
    }
    // After a change of spec it may fail in quite another way.
    let sharper = signal.kind.specificity() > known.kind.specificity()
        || signal.generation != known.generation;
    Signal {
        kind: if sharper { signal.kind } else { known.kind },
        since: known.since.min(signal.since),
        ..signal.clone()
    }
}

/// Whether [`absorb`] would change more than counts and wording.
pub fn is_news(incident: &Incident, signal: &Signal, now: Timestamp) -> bool {
    let (old, new) = (&incident.signal, merged(incident, signal));
    let alerts = |signal: &Signal| {
        signal
            .alerts
            .iter()
            .map(|alert| alert.fingerprint.clone())
            .collect::<Vec<_>>()
    };
    incident.recovered_at.is_some()
        || has_returned(incident, now)
        || (
            old.kind,
            old.generation,
            old.since,
            &old.uid,
            &old.dependents,
        ) != (
            new.kind,
            new.generation,
            new.since,
            &new.uid,
            &new.dependents,
        )
        || alerts(old) != alerts(&new)
        || old.effect != new.effect
        || !has_same_symptoms(old, &new)
}

/// Whether both are of one object and from one source, whatever their counts and wording.
pub fn is_alike(one: &Symptom, other: &Symptom) -> bool {
    one.subject == other.subject && discriminant(&one.observed) == discriminant(&other.observed)
}

pub fn has_same_symptoms(one: &Signal, other: &Signal) -> bool {
    let mut pairs = one.symptoms.iter().zip(&other.symptoms);
    one.symptoms.len() == other.symptoms.len()
        && pairs.all(|(one, other)| is_alike(one, other) && one.kind == other.kind)
}

pub fn absorb(incident: &mut Incident, signal: &Signal, now: Timestamp) {
    let kind = incident.signal.kind;
    let has_returned = has_returned(incident, now);
    if has_returned {
        incident.reopened +=
            u32::from(kind != IncidentKind::Requested && signal.kind != IncidentKind::Requested);
        incident.opened_at = now;
        incident.signal = signal.clone();
        (incident.acknowledged, incident.acknowledged_by) = (false, None);
        (incident.dismissed, incident.dismissal) = (false, None);
    } else {
        keep_count(incident, signal, now);
    }
    if has_new_victim(incident) {
        (incident.dismissed, incident.dismissal) = (false, None);
        incident.note(
            now,
            MomentKind::Failure,
            "Opened again, since something else now fails because of it",
        );
    }
    incident.recovered_at = None;
    if has_returned || incident.signal.kind != kind {
        note_signal(incident, signal);
    }
    note_alerts(incident, signal);
}

/// Whoever closed it by hand knew nothing of a victim that began to fail afterwards.
fn has_new_victim(incident: &Incident) -> bool {
    let Signal {
        target, symptoms, ..
    } = &incident.signal;
    let closed_at = incident.dismissal.as_ref().map(|closed| closed.at);
    closed_at.is_some_and(|at| {
        symptoms
            .iter()
            .any(|symptom| symptom.subject != *target && symptom.onset > at)
    })
}

/// Takes the signal's counts and wording.
pub fn keep_count(incident: &mut Incident, signal: &Signal, now: Timestamp) {
    let (before, restarts) = (incident.signal.impact.restarts, signal.impact.restarts);
    if restarts != before {
        let series = Series {
            label: "restarts".into(),
            ..Series::default()
        };
        if incident
            .trends
            .iter()
            .all(|trend| trend.label != series.label)
        {
            incident.sample(series.clone(), incident.opened_at, before.into());
        }
        incident.sample(series, now, restarts.into());
    }
    incident.signal = merged(incident, signal);
}

fn note_signal(incident: &mut Incident, signal: &Signal) {
    if !matches!(signal.kind, IncidentKind::Alert | IncidentKind::Requested) {
        let last_recovery = incident
            .moments
            .iter()
            .rfind(|moment| moment.kind == MomentKind::Recovery);
        let at = last_recovery
            .filter(|recovery| recovery.at > signal.since)
            .map_or(signal.since, |_| incident.opened_at);
        incident.note(
            at,
            MomentKind::Failure,
            format!("{}: {}", signal.kind, signal.message),
        );
    }
    note_alerts(incident, signal);
}

fn note_alerts(incident: &mut Incident, signal: &Signal) {
    for alert in &signal.alerts {
        incident.note(
            alert.since,
            MomentKind::Alert,
            format!("{} fired", alert.name),
        );
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Recovered,
    /// Its victims still fail, and are now blamed on something else.
    Regrouped,
}

pub fn end(incident: &mut Incident, ending: Ending, now: Timestamp) {
    if incident.recovered_at.is_some() {
        return;
    }
    (incident.recovered_at, incident.silenced_until) = (Some(now), None);
    match ending {
        _ if incident.signal.kind == IncidentKind::Requested => {}
        Ending::Recovered => incident.note(now, MomentKind::Recovery, "The symptom is gone"),
        Ending::Regrouped => incident.note(
            now,
            MomentKind::Finding,
            "It is no longer taken for the cause. What failed still fails",
        ),
    }
}

/// One that the server turned down changed nothing, and does not count: it would only be proposed again.
pub fn failed_actions(incident: &Incident) -> usize {
    let actions = incident.actions.iter();
    actions
        .filter(|action| action.state == ActionState::Failed && action.executed_at.is_some())
        .count()
}

/// The rules' diagnosis, unless it is from before the incident last reopened.
pub fn current_diagnosis(incident: &Incident) -> Option<&Investigation> {
    let is_current = incident
        .diagnosed_at
        .is_none_or(|at| at >= incident.opened_at);
    incident.rules.as_ref().filter(|_| is_current)
}

/// What an investigation rests on. When it changes, the incident is looked at again.
pub fn basis(incident: &Incident) -> String {
    let signal = &incident.signal;
    let failures = failed_actions(incident);
    format!(
        "{} {} {} {} {failures}",
        signal.kind,
        signal.generation,
        incident.opened_at,
        !signal.alerts.is_empty()
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actions;
    use crate::incident::{Action, Change, Origin, Proposal, Target};

    fn at(minute: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minute)
    }

    fn signal(name: &str, kind: IncidentKind, minute: i64) -> Signal {
        Signal {
            target: Target::new("shop", "Deployment", name),
            uid: name.into(),
            kind,
            since: at(minute),
            ..Signal::default()
        }
    }

    #[test]
    fn repeats_are_absorbed_and_the_kind_only_sharpens() {
        let mut incident = open(
            &signal("web", IncidentKind::CrashLoopBackOff, 1),
            "eu",
            at(2),
        );
        assert!(!is_news(
            &incident,
            &signal("web", IncidentKind::NotReady, 3),
            at(3)
        ));
        for kind in [IncidentKind::OomKilled, IncidentKind::CrashLoopBackOff] {
            absorb(&mut incident, &signal("web", kind, 4), at(4));
        }
        assert_eq!(
            (
                incident.signal.kind,
                incident.signal.since,
                incident.reopened
            ),
            (IncidentKind::OomKilled, at(1), 0)
        );
    }

    #[test]
    fn one_that_returns_soon_reopens_and_a_late_or_recreated_one_is_new() {
        let again = signal("web", IncidentKind::NotReady, 20);
        let mut incident = open(&signal("web", IncidentKind::OomKilled, 1), "eu", at(2));
        incident.dismissed = true;
        end(&mut incident, Ending::Recovered, at(10));
        incident.state = incident.derived_state(at(10));
        assert!(continues(&incident, &again, at(20)) && !continues(&incident, &again, at(2000)));
        assert!(!continues(
            &incident,
            &Signal {
                uid: "other".into(),
                ..again.clone()
            },
            at(20)
        ));

        let before = basis(&incident);
        absorb(&mut incident, &again, at(20));
        assert_eq!(
            (incident.reopened, incident.signal.kind),
            (1, IncidentKind::NotReady)
        );
        assert!(!incident.derived_state(at(20)).is_over());
        assert_ne!(basis(&incident), before);
    }

    #[test]
    fn only_a_failed_action_that_was_written_calls_for_another_look() {
        let mut incident = open(&signal("web", IncidentKind::OomKilled, 1), "eu", at(2));
        let before = basis(&incident);
        let proposal = Proposal {
            change: Change::RolloutRestart(actions::RolloutRestart {}),
            target: incident.signal.target.clone(),
            predicted_effect: String::new(),
            evidence_finding_ids: Vec::new(),
            then: Vec::new(),
        };
        incident.actions.push(Action {
            state: ActionState::Failed,
            ..Action::new(1, proposal, Origin::Rules, at(3))
        });
        assert_eq!(basis(&incident), before);
        incident.actions[0].executed_at = Some(at(4));
        assert_ne!(basis(&incident), before);
    }

    #[test]
    fn the_symptom_outlives_the_start_of_its_cure() {
        let failing = Signal {
            message: crate::text::Clean::new("exits with code 1"),
            ..signal("web", IncidentKind::CrashLoopBackOff, 1)
        };
        let mut incident = Incident {
            rules: Some(Investigation::default()),
            state: IncidentState::Resolved,
            ..open(&failing, "eu", at(2))
        };
        let starting = Signal {
            generation: 2,
            ..signal("web", IncidentKind::NotReady, 3)
        };
        absorb(&mut incident, &starting, at(3));
        assert_eq!(incident.signal, failing);
    }

    #[test]
    fn a_closed_incident_stays_closed_while_its_symptom_lasts_and_nothing_else_breaks() {
        let failing = signal("web", IncidentKind::OomKilled, 1);
        let mut incident = Incident {
            dismissed: true,
            state: IncidentState::Closed,
            ..open(&failing, "eu", at(2))
        };
        absorb(&mut incident, &failing, at(3));
        assert_eq!(incident.derived_state(at(3)), IncidentState::Closed);

        incident.dismissal = Some(crate::incident::Decision {
            at: at(3),
            ..Default::default()
        });
        for (onset, stays_closed) in [(2, true), (4, false)] {
            let symptom = Symptom {
                subject: Target::new("shop", "Deployment", "api"),
                kind: IncidentKind::LogErrors,
                onset: at(onset),
                message: Default::default(),
                observed: crate::incident::Observed::Status { pod: None },
            };
            absorb(
                &mut incident,
                &Signal {
                    symptoms: vec![symptom],
                    ..failing.clone()
                },
                at(5),
            );
            assert_eq!(incident.derived_state(at(5)).is_over(), stays_closed);
        }
    }
}
