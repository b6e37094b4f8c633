//! A workload, and the one container of it that is being examined.

use jiff::Timestamp;
use serde_json::Value;

use super::container::{Container, Distress, Mount};
use super::diagnosis::Cure;
use super::inquiry::{Inquiry, Seen};
use super::objects::{condition, has_ended, is_deleted, is_ready, latest, name, revision_hash};
use crate::actions;
use crate::incident::{Change, Evidence, Target};
use crate::text::Json;

pub struct Workload {
    pub target: Target,
    pub seen: Seen,
    pub pod_list: Seen,
    /// Those of the workload, its ReplicaSets or Jobs, and its pods.
    pub events: Seen,
}

impl Workload {
    pub async fn read(inquiry: &Inquiry<'_>, target: &Target) -> Self {
        let itself = async {
            match target.kind.as_str() {
                "Pod" => {
                    inquiry
                        .named("describe_pod", &target.namespace, &target.name)
                        .await
                }
                _ => inquiry.about("get_workload", target).await,
            }
        };
        let (seen, pod_list, events) = tokio::join!(
            itself,
            inquiry.about("list_pods", target),
            inquiry.events(target)
        );
        Self {
            target: target.clone(),
            seen,
            pod_list,
            events,
        }
    }

    pub fn object(&self) -> &Value {
        self.seen.data()
    }

    pub fn pods(&self) -> &[Value] {
        self.pod_list.items()
    }

    /// How many pods it should have, for the kinds that keep a number.
    pub fn desired(&self) -> Option<usize> {
        let desired = self
            .object()
            .int("/spec/replicas")
            .or(self.object().int("/status/desiredNumberScheduled"))?;
        usize::try_from(desired).ok()
    }

    pub fn ready(&self) -> usize {
        self.pods().iter().filter(|pod| is_ready(pod)).count()
    }

    /// Whether another pod of the same revision is Ready, which clears everything that the two share.
    pub fn has_ready_twin(&self, pod: &Value) -> bool {
        let is_twin =
            |other: &&Value| name(other) != name(pod) && revision_hash(other) == revision_hash(pod);
        let is_probed = |other: &Value| {
            Container::all_of(other).any(|container| container.spec.get("readinessProbe").is_some())
        };
        let never_restarted =
            |other: &Value| Container::all_of(other).all(|container| container.restarts() == 0);
        self.pods()
            .iter()
            .filter(is_twin)
            .any(|other| is_ready(other) && (is_probed(other) || never_restarted(other)))
    }

    /// The pod that shows the failure best: one that fails now, before one that failed and was replaced.
    pub fn worst_pod(&self, now: Timestamp) -> Option<(&Value, Distress)> {
        let rated = self
            .pods()
            .iter()
            .map(|pod| (pod, self.distress_of(pod, now)));
        let is_history =
            |pod: &Value| is_deleted(pod) || has_ended(pod) && self.desired().is_some();
        rated
            .filter(|(_, distress)| *distress > Distress::None)
            .max_by_key(|(pod, distress)| {
                let is_current = *distress >= Distress::Waiting && !is_history(pod);
                (
                    is_current,
                    *distress,
                    pod.time("/metadata/creationTimestamp"),
                )
            })
    }

    fn distress_of(&self, pod: &Value, now: Timestamp) -> Distress {
        let of_containers = Container::all_of(pod)
            .map(|container| container.distress(now))
            .max()
            .unwrap_or(Distress::None);
        match pod.text("/status/phase") {
            "Succeeded" => Distress::None,
            _ if is_deleted(pod) => Distress::Past,
            "Failed"
                if self
                    .desired()
                    .is_some_and(|desired| self.ready() >= desired) =>
            {
                Distress::Past
            }
            "Failed" => Distress::Failing,
            _ if condition(pod, "PodScheduled").text("/status") == "False" => Distress::Failing,
            _ if is_ready(pod) => of_containers,
            _ => of_containers.max(Distress::Waiting),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Patient<'a> {
    pub workload: &'a Workload,
    pub described: &'a Seen,
    /// The pod's own events, oldest first.
    pub events: &'a [Value],
    pub container: Container<'a>,
    pub distress: Distress,
}

impl<'a> Patient<'a> {
    pub fn pod(&self) -> &'a Value {
        self.container.pod
    }

    pub fn namespace(&self) -> &'a str {
        &self.workload.target.namespace
    }

