use super::disturbance;
use crate::diagnose::prelude::*;
use crate::symptoms::metrics::Mechanism;
use crate::telemetry::Measure;

cause! {
    id: "network-delay",
    on: Signal,
    about: "Slowness starts at a workload that uses no more CPU and waits for nothing measured, or all that it calls slowed with it.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let found = disturbance::find(inquiry, &[Mechanism::Waiting, Mechanism::OwnNetwork]).await?;
    let (target, (slowness, latency)) = (found.target(), found.slowness()?);
    let (movements, topology) = (&found.all.movements, &found.all.topology);
    let callees = || topology.callees(target);
    // A dependency that serves another caller as fast as before is not slow.
    let serves_others = |callee: &Target| {
        let mut latencies = topology
            .callers(callee)
            .filter_map(|caller| movements.latency(caller));
        latencies.any(|latency| !latency.rose())
    };
    let unmeasured =
        callees().filter(|one| movements.latency(one).is_none() && !serves_others(one));
    let unmeasured: Vec<_> = unmeasured.collect();
    let (proof, reading) = if found.origin.mechanism == Mechanism::OwnNetwork {
        let slowed = callees().filter(|one| found.origin.affected.contains(one));
        let slowed = listed(slowed.map(|one| &one.name));
        let reading = format!(
            "What it calls ({slowed}) slowed at the same moment, which points to network delay on its own pods."
        );
        (Proof::Likely, reading)
    } else if unmeasured.is_empty() {
        let reading = "It is waiting and not computing. That points to network delay on its pods, or else to a lock, a disk or a call that is not measured.";
        (Proof::Likely, reading.to_owned())
    } else {
        let others = listed(unmeasured.iter().map(|one| &one.name));
        let reading = format!(
            "It is waiting and not computing: either on network delay on its pods, or for {others}, whose latency is not measured."
        );
        (Proof::Plausible, reading)
    };
    let cores = found.own(Measure::CpuCores);
    if let Some(cores) = cores.filter(|cores| !cores.rose()) {
        inquiry.rule_out(format!(
            "CPU starvation: the CPU use of {target} {} {}.",
            cores.verb(),
            cores.course()
        ));
    }
    let claim = format!("The slowness starts at {target}: its {slowness}. {reading}");
    let diagnosis = Diagnosis::new(Category::Infrastructure, proof, claim)
        .brief("slow while idle: likely network delay")
        .citing([latency, found.cite(cores), found.cite(found.own(Measure::CpuThrottled))])
        .advising("Time a connection to one of its pods from another. If that is slow, look at the pod's interface (`tc qdisc`), its sidecar and the network plugin.")
        .suspecting([Suspect::Code, Suspect::Input]);
    Some(found.conclude(inquiry, diagnosis).await)
}
