//! A policy, or anything else, refuses the controller's pods.

use super::refusal::Refusal;
use super::webhook_down::with_configuration;
use crate::diagnose::prelude::*;

cause! {
    id: "admission-denied",
    on: Workload,
    about: "A webhook or an admission policy denies the pods, or the API server refuses them for another reason, which is quoted.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let refusal = Refusal::of(cx)?;
    let is_policy = refusal.reason.contains("denied");
    let mut diagnosis = refusal
        .finding(cx, Category::Config, &quoted(&refusal.reason))
        .brief("its pods are refused")
        .advising("Change the pod template as the message asks, or the policy that refuses it.");
    // Old pods that still serve show that an earlier template was let in.
    if cx.ready() > 0 {
        diagnosis = diagnosis.suspecting([Suspect::Field("spec"), Suspect::Field("labels")]);
    }
    if !is_policy {
        diagnosis.proof = Proof::Likely;
    }
    Some(
        match capture(pattern!(r#"webhook "([^"]+)" denied"#), &refusal.reason) {
            Some(webhook) => with_configuration(cx, diagnosis, webhook).await,
            None => diagnosis.descriptive_if(!is_policy),
        },
    )
}
