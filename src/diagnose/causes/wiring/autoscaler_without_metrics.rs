use super::examined;
use crate::diagnose::prelude::*;
use crate::k8s::autoscaling::HorizontalPodAutoscaler;
use crate::k8s::core::Container as Spec;
use crate::tools::GetWorkload;

cause! {
    id: "autoscaler-without-metrics",
    on: Object,
    about: "An autoscaler gets no metrics: a container has no request to measure against, or the metrics API does not answer.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let scaler = examined::<HorizontalPodAutoscaler>(cx)?;
    let active = scaler
        .condition("ScalingActive")
        .filter(|it| it.holds == Some(false) && &*it.reason != "ScalingDisabled")?;
    require(
        scaler
            .condition("AbleToScale")
            .is_none_or(|able| able.holds != Some(false)),
    )?;
    let spec = scaler.spec?;
    let scaled = &spec.scale_target_ref;
    let scaled = Target::new(
        &cx.target.namespace,
        &k8s::qualified_kind(&scaled.kind, or_empty(&scaled.api_version)),
        &scaled.name,
    );
    let workload = cx.inquiry.ask(GetWorkload::of(&scaled)).await;
    let containers = workload
        .value()
        .and_then(|it| it.pod_spec())
        .map_or(&[][..], |spec| &spec.containers);
    let metrics = items(&spec.metrics)
        .iter()
        .filter_map(|metric| metric.resource.as_ref());
    let unrequested = metrics
        .filter(|metric| metric.target.type_ == "Utilization")
        .find_map(|metric| {
            let lacks = |container: &&Spec| {
                let sides = container
                    .resources
                    .iter()
                    .flat_map(|it| [&it.requests, &it.limits]);
                !sides.flatten().any(|side| side.contains_key(&metric.name))
            };
            let lacking: Vec<&str> = containers
                .iter()
                .filter(lacks)
                .map(|container| container.name.as_str())
                .collect();
            (!lacking.is_empty()).then(|| {
                format!(
                    "container {} of {scaled} has no {} request to measure against",
                    listed(lacking),
                    metric.name
                )
            })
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
            "Install or fix metrics-server, or the adapter for that metric.",
        ),
    };
    let hypothesis = format!(
        "{} cannot scale without metrics: {why}. It reports {}, {}.",
        cx.target,
        active.reason,
        quoted(&active.message)
    );
    Some(
        Diagnosis::new(category, Proof::Strong, hypothesis)
            .brief("no metrics to scale by")
            .citing([cx.object.cite(Field::Condition("ScalingActive"))])
            .advising(advice),
    )
}
