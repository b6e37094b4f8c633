//! A workload's rollouts, from its revisions, and its scaling, from its events.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::cluster::{Error, Reader, Selector};
use crate::history::controlled::{is_autoscaling, is_controller};
use crate::history::draft::Draft;
use crate::history::managed;
use crate::json::Json;
use crate::k8s::core::Event;
use crate::k8s::{Revision, fields, text};
use crate::logs::pattern;

const TEMPLATE: &str = "/spec/template";
/// A controller makes a revision within this long of the write that asks for it.
const CONTROLLER_LAG: SignedDuration = SignedDuration::from_secs(5);

pub fn keeps_revisions(kind: &str) -> bool {
    matches!(kind, "Deployment" | "StatefulSet" | "DaemonSet" | "Rollout")
}

/// Whether its controller reports each step in an event.
pub fn is_scaled_in_steps(kind: &str) -> bool {
    matches!(kind, "Deployment" | "Rollout")
}

/// `Scaled up replica set web-5d from 0 to 1`. Before 1.32 it read `to 1 from 0`.
struct Scaling<'a> {
    holder: &'a str,
    from: Option<i64>,
    to: i64,
    at: Timestamp,
}

fn scalings<'a>(events: &[&'a Event]) -> Vec<Scaling<'a>> {
    let read = |event: &&'a Event| {
        let message = text(&event.message);
        let holder = pattern!(r"(?i)Scaled (?:up|down) replica ?set (\S+)")
            .captures(message)?
            .get(1)?
            .as_str();
        let number =
            |pattern: &regex::Regex| pattern.captures(message)?.get(1)?.as_str().parse().ok();
        let (from, to) = (
            number(pattern!(r" from ([0-9]+)")),
            number(pattern!(r" to ([0-9]+)"))?,
        );
        // Like events are merged into one, which keeps the first time and the last.
        let times = [&event.first_timestamp, &event.last_timestamp]
            .into_iter()
            .flatten();
        Some(times.map(move |time| Scaling {
            holder,
            from,
            to,
            at: time.0,
        }))
    };
    let mut all: Vec<Scaling> = events.iter().filter_map(read).flatten().collect();
    all.sort_by_key(|scaling| scaling.at);
    all
}

/// The change from one revision's template to another's.
pub fn between(workload: &Value, from: (i64, &Value), to: (i64, &Value), at: Timestamp) -> Draft {
    let mut draft = Draft::to(workload, &format!("revision {} to {}", from.0, to.0), at);
    draft.before = draft.after.clone();
    fields::set(&mut draft.before, TEMPLATE, Some(from.1));
    fields::set(&mut draft.after, TEMPLATE, Some(to.1));
    Draft {
        revisions: Some((from.0, to.0)),
        basis: "its revisions".into(),
        ..draft
    }
}

pub async fn drafts(
    reader: &Reader,
    workload: &Value,
    events: &[&Event],
) -> Result<Vec<Draft>, Error> {
    let (revisions, scalings) = (reader.revisions(workload).await?, scalings(events));
    // A holder that was returned to stands for each number that it has had, and was created for the first.
    let mut numbered: Vec<(i64, &Revision)> = revisions
        .iter()
        .flat_map(|revision| {
            revision
                .earlier_numbers
                .iter()
                .chain([&revision.number])
                .map(move |number| (*number, revision))
        })
        .collect();
    numbered.sort_by_key(|(number, _)| *number);
    let mut drafts: Vec<Draft> = Vec::new();
    for (index, pair) in numbered.windows(2).enumerate() {
        let [(old_number, old), (number, new)] = *pair else {
            continue;
        };
        let earliest = drafts
            .last()
            .map(|draft| draft.at)
            .or(old.created)
            .unwrap_or_default();
        let is_reused = new.earlier_numbers.iter().any(|earlier| *earlier < number)
            || new.created < old.created;
        let at = match is_reused {
            true => {
                returned_at(
                    reader,
                    workload,
                    (old, new),
                    &scalings,
                    earliest,
                    index + 2 == numbered.len(),
                )
                .await
            }
            false => new.created,
        };
        let mut draft = between(
            workload,
            (old_number, &old.template),
            (number, &new.template),
            at.unwrap_or(earliest),
        );
        draft.is_undated = at.is_none();
        draft.manager = at.and_then(|at| writer_at(workload, at));
        if !new.change_cause.is_empty() && new.change_cause != old.change_cause {
            draft.basis = format!("its revisions, with the change cause: {}", new.change_cause);
        }
        drafts.push(draft);
    }
    drafts.extend(scaled(reader, workload, &revisions, &scalings).await);
    Ok(drafts)
}

