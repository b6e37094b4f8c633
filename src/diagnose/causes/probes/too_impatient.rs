//! The probe asks the right thing, and kills the container before the answer comes.

use super::probe::Probe;
use crate::diagnose::causes::containers::wedged;
use crate::diagnose::prelude::*;

cause! {
    id: "probe-kills",
    on: Container,
    about: "A liveness or startup probe kills a slow start, a slow answer, or a program that turns unhealthy.",
}

/// At or below this many cores, starting is slow for most programs.
const LITTLE_CPU: f64 = 0.1;

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let (probe, log) = Probe::failing(cx)
        .await
        .filter(|(probe, _)| probe.kills(cx))?;
    let delay = probe.spec.initial_delay_seconds.unwrap_or(0);
    let period = probe.spec.period_seconds.unwrap_or(10);
    let tries = probe.spec.failure_threshold.unwrap_or(3);
    let allowed = delay.saturating_add(period.saturating_mul(tries));
    let is_hung = log
        .decisive()
        .is_some_and(|last| last.weight >= Weight::Fatal || wedged::is_hung(last));
    let diagnosis = if is_hung || probe.failure().contains("statuscode: 5") {
        probe
            .finding(cx, Category::Application, Proof::Likely, &format!("the program turns unhealthy, {}", quoted(probe.cause())))
            .advising("Find out why the program stops answering. The probe already restarts it, so a new pod adds nothing.")
    } else if probe.is_timed_out() {
        let why = format!(
            "the answer takes longer than its timeoutSeconds of {}",
            probe.timeout()
        );
        probe
            .finding(cx, Category::Config, Proof::Likely, &why)
            .advising("Raise timeoutSeconds, or find out why it answers slowly.")
    } else {
        let state = match probe.is_refused() {
            true => "it is not listening yet".to_owned(),
            false => format!("it fails with {}", quoted(probe.cause())),
        };
        let why = format!(
            "that allows {allowed}s to start (initialDelaySeconds {delay}, periodSeconds {period}, failureThreshold {tries}), and by then {state}"
        );
        let proof = if probe.event.is_some() {
            Proof::Likely
        } else {
            Proof::Plausible
        };
        probe.finding(cx, Category::Config, proof, &why).advising(
            "Give it a startup probe that allows for its start. A new pod would be killed alike.",
        )
    };
    let starved = cx
        .container
        .limit("cpu")
        .filter(|limit| k8s::quantity(limit).is_some_and(|cores| cores <= LITTLE_CPU));
    let last = log.decisive().cloned().or_else(|| log.last_words());
    // Where the log says why the program is slow or unwell, the probe only reports that.
    let has_reason = last
        .as_ref()
        .is_some_and(|last| last.class().is_some() && !is_hung);
    let mut diagnosis = diagnosis
        .adding(starved.map(|limit| format!("Its CPU limit of {limit} may be what makes it slow.")))
        .adding(
            last.as_ref()
                .map(|last| format!("It logs {}.", quoted(&last.message))),
        )
        .citing([cx.cite_exit(), last.map(|last| log.quote(&last))])
        .suspecting([Suspect::Lowered("limits.cpu")]);
    if has_reason {
        diagnosis.proof = Proof::Plausible;
    }
    Some(diagnosis)
}
