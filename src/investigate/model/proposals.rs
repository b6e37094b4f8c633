//! Reads the planner's answer against the action table. Whether an action is allowed is for policy to say.

use serde_json::Value;

use super::conclusion::{is_true, items, prefixed_id, prose};
use crate::diagnose::grounding;
use crate::diagnose::notebook::clean_arguments;
use crate::incident::{
    Action, ActionState, ActionType, Change, ChangeError, Inaction, Plan, Proposal, Rejected,
    Target,
};
use crate::json::Json;
use crate::text;
use crate::wording;

const MAX_ACTIONS: usize = 10;

pub(super) fn is_plan(object: &Value) -> bool {
    object.get("no_action_required").is_some() || object.get("actions").is_some()
}

pub(super) fn read(answer: &Value, incident: &Target) -> Result<Plan, String> {
    let actions = items(answer.at("/actions"));
    let idle = is_true(answer.at("/no_action_required"));
    if actions.is_empty() && !idle {
        return Err("it lists no action, yet `no_action_required` is not true".into());
    }
    if actions.len() > MAX_ACTIONS {
        return Err(format!("it lists more than {MAX_ACTIONS} actions"));
    }
    let mut plan = Plan {
        reason: prose(answer.text("/reason")),
        ..Plan::default()
    };
    for action in &actions {
        match proposal(action, incident) {
            Ok(proposal) if idle => {
                let why = "the same plan says that no action is required";
                plan.rejected
                    .push(grounding::reject(proposal, "contradictory", why));
            }
            Ok(proposal)
                if plan
                    .proposals
                    .iter()
                    .any(|earlier| proposal.asks_for(earlier)) => {}
            Ok(proposal) => plan.proposals.push(proposal),
            Err((code, why)) => plan.rejected.push(rejected(action, code, why)),
        }
    }
    let inaction = match (idle, is_true(answer.at("/clears_by_itself"))) {
        (true, true) => Inaction::NothingToDo,
        (true, false) => Inaction::NeedsAPerson,
        (false, _) => Inaction::PlannerFailed,
    };
    plan.inaction = plan.proposals.is_empty().then_some(inaction);
    Ok(plan)
}

/// Rejects what the operator has already refused.
pub(super) fn without_refused(mut plan: Plan, tried: &[Action]) -> Plan {
    let was_refused = |proposal: &mut Proposal| {
        tried.iter().any(|action| {
            action.state == ActionState::Refused && proposal.asks_for(&action.proposal)
        })
    };
    for repeat in plan.proposals.extract_if(.., was_refused) {
        plan.rejected.push(grounding::reject(
            repeat,
            "already_refused",
            "the operator refused this very action",
        ));
    }
    if plan.proposals.is_empty() {
        plan.inaction.get_or_insert(Inaction::PlannerFailed);
    }
    plan
}

fn proposal(action: &Value, incident: &Target) -> Result<Proposal, (&'static str, String)> {
    let change =
        Change::parse(action.text("/type"), &arguments(action)).map_err(|error| match error {
            ChangeError::UnknownType(_) => ("unknown_action_type", error.to_string()),
            _ => ("invalid_arguments", error.to_string()),
        })?;
    Ok(Proposal {
        target: target(action, change.kind(), incident).map_err(|why| ("invalid_target", why))?,
        change,
        predicted_effect: prose(action.text("/predicted_effect")),
        evidence_finding_ids: finding_ids(action),
        then: Vec::new(),
    })
}

/// The arguments, also where they came as JSON in a string, or beside the type.
fn arguments(action: &Value) -> Value {
    if let Some(given @ Value::Object(_)) = items(action.at("/arguments")).pop() {
        return given;
    }
    let table = action
        .text("/type")
        .parse()
        .map_or(Vec::new(), ActionType::arguments);
    table
        .iter()
        .filter_map(|argument| Some((argument.name, action.get(argument.name)?.clone())))
        .collect()
}

