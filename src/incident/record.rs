//! An incident, and how its state follows from what has happened to it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{
    Action, ActionId, ActionState, Category, Decision, FollowUp, Investigation, PreviewRisk,
    Series, Signal, Step, Target, TeamEntry,
};

pub type IncidentId = i64;

/// A failure older than this is chronic, and ranks below every new one.
const CHRONIC_AFTER: SignedDuration = SignedDuration::from_hours(24);
const MAX_TIMELINE: usize = 200;
const MAX_TREND_POINTS: usize = 120;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Incident {
    /// 0 until the store has it.
    pub id: IncidentId,
    /// The kube context through which it was seen.
    pub context: String,
    /// The latest signal, with the most specific kind and the earliest start.
    pub signal: Signal,
    pub state: IncidentState,
    /// When it opened or last reopened. Earlier actions are what was tried before.
    pub opened_at: Timestamp,
    pub reopened: u32,
    /// When the symptom was last seen to end.
    pub recovered_at: Option<Timestamp>,
    pub acknowledged: bool,
    /// Who has it.
    pub acknowledged_by: Option<String>,
    pub snoozed_until: Option<Timestamp>,
    /// All that still shows it is an alert, which is silenced until then.
    pub silenced_until: Option<Timestamp>,
    /// The reason given by the rule in the config that ignores it.
    pub ignored: Option<String>,
    /// The operator closed it. It stays closed until it has recovered and returned.
    pub dismissed: bool,
    /// Who closed it, and why.
    pub dismissal: Option<Decision>,
    /// The incident of its cause. It is grouped under that one, which has the proposals.
    pub parent: Option<IncidentId>,
    /// Its target shows no symptom itself: all are its victims'.
    pub only_victims: bool,
    /// The victim whose diagnosis this one has taken as its own.
    pub diagnosed_through: Option<IncidentId>,
    pub diagnosed_at: Option<Timestamp>,
    /// The diagnosis is new: its plan is still to be proposed, and the model to be asked.
    pub unplanned: bool,
    /// The reads that failed when the rules last looked, even if an earlier diagnosis stands.
    pub partial: Vec<String>,
    /// The steps of both investigators.
    pub steps: Vec<Step>,
    /// What the signal was when the rules last looked. When it differs, they look again.
    pub investigated: String,
    pub rules: Option<Investigation>,
    pub model: Option<Investigation>,
    pub follow_ups: Vec<FollowUp>,
    /// The diff engine's risks between the target's last two revisions.
    pub revision_risks: Vec<PreviewRisk>,
    /// Restarts and memory, sampled while it is open.
    pub trends: Vec<Series>,
    /// What happened, but for its actions, which carry their own times.
    pub moments: Vec<Moment>,
    /// What people on this machine have said of it.
    pub entries: Vec<TeamEntry>,
    /// What teammates have said and done.
    pub heard: Vec<TeamEntry>,
    pub feedback: Option<Feedback>,
    /// The evidence behind each proposal, so that a refused one is not made again for the same.
    pub grounds: BTreeMap<ActionId, String>,
    /// Its actions of which nothing was left in the cluster when that was last looked at.
    pub overwritten: Vec<ActionId>,
    /// Kept apart in the store, and filled in on loading.
    #[serde(skip)]
    pub actions: Vec<Action>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IncidentState {
    #[default]
    Investigating,
    Diagnosed,
    AwaitingApproval,
    Acting,
    Verifying,
    Resolved,
    Escalated,
    Snoozed,
    Silenced,
    Ignored,
    Closed,
}

impl IncidentState {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Resolved | Self::Closed)
    }

    /// Still failing, but someone has asked not to hear of it.
    pub fn is_muted(self) -> bool {
        matches!(self, Self::Snoozed | Self::Silenced | Self::Ignored)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Timestamp,
    pub kind: MomentKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MomentKind {
    Change,
    Failure,
    Alert,
    Finding,
    Proposal,
    Decision,
    Check,
    Recovery,
    Note,
}

/// The operator's judgement, with what it judged, since a later investigation may replace that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Feedback {
    pub at: Timestamp,
    pub right: bool,
    pub note: String,
    pub investigator: String,
    pub category: Category,
    pub confidence: f64,
}

impl Incident {
    /// The model's conclusion when it survived grounding, and otherwise the rules'.
    /// Its "nothing is wrong" never hides a fault that the rules found, since a log line can talk it into that.
    pub fn standing(&self) -> Option<&Investigation> {
        let rules = self.rules.as_ref().filter(|rules| !rules.found_nothing);
        let rules_found_fault = rules
            .and_then(Investigation::primary)
            .is_some_and(|primary| primary.category != Category::Unknown);
        self.model
            .as_ref()
            .filter(|model| {
                model.primary().is_some() && !(model.found_nothing && rules_found_fault)
            })
            .or(self.rules.as_ref())
    }

