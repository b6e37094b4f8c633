//! The queue: one line an incident, the worst first.

use super::panel::Panel;
use super::words;
use crate::console::sheet::{Row, Sheet, cut, cut_start, width};
use crate::console::state::{Group, Item, Pane, Placed, State};
use crate::console::theme::Role;
use crate::engine::Work;
use crate::handover;
use crate::incident::{
    ActionState, Effect, Inaction, Incident, IncidentKind, IncidentState, Severity,
};

/// From this many columns on, a line has room for what fails, by the numbers.
const ROOMY: usize = 120;
const LONGEST_CONTEXT: usize = 14;

enum Line<'a> {
    Heading(Group, usize),
    Incident(Placed<'a>),
}

#[derive(Clone, Copy)]
struct Widths {
    impact: usize,
    context: usize,
    name: usize,
    all: usize,
}

pub fn panel(state: &State, columns: usize) -> Panel<'_> {
    let query = &state.cursor(Pane::Queue).query;
    let order = state.queue.order(state.now(), query);
    let widest = |text: &dyn Fn(&Incident) -> usize| {
        order.iter().map(|it| text(it.incident)).max().unwrap_or(0)
    };
    let context = if state.has_several_clusters() {
        widest(&|it| width(&it.context)).min(LONGEST_CONTEXT)
    } else {
        0
    };
    let widths = Widths {
        impact: widest(&|it| impact(it).1.len()),
        context,
        name: widest(&|it| width(&name(it))).min((columns - context.min(columns)) * 3 / 10),
        all: columns,
    };
    let open = state
        .queue
        .count(|it| !it.state.is_over() && it.state != IncidentState::Ignored);
    let ignored = state.queue.count(|it| it.state == IncidentState::Ignored);
    let title = match query.is_empty() {
        true => format!("Incidents {open}"),
        false => format!("{} of {}", order.len(), state.queue.count(|_| true)),
    };

    let sizes: Vec<_> = order
        .chunk_by(|a, b| a.group == b.group)
        .map(|all| (all[0].group, all.len()))
        .collect();
    let (mut lines, mut order) = (Vec::new(), order.into_iter());
    for (group, size) in sizes {
        lines.extend((group != Group::Open).then_some(Line::Heading(group, size)));
        lines.extend(order.by_ref().take(size).map(Line::Incident));
    }
    let item = |line: &Line| match line {
        Line::Heading(..) => None,
        Line::Incident(placed) => Some(Item::Incident(placed.incident.id)),
    };
    let items: Vec<_> = lines.iter().map(item).collect();
    let row = move |index: usize| match &lines[index] {
        Line::Heading(group, size) => words::rule(format!("{group} {size}"), columns),
        Line::Incident(placed) => row(state, placed, widths),
    };
    let sheet = if items.is_empty() {
        Sheet::Rows(words::no_match())
    } else {
        Sheet::List(items, Box::new(row))
    };
    Panel::new(state, Pane::Queue, title, sheet)
        .noting(
            Role::Muted,
            if ignored > 0 {
                format!("{ignored} ignored")
            } else {
                String::new()
            },
        )
        .listed()
}

fn name(incident: &Incident) -> String {
    let name = words::short_name(&incident.signal.target);
    match incident.signal.dependents.len() {
        0 => name,
        victims => format!("{name} +{victims}"),
    }
}

/// What users feel.
pub fn impact(incident: &Incident) -> (Role, &'static str) {
    let (signal, state) = (&incident.signal, incident.state);
    let role = match signal.effect {
        _ if signal.kind == IncidentKind::Requested => Role::Info,
        _ if state.is_over() && (incident.recovered_at.is_some() || !incident.dismissed) => {
            return (Role::Muted, "ENDED");
        }
        _ if state.is_over() || state.is_muted() => Role::Muted,
        Effect::Down => Role::Danger,
        Effect::Degraded => Role::Warning,
        Effect::None => Role::Info,
    };
    (role, handover::impact(incident))
}

pub fn severity_role(severity: Severity) -> Role {
    match severity {
        Severity::Critical => Role::Danger,
        Severity::Warning => Role::Warning,
        Severity::Info => Role::Muted,
    }
}

fn row(state: &State, placed: &Placed, widths: Widths) -> Row {
    let (incident, signal) = (&**placed.incident, &placed.incident.signal);
    let (role, word) = impact(incident);
    let word = if placed.is_twin { "↳" } else { word };
    let mut row = Row::blank().bold(role, format!("{word:0$} ", widths.impact));
    if widths.context > 0 {
        let role = if state.status_of(&incident.context).production {
            Role::Danger
        } else {
            Role::Accent
        };
        row = row.then(
            role,
            cut(
                &cut_start(&incident.context, widths.context),
                widths.context,
            ) + " ",
        );
    }
    // The end of a name says more than its namespace.
    let name = cut(&cut_start(&name(incident), widths.name), widths.name);
    let is_quiet = incident.acknowledged || placed.group > Group::Chronic;
    row = if is_quiet {
        row.text(name)
    } else {
        row.bold(Role::Text, name)
    };
    row = row.muted(format!(" {:>3} ", words::age(state, signal.since)));
    if let Some(severity) = signal.severity() {
        row = row.then(severity_role(severity), format!("{severity} "));
    }
    if let Some(harm) =
        handover::harm(incident).filter(|_| widths.all >= ROOMY && !incident.state.is_over())
    {
        row = row.muted(format!("· {harm}: "));
    }
    let (role, progress) = progress(state, incident);
    row.text(handover::brief(incident)).right(role, progress)
}

/// Only what is news: most incidents are simply diagnosed.
fn progress(state: &State, incident: &Incident) -> (Role, &'static str) {
    let work = state.queue.live.get(&incident.id).map(|live| live.work);
    let inaction = incident
        .standing()
        .and_then(|standing| standing.plan.inaction);
    let is_denied = || {
        incident
            .current_actions()
            .any(|action| action.state == ActionState::Denied)
    };
    match incident.state {
        IncidentState::AwaitingApproval => (Role::Good, "fix ready"),
        IncidentState::Acting => (Role::Accent, "applying"),
        IncidentState::Verifying => (Role::Accent, "verifying"),
        IncidentState::Resolved => (Role::Good, "resolved"),
        IncidentState::Escalated => (Role::Danger, "escalated"),
        IncidentState::Snoozed => (Role::Muted, "snoozed"),
        IncidentState::Silenced => (Role::Muted, "silenced"),
        IncidentState::Ignored => (Role::Muted, ""),
        IncidentState::Closed if incident.dismissed => (Role::Muted, "closed by hand"),
        IncidentState::Closed if incident.state_words() == "recovered" => {
            (Role::Muted, "recovered")
        }
        IncidentState::Closed => (Role::Muted, "closed"),
        IncidentState::Investigating => (Role::Accent, "investigating"),
        IncidentState::Diagnosed => match work {
            Some(Work::Model | Work::Queued) => (Role::Accent, "model"),
            _ if !incident.failed_reads().is_empty() => (Role::Warning, "partial"),
            _ if is_denied() => (Role::Warning, "fix denied"),
            _ if incident.acknowledged => (Role::Muted, "ack"),
            _ if inaction == Some(Inaction::NeedsAPerson) => (Role::Warning, "manual fix"),
            _ => (Role::Muted, ""),
        },
    }
}
