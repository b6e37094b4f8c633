use super::examined;
use crate::diagnose::prelude::*;
use crate::k8s::autoscaling::HorizontalPodAutoscaler;

cause! {
    id: "autoscaler-at-ceiling",
    on: Object,
    about: "An autoscaler holds its workload at `maxReplicas` while the load asks for more. No one value is right, so none is proposed.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let scaler = examined::<HorizontalPodAutoscaler>(cx)?;
    let limited = scaler
        .condition("ScalingLimited")
        .filter(|it| it.holds == Some(true) && &*it.reason == "TooManyReplicas")?;
    require(["AbleToScale", "ScalingActive"].iter().all(|name| {
        scaler
            .condition(name)
            .is_none_or(|it| it.holds != Some(false))
    }))?;
    let spec = scaler.spec?;
    let (scaled, ceiling) = (&spec.scale_target_ref, spec.max_replicas);
    let hypothesis = format!(
        "{} holds {}/{} at its ceiling, maxReplicas {ceiling}, while the load asks for more.",
        cx.target, scaled.kind, scaled.name
    );
    Some(
        Diagnosis::new(Category::ResourceLimit, Proof::Stated, hypothesis)
            .brief(format!("at maxReplicas {ceiling}"))
            .citing([cx.object.cite(Field::Condition(&limited.name)), cx.object.cite(Field::Status)])
            .advising("Raise maxReplicas, or lower the load. The autoscaler would revert a scale by hand."),
    )
}