fn target(action: &Value, kind: ActionType, incident: &Target) -> Result<Target, String> {
    let namespace = Some(action.text("/namespace").trim())
        .filter(|given| !given.is_empty())
        .unwrap_or(&incident.namespace);
    if namespace.len() > 63
        || !namespace
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    {
        return Err("that is not the name of a namespace".into());
    }
    let kinds = kind.spec().kinds;
    let written = action.text("/target").trim();
    let named = match (written.split('/').collect::<Vec<_>>().as_slice(), kinds) {
        ([within, kind, name], _) if *within == namespace => format!("{kind}/{name}"),
        ([name], [only]) => format!("{only}/{name}"),
        ([name], _) if *name == incident.name => incident.to_string(),
        _ => written.to_owned(),
    };
    let target = Target::parse(&named, namespace).map_err(|error| error.to_string())?;
    if !kinds.is_empty() && !kinds.contains(&target.kind.as_str()) {
        return Err(format!("{kind} applies only to: {}", kinds.join(", ")));
    }
    Ok(target)
}

fn finding_ids(action: &Value) -> Vec<String> {
    let ids = items(action.at("/evidence_finding_ids"));
    ids.iter().take(20).map(|id| prefixed_id('f', id)).collect()
}

fn rejected(action: &Value, code: &str, reason: String) -> Rejected {
    let shown = |field| wording::clip(&text::clean(action.text(field)).replace('\n', " "), 120);
    Rejected {
        kind: shown("/type"),
        namespace: shown("/namespace"),
        target: shown("/target"),
        arguments: clean_arguments(&arguments(action)),
        predicted_effect: prose(action.text("/predicted_effect")),
        evidence_finding_ids: finding_ids(action),
        code: code.to_owned(),
        reason,
    }
}

#[cfg(test)]
mod tests {
    use crate::actions;
    use serde_json::json;

    use super::*;

    fn plan(action: Value) -> Plan {
        read(
            &json!({"actions": [action]}),
            &Target::new("shop", "Deployment", "web"),
        )
        .unwrap()
    }

    #[test]
    fn loose_forms_give_the_same_proposal() {
        for action in [
            json!({"type": "scale_workload", "namespace": "shop", "target": "Deployment/web", "arguments": {"replicas": 2, "image": null}, "evidence_finding_ids": ["f1"]}),
            json!({"type": "scale_workload", "target": "web", "replicas": "2", "evidence_finding_ids": "F1"}),
            json!({"type": "scale_workload", "target": "shop/deploy/web", "arguments": "{\"replicas\": 2}", "evidence_finding_ids": [1]}),
        ] {
            let expected = Proposal {
                change: Change::ScaleWorkload(actions::ScaleWorkload { replicas: 2 }),
                target: Target::new("shop", "Deployment", "web"),
                predicted_effect: String::new(),
                evidence_finding_ids: vec!["f1".into()],
                then: Vec::new(),
            };
            assert_eq!(plan(action).proposals, [expected]);
        }
    }

    #[test]
    fn what_is_not_in_the_table_is_rejected_and_is_not_called_no_action() {
        for (action, code) in [
            (
                json!({"type": "delete_namespace", "target": "Namespace/shop"}),
                "unknown_action_type",
            ),
            (json!("restart it"), "unknown_action_type"),
            (
                json!({"type": "scale_workload", "target": "Deployment/web"}),
                "invalid_arguments",
            ),
            (
                json!({"type": "restart_pod", "target": "Deployment/web"}),
                "invalid_target",
            ),
            (
                json!({"type": "restart_pod", "namespace": "a/../b", "target": "Pod/p"}),
                "invalid_target",
            ),
        ] {
            let plan = plan(action);
            assert_eq!(
                (plan.rejected[0].code.as_str(), plan.inaction),
                (code, Some(Inaction::PlannerFailed))
            );
        }
    }

    #[test]
    fn no_action_has_to_be_said() {
        let target = Target::default();
        assert!(
            read(
                &json!({"no_action_required": false, "actions": []}),
                &target
            )
            .is_err()
        );
        let idle = read(
            &json!({"no_action_required": true, "actions": null}),
            &target,
        )
        .unwrap();
        assert_eq!(idle.inaction, Some(Inaction::NeedsAPerson));
        let passing = json!({"no_action_required": true, "clears_by_itself": true});
        assert_eq!(
            read(&passing, &target).unwrap().inaction,
            Some(Inaction::NothingToDo)
        );
    }
}
