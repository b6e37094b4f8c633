//! Pods whose verdict is a fault that nothing else answers for.

use super::fault::{Fault, Faults, HISTORY};
use super::jobs;
use super::survey::Survey;
use crate::cluster::cache::{Detail, Kind, Object, Phase, Pod};
use crate::incident::IncidentKind;
use crate::k8s::health::{self, Failure, Health};

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for (object, pod) in survey.contents.pods() {
        let warnings = || survey.warnings(object);
        let fault = match health::judge_pod(object, pod, &warnings, survey.moment) {
            Health::Failing(fault) => failing(survey, pod, fault),
            // A controller replaces its failed pods, or reports them itself. Nobody does so for a bare pod.
            Health::Failed(fault) => {
                is_lone_and_recent(survey, object, &fault).then(|| fault.into())
            }
            Health::Healthy | Health::Starting | Health::Succeeded | Health::Terminating => None,
        };
        if let Some(fault) = fault.filter(|_| !jobs::is_excused(survey, object)) {
            faults.add_under_top(survey, object, fault.of_pod(object));
        }
    }
}

fn is_lone_and_recent(survey: &Survey<'_>, object: &Object, fault: &health::Fault) -> bool {
    object.owner.is_none() && survey.moment.age(fault.since) <= HISTORY
}

/// Nothing while the claims or events that would say more are still loading.
fn failing<'a>(survey: &Survey<'a>, pod: &Pod, fault: health::Fault) -> Option<Fault<'a>> {
    match fault.failure {
        Failure::Unschedulable if survey.is_loading(Kind::PersistentVolumeClaim) => None,
        Failure::Unschedulable => Some(match unbound_claim(survey, pod) {
            Some(claim) => Fault::new(
                IncidentKind::ClaimPending,
                fault.since,
                format!("the claim {claim} is not bound, so the pod has no node"),
            ),
            None => fault.into(),
        }),
        Failure::NotReady if pod.phase == Phase::Pending && survey.is_loading(Kind::Event) => None,
        _ => Some(fault.into()),
    }
}

fn unbound_claim<'p>(survey: &Survey<'_>, pod: &'p Pod) -> Option<&'p str> {
    let unbound = pod.claims.iter().find(|name| {
        let claim = survey.contents.get(Kind::PersistentVolumeClaim, name);
        matches!(claim.map(|claim| &claim.detail), Some(Detail::Claim(claim)) if &*claim.phase != "Bound")
    })?;
    pod.message
        .to_lowercase()
        .contains("volume")
        .then_some(unbound)
}
