//! How states, times and levels are put: a glyph, a word and a colour together, the same in every pane.

use jiff::Timestamp;

use super::FRAME;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::{self, Role};
use crate::incident::{ActionState, IncidentState, PreviewRisk, Target, Tier, Verdict};
use crate::wording;

pub struct Badge {
    pub glyph: &'static str,
    pub word: String,
    pub role: Role,
}

impl Badge {
    fn new(glyph: &'static str, word: impl ToString, role: Role) -> Self {
        let word = word.to_string().replace('_', " ");
        Self { glyph, word, role }
    }

    pub fn text(&self) -> String {
        format!("{} {}", self.glyph, self.word)
    }
}

pub fn incident_badge(state: IncidentState) -> Badge {
    let (glyph, role) = match state {
        IncidentState::Investigating => ("…", Role::Accent),
        IncidentState::Diagnosed => ("●", Role::Info),
        IncidentState::AwaitingApproval => ("!", Role::Warning),
        IncidentState::Acting => ("→", Role::Accent),
        IncidentState::Verifying => ("○", Role::Accent),
        IncidentState::Resolved => ("✓", Role::Good),
        IncidentState::Escalated => ("▲", Role::Danger),
        IncidentState::Snoozed | IncidentState::Silenced | IncidentState::Ignored => {
            ("z", Role::Muted)
        }
        IncidentState::Closed => ("-", Role::Muted),
    };
    Badge::new(glyph, state, role)
}

pub fn action_badge(state: ActionState) -> Badge {
    let (glyph, role) = match state {
        ActionState::Proposed => ("!", Role::Warning),
        ActionState::Denied | ActionState::Failed => ("✗", Role::Danger),
        ActionState::Refused | ActionState::Expired => ("-", Role::Muted),
        ActionState::DryRun => ("≈", Role::Info),
        ActionState::Executing => ("→", Role::Accent),
        ActionState::Unknown | ActionState::Interrupted | ActionState::Unverified => {
            ("?", Role::Warning)
        }
        ActionState::Verifying => ("○", Role::Accent),
        ActionState::Verified => ("✓", Role::Good),
        ActionState::RolledBack => ("↶", Role::Info),
    };
    match state {
        ActionState::RolledBack => Badge::new(glyph, "undone", role),
        _ => Badge::new(glyph, state, role),
    }
}

pub fn verdict_badge(verdict: Verdict) -> Badge {
    match verdict {
        Verdict::Allow => Badge::new("✓", "allowed", Role::Good),
        Verdict::NeedsApproval => Badge::new("!", verdict, Role::Warning),
        Verdict::Deny => Badge::new("✗", "denied", Role::Danger),
    }
}

pub fn tier_badge(tier: Tier) -> Badge {
    match tier {
        Tier::High => Badge::new("▲", tier, Role::Danger),
        Tier::Medium => Badge::new("!", tier, Role::Warning),
        Tier::Low => Badge::new("·", tier, Role::Info),
    }
}

pub fn risk_rows(risk: &PreviewRisk) -> [Row; 2] {
    let badge = tier_badge(risk.level);
    [
        Row::blank()
            .bold(badge.role, badge.text())
            .text(format!(" {}", risk.description))
            .indent(2),
        Row::lead(Role::Muted, "  → ").muted(&risk.suggestion),
    ]
}

pub fn short_name(target: &Target) -> String {
    let scope = if target.namespace.is_empty() {
        &target.kind
    } else {
        &target.namespace
    };
    format!("{scope}/{}", target.name)
}

/// As short as is still plain, beside an object in the namespace `home`.
pub fn neighbour(target: &Target, home: &str) -> String {
    let is_usual = matches!(&*target.kind, "Deployment" | "StatefulSet");
    match (
        is_usual,
        target.namespace == home || target.namespace.is_empty(),
    ) {
        (true, true) => target.name.clone(),
        (true, false) => short_name(target),
        (false, true) => target.to_string(),
        (false, false) => target.qualified(),
    }
}

/// The width of the column of labels.
pub const LABEL: usize = 9;

/// Starts a row with its label.
pub fn field(label: &str) -> Row {
    Row::blank()
        .bold(Role::Accent, format!("{label:LABEL$}"))
        .hang()
}

/// The rows beside the column of labels, the first with this one.
pub fn labelled(label: &str, rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    rows.into_iter()
        .zip(labels)
        .map(|(row, label)| row.after(field(label)))
        .collect()
}

/// A heading within a list.
pub fn rule(text: String, columns: usize) -> Row {
    let rule = "╌".repeat(columns.saturating_sub(text.chars().count() + 1));
    Row::new(Role::Muted, text + " ")
        .then(Role::Border, rule)
        .cut()
}

pub fn age(state: &State, since: Timestamp) -> String {
    wording::span(
        state
            .now()
            .duration_since(since)
            .try_into()
            .unwrap_or_default(),
    )
}

/// In the operator's zone, with the day unless it is today.
pub fn time(state: &State, at: Timestamp) -> String {
    let zoned = |at: Timestamp| at.to_zoned(state.clock.zone.clone());
    let is_today = zoned(at).date() == zoned(state.now()).date();
    zoned(at)
        .strftime(if is_today { "%H:%M:%S" } else { "%b %d %H:%M" })
        .to_string()
}

pub fn spinner(state: &State) -> &'static str {
    let millis = state.clock.wall.as_millisecond().unsigned_abs();
    theme::spinner((millis / FRAME.as_millis() as u64) as usize)
}

pub fn diff_role(line: &str) -> Role {
    match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', b'@', ..] => {
            Role::Info
        }
        [b'+', ..] | [b'>', b' ', ..] => Role::Added,
        [b'-', ..] | [b'<', b' ', ..] => Role::Removed,
        _ => Role::Text,
    }
}

pub fn diff_rows(diff: &str) -> impl Iterator<Item = Row> {
    diff.lines()
        .map(|line| Row::new(diff_role(line), line).indent(4))
}

/// A pane with nothing to show: what is happening, then what to do.
pub fn message(role: Role, what: impl Into<String>, next: impl Into<String>) -> Vec<Row> {
    vec![
        Row::blank(),
        Row::blank().bold(role, what),
        Row::blank(),
        Row::new(Role::Text, next),
    ]
}

pub fn no_match() -> Vec<Row> {
    message(Role::Muted, "Nothing matches.", "Esc clears the filter.")
}

/// Adds a titled section, unless it is empty.
pub fn section(rows: &mut Vec<Row>, title: impl Into<String>, body: impl IntoIterator<Item = Row>) {
    let mut body = body.into_iter().peekable();
    if body.peek().is_some() {
        rows.extend((!rows.is_empty()).then(Row::blank));
        rows.push(Row::heading(title));
        rows.extend(body);
    }
}
