//! Pod Security refuses the controller's pods.

use super::refusal::{Refusal, refuses_others};
use crate::diagnose::prelude::*;

cause! {
    id: "pod-security",
    on: Workload,
    about: "The pods violate the Pod Security level that their namespace enforces. Where it stops several workloads, the namespace is the incident's target.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let refusal = Refusal::of(cx)?;
    let (_, [level, breaches]) = pattern!(r#"violates PodSecurity "([^"]+)": (.*)"#)
        .captures(&refusal.reason)?
        .extract();
    let diagnosis = refusal
        .finding(cx, Category::Config, &format!("the namespace enforces PodSecurity {level}, which they violate: {}", quoted(breaches)))
        .brief(format!("violates PodSecurity {level}"))
        .advising("Meet that level in the pod's securityContext, or lower the namespace's pod-security label.")
        .suspecting([Suspect::Field("securityContext"), Suspect::Field(".host")]);
    Some(
        match refuses_others(cx, &cx.target.namespace, "PodSecurity").await {
            true => diagnosis.rooted_at(Target::new("", "Namespace", &cx.target.namespace)),
            false => diagnosis,
        },
    )
}
