use super::disturbance;
use crate::diagnose::prelude::*;
use crate::symptoms::metrics::Mechanism;

cause! {
    id: "slow-dependency",
    on: Signal,
    about: "Slowness is followed down the calls to the deepest slow workload, or to the one that several slow workloads share.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let found = disturbance::find(inquiry, &[Mechanism::SharedDependency, Mechanism::Slow]).await?;
    let target = found.target();
    let diagnosis = match found.slowness() {
        Some((slowness, latency)) => {
            let claim = format!(
                "The slowness starts at {target}: its {slowness}, and nothing that it is known to call slowed with it. Its CPU is not measured."
            );
            Diagnosis::new(Category::Application, Proof::Plausible, claim).citing([latency])
        }
        None => {
            let callers = found.all.topology.callers(target);
            let callers = listed(
                callers
                    .filter(|one| found.origin.affected.contains(one))
                    .map(|one| &one.name),
            );
            let claim = format!(
                "{target} is likely slow: {callers} all call it, and slowed at the same moment. Its own latency is not measured."
            );
            Diagnosis::new(Category::Dependency, Proof::Plausible, claim)
        }
    };
    let diagnosis = diagnosis
        .brief("slow to answer")
        .advising(format!(
            "Look in {target} for slow queries, locks and a full pool."
        ))
        .suspecting([
            Suspect::Code,
            Suspect::Input,
            Suspect::Lowered("limits.cpu"),
        ]);
    Some(found.conclude(inquiry, diagnosis).await)
}
