//! An eviction of which only the event is left.

use crate::diagnose::causes::pods::evicted;
use crate::diagnose::prelude::*;

cause! {
    id: "evicted-earlier",
    on: Workload,
    about: "Pods were evicted and have been replaced, so only the event tells why.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(cx.inquiry.has_status_symptom() && cx.failing_pod().is_none())?;
    let event = cx.event(&["Evicted"])?;
    Some(
        evicted::explain(cx.target, message(event))
            .citing([cx.cite_event(event)])
            .past(),
    )
}
