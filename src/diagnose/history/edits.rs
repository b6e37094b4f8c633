//! Changes that are no rollout: to the object that a diagnosis blames, or to a ConfigMap that its workload uses.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::suspects::{self, Fit};
use super::{Blamed, Culprit, onset};
use crate::actions::{RevertChange, ScaleWorkload};
use crate::diagnose::StepResult;
use crate::diagnose::diagnosis::{Cure, Diagnosis};
use crate::diagnose::inquiry::Inquiry;
use crate::history::words;
use crate::incident::{Change, Changes, ObjectChange, Target};
use crate::k8s::{FieldChange, fields};
use crate::text;
use crate::wording;

/// An older edit is how things are meant to be.
const OLDEST: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A failure that begins within this long of a change may be its doing, though nothing names it.
pub const SOON: SignedDuration = SignedDuration::from_mins(10);
/// An onset is known no better than this.
pub const SLACK: SignedDuration = SignedDuration::from_secs(30);

const ONE_INSTALLATION: SignedDuration = SignedDuration::from_secs(5);

pub struct Mounted {
    pub culprit: Culprit,
    /// The failure names what was changed.
    pub is_named: bool,
}

/// The changes that still stand, newest first, each with those of its fields that do.
pub(super) fn standing<'a>(
    inquiry: &Inquiry<'_>,
    seen: &'a StepResult<Changes>,
) -> Vec<Blamed<'a>> {
    let all = seen.value().map_or(&[][..], |found| &found.changes);
    let mut standing = Vec::new();
    for (index, change) in all.iter().enumerate() {
        let (newer, older) = all.split_at(index);
        let on_it = |changes: &'a [ObjectChange]| {
            changes
                .iter()
                .filter(|other| other.target == change.target)
                .flat_map(|other| &other.fields)
        };
        let is_overwritten = |field: &FieldChange| {
            on_it(newer).any(|later| later.path == field.path || later.path.is_empty())
        };
        // Whoever put a value back was mending something.
        let is_undoing = |field: &FieldChange| {
            let undone = on_it(&older[1..]).find(|earlier| earlier.path == field.path);
            undone.is_some_and(|earlier| {
                earlier.before.is_some()
                    && earlier.before == field.after
                    && field.before != field.after
            }) && onset(inquiry).is_some_and(|onset| onset < change.at)
        };
        let fields: Vec<_> = change
            .fields
            .iter()
            .filter(|field| !is_overwritten(field) && !is_undoing(field))
            .collect();
        let is_ours = inquiry.case.tried.iter().any(|action| {
            action.proposal.target == change.target
                && action
                    .executed_at
                    .is_some_and(|at| at.duration_since(change.at).abs() <= SLACK)
        });
        if !is_ours && !fields.is_empty() && inquiry.now().duration_since(change.at) <= OLDEST {
            standing.push(Blamed {
                seen,
                index,
                change,
                fields,
            });
        }
    }
    standing
}

/// The diagnosis says that this object is wrong, and a change made it so if it speaks of what was changed.
pub fn of_object(
    inquiry: &Inquiry<'_>,
    diagnosis: &Diagnosis,
    object: &Target,
    seen: &StepResult<Changes>,
    victim_created: Option<Timestamp>,
) -> Option<Culprit> {
    let said = suspects::said(diagnosis);
    let mut candidates = standing(inquiry, seen)
        .into_iter()
        .filter(|one| one.change.target == *object && diagnosis.is_explained());
    candidates.find_map(|mut one| {
        let change = one.change;
        one.fields.retain(|field| match field.path.as_str() {
            // What was installed with its victim was meant to be there, and never let it work.
            "" if change.is_creation() => {
                let came_later = victim_created
                    .is_some_and(|created| change.at.duration_since(created) > ONE_INSTALLATION);
                change.can_revert
                    && came_later
                    && object.kind != "HorizontalPodAutoscaler"
                    && began_soon_after(inquiry, change)
            }
            "" => true,
            "/spec/replicas" => is_stopped(field),
            "/spec/suspend" | "/spec/paused" | "/spec/unschedulable" => {
                field.after == Some(true.into())
            }
            path if path.starts_with("/spec/template/") => false,
            _ if object.kind == "NetworkPolicy" && began_soon_after(inquiry, change) => true,
            _ => {
                suspects::is_named(field, &said)
                    && (!change.is_before_unknown || began_soon_after(inquiry, change))
            }
        });
        (!one.fields.is_empty()).then(|| culprit(inquiry, &one))
    })
}

