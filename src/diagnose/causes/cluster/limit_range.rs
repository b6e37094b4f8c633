//! A LimitRange refuses the controller's pods.

use super::refusal::Refusal;
use crate::diagnose::prelude::*;
use crate::k8s::core::LimitRange;

cause! {
    id: "limit-range",
    on: Workload,
    about: "The pods' requests or limits are outside a LimitRange, or its default limit is below their request.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let refusal = Refusal::of(cx)?;
    let is_of_range = pattern!(
        r"usage per (?:Container|Pod)|limit to request ratio|must be less than or equal to \S+ limit"
    );
    require(is_of_range.is_match(&refusal.reason))?;
    let ranges = cx.inquiry.list::<LimitRange>(&cx.target.namespace).await;
    let names: String = ranges
        .items()
        .iter()
        .map(|range| format!(" {}", range.name()))
        .collect();
    Some(
        refusal
            .finding(
                cx,
                Category::ResourceLimit,
                &format!(
                    "the LimitRange{names} refuses them, {}",
                    quoted(&refusal.reason)
                ),
            )
            .brief(format!("LimitRange{names} refuses its pods"))
            .advising(
                "Bring the container's requests and limits within the LimitRange, or widen it.",
            )
            .suspecting([Suspect::Field("resources")]),
    )
}
