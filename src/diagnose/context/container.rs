//! One container of a pod: its spec beside its status.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use crate::k8s::core::{self, ContainerState, ContainerStateTerminated, ContainerStatus, Pod};
use crate::k8s::health::{self, ContainerHealth, Moment};
use crate::k8s::{self, Conditions, Role, items, text};

#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub pod: &'a Pod,
    pub spec: &'a core::Container,
    pub status: Option<&'a ContainerStatus>,
    pub role: Role,
}

impl<'a> Container<'a> {
    /// In the order in which they start.
    pub fn all_of(pod: &'a Pod) -> impl Iterator<Item = Self> {
        k8s::containers(pod).map(move |one| Self {
            pod,
            spec: one.spec,
            status: one.status,
            role: one.role,
        })
    }

    pub fn name(&self) -> &'a str {
        &self.spec.name
    }

    pub fn image(&self) -> &'a str {
        text(&self.spec.image)
    }

    pub fn health(&self, moment: Moment) -> ContainerHealth {
        health::of_container(self.pod, self.name(), moment)
    }

    pub fn restarts(&self) -> i64 {
        self.status.map_or(0, |status| status.restart_count.into())
    }

    fn state(&self) -> Option<&'a ContainerState> {
        self.status?.state.as_ref()
    }

    pub fn waiting_reason(&self) -> &'a str {
        let waiting = self.state().and_then(|state| state.waiting.as_ref());
        waiting.map_or("", |waiting| text(&waiting.reason))
    }

    pub fn waiting_message(&self) -> &'a str {
        let waiting = self.state().and_then(|state| state.waiting.as_ref());
        waiting.map_or("", |waiting| text(&waiting.message))
    }

    pub fn running_since(&self) -> Option<Timestamp> {
        Some(self.state()?.running.as_ref()?.started_at.as_ref()?.0)
    }

    pub fn is_terminated(&self) -> bool {
        self.state().is_some_and(|state| state.terminated.is_some())
    }

    /// How the latest run that has ended did so.
    pub fn last_exit(&self) -> Option<&'a ContainerStateTerminated> {
        let mut states = self.state().into_iter().chain(&self.status?.last_state);
        states.find_map(|state| state.terminated.as_ref())
    }

    pub fn last_exit_reason(&self) -> &'a str {
        self.last_exit().map_or("", |exit| text(&exit.reason))
    }

    pub fn last_exit_message(&self) -> &'a str {
        self.last_exit().map_or("", |exit| text(&exit.message))
    }

    /// Whether the program ever ran, and so may have a log.
    pub fn has_run(&self) -> bool {
        self.running_since().is_some()
            || self.last_exit().is_some()
                && !matches!(self.last_exit_reason(), "StartError" | "ContainerCannotRun")
    }

    /// Whether Kubernetes starts it again even after a clean exit.
    pub fn must_keep_running(&self) -> bool {
        let policy = self
            .pod
            .spec
            .as_ref()
            .map(|spec| text(&spec.restart_policy));
        match self.role {
            Role::Init => false,
            Role::Sidecar => true,
            Role::Main => matches!(policy, Some("Always" | "")),
        }
    }

    /// The one in force, which differs from the spec's while a resize is pending.
    pub fn limit(&self, resource: &str) -> Option<&'a str> {
        let in_force = self.status.and_then(|status| status.resources.as_ref());
        let mut all = in_force.into_iter().chain(&self.spec.resources);
        all.find_map(|resources| Some(resources.limits.as_ref()?.get(resource)?.0.as_str()))
    }

    /// The variables whose values stand in the spec.
    pub fn env(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let variables = items(&self.spec.env).iter();
        variables.filter_map(|variable| Some((&*variable.name, variable.value.as_deref()?)))
    }

    /// The command and its arguments as one text.
    pub fn command_line(&self) -> String {
        [items(&self.spec.command), items(&self.spec.args)]
            .concat()
            .join(" ")
    }

    /// Whether a probe passed at some time after `moment`. Without a probe, Ready proves nothing.
    pub fn was_ready_after(&self, moment: Option<Timestamp>) -> bool {
        let is_probed = self.spec.readiness_probe.is_some() || self.spec.startup_probe.is_some();
        let changed = self.pod.condition("Ready").map(|ready| ready.since);
        is_probed
            && changed
                .zip(moment)
                .is_some_and(|(changed, moment)| changed - moment.as_second() > 1)
    }

    pub fn pod_started(&self) -> Option<Timestamp> {
        Some(self.pod.status.as_ref()?.start_time.as_ref()?.0)
    }

    /// Whether the pod is much older than its failed runs and their longest back-off account for.
    pub fn ran_well_at_first(&self, moment: Moment) -> bool {
        const LONGEST_BACK_OFF: i64 = 300;
        const MARGIN: i64 = 600;
        let Some(start) = self.pod_started() else {
            return false;
        };
        match self.health(moment) {
            ContainerHealth::Failing
                if self.restarts() > 0
                    && matches!(self.waiting_reason(), "" | "CrashLoopBackOff") =>
            {
                let looping = (self.restarts() + 1)
                    .saturating_mul(self.last_run_seconds().saturating_add(LONGEST_BACK_OFF));
                moment.age(start.as_second()) > looping.saturating_mul(2).saturating_add(MARGIN)
            }
            ContainerHealth::Unready => {
                self.was_ready_after(start.checked_add(SignedDuration::from_secs(MARGIN)).ok())
            }
            _ => false,
        }
    }

    pub fn last_run_seconds(&self) -> i64 {
        let run = || {
            let exit = self.last_exit()?;
            let start = exit.started_at.as_ref()?.0.as_second();
            (start > 0).then_some(exit.finished_at.as_ref()?.0.as_second() - start)
        };
        run().unwrap_or(0)
    }
}

impl fmt::Display for Container<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.role {
            Role::Init => "Init container",
            Role::Sidecar => "Sidecar",
            Role::Main => "Container",
        };
        write!(f, "{role} {}", self.name())
    }
}