    /// `Container app of Deployment/web`
    pub fn who(&self) -> String {
        format!("{} of {}", self.container, self.workload.target)
    }

    /// Whether its runs end, as opposed to one run that goes on without working.
    pub fn exits(&self) -> bool {
        self.distress != Distress::Unready && !self.container.last_exit().is_null()
    }

    pub fn exit_code(&self) -> Option<i64> {
        self.container
            .last_exit()
            .int("/exitCode")
            .filter(|_| self.exits())
    }

    /// `exits with code 1`, or how else it fails.
    pub fn symptom(&self) -> String {
        match self.exit_code() {
            Some(code) => format!("exits with code {code}"),
            None if self.container.role == super::container::Role::Init => {
                "never finishes".to_owned()
            }
            None => "is not Ready".to_owned(),
        }
    }

    pub fn event(&self, reasons: &[&str]) -> Option<&'a str> {
        latest(self.events, reasons)
    }

    /// The messages of the events about this container, latest first.
    pub fn container_events(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let own = format!("{{{}}}", self.container.name());
        let is_own = move |event: &&Value| {
            let field = event.text("/involvedObject/fieldPath");
            field.is_empty() || field.ends_with(&own)
        };
        self.events
            .iter()
            .rev()
            .filter(is_own)
            .map(|event| event.text("/message"))
    }

    /// Quotes a message of Kubernetes' from the pod's status or its events.
    pub fn quote_message(&self, message: &str) -> Option<Evidence> {
        self.described
            .quote_message(message)
            .or_else(|| self.workload.events.quote_message(message))
    }

    /// Quotes from the pod's description, preferring this container's part of it.
    pub fn quote(&self, needles: &[&str]) -> Option<Evidence> {
        let own = format!("container {}", self.container.name());
        self.described
            .quote(&[needles, &[&own]].concat())
            .or_else(|| self.described.quote(needles))
    }

    pub fn quote_mount(&self, mount: &Mount) -> Option<Evidence> {
        self.quote(&["mounted at", mount.path()])
    }

    pub fn quote_exit(&self) -> Option<Evidence> {
        self.quote(&[&format!("exit code {}", self.exit_code()?)])
    }

    /// Whether this very pod, with this spec, once worked.
    pub fn has_worked(&self) -> bool {
        let is_probed = self.container.spec.get("readinessProbe").is_some();
        let was_rolled_out = condition(self.workload.object(), "Progressing").text("/reason")
            == "NewReplicaSetAvailable";
        self.container
            .was_ready_after(self.pod().time("/status/startTime"))
            || is_probed && was_rolled_out && self.is_from_first_rollout()
    }

    fn is_from_first_rollout(&self) -> bool {
        let rolled_out = condition(self.workload.object(), "Progressing").time("/lastUpdateTime");
        self.pod().time("/metadata/creationTimestamp") <= rolled_out
    }

    /// Replacing the pod, if something would make a new one.
    pub fn replacement(&self, reason: String) -> Option<Cure> {
        let is_owned = self
            .pod()
            .list("/metadata/ownerReferences")
            .iter()
            .any(|owner| owner.flag("/controller") && owner.text("/kind") != "Node");
        (is_owned && !has_ended(self.pod())).then(|| Cure {
            change: Change::RestartPod(actions::RestartPod {}),
            target: Target::new(self.namespace(), "Pod", name(self.pod())),
            reason,
            predicted_effect: "A new pod becomes Ready and stays so without a restart.".to_owned(),
        })
    }
}
