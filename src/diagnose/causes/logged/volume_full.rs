//! The kubelet measures a claim as nearly full.

use crate::diagnose::prelude::*;
use crate::k8s::core::{Pod, Volume};
use crate::tools::{GetUsage, ListPods};

cause! {
    id: "volume-full",
    on: Object,
    about: "A claim is more than 90% full, by the kubelet's measure. That is slow to ask, so it is asked only when an alert or the operator points at the claim or its workload.",
}

const FULL: f64 = 0.9;

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    require(inquiry.is_reported(&[
        IncidentKind::VolumeFull,
        IncidentKind::Alert,
        IncidentKind::Requested,
    ]))?;
    let (pods, wanted) = match target.kind.as_str() {
        "PersistentVolumeClaim" => (
            ListPods::in_namespace(&target.namespace),
            Some(&target.name),
        ),
        "Deployment" | "StatefulSet" | "Pod" => (ListPods::of(target), None),
        _ => return None,
    };
    let pods = inquiry.ask(pods).await;
    let pod = pods
        .items()
        .iter()
        .find(|pod| claims(pod, wanted).next().is_some())?;
    let usage = inquiry
        .ask(GetUsage::new(pod.namespace(), pod.name()))
        .await;
    claims(pod, wanted).find_map(|(volume, claim)| {
        let measured = usage
            .value()?
            .volumes
            .iter()
            .find(|it| it.name == volume.name)?;
        let (used, capacity) =
            Option::<f64>::from(measured.used).zip(Option::<f64>::from(measured.capacity))?;
        require(capacity > 0.0 && used / capacity >= FULL)?;
        let share = used / capacity * 100.0;
        let hypothesis = format!(
            "PersistentVolumeClaim {claim} is {share:.0}% full, of {}.",
            k8s::bytes_quantity(capacity)
        );
        let found = Diagnosis::new(Category::ResourceLimit, Proof::Stated, hypothesis)
            .brief(format!("{claim} is {share:.0}% full"));
        Some(
            found
                .citing([usage.cite(Field::VolumeUse(&volume.name))])
                .advising("Expand the claim, or delete data from it."),
        )
    })
}

fn claims<'a>(
    pod: &'a Pod,
    wanted: Option<&'a String>,
) -> impl Iterator<Item = (&'a Volume, &'a String)> {
    let volumes = pod.spec.iter().flat_map(|spec| items(&spec.volumes));
    let claims = volumes
        .filter_map(|volume| Some((volume, &volume.persistent_volume_claim.as_ref()?.claim_name)));
    claims.filter(move |(_, claim)| wanted.is_none_or(|wanted| wanted == *claim))
}
