//! Whether the symptoms that an action was meant to end are gone, by the sources that reported them.

use futures::future::join_all;
use jiff::Timestamp;

use super::Remedy;
use crate::actions::Class;
use crate::incident::{Action, Alert, Observed, Presence, Symptom};
use crate::symptoms;
use crate::telemetry::AlertState;

const LOOKS_AT_ONCE: usize = 12;

#[derive(Debug, PartialEq, Eq)]
pub enum Relief {
    NoneToEnd,
    TooSoon,
    /// With what has ended.
    Gone(String),
    Present {
        what: String,
        /// It can outlast its cause by minutes, as an alert's window or a crash loop's back-off does.
        may_lag: bool,
    },
    Unknown(String),
}

/// A cure answers for every symptom, and a stop for those of the workloads that it was meant to relieve.
fn to_end(action: &Action) -> impl Iterator<Item = &Symptom> {
    let class = action.proposal.change.class();
    let symptoms = action.record.grounds.symptoms.iter();
    symptoms.filter(move |it| {
        class.is_cure()
            || (class == Class::Stop
                && it.subject != action.workload
                && it.subject != action.proposal.target)
    })
}

/// An alert is computed over a window of minutes, and so lags its cause.
pub fn has_alerts_to_end(action: &Action) -> bool {
    let is_answerable = action.proposal.change.class().is_cure()
        || to_end(action).any(|it| matches!(it.observed, Observed::Alert { .. }));
    is_answerable && !action.record.grounds.alerts.is_empty()
}

pub fn any_to_end(action: &Action) -> bool {
    has_alerts_to_end(action) || to_end(action).next().is_some()
}

pub async fn relief(remedy: &Remedy, action: &Action) -> Relief {
    if action.record.grounds.is_undetected && action.proposal.change.class().is_cure() {
        return Relief::Unknown("none had been detected, so look for yourself".into());
    }
    if !any_to_end(action) {
        return Relief::NoneToEnd;
    }
    let (stable_for, written) = (
        remedy.settings.stable_for,
        action.executed_at.unwrap_or(remedy.now()),
    );
    if remedy.since(written) < stable_for {
        return Relief::TooSoon;
    }
    // Pods had been Ready for `stable_for` when they were found settled. Requests under way then may still have failed.
    let settled = action.record.settled_at.unwrap_or(remedy.now());
    let in_effect = settled
        .checked_sub(stable_for)
        .map_or(written, |ready| ready.max(written));
    let since = in_effect.checked_add(stable_for / 3).unwrap_or(in_effect);

    let symptoms: Vec<&Symptom> = to_end(action)
        .filter(|it| !matches!(it.observed, Observed::Alert { .. }))
        .collect();
    let looks = async {
        let mut answers = Vec::new();
        // One that is left settles it, so all are read only when all are gone.
        for some in symptoms.chunks(LOOKS_AT_ONCE) {
            if answers
                .iter()
                .all(|answer| matches!(answer, Relief::Gone(_)))
            {
                answers.extend(join_all(some.iter().map(|it| look_for(remedy, it, since))).await);
            }
        }
        answers
    };
    let (mut answers, alerts) = tokio::join!(looks, look_for_alerts(remedy, action));
    answers.extend(alerts);
    let worse = |one, other| match (one, other) {
        (Relief::Gone(one), Relief::Gone(other)) if !one.contains(&other) => {
            Relief::Gone(format!("{one}, and {other}"))
        }
        (one, other) => std::cmp::max_by_key(other, one, gravity),
    };
    answers
        .into_iter()
        .reduce(worse)
        .unwrap_or(Relief::NoneToEnd)
}

fn gravity(relief: &Relief) -> u8 {
    match relief {
        Relief::NoneToEnd | Relief::Gone(_) => 0,
        Relief::TooSoon | Relief::Unknown(_) => 1,
        Relief::Present { may_lag: true, .. } => 2,
        Relief::Present { may_lag: false, .. } => 3,
    }
}

async fn look_for(remedy: &Remedy, symptom: &Symptom, since: Timestamp) -> Relief {
    let (reader, subject) = (remedy.cluster.reader(), &symptom.subject);
    let (presence, ended, may_lag) = match symptom.observed {
        Observed::Status { .. } => (
            symptoms::status::presence(&reader, symptom).await,
            "its status is healthy",
            true,
        ),
        Observed::Log { .. } => (
            symptoms::logs::presence(&reader, symptom, since).await,
            "the errors have stopped",
            false,
        ),
        Observed::Alert { .. } => return Relief::NoneToEnd,
    };
    match presence {
        Presence::Gone => Relief::Gone(ended.into()),
        Presence::Present(what) if what.contains(&subject.to_string()) => {
            Relief::Present { what, may_lag }
        }
        Presence::Present(what) => Relief::Present {
            what: format!("{subject} still fails: {what}"),
            may_lag,
        },
        Presence::Unknown(why) => Relief::Unknown(why),
    }
}

async fn look_for_alerts(remedy: &Remedy, action: &Action) -> Option<Relief> {
    if !has_alerts_to_end(action) {
        return None;
    }
    let since = remedy
        .now()
        .checked_sub(Alert::POSTED_LIFE)
        .unwrap_or(Timestamp::MIN);
    let posted = match remedy.store.alerts_received_since(since) {
        Ok(posted) => posted,
        Err(error) => return Some(Relief::Unknown(error.to_string())),
    };
    let Some(telemetry) = &remedy.telemetry else {
        return Some(Relief::Unknown("there is no Alertmanager to ask".into()));
    };
    Some(
        match telemetry
            .alert_state(&action.record.grounds.alerts, &posted)
            .await
        {
            state @ AlertState::Gone => Relief::Gone(state.to_string()),
            AlertState::Firing(what) => Relief::Present {
                what,
                may_lag: true,
            },
            state @ AlertState::Silenced { .. } => Relief::Present {
                what: format!("the alert is only {state}"),
                may_lag: true,
            },
            AlertState::Unknown(why) => Relief::Unknown(why),
        },
    )
}
