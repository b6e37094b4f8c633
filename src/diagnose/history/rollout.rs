//! Whether a workload's rollout explains its failure, and which revision to return to.

use jiff::{SignedDuration, Timestamp};

use super::suspects::{self, Fit};
use super::{Blamed, Culprit, History, onset, safety};
use crate::actions::RevertChange;
use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::history::words;
use crate::incident::{Changes, ObjectChange, Rollout};
use crate::k8s::References;
use crate::k8s::core::Pod;
use crate::k8s::health::Health;
use crate::tools::{GetChanges, GetEvents, GetRolloutHistory, GetWorkload, ListPods, Revision};

/// How many earlier revisions are compared with the current one.
const REVISIONS_BACK: usize = 4;
/// A revision that served for longer than this before the failure is not blamed merely for being new code or input.
const PROVEN_WHILE_READY: SignedDuration = SignedDuration::from_mins(30);
const PROVEN_WHILE_FAILING: SignedDuration = SignedDuration::from_hours(24);

/// How an earlier revision has fared.
#[derive(PartialEq)]
enum Record {
    Serving,
    Failed,
    Unknown,
}

pub async fn review(
    inquiry: &Inquiry<'_>,
    diagnosis: &Diagnosis,
    target: &Target,
    changes: &StepResult<Changes>,
) -> History {
    if !matches!(
        target.kind.as_str(),
        "Deployment" | "StatefulSet" | "DaemonSet" | "Rollout"
    ) {
        return History::default();
    }
    let (revisions, workload, pods, events) = tokio::join!(
        inquiry.ask(GetRolloutHistory::of(target)),
        inquiry.ask(GetWorkload::of(target)),
        inquiry.ask(ListPods::of(target)),
        inquiry.ask(GetEvents::of(target)),
    );
    let (Some(mut cx), [earlier @ .., current]) = (
        WorkloadContext::new(inquiry, &workload, &pods, &events),
        revisions.items(),
    ) else {
        return History::default();
    };
    cx.target = target;
    let rollouts = changes.value().into_iter().flat_map(|found| &found.changes);
    let Some(latest) = rollouts
        .filter(|one| one.target == *target)
        .find(|one| one.revisions.is_some_and(|(_, to)| to == current.number))
    else {
        let only = earlier
            .is_empty()
            .then(|| "A bad rollout: there is only one revision.".to_owned());
        return History {
            ruled_out: only.into_iter().collect(),
            ..History::default()
        };
    };
    let site = &diagnosis.site;
    let verdict = if !current.name.ends_with(&site.revision_hash) {
        Err("the failing pod is of an earlier revision")
    } else if site.ran_well {
        Err("the pod ran well on it at first")
    } else {
        culprit(&cx, diagnosis, changes, latest, (earlier, current)).await
    };
    let acquittal = verdict.as_ref().err().filter(|_| diagnosis.is_explained());
    History {
        ruled_out: Vec::from_iter(acquittal.map(|why| {
            format!(
                "A bad rollout: revision {} changed {}, and {why}.",
                current.number, latest.summary
            )
        })),
        last_change: Some(Rollout {
            at: latest.at,
            revision: current.number,
            summary: latest.summary.clone(),
        }),
        culprit: verdict.ok(),
    }
}

/// Looks first at a revision that still serves. Then goes back, past those that failed too or that differ in nothing
/// that matters, such as a restart. The error says why the rollout is not to blame.
async fn culprit(
    cx: &WorkloadContext<'_>,
    diagnosis: &Diagnosis,
    changes: &StepResult<Changes>,
    latest: &ObjectChange,
    (earlier, current): (&[Revision], &Revision),
) -> Result<Culprit, &'static str> {
    let serving = earlier
        .iter()
        .rfind(|revision| record(cx, revision) == Record::Serving);
    let others = earlier
        .iter()
        .rev()
        .take(REVISIONS_BACK)
        .filter(|revision| record(cx, revision) != Record::Failed);
    for good in serving.into_iter().chain(others) {
        let is_from_good = |one: &ObjectChange| {
            one.target == *cx.target && one.revisions == Some((good.number, current.number))
        };
        let seen = match is_from_good(latest) {
            true => changes.clone(),
            false => {
                cx.inquiry
                    .ask(GetChanges::between(cx.target, good.number, current.number))
                    .await
            }
        };
        let all = seen
            .value()
            .into_iter()
            .flat_map(|found| found.changes.iter().enumerate());
        let (index, change) = { all }
            .find(|(_, one)| is_from_good(one))
            .ok_or("the revisions could not be compared")?;
        let mut blamed = Blamed {
            seen: &seen,
            index,
            change,
            fields: change.fields.iter().collect(),
        };
        let fit = change
            .fields
            .iter()
            .filter_map(|field| suspects::fit(field, diagnosis))
            .max();
        let is_configured_apart = change.fields.iter().any(words::is_checksum)
            && diagnosis.suspects.contains(&Suspect::Input);
        if fit.is_none() && !is_configured_apart {
            match change
                .fields
                .iter()
                .all(|field| field.path.contains("/template/metadata/"))
            {
                true => continue,
                false => break,
            }
        }
        if fit != Some(Fit::Direct) {
            safety::lies_elsewhere(diagnosis).map_or(Ok(()), Err)?;
            if serving.is_none() && is_proven(cx, current, latest.at) {
                return Err("it served well for long after that");
            }
        }
        blamed.fields.retain(|field| match fit {
            Some(_) => suspects::fit(field, diagnosis).is_some(),
            None => words::is_checksum(field),
        });
        let summary = words::summary(blamed.fields.iter().copied());
        let culprit = Culprit {
            began: format!(
                "It began with the rollout after revision {}, which changed {summary}.",
                good.number
            ),
            change: Some(if is_from_good(latest) {
                latest.clone()
            } else {
                dated(change, latest)
            }),
            evidence: blamed.evidence(),
            is_settings_only: !blamed.fields.iter().any(|field| suspects::is_code(field)),
            summary,
            ..Culprit::default()
        };
        return Ok(match fit {
            None => pointing_at_configuration(cx, &blamed, culprit),
            Some(_) => match safety::objection(cx, &blamed, good, current).await {
                Some((caution, proof)) => Culprit {
                    caution: Some(caution),
                    evidence: culprit.evidence.iter().cloned().chain(proof).collect(),
                    ..culprit
                },
                None => Culprit {
                    cure: rollback(cx.target, change, good.number, &culprit.summary),
                    ..culprit
                },
            },
        });
    }
    Err("that does not explain this failure")
}

