//! A rollout stands still, though no pod is failing.

use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG};
use crate::diagnose::objects::{condition, labels_text};
use crate::diagnose::patient::Workload;
use crate::incident::Category;
use crate::text::Json;

pub fn diagnose(workload: &Workload) -> Option<Diagnosis> {
    let (object, target) = (workload.object(), &workload.target);
    let desired = i64::try_from(workload.desired()?).ok()?;
    let updated = object
        .int("/status/updatedReplicas")
        .or(object.int("/status/updatedNumberScheduled"))
        .unwrap_or(0);
    let selector = object.at("/spec/template/spec/nodeSelector");
    let (diagnosis, needle) = if object.flag("/spec/paused") && updated < desired {
        let hypothesis =
            format!("The rollout of {target} is paused, with {updated} of {desired} pods updated.");
        (
            Diagnosis::new(Category::Config, STRONG, hypothesis)
                .advising("Resume it with kubectl rollout resume, if the pause is over."),
            "paused",
        )
    } else if condition(object, "Progressing").text("/reason") == "ProgressDeadlineExceeded" {
        let (deadline, settle) = (
            object.int("/spec/progressDeadlineSeconds").unwrap_or(600),
            object.int("/spec/minReadySeconds").unwrap_or(0),
        );
        let hypothesis = format!(
            "The rollout of {target} passed its progressDeadlineSeconds of {deadline} with {updated} of {desired} pods updated, though none is failing (minReadySeconds {settle})."
        );
        (
            Diagnosis::new(Category::Config, LIKELY, hypothesis)
                .advising("Allow the rollout more time, if its pods are only slow."),
            "ProgressDeadlineExceeded",
        )
    } else if target.kind == "DaemonSet" && desired == 0 && selector.is_object() {
        let hypothesis = format!(
            "{target} runs no pod: no node that it tolerates matches its nodeSelector {}.",
            labels_text(selector)
        );
        (
            Diagnosis::new(Category::Scheduling, LIKELY, hypothesis)
                .advising("Label a node or correct the selector, unless it is meant to be idle."),
            "selector",
        )
    } else {
        return None;
    };
    Some(diagnosis.citing([workload.seen.quote_item(Some(needle))]))
}