/// A ConfigMap that the workload uses, or its number of replicas.
pub fn of_mounts(
    inquiry: &Inquiry<'_>,
    diagnosis: &Diagnosis,
    workload: &Target,
    seen: &StepResult<Changes>,
) -> Option<Mounted> {
    let (said, all) = (suspects::said(diagnosis), &seen.value()?.changes);
    // A variable is read when its pod starts, which a rollout with the change, or just after it, makes happen.
    let is_loaded_by_rollout = |change: &ObjectChange| {
        let latest = all.iter().find(|other| {
            other.target == *workload
                && other
                    .fields
                    .iter()
                    .any(|field| field.path.starts_with("/spec/template/"))
        });
        latest.is_some_and(|rollout| {
            let is_for_it = rollout.fields.iter().any(words::is_checksum)
                || rollout
                    .fields
                    .iter()
                    .all(|field| field.path.contains("/template/metadata/"));
            is_for_it
                && (-SLACK..=SOON).contains(&rollout.at.duration_since(change.at))
                && !diagnosis.site.ran_well
        })
    };
    let rated = standing(inquiry, seen).into_iter().filter_map(|mut one| {
        let change = one.change;
        if change.target == *workload {
            one.fields.retain(|field| {
                is_stopped(field)
                    && diagnosis.is_explained()
                    && diagnosis.root.as_ref().is_none_or(|root| root == workload)
            });
            return (!one.fields.is_empty()).then_some((one, true));
        }
        let is_timely = began_soon_after(inquiry, change) || is_loaded_by_rollout(change);
        let is_later = onset(inquiry).is_some_and(|onset| change.at.duration_since(onset) > SOON);
        // What the diagnosis blames on something else is not this ConfigMap's doing, unless it sent the calls there.
        let is_own = diagnosis
            .root
            .as_ref()
            .is_none_or(|root| root == workload || *root == change.target);
        let fit = |field: &FieldChange| match suspects::fit(field, diagnosis) {
            _ if field.path.is_empty() => (change.is_deletion()
                && crate::logs::mentions(&said, &change.target.name))
            .then_some(Fit::Direct),
            _ if is_later || change.is_before_unknown && !is_timely => None,
            Some(Fit::Direct) => Some(Fit::Direct),
            _ if is_own
                && suspects::is_named(field, &said)
                && (is_timely || !diagnosis.suspects.is_empty()) =>
            {
                Some(Fit::Direct)
            }
            possible => {
                possible.filter(|_| is_timely && super::safety::lies_elsewhere(diagnosis).is_none())
            }
        };
        let best = one.fields.iter().filter_map(|field| fit(field)).max()?;
        one.fields.retain(|field| fit(field) == Some(best));
        Some((one, best == Fit::Direct))
    });
    let (one, is_named) = rated.min_by_key(|(_, is_named)| !is_named)?;
    let root = Some(one.change.target.clone()).filter(|changed| changed != workload);
    Some(Mounted {
        culprit: Culprit {
            root,
            ..culprit(inquiry, &one)
        },
        is_named,
    })
}

fn is_stopped(field: &FieldChange) -> bool {
    field.path == "/spec/replicas" && field.after == Some(0.into())
}

pub(super) fn began_soon_after(inquiry: &Inquiry<'_>, change: &ObjectChange) -> bool {
    let lag = onset(inquiry)
        .unwrap_or(inquiry.now())
        .duration_since(change.at);
    !change.is_undated && (-SLACK..=SOON).contains(&lag)
}