/// When an old revision became the current one again. Each sign of that comes at or after it, so the first is taken.
async fn returned_at(
    reader: &Reader,
    workload: &Value,
    (old, new): (&Revision, &Revision),
    scalings: &[Scaling<'_>],
    after: Timestamp,
    is_current: bool,
) -> Option<Timestamp> {
    let is_sign = |step: &&Scaling| match step.from {
        Some(from) if step.to < from => step.holder == old.name,
        _ => step.holder == new.name,
    };
    let writers = managed::writers(workload)
        .into_iter()
        .filter(|writer| is_current && writer.owns_under(TEMPLATE));
    let signs = scalings
        .iter()
        .filter(is_sign)
        .map(|step| step.at)
        .chain(writers.filter_map(|writer| writer.at));
    if let first @ Some(_) = signs.filter(|at| *at > after).min() {
        return first;
    }
    let pods = reader.pods_of(workload).await.ok().filter(|_| is_current)?;
    let is_own = |pod: &&Value| {
        crate::k8s::HASH_LABELS
            .iter()
            .filter_map(|key| pod["metadata"]["labels"][key].as_str())
            .any(|hash| new.name.ends_with(hash))
    };
    let created = pods
        .iter()
        .filter(is_own)
        .map(|pod| pod.time("/metadata/creationTimestamp"));
    created.min().flatten().filter(|at| *at > after)
}

fn writer_at(workload: &Value, at: Timestamp) -> Option<String> {
    let is_then =
        |written: Timestamp| written <= at && at.duration_since(written) <= CONTROLLER_LAG;
    let writers = managed::writers(workload);
    let writer = writers
        .iter()
        .rfind(|writer| writer.at.is_some_and(is_then) && writer.owns_under(TEMPLATE))?;
    Some(writer.manager.to_owned())
}

/// The latest step is a change of `replicas` if it ends at today's number, and is no part of a rollout.
async fn scaled(
    reader: &Reader,
    workload: &Value,
    revisions: &[Revision],
    scalings: &[Scaling<'_>],
) -> Option<Draft> {
    let (current, step) = (revisions.last()?, scalings.last()?);
    let is_rollout = |other: &Scaling| {
        other.holder != step.holder
            && step.at.duration_since(other.at) <= SignedDuration::from_secs(1)
    };
    let is_first = current
        .created
        .is_some_and(|created| step.at.duration_since(created) <= SignedDuration::from_secs(1));
    let is_settled =
        workload.int("/status/replicas").unwrap_or(0) <= step.to || step.from > Some(step.to);
    let writers = managed::writers(workload);
    let manager = writers
        .iter()
        .rfind(|writer| writer.owns_under("/spec/replicas"))
        .map(|writer| writer.manager);
    let from = step.from?;
    if step.holder != current.name
        || workload.int("/spec/replicas") != Some(step.to)
        || is_first
        || !is_settled
        || scalings.iter().any(is_rollout)
        || manager.is_some_and(is_controller)
    {
        return None;
    }
    let namespace = Some(workload.text("/metadata/namespace"));
    let autoscalers = reader
        .list_shared("HorizontalPodAutoscaler", namespace, &Selector::default())
        .await
        .unwrap_or_default();
    if manager.is_none()
        && autoscalers
            .iter()
            .any(|one| is_autoscaling(one, workload, step.to))
    {
        return None;
    }
    let mut draft = Draft::to(workload, &format!("scaled {}", step.at), step.at);
    draft.before = draft.after.clone();
    fields::set(&mut draft.before, "/spec/replicas", Some(&from.into()));
    Some(Draft {
        manager: manager.map(String::from),
        basis: "its events".into(),
        ..draft
    })
}
