//! Plays what really happened in the recorded cluster after the same change.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::{Refusal, Repeat, Route, Server, State};
use crate::actions::common::state::content;
use crate::cluster::recording::{Log, Outcome, split_timestamp};
use crate::json::Json;

/// Long enough to see the change land before its effect.
const REACTION_TIME: Duration = Duration::from_millis(1_500);
const RESTART_MARK: &str = "/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt";

impl Outcome {
    pub(super) fn follows_from(&self, written: &Value) -> bool {
        let same = |object: &Value, pointer| object.at(pointer) == written.at(pointer);
        self.evicted.is_none()
            && self.objects.iter().any(|object| {
                same(object, "/kind")
                    && same(object, "/metadata/name")
                    && timeless_spec(object) == timeless_spec(written)
            })
    }
}

fn timeless_spec(object: &Value) -> Value {
    let mut spec = content(object);
    if let Some(time) = spec.pointer_mut(RESTART_MARK) {
        time.take();
    }
    spec
}

impl Server {
    /// The next fitting outcome in the order of recording. A recording without outcomes takes writes as they are.
    pub(super) fn outcome_of(
        &self,
        state: &State,
        route: &Route,
        fits: impl Fn(&Outcome) -> bool,
    ) -> Result<Option<usize>, Refusal> {
        if self.outcomes.is_empty() {
            return Ok(None);
        }
        let fitting = || {
            let numbered = self.outcomes.iter().enumerate();
            numbered
                .filter(|(_, outcome)| outcome.namespace == route.namespace && fits(outcome))
                .map(|(index, _)| index)
        };
        let reached = state.reached.get(&route.namespace);
        let next = fitting()
            .find(|index| Some(index) > reached)
            .or_else(|| fitting().next());
        let unrecorded = "the demo has no recording of what this change would do. On a live cluster it would be sent";
        next.map(Some).ok_or((422, unrecorded.into()))
    }

    pub(super) fn play(self: &Arc<Self>, state: &mut State, index: Option<usize>) {
        let Some((index, outcome)) =
            index.and_then(|index| Some((index, self.outcomes.get(index)?)))
        else {
            return;
        };
        state.reached.insert(outcome.namespace.clone(), index);
        let (server, written_at) = (self.clone(), self.clock.now());
        tokio::spawn(async move {
            tokio::time::sleep(REACTION_TIME).await;
            server.settle(index, written_at);
        });
    }

    fn settle(&self, index: usize, written_at: Timestamp) {
        let mut state = self.state.lock();
        let still_wanted =
            |outcome: &&Outcome| state.reached.get(&outcome.namespace) == Some(&index);
        let Some(outcome) = self.outcomes.get(index).filter(still_wanted) else {
            return;
        };
        // What happened after the main recording is moved to between the write and now.
        let lag = self.clock.now().duration_since(outcome.recorded_at);
        let retime = |time: Timestamp| match time.checked_add(lag) {
            Ok(moved) if time > self.recorded_at => moved.max(written_at),
            _ => time,
        };
        let mut leftovers = state.objects.keys_in(&outcome.namespace);
        for recorded in &outcome.objects {
            let key = state.objects.key_of(recorded);
            leftovers.retain(|other| *other != key);
            let mut object = recorded.clone();
            retime_all(&mut object, &retime);
            if let Some(current) = state.objects.find(&key) {
                keep_what_was_written(&mut object, &current);
            }
            state.objects.put(object);
        }
        for key in leftovers.iter().filter(|key| key.0 != "events") {
            if let Some(gone) = state.objects.find(key) {
                state.objects.remove(&gone);
            }
        }
        state
            .repeats
            .retain(|repeat| repeat.namespace != outcome.namespace);
        for mut repeat in outcome
            .logs
            .iter()
            .filter_map(|log| Repeat::of(log, outcome.recorded_at))
        {
            repeat.end = retime(repeat.end);
            state.repeats.push(repeat);
        }
        state.logs.retain(|log| log.namespace != outcome.namespace);
        state
            .logs
            .extend(outcome.logs.iter().map(|log| retimed_log(log, &retime)));
    }
}

/// Controllers change a workload's status and revision number. The rest stays as the writer left it.
fn keep_what_was_written(recorded: &mut Value, current: &Value) {
    const REVISION: &str = "/metadata/annotations/deployment.kubernetes.io~1revision";
    if !matches!(
        current.text("/kind"),
        "Deployment" | "StatefulSet" | "DaemonSet"
    ) {
        return;
    }
    let mut merged = current.clone();
    let observed = (
        "/status/observedGeneration",
        current.at("/metadata/generation"),
    );
    for (pointer, value) in [
        ("/status", recorded.at("/status")),
        (REVISION, recorded.at(REVISION)),
        observed,
    ] {
        if let Some(field) = merged.pointer_mut(pointer) {
            field.clone_from(value);
        }
    }
    *recorded = merged;
}

fn retime_all(value: &mut Value, retime: &impl Fn(Timestamp) -> Timestamp) {
    match value {
        Value::String(text) => {
            if let Ok(time) = text.parse()
                && retime(time) != time
            {
                *text = format!("{:.0}", retime(time));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| retime_all(item, retime)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| retime_all(field, retime)),
        _ => {}
    }
}

fn retimed_log(log: &Log, retime: &impl Fn(Timestamp) -> Timestamp) -> Log {
    let lines = log.text.lines().map(|line| match split_timestamp(line) {
        (Some(time), rest) => format!("{} {rest}\n", retime(time)),
        (None, _) => format!("{line}\n"),
    });
    Log {
        text: lines.collect(),
        ..log.clone()
    }
}
