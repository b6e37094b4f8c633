//! Whether a written action has had its effect, judged from the workload and its pods.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::scene::{target_of, template_path, uid};
use super::{desired, elapsed, fields, impact, pods, rollout};
use crate::actions;
use crate::incident::{Action, ActionType, Change, Proposal};
use crate::text::{self, Json};

/// What one look saw, in words for the operator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Look {
    Healthy(String),
    /// Everything is Ready, but has not been for long enough.
    Steadying(String),
    /// Not there yet, and it may still get there.
    Waiting(String),
    Failed(String),
    /// Someone's later change makes further checks meaningless.
    Overtaken(String),
    /// The cluster could not be read.
    Blind(String),
}

/// What the checks will look for, in place of a prediction that the proposer did not make.
pub fn expected(proposal: &Proposal, stable_for: Duration) -> String {
    let steady = format!("Ready, with no restart, for {}", text::span(stable_for));
    match &proposal.change {
        Change::RestartPod(_) => format!("A new pod takes its place and stays {steady}."),
        Change::ScaleWorkload(actions::ScaleWorkload { replicas: 0 }) => "No pod is left.".into(),
        Change::ScaleWorkload(actions::ScaleWorkload { replicas }) => format!(
            "It runs {}, each {steady}.",
            text::count(*replicas as usize, "pod")
        ),
        Change::SuspendCronjob(_) => "No new run is scheduled.".into(),
        Change::DeleteJob(_) => "The Job is gone.".into(),
        Change::CordonNode(_) => "The node takes no new pod.".into(),
        Change::SilenceAlert(actions::SilenceAlert { duration }) => {
            format!("The incident's alerts are silenced for {duration}.")
        }
        _ if proposal.target.kind == "CronJob" => {
            "The next run uses the change, and does not fail.".into()
        }
        _ => format!("Every pod runs the new template and stays {steady}."),
    }
}

pub struct Sight<'a> {
    pub action: &'a Action,
    pub workload: &'a Value,
    pub pods: &'a [Value],
    pub now: Timestamp,
    pub stable_for: Duration,
}

