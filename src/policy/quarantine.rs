//! Workloads that oscillate: the same remedy keeps being applied, and keeps not lasting.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Settings;
use crate::incident::{Action, ActionType, Origin, Quarantine};
use crate::wording;

/// Derived from the actions each time, so that it cannot disagree with them.
pub fn quarantines<'a>(
    actions: impl IntoIterator<Item = &'a Action>,
    settings: &Settings,
    now: Timestamp,
) -> Vec<Quarantine> {
    let mut alike: BTreeMap<(&str, ActionType), Vec<&Action>> = BTreeMap::new();
    for action in actions {
        alike
            .entry((&action.workload_uid, action.kind()))
            .or_default()
            .push(action);
    }
    alike
        .values()
        .filter_map(|actions| quarantine(actions, settings))
        .filter(|quarantine| quarantine.until > now)
        .collect()
}

fn quarantine(alike: &[&Action], settings: &Settings) -> Option<Quarantine> {
    let mut relapses: Vec<Timestamp> = alike
        .iter()
        .filter(|action| !action.record.pardoned && !lasted(action, alike))
        .filter_map(|action| action.executed_at)
        .collect();
    relapses.sort();
    let needed = settings.quarantine_after.max(1) as usize;
    let last = relapses.windows(needed).rev().find_map(|run| {
        let (first, last) = (run.first()?, run.last()?);
        (last.duration_since(*first).unsigned_abs() <= settings.quarantine_window).then_some(*last)
    })?;
    let action = alike.first()?;
    Some(Quarantine {
        workload: action.workload.clone(),
        until: last
            .saturating_add(settings.quarantine)
            .unwrap_or(Timestamp::MAX),
        reason: format!(
            "{} ran {} within {} and did not last",
            action.kind(),
            wording::count(needed, "time"),
            wording::span(settings.quarantine_window)
        ),
    })
}

/// It did not last if it failed a check, or if the same was called for again. An operator who
/// scales in steps is tuning, but one who restarts again is repeating a cure.
fn lasted(action: &Action, alike: &[&Action]) -> bool {
    let called_for_again = alike.iter().any(|later| {
        later.id != action.id
            && action.executed_at.is_some_and(|at| later.proposed_at > at)
            && (later.kind().is_restart() || !matches!(later.origin, Origin::Operator { .. }))
    });
    !action.record.failed && !called_for_again
}
