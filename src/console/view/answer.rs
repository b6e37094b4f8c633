//! What an incident comes to: its cause, the change, the path, the proof and the fix, each said once.

use super::words::{field, labelled};
use super::{actions, alerts, changes, chart, findings, past, steps, words};
use crate::console::keymap::Verb;
use crate::console::sheet::Row;
use crate::console::state::{State, change_item};
use crate::console::theme::Role;
use crate::handover;
use crate::incident::{Deed, Incident, IncidentState, Investigation};

const EARLIER_SHOWN: usize = 3;

#[derive(Clone, Copy)]
pub struct Room {
    pub columns: usize,
    /// The answer is shortened to fit in so many. `None` where it can be scrolled.
    pub lines: Option<usize>,
    pub has_chart: bool,
}

/// How much gives way, so that the fix stays in view.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Brevity {
    Whole,
    /// A quote or a change takes one line.
    Cut,
    /// Two quotes, and one line of an alert.
    Short,
    /// One quote, and no chart.
    Least,
}

pub fn rows(state: &State, incident: &Incident, room: Room) -> Vec<Row> {
    let fits = |rows: &Vec<Row>| {
        let height = || {
            rows.iter()
                .map(|row| row.height(room.columns))
                .sum::<usize>()
        };
        room.lines.is_none_or(|lines| height() <= lines)
    };
    let mut longer = [Brevity::Whole, Brevity::Cut, Brevity::Short]
        .into_iter()
        .map(|brevity| lead(state, incident, room, brevity));
    let mut rows = longer
        .find(fits)
        .unwrap_or_else(|| lead(state, incident, room, Brevity::Least));
    rows.extend(steps::folded(state, incident));
    let background = background(state, incident, room.lines.is_none());
    rows.extend((!background.is_empty()).then(Row::blank));
    rows.extend(background);
    rows
}

fn lead(state: &State, incident: &Incident, room: Room, brevity: Brevity) -> Vec<Row> {
    let mut rows = standing(state, incident);
    // The newest answer is what the operator is waiting for, so it comes first.
    let waiting = state
        .queue
        .asked
        .iter()
        .filter(|(id, _)| *id == incident.id);
    rows.extend(waiting.map(|(_, question)| {
        field("Asked")
            .bold(Role::Text, question)
            .muted("  waiting for the model")
    }));
    rows.extend(findings::follow_up(
        state,
        incident,
        incident.follow_ups.len().wrapping_sub(1),
        brevity,
    ));
    rows.extend(incident.model.iter().flat_map(findings::failure));

    match incident.standing() {
        Some(found) if found.found_nothing => rows.extend(nothing_found(found)),
        Some(found) if found.primary().is_some() => rows.extend(findings::claim(
            state,
            "Cause",
            found,
            handover::change(incident),
        )),
        _ => rows.push(field("Symptom").text(&*incident.signal.message)),
    }
    let failed = incident
        .failed_reads()
        .iter()
        .take(if brevity > Brevity::Cut {
            1
        } else {
            usize::MAX
        });
    let failed = failed.map(|why| Row::new(Role::Warning, why).cut_if(brevity > Brevity::Whole));
    rows.extend(labelled("Partial", failed));
    rows.extend(findings::dispute(incident).map(|row| row.cut_if(brevity > Brevity::Cut)));
    rows.extend(change(state, incident, brevity));
    rows.extend(path(state, incident).map(|row| row.cut_if(brevity > Brevity::Whole)));
    if let Some(found) = incident.standing().filter(|found| !found.found_nothing) {
        rows.extend(findings::proof(incident, found, "standing", brevity));
    }
    rows.extend(labelled("Fix", actions::rows(state, incident, brevity)));
    rows.extend(alerts::rows(incident, brevity));
    if room.has_chart && brevity < Brevity::Least {
        rows.extend(labelled(
            "Chart",
            chart::of_alert(
                state,
                incident,
                room.columns.saturating_sub(words::LABEL),
                if brevity > Brevity::Whole { 1 } else { 3 },
            ),
        ));
    }

    rows
}

/// Where a person or a rule has put it, if that is not plain from the rest.
fn standing(state: &State, incident: &Incident) -> Vec<Row> {
    let until = |word: &str, at: Option<jiff::Timestamp>| match at
        .filter(|at| *at != jiff::Timestamp::MAX)
    {
        Some(at) => format!("{word} until {}. It is not fixed.", words::time(state, at)),
        None => format!("{word}. It is not fixed."),
    };
    let (role, said) = match incident.state {
        IncidentState::Snoozed => (Role::Warning, until("Snoozed", incident.snoozed_until)),
        IncidentState::Silenced => (Role::Warning, until("Silenced", incident.silenced_until)),
        IncidentState::Closed if incident.dismissed && incident.recovered_at.is_none() => (
            Role::Warning,
            format!(
                "{}. It was not seen to recover.",
                crate::wording::capital(incident.state_words().trim_end_matches('.'))
            ),
        ),
        IncidentState::Closed | IncidentState::Ignored => (
            Role::Muted,
            crate::wording::capital(&incident.state_words()),
        ),
        IncidentState::Resolved => (Role::Good, "Resolved".into()),
        IncidentState::Escalated => (
            Role::Danger,
            "Needs a person: the fix is not shown to have worked.".into(),
        ),
        _ => match &incident.acknowledged_by {
            Some(who) if incident.acknowledged => (Role::Muted, format!("Acknowledged by {who}")),
            _ => return Vec::new(),
        },
    };
    vec![field("State").then(role, said)]
}

