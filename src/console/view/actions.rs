//! Proposals and what became of them, or why there is none.

use super::panel::Panel;
use super::{review, words};
use crate::console::sheet::Row;
use crate::console::state::{Item, Pane, State};
use crate::console::theme::Role;
use crate::incident::{Action, ActionState, Check, Incident, Origin, Verdict};

pub fn panel<'a>(state: &'a State, incident: &'a Incident) -> Panel<'a> {
    let is_waiting = incident
        .current_actions()
        .any(|action| action.state == ActionState::Proposed);
    let title = if is_waiting { "Proposed" } else { "Action" };
    Panel::of_rows(state, Pane::Proposals, title, rows(state, incident))
}

pub fn rows(state: &State, incident: &Incident) -> Vec<Row> {
    let mut current: Vec<&Action> = incident.current_actions().rev().collect();
    current.sort_by_key(|action| match action.state {
        ActionState::Proposed => 0,
        ActionState::Expired | ActionState::Refused => 2,
        _ => 1,
    });
    let mut rows: Vec<Row> = current
        .iter()
        .flat_map(|action| summary(state, action))
        .collect();
    let plans = incident
        .model
        .iter()
        .chain(&incident.rules)
        .map(|side| &side.plan);
    for rejected in plans.flat_map(|plan| &plan.rejected) {
        rows.push(
            Row::lead(Role::Danger, "✗ ").struck(format!("{} {}", rejected.kind, rejected.target)),
        );
        rows.push(
            Row::lead(Role::Text, "  ")
                .then(Role::Danger, format!("rejected: {}", rejected.reason)),
        );
    }
    match incident.standing().map(|standing| &standing.plan) {
        None if rows.is_empty() => rows.push(Row::new(Role::Muted, "A plan follows the findings.")),
        Some(plan)
            if current
                .iter()
                .all(|action| action.state == ActionState::Expired) =>
        {
            let why = plan
                .inaction
                .map_or("nothing is proposed".into(), |inaction| {
                    inaction.to_string()
                });
            let mut letters = why.chars();
            let why: String = letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters)
                .collect();
            rows.insert(
                0,
                Row::blank()
                    .bold(Role::Text, format!("{why}. "))
                    .text(&plan.reason),
            );
        }
        _ => {}
    }
    let before = incident
        .actions
        .iter()
        .rev()
        .filter(|action| action.proposed_at < incident.opened_at);
    let tried = before.filter(|action| action.executed_at.is_some());
    words::section(
        &mut rows,
        "Tried before",
        tried.flat_map(|action| summary(state, action)),
    );
    rows
}

fn summary(state: &State, action: &Action) -> Vec<Row> {
    let badge = words::action_badge(action.state);
    let indented = || Row::lead(Role::Text, "  ");
    let is_waiting = action.state == ActionState::Proposed;
    let word = match action.ruling.verdict {
        Verdict::NeedsApproval if is_waiting => "needs approval".into(),
        _ => badge.word,
    };
    let mut first = (Row::lead(badge.role, format!("{} ", badge.glyph)))
        .bold(Role::Text, action.title())
        .muted(" · ")
        .then(badge.role, word);
    if is_waiting && action.proposal.change.kind().spec().undo.is_none() {
        first = first.muted(" · cannot be undone");
    }
    let mut rows = vec![first];
    let denials = action
        .ruling
        .reasons()
        .filter(|gate| gate.verdict == Verdict::Deny);
    if action.state == ActionState::Denied {
        rows.extend(denials.map(|gate| indented().then(Role::Danger, &gate.message)));
    } else if let Some(check) = action
        .checks
        .last()
        .filter(|_| action.state != ActionState::RolledBack)
    {
        rows.push(indented().join(check_row(state, check)).indent(4));
    } else if !is_waiting && !action.outcome.is_empty() {
        rows.push(indented().text(&action.outcome));
    }
    if (is_waiting || action.executed_at.is_some()) && action.state != ActionState::RolledBack {
        rows.push(
            indented()
                .muted("Expect: ")
                .text(&action.proposal.predicted_effect),
        );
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
    words::section(
        &mut rows,
        "Checks",
        action.checks.iter().map(|check| check_row(state, check)),
    );
    words::section(&mut rows, "Policy", review::gates(&action.ruling));
    rows
}