impl Sight<'_> {
    pub fn judge(&self) -> Look {
        match self.action.kind() {
            ActionType::CordonNode => Look::Healthy("the node is unschedulable".into()),
            ActionType::SuspendCronjob => self.suspension(),
            ActionType::RestartPod
                if self
                    .pods
                    .iter()
                    .any(|pod| uid(pod) == self.action.baseline.uid) =>
            {
                self.new_failure()
                    .unwrap_or_else(|| Look::Waiting("the old pod is still shutting down".into()))
            }
            _ if rollout::rolls_out(self.workload) => self.controller(),
            ActionType::RestartPod => self.replacement(),
            _ => self.next_run(),
        }
    }

    fn written_at(&self) -> Timestamp {
        self.action.executed_at.unwrap_or(self.now)
    }

    fn new_pods(&self) -> impl Iterator<Item = &Value> {
        self.pods.iter().filter(|pod| {
            !self.action.record.restarts.contains_key(uid(pod)) && !pods::is_leaving(pod)
        })
    }

    /// A single crash of a new pod is a failure, however Ready it is between crashes.
    fn new_failure(&self) -> Option<Look> {
        self.new_pods().find_map(|pod| {
            Some(Look::Failed(format!(
                "the new pod {} {}",
                pods::name(pod),
                pods::failure(pod)?
            )))
        })
    }

    fn controller(&self) -> Look {
        let workload = self.workload;
        if !rollout::is_observed(workload) {
            return Look::Waiting("the controller has not yet seen the change".into());
        }
        if let Some(failed) = self.new_failure() {
            return failed;
        }
        let progressing = pods::condition(workload, "Progressing");
        if progressing.text("/status") == "False"
            && progressing.time("/lastUpdateTime") > Some(self.written_at())
        {
            return Look::Failed(format!(
                "the rollout gave up: {}",
                progressing.text("/message")
            ));
        }
        let wanted = impact::replicas(workload) as usize;
        let live: Vec<&Value> = self.pods.iter().filter(|pod| pods::is_live(pod)).collect();
        let tally = format!(
            "{} of {} Ready",
            live.iter()
                .filter(|pod| pods::ready_for(pod, self.now).is_some())
                .count(),
            text::count(wanted, "pod")
        );
        let unready = live
            .iter()
            .find(|pod| pods::ready_for(pod, self.now).is_none());
        let holdup = unready.map_or_else(
            || {
                pods::condition(workload, "ReplicaFailure")
                    .text("/message")
                    .to_owned()
            },
            |pod| format!("{} is {}", pods::name(pod), pods::holdup(pod)),
        );
        let waiting = |state: &str| {
            Look::Waiting(
                [state, &holdup]
                    .iter()
                    .filter(|part| !part.is_empty())
                    .copied()
                    .collect::<Vec<_>>()
                    .join("; "),
            )
        };
        if fields::touch_template(&self.action.record.fields) && rollout::has_old_pods(workload) {
            return waiting(&format!(
                "{} of {} updated",
                rollout::updated(workload),
                text::count(wanted, "pod")
            ));
        }
        if live.len() > wanted && self.action.kind() == ActionType::ScaleWorkload {
            return waiting(&format!(
                "{} still running, of {wanted} wanted",
                text::count(live.len(), "pod")
            ));
        }
        if let Some(failed) = live
            .iter()
            .filter(|_| live.len() <= wanted)
            .find_map(|pod| self.relapse(pod))
        {
            return failed;
        }
        if unready.is_some() || live.len() < wanted {
            return waiting(&tally);
        }
        if wanted == 0 {
            return Look::Healthy(format!("{} runs no pod", target_of(workload)));
        }
        self.stability(&live, &tally)
    }

    /// A pod from before the write that has crashed again since, and is down.
    fn relapse(&self, pod: &Value) -> Option<Look> {
        let before = self.action.record.restarts.get(uid(pod))?;
        // A crash loop's back-off may have been about to end, as what it waits for was mended.
        let crashed_again =
            pods::restarts(pod) > before.saturating_add(1) && !pods::is_serving(pod, self.now);
        crashed_again.then(|| Look::Failed(format!("{} keeps restarting", pods::name(pod))))
    }

    fn stability(&self, ready: &[&Value], tally: &str) -> Look {
        let uptimes = ready
            .iter()
            .filter_map(|pod| pods::ready_for(pod, self.now));
        let stable = uptimes.fold(elapsed(self.written_at(), self.now), Duration::min);
        if stable >= self.stable_for {
            Look::Healthy(format!(
                "{tally}, with no restart for {}",
                text::span(stable)
            ))
        } else {
            Look::Steadying(format!("{tally}, but only for {}", text::span(stable)))
        }
    }

    /// For a controller that has no replica count that we know how to read, such as a Job.
    fn replacement(&self) -> Look {
        if let Some(failed) = self.new_failure() {
            return failed;
        }
        let running: Vec<&Value> = self.new_pods().filter(|pod| pods::is_live(pod)).collect();
        match running
            .iter()
            .find(|pod| pods::ready_for(pod, self.now).is_none())
        {
            Some(pod) => Look::Waiting(format!("{} is {}", pods::name(pod), pods::holdup(pod))),
            None if !running.is_empty() => self.stability(&running, "the new pod is Ready"),
            None if self.new_pods().next().is_some() => {
                Look::Healthy("the new pod ran to completion".into())
            }
            None => Look::Waiting("no pod has replaced it".into()),
        }
    }

    fn suspension(&self) -> Look {
        match self.workload.time("/status/lastScheduleTime") {
            Some(run) if run > self.written_at() => {
                Look::Failed(format!("a run was scheduled at {run} all the same"))
            }
            _ => Look::Healthy("it is suspended, and has scheduled no run since".into()),
        }
    }

    /// A CronJob's change shows only in its next run, which may be days away.
    fn next_run(&self) -> Look {
        let essentials = |template: &Value| -> Vec<[Value; 2]> {
            desired::containers(template)
                .map(|(_, container)| {
                    ["/image", "/resources/limits"].map(|part| container.at(part).clone())
                })
                .collect()
        };
        let wanted = essentials(self.workload.at(template_path(self.workload)));
        let runs: Vec<&Value> = self
            .new_pods()
            .filter(|pod| essentials(pod) == wanted)
            .collect();
        match runs.iter().find_map(|pod| Some((pod, pods::failure(pod)?))) {
            Some((pod, failure)) => {
                Look::Failed(format!("the next run's pod {} {failure}", pods::name(pod)))
            }
            None if runs.is_empty() => {
                Look::Healthy("the job template holds the change; no run has used it yet".into())
            }
            None => Look::Healthy(
                "the job template holds the change, and no run with it has failed".into(),
            ),
        }
    }
}
