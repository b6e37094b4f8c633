//! Whether a written step has had its effect on its own target. Whether users' symptoms are gone is asked afterwards.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::pod::{Pod, elapsed};
use super::state::{containers, template_of};
use super::step::StepRecord;
use super::write::Write;
use super::{impact, rollout};
use crate::json::Json;
use crate::k8s::core::Container;
use crate::k8s::{self, Conditions, Meta, Target, fields};
use crate::wording;

/// What one look saw, in words for the operator. The worst comes last.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    Healthy(String),
    /// It is in place, and only a later run can show whether it works.
    Untried(String),
    /// All is well, but has not been for long enough.
    Steadying(String),
    /// Not there yet, and it may still get there.
    Waiting(String),
    /// The cluster could not be read.
    Blind(String),
    /// Someone's later change makes further checks meaningless.
    Overtaken(String),
    Failed(String),
}

pub struct Sight<'a> {
    pub step: &'a StepRecord,
    pub write: &'a Write,
    /// What was written or, after an eviction, the pod's workload. `Null` if it does not exist.
    pub object: &'a Value,
    pub pods: &'a [Pod],
    /// How many of the action's silences are in force.
    pub silences: usize,
    pub written_at: Timestamp,
    pub now: Timestamp,
    pub stable_for: Duration,
}

/// What [`Sight::changed_object`] will look for.
pub fn expected_of_change(target: &Target, steady: &str) -> String {
    match target.kind.as_str() {
        "CronJob" => "The next run uses the change, and does not fail.".into(),
        "Deployment" | "StatefulSet" | "DaemonSet" => {
            format!("Every pod runs the new template and stays {steady}.")
        }
        _ => format!("{target} keeps the change, and the incident's symptoms end."),
    }
}

impl Sight<'_> {
    pub fn age(&self) -> Duration {
        elapsed(self.written_at, self.now)
    }

    /// For a change to any kind of object.
    pub fn changed_object(&self) -> Look {
        if rollout::rolls_out(self.object) {
            self.controller()
        } else if self.step.target.kind == "CronJob" {
            self.next_run()
        } else {
            Look::Healthy(format!("{} holds the change", self.step.target))
        }
    }

    pub fn live_pods(&self) -> Vec<&Pod> {
        self.pods.iter().filter(|pod| pod.is_live()).collect()
    }

    pub fn new_pods(&self) -> impl Iterator<Item = &Pod> {
        let is_new = |pod: &&Pod| !self.step.restarts.contains_key(pod.uid()) && !pod.is_leaving();
        self.pods.iter().filter(is_new)
    }

    /// A single crash of a new pod is a failure, however Ready it is between crashes.
    pub fn new_failure(&self) -> Option<Look> {
        let failed = |pod: &Pod| Some(format!("the new pod {} {}", pod.name(), pod.failure()?));
        self.new_pods().find_map(failed).map(Look::Failed)
    }

    /// Whether a Deployment, StatefulSet or DaemonSet has all its pods, and they stay well.
    pub fn controller(&self) -> Look {
        let workload = self.object;
        if !rollout::is_observed(workload) {
            return Look::Waiting("the controller has not yet seen the change".into());
        }
        if let Some(failed) = self.new_failure() {
            return failed;
        }
        let progressing = rollout::progressing(workload);
        if progressing.text("/status") == "False"
            && progressing.time("/lastUpdateTime") > Some(self.written_at)
        {
            return Look::Failed(format!(
                "the rollout gave up: {}",
                progressing.text("/message")
            ));
        }
        let (wanted, live) = (impact::replicas(workload) as usize, self.live_pods());
        let of_wanted = wording::count(wanted, "pod");
        let tally = format!(
            "{} of {of_wanted} Ready",
            live.iter().filter(|pod| pod.is_serving()).count()
        );
        let unready = live.iter().find(|pod| !pod.is_serving());
        let holdup = (unready.map(|pod| format!("{} is {}", pod.name(), pod.standing())))
            .or_else(|| Some(workload.condition("ReplicaFailure")?.message.into()));
        let waiting = |state: String| {
            Look::Waiting(
                holdup
                    .as_ref()
                    .map_or(state.clone(), |why| format!("{state}; {why}")),
            )
        };
        let fields = self.write.fields();
        if fields::touch_template(fields) && rollout::has_old_pods(workload) {
            return waiting(format!(
                "{} of {of_wanted} updated",
                rollout::updated(workload)
            ));
        }
        if live.len() > wanted && fields.iter().any(|it| it.path == "/spec/replicas") {
            return waiting(format!(
                "{} still running, of {wanted} wanted",
                wording::count(live.len(), "pod")
            ));
        }
        if live.len() <= wanted
            && let Some(failed) = live.iter().find_map(|pod| self.relapse(pod))
        {
            return failed;
        }
        if unready.is_some() || live.len() < wanted {
            return waiting(tally);
        }
        if wanted == 0 {
            return Look::Healthy(format!("{} runs no pod", self.step.workload));
        }
        self.stability(&live, &tally)
    }

    /// A pod from before the write that has crashed again since, and is down.
    fn relapse(&self, pod: &Pod) -> Option<Look> {
        let before = self.step.restarts.get(pod.uid())?;
        // A crash loop's back-off may have been about to end, as what it waits for was fixed.
        let crashed_again = pod.restarts() > before.saturating_add(1) && !pod.is_serving();
        crashed_again.then(|| Look::Failed(format!("{} keeps restarting", pod.name())))
    }

    pub fn stability(&self, ready: &[&Pod], tally: &str) -> Look {
        let uptimes = ready.iter().filter_map(|pod| pod.serving_for());
        let stable = uptimes.fold(self.age(), Duration::min);
        if stable >= self.stable_for {
            Look::Healthy(format!(
                "{tally}, with no restart for {}",
                wording::span(stable)
            ))
        } else {
            Look::Steadying(format!("{tally}, but only for {}", wording::span(stable)))
        }
    }

    /// A CronJob's change shows only in its next run, which may be days away.
    fn next_run(&self) -> Look {
        // A retry of a Job from before the write still has the old template.
        let wanted = containers(template_of(self.object));
        let is_current = |has: &Container| {
            let declared = wanted.iter().find(|it| it.name == has.name);
            declared.is_none_or(|it| {
                let limits = |it: &Container| it.resources.clone().and_then(|it| it.limits);
                it.image == has.image
                    && limits(it).is_none_or(|wanted| Some(wanted) == limits(has))
                    && k8s::items(&it.env)
                        .iter()
                        .all(|variable| k8s::items(&has.env).contains(variable))
            })
        };
        let is_run = |pod: &&Pod| k8s::containers(pod).all(|it| is_current(it.spec));
        let runs: Vec<&Pod> = self.new_pods().filter(is_run).collect();
        match runs
            .iter()
            .find_map(|pod| Some((pod.name(), pod.failure()?)))
        {
            Some((pod, failure)) => Look::Failed(format!("the next run's pod {pod} {failure}")),
            None if runs.iter().all(|pod| pod.is_live()) => Look::Untried(
                "the job template holds the change; no run has finished with it yet".into(),
            ),
            None => Look::Healthy(
                "the job template holds the change, and a run with it has succeeded".into(),
            ),
        }
    }
}
