//! The rules' diagnosis of one incident: of what its target shows, or as the victim that explains it best has it.

use std::sync::Arc;

use super::observation::Neighbours;
use super::runtime::ClusterRuntime;
use super::session::Session;
use super::work::AtWork;
use super::{Error, Event, Work, lifecycle};
use crate::cluster::Reader;
use crate::diagnose::{self, Case, Notebook};
use crate::diff;
use crate::incident::{
    ACTING_CONFIDENCE, Category, Incident, IncidentId, IncidentKind, Investigation, MomentKind,
    PreviewRisk, Signal, Step, Target,
};
use crate::tools::Toolbox;

/// An alert or an error is compared with this many other failures in its namespace.
const MOST_NEIGHBOURS: usize = 200;

pub struct Job {
    pub id: IncidentId,
    pub tools: Toolbox,
    /// What the target shows itself.
    pub own: Option<Signal>,
    /// The best of those that blame it.
    pub victim: Option<Arc<Incident>>,
    pub neighbours: Arc<[Signal]>,
    /// Only a better or different diagnosis then replaces the one that stands, so that the model is not asked again for nothing.
    pub is_retry: bool,
}

pub async fn run(runtime: &ClusterRuntime, job: Job) -> Result<(), Error> {
    let (
        session,
        Job {
            id,
            tools,
            own,
            victim,
            neighbours,
            is_retry,
        },
    ) = (&runtime.session, job);
    let at_work = AtWork::on(session, id);
    let _turn = session.rules_turns.acquire().await;
    at_work.say(Work::Rules);
    let incident = session.incident(id)?;
    let of_own = async {
        let own = own?;
        let mut case = case(session, &incident, sharpened(&incident, own));
        if Neighbours::matter_to(&case.signal) {
            let others = neighbours
                .iter()
                .filter(|other| other.target != case.signal.target);
            case.others = others.take(MOST_NEIGHBOURS).cloned().collect();
        }
        let notebook = notebook(session, tools.clone(), id, Vec::new());
        Some((
            diagnose::investigate(&case, &notebook).await,
            notebook.steps(),
        ))
    };
    let ahead = tools.head_start(&runtime.sources().watch.cache(), &incident.signal.target);
    let ((), of_own, risks) = tokio::join!(
        ahead,
        of_own,
        revision_risks(tools.reader(), &incident.signal.target)
    );
    let of_victim = victim
        .as_ref()
        .and_then(|victim| Some((victim, victim.rules.as_ref()?)));
    let (found, steps, through) = match (of_own, of_victim) {
        (Some((own, steps)), theirs)
            if theirs.is_none_or(|(_, theirs)| !beats(theirs, &own, incident.signal.kind)) =>
        {
            (own, steps, None)
        }
        (_, Some((victim, theirs))) => (theirs.clone(), victim.steps.clone(), Some(victim.id)),
        // Its victims blame it no more, so the next pass lets it go.
        _ => return Ok(()),
    };
    tracing::debug!(id, target = %incident.signal.target.qualified(), millis = found.usage.millis, "the rules concluded");

    session.incidents.refresh();
    let (basis, now) = (lifecycle::basis(&incident), session.cluster.now());
    session.incidents.change(id, |incident| {
        if lifecycle::keeps_its_evidence(incident) {
            return;
        }
        incident.partial.clone_from(&found.partial);
        let is_kept = incident.investigated == basis
            && lifecycle::current_diagnosis(incident).is_some_and(|standing| {
                is_blinder(&found, standing) || (is_retry && !says_more(&found, standing))
            });
        incident.investigated.clone_from(&basis);
        if is_kept {
            return;
        }
        note_conclusion(incident, &found, now);
        (incident.rules, incident.steps) = (Some(found.clone()), steps.clone());
        (incident.diagnosed_at, incident.diagnosed_through) =
            (Some(now.max(incident.opened_at)), through);
        incident.revision_risks.clone_from(&risks);
        // These quote the steps that were just replaced.
        (incident.model, incident.follow_ups) = (None, Vec::new());
        incident.unplanned = true;
    });
    Ok(())
}

/// A pod that flaps shows one symptom after another, and the incident has kept the most specific.
fn sharpened(incident: &Incident, own: Signal) -> Signal {
    let since = if incident.signal.dependents == own.dependents {
        incident.signal.since
    } else {
        own.since
    };
    Signal {
        kind: incident.signal.kind,
        since,
        ..own
    }
}

pub fn is_explained(incident: &Incident) -> bool {
    incident
        .rules
        .as_ref()
        .is_some_and(|found| confidence(found) >= ACTING_CONFIDENCE)
}

fn confidence(found: &Investigation) -> f64 {
    let primary = found
        .primary()
        .filter(|primary| primary.category != Category::Unknown && !found.found_nothing);
    primary.map_or(0.0, |primary| primary.confidence)
}

fn strength(found: &Investigation) -> (bool, bool, u32) {
    let confidence = confidence(found);
    (
        confidence >= ACTING_CONFIDENCE,
        !found.plan.proposals.is_empty(),
        (confidence * 100.0) as u32,
    )
}