    /// The reads that failed during its diagnosis, a sentence each.
    pub fn failed_reads(&self) -> &[String] {
        match self.standing() {
            Some(standing) if self.partial.is_empty() => &standing.partial,
            _ => &self.partial,
        }
    }

    /// Its state in words, such as `silenced until 03:40 UTC`. Closed by hand never reads as recovered.
    pub fn state_words(&self) -> String {
        let until = |time: Option<Timestamp>| {
            format!(
                "{} until {} UTC",
                self.state,
                time.unwrap_or_default().strftime("%F %R")
            )
        };
        match (self.state, &self.dismissal) {
            (IncidentState::Closed, Some(Decision { by, reason, .. }))
                if self.dismissed && !reason.is_empty() =>
            {
                format!("closed by {by}: {reason}")
            }
            (IncidentState::Closed, Some(Decision { by, .. })) if self.dismissed => {
                format!("closed by {by}")
            }
            (IncidentState::Closed, _) if self.dismissed => "closed by hand".into(),
            (IncidentState::Closed, _)
                if self.moments.iter().any(|moment| {
                    moment.kind == MomentKind::Recovery && Some(moment.at) == self.recovered_at
                }) =>
            {
                "recovered".into()
            }
            (IncidentState::Snoozed, _) => until(self.snoozed_until),
            (IncidentState::Silenced, _) if self.silenced_until == Some(Timestamp::MAX) => {
                "silenced".into()
            }
            (IncidentState::Silenced, _) => until(self.silenced_until),
            (IncidentState::Ignored, _) => {
                format!("ignored: {}", self.ignored.as_deref().unwrap_or_default())
            }
            (state, _) => state.to_string().replace('_', " "),
        }
    }

    /// Both investigators concluded, in different categories. Rules that do not know dispute nothing.
    pub fn is_disputed(&self) -> bool {
        let category = |side: &Option<Investigation>| Some(side.as_ref()?.primary()?.category);
        matches!((category(&self.rules), category(&self.model)), (Some(rules), Some(model)) if rules != model && rules != Category::Unknown)
    }

