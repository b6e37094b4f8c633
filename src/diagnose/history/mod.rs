//! The change that best explains a diagnosis, and whether it can safely be taken back.

mod edits;
mod rollout;
mod safety;
pub mod suspects;

use jiff::Timestamp;

use super::StepResult;
use super::context::Container;
use super::diagnosis::{Cure, Diagnosis};
use super::inquiry::Inquiry;
use crate::actions::RolloutRestart;
use crate::history::words;
use crate::incident::{
    Change, Changes, Evidence, IncidentKind, ObjectChange, PlanStep, Rollout, Target,
};
use crate::k8s::core::Pod;
use crate::k8s::{FieldChange, Role, items};
use crate::tools::{Field, GetChanges, ListPods};

const MOST_QUOTES: usize = 3;

#[derive(Default)]
pub struct History {
    pub last_change: Option<Rollout>,
    pub culprit: Option<Culprit>,
    pub ruled_out: Vec<String>,
}

/// The change with which the failure began.
#[derive(Default)]
pub struct Culprit {
    /// When it began, as a sentence.
    pub began: String,
    pub change: Option<ObjectChange>,
    /// Set when the bad value lives in another object than the diagnosis named.
    pub root: Option<Target>,
    /// Taking it back. None where that is unsafe, or would not help.
    pub cure: Option<Cure>,
    /// The rest of that, where one upgrade changed several objects.
    pub then: Vec<PlanStep>,
    /// Why it is not taken back, as a sentence.
    pub caution: Option<String>,
    pub summary: String,
    pub evidence: Vec<Evidence>,
    /// Neither the image nor the command is among what changed.
    pub is_settings_only: bool,
}

impl Culprit {
    /// Whether it is no rollout.
    pub fn is_edit(&self) -> bool {
        self.change
            .as_ref()
            .is_some_and(|change| change.revisions.is_none())
    }

    /// When it began, unless `said` already tells of the change.
    pub fn news(&self, said: &str) -> Option<&str> {
        let is_told = self
            .change
            .as_ref()
            .is_some_and(|change| said.contains(&format!("was changed: {}", change.summary)));
        (!is_told).then_some(&self.began)
    }
}

/// One change of a step's result, with the fields that it is blamed for.
struct Blamed<'a> {
    seen: &'a StepResult<Changes>,
    index: usize,
    change: &'a ObjectChange,
    fields: Vec<&'a FieldChange>,
}

impl Blamed<'_> {
    fn evidence(&self) -> Vec<Evidence> {
        let fields = self.fields.iter().filter(|field| !field.path.is_empty());
        let fields = fields
            .take(MOST_QUOTES)
            .map(|field| Field::Changed(self.index, &field.path));
        // A rollout's time is in the summary, and an edit's only here.
        let dated = self
            .change
            .revisions
            .is_none()
            .then_some(Field::Item(self.index));
        let one_field = self.change.fields.len() == 1 && dated.is_some();
        dated
            .into_iter()
            .chain(fields.filter(|_| !one_field))
            .map(|field| self.seen.cite(field))
            .collect()
    }
}

/// When the failure was first seen. An object that was only asked about has no such time.
pub fn onset(inquiry: &Inquiry<'_>) -> Option<Timestamp> {
    let signal = &inquiry.case.signal;
    let of_symptoms = signal
        .symptoms
        .iter()
        .filter(|one| one.kind != IncidentKind::Requested)
        .map(|one| one.onset);
    of_symptoms
        .min()
        .or((signal.kind != IncidentKind::Requested).then_some(signal.since))
}

pub async fn review(inquiry: &Inquiry<'_>, diagnosis: &Diagnosis) -> History {
    let workload = diagnosis.site.workload.as_ref();
    let object = diagnosis.root.as_ref().unwrap_or(&inquiry.subject);
    let object = Some(object).filter(|object| {
        Some(*object) != workload && !matches!(object.kind.as_str(), "Alert" | "Secret" | "Pod")
    });
    let changes = async |target: Option<&Target>| Some(inquiry.ask(GetChanges::of(target?)).await);
    let (of_workload, of_object) = tokio::join!(changes(workload), changes(object));

    let mut history = History::default();
    if let (Some(workload), Some(seen)) = (workload, &of_workload) {
        history = rollout::review(inquiry, diagnosis, workload, seen).await;
    }
    let rolled_out = history.culprit.take();
    let mut own = of_workload
        .iter()
        .filter_map(StepResult::value)
        .flat_map(|found| &found.changes);
    let created = own
        .find(|change| Some(&change.target) == workload && change.is_creation())
        .map(|change| change.at);
    let of_object = object
        .zip(of_object.as_ref())
        .and_then(|(object, seen)| edits::of_object(inquiry, diagnosis, object, seen, created));
    let of_mounts = workload
        .zip(of_workload.as_ref())
        .and_then(|(workload, seen)| edits::of_mounts(inquiry, diagnosis, workload, seen));
    history.culprit = match (rolled_out, of_object, of_mounts) {
        // One upgrade changed both, and half of it taken back is a state that never ran.
        (Some(rollout), _, Some(mount))
            if rollout.cure.is_some() && is_one_change(&rollout, &mount.culprit) =>
        {
            Some(together(rollout, mount))
        }
        (_, _, Some(mount)) if mount.is_named => Some(mount.culprit),
        (Some(rollout), Some(edit), _) if time(&edit) > time(&rollout) => Some(edit),
        (Some(rollout), _, Some(mount))
            if rollout.root.is_some() || time(&mount.culprit) > time(&rollout) =>
        {
            Some(mount.culprit)
        }
        (rollout, edit, mount) => rollout.or(edit).or(mount.map(|mount| mount.culprit)),
    };
    if let Some(culprit) = &mut history.culprit {
        history.ruled_out.clear();
        let reload = reloading(inquiry, workload, culprit).await;
        culprit.then.extend(reload);
    }
    history
}

