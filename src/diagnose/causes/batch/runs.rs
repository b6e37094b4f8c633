//! A CronJob's Jobs.

use crate::diagnose::prelude::*;
use crate::k8s::batch::Job;

#[derive(Default)]
pub struct Runs {
    /// The latest that has ended, if it failed.
    pub failed: Option<Job>,
    pub active: Option<Job>,
}

impl Runs {
    pub async fn of(cx: &WorkloadContext<'_>) -> Self {
        let namespace = &cx.target.namespace;
        let all = cx.inquiry.list::<Job>(namespace).await;
        let is_own = |job: &&Job| {
            job.controller()
                .is_some_and(|owner| owner.target(namespace) == *cx.target)
        };
        let latest = |has_ended: bool| {
            let own = all.items().iter().filter(is_own);
            let alike =
                own.filter(|job| (job.holds("Complete") || job.holds("Failed")) == has_ended);
            alike.max_by_key(|job| job.created()).cloned()
        };
        Self {
            failed: latest(true).filter(|job| job.holds("Failed")),
            active: latest(false),
        }
    }
}

/// The condition by which a Job has failed, or is about to.
pub fn failure(cx: &WorkloadContext<'_>) -> Option<k8s::Condition> {
    require(cx.target.kind == "Job")?;
    let kind = ["Failed", "FailureTarget"]
        .into_iter()
        .find(|kind| cx.object.holds(kind))?;
    cx.object.condition(kind)
}
