//! Which incidents are due to be diagnosed or planned for, and when to try again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::diagnosis::Job;
use super::observation::Neighbours;
use super::runtime::ClusterRuntime;
use super::{diagnosis, lifecycle, opinion};
use crate::incident::{ActionState, Incident, IncidentId, IncidentKind, Origin, Signal};
use crate::tools::Toolbox;

/// The least time between two diagnoses of one incident that nobody asked for. It doubles with each retry.
const REST: Duration = Duration::from_secs(20);
const LONGEST_REST: Duration = Duration::from_mins(10);
const RETRIES_UNEXPLAINED: u32 = 5;
/// A root that shows nothing itself cannot show that it was fixed, so its victims are asked again.
const ASK_VICTIMS_EVERY: Duration = Duration::from_mins(2);

/// One cause, as a pass saw it.
pub struct CauseGroup {
    pub root: Arc<Incident>,
    /// What the root shows itself.
    pub own: Option<Signal>,
    pub victims: Vec<Arc<Incident>>,
}

impl CauseGroup {
    pub fn incidents(&self) -> impl Iterator<Item = &Arc<Incident>> {
        std::iter::once(&self.root).chain(&self.victims)
    }
}

#[derive(Default)]
pub struct Schedule {
    /// Everything is diagnosed once, whatever the store holds, and nothing twice for the same reason.
    afresh: bool,
    /// Shared by all its passes. The running engine has new ones for each.
    tools: Option<Toolbox>,
    /// For the model.
    hint: Option<String>,
    only_plan: Option<IncidentId>,
    attempts: HashMap<IncidentId, Attempt>,
    planned: HashSet<IncidentId>,
}

struct Attempt {
    at: Instant,
    /// What it had heard from the rest of its group.
    news: Option<String>,
    /// How many retries there have been in a row.
    retries: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    New,
    /// Nothing has changed, but the last diagnosis was partial or explained nothing.
    Retry,
}

impl Schedule {
    pub fn afresh(tools: Toolbox, hint: Option<&str>) -> Self {
        Self {
            afresh: true,
            tools: Some(tools),
            hint: hint.map(str::to_owned),
            ..Self::default()
        }
    }

    /// Other incidents are still diagnosed, but get no proposal and cost no model's time.
    pub fn plan_only_for(&mut self, id: IncidentId) {
        self.only_plan = Some(id);
    }

    /// Says whether any work was started, or is still under way.
    pub fn start_due(
        &mut self,
        runtime: &Arc<ClusterRuntime>,
        seen: Vec<CauseGroup>,
        neighbours: &Neighbours,
    ) -> bool {
        if !self.afresh {
            let ids: HashSet<_> = seen
                .iter()
                .flat_map(CauseGroup::incidents)
                .map(|incident| incident.id)
                .collect();
            self.attempts
                .retain(|id, attempt| ids.contains(id) || attempt.at.elapsed() < REST);
            self.planned.retain(|id| ids.contains(id));
        }
        let tools = self
            .tools
            .clone()
            .unwrap_or_else(|| runtime.session.tools.sharing());
        let mut has_work = false;
        for seen in seen {
            has_work |= self.start_for(runtime, seen, &tools, neighbours);
        }
        has_work
    }

    /// Victims come first, then their root, then its plan.
    fn start_for(
        &mut self,
        runtime: &Arc<ClusterRuntime>,
        seen: CauseGroup,
        tools: &Toolbox,
        neighbours: &Neighbours,
    ) -> bool {
        let CauseGroup { root, own, victims } = seen;
        let is_shelved = root.ignored.is_some() || (root.dismissed && !self.afresh);
        if (is_shelved && !runtime.is_demanded(root.id)) || lifecycle::keeps_its_evidence(&root) {
            return false;
        }
        let diagnose = |incident: &Incident, own, victim, occasion| {
            *runtime.session.pass_reader.lock() = tools.reader().clone();
            let neighbours = neighbours.around(&incident.signal.target);
            let job = Job {
                id: incident.id,
                tools: tools.clone(),
                own,
                victim,
                neighbours,
                is_retry: occasion == Occasion::Retry,
            };
            runtime.work_on(job.id, move |runtime| async move {
                diagnosis::run(&runtime, job).await
            });
        };
        let mut is_waiting = runtime.work.is_busy(root.id);
        let news = news_for_victims(&root);
        for victim in victims
            .iter()
            .filter(|victim| !lifecycle::keeps_its_evidence(victim))
        {
            let is_old = self
                .attempts
                .get(&victim.id)
                .is_none_or(|last| last.at.elapsed() > ASK_VICTIMS_EVERY);
            if runtime.work.is_busy(victim.id) {
                is_waiting = true;
            } else if let Some(occasion) =
                self.take_turn(runtime, victim, news.clone(), root.only_victims && is_old)
            {
                diagnose(victim, Some(victim.signal.clone()), None, occasion);
                is_waiting = true;
            }
        }
        if is_waiting {
            return true;
        }

        let witness = diagnosis::best_victim(&root, &victims);
        let is_freed = root.investigated.is_empty() && root.rules.is_some();
        let news = diagnosis::news_from(&root, witness).or(is_freed.then(|| "freed".into()));
        if let Some(occasion) = self.take_turn(runtime, &root, news, has_lost_its_proposal(&root)) {
            diagnose(&root, own, witness.cloned(), occasion);
            return true;
        }
        // It may have been diagnosed before a model was named.
        let lacks_model = runtime.session.model.is_some()
            && root.model.is_none()
            && !self.planned.contains(&root.id);
        let is_due = (root.unplanned || lacks_model)
            && !root.investigated.is_empty()
            && self.only_plan.is_none_or(|id| id == root.id);
        if is_due {
            let (id, hint) = (root.id, self.hint.clone());
            self.planned.insert(id);
            runtime.work_on(id, move |runtime| async move {
                opinion::plan(&runtime.session, id, hint.as_deref()).await
            });
        }
        is_due
    }

