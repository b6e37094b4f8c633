//! The container that is being examined, and one line of its log.

use std::ops::Deref;

use tokio::sync::OnceCell;

use super::container::Container;
use super::mount::Mount;
use super::pod::{PodContext, revision_hash};
use super::workload::WorkloadContext;
use crate::diagnose::diagnosis::{Cure, Site};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::log::Log;
use crate::incident::Evidence;
use crate::k8s::core::Event;
use crate::k8s::health::ContainerHealth;
use crate::k8s::{self, Conditions, Meta, Role};
use crate::logs::ErrorLine;
use crate::tools::{Field, Part};

pub struct ContainerContext<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub workload: &'a WorkloadContext<'a>,
    pub pod: &'a PodContext<'a>,
    pub container: Container<'a>,
    pub health: ContainerHealth,
    /// Its last exit is being examined, though it has run well since.
    is_past: bool,
    log: OnceCell<Log>,
}

/// It derefs to the container's context.
pub struct ErrorContext<'a> {
    pub of: &'a ContainerContext<'a>,
    pub log: &'a Log,
    pub line: &'a ErrorLine,
}

impl<'a> Deref for ErrorContext<'a> {
    type Target = ContainerContext<'a>;

    fn deref(&self) -> &Self::Target {
        self.of
    }
}

impl ErrorContext<'_> {
    pub fn cite_line(&self) -> Evidence {
        self.log.quote(self.line)
    }
}

impl<'a> ContainerContext<'a> {
    pub fn new(pod: &'a PodContext<'a>, container: Container<'a>, is_past: bool) -> Self {
        Self {
            inquiry: pod.inquiry,
            workload: pod.workload,
            pod,
            container,
            health: container.health(pod.inquiry.moment()),
            is_past,
            log: OnceCell::new(),
        }
    }

    /// That of the run that failed, or else of the current one. It is read once.
    pub async fn log(&self) -> &Log {
        self.log.get_or_init(|| Log::read(self)).await
    }

    pub fn namespace(&self) -> &'a str {
        self.pod.namespace()
    }

    /// `Container app of Deployment/web`
    pub fn who(&self) -> String {
        format!("{} of {}", self.container, self.workload.target)
    }

    /// Whether it runs and is Ready.
    pub fn is_serving(&self) -> bool {
        self.health <= ContainerHealth::Recovered && !self.is_past
    }

    /// Whether its runs end, as opposed to one run that goes on without working.
    pub fn exits(&self) -> bool {
        let is_first_moments = |since: jiff::Timestamp| {
            !self.inquiry.moment().has_held(since.as_second()) && !self.was_ready_in_this_run()
        };
        self.container.last_exit().is_some()
            && match self.health {
                ContainerHealth::Unready => {
                    self.container.running_since().is_some_and(is_first_moments)
                }
                _ => !self.is_serving(),
            }
    }

    pub fn exit_code(&self) -> Option<i64> {
        let exit = self.container.last_exit().filter(|_| self.exits())?;
        Some(exit.exit_code.into())
    }

    /// `exits with code 1`, or how else it fails.
    pub fn symptom(&self) -> String {
        match self.exit_code() {
            Some(code) => format!("exits with code {code}"),
            None if self.is_serving() => "fails at its work".to_owned(),
            None if self.container.role == Role::Init => "never finishes".to_owned(),
            None => "is not Ready".to_owned(),
        }
    }

    /// The events about this container or its whole pod, latest first.
    pub fn events(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let own = format!("{{{}}}", self.container.name());
        let events = self.pod.events.iter().rev().copied();
        events.filter(move |event| {
            let field = k8s::text(&event.involved_object.field_path);
            field.is_empty() || field.ends_with(&own)
        })
    }

    /// Whether admission added it to the pod, as a service mesh does its proxy.
    pub fn is_injected(&self) -> bool {
        self.workload.template().is_some_and(|template| {
            k8s::declared_containers(template).all(|(own, _)| own.name != self.container.name())
        })
    }

    fn was_ready_in_this_run(&self) -> bool {
        self.container
            .was_ready_after(self.container.running_since())
    }

    /// Whether this run of the container was Ready and no longer is.
    pub fn stopped_working(&self) -> bool {
        self.health == ContainerHealth::Unready && self.was_ready_in_this_run()
    }

    /// Whether this very pod, with this spec, once worked.
    pub fn has_worked(&self) -> bool {
        let rollout = k8s::typed::<k8s::apps::Deployment>(&self.workload.object.json)
            .and_then(|deployment| deployment.status?.conditions)
            .into_iter()
            .flatten()
            .find(|condition| k8s::text(&condition.reason) == "NewReplicaSetAvailable");
        let rolled_out = rollout.and_then(|condition| Some(condition.last_update_time?.0));
        let completed_rollout = rolled_out.is_some() && self.pod.pod.created() <= rolled_out;
        self.container.was_ready_after(self.container.pod_started())
            || self.container.spec.readiness_probe.is_some()
                && (completed_rollout || self.pod.pod.holds("Ready"))
    }

    pub fn cite(&self, part: Part<'_>) -> Evidence {
        self.pod.cite(Field::Container(self.container.name(), part))
    }

    pub fn cite_mount(&self, mount: &Mount<'_>) -> Evidence {
        self.cite(Part::Mount(mount.path()))
    }

    pub fn cite_exit(&self) -> Option<Evidence> {
        self.exits().then(|| match self.container.is_terminated() {
            true => self.cite(Part::State),
            false => self.cite(Part::LastState),
        })
    }

    pub fn replacement(&self, reason: String) -> Option<Cure> {
        self.pod.replacement(reason)
    }

    pub fn site(&self) -> Site {
        Site {
            workload: Some(self.workload.target.clone()),
            container: self.container.name().to_owned(),
            revision_hash: revision_hash(self.pod.pod).to_owned(),
            ran_well: self.container.ran_well_at_first(self.inquiry.moment()),
            lines_before: 0,
        }
    }
}
