//! Incidents and actions as an agent reads them: the names are those of `scan -o json`, and what is empty is left out.

use serde_json::{Value, json};

use crate::incident::{Action, ActionState, Incident, ObjectChange, Step, Target};
use crate::wording;

const MOST_VICTIMS: usize = 20;
const QUOTE_CHARS: usize = 400;
const STEP_CHARS: usize = 4000;

fn without_empty(mut answer: Value) -> Value {
    if let Some(fields) = answer.as_object_mut() {
        fields.retain(|_, value| !(value.is_null() || *value == "" || *value == json!([])));
    }
    answer
}

pub fn brief(incident: &Incident) -> Value {
    let (signal, rules) = (&incident.signal, incident.rules.as_ref());
    let standing = incident.standing();
    let primary = standing.and_then(|found| found.primary());
    let quotes = primary.iter().flat_map(|primary| &primary.evidence);
    let proof = quotes.map(|quote| json!({"tool": incident.step(&quote.step_id).map(|step| &step.tool), "excerpt": wording::clip(&quote.excerpt, QUOTE_CHARS)}));
    let actions = incident
        .current_actions()
        .filter(|action| action.state != ActionState::Expired);
    let looked_well = rules.filter(|rules| rules.found_nothing);
    without_empty(json!({
        "id": incident.id.to_string(),
        "namespace": signal.target.namespace,
        "target": signal.target.to_string(),
        "state": incident.state,
        "impact": signal.effect,
        "severity": signal.severity(),
        "since": signal.since,
        "symptom": signal.message,
        "dependents": signal.dependents.iter().take(MOST_VICTIMS).map(Target::qualified).collect::<Value>(),
        "more_dependents": signal.dependents.len().checked_sub(MOST_VICTIMS + 1).map(|more| more + 1),
        "acknowledged_by": incident.acknowledged_by,
        "fault_found": standing.map(|found| !found.found_nothing),
        "category": primary.map(|primary| primary.category),
        "hypothesis": primary.map(|primary| &primary.hypothesis),
        "confidence": primary.map(|primary| primary.confidence),
        "proof": proof.collect::<Value>(),
        "change": rules.and_then(|rules| rules.change.as_ref()).map(ObjectChange::to_json).map(without_empty),
        "path": rules.map(|rules| rules.traced.iter().map(Target::qualified).collect::<Value>()),
        "partial": incident.failed_reads(),
        "checked": looked_well.map(|rules| &rules.checked),
        "not_checked": looked_well.map(|rules| &rules.not_checked),
        "inaction": standing.and_then(|found| found.plan.inaction),
        "plan_reason": standing.map(|found| &found.plan.reason),
        "actions": actions.map(action).collect::<Value>(),
    }))
}

pub fn full(incident: &Incident) -> Value {
    let step = |step: &Step| json!({"tool": step.tool, "arguments": step.arguments, "result": wording::clip(&step.result, STEP_CHARS)});
    let mut answer = brief(incident);
    answer["ruled_out"] = json!(incident.standing().map(|found| &found.ruled_out));
    answer["timeline"] = json!(incident.timeline());
    answer["steps"] = incident.steps.iter().map(step).collect();
    without_empty(answer)
}

pub fn action(action: &Action) -> Value {
    let reasons = action.ruling.reasons().filter(|_| action.is_open());
    without_empty(json!({
        "id": action.id.to_string(),
        "type": action.kind().to_string(),
        "target": action.proposal.target.qualified(),
        "arguments": action.proposal.change.arguments(),
        "state": action.state,
        "proposed_by": action.origin.name(),
        "verdict": action.ruling.verdict,
        "reasons": reasons.map(|gate| json!({"code": gate.code, "message": gate.message})).collect::<Value>(),
        "outcome": action.outcome,
    }))
}
