use super::examined;
use crate::diagnose::prelude::*;
use crate::k8s::autoscaling::HorizontalPodAutoscaler;
use crate::tools::ListObjects;
use crate::wording;

cause! {
    id: "autoscaler-without-target",
    on: Object,
    about: "An autoscaler cannot read or scale the workload that it names.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let scaler = examined::<HorizontalPodAutoscaler>(cx)?;
    let able = scaler
        .condition("AbleToScale")
        .filter(|it| it.holds == Some(false))?;
    let wanted = scaler.spec?.scale_target_ref;
    let kind = k8s::qualified_kind(&wanted.kind, or_empty(&wanted.api_version));
    let others = cx
        .inquiry
        .ask(ListObjects::new(&kind, &cx.target.namespace))
        .await;
    let names = || {
        others
            .items()
            .iter()
            .filter_map(|other| other["metadata"]["name"].as_str())
    };
    let is_absent = others.value().is_some() && names().all(|name| name != wanted.name);
    let why = if is_absent {
        "it does not exist".to_owned()
    } else {
        quoted(&able.message)
    };
    let hypothesis = format!(
        "{} cannot scale its target {}/{}: {why}.",
        cx.target, wanted.kind, wanted.name
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
            .brief("cannot scale its target")
            .suggesting(
                &wanted.kind,
                wording::near_miss(&wanted.name, names()).filter(|_| is_absent),
            )
            .citing([cx.object.cite(Field::Condition("AbleToScale"))])
            .advising("Correct its scaleTargetRef."),
    )
}