/// Pods older than a ConfigMap's change took it from a mounted file, which the kubelet may take minutes to refresh
/// again. New pods read it at once, where nothing is lost with the old ones.
async fn reloading(
    inquiry: &Inquiry<'_>,
    workload: Option<&Target>,
    culprit: &Culprit,
) -> Option<PlanStep> {
    let workload = workload.filter(|it| {
        it.kind == "Deployment" && culprit.cure.is_some() && culprit.then.is_empty()
    })?;
    let change = culprit
        .change
        .as_ref()
        .filter(|it| it.target.kind == "ConfigMap" && !it.is_deletion())?;
    let pods = inquiry.ask(ListPods::of(workload)).await;
    let is_older = |pod: &Pod| {
        Container::all_of(pod)
            .filter(|one| one.role != Role::Init)
            .all(|one| one.running_since().is_some_and(|since| since < change.at))
    };
    let reads_it_and_keeps_nothing = |pod: &Pod| {
        let mut volumes = pod.spec.iter().flat_map(|spec| items(&spec.volumes));
        volumes.clone().all(|volume| volume.empty_dir.is_none())
            && volumes.any(|volume| {
                volume
                    .config_map
                    .as_ref()
                    .is_some_and(|map| map.name == change.target.name)
            })
    };
    let is_needed = !pods.items().is_empty()
        && pods
            .items()
            .iter()
            .all(|pod| is_older(pod) && reads_it_and_keeps_nothing(pod));
    is_needed.then(|| PlanStep {
        change: Change::RolloutRestart(RolloutRestart {}),
        target: workload.clone(),
    })
}

fn time(culprit: &Culprit) -> Option<Timestamp> {
    Some(culprit.change.as_ref()?.at)
}

fn is_one_change(one: &Culprit, other: &Culprit) -> bool {
    let both = one.change.as_ref().zip(other.change.as_ref());
    both.is_some_and(|(one, other)| one.id == other.id && one.id != 0)
}

fn together(rollout: Culprit, mount: edits::Mounted) -> Culprit {
    let (is_named, mount) = (mount.is_named, mount.culprit);
    let step = |cure: &Cure| PlanStep {
        change: cure.change.clone(),
        target: cure.target.clone(),
    };
    match (&mount.cure, is_named) {
        (Some(_), true) => Culprit {
            then: rollout.cure.iter().map(step).collect(),
            ..mount
        },
        (Some(revert), false) => Culprit {
            then: vec![step(revert)],
            ..rollout
        },
        (None, true) => mount,
        (None, false) if rollout.is_settings_only => Culprit {
            cure: None,
            caution: mount.caution,
            ..rollout
        },
        (None, false) => rollout,
    }
}

/// A change that could have broken something, made just before a failure began.
pub struct Suspected<'a> {
    pub change: &'a ObjectChange,
    pub summary: String,
    pub evidence: Vec<Evidence>,
    /// The failure's own words name what was changed.
    pub is_named: bool,
    pub is_code: bool,
}

pub fn just_before<'a>(
    inquiry: &Inquiry<'_>,
    seen: &'a StepResult<Changes>,
    onset: Timestamp,
    said: &str,
) -> Vec<Suspected<'a>> {
    let suspected = |mut one: Blamed<'a>| {
        let change = one.change;
        let is_wiring = change.target.kind == "Service";
        one.fields.retain(|field| {
            suspects::is_behaviour(field) || is_wiring && field.path.starts_with("/spec/")
        });
        let is_timely = (-edits::SLACK..=edits::SOON).contains(&onset.duration_since(change.at))
            && !change.is_undated;
        (is_timely && !change.is_creation() && !one.fields.is_empty()).then(|| Suspected {
            change,
            summary: if change.is_before_unknown {
                change.summary.clone()
            } else {
                words::summary(one.fields.iter().copied())
            },
            evidence: one.evidence(),
            is_named: one
                .fields
                .iter()
                .any(|field| suspects::is_named(field, said)),
            is_code: one.fields.iter().any(|field| suspects::is_code(field)),
        })
    };
    edits::standing(inquiry, seen)
        .into_iter()
        .filter_map(suspected)
        .collect()
}
