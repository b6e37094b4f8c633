//! The incidents, their order, and the work in progress on each.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::console::sheet::Query;
use crate::engine::{AlertChart, Work};
use crate::incident::{
    Effect, Incident, IncidentId, IncidentState, Progress, Severity, Step, Target, Usage,
};

#[derive(Default)]
pub struct Queue {
    pub incidents: BTreeMap<IncidentId, Arc<Incident>>,
    pub live: HashMap<IncidentId, Live>,
    /// Other incidents on the selected one's workload.
    pub earlier: Option<(IncidentId, Vec<Arc<Incident>>)>,
    /// The selected one's alert.
    pub chart: Option<(IncidentId, Result<AlertChart, String>)>,
    /// Questions that wait for their answers.
    pub asked: Vec<(IncidentId, String)>,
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
    /// When this work began, by the wall clock.
    pub began: Timestamp,
    /// Each step, and whether it has finished.
    pub steps: Vec<(Step, bool)>,
    pub text: String,
    /// What is used, and the budget.
    pub spent: Option<(Usage, Usage)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Group {
    Open,
    Chronic,
    #[strum(to_string = "Snoozed or silenced")]
    Muted,
    Ignored,
    Closed,
}

pub struct Placed<'a> {
    pub incident: &'a Arc<Incident>,
    pub group: Group,
    /// It has the same cause as the one above, in another cluster.
    pub is_twin: bool,
}

impl Live {
    pub fn new(work: Work, began: Timestamp) -> Self {
        Self {
            work,
            began,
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
    /// The incidents that match, worst first. A victim has no line of its own.
    pub fn order(&self, now: Timestamp, query: &Query) -> Vec<Placed<'_>> {
        let mut causes: Vec<_> = self
            .causes()
            .filter(|it| query.is_empty() || query.matches(&searchable(it)))
            .collect();
        causes.sort_by_cached_key(|incident| (group(incident, now), incident.rank(now)));
        let mut leaders = HashMap::new();
        let mut placed: Vec<_> = (causes.into_iter().enumerate())
            .map(|(index, incident)| {
                let group = group(incident, now);
                let key = incident.cause_key().filter(|_| group != Group::Closed);
                let leader = key.map_or(index, |key| {
                    *leaders.entry((group as u8, key)).or_insert(index)
                });
                (
                    leader,
                    Placed {
                        incident,
                        group,
                        is_twin: leader != index,
                    },
                )
            })
            .collect();
        placed.sort_by_key(|(leader, _)| *leader);
        placed.into_iter().map(|(_, placed)| placed).collect()
    }

    fn causes(&self) -> impl Iterator<Item = &Arc<Incident>> {
        self.incidents
            .values()
            .filter(|incident| self.root(incident).id == incident.id)
    }

    /// The incident at the end of its chain of causes. One in a circle stands by itself.
    pub fn root<'a>(&'a self, incident: &'a Incident) -> &'a Incident {
        const LONGEST_CHAIN: usize = 16;
        let mut root = incident;
        for _ in 0..LONGEST_CHAIN {
            match root.parent.and_then(|id| self.incidents.get(&id)) {
                Some(parent)
                    if !parent.state.is_over() || root.state.is_over() || parent.dismissed =>
                {
                    root = parent
                }
                _ => return root,
            }
        }
        incident
    }

    pub fn path<'a>(&'a self, incident: &'a Incident) -> Vec<&'a Target> {
        crate::handover::path(incident, self.incidents.values().map(|it| &**it))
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

    pub fn count(&self, counted: impl Fn(&Incident) -> bool) -> usize {
        self.causes().filter(|incident| counted(incident)).count()
    }

    pub fn awaiting(&self) -> usize {
        self.count(|incident| incident.state == IncidentState::AwaitingApproval)
    }
}

/// Users are hurt, and nobody has said that they know.
pub fn is_grave(incident: &Incident) -> bool {
    let signal = &incident.signal;
    (signal.effect == Effect::Down || signal.severity() == Some(Severity::Critical))
        && incident.parent.is_none()
        && !(incident.state.is_over() || incident.state.is_muted())
}

fn group(incident: &Incident, now: Timestamp) -> Group {
    match incident.state {
        state if state.is_over() => Group::Closed,
        IncidentState::Ignored => Group::Ignored,
        state if state.is_muted() => Group::Muted,
        _ if incident.is_chronic(now) => Group::Chronic,
        _ => Group::Open,
    }
}

/// What a filter looks at. A hypothesis is left out, since it names other workloads too.
fn searchable(incident: &Incident) -> String {
    let Incident { signal, state, .. } = incident;
    let (target, state) = (&signal.target, state.to_string().replace('_', " "));
    let primary = incident.standing().and_then(|standing| standing.primary());
    let category = primary.map(|f| f.category.to_string()).unwrap_or_default();
    let (namespace, name, kind) = (&target.namespace, &target.name, signal.kind);
    let victims = signal
        .dependents
        .iter()
        .map(|it| format!("{}/{} {} ", it.namespace, it.name, it.qualified()));
    let alerts = signal
        .alerts
        .iter()
        .map(|alert| format!("{} {} ", alert.name, crate::handover::headline(alert)));
    let severity = signal
        .severity()
        .map(|it| it.to_string())
        .unwrap_or_default();
    format!(
        "{namespace}/{name} {} {kind} {state} {category} {} {severity} {} {}",
        target.qualified(),
        signal.effect,
        incident.context,
        victims.chain(alerts).collect::<String>()
    )
}
