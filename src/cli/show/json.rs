//! The JSON that scripts rely on. Fields are added, and never renamed or removed.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::incident::{
    Action, ActionState, Check, Decision, Discarded, Effect, Feedback, Finding, FollowUp, Impact,
    Inaction, Incident, IncidentKind, IncidentState, Investigation, Moment, MomentKind, Origin,
    RULES, Rejected, Review, Rollout, Severity, Step, Symptom, TeamEntry, Usage, Verdict,
};

#[derive(Serialize)]
pub struct IncidentJson<'a> {
    id: String,
    context: &'a str,
    namespace: &'a str,
    target: String,
    kind: IncidentKind,
    state: IncidentState,
    since: Timestamp,
    symptom: &'a str,
    symptoms: Vec<SymptomJson<'a>>,
    impact: Effect,
    severity: Option<Severity>,
    pods: Impact,
    acknowledged_by: Option<&'a str>,
    /// Only when a person closed it.
    closed: Option<&'a Decision>,
    recovered_at: Option<Timestamp>,
    silenced_until: Option<Timestamp>,
    ignored: Option<&'a str>,
    notes: Vec<Moment>,
    teammates: &'a [TeamEntry],
    cause: &'a str,
    path: Vec<String>,
    fault_found: bool,
    checked: &'a [String],
    not_checked: &'a [String],
    partial: &'a [String],
    reopened: u32,
    parent: Option<String>,
    dependents: Vec<String>,
    same_cause_as: Vec<String>,
    alerts: Vec<&'a str>,
    last_change: Option<&'a Rollout>,
    /// The one that explains the failure.
    change: Option<Value>,
    #[serde(flatten)]
    standing: Opinion<'a>,
    discarded: Vec<&'a Discarded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llm_error: Option<&'a str>,
    usage: Option<Usage>,
    prompts_hash: Option<&'a str>,
    /// The rules' conclusion, when the model's stands.
    second_opinion: Option<Opinion<'a>>,
    disputed: bool,
    follow_ups: Vec<FollowUpJson<'a>>,
    feedback: Option<&'a Feedback>,
    steps: &'a [Step],
}

#[derive(Serialize)]
struct SymptomJson<'a> {
    namespace: &'a str,
    target: String,
    kind: IncidentKind,
    since: Timestamp,
    message: &'a str,
}

impl<'a> From<&'a Symptom> for SymptomJson<'a> {
    fn from(symptom: &'a Symptom) -> Self {
        Self {
            namespace: &symptom.subject.namespace,
            target: symptom.subject.to_string(),
            kind: symptom.kind,
            since: symptom.onset,
            message: &symptom.message,
        }
    }
}

#[derive(Serialize)]
struct FollowUpJson<'a> {
    at: Timestamp,
    question: &'a str,
    summary: &'a str,
    findings: &'a [Finding],
    discarded: &'a [Discarded],
    error: Option<&'a str>,
}

impl<'a> From<&'a FollowUp> for FollowUpJson<'a> {
    fn from(
        FollowUp {
            at,
            question,
            answer,
        }: &'a FollowUp,
    ) -> Self {
        Self {
            at: *at,
            question,
            summary: &answer.summary,
            findings: &answer.findings,
            discarded: &answer.discarded,
            error: answer.error.as_deref(),
        }
    }
}

#[derive(Default, Serialize)]
struct Opinion<'a> {
    investigator: &'a str,
    summary: &'a str,
    findings: &'a [Finding],
    ruled_out: &'a [String],
    no_action_required: bool,
    inaction: Option<Inaction>,
    plan_reason: &'a str,
    actions: Vec<ActionJson<'a>>,
}

#[derive(Serialize)]
pub struct ActionJson<'a> {
    id: String,
    incident: String,
    #[serde(rename = "type")]
    kind: String,
    namespace: &'a str,
    target: String,
    arguments: Value,
    predicted_effect: &'a str,
    evidence_finding_ids: &'a [String],
    rollback: Option<&'static str>,
    /// The whole plan, in the order of writing.
    steps: Vec<Value>,
    verdict: Verdict,
    reasons: Vec<Reason<'a>>,
    state: ActionState,
    proposed_by: &'a str,
    outcome: &'a str,
    decision: Option<&'a Decision>,
    checks: &'a [Check],
    undone: Option<&'a Decision>,
}

#[derive(Serialize)]
struct Reason<'a> {
    code: &'a str,
    verdict: Verdict,
    message: &'a str,
}

