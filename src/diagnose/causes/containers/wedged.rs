//! The process served, stopped serving, and lives on. Nothing will restart it.

use crate::diagnose::causes::probes::probe::{Kind, Probe};
use crate::diagnose::prelude::*;
use crate::logs::Address;

cause! {
    id: "wedged",
    on: Container,
    about: "A process was Ready and stopped serving without exiting. A new pod is proposed only if its log tells of a hang, or a pod of the same revision is well.",
}

pub fn is_hung(line: &ErrorLine) -> bool {
    matches!(
        line.class(),
        Some(ErrorClass::Hung | ErrorClass::Pool | ErrorClass::Leftover)
    )
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.stopped_working())?;
    let log = cx.log().await;
    let last = log.errors().next().cloned().or_else(|| log.last_words());
    if let Some(line) = last.as_ref().filter(|last| !is_hung(last))
        && let Some(outage) = outage_named_in(cx, line).await
    {
        let opening = format!("{} stopped serving when its calls began to fail:", cx.who());
        let victim = Diagnosis::new(Category::Dependency, Proof::Plausible, opening);
        return Some(victim.citing([log.quote(line)]).because(outage));
    }
    let is_temporary = last.as_ref().is_some_and(|last| {
        pattern!(r"(?i-u)drain|maintenance|warming|rebuilding|re-?index|resum|catching up|back (?:in|soon)|[0-9]+% (?:done|complete)|shedding")
            .is_match(&last.message)
    });
    let twin = cx.workload.ready_twin(cx.pod.pod);
    let shown = if last.as_ref().is_some_and(is_hung) {
        Some((
            Proof::Strong,
            "That state is in the process's memory.".to_owned(),
        ))
    } else {
        // An error that we do not know may come from anywhere. Only a well twin clears what lies outside the pod.
        let is_own_state = !is_temporary
            && !log.is_unread()
            && last.as_ref().is_none_or(|last| last.class().is_none());
        twin.filter(|_| is_own_state).map(|twin| {
            (
                Proof::Plausible,
                format!(
                    "Pod {} serves with the same spec, so the state is in this pod.",
                    twin.name()
                ),
            )
        })
    };
    let is_shown = shown.is_some();
    let (proof, verdict) = shown.unwrap_or_else(|| match is_temporary {
        true => (Proof::Weak, "It says that this is temporary.".to_owned()),
        false => (
            Proof::Weak,
            "Nothing shows whether the cause is in the pod or outside it.".to_owned(),
        ),
    });
    let logs = last
        .as_ref()
        .map(|last| format!(", and logs {}", quoted(&last.message)))
        .unwrap_or_default();
    let probe = Probe::of(cx, Kind::Readiness).filter(|probe| probe.event.is_some());
    let reason =
        "The process will not exit or recover by itself, and a new pod starts without its state.";
    Some(
        Diagnosis::new(
            Category::Application,
            proof,
            format!(
                "{} was Ready and stopped serving without exiting{logs}. {verdict}",
                cx.who()
            ),
        )
        .brief("stopped serving without exiting")
        .adding(
            probe
                .as_ref()
                .map(|probe| format!("Its readiness probe fails with {}.", quoted(probe.cause()))),
        )
        .citing(last.map(|last| log.quote(&last)))
        .citing(probe.and_then(|probe| probe.cite_failure(cx)))
        .citing([cx.pod.cite(Field::Condition("Ready"))])
        .advising("Look at the process while it is in this state, and at what its log names.")
        .curing(
            is_shown
                .then(|| cx.replacement(reason.to_owned()))
                .flatten(),
        ),
    )
}

/// A proxy tells of a dead upstream in an access line, which is no error line.
async fn outage_named_in(cx: &ContainerContext<'_>, line: &ErrorLine) -> Option<Diagnosis> {
    let addresses = Address::written_in(&line.message);
    let (name, namespace) = addresses
        .iter()
        .find_map(|one| one.service(cx.namespace()))?;
    let service = Target::new(namespace, "Service", name);
    let outage = cx.inquiry.follow(&service).await?;
    // Its own Service is down only because it is.
    let root = outage.root.as_ref()?;
    (*root != service && root != cx.workload.target).then_some(outage)
}
