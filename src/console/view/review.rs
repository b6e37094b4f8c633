//! The review: everything about a change, before the one Enter that makes it.

use std::cmp::Reverse;

use super::panel::Panel;
use super::{actions, words};
use crate::actions::{Purpose, StepState};
use crate::console::keymap::Verb;
use crate::console::sheet::Row;
use crate::console::state::{ReviewPage, State};
use crate::console::theme::Role;
use crate::engine::Link;
use crate::incident::{Action, Gate, Intent, Origin, Review, Ruling, Tier, Verdict};
use crate::policy::Mode;
use crate::wording;

const NAMED_PODS: usize = 3;

pub fn panel<'a>(state: &'a State, page: &'a ReviewPage) -> Panel<'a> {
    let title = if page.intent == Intent::Undo {
        "Review the undo"
    } else {
        "Review"
    };
    let panel = |rows| Panel::of_rows(state, state.focus(), title, rows);
    match &page.answer {
        None => panel(words::message(
            Role::Accent,
            "Preparing the review…",
            "Policy and the server's dry run are being asked. Nothing is changed.",
        )),
        Some(Err(error)) => panel(words::message(
            Role::Danger,
            "✗ There is no review, and nothing was changed.",
            error,
        )),
        Some(Ok(review)) => Panel {
            pinned: decision(state, page, review),
            ..panel(rows(state, review))
        }
        .noting(Role::Text, review.action.title()),
    }
}

fn rows(state: &State, review: &Review) -> Vec<Row> {
    let Review { action, ruling, .. } = review;
    let field = |name: &str| Row::lead(Role::Muted, format!("{name:9}"));
    let production = if state.status().production {
        " PRODUCTION "
    } else {
        ""
    };
    let mut rows = vec![
        field("Target")
            .bold(Role::Text, action.proposal.target.qualified())
            .muted(" in ")
            .bold(Role::Text, &review.context)
            .text(" ")
            .then(Role::Banner, production),
    ];
    let plan = steps(action)
        .into_iter()
        .zip(["Steps"].into_iter().chain(std::iter::repeat("")));
    rows.extend(plan.map(|(row, label)| row.after(field(label))));
    if review.intent == Intent::Apply {
        rows.push(field("Expect").text(&action.proposal.predicted_effect));
        rows.push(field("Undo").join(undo(action)));
    } else {
        rows.push(
            field("Expect").text("What the action changed is as it was before, fault and all."),
        );
    }
    rows.push(field("Dry run").join(match &review.dry_run {
        Ok(answer) => Row::new(Role::Good, "✓ ").text(answer),
        Err(answer) => Row::new(Role::Danger, format!("✗ {answer}")),
    }));
    rows.push(field("Pods").text(match &review.pods[..] {
        [] => "none affected".into(),
        pods if pods.len() <= NAMED_PODS => format!("{} affected: {}", pods.len(), pods.join(", ")),
        pods => format!("{} affected, listed below", pods.len()),
    }));
    if review.risks.is_empty() {
        rows.push(field("Risks").text("none found in the change"));
    }
    if review.lasting_fix.is_some() {
        let key = state.keymap.key(Verb::CopyLastingFix);
        rows.push(
            field("Source")
                .then(Role::Warning, "Helm or GitOps will revert this. ")
                .bold(Role::Accent, key)
                .text(" copies the lasting fix."),
        );
    }
    if action.origin != Origin::Rules {
        rows.push(field("From").text(actions::origin(action)));
    }

    // A small screen shows only the first of these while Enter is live.
    let risks = || review.risks.iter().flat_map(words::risk_rows);
    let is_grave = review.risks.iter().any(|risk| risk.level != Tier::Low);
    words::section(&mut rows, "Risks", risks().filter(|_| is_grave));
    words::section(&mut rows, "Change", words::diff_rows(&review.diff));
    words::section(&mut rows, "Risks", risks().filter(|_| !is_grave));
    let pods = review
        .pods
        .iter()
        .filter(|_| review.pods.len() > NAMED_PODS);
    words::section(
        &mut rows,
        "Pods",
        pods.map(|pod| Row::new(Role::Text, pod).indent(2)),
    );
    let lasting = review.lasting_fix.iter().flat_map(|fix| fix.lines());
    words::section(
        &mut rows,
        "The lasting fix",
        lasting.map(|line| {
            Row::new(
                if line.starts_with('#') {
                    Role::Muted
                } else {
                    Role::Text
                },
                line,
            )
            .indent(2)
        }),
    );
    words::section(
        &mut rows,
        "The same with kubectl",
        review
            .command
            .lines()
            .map(|line| Row::new(Role::Text, line).indent(2)),
    );
    let verdict = words::verdict_badge(ruling.verdict).word;
    words::section(
        &mut rows,
        format!("Policy: {verdict}, {} risk", ruling.tier),
        gates(ruling),
    );
    rows
}