fn nothing_found(found: &Investigation) -> Vec<Row> {
    let listed = |label, role, items: &[String]| {
        (!items.is_empty()).then(|| field(label).then(role, items.join("; ")))
    };
    let mut rows = vec![field("Result").text("Nothing wrong was found in what was checked.")];
    rows.extend(listed("Checked", Role::Text, &found.checked));
    rows.extend((!found.not_checked.is_empty()).then(|| {
        field("").then(
            Role::Warning,
            format!("Not checked: {}", found.not_checked.join("; ")),
        )
    }));
    rows
}

fn change(state: &State, incident: &Incident, brevity: Brevity) -> Vec<Row> {
    let Some(change) = handover::change(incident) else {
        return Vec::new();
    };
    let of = Some(&change.target).filter(|target| **target != incident.signal.target);
    let row = changes::sentence(state, change, of)
        .cut_if(brevity > Brevity::Cut)
        .item(change_item(change));
    labelled("Change", [row])
}

fn path(state: &State, incident: &Incident) -> Option<Row> {
    let (path, home) = (
        state.queue.path(incident),
        &incident.signal.target.namespace,
    );
    let (last, before) = path.split_last()?;
    let row = before.iter().fold(field("Path"), |row, hop| {
        row.text(words::neighbour(hop, home)).muted(" → ")
    });
    Some(row.bold(Role::Text, words::neighbour(last, home)))
}

/// What is worth scrolling for.
fn background(state: &State, incident: &Incident, is_whole: bool) -> Vec<Row> {
    let (signal, home) = (&incident.signal, &incident.signal.target.namespace);
    let plain = |text: &String| Row::new(Role::Text, text);
    let mut rows = Vec::new();
    let cause = incident
        .parent
        .and_then(|id| state.queue.incidents.get(&id));
    rows.extend(labelled(
        "Due to",
        cause
            .into_iter()
            .flat_map(|cause| past::entry(state, cause)),
    ));
    let victims: Vec<_> = signal
        .dependents
        .iter()
        .map(|victim| words::neighbour(victim, home))
        .collect();
    let path = state.queue.path(incident);
    if signal
        .dependents
        .iter()
        .any(|victim| !path.contains(&victim))
    {
        rows.push(field("Victims").text(victims.join(", ")));
    }
    let entries = incident.entries.iter().chain(&incident.heard);
    rows.extend(labelled(
        "Notes",
        entries.filter_map(|entry| match &entry.deed {
            Deed::Noted { text } => Some(
                Row::new(
                    Role::Muted,
                    format!("{} {}: ", words::time(state, entry.at), entry.by),
                )
                .text(text),
            ),
            _ => None,
        }),
    ));
    rows.extend(findings::others(state, incident, is_whole));
    rows.extend(labelled("Tried", actions::tried_before(state, incident)));

    let rollout = incident
        .rules
        .iter()
        .filter(|rules| rules.change.is_none())
        .filter_map(|rules| rules.last_change.as_ref());
    let rollout = rollout.map(|last| {
        Row::new(
            Role::Muted,
            format!(
                "Revision {}, {} ago: ",
                last.revision,
                words::age(state, last.at)
            ),
        )
        .text(&last.summary)
    });
    rows.extend(labelled("Rollout", rollout));
    let risks = handover::change(incident).map_or(&incident.revision_risks, |change| &change.risks);
    rows.extend(labelled("Risks", risks.iter().flat_map(words::risk_rows)));
    let ruled_out = incident
        .rules
        .iter()
        .chain(&incident.model)
        .flat_map(|side| &side.ruled_out);
    rows.extend(labelled(
        "Excluded",
        ruled_out.map(|reason| Row::lead(Role::Muted, "· ").muted(reason)),
    ));
    let unchecked = incident
        .standing()
        .filter(|found| !found.found_nothing)
        .map_or(&[][..], |found| &found.not_checked);
    rows.extend(labelled("Unread", unchecked.iter().map(plain)));
    let earlier = state.queue.earlier(incident.id).iter().take(EARLIER_SHOWN);
    rows.extend(labelled(
        "Earlier",
        earlier.flat_map(|one| past::entry(state, one)),
    ));
    if incident.standing().is_none()
        && !state.queue.live.contains_key(&incident.id)
        && incident.actions.is_empty()
    {
        rows.push(field("").muted(format!(
            "There is no finding yet. {} investigates again.",
            state.keymap.key(Verb::Rerun)
        )));
    }
    rows
}
