//! A rollout was paused half way.

use crate::diagnose::prelude::*;

cause! {
    id: "rollout-paused",
    on: Workload,
    about: "A rollout is paused before all its pods were updated.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let (updated, desired) = (cx.object.state.updated, cx.object.desired()?);
    require(cx.object.state.paused && updated < desired && cx.failing_pod().is_none())?;
    Some(
        Diagnosis::new(
            Category::Config,
            Proof::Strong,
            format!(
                "The rollout of {} is paused, with {updated} of {desired} pods updated.",
                cx.target
            ),
        )
        .brief("its rollout is paused")
        .explaining(&[Source::Status])
        .citing([cx.cite(Field::Path("spec.paused"))])
        .advising("Resume it with kubectl rollout resume, if the pause is over."),
    )
}
