//! The tool calls, as they start and end, and the model's words and budget.

use serde_json::Value;

use super::panel::Panel;
use super::words;
use crate::console::sheet::{Anchor, Row, cut, width};
use crate::console::state::{Item, Pane, State};
use crate::console::theme::Role;
use crate::engine::Work;
use crate::incident::{Incident, Step, Usage};
use crate::wording;

/// From this many columns on, a step shows its arguments beside its result.
const ROOMY: usize = 72;

/// The one line that is left of them when the work has ended.
pub fn folded(state: &State, incident: &Incident) -> Option<Row> {
    let steps = &incident.steps;
    if steps.is_empty() || super::incident::is_streaming(state, incident) {
        return None;
    }
    let mut row = words::field("Steps").muted(wording::count(steps.len(), "tool call"));
    let failed = steps.iter().filter(|step| step.failed).count();
    if failed > 0 {
        row = row.then(Role::Warning, format!(", {failed} failed"));
    }
    if let Some(millis) = incident
        .rules
        .as_ref()
        .map(|rules| rules.usage.millis)
        .filter(|it| *it > 0 && incident.model.is_none())
    {
        row = row.muted(format!(" in {:.1} s", (millis as f64 / 1000.0).max(0.1)));
    }
    if let Some(model) = &incident.model {
        row = row.muted(format!(" · {}: {}", model.investigator, spent(model.usage)));
    }
    Some(row.cut().item(Item::Steps))
}

/// The tool calls and a model's words as they come, under a clock that runs.
pub fn stream<'a>(state: &'a State, incident: &'a Incident, columns: usize) -> Panel<'a> {
    let mut rows = rows(state, incident, columns);
    let model = state.status().model.as_deref().unwrap_or("the model");
    let (mut title, mut progress) = (String::new(), String::new());
    if let Some(live) = state.queue.live.get(&incident.id) {
        let said = Some(live.text.trim()).filter(|text| !text.is_empty());
        rows.extend(said.map(|text| Row::lead(Role::Info, "› ").then(Role::Info, text)));
        let millis = state
            .clock
            .wall
            .duration_since(live.began)
            .as_millis()
            .max(0) as u64;
        let spinner = words::spinner(state);
        (title, progress) = match (live.work, live.spent) {
            (Work::Rules, _) => (format!("{spinner} Investigating"), seconds(millis)),
            (Work::Queued, _) => (format!("Waiting for a turn with {model}"), seconds(millis)),
            (Work::Model, None) => (format!("{spinner} {model}"), seconds(millis)),
            (Work::Model, Some((used, budget))) => (
                format!("{spinner} {model}"),
                against(
                    Usage {
                        millis: millis.max(used.millis),
                        ..used
                    },
                    budget,
                ),
            ),
        };
    }
    Panel::of_rows(state, Pane::Stream, title, rows)
        .noting(Role::Accent, progress)
        .anchored(Anchor::End)
}

pub fn rows(state: &State, incident: &Incident, columns: usize) -> Vec<Row> {
    let steps = state.queue.steps(incident);
    let widest = |text: fn(&Step) -> String| {
        steps
            .iter()
            .map(|(step, _)| width(&text(step)))
            .max()
            .unwrap_or(0)
    };
    let id_width = widest(|step| step.id.clone());
    let tool_width = widest(|step| step.tool.clone()).min(20);
    let subject_width = widest(subject).min(columns / 3);
    (steps.iter())
        .map(|(step, finished)| {
            let row = match (finished, step.failed) {
                (false, _) => Row::new(Role::Accent, words::spinner(state)),
                (true, true) => Row::new(Role::Danger, "✗"),
                (true, false) => Row::new(Role::Good, "✓"),
            };
            let row = row
                .muted(format!(" {:id_width$} ", step.id))
                .text(cut(&step.tool, tool_width) + " ");
            let row = match (columns >= ROOMY, finished) {
                (true, true) => (row.muted(format!(" {}  ", cut(&subject(step), subject_width))))
                    .text(&step.headline)
                    .right(Role::Muted, format!("{} ms", step.millis)),
                (true, false) => row.muted(format!(" {}", subject(step))),
                (false, true) => row.muted(&step.headline),
                (false, false) => row.muted(subject(step)),
            };
            row.cut().item(Item::Step(step.id.clone()))
        })
        .collect()
}

/// The arguments' values, without the namespace, which the title has.
pub fn subject(step: &Step) -> String {
    let arguments = step.arguments.as_object().into_iter().flatten();
    let word = |(name, value): (&String, &Value)| match value {
        _ if matches!(&**name, "namespace" | "kind" | "name" | "pod") => None,
        Value::Null | Value::Bool(false) => None,
        Value::Bool(true) => Some(name.clone()),
        Value::String(text) => Some(text.clone()),
        other => Some(format!("{name}={other}")),
    };
    let named = ["kind", "name", "pod"]
        .into_iter()
        .filter_map(|key| step.arguments.get(key)?.as_str());
    let object = named.collect::<Vec<_>>().join("/");
    let words: Vec<String> = [object]
        .into_iter()
        .chain(arguments.filter_map(word))
        .collect();
    words.join(" ").trim().into()
}

fn tokens(count: u64) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{:.1}k", count as f64 / 1000.0).replace(".0k", "k")
    }
}

fn seconds(millis: u64) -> String {
    format!("{}s", millis / 1000)
}

fn spent(usage: Usage) -> String {
    let cost = if usage.cost > 0.0 {
        format!(" · cost {:.3}", usage.cost)
    } else {
        String::new()
    };
    let steps = wording::count(usage.steps as usize, "step");
    format!(
        "{steps} · {} tokens{cost} · {}",
        tokens(usage.tokens),
        seconds(usage.millis)
    )
}

fn against(used: Usage, budget: Usage) -> String {
    let is_priced = budget.cost > 0.0 && used.cost > 0.0;
    let cost = if is_priced {
        format!(" · cost {:.2}/{:.2}", used.cost, budget.cost)
    } else {
        String::new()
    };
    format!(
        "{}/{} steps · {}/{} tokens{cost} · {}/{}",
        used.steps,
        budget.steps,
        tokens(used.tokens),
        tokens(budget.tokens),
        seconds(used.millis),
        seconds(budget.millis)
    )
}
