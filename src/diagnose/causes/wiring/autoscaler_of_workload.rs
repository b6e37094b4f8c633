use crate::diagnose::prelude::*;
use crate::k8s::autoscaling::HorizontalPodAutoscaler;

cause! {
    id: "autoscaler-of-workload",
    on: Workload,
    about: "An alert fires on a workload whose pods are well, and its autoscaler cannot give it more.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let target = cx.target;
    require(cx.desired() > Some(0) && cx.failing_pod().is_none())?;
    require(
        cx.inquiry
            .is_reported(&[IncidentKind::Alert, IncidentKind::AutoscalerLimited]),
    )?;
    let all = cx
        .inquiry
        .list::<HorizontalPodAutoscaler>(&target.namespace)
        .await;
    let own = all.items().iter().find(|scaler| {
        let scaled = scaler.spec.as_ref().map(|spec| &spec.scale_target_ref);
        scaled.is_some_and(|it| it.kind == target.kind && it.name == target.name)
    })?;
    let why = cx.inquiry.follow(&own.target()).await?;
    let proof = if why.category == Category::ResourceLimit {
        Proof::Likely
    } else {
        Proof::Plausible
    };
    Some(
        Diagnosis::new(
            why.category,
            proof,
            format!("{target} cannot get more pods."),
        )
        .because(why),
    )
}
