//! The incidents, their order, and the work in progress on each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::console::sheet::Query;
use crate::engine::Work;
use crate::incident::{Incident, IncidentId, IncidentState, Progress, Step, Usage};

#[derive(Default)]
pub struct Queue {
    pub incidents: BTreeMap<IncidentId, Arc<Incident>>,
    pub live: HashMap<IncidentId, Live>,
    /// Other incidents on the selected one's workload.
    pub earlier: Option<(IncidentId, Vec<Arc<Incident>>)>,
    /// When the first incident came.
    pub filled_at: Option<Timestamp>,
    /// The operator has pressed a key, so the selection is theirs.
    pub claimed: bool,
    /// The selected incident has left the queue, and goes from the screen when the selection does.
    pub leaving: Option<IncidentId>,
    /// To be selected when it arrives.
    pub awaited: Option<IncidentId>,
}

/// An investigation as it streams in.
pub struct Live {
    pub work: Work,
    /// Each step, and whether it has finished.
    pub steps: Vec<(Step, bool)>,
    pub text: String,
    /// What is used, and the budget.
    pub spent: Option<(Usage, Usage)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    New,
    Chronic,
    Snoozed,
    Over,
}

pub struct Placed<'a> {
    pub incident: &'a Arc<Incident>,
    pub group: Group,
    pub is_dependent: bool,
}

impl Live {
    pub fn new(work: Work) -> Self {
        Self {
            work,
            steps: Vec::new(),
            text: String::new(),
            spent: None,
        }
    }

    pub fn advance(&mut self, progress: Progress) {
        match progress {
            Progress::StepStarted {
                id,
                tool,
                arguments,
            } => self.start(id, tool, arguments),
            Progress::StepFinished(step) => self.put(step, true),
            Progress::ModelText(text) => self.text = text,
            Progress::Spent { used, budget } => self.spent = Some((used, budget)),
        }
    }

    fn start(&mut self, id: String, tool: String, arguments: Value) {
        self.put(
            Step {
                id,
                tool,
                arguments,
                ..Step::default()
            },
            false,
        );
    }

    fn put(&mut self, step: Step, finished: bool) {
        match self.steps.iter_mut().find(|(known, _)| known.id == step.id) {
            Some(known) => *known = (step, finished),
            None => self.steps.push((step, finished)),
        }
    }
}

impl Queue {
    /// The incidents that match, by rank, with dependents under their cause.
    pub fn order(&self, now: Timestamp, query: &Query) -> Vec<Placed<'_>> {
        let shown = |incident: &Incident| query.is_empty() || query.matches(&searchable(incident));
        let mut placed: Vec<_> = (self.incidents.values())
            .filter(|incident| shown(incident))
            .map(|incident| {
                (
                    Some(self.root(incident)).filter(|root| shown(root)),
                    incident,
                )
            })
            .map(|(root, incident)| (root.unwrap_or(incident), incident))
            .collect();
        placed.sort_by_cached_key(|(root, incident)| {
            (root.rank(now), root.id != incident.id, incident.rank(now))
        });
        (placed.into_iter())
            .map(|(root, incident)| Placed {
                incident,
                group: group(root, now),
                is_dependent: root.id != incident.id,
            })
            .collect()
    }

    /// The open incident at the end of its chain of causes. One in a circle stands by itself.
    fn root<'a>(&'a self, incident: &'a Incident) -> &'a Incident {
        const LONGEST_CHAIN: usize = 16;
        let mut root = incident;
        for _ in 0..LONGEST_CHAIN {
            match root.parent.and_then(|id| self.incidents.get(&id)) {
                Some(parent) if !parent.state.is_over() && !root.state.is_over() => root = parent,
                _ => return root,
            }
        }
        incident
    }

    /// The recorded steps, then those that are only streaming yet, each with whether it has finished.
    pub fn steps<'a>(&'a self, incident: &'a Incident) -> Vec<(&'a Step, bool)> {
        let live = self.live.get(&incident.id);
        let streaming = live.map_or(&[][..], |live| &live.steps);
        // The rules number their steps from the start again, so theirs replace the recorded ones.
        let is_fresh = live.is_some_and(|live| live.work == Work::Rules) && !streaming.is_empty();
        let recorded = if is_fresh { &[][..] } else { &incident.steps };
        let fresh = (streaming.iter())
            .filter(|(step, _)| recorded.iter().all(|known| known.id != step.id))
            .map(|(step, finished)| (step, *finished));
        recorded
            .iter()
            .map(|step| (step, true))
            .chain(fresh)
            .collect()
    }

    pub fn earlier(&self, id: IncidentId) -> &[Arc<Incident>] {
        match &self.earlier {
            Some((of, earlier)) if *of == id => earlier,
            _ => &[],
        }
    }

    pub fn open(&self) -> usize {
        self.incidents
            .values()
            .filter(|i| !i.state.is_over())
            .count()
    }

    pub fn awaiting(&self) -> usize {
        let states = self.incidents.values().map(|incident| incident.state);
        states
            .filter(|state| *state == IncidentState::AwaitingApproval)
            .count()
    }
}

fn group(incident: &Incident, now: Timestamp) -> Group {
    match incident.state {
        state if state.is_over() => Group::Over,
        state if state.is_muted() => Group::Snoozed,
        _ if incident.is_chronic(now) => Group::Chronic,
        _ => Group::New,
    }
}

/// What a filter looks at. A hypothesis is left out, since it names other workloads too.
fn searchable(incident: &Incident) -> String {
    let Incident { signal, state, .. } = incident;
    let (target, state) = (&signal.target, state.to_string().replace('_', " "));
    let primary = incident.standing().and_then(|standing| standing.primary());
    let category = primary.map(|f| f.category.to_string()).unwrap_or_default();
    let (namespace, name, kind) = (&target.namespace, &target.name, signal.kind);
    format!(
        "{namespace}/{name} {} {kind} {state} {category}",
        target.qualified()
    )
}
