//! A pod beside the verdict on it.

use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;

use crate::k8s::core::{self, ContainerState, ContainerStatus};
use crate::k8s::health::{self, Failure, Health, Moment};
use crate::k8s::{self, Conditions, Meta, Revision};

#[derive(Debug, Clone)]
pub struct Pod {
    object: core::Pod,
    pub health: Health,
    now: Timestamp,
}

impl Deref for Pod {
    type Target = core::Pod;

    fn deref(&self) -> &core::Pod {
        &self.object
    }
}

/// Zero if `then` is still to come, as another machine's clock may have it.
pub fn elapsed(then: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(then).try_into().unwrap_or_default()
}

impl Pod {
    pub fn new(object: core::Pod, now: Timestamp, hold: Duration) -> Self {
        Self {
            health: health::of_pod(&object, &[], Moment::new(now, hold)),
            object,
            now,
        }
    }

    /// Neither finished nor on its way out.
    pub fn is_live(&self) -> bool {
        matches!(
            self.health,
            Health::Healthy | Health::Starting | Health::Failing(_)
        )
    }

    /// An eviction marks the pod a moment before it deletes it.
    pub fn is_leaving(&self) -> bool {
        self.is_deleted() || self.holds("DisruptionTarget")
    }

    pub fn is_serving(&self) -> bool {
        self.health.is_healthy() && self.holds("Ready")
    }

    pub fn is_running(&self) -> bool {
        (self.status.as_ref()).is_some_and(|status| k8s::text(&status.phase) == "Running")
    }

    fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        k8s::containers(self).filter_map(|container| container.status)
    }

    pub fn restarts(&self) -> i64 {
        self.statuses()
            .map(|status| i64::from(status.restart_count))
            .sum()
    }

    /// How long it has served with no container starting anew.
    pub fn serving_for(&self) -> Option<Duration> {
        let ready = self.condition("Ready").filter(|_| self.is_serving())?;
        let starts = self.statuses().filter_map(last_start);
        let since = starts.chain(Timestamp::from_second(ready.since)).max()?;
        Some(elapsed(since, self.now))
    }

    /// A failure that waiting will not fix, in words that follow the pod's name. It is stricter
    /// than the verdict: a pod that an action has made may not crash even once.
    pub fn failure(&self) -> Option<String> {
        let crash = |status: &ContainerStatus| {
            let exit = |state: &Option<ContainerState>| state.as_ref()?.terminated.clone();
            let failed = exit(&status.state).filter(|exit| exit.exit_code != 0);
            let name = &status.name;
            match failed.or(exit(&status.last_state)) {
                Some(exit) => Some(format!(
                    "crashed: container {name} exited with code {} ({})",
                    exit.exit_code,
                    k8s::text(&exit.reason)
                )),
                None => (status.restart_count > 0)
                    .then(|| format!("crashed: container {name} restarted")),
            }
        };
        let may_pass = [Failure::NotReady, Failure::Unschedulable, Failure::Mount];
        let fault = self
            .health
            .fault()
            .filter(|it| !may_pass.contains(&it.failure));
        (self.statuses().find_map(crash)).or_else(|| Some(format!("fails: {}", fault?.message)))
    }

    /// How it stands, in a word or two.
    pub fn standing(&self) -> String {
        if self.is_serving() {
            return "Ready".into();
        }
        let waiting = (self.statuses())
            .filter_map(|status| status.state.as_ref()?.waiting.as_ref()?.reason.clone());
        let scheduling = self
            .condition("PodScheduled")
            .map(|it| it.reason.to_string());
        (scheduling.into_iter().chain(waiting))
            .filter(|reason| !reason.is_empty())
            .min_by_key(|reason| matches!(reason.as_str(), "ContainerCreating" | "PodInitializing"))
            .unwrap_or("not Ready".into())
    }

    pub fn is_of_revision(&self, revision: &Revision) -> bool {
        let hash = self.label("controller-revision-hash");
        self.controller()
            .is_some_and(|owner| *owner.name == revision.name)
            || hash.is_some_and(|hash| !hash.is_empty() && revision.name.ends_with(hash))
    }
}

/// When the container's latest run began, if it has had one.
pub fn last_start(status: &ContainerStatus) -> Option<Timestamp> {
    let start = |state: &ContainerState| {
        let running = state.running.as_ref().and_then(|it| it.started_at.as_ref());
        Some(
            running
                .or(state
                    .terminated
                    .as_ref()
                    .and_then(|it| it.started_at.as_ref()))?
                .0,
        )
    };
    status
        .state
        .iter()
        .chain(&status.last_state)
        .find_map(start)
}
