//! A CronJob that is missed has been suspended.

use crate::actions::ResumeCronjob;
use crate::diagnose::prelude::*;
use crate::k8s::batch::CronJob;
use crate::wording;

cause! {
    id: "cronjob-suspended",
    on: Workload,
    about: "A CronJob starts no run because it is suspended. Resuming it is proposed only when an alert or a symptom shows that it is missed.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "CronJob")?;
    let cron: CronJob = k8s::typed(&cx.object.json)?;
    require(cron.spec.as_ref()?.suspend?)?;
    let last = cron.status.and_then(|status| status.last_schedule_time);
    let ago =
        last.map(|last| wording::span(cx.inquiry.now().duration_since(last.0).unsigned_abs()));
    let is_missed = cx
        .inquiry
        .is_reported(&[IncidentKind::Alert, IncidentKind::CronJobMissed]);
    let cure = is_missed.then(|| Cure {
        change: Change::ResumeCronjob(ResumeCronjob {}),
        target: cx.target.clone(),
        reason: "Its runs are missed, and the suspension is all that keeps them from starting."
            .to_owned(),
        predicted_effect: format!("{} starts its next run on schedule.", cx.target),
    });
    Some(
        Diagnosis::new(
            Category::Config,
            Proof::Strong,
            format!("{} starts no run, because it is suspended.", cx.target),
        )
        .brief("it is suspended")
        .descriptive_if(!is_missed)
        .adding(ago.map(|ago| format!("Its last run began {ago} ago.")))
        .citing([cx.cite(Field::Path("spec.suspend"))])
        .advising("Resume it, unless it was suspended on purpose.")
        .curing(cure),
    )
}