    /// Why to diagnose it now, if it is due. That then counts as an attempt.
    fn take_turn(
        &mut self,
        runtime: &ClusterRuntime,
        incident: &Incident,
        news: Option<String>,
        is_doubted: bool,
    ) -> Option<Occasion> {
        let last = self.attempts.get(&incident.id);
        let is_partial = !incident.partial.is_empty();
        let has_changed = is_doubted || incident.investigated != lifecycle::basis(incident);
        let is_worth_retrying = |last: &Attempt| {
            // Logs, measures and neighbours' failures often show some minutes after the first symptom.
            let may_clear_up = last.retries < RETRIES_UNEXPLAINED
                && match incident.signal.kind {
                    IncidentKind::Requested => false,
                    IncidentKind::Alert => incident.current_actions().next().is_none(),
                    _ => !diagnosis::is_explained(incident),
                };
            (is_partial || may_clear_up)
                && last.at.elapsed()
                    >= REST
                        .saturating_mul(1 << last.retries.min(8))
                        .min(LONGEST_REST)
        };
        let occasion = match last {
            _ if runtime.take_demand(incident.id) => Occasion::New,
            None if self.afresh || has_changed || news.is_some() => Occasion::New,
            None if is_partial || !diagnosis::is_explained(incident) => Occasion::Retry,
            Some(last) if news.is_some() && news != last.news => Occasion::New,
            Some(last) if !self.afresh && has_changed && last.at.elapsed() >= REST => Occasion::New,
            Some(last) if !self.afresh && is_worth_retrying(last) => Occasion::Retry,
            _ => return None,
        };
        let retries = last
            .filter(|_| occasion == Occasion::Retry)
            .map_or(0, |last| last.retries + 1);
        self.attempts.insert(
            incident.id,
            Attempt {
                at: Instant::now(),
                news,
                retries,
            },
        );
        Some(occasion)
    }
}

/// A fix of the root has failed, or the root has recovered and they have not.
fn news_for_victims(root: &Incident) -> Option<String> {
    let failures = lifecycle::failed_actions(root);
    let has_recovered =
        root.only_victims && root.rules.is_some() && root.diagnosed_through.is_none();
    (failures > 0 || has_recovered).then(|| format!("{failures} {has_recovered}"))
}

/// The rules' proposal lapsed undecided, or names a pod that no longer fails.
fn has_lost_its_proposal(incident: &Incident) -> bool {
    let Some(last) = incident
        .current_actions()
        .rfind(|action| action.origin == Origin::Rules)
    else {
        return false;
    };
    let (target, pods) = (&last.proposal.target, &incident.signal.pods);
    let is_still_planned = incident.parent.is_none()
        && incident
            .rules
            .iter()
            .flat_map(|rules| &rules.plan.proposals)
            .any(|planned| planned.asks_for(&last.proposal));
    let was_replaced = incident
        .actions
        .last()
        .is_some_and(|newest| newest.id != last.id && newest.state != ActionState::Expired);
    let lists_every_pod = !pods.is_empty() && pods.len() >= incident.signal.impact.failing as usize;
    match last.state {
        ActionState::Expired => is_still_planned && !was_replaced,
        ActionState::Proposed => {
            target.kind == "Pod" && lists_every_pod && !pods.contains(&target.name)
        }
        _ => false,
    }
}
