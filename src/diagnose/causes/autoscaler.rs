//! An autoscaler is at its ceiling, has no metrics, or has nothing to scale.

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, STRONG, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{condition, holds, listed, target_of};
use crate::diagnose::patient::Workload;
use crate::incident::{Category, IncidentKind, Target};
use crate::text::Json;

pub async fn of_workload(inquiry: &Inquiry<'_>, workload: &Workload) -> Option<Diagnosis> {
    if workload.object().get("spec")?.get("replicas").is_none()
        || !matches!(
            inquiry.case.signal.kind,
            IncidentKind::Alert | IncidentKind::AutoscalerLimited
        )
    {
        return None;
    }
    let target = &workload.target;
    let all = inquiry
        .list_kind("HorizontalPodAutoscaler", &target.namespace)
        .await;
    let own = all.items().iter().find(|scaler| {
        scaler.text("/spec/scaleTargetRef/kind") == target.kind
            && scaler.text("/spec/scaleTargetRef/name") == target.name
    })?;
    diagnose(inquiry, &target_of("HorizontalPodAutoscaler", own)).await
}

pub async fn diagnose(inquiry: &Inquiry<'_>, target: &Target) -> Option<Diagnosis> {
    let seen = inquiry
        .object(&target.kind, &target.namespace, &target.name)
        .await;
    let scaler = seen.data();
    let (kind, wanted) = (
        scaler.text("/spec/scaleTargetRef/kind"),
        scaler.text("/spec/scaleTargetRef/name"),
    );
    let (able, active, limited) = (
        condition(scaler, "AbleToScale"),
        condition(scaler, "ScalingActive"),
        condition(scaler, "ScalingLimited"),
    );
    if able.text("/status") == "False" {
        let others = inquiry.list_kind(kind, &target.namespace).await;
        let why = match others.item(wanted) {
            None if others.failure().is_none() => "it does not exist".to_owned(),
            _ => quoted(able.text("/message")),
        };
        let near = others
            .near_miss(wanted)
            .filter(|_| others.item(wanted).is_none());
        let diagnosis = Diagnosis::new(
            Category::Config,
            CERTAIN,
            format!("{target} cannot scale its target {kind}/{wanted}: {why}."),
        )
        .suggesting(kind, near);
        return Some(
            diagnosis
                .citing([
                    seen.quote_message(able.text("/message")),
                    others.quote_item(near),
                ])
                .advising("Correct its scaleTargetRef."),
        );
    }
    if active.text("/status") == "False" && active.text("/reason") != "ScalingDisabled" {
        let message = active.text("/message");
        let workload = inquiry
            .about(
                "get_workload",
                &Target::new(&target.namespace, kind, wanted),
            )
            .await;
        let containers = workload.data().list("/spec/template/spec/containers");
        let relative = scaler
            .list("/spec/metrics")
            .iter()
            .filter(|metric| metric.text("/resource/target/type") == "Utilization");
        let unrequested = relative.map(|metric| metric.text("/resource/name")).find_map(|resource| {
            let has = |container: &serde_json::Value, side| container.at(side).get(resource).is_some();
            let lacking: Vec<_> = containers.iter().filter(|one| !has(one, "/resources/requests") && !has(one, "/resources/limits")).map(|one| one.text("/name")).collect();
            (!lacking.is_empty()).then(|| format!("container {} of {kind}/{wanted} has no {resource} request to measure against", listed(lacking)))
        });
        let (category, why, advice) = match &unrequested {
            Some(why) => (
                Category::Config,
                why.as_str(),
                "Give every container that request, and check that the metrics API answers.",
            ),
            None => (
                Category::Infrastructure,
                "the metrics API does not give them",
                "Install or mend metrics-server, or the adapter for that metric.",
            ),
        };
        let diagnosis = Diagnosis::new(
            category,
            STRONG,
            format!(
                "{target} cannot scale without metrics: {why}. It reports {}, {}.",
                active.text("/reason"),
                quoted(message)
            ),
        );
        return Some(
            diagnosis
                .citing([seen.quote_message(message)])
                .advising(advice),
        );
    }
    let ceiling = scaler.int("/spec/maxReplicas").filter(|_| {
        holds(scaler, "ScalingLimited") && limited.text("/reason") == "TooManyReplicas"
    })?;
    let hypothesis = format!(
        "{target} holds {kind}/{wanted} at its ceiling, maxReplicas {ceiling}, while the load asks for more."
    );
    let diagnosis = Diagnosis::new(Category::ResourceLimit, CERTAIN, hypothesis).citing([
        seen.quote(&["TooManyReplicas"]),
        seen.quote(&["maxReplicas"]),
    ]);
    Some(diagnosis.advising(
        "Raise maxReplicas, or lower the load. The autoscaler would revert a scale by hand.",
    ))
}