/// Whether a victim's account of the root is better than the root's own.
/// A fault in its status that is explained goes deeper than any, and so does blame that it passes on.
fn beats(theirs: &Investigation, own: &Investigation, kind: IncidentKind) -> bool {
    let is_at_fault = kind.specificity() > IncidentKind::Alert.specificity()
        && confidence(own) >= ACTING_CONFIDENCE;
    !is_at_fault && own.root.is_none() && strength(theirs) > strength(own)
}

/// Whether `found` could read less than `standing` did, and has nothing better to show for it.
fn is_blinder(found: &Investigation, standing: &Investigation) -> bool {
    found.partial.len() > standing.partial.len()
        && !standing.found_nothing
        && strength(found) <= strength(standing)
}

fn says_more(found: &Investigation, standing: &Investigation) -> bool {
    strength(found) > strength(standing)
        || found.partial.len() < standing.partial.len()
        || (found.partial.len() == standing.partial.len()
            && (&found.cause, &found.root) != (&standing.cause, &standing.root))
}

/// Of the victims whose own diagnosis names the root, the one that explains it best. Among equals, the one that already does.
pub fn best_victim<'a>(root: &Incident, victims: &'a [Arc<Incident>]) -> Option<&'a Arc<Incident>> {
    let witnesses = victims.iter().rev().filter_map(|victim| {
        let found = lifecycle::current_diagnosis(victim)?;
        let rank = (strength(found), root.diagnosed_through == Some(victim.id));
        (found.root.as_ref() == Some(&root.signal.target)).then_some((rank, victim))
    });
    witnesses
        .max_by_key(|(rank, _)| *rank)
        .map(|(_, victim)| victim)
}

/// What that victim has to say, if the root's diagnosis should change for it.
pub fn news_from(root: &Incident, victim: Option<&Arc<Incident>>) -> Option<String> {
    let gist = |found: &Investigation| {
        let asked: Vec<_> = found
            .plan
            .proposals
            .iter()
            .map(|proposal| (&proposal.change, &proposal.target))
            .collect();
        format!("{} {:?} {asked:?}", found.cause, strength(found))
    };
    let theirs = victim.and_then(|victim| victim.rules.as_ref());
    let is_news = match (lifecycle::current_diagnosis(root), theirs) {
        (_, None) => root.diagnosed_through.is_some(),
        (None, Some(_)) => true,
        (Some(standing), Some(theirs)) if root.diagnosed_through.is_some() => {
            gist(theirs) != gist(standing)
        }
        (Some(own), Some(theirs)) => root.only_victims || beats(theirs, own, root.signal.kind),
    };
    is_news.then(|| theirs.map(gist).unwrap_or_default())
}

pub fn note_conclusion(incident: &mut Incident, found: &Investigation, now: jiff::Timestamp) {
    if let Some(change) = &found.last_change {
        incident.note(
            change.at,
            MomentKind::Change,
            format!("Revision {}: {}", change.revision, change.summary),
        );
    }
    if let Some(change) = found.change.as_ref().filter(|change| {
        found
            .last_change
            .as_ref()
            .is_none_or(|rollout| rollout.at != change.at)
    }) {
        incident.note(
            change.at,
            MomentKind::Change,
            format!("{}: {}", change.target, change.summary),
        );
    }
    let said = found.primary().map(|primary| {
        format!(
            "{} ({}): {}",
            found.investigator, primary.category, primary.hypothesis
        )
    });
    if let Some(said) =
        said.filter(|said| incident.moments.iter().all(|moment| moment.text != *said))
    {
        incident.note(now, MomentKind::Finding, said);
    }
}

/// What was tried on its cause counts as tried for a victim.
pub fn case(session: &Session, incident: &Incident, signal: Signal) -> Case {
    let cause = incident.parent.and_then(|id| session.incidents.get(id));
    let actions = cause
        .iter()
        .flat_map(|cause| &cause.actions)
        .chain(&incident.actions);
    Case {
        others: Vec::new(),
        signal,
        now: session.cluster.now(),
        context: session.cluster.context().to_owned(),
        scope: session.scope(),
        protected: session.settings.policy.protected_namespaces.clone(),
        tried: actions
            .filter(|action| action.decision.is_some())
            .cloned()
            .collect(),
    }
}

pub fn notebook(
    session: &Session,
    tools: Toolbox,
    id: IncidentId,
    inherited: Vec<Step>,
) -> Notebook {
    let listener = session.listener.clone();
    Notebook::new(tools, inherited, move |progress| {
        listener(Event::Progress(id, progress))
    })
}

/// What the diff engine makes of the target's latest rollout.
async fn revision_risks(reader: &Reader, target: &Target) -> Vec<PreviewRisk> {
    let risks = async {
        matches!(
            target.kind.as_str(),
            "Deployment" | "StatefulSet" | "DaemonSet"
        )
        .then_some(())?;
        let workload = reader
            .get(&target.kind, &target.namespace, &target.name)
            .await
            .ok()?;
        let revisions = reader.revisions(&workload).await.ok()?;
        let [old, new] = revisions.last_chunk()?.each_ref().map(|revision| {
            let mut then = workload.clone();
            *then.pointer_mut("/spec/template")? = revision.template.clone();
            Some(then)
        });
        Some(diff::compare_objects(&old?, &new?).preview_risks())
    };
    risks.await.unwrap_or_default()
}
