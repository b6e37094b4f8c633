//! The sentences that these causes share.

use crate::diagnose::prelude::*;

/// `Container app of Deployment/web exits with code 1 because WHY: “the error”.`
pub fn because(cx: &ErrorContext<'_>, category: Category, proof: Proof, why: &str) -> Diagnosis {
    let said = quoted(&cx.line.message);
    let hypothesis = format!("{} {} because {why}: {said}.", cx.who(), cx.symptom());
    Diagnosis::new(category, proof, hypothesis).citing([cx.cite_line()])
}

/// The line's class, unless a program that failed only warned of it.
pub fn class_of(cx: &ErrorContext<'_>) -> Option<ErrorClass> {
    cx.line
        .class()
        .filter(|_| cx.is_serving() || cx.line.weight != Weight::Warning)
}

/// The cause that was found deeper down, followed by what it does to this container.
pub fn victim_of(
    cx: &ContainerContext<'_>,
    deeper: Diagnosis,
    effect: &str,
    proof: impl Into<Option<Evidence>>,
) -> Diagnosis {
    let mut found = deeper.adding(Some(format!("So {} {effect}.", cx.workload.target)));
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
