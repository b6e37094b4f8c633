//! Takes turns on a workload with other machines, through the API server.
//!
//! A turn is an Event whose name holds the workload and the next number, and the server lets only one
//! such name be created. It takes no right beyond the one that records each action.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::writer::{FailureKind, Writer};
use super::{Remedy, events};
use crate::actions::StepRecord;
use crate::actions::common::state::fingerprint;
use crate::actions::common::step::due;
use crate::cluster::Selector;
use crate::incident::{Action, Intent};
use crate::k8s::core::Event;
use crate::k8s::{self, Meta};

/// A holder that has said nothing for this long has died. A write has half as long.
const LIFETIME: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(250);
const LABEL: &str = "watchstand.dev/turn";
const NUMBER: &str = "watchstand.dev/turn-number";
const HOLDER: &str = "watchstand.dev/turn-holder";

#[derive(Default)]
pub struct Turns {
    /// The workloads that have been seen to, by UID.
    taken: Vec<String>,
    /// The Events that end our turns.
    releases: Vec<Value>,
}

struct Latest {
    number: u64,
    /// Empty once the turn is over.
    holder: String,
    at: Timestamp,
}

impl Turns {
    /// Waits for the turn on each workload, and says whether what was read before still stands.
    pub async fn take(
        &mut self,
        remedy: &Remedy,
        writer: &Writer,
        action: &Action,
        intent: Intent,
    ) -> bool {
        let mut steps = due(action.steps(), intent);
        // One order for everyone, so that two plans do not each wait for the other.
        steps.sort_by_key(|step| &step.workload_uid);
        let mut was_quiet = true;
        for step in steps {
            if !self.taken.contains(&step.workload_uid) {
                self.taken.push(step.workload_uid.clone());
                was_quiet &= self.take_one(remedy, writer, action, step).await;
            }
        }
        was_quiet
    }

    /// If Events cannot be read or posted, it goes on without a turn: the cooldown gate has then asked for a person.
    async fn take_one(
        &mut self,
        remedy: &Remedy,
        writer: &Writer,
        action: &Action,
        step: &StepRecord,
    ) -> bool {
        let us = format!(
            "{:.16}",
            fingerprint(&json!([action.id, action.proposed_at, action.workload_uid]))
        );
        let (mut waited_for, mut since, mut was_quiet) = (0, Instant::now(), true);
        loop {
            let Some(latest) = latest(remedy, step).await else {
                return was_quiet;
            };
            let is_recent = remedy.since(latest.at) < LIFETIME;
            was_quiet &= !is_recent;
            if latest.number != waited_for {
                (waited_for, since) = (latest.number, Instant::now());
            }
            if is_recent
                && !["", &us].contains(&latest.holder.as_str())
                && since.elapsed() < LIFETIME
            {
                sleep(POLL).await;
                continue;
            }
            let (number, user) = (latest.number.saturating_add(1), remedy.cluster.user().await);
            let turn =
                |number, holder: &str, message| event(step, number, holder, message, remedy.now());
            match writer
                .post_turn(&turn(number, &us, format!("{user} is about to act on it")))
                .await
            {
                Ok(()) => self.releases.push(turn(
                    number.saturating_add(1),
                    "",
                    format!("{user} has finished"),
                )),
                // The next list shows who was first, unless the name is taken by something else.
                Err(failure)
                    if failure.kind == FailureKind::Raced && since.elapsed() < LIFETIME =>
                {
                    sleep(POLL).await;
                    continue;
                }
                Err(_) => {}
            }
            return was_quiet;
        }
    }

    /// A turn that cannot be ended runs out.
    pub async fn release(self, writer: &Writer) {
        futures::future::join_all(self.releases.iter().map(|event| writer.post_turn(event))).await;
    }
}

fn key(step: &StepRecord) -> String {
    format!("{:.20}", fingerprint(&json!(step.workload_uid)))
}

async fn latest(remedy: &Remedy, step: &StepRecord) -> Option<Latest> {
    let (reader, ours) = (
        remedy.cluster.reader(),
        Selector::labels(format!("{LABEL}={}", key(step))),
    );
    let listed = reader
        .list_as::<Event>(Some(events::namespace(&step.workload)), &ours)
        .await
        .ok()?;
    let read = |event: &Event| {
        Some(Latest {
            number: event.annotation(NUMBER)?.parse().ok()?,
            holder: event.annotation(HOLDER).unwrap_or_default().to_owned(),
            at: event.created()?,
        })
    };
    let none = Latest {
        number: 0,
        holder: String::new(),
        at: Timestamp::UNIX_EPOCH,
    };
    Some(
        listed
            .iter()
            .filter_map(read)
            .max_by_key(|turn| turn.number)
            .unwrap_or(none),
    )
}

fn event(step: &StepRecord, number: u64, holder: &str, message: String, now: Timestamp) -> Value {
    let (
        key,
        k8s::Target {
            namespace,
            kind,
            name,
            ..
        },
    ) = (key(step), &step.workload);
    json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": format!("watchstand-turn.{key}.{number}"),
            "namespace": events::namespace(&step.workload),
            "labels": {LABEL: key},
            "annotations": {NUMBER: number.to_string(), HOLDER: holder},
        },
        // With no UID, `kubectl describe` leaves it out.
        "involvedObject": {"kind": kind, "namespace": namespace, "name": name},
        "type": "Normal",
        "reason": "WatchstandTurn",
        "message": message,
        "source": {"component": "watchstand-turns"},
        "lastTimestamp": format!("{now:.0}"),
    })
}
