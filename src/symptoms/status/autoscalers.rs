//! Autoscalers that are stuck at their ceiling, or cannot work at all.

use super::fault::{Fault, Faults};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Autoscaler, Condition, Detail, Kind};
use crate::incident::IncidentKind;

/// Runs after the checks of workloads: one that is down has no metrics, and that is not a second incident.
pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for object in survey.contents.all(Kind::HorizontalPodAutoscaler) {
        if let Detail::Autoscaler(autoscaler) = &object.detail
            && object.deleted.is_none()
            && let Some((since, problem)) = autoscaler
                .conditions
                .iter()
                .find_map(|condition| problem(autoscaler, condition))
            && survey.moment.has_held(since)
            && !survey.is_loading(Kind::Pod)
            && !is_explained_by_workload(survey, autoscaler, faults)
        {
            faults.add(
                Top::itself(object),
                Fault::new(IncidentKind::AutoscalerLimited, since, problem),
            );
        }
    }
}

fn problem(autoscaler: &Autoscaler, condition: &Condition) -> Option<(i64, String)> {
    let has_range = autoscaler.min < autoscaler.max;
    let message = match (&*condition.name, &*condition.reason) {
        ("ScalingLimited", "TooManyReplicas")
            if has_range && autoscaler.current >= autoscaler.max =>
        {
            format!(
                "it wants more than its maximum of {} replicas",
                autoscaler.max
            )
        }
        ("ScalingActive", reason) if has_range && reason != "ScalingDisabled" => {
            condition.message.to_string()
        }
        ("AbleToScale", "FailedGetScale" | "FailedUpdateScale") => condition.message.to_string(),
        _ => return None,
    };
    Some((condition.since, message))
}

fn is_explained_by_workload<'a>(
    survey: &Survey<'a>,
    autoscaler: &Autoscaler,
    faults: &Faults<'a>,
) -> bool {
    let scaled = autoscaler
        .target_kind
        .parse()
        .ok()
        .and_then(|kind| survey.contents.get(kind, &autoscaler.target_name));
    scaled.is_some_and(|object| {
        object
            .workload()
            .is_some_and(|workload| workload.ready == 0)
            || survey.top(object).is_none_or(|top| faults.has(top))
    })
}
