//! The pod cannot be scheduled until its claim exists and is bound.

use crate::diagnose::causes::cluster::claim_pending::unbound;
use crate::diagnose::prelude::*;
use crate::tools::GetClaims;
use crate::wording;

cause! {
    id: "waits-for-claim",
    on: Pod,
    about: "The pod needs a PersistentVolumeClaim that is absent, being deleted or not bound.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_unscheduled())?;
    let said = cx.pod.condition("PodScheduled")?.message;
    // A claim that binds on first use is Pending for as long as anything else keeps its pod from a node.
    require(said.to_lowercase().contains("volume") || said.contains("storage"))?;
    let seen = cx
        .inquiry
        .ask(GetClaims::in_namespace(cx.namespace()))
        .await;
    let claims = &seen.value()?.claims;
    let opening = format!("A pod of {} cannot be scheduled:", cx.target);
    for wanted in claim_names(cx) {
        let found = match claims.iter().find(|claim| claim.name() == wanted) {
            Some(claim) => unbound(cx.inquiry, claim, true)
                .await
                .map(|why| why.opening_with(format!("{opening} its"))),
            None => {
                let near = wording::near_miss(&wanted, claims.iter().map(Meta::name));
                let meant = claims.iter().find(|claim| Some(claim.name()) == near);
                let absent = Diagnosis::new(Category::Config, Proof::Stated, format!("{opening} it needs the PersistentVolumeClaim {wanted}, which does not exist."))
                    .brief(format!("claim {wanted} does not exist"))
                    .suggesting("claim", near)
                    .citing(meant.map(|claim| seen.cite_of(&claim.metadata, Field::Summary)))
                    .advising("Create the claim, or correct claimName.");
                let target = Target::new(cx.namespace(), "PersistentVolumeClaim", &wanted);
                match cx
                    .inquiry
                    .why_absent(&target)
                    .await
                    .filter(|_| near.is_none())
                {
                    Some(why) => Some(absent.because(why)),
                    None => Some(absent),
                }
            }
        };
        if let Some(diagnosis) = found {
            return Some(
                diagnosis
                    .citing([cx.cite(Field::Condition("PodScheduled"))])
                    .suspecting([Suspect::Named(wanted)]),
            );
        }
    }
    None
}

pub fn claim_names(cx: &PodContext<'_>) -> Vec<String> {
    let volumes = items(&cx.spec.volumes).iter();
    let name = |volume: &k8s::core::Volume| {
        let generated = volume
            .ephemeral
            .as_ref()
            .map(|_| format!("{}-{}", cx.pod.name(), volume.name));
        generated.or(volume
            .persistent_volume_claim
            .as_ref()
            .map(|claim| claim.claim_name.clone()))
    };
    volumes.filter_map(name).collect()
}
