//! The pod waits for a device that dynamic resource allocation does not give.

use crate::diagnose::causes::pods::scheduler::filtering;
use crate::diagnose::prelude::*;

cause! {
    id: "device-claim",
    on: Pod,
    about: "The pod's ResourceClaim does not exist, or no node has a free device that meets it.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    let claims = items(&cx.spec.resource_claims);
    require(cx.is_unscheduled() && !claims.is_empty())?;
    let state = cx.pod.condition("PodScheduled")?;
    let said = filtering(&state.message);
    require(is_about_devices(said))?;
    let names = listed(claims.iter().map(|claim| {
        let source = claim
            .resource_claim_name
            .as_ref()
            .or(claim.resource_claim_template_name.as_ref());
        source.unwrap_or(&claim.name)
    }));
    let (category, why, advice) =
        match pattern!(r"not found|not created|does not exist").is_match(said) {
            true => (
                Category::Config,
                "the claim, its template or its device class does not exist",
                "Create what the claim lacks, or correct its name.",
            ),
            false => (
                Category::Scheduling,
                "no node has a free device that meets it",
                "Free such a device or add one, and check that its driver publishes it.",
            ),
        };
    let hypothesis = format!(
        "A pod of {} waits for its device claim {names}: {why}. The scheduler says {}.",
        cx.target,
        quoted(said)
    );
    Some(
        Diagnosis::new(category, Proof::Stated, hypothesis)
            .brief(format!("device claim {names} is not met"))
            .citing([cx.cite(Field::Condition("PodScheduled"))])
            .advising(advice)
            .suspecting([Suspect::Field("resourceClaims")]),
    )
}

pub fn is_about_devices(said: &str) -> bool {
    pattern!(r"(?i-u)allocate all claims|resource ?claim|device ?class").is_match(said)
}
