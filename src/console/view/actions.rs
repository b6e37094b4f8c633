//! Proposals and what became of them, or why there is none.

use super::answer::Brevity;
use super::{review, words};

use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::incident::{Action, ActionState, Check, Inaction, Incident, Origin, Verdict};

/// The fix and what became of it, or why there is none.
pub fn rows(state: &State, incident: &Incident, brevity: Brevity) -> Vec<Row> {
    let mut current: Vec<&Action> = incident.current_actions().rev().collect();
    let order = |action: &&Action| match action.state {
        ActionState::Proposed => 0,
        ActionState::Refused => 2,
        _ => 1,
    };
    current.retain(|action| action.state != ActionState::Expired);
    current.sort_by_key(order);
    let most = if brevity > Brevity::Cut {
        1
    } else {
        usize::MAX
    };
    let mut rows: Vec<Row> = current
        .iter()
        .take(most)
        .flat_map(|action| summary(state, action))
        .collect();
    let found = incident.standing().filter(|found| !found.found_nothing);
    if let Some(plan) = found
        .map(|it| &it.plan)
        .filter(|_| current.is_empty() && !incident.state.is_over())
    {
        let (role, why) = match plan.inaction {
            Some(Inaction::NeedsAPerson) => (Role::Warning, "Needs a person".into()),
            Some(inaction) => (Role::Text, crate::wording::capital(&inaction.to_string())),
            None => (Role::Text, "Nothing is proposed".into()),
        };
        // A reason that only repeats the cause is left out.
        let cause = found
            .and_then(|it| it.primary())
            .map_or("", |it| &it.hypothesis);
        let reason = plan
            .reason
            .strip_prefix(cause)
            .unwrap_or(&plan.reason)
            .trim();
        rows.push(Row::blank().bold(role, format!("{why}. ")).text(reason));
    }
    let plans = incident
        .model
        .iter()
        .chain(&incident.rules)
        .map(|side| &side.plan);
    rows.extend(
        plans
            .flat_map(|plan| &plan.rejected)
            .take(most)
            .map(|rejected| {
                Row::lead(Role::Danger, "✗ ")
                    .then(Role::Danger, "rejected ")
                    .struck(format!("{} {}", rejected.kind, rejected.target))
                    .then(Role::Danger, format!(" {}", rejected.reason))
                    .cut_if(brevity > Brevity::Whole)
            }),
    );
    rows
}

/// What was written before it last came back.
pub fn tried_before(state: &State, incident: &Incident) -> Vec<Row> {
    let before = incident
        .actions
        .iter()
        .rev()
        .filter(|action| action.proposed_at < incident.opened_at);
    before
        .filter(|action| action.executed_at.is_some())
        .flat_map(|action| summary(state, action))
        .collect()
}

fn summary(state: &State, action: &Action) -> Vec<Row> {
    let badge = words::action_badge(action.state);
    let first = Row::lead(badge.role, format!("{} ", badge.glyph)).bold(Role::Text, action.title());
    let indented = || Row::lead(Role::Text, "  ");
    let mut rows = vec![match action.state {
        ActionState::Proposed => match action.kind().spec().undo {
            Some(_) => first.muted(" · can be undone"),
            None => first.muted(" · ").then(Role::Warning, "cannot be undone"),
        },
        _ => first.muted(" · ").then(badge.role, badge.word),
    }];
    let denials = action
        .ruling
        .reasons()
        .filter(|gate| gate.verdict == Verdict::Deny);
    match (action.state, action.checks.last()) {
        (ActionState::Proposed, _) => {}
        (ActionState::Denied, _) => {
            rows.extend(denials.map(|gate| indented().then(Role::Danger, &gate.message)))
        }
        (ActionState::Verifying, None) => rows.push(
            indented()
                .muted("Expect: ")
                .text(&action.proposal.predicted_effect),
        ),
        (ActionState::Verifying | ActionState::Verified | ActionState::Failed, Some(check)) => {
            rows.push(indented().join(check_row(state, check)))
        }
        _ => rows.extend((!action.outcome.is_empty()).then(|| indented().text(&action.outcome))),
    }
    rows.into_iter()
        .map(|row| row.item(Item::Action(action.id)))
        .collect()
}

fn check_row(state: &State, check: &Check) -> Row {
    let (role, word) = if check.passed {
        (Role::Good, "✓ Check passed")
    } else {
        (Role::Danger, "✗ Check failed")
    };
    Row::new(role, word)
        .muted(format!(" at {}: ", words::time(state, check.at)))
        .text(&check.seen)
        .indent(2)
}

pub fn origin(action: &Action) -> String {
    match &action.origin {
        Origin::Rules => "the rules".into(),
        Origin::Model { name } => format!("the model {name}"),
        Origin::Mcp { client, reason } => format!("the MCP client {client}: {reason}"),
        Origin::Operator { reason } => format!("an operator: {reason}"),
    }
}

/// The page on one action.
pub fn details(state: &State, action: &Action) -> Vec<Row> {
    let badge = words::action_badge(action.state);
    let field = |name: &str| Row::lead(Role::Muted, format!("{name:10}"));
    let mut rows = vec![
        field("State")
            .bold(badge.role, badge.text())
            .text(format!("  {}", action.outcome)),
        field("Target").text(action.proposal.target.qualified()),
        field("Proposed").text(format!(
            "{} by {}",
            words::time(state, action.proposed_at),
            origin(action)
        )),
    ];
    for (name, decision) in [("Decided", &action.decision), ("Undone", &action.undone)] {
        rows.extend(decision.iter().map(|decision| {
            let when = words::time(state, decision.at);
            field(name)
                .text(format!("{when} by {}", decision.by))
                .muted(format!("  {}", decision.reason))
        }));
    }
    rows.push(field("Expect").text(&action.proposal.predicted_effect));
    rows.push(field("Undo").join(review::undo(action)));
    words::section(&mut rows, "Steps", review::steps(action));
    words::section(
        &mut rows,
        "Checks",
        action.checks.iter().map(|check| check_row(state, check)),
    );
    words::section(&mut rows, "Policy", review::gates(&action.ruling));
    rows
}