/// The steps of a plan that has several, in the order in which they are written.
pub fn steps(action: &Action) -> Vec<Row> {
    let steps = action.steps().iter().filter(|_| action.steps().len() > 1);
    let rows = steps.map(|step| {
        let why = match step.purpose {
            Purpose::Pause => ", so that GitOps does not revert the fix",
            Purpose::Refresh => ", so that its pods read the value",
            Purpose::Prepare | Purpose::Fix => "",
        };
        let done = match step.state {
            StepState::Pending => "",
            StepState::Written => " · written",
            StepState::Undone => " · undone",
            StepState::Dropped => " · left out",
        };
        Row::lead(Role::Muted, format!("{}. ", step.number + 1))
            .text(step.change.title(&step.target))
            .muted(why)
            .then(Role::Info, done)
    });
    rows.collect()
}

/// A gate that asks for a person, in a few words.
fn concern(gate: &Gate, review: &Review) -> String {
    match (gate.code.as_str(), &review.action.origin) {
        ("origin", Origin::Operator { .. }) => "you proposed it".into(),
        ("origin", Origin::Model { .. }) => "a model proposed it".into(),
        ("origin", Origin::Mcp { .. }) => "an MCP client proposed it".into(),
        ("origin", Origin::Rules) => gate.message.split(',').next().unwrap_or_default().into(),
        ("risk_tier", _) => format!("{} risk", review.ruling.tier),
        ("irreversible", _) => "it cannot be undone".into(),
        ("another_owner", _) => "another tool owns it".into(),
        (code, _) => format!("see {code}"),
    }
}

pub fn undo(action: &Action) -> Row {
    match action.proposal.change.kind().spec().undo {
        Some(undo) => Row::new(Role::Text, undo),
        None => Row::new(Role::Warning, "none: this cannot be undone"),
    }
}

/// Every gate, the strictest first.
pub fn gates(ruling: &Ruling) -> Vec<Row> {
    let mut gates: Vec<_> = ruling.gates.iter().collect();
    gates.sort_by_key(|gate| Reverse(gate.verdict));
    let width = gates.iter().map(|gate| gate.code.len()).max().unwrap_or(0);
    let row = |gate: &Gate| {
        let badge = words::verdict_badge(gate.verdict);
        let role = if gate.verdict == Verdict::Allow {
            Role::Muted
        } else {
            Role::Text
        };
        Row::lead(
            badge.role,
            format!("{} {:width$}  ", badge.glyph, gate.code),
        )
        .then(role, &gate.message)
    };
    gates.into_iter().map(row).collect()
}

/// Stays in view while the rest scrolls: what Enter does, or why it does nothing.
fn decision(state: &State, page: &ReviewPage, review: &Review) -> Vec<Row> {
    if let Some(obstacle) = state.obstacle(review) {
        return vec![Row::lead(Role::Danger, "✗ ").bold(Role::Danger, obstacle)];
    }
    // The mode's own gate says only that a person is needed, which is no news to the person.
    let concerns = review
        .ruling
        .reasons()
        .filter(|gate| gate.code != "mode")
        .map(|gate| concern(gate, review));
    let graver = review
        .risks
        .iter()
        .filter(|risk| risk.level != Tier::Low)
        .count();
    let risks = (graver > 0).then(|| wording::count(graver, "risk") + " listed");
    let dry_run = review.dry_run.is_err().then(|| "the dry run failed".into());
    let concerns: Vec<String> = dry_run.into_iter().chain(concerns).chain(risks).collect();
    let mut rows = Vec::from_iter((!concerns.is_empty()).then(|| {
        Row::lead(Role::Warning, "! ").then(
            Role::Warning,
            format!("Needs approval: {}", concerns.join(", ")),
        )
    }));

    let does = match review.intent {
        _ if state.status().mode == Mode::DryRun => "only tries this (mode dry-run) on",
        Intent::Apply => "applies this to",
        Intent::Undo => "undoes this on",
    };
    let place = if state.status().link == Link::Recording {
        "the recording"
    } else {
        &review.context
    };
    let role = if state.status().production {
        Role::Danger
    } else {
        Role::Text
    };
    if let Some(name) = state.name_to_type() {
        let typed_role = if page.typed == name {
            Role::Good
        } else if name.starts_with(&page.typed) {
            Role::Text
        } else {
            Role::Danger
        };
        let ask = Row::blank()
            .bold(Role::Danger, "▲ High risk. ")
            .text("Type ")
            .bold(Role::Text, name);
        rows.push(
            ask.text(" to confirm: ")
                .bold(typed_role, &page.typed)
                .then(Role::Accent, "█"),
        );
    }
    let enter = Row::blank()
        .bold(Role::Accent, "Enter")
        .text(format!(" {does} "))
        .bold(role, place);
    rows.push(enter.text(". ").bold(Role::Accent, "Esc").text(
        match (&review.action.origin, review.intent) {
            (Origin::Operator { .. }, Intent::Apply) => " leaves it proposed.",
            _ => " changes nothing.",
        },
    ));
    rows
}
