//! A CronJob's runs fail.

use super::runs::Runs;
use crate::diagnose::prelude::*;

cause! {
    id: "failing-runs",
    on: Workload,
    about: "The latest run of a CronJob failed, or the current one is failing. That Job's own cause is given.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "CronJob")?;
    let runs = Runs::of(cx).await;
    for job in runs.failed.iter().chain(&runs.active) {
        let run = job.target();
        let found = cx.inquiry.follow(&run).await;
        if let Some(mut cause) =
            found.filter(|cause| cause.proof >= Proof::Plausible || runs.failed.is_some())
        {
            // A run is made from the CronJob, which is what has to change.
            cause.root.take_if(|root| *root == run);
            cause.traced.retain(|hop| *hop != run);
            if cause.site.workload.as_ref() == Some(&run) {
                cause.site.workload = Some(cx.target.clone());
            }
            return Some(cause.opening_with(format!("The runs of {} fail:", cx.target)));
        }
    }
    require(runs.failed.is_some() || cx.inquiry.is_reported(&[IncidentKind::JobFailed]))?;
    let hypothesis = format!(
        "The last run of {} failed, and nothing that is left of it shows why.",
        cx.target
    );
    let warning = cx
        .events
        .iter()
        .rfind(|event| or_empty(&event.type_) == "Warning");
    Some(
        Diagnosis::new(Category::Unknown, Proof::Guess, hypothesis)
            .citing([
                warning.map(|event| cx.cite_event(event)),
                Some(cx.cite(Field::Summary)),
            ])
            .advising(
                "Set restartPolicy Never, which keeps failed pods, and wait for the next run.",
            ),
    )
}