impl<'a> IncidentJson<'a> {
    /// Each names the others that have its cause in another cluster.
    pub fn list(incidents: &'a [Arc<Incident>]) -> Vec<Self> {
        let mut by_cause: HashMap<_, Vec<_>> = HashMap::new();
        for incident in incidents
            .iter()
            .filter(|incident| !incident.state.is_over())
        {
            if let Some(key) = incident.cause_key() {
                by_cause.entry(key).or_default().push(incident);
            }
        }
        let with_peers = |incident: &'a Arc<Incident>| {
            let peers = incident
                .cause_key()
                .and_then(|key| by_cause.get(&key))
                .into_iter()
                .flatten();
            let elsewhere = peers.filter(|peer| peer.context != incident.context);
            Self {
                same_cause_as: elsewhere.map(|peer| peer.id.to_string()).collect(),
                ..Self::new(incident)
            }
        };
        incidents.iter().map(with_peers).collect()
    }

    pub fn new(incident: &'a Incident) -> Self {
        let (signal, rules) = (&incident.signal, incident.rules.as_ref());
        let sides = || incident.rules.iter().chain(&incident.model);
        let mut standing = incident.standing().map_or_else(
            || Opinion {
                investigator: RULES,
                ..Opinion::default()
            },
            Opinion::new,
        );
        let mut second_opinion = incident
            .rules
            .as_ref()
            .filter(|rules| rules.investigator != standing.investigator)
            .map(Opinion::new);

        for action in &incident.actions {
            let mut json = ActionJson::new(action);
            let asked = incident.standing().and_then(|side| {
                side.plan
                    .proposals
                    .iter()
                    .find(|proposal| proposal.asks_for(&action.proposal))
            });
            match (&mut second_opinion, asked) {
                // Both asked for it, so it is one action, told here in the standing investigator's terms.
                (Some(_), Some(proposal)) => {
                    json.predicted_effect = &proposal.predicted_effect;
                    json.evidence_finding_ids = &proposal.evidence_finding_ids;
                    standing.actions.push(json);
                }
                (Some(rules), None)
                    if action.origin == Origin::Rules
                        && action.is_open()
                        && standing.has_plan() =>
                {
                    rules.actions.push(json)
                }
                _ => standing.actions.push(json),
            }
        }
        standing.no_action_required &= incident.failed_reads().is_empty();
        // What can still be decided comes first.
        standing.actions.sort_by_key(|action| match action.state {
            ActionState::Proposed => 0,
            ActionState::Denied | ActionState::DryRun => 1,
            ActionState::Expired => 3,
            _ => 2,
        });
        let rejected = sides().flat_map(|side| {
            side.plan
                .rejected
                .iter()
                .map(move |rejected| (side, rejected))
        });
        standing
            .actions
            .extend(rejected.enumerate().map(|(index, (side, rejected))| {
                ActionJson::rejected(incident, index, side, rejected)
            }));

        Self {
            id: incident.id.to_string(),
            context: &incident.context,
            namespace: &signal.target.namespace,
            target: signal.target.to_string(),
            kind: signal.kind,
            state: incident.state,
            since: signal.since,
            symptom: &signal.message,
            symptoms: signal.symptoms.iter().map(Into::into).collect(),
            impact: signal.effect,
            severity: signal.severity(),
            pods: signal.impact,
            acknowledged_by: incident.acknowledged_by.as_deref(),
            closed: incident.dismissal.as_ref(),
            recovered_at: incident.recovered_at,
            silenced_until: incident.silenced_until,
            ignored: incident.ignored.as_deref(),
            notes: incident
                .timeline()
                .into_iter()
                .filter(|moment| moment.kind == MomentKind::Note)
                .collect(),
            teammates: &incident.heard,
            cause: rules.map_or("", |rules| &rules.cause),
            path: rules
                .iter()
                .flat_map(|rules| &rules.traced)
                .map(|target| target.qualified())
                .collect(),
            fault_found: incident
                .standing()
                .is_none_or(|standing| !standing.found_nothing),
            checked: rules.map_or(&[], |rules| &rules.checked),
            not_checked: rules.map_or(&[], |rules| &rules.not_checked),
            partial: incident.failed_reads(),
            reopened: incident.reopened,
            parent: incident.parent.map(|id| id.to_string()),
            dependents: incident.dependents(),
            same_cause_as: Vec::new(),
            alerts: signal
                .alerts
                .iter()
                .map(|alert| alert.name.as_str())
                .collect(),
            last_change: sides().find_map(|side| side.last_change.as_ref()),
            change: sides().find_map(|side| Some(side.change.as_ref()?.to_json())),
            standing,
            discarded: sides().flat_map(|side| &side.discarded).collect(),
            llm_error: incident
                .model
                .as_ref()
                .and_then(|model| model.error.as_deref()),
            usage: incident.model.as_ref().map(|model| model.usage),
            prompts_hash: incident
                .model
                .as_ref()
                .and_then(|model| model.prompts_hash.as_deref()),
            second_opinion,
            disputed: incident.is_disputed(),
            follow_ups: incident.follow_ups.iter().map(Into::into).collect(),
            feedback: incident.feedback.as_ref(),
            steps: &incident.steps,
        }
    }
}