    pub fn step(&self, id: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// The names of the objects that fail because of it.
    pub fn dependents(&self) -> Vec<String> {
        self.signal
            .dependents
            .iter()
            .map(Target::qualified)
            .collect()
    }

    /// The same for incidents with the same cause in several clusters.
    pub fn cause_key(&self) -> Option<(Target, String)> {
        let cause = &self.rules.as_ref()?.cause;
        (!cause.is_empty()).then(|| (self.signal.target.clone(), cause.clone()))
    }

    /// Old, and with no victim or alert that is new.
    pub fn is_chronic(&self, now: Timestamp) -> bool {
        let signal = &self.signal;
        let of_victims = signal
            .symptoms
            .iter()
            .filter(|symptom| symptom.subject != signal.target)
            .map(|symptom| symptom.onset);
        let mut onsets = of_victims
            .chain(signal.alerts.iter().map(|alert| alert.since))
            .chain([signal.since]);
        onsets.all(|onset| now.duration_since(onset) > CHRONIC_AFTER)
    }

    /// Those that were written, and that neither an undo, another tool nor time has taken back.
    pub fn live_actions(&self, now: Timestamp) -> impl Iterator<Item = &Action> {
        let has_run_out = move |action: &Action| {
            action
                .steps()
                .iter()
                .any(|step| match (&step.write, action.executed_at) {
                    (Some(crate::actions::Write::Silence { duration, .. }), Some(at)) => {
                        at.checked_add(*duration).is_ok_and(|end| end <= now)
                    }
                    _ => false,
                })
        };
        self.actions.iter().filter(move |action| {
            action.can_undo() && !self.overwritten.contains(&action.id) && !has_run_out(action)
        })
    }

    /// The actions since it last opened.
    pub fn current_actions(&self) -> impl DoubleEndedIterator<Item = &Action> {
        self.actions
            .iter()
            .filter(|action| action.proposed_at >= self.opened_at)
    }

    pub fn note(&mut self, at: Timestamp, kind: MomentKind, text: impl Into<String>) {
        let moment = Moment {
            at,
            kind,
            text: text.into(),
        };
        if self.moments.contains(&moment) {
            return;
        }
        if self.moments.len() >= MAX_TIMELINE {
            // The first moments say how it began, so the middle gives way.
            self.moments.remove(MAX_TIMELINE / 2);
        }
        self.moments.push(moment);
    }

    /// Adds a point to the trend with this series' label.
    pub fn sample(&mut self, series: Series, at: Timestamp, value: f64) {
        let known = self
            .trends
            .iter()
            .position(|trend| trend.label == series.label);
        let mut points = known
            .map(|index| self.trends.remove(index).points)
            .unwrap_or_default();
        points.push((at.as_second(), value));
        points.drain(..points.len().saturating_sub(MAX_TREND_POINTS));
        self.trends.insert(
            known.unwrap_or(self.trends.len()),
            Series { points, ..series },
        );
    }

    /// The operator's judgement of the standing diagnosis, if there is one.
    pub fn judged(&self, right: bool, note: &str, at: Timestamp) -> Option<Feedback> {
        let standing = self.standing()?;
        let primary = standing.primary()?;
        Some(Feedback {
            at,
            right,
            note: crate::text::clean(note.trim()),
            investigator: standing.investigator.clone(),
            category: primary.category,
            confidence: primary.confidence,
        })
    }

    /// Its moments and those of its actions, oldest first.
    pub fn timeline(&self) -> Vec<Moment> {
        let mut all = self.moments.clone();
        all.extend(
            self.entries
                .iter()
                .chain(&self.heard)
                .map(TeamEntry::moment),
        );
        let mut add = |at, kind, text| all.push(Moment { at, kind, text });
        for action in &self.actions {
            let title = action.title();
            add(
                action.proposed_at,
                MomentKind::Proposal,
                format!("Proposed {title}"),
            );
            let verb = if action.state == ActionState::Refused {
                "refused"
            } else {
                "approved"
            };
            for (decision, verb) in [(&action.decision, verb), (&action.undone, "undid")] {
                if let Some(decision) = decision {
                    let why = if decision.reason.is_empty() {
                        String::new()
                    } else {
                        format!(": {}", decision.reason)
                    };
                    add(
                        decision.at,
                        MomentKind::Decision,
                        format!("{} {verb} {title}{why}", decision.by),
                    );
                }
            }
            if let (ActionState::Failed, None, Some(decision)) =
                (action.state, action.executed_at, &action.decision)
            {
                add(decision.at, MomentKind::Check, action.outcome.clone());
            }
            for check in &action.checks {
                let result = if check.passed { "passed" } else { "failed" };
                add(
                    check.at,
                    MomentKind::Check,
                    format!("Check {result}: {}", check.seen),
                );
            }
        }
        // A change is dated to the second, and comes before what it broke within that second.
        all.sort_by_key(|it| (it.at.as_second(), it.kind != MomentKind::Change, it.at));
        all
    }

    /// The state that follows from its record. Deriving it leaves no state without an exit.
    pub fn derived_state(&self, now: Timestamp) -> IncidentState {
        let any = |states: &[ActionState]| {
            self.current_actions()
                .any(|action| states.contains(&action.state))
        };
        let last_written = self
            .current_actions()
            .filter(|action| action.executed_at.is_some())
            .max_by_key(|action| action.executed_at);
        // A silence or a cordon does not earn a recovery that follows it.
        let helped = last_written.is_some_and(|action| {
            action.state == ActionState::Verified
                && action.proposal.change.class() != crate::actions::Class::Control
        });
        // A passed check of a cure is itself proof of recovery, with no watch running to see it.
        let cured = last_written.is_some_and(Action::is_fix);
        if self.dismissed {
            IncidentState::Closed
        } else if any(&[ActionState::Executing, ActionState::Unknown]) {
            IncidentState::Acting
        } else if cured || (helped && self.recovered_at.is_some()) {
            IncidentState::Resolved
        } else if any(&[ActionState::Verifying]) {
            IncidentState::Verifying
        } else if self.recovered_at.is_some() && !any(&[ActionState::Proposed]) {
            IncidentState::Closed
        } else if self.snoozed_until.is_some_and(|until| until > now) {
            IncidentState::Snoozed
        } else if self.ignored.is_some() {
            IncidentState::Ignored
        } else if self.silenced_until.is_some_and(|until| until > now) {
            IncidentState::Silenced
        } else if any(&[ActionState::Proposed]) {
            IncidentState::AwaitingApproval
        } else if last_written.is_some_and(|action| {
            matches!(
                action.state,
                ActionState::Failed | ActionState::Interrupted | ActionState::Unverified
            ) || action.undone.as_ref().is_some_and(|undo| undo.automatic)
        }) {
            IncidentState::Escalated
        } else if self.rules.is_none() && self.actions.is_empty() {
            IncidentState::Investigating
        } else {
            IncidentState::Diagnosed
        }
    }

    /// Sorts the queue, worst first.
    pub fn rank(&self, now: Timestamp) -> impl Ord + use<> {
        super::rank::of(self, now)
    }
}
