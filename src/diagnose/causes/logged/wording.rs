//! The sentences that these causes share.

use crate::actions::RolloutRestart;
pub use crate::diagnose::causes::containers::place::because;
use crate::diagnose::prelude::*;

/// The line's class, unless a program that failed only warned of it.
pub fn class_of(cx: &ErrorContext<'_>) -> Option<ErrorClass> {
    cx.line
        .class()
        .filter(|_| cx.is_serving() || cx.line.weight != Weight::Warning)
}

/// The server's own log dates the trouble best, and shows who takes what.
pub async fn explained_by(cx: &ErrorContext<'_>, server: &Target) -> Option<Diagnosis> {
    let found = cx
        .inquiry
        .follow(server)
        .await
        .filter(|it| !it.is_descriptive)?;
    Some(victim_of(cx, found, &cx.symptom(), cx.cite_line()))
}

/// The cause that was found deeper down, followed by what it does to this container.
pub fn victim_of(
    cx: &ContainerContext<'_>,
    deeper: Diagnosis,
    effect: &str,
    proof: impl Into<Option<Evidence>>,
) -> Diagnosis {
    let is_victim = deeper.root.as_ref() != Some(cx.workload.target);
    let mut found =
        deeper.adding(is_victim.then(|| format!("So {} {effect}.", cx.workload.target)));
    found.evidence.truncate(5);
    found.evidence.extend(proof.into());
    Diagnosis {
        // Where the fault is has been found, even if what it is has not.
        proof: found.proof.min(if found.is_descriptive {
            Proof::Likely
        } else {
            Proof::Strong
        }),
        is_descriptive: false,
        explains: None,
        ..found
    }
}

/// New pods for the whole workload, for a setting that every one of them read too early.
pub fn restart(cx: &ContainerContext<'_>, reason: &str) -> Option<Cure> {
    let target = cx.workload.target;
    require(
        ["Deployment", "StatefulSet", "DaemonSet"].contains(&target.kind.as_str())
            && cx.pod.data_at_stake().is_none(),
    )?;
    Some(Cure {
        change: Change::RolloutRestart(RolloutRestart {}),
        target: target.clone(),
        reason: reason.to_owned(),
        predicted_effect: "The new pods have the current value, and the error stops.".to_owned(),
    })
}
