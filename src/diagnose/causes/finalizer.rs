//! An object was deleted, and something keeps it from going.

use serde_json::{Value, json};

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, LIKELY, quoted};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{is_deleted, listed, name, target_of};
use crate::diagnose::patient::Workload;
use crate::incident::{Category, IncidentKind, Target};
use crate::text::{self, Json};

/// An ordinary deletion is over by then.
const PATIENCE_SECONDS: i64 = 30;

pub fn diagnose(inquiry: &Inquiry<'_>, target: &Target, seen: &Seen) -> Option<Diagnosis> {
    let object = seen.data();
    let waited = inquiry
        .case
        .now
        .duration_since(object.time("/metadata/deletionTimestamp")?);
    if waited.as_secs() < PATIENCE_SECONDS
        && inquiry.case.signal.kind != IncidentKind::StuckTerminating
    {
        return None;
    }
    let opening = format!(
        "{target} has been Terminating for {}",
        text::span(waited.unsigned_abs())
    );
    let finalizers: Vec<&str> = object
        .list("/metadata/finalizers")
        .iter()
        .map(|finalizer| finalizer.text(""))
        .collect();
    let remaining = object
        .list("/status/conditions")
        .iter()
        .rfind(|state| target.kind == "Namespace" && state.text("/status") == "True");
    Some(match (finalizers.first(), remaining) {
        (_, Some(state)) => Diagnosis::new(Category::Config, CERTAIN, format!("{opening}: {}.", quoted(state.text("/message"))))
            .citing([seen.quote_message(state.text("/message"))])
            .advising("Find the objects that remain in it, and the controller that should release them."),
        (Some(first), _) => Diagnosis::new(Category::Config, CERTAIN, format!("{opening}: nothing has removed its finalizer {}.", listed(&finalizers)))
            .citing([seen.quote_item(Some(first))])
            .advising("Bring back the controller that owns the finalizer. Remove it by hand only once its clean-up is done."),
        (None, None) => Diagnosis::new(Category::Infrastructure, LIKELY, format!("{opening} with no finalizer: node {} has not confirmed that it stopped.", object.text("/spec/nodeName")))
            .citing([seen.quote_item(Some("Terminating"))])
            .advising("Check the node and its container runtime."),
    })
}

pub async fn of_pods(inquiry: &Inquiry<'_>, workload: &Workload) -> Option<Diagnosis> {
    let pod = workload
        .pods()
        .iter()
        .filter(|pod| is_deleted(pod))
        .min_by_key(|pod| pod.time("/metadata/deletionTimestamp"))?;
    diagnose(
        inquiry,
        &target_of("Pod", pod),
        &inquiry
            .named("describe_pod", &workload.target.namespace, name(pod))
            .await,
    )
}

/// Kubernetes' own finalizer keeps a claim for as long as a pod uses it.
pub async fn of_claim(inquiry: &Inquiry<'_>, target: &Target) -> Option<Diagnosis> {
    let stuck = diagnose(
        inquiry,
        target,
        &inquiry
            .object(&target.kind, &target.namespace, &target.name)
            .await,
    )?;
    let pods = inquiry
        .call("list_pods", json!({"namespace": target.namespace}))
        .await;
    let uses_it = |pod: &&Value| {
        pod.list("/spec/volumes")
            .iter()
            .any(|volume| volume.text("/persistentVolumeClaim/claimName") == target.name)
    };
    let Some(user) = pods.items().iter().find(uses_it).map(name) else {
        return Some(stuck);
    };
    let stuck = stuck
        .adding(Some(format!("Pod {user} still uses it.")))
        .citing([pods.quote(&[user])]);
    Some(stuck.advising("The claim goes as soon as that pod does, and perhaps its data too. If the deletion was a mistake, save the data first."))
}
