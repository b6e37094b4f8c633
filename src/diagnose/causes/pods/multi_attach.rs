//! The pod waits for a disk that another node holds.

use crate::diagnose::prelude::*;
use crate::k8s::apps::Deployment;

cause! {
    id: "volume-held-elsewhere",
    on: Pod,
    about: "A ReadWriteOnce volume is attached to another node: for the old pod of a rolling update, a second replica, another workload, or a node that is gone.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_being_set_up())?;
    let event = cx
        .events
        .iter()
        .rfind(|event| message(event).contains("Multi-Attach"))?;
    let claims = items(&cx.spec.volumes)
        .iter()
        .filter_map(|volume| volume.persistent_volume_claim.as_ref());
    let claims = listed(claims.map(|claim| &claim.claim_name));
    let opening = format!(
        "A pod of {} waits for its ReadWriteOnce volume (claim {claims})",
        cx.target
    );
    let holder = cx
        .workload
        .pods
        .iter()
        .find(|pod| pod.name() != cx.pod.name() && mentions(message(event), pod.name()));
    let diagnosis = match holder {
        Some(old) if revision_hash(old) != revision_hash(cx.pod) && k8s::typed::<Deployment>(&cx.workload.object.json).is_some() => {
            let hypothesis = format!("{opening}, which its own old pod {} holds on another node. A rolling update keeps the old pod until the new one is Ready, so neither can go on.", old.name());
            Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
                .brief("rolling update waits for its own volume")
                .advising("Set the strategy to Recreate, or maxSurge to 0, so that the old pod lets go first.")
        }
        Some(twin) => Diagnosis::new(Category::Config, Proof::Stated, format!("{opening}, which its replica {} holds on another node. Only one node can attach it.", twin.name()))
            .brief("replicas share a ReadWriteOnce volume")
            .advising("Run one replica, give each its own claim with a StatefulSet, or use a ReadWriteMany volume."),
        None => Diagnosis::new(Category::Infrastructure, Proof::Stated, format!("{opening}, which is attached to another node: {}.", quoted(message(event))))
            .brief("its volume is attached to another node")
            .advising("Stop the pod that holds it. If that node is gone, delete its VolumeAttachment."),
    };
    Some(diagnosis.citing([cx.cite_event(event)]))
}
