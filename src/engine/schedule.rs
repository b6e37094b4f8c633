//! Which incidents are due to be diagnosed or planned for, and when to try again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::observation::Neighbours;
use super::runtime::ClusterRuntime;
use super::{diagnosis, lifecycle, opinion};
use crate::incident::{ActionState, Incident, IncidentId, IncidentKind, Origin, Signal};
use crate::tools::Toolbox;

/// The least time between two diagnoses of one incident that nobody asked for. It doubles while reads keep failing.
const REST: Duration = Duration::from_secs(20);
const LONGEST_REST: Duration = Duration::from_mins(10);
/// A root that shows nothing itself cannot show that it was fixed, so its victims are asked again.
const ASK_VICTIMS_EVERY: Duration = Duration::from_mins(2);

/// One cause, as a pass saw it.
pub struct Seen {
    pub root: Arc<Incident>,
    /// What the root shows itself.
    pub own: Option<Signal>,
    pub victims: Vec<Arc<Incident>>,
}

impl Seen {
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
}

struct Attempt {
    at: Instant,
    /// What it had heard from the rest of its group.
    news: Option<String>,
    /// How many partial diagnoses came before it, in a row.
    retries: u32,
    /// How many other signals its namespace had.
    neighbours: usize,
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
        seen: Vec<Seen>,
        neighbours: &Neighbours,
    ) -> bool {
        let mut started = false;
        if !self.afresh {
            let ids: HashSet<_> = seen
                .iter()
                .flat_map(Seen::incidents)
                .map(|incident| incident.id)
                .collect();
            self.attempts
                .retain(|id, attempt| ids.contains(id) || attempt.at.elapsed() < REST);
        }
        let tools = self
            .tools
            .clone()
            .unwrap_or_else(|| runtime.session.tools.sharing());
        let diagnose = |incident: &Incident, own, victim| {
            let (id, tools, around) = (
                incident.id,
                tools.clone(),
                neighbours.around(&incident.signal.target),
            );
            runtime.work_on(id, move |runtime| async move {
                diagnosis::run(&runtime.session, tools, id, own, victim, around).await
            });
        };
        for Seen { root, own, victims } in seen {
            let is_shelved = root.ignored.is_some() || (root.dismissed && !self.afresh);
            if (is_shelved && !runtime.is_demanded(root.id)) || lifecycle::keeps_its_evidence(&root)
            {
                continue;
            }
            let mut is_waiting = runtime.work.is_busy(root.id);
            let news = news_for_victims(&root);
            for victim in victims
                .iter()
                .filter(|victim| !lifecycle::keeps_its_evidence(victim))
            {
                let is_doubted = root.only_victims
                    && self
                        .attempts
                        .get(&victim.id)
                        .is_none_or(|last| last.at.elapsed() > ASK_VICTIMS_EVERY);
                if runtime.work.is_busy(victim.id) {
                    is_waiting = true;
                } else if self.take_turn(runtime, victim, news.clone(), is_doubted) {
                    diagnose(victim, Some(victim.signal.clone()), None);
                    is_waiting = true;
                }
            }
            if is_waiting {
                started = true;
                continue;
            }
            let witness = diagnosis::best_victim(&root, &victims);
            let is_freed = root.investigated.is_empty() && root.rules.is_some();
            let news = diagnosis::news_from(&root, witness).or(is_freed.then(|| "freed".into()));
            // An alert that nothing explained may be the echo of a failure that has shown since.
            let around = neighbours.around(&root.signal.target).len();
            let may_be_echo = root.signal.kind == IncidentKind::Alert
                && !diagnosis::is_explained(&root)
                && self
                    .attempts
                    .get(&root.id)
                    .is_some_and(|last| last.neighbours != around);
            if self.take_turn(
                runtime,
                &root,
                news,
                may_be_echo || has_lost_its_proposal(&root),
            ) {
                diagnose(&root, own, witness.cloned());
                self.attempts
                    .entry(root.id)
                    .and_modify(|attempt| attempt.neighbours = around);
                started = true;
            } else if root.unplanned
                && !root.investigated.is_empty()
                && self.only_plan.is_none_or(|id| id == root.id)
            {
                let (id, hint) = (root.id, self.hint.clone());
                runtime.work_on(id, move |runtime| async move {
                    opinion::plan(&runtime.session, id, hint.as_deref()).await
                });
                started = true;
            }
        }
        started
    }

    /// Whether to diagnose it now. If so, that counts as an attempt.
    fn take_turn(
        &mut self,
        runtime: &ClusterRuntime,
        incident: &Incident,
        news: Option<String>,
        is_doubted: bool,
    ) -> bool {
        let last = self.attempts.get(&incident.id);
        let is_partial = !incident.partial.is_empty();
        let has_changed = is_doubted || incident.investigated != lifecycle::basis(incident);
        let is_due = match last {
            _ if runtime.take_demand(incident.id) => true,
            None => self.afresh || has_changed || is_partial || news.is_some(),
            Some(last) if news.is_some() && news != last.news => true,
            Some(_) if self.afresh => false,
            Some(last) if has_changed => last.at.elapsed() >= REST,
            Some(last) => {
                is_partial
                    && last.at.elapsed()
                        >= REST
                            .saturating_mul(1 << last.retries.min(8))
                            .min(LONGEST_REST)
            }
        };
        if is_due {
            let retries = last
                .filter(|_| is_partial)
                .map_or(0, |last| last.retries + 1);
            self.attempts.insert(
                incident.id,
                Attempt {
                    at: Instant::now(),
                    news,
                    retries,
                    neighbours: 0,
                },
            );
        }
        is_due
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
