use crate::actions::ScaleWorkload;
use crate::diagnose::prelude::*;
use crate::k8s::autoscaling::HorizontalPodAutoscaler;
use crate::k8s::events::last_seen;

cause! {
    id: "scaled-to-zero",
    on: Workload,
    about: "A workload that something needs is scaled to 0 replicas. It is scaled back to the number that it had, unless an autoscaler wakes it on demand.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    require(cx.desired() == Some(0) && target.kind != "DaemonSet")?;
    // Zero replicas that nothing fails to call are healthy.
    let is_only_asked = inquiry.case.signal.kind == IncidentKind::Requested
        && inquiry.case.signal.symptoms.is_empty();
    require(
        !is_only_asked || inquiry.is_followed() && inquiry.case.signal.target.kind != "Service",
    )?;
    let scalers = inquiry
        .list::<HorizontalPodAutoscaler>(&target.namespace)
        .await;
    let waker = scalers.items().iter().find(|scaler| {
        scaler.spec.as_ref().is_some_and(|spec| {
            spec.scale_target_ref.name == target.name
                && (spec.min_replicas == Some(0) || scaler.controller().is_some())
        })
    });
    let event = cx
        .event(&["ScalingReplicaSet"])
        .filter(|event| message(event).contains(" to 0"));
    let had = event.and_then(|event| {
        capture(pattern!(r"from ([1-9][0-9]*)"), message(event))?
            .parse()
            .ok()
    });
    let found = Diagnosis::new(
        Category::Config,
        Proof::Stated,
        format!("{target} is scaled to 0 replicas, so nothing answers its callers."),
    )
    .brief("scaled to 0 replicas")
    .citing([cx.cite(Field::Setting("replicas"))])
    .citing(event.map(|event| cx.cite_event(event)))
    .since(event.and_then(last_seen));
    if let Some(waker) = waker {
        return Some(
            Diagnosis {
                proof: Proof::Likely,
                ..found
            }
            .adding(Some(format!(
                "{} scales it on demand, and has not woken it.",
                waker.target()
            )))
            .advising("Check that autoscaler's triggers. It would revert a scale by hand."),
        );
    }
    let replicas = had.unwrap_or(1);
    let cure = Cure {
        change: Change::ScaleWorkload(ScaleWorkload { replicas }),
        target: target.clone(),
        reason: match had {
            Some(_) => {
                format!("{target} has 0 replicas while something needs it, and had {replicas}.")
            }
            None => format!(
                "{target} has 0 replicas while something needs it, and 1 is the least that serves."
            ),
        },
        predicted_effect: format!("{target} has Ready pods, and its Service has endpoints."),
    };
    Some(found.curing(Some(cure)).advising(format!(
        "Scale {target} up, unless it was stopped on purpose."
    )))
}