/// Several rollouts as one change, which the last of them dates.
fn dated(whole: &ObjectChange, latest: &ObjectChange) -> ObjectChange {
    ObjectChange {
        at: latest.at,
        is_undated: latest.is_undated,
        ..whole.clone()
    }
}

/// A checksum only makes new pods read what was changed elsewhere, so the old template would read the same.
fn pointing_at_configuration(
    cx: &WorkloadContext<'_>,
    blamed: &Blamed,
    culprit: Culprit,
) -> Culprit {
    let is_of_secret = blamed
        .fields
        .iter()
        .all(|field| field.path.to_lowercase().contains("secret"));
    let kind = if is_of_secret { "Secret" } else { "ConfigMap" };
    let mounts = cx
        .template()
        .map(|spec| References::of(spec).mounts)
        .unwrap_or_default();
    let mut holders: Vec<Target> = mounts
        .iter()
        .filter(|mount| mount.kind == kind)
        .map(|mount| Target::new(&cx.target.namespace, kind, &mount.name))
        .collect();
    holders.dedup();
    let place = if holders.is_empty() {
        format!("a {kind}")
    } else {
        listed(&holders)
    };
    Culprit {
        began: format!(
            "{} That is a checksum, so what was changed is in {place}.",
            culprit.began
        ),
        caution: Some(format!(
            "A rollback of {} would leave {place} as it is: restore that from where it is deployed from.",
            cx.target
        )),
        root: holders
            .pop()
            .filter(|_| holders.is_empty() && !is_of_secret),
        ..culprit
    }
}

fn rollback(target: &Target, change: &ObjectChange, good: i64, summary: &str) -> Option<Cure> {
    let revert = || {
        change
            .can_revert
            .then_some(Change::RevertChange(RevertChange { change: change.id }))
    };
    Some(Cure {
        change: Change::rollback(&target.kind, Some(good)).or_else(revert)?,
        target: target.clone(),
        reason: format!(
            "The failure began with a change to {summary}, which revision {good} does not have."
        ),
        predicted_effect: format!(
            "Every pod of {target} runs the template of revision {good}, is Ready and stays so."
        ),
    })
}

pub(super) fn is_of(pod: &Pod, revision: &Revision) -> bool {
    !pod.is_deleted()
        && !revision_hash(pod).is_empty()
        && revision.name.ends_with(revision_hash(pod))
}

fn is_proven(cx: &WorkloadContext<'_>, current: &Revision, rolled_out: Timestamp) -> bool {
    let failing = cx
        .judged()
        .filter(|(pod, health)| is_of(pod, current) && !health.is_healthy());
    let onset = onset(cx.inquiry).unwrap_or(cx.inquiry.now());
    match failing.map(|(pod, _)| pod.created()).min() {
        Some(created) => created.is_some_and(|created| {
            created.min(onset).duration_since(rolled_out) > PROVEN_WHILE_FAILING
        }),
        None => onset.duration_since(rolled_out) > PROVEN_WHILE_READY,
    }
}

/// By its pods, or by their events once they are gone.
fn record(cx: &WorkloadContext<'_>, revision: &Revision) -> Record {
    let mut pods = cx
        .judged()
        .filter(|(pod, _)| is_of(pod, revision))
        .peekable();
    if pods.peek().is_some() {
        return if pods.any(|(_, health)| *health == Health::Healthy) {
            Record::Serving
        } else {
            Record::Failed
        };
    }
    let happened = |reason: &str| {
        cx.events.iter().any(|event| {
            let parent = or_empty(&event.involved_object.name).rsplit_once('-');
            or_empty(&event.reason) == reason
                && parent.is_some_and(|(parent, _)| parent == revision.name)
        })
    };
    // Only a container that is running is killed, so one that was not was still backing off when it was replaced.
    if happened("Failed") && !happened("Started") || happened("BackOff") && !happened("Killing") {
        Record::Failed
    } else {
        Record::Unknown
    }
}
