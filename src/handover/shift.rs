//! The handover, on one screen: what is open and who has it, then what is paused or differs from Git.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{bullets, live_change, section, summary, time, words};
use crate::incident::{Deed, Incident, IncidentKind, IncidentState};
use crate::text;
use crate::wording;

const MOST_OPEN: usize = 8;
const MOST_CLOSED: usize = 3;
const MOST_LIVE: usize = 5;
const LONGEST_PART: usize = 120;

/// `all` may reach back before `since`: a sync stays paused after its incident has closed.
pub fn shift(all: &[Arc<Incident>], since: Timestamp, now: Timestamp) -> String {
    let is_cause = |it: &&Incident| {
        it.parent.is_none()
            && (it.signal.kind != IncidentKind::Requested || summary::cause(it).is_some())
    };
    let of_shift = || {
        all.iter()
            .map(|it| &**it)
            .filter(|it| it.recovered_at.is_none_or(|at| at >= since))
    };
    let mut causes: Vec<&Incident> = of_shift().filter(is_cause).collect();
    causes.sort_by_cached_key(|incident| incident.rank(now));
    let (mut closed, open): (Vec<_>, Vec<_>) =
        causes.into_iter().partition(|it| it.state.is_over());
    let (ignored, open): (Vec<_>, Vec<_>) = open
        .into_iter()
        .partition(|it| it.state == IncidentState::Ignored);
    let ignored = if ignored.is_empty() {
        String::new()
    } else {
        format!(", {} ignored by rule", ignored.len())
    };
    let lead = format!(
        "{} to {} UTC: {} open, {} closed{ignored}. `watchstand report ID` tells one in full.",
        time(since),
        time(now),
        open.len(),
        closed.len()
    );
    let has_several = all.iter().any(|it| it.context != all[0].context);
    let name = |it: &Incident| {
        let context = if has_several {
            format!(" in {}", words(&it.context))
        } else {
            String::new()
        };
        format!("{}{context}", words(it.signal.target.qualified()))
    };
    let open = open.iter().map(|it| still_open(it, &name(it), now));
    // What was closed while it still failed is the next shift's business too.

    closed.sort_by_key(|it| !(it.dismissed && it.recovered_at.is_none()));
    let closed = closed.iter().map(|it| {
        let ending = summary::outcome(it)
            .filter(|_| !it.dismissed)
            .unwrap_or_else(|| it.state_words());
        format!(
            "{} {}: {}. {}.",
            it.id,
            name(it),
            part(summary::brief(it)),
            part(ending)
        )
    });
    let live = of_shift()
        .flat_map(|it| it.live_actions(now))
        .map(live_change);
    let report = [
        section(1, "Shift handover", [lead]),
        section(
            2,
            "Open",
            [few(open, MOST_OPEN, "`watchstand incidents` lists them")],
        ),
        section(2, "Paused", [bullets(paused(all))]),
        section(
            2,
            "Still live, and not in Git",
            [few(live, MOST_LIVE, "each incident's report lists its own")],
        ),
        section(
            2,
            "Closed",
            [few(
                closed,
                MOST_CLOSED,
                "`watchstand incidents` lists them",
            )],
        ),
    ];
    format!("{}\n", report.concat().trim_end())
}

fn part(outside: impl ToString) -> String {
    words(wording::clip(
        text::clean(&outside.to_string()).trim_end_matches('.'),
        LONGEST_PART,
    ))
}

fn few(items: impl Iterator<Item = String>, most: usize, the_rest: &str) -> String {
    let mut items: Vec<_> = items.collect();
    if items.len() > most + 1 {
        let more = items.drain(most..).count();
        items.push(format!("and {more} more; {the_rest}."));
    }
    bullets(items)
}

fn still_open(incident: &Incident, name: &str, now: Timestamp) -> String {
    let age = wording::span(now.duration_since(incident.signal.since).unsigned_abs());
    let who = match (&incident.acknowledged_by, incident.state.is_muted()) {
        (_, true) => words(incident.state_words()),
        (Some(who), _) => format!("{} has it", words(who)),
        (None, _) => "nobody has it".into(),
    };
    let harm = summary::harm(incident)
        .map(|harm| format!(", {harm}"))
        .unwrap_or_default();
    let doubt = incident
        .feedback
        .as_ref()
        .filter(|it| !it.right)
        .map(|it| format!(" The diagnosis is marked **wrong**. {}", part(&it.note)));
    let entries = incident.entries.iter().chain(&incident.heard);
    let notes = entries.filter_map(|entry| match &entry.deed {
        Deed::Noted { text } => Some((
            entry.at,
            format!(" Note from {}: {}.", words(&entry.by), part(text)),
        )),
        _ => None,
    });
    format!(
        "{} **{}** {name}, for {age}{harm}: {}.\n  _{who}._ Next: {}.{}{}",
        incident.id,
        summary::impact(incident),
        part(summary::brief(incident)),
        part(summary::next_step(incident).unwrap_or_default()),
        notes.max().map(|(_, note)| note).unwrap_or_default(),
        doubt.unwrap_or_default()
    )
}

fn paused(all: &[Arc<Incident>]) -> impl Iterator<Item = String> {
    let mut held = BTreeMap::new();
    for action in all.iter().flat_map(|incident| &incident.actions) {
        held.extend(
            action
                .steps()
                .iter()
                .filter(|step| step.holds_pause)
                .map(|step| (&step.target, action)),
        );
    }
    held.into_iter().map(|(sync, action)| {
        let decision = action.undone.as_ref().or(action.decision.as_ref());
        let by = decision.map(|it| format!(" by {} at {} UTC", words(&it.by), time(it.at))).unwrap_or_default();
        format!("Sync of {} was paused{by}. Once Git has the fix, resume it with the action `resume_sync`.", words(sync.qualified()))
    })
}