impl<'a> Opinion<'a> {
    fn new(investigation: &'a Investigation) -> Self {
        let plan = &investigation.plan;
        Self {
            investigator: &investigation.investigator,
            summary: &investigation.summary,
            findings: &investigation.findings,
            ruled_out: &investigation.ruled_out,
            no_action_required: matches!(
                plan.inaction,
                Some(Inaction::NothingToDo | Inaction::NotConfident | Inaction::NeedsAPerson)
            ),
            inaction: plan.inaction,
            plan_reason: &plan.reason,
            actions: Vec::new(),
        }
    }

    fn has_plan(&self) -> bool {
        !matches!(
            self.inaction,
            Some(Inaction::PlannerFailed | Inaction::OutOfBudget)
        )
    }
}

impl<'a> ActionJson<'a> {
    pub fn new(action: &'a Action) -> Self {
        let proposal = &action.proposal;
        Self {
            id: action.id.to_string(),
            incident: action.incident.to_string(),
            kind: action.kind().to_string(),
            namespace: &proposal.target.namespace,
            target: proposal.target.to_string(),
            arguments: proposal.change.arguments().into(),
            predicted_effect: &proposal.predicted_effect,
            evidence_finding_ids: &proposal.evidence_finding_ids,
            rollback: action.kind().spec().undo,
            steps: action.steps().iter().map(|step| serde_json::json!({
                "type": step.kind(), "namespace": step.target.namespace, "target": step.target.to_string(),
                "arguments": step.change.arguments(), "purpose": step.purpose, "state": step.state,
            })).collect(),
            verdict: action.ruling.verdict,
            reasons: action
                .ruling
                .reasons()
                .map(|gate| Reason {
                    code: &gate.code,
                    verdict: gate.verdict,
                    message: &gate.message,
                })
                .collect(),
            state: action.state,
            proposed_by: action.origin.name(),
            outcome: &action.outcome,
            decision: action.decision.as_ref(),
            checks: &action.checks,
            undone: action.undone.as_ref(),
        }
    }

    /// It is in no journal, so its id is one that no command accepts.
    fn rejected(
        incident: &Incident,
        index: usize,
        by: &'a Investigation,
        rejected: &'a Rejected,
    ) -> Self {
        Self {
            id: format!("{}-r{}", incident.id, index + 1),
            incident: incident.id.to_string(),
            kind: rejected.kind.clone(),
            namespace: &rejected.namespace,
            target: rejected.target.clone(),
            arguments: rejected.arguments.clone(),
            predicted_effect: &rejected.predicted_effect,
            evidence_finding_ids: &rejected.evidence_finding_ids,
            rollback: None,
            steps: Vec::new(),
            verdict: Verdict::Deny,
            reasons: vec![Reason {
                code: &rejected.code,
                verdict: Verdict::Deny,
                message: &rejected.reason,
            }],
            state: ActionState::Denied,
            proposed_by: &by.investigator,
            outcome: &rejected.reason,
            decision: None,
            checks: &[],
            undone: None,
        }
    }
}

pub fn review(review: &Review) -> Value {
    let (Ok(said) | Err(said)) = &review.dry_run;
    serde_json::json!({
        "action": ActionJson::new(&review.action), "intent": review.intent, "context": review.context,
        "verdict": review.ruling.verdict, "tier": review.ruling.tier, "gates": review.ruling.gates,
        "diff": review.diff, "risks": review.risks, "pods": review.pods, "command": review.command, "lasting_fix": review.lasting_fix,
        "dry_run": {"accepted": review.dry_run.is_ok(), "message": said},
    })
}
