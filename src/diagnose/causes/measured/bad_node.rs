use super::disturbance::{self, Found};
use crate::diagnose::prelude::*;
use crate::symptoms::metrics::Mechanism::{NodeCpu, NodeDelay, NodeLoss, NodeMemory};
use crate::telemetry::Measure;

cause! {
    id: "bad-node",
    on: Signal,
    about: "A Ready node drops packets, delays them, or has run out of CPU or memory, and the slow workloads run on it.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let found = disturbance::find(inquiry, &[NodeLoss, NodeDelay, NodeCpu, NodeMemory]).await?;
    let node = found.target();
    let on_it = found.origin.affected.iter();
    let on_it: Vec<_> = on_it
        .filter(|one| found.all.topology.runs_on(one, &node.name))
        .collect();
    let names = listed(on_it.iter().map(|one| &one.name));
    let (brief, fault, own) = match found.origin.mechanism {
        NodeLoss => (
            "packet loss",
            "its TCP retransmissions",
            found.own(Measure::TcpRetransmits),
        ),
        NodeCpu => (
            "no CPU to spare",
            "its CPU use",
            found.own(Measure::CpuRatio),
        ),
        NodeMemory => (
            "no memory to spare",
            "its memory use",
            found.own(Measure::MemoryRatio),
        ),
        _ => ("network delay", "", None),
    };
    let (proof, claim) = match own {
        Some(own) => {
            let proof = if on_it.is_empty() {
                Proof::Likely
            } else {
                Proof::Strong
            };
            (
                proof,
                format!("{node} has {brief}: {fault} rose {}.", own.course()),
            )
        }
        None => (
            Proof::Likely,
            format!(
                "{node} likely has network delay: {names} run on it and slowed together, while workloads on other nodes did not."
            ),
        ),
    };
    let (hog, used) = hungriest(&found).unzip();
    let diagnosis = Diagnosis::new(Category::Infrastructure, proof, claim)
        .adding(hog)
        .brief(format!("node has {brief}"))
        .citing([found.cite(own), used.flatten()])
        .advising(format!(
            "Cordon {} and move its pods, then look at the node itself.",
            node.name
        ));
    Some(found.conclude(inquiry, diagnosis).await)
}

/// The workload that took the node's CPU.
fn hungriest(found: &Found) -> Option<(String, Option<Evidence>)> {
    require(found.origin.mechanism == NodeCpu)?;
    let risen = found.all.movements.all.iter().filter(|one| {
        one.measure == Measure::CpuCores
            && one.rose()
            && found
                .all
                .topology
                .runs_on(&one.target, &found.target().name)
    });
    let most = risen.max_by(|one, other| one.during.total_cmp(&other.during))?;
    let sentence = format!(
        "The CPU use of {} on it rose {}.",
        most.target,
        most.course()
    );
    Some((sentence, found.cite(Some(most))))
}
