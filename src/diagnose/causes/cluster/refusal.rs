//! The API server's refusal to create a controller's pods.

use crate::diagnose::prelude::*;
use crate::k8s::batch::Job;
use crate::k8s::events::last_seen;
use crate::tools::GetEvents;

/// In seconds. A controller tries again at least this often.
const LONGEST_BACK_OFF: i64 = 1_100;

pub struct Refusal {
    /// Without the name of the pod that was tried.
    pub reason: String,
    proof: Evidence,
}

impl Refusal {
    /// An old event says nothing once the controller has all the pods that it wants.
    pub fn of(cx: &WorkloadContext<'_>) -> Option<Self> {
        let (said, proof) = match cx.object.condition("ReplicaFailure") {
            Some(state) if state.holds == Some(true) => (
                state.message.to_string(),
                cx.cite(Field::Condition("ReplicaFailure")),
            ),
            _ => {
                let event = cx
                    .event(&["FailedCreate"])
                    .filter(|_| cx.live() < wanted(cx))?;
                (message(event).to_owned(), cx.cite_event(event))
            }
        };
        let reason = said
            .split_once("is forbidden: ")
            .or(said.split_once("Error creating: "));
        let reason = reason
            .map_or(said.as_str(), |(_, reason)| reason)
            .to_owned();
        Some(Self { reason, proof })
    }

    /// `why` continues "Deployment/web cannot create pods:".
    pub fn finding(&self, cx: &WorkloadContext<'_>, category: Category, why: &str) -> Diagnosis {
        cx.inquiry.rule_out(
            "Scheduling, the image and the program: the missing pods were never created.",
        );
        Diagnosis::new(
            category,
            Proof::Stated,
            format!("{} cannot create pods: {why}.", cx.target),
        )
        .citing([self.proof.clone()])
    }
}

fn wanted(cx: &WorkloadContext<'_>) -> usize {
    match cx.target.kind.as_str() {
        "Job" if cx.object.holds("Complete") => 0,
        "Job" => {
            let parallelism =
                k8s::typed::<Job>(&cx.object.json).and_then(|job| job.spec?.parallelism);
            usize::try_from(parallelism.unwrap_or(1)).unwrap_or(0)
        }
        // A DaemonSet that could never create a pod may not have counted its nodes.
        "DaemonSet" => cx.desired().unwrap_or(0).max(1),
        _ => cx.desired().unwrap_or(0),
    }
}

/// Whether something of this name has lately refused another workload too. An empty namespace means all in scope.
pub async fn refuses_others(cx: &WorkloadContext<'_>, namespace: &str, name: &str) -> bool {
    let events = cx.inquiry.ask(GetEvents::in_namespace(namespace)).await;
    events.items().iter().any(|event| {
        let last = last_seen(event).map(|time| time.as_second());
        or_empty(&event.reason) == "FailedCreate"
            && mentions(message(event), name)
            && last.is_some_and(|last| cx.inquiry.moment().age(last) < LONGEST_BACK_OFF)
            && !cx
                .events
                .iter()
                .any(|own| own.involved_object == event.involved_object)
            && !(event.namespace() == cx.target.namespace && is_named_after(event, &cx.target.name))
    })
}

/// A ReplicaSet or a Job of the workload that has since been deleted.
fn is_named_after(event: &k8s::core::Event, workload: &str) -> bool {
    let parts = or_empty(&event.involved_object.name).rsplit_once('-');
    parts.is_some_and(|(parent, _)| parent == workload)
}
