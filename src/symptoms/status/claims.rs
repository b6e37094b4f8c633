//! Claims that cannot be bound or have lost their volume. One that holds up a pod is that pod's incident.

use super::fault::{Fault, Faults};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Claim, Detail, Kind, Object};
use crate::incident::IncidentKind;

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for object in survey.contents.all(Kind::PersistentVolumeClaim) {
        if let Detail::Claim(claim) = &object.detail
            && object.deleted.is_none()
            && let Some(problem) = problem(survey, object, claim)
            && survey.moment.has_held(object.created)
            && !survey.is_loading(Kind::Pod)
            && !holds_up_a_pod(survey, object)
        {
            faults.add(
                Top::itself(object),
                Fault::new(IncidentKind::ClaimPending, object.created, problem),
            );
        }
    }
}

fn problem(survey: &Survey<'_>, object: &Object, claim: &Claim) -> Option<String> {
    match &*claim.phase {
        "Lost" => return Some("its volume is gone".into()),
        "Pending" => {}
        _ => return None,
    }
    let failure = || {
        survey
            .latest_warning(object, &["ProvisioningFailed"])
            .map(|warning| warning.message.to_string())
    };
    match survey
        .cache
        .get(Kind::StorageClass, "", &claim.class)
        .map(|class| &class.detail)
    {
        Some(Detail::StorageClass {
            waits_for_consumer: true,
        }) => None,
        None if !claim.class.is_empty() && survey.knows_all(Kind::StorageClass) => {
            Some(format!("its StorageClass {} does not exist", claim.class))
        }
        None if !claim.class.is_empty() => failure(),
        _ => failure().or_else(|| Some("no volume has been found or made for it".into())),
    }
}

fn holds_up_a_pod(survey: &Survey<'_>, claim: &Object) -> bool {
    let made_for_a_pod = claim
        .owner
        .as_ref()
        .is_some_and(|owner| &*owner.qualified_kind == "Pod");
    made_for_a_pod
        || survey
            .contents
            .pods()
            .any(|(_, pod)| !pod.ready && !pod.is_finished() && pod.claims.contains(&claim.name))
}
