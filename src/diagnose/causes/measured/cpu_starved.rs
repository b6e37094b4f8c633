use super::disturbance;
use crate::diagnose::prelude::*;
use crate::symptoms::metrics::Mechanism;
use crate::telemetry::Measure;

cause! {
    id: "cpu-starved",
    on: Signal,
    about: "A workload's CPU throttling or CPU use rose when the symptom began, and the slowness starts there.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let found = disturbance::find(inquiry, &[Mechanism::Throttled, Mechanism::Busy]).await?;
    let (target, cores) = (found.target(), found.own(Measure::CpuCores));
    let used = cores.map(|cores| format!("its CPU use {} {}", cores.verb(), cores.course()));
    let throttled = found.own(Measure::CpuThrottled);
    let throttled = throttled.filter(|_| found.origin.mechanism == Mechanism::Throttled);
    let diagnosis = match throttled {
        Some(throttled) => {
            let used = used.map(|used| format!(", and {used}")).unwrap_or_default();
            let claim = format!(
                "{target} is short of CPU: throttling by its limit rose {}{used}.",
                throttled.course()
            );
            Diagnosis::new(Category::ResourceLimit, Proof::Strong, claim)
                .brief("throttled at its CPU limit")
                .advising("Raise its CPU limit or add replicas, unless something in it burns CPU that should not.")
        }
        None => {
            let claim = format!(
                "{target} is overloaded: {} as it slowed, so its own CPU work saturates it.",
                used?
            );
            Diagnosis::new(Category::Application, Proof::Likely, claim)
                .brief("saturated by its own CPU work")
                .advising("Add replicas if the load is real, and profile it if not.")
        }
    };
    let rate = found
        .own(Measure::RequestRate)
        .filter(|rate| rate.before.is_some());
    let load = rate.map(|rate| format!("Its requests {} {}.", rate.verb(), rate.course()));
    let (slowness, latency) = found.slowness().unzip();
    let diagnosis = diagnosis
        .adding(load)
        .adding(slowness.map(|slowness| format!("Its {slowness}.")))
        .citing([
            found.cite(throttled),
            found.cite(cores),
            latency.flatten(),
            found.cite(rate),
        ]);
    // A release is no suspect when the work that it is given has grown.
    let code = [Suspect::Code, Suspect::Input].into_iter();
    let code = code.filter(|_| !rate.is_some_and(|rate| rate.rose()));
    let diagnosis = diagnosis.suspecting(code.chain([Suspect::Lowered("limits.cpu")]));
    Some(found.conclude(inquiry, diagnosis).await)
}
