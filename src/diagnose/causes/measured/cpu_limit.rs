use super::disturbance;
use crate::diagnose::prelude::*;
use crate::tools::GetUsage;

cause! {
    id: "cpu-limit",
    on: ReadyContainer,
    about: "The kubelet shows a container held at its CPU limit, beside a symptom of its own or of a caller. It needs no Prometheus.",
}

/// Healthy containers are often throttled in a smaller share of their periods.
const THROTTLED: f64 = 0.25;
const MOSTLY: f64 = 0.5;
const IDLE: f64 = 0.05;
const AT_LIMIT: f64 = 0.9;

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let (inquiry, container) = (cx.inquiry, &cx.container);
    let has_own_symptom = inquiry.is_reported(&[IncidentKind::Alert, IncidentKind::LogErrors]);
    require(inquiry.is_followed() || has_own_symptom)?;
    let limit = container.limit("cpu")?;
    let ceiling = k8s::quantity(limit).filter(|cores| *cores > 0.0)?;
    require(!disturbance::shows_no_throttling(inquiry).await)?;
    let seen = inquiry
        .ask(GetUsage::new(
            container.pod.namespace(),
            container.pod.name(),
        ))
        .await;
    let mut containers = seen.value()?.containers.iter();
    let usage = containers.find(|one| one.name == container.name())?;
    let used = usage.cpu? / ceiling;
    let signal = &inquiry.case.signal;
    let timeout = Some(ErrorClass::Timeout);
    let mut symptoms = signal.symptoms.iter();
    let may_be_slow = !signal.alerts.is_empty()
        || symptoms.any(|symptom| ErrorClass::of(symptom.message.as_str()) == timeout);
    // Work that comes in bursts is throttled at a low average use. But the kubelet counts periods
    // since the container started, so an idle one was throttled only then.
    let (least_share, least_use) = match may_be_slow && used < THROTTLED {
        true => (MOSTLY, IDLE),
        false => (THROTTLED, THROTTLED),
    };
    let throttled = usage
        .throttled
        .filter(|share| *share >= least_share && used >= least_use);
    if throttled.is_none() && used < AT_LIMIT {
        if usage.throttled.is_some() || used < IDLE {
            let (who, percent) = (cx.who(), used * 100.0);
            inquiry.rule_out(format!(
                "The CPU limit of {who}: it uses {percent:.0}% of {limit}."
            ));
        }
        return None;
    }
    let proof = match throttled {
        // A worker may live at its limit, and errors that are no timeouts have another cause.
        _ if !may_be_slow => Proof::Plausible,
        Some(share) if share >= MOSTLY && used >= MOSTLY => Proof::Strong,
        _ => Proof::Likely,
    };
    let periods = throttled.map(|share| {
        format!(
            ", and was throttled in {:.0}% of its periods",
            share * 100.0
        )
    });
    let claim = format!(
        "{} is held back by its CPU limit of {limit}: it uses {:.0}% of it{}.",
        cx.who(),
        used * 100.0,
        periods.unwrap_or_default()
    );
    let cite = |what| seen.cite(Field::Usage(container.name(), what));
    let found = Diagnosis::new(Category::ResourceLimit, proof, claim)
        .brief(format!("CPU throttled at {limit}"))
        .citing([throttled.map(|_| cite("throttling")), Some(cite("cpu"))])
        .advising("Raise its CPU limit, or remove it.")
        .suspecting([Suspect::Lowered("limits.cpu")]);
    Some(found)
}
