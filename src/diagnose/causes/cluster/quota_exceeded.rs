//! A ResourceQuota refuses the controller's pods.

use super::refusal::{Refusal, refuses_others};
use crate::diagnose::prelude::*;
use crate::k8s::core::ResourceQuota;

cause! {
    id: "quota-exceeded",
    on: Workload,
    about: "A ResourceQuota has too little left for the pods, or demands resources that they do not state. Where it stops several workloads, it is the incident's target.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let refusal = Refusal::of(cx)?;
    let found =
        pattern!(r"(?:exceeded|failed) quota: ([^,:\s]+)[,:]? ?(.*)").captures(&refusal.reason)?;
    let ((_, [quota, detail]), namespace) = (found.extract(), &cx.target.namespace);
    let (seen, is_shared) = tokio::join!(
        cx.inquiry.get::<ResourceQuota>(namespace, quota),
        refuses_others(cx, namespace, quota)
    );
    let resource = capture(pattern!(r"(?:limited: |must specify )([a-z./-]+)"), detail);
    let hard = seen
        .value()
        .and_then(|quota| quota.spec.as_ref()?.hard.as_ref());
    let resource =
        resource.filter(|resource| hard.is_some_and(|hard| hard.contains_key(*resource)));
    let (verb, advice, suspect) = match detail.contains("must specify") {
        true => (
            "demands resources that they do not state",
            "State those requests and limits, or add a LimitRange with defaults.",
            Suspect::Field("resources"),
        ),
        false => (
            "has too little left",
            "Raise the quota, or free some of it. Scaling down would only hide the shortfall.",
            Suspect::Raised("resources"),
        ),
    };
    let diagnosis = refusal
        .finding(
            cx,
            Category::ResourceLimit,
            &format!("the ResourceQuota {quota} {verb} ({detail})"),
        )
        .brief(format!("quota {quota} refuses pods"))
        .citing(resource.map(|resource| seen.cite(Field::Key(resource))))
        .advising(advice)
        .suspecting([suspect]);
    let quota = Target::new(namespace, "ResourceQuota", quota);
    Some(if is_shared {
        diagnosis.rooted_at(quota)
    } else {
        diagnosis.through(quota)
    })
}