fn culprit(inquiry: &Inquiry<'_>, one: &Blamed) -> Culprit {
    let (change, target) = (one.change, &one.change.target);
    let ago = wording::span(
        inquiry
            .now()
            .duration_since(change.at)
            .try_into()
            .unwrap_or_default(),
    );
    let when = format!(
        "{}{ago} ago",
        if change.is_undated { "at most " } else { "" }
    );
    let by = Some(change.author())
        .filter(|author| !author.is_empty())
        .map(|author| format!(" by {author}"));
    let by = by.unwrap_or_default();
    let summary = match change.is_before_unknown {
        true => words::names(one.fields.iter().copied()),
        false => words::summary(one.fields.iter().copied()),
    };
    let began = match change.is_before_unknown {
        _ if change.is_creation() || change.is_deletion() => {
            format!("{target} was {summary} {when}{by}.")
        }
        true => format!("{target}, which holds {summary}, was last written {when}{by}."),
        false => format!("{target} was changed {when}{by}: {summary}."),
    };
    let action = match values_at_onset(inquiry, one) {
        Some(values) => Change::edit(&target.kind, values),
        None => taking_back(change),
    };
    let cure = action.map(|action| Cure {
        change: action,
        target: target.clone(),
        reason: format!("The failure began with a change that can be taken back. {began}"),
        predicted_effect: format!("{target} is as it was before, and the failure stops."),
    });
    let caution = match change.release.as_deref() {
        _ if cure.is_some() => None,
        Some(release) if let Some(name) = release.strip_prefix("Helm release ") => Some(format!(
            "What {target} held before is known only to Helm, and a rollback of its workload would not restore it: `helm rollback {} -n {}` does.",
            text::shell_word(name),
            text::shell_word(&target.namespace)
        )),
        _ if change.is_before_unknown => Some(format!(
            "What {target} held before is not known: restore it from where it is deployed from."
        )),
        _ => Some(format!(
            "Take that change to {target} back where it is deployed from."
        )),
    };
    Culprit {
        summary: format!("{target}: {summary}"),
        change: Some(change.clone()),
        evidence: one.evidence(),
        is_settings_only: true,
        began,
        cure,
        caution,
        ..Culprit::default()
    }
}

/// A change made after the failure began replaced a value that failed too, if another came before it. These are the
/// values from before them all.
fn values_at_onset(inquiry: &Inquiry<'_>, one: &Blamed) -> Option<Vec<(String, Value)>> {
    let onset = onset(inquiry).filter(|onset| one.change.at.duration_since(*onset) > SLACK)?;
    let older = one.seen.value()?.changes.get(one.index + 1..)?.iter();
    let older = older.filter(|other| {
        other.target == one.change.target
            && !other.is_before_unknown
            && onset.duration_since(other.at) <= SOON
    });
    let first = |field: &&FieldChange| {
        let mut earlier = older.clone().filter_map(|other| {
            Some((
                other.at,
                other
                    .fields
                    .iter()
                    .find(|it| it.path == field.path && !it.path.is_empty())?,
            ))
        });
        let (_, first) = earlier.find(|(at, _)| at.duration_since(onset) <= SLACK)?;
        Some((
            fields::label(&field.path),
            first.before.clone().unwrap_or_default(),
        ))
    };
    one.fields.iter().map(first).collect()
}

fn taking_back(change: &ObjectChange) -> Option<Change> {
    if let [replicas] = &change.fields[..]
        && is_stopped(replicas)
    {
        let replicas = replicas.before.as_ref()?.as_u64()?.try_into().ok()?;
        return Some(Change::ScaleWorkload(ScaleWorkload { replicas }));
    }
    let revert = Change::RevertChange(RevertChange { change: change.id });
    let is_whole_workload = change.is_deletion()
        && matches!(
            change.target.kind.as_str(),
            "Deployment" | "StatefulSet" | "DaemonSet" | "CronJob"
        );
    (change.can_revert
        && !is_whole_workload
        && revert
            .kind()
            .spec()
            .kinds
            .contains(&change.target.kind.as_str()))
    .then_some(revert)
}
