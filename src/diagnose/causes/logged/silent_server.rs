//! A Ready server is slow or fails, and its log has nothing to say.

use futures::future::join_all;

use super::dependency::{Dependency, Surroundings, site_of};
use crate::diagnose::history;
use crate::diagnose::prelude::*;

/// How many workloads behind the server are looked at, the nearest first.
const MOST_BEHIND: usize = 4;

/// Puts `found` down to the server, or to whichever workload behind it was just changed: a proxy that waits logs nothing.
pub async fn blame(
    cx: &ContainerContext<'_>,
    dependency: &Dependency,
    found: Diagnosis,
) -> Diagnosis {
    let unexplained = dependency.blame(found.clone().suspecting([Suspect::Code, Suspect::Input]));
    let Some(server) = dependency.backend() else {
        return unexplained;
    };
    let around = Surroundings::of(cx).await;
    let mut chain = vec![server];
    for at in 0..MOST_BEHIND {
        let callees = chain
            .get(at)
            .map(|it| around.graph().callees(it))
            .unwrap_or_default();
        let new: Vec<_> = callees
            .into_iter()
            .filter(|it| !chain.contains(it) && *it != cx.workload.target)
            .collect();
        chain.extend(new);
    }
    chain.truncate(1 + MOST_BEHIND);

    let caller = cx.workload.target;
    let mut candidates = Vec::new();
    for workload in chain {
        let blamed = Diagnosis {
            site: site_of(workload),
            ..unexplained.clone()
        }
        .rooted_at(workload.clone());
        let throttled = Diagnosis {
            category: Category::ResourceLimit,
            proof: Proof::Likely,
            hypothesis: format!(
                "{workload} is throttled by its new CPU limit, so {caller} is no longer answered in time."
            ),
            suspects: vec![Suspect::Lowered("limits.cpu")],
            ..blamed.clone()
        };
        candidates.push(
            throttled
                .brief("throttled by its new CPU limit")
                .advising("Raise its CPU limit again."),
        );
        let behind = (workload != server)
            .then(|| format!("{server} waits for {workload}, which was just changed."));
        candidates.push(blamed.adding(behind));
    }
    let reviews: Vec<_> = candidates
        .iter()
        .map(|it| history::review(cx.inquiry, it))
        .collect();
    let changed = join_all(reviews)
        .await
        .iter()
        .position(|it| it.culprit.is_some());
    changed.map_or(unexplained, |at| candidates.swap_remove(at))
}
