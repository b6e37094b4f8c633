//! What the model is told before its first turn. Cluster text goes in the user message, as JSON.

use serde_json::{Value, json};

use super::session::input_window;
use super::transcript;
use crate::config::Llm;
use crate::diagnose::Case;
use crate::diagnose::notebook::clean_arguments;
use crate::incident::{Action, Alert, Incident, IncidentKind};
use crate::prompts::{Environment, Prompts};
use crate::text;
use crate::tools::ToolSpec;
use crate::wording;

const MAX_LISTED: usize = 5;
const MAX_QUESTION: usize = 4000;

pub(super) struct Brief {
    pub system: String,
    /// The first user message, up to the steps.
    pub task: String,
    pub stall_nudge: String,
    pub final_nudge: String,
}

impl Brief {
    pub fn for_diagnosis(prompts: &Prompts, case: &Case, hint: Option<&str>, steps: u32) -> Self {
        let mut task = vec![
            prompts.render("opening", &[]),
            data("The incident", &facts(case)),
        ];
        task.extend(hint.map(question));
        Self::new(prompts, case, Some(case.signal.kind), steps, &task)
    }

    pub fn for_follow_up(
        prompts: &Prompts,
        case: &Case,
        incident: &Incident,
        asked: &str,
        steps: u32,
    ) -> Self {
        let standing = incident.standing();
        let exchanges: Vec<_> = newest(&incident.follow_ups)
            .map(|earlier| json!({"question": wording::clip(&earlier.question, 300), "answer": wording::clip(&earlier.answer.summary, 400)}))
            .collect();
        let so_far = json!({
            "summary": standing.map(|found| &found.summary),
            "cause": standing.and_then(|found| found.primary()).map(|finding| &finding.hypothesis),
            "earlier_questions": exchanges,
        });
        let task = [
            prompts.render("follow-up", &[]),
            data("The incident", &facts(case)),
            data("What was concluded so far, which may be wrong", &so_far),
            question(asked),
        ];
        // A question can be about anything, so the incident's own runbook might mislead.
        Self::new(prompts, case, None, steps, &task)
    }

    fn new(
        prompts: &Prompts,
        case: &Case,
        runbook: Option<IncidentKind>,
        steps: u32,
        task: &[String],
    ) -> Self {
        Self {
            system: prompts.investigation(&environment(case), runbook, steps),
            task: task.join("\n\n"),
            stall_nudge: prompts.render("stall-nudge", &[]),
            final_nudge: prompts.render("final-nudge", &[]),
        }
    }
}

pub(super) fn environment(case: &Case) -> Environment<'_> {
    Environment {
        cluster: &case.context,
        scope: &case.scope,
        protected: &case.protected,
    }
}

/// A titled block of JSON, with every string in it cleaned.
pub(super) fn data(title: &str, value: &Value) -> String {
    let block = text::code_block(&clean_arguments(value).to_string(), "json");
    format!("{title}:\n{}", block.trim_end())
}

fn question(asked: &str) -> String {
    let block = text::code_block(&wording::clip(&text::clean(asked.trim()), MAX_QUESTION), "");
    format!("The operator's question or hint:\n{}", block.trim_end())
}

pub(super) fn facts(case: &Case) -> Value {
    let signal = &case.signal;
    let dependents = signal
        .dependents
        .iter()
        .take(MAX_LISTED)
        .map(|target| target.qualified());
    let mut facts = json!({
        "namespace": signal.target.namespace,
        "target": signal.target.to_string(),
        "kind": signal.kind,
        "symptom": wording::clip(&signal.message, 400),
        "since": signal.since,
        "now": case.now,
        "impact": signal.impact,
    });
    let symptoms = signal
        .symptoms
        .iter()
        .filter(|it| it.message != signal.message);
    let symptoms = symptoms
        .take(MAX_LISTED - 2)
        .map(|it| format!("{}: {}", it.subject, wording::clip(&it.message, 160)));
    let lists: [(&str, Vec<Value>); 5] = [
        ("other_symptoms", symptoms.map(Value::from).collect()),
        (
            "pods",
            signal
                .pods
                .iter()
                .take(MAX_LISTED)
                .map(|pod| json!(pod))
                .collect(),
        ),
        ("also_affected", dependents.map(Value::from).collect()),
        (
            "alerts",
            signal.alerts.iter().take(MAX_LISTED).map(alert).collect(),
        ),
        (
            "earlier_actions",
            newest(&case.tried).map(earlier_action).collect(),
        ),
    ];
    for (name, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        facts[name] = items.into();
    }
    facts
}

fn newest<T>(items: &[T]) -> impl Iterator<Item = &T> {
    items.iter().skip(items.len().saturating_sub(MAX_LISTED))
}

fn alert(alert: &Alert) -> Value {
    let pairs = alert
        .labels
        .iter()
        .chain(&alert.annotations)
        .map(|(name, value)| format!("{name}={value}"));
    json!({
        "name": wording::clip(&alert.name, 100),
        "expression": alert.expression.as_deref().map(|expression| wording::clip(expression, 400)),
        "details": wording::clip(&pairs.collect::<Vec<_>>().join(", "), 500),
    })
}

fn earlier_action(action: &Action) -> Value {
    let reason = action
        .decision
        .as_ref()
        .map(|decision| wording::clip(&decision.reason, 1000));
    json!({
        "action": action.title(),
        "state": action.state,
        "outcome": wording::clip(&action.outcome, 200),
        "operators_reason": reason.filter(|reason| !reason.is_empty()),
    })
}

/// Everything that the model is told about `case`, but for the steps, which the console shows anyway.
pub fn what_is_told(prompts: &Prompts, settings: &Llm, case: &Case, tools: &[ToolSpec]) -> String {
    let brief = Brief::for_diagnosis(prompts, case, None, settings.budget.steps);
    lay_out(brief, prompts, settings, case, tools)
}

/// The same for any incident of a kind, where `case` gives only the environment.
pub fn what_is_told_for(
    kind: Option<IncidentKind>,
    prompts: &Prompts,
    settings: &Llm,
    case: &Case,
    tools: &[ToolSpec],
) -> String {
    let brief = Brief::new(
        prompts,
        case,
        kind,
        settings.budget.steps,
        &[prompts.render("opening", &[])],
    );
    lay_out(brief, prompts, settings, case, tools)
}

fn lay_out(
    brief: Brief,
    prompts: &Prompts,
    settings: &Llm,
    case: &Case,
    tools: &[ToolSpec],
) -> String {
    let offered = transcript::offered_tools(tools, &[], &brief, input_window(settings));
    let offered: Vec<_> = offered
        .iter()
        .map(|tool| format!("{}: {}\n  {}", tool.name, tool.description, tool.schema))
        .collect();
    let sections = [
        ("Investigation: system prompt", brief.system),
        ("Investigation: tools", offered.join("\n")),
        (
            "Investigation: first message, which the steps so far follow",
            brief.task,
        ),
        ("After a turn with no call", brief.stall_nudge),
        ("When the budget is spent", brief.final_nudge),
        (
            "A follow-up question: first message",
            prompts.render("follow-up", &[]),
        ),
        (
            "Planning: system prompt",
            prompts.planning(&environment(case)),
        ),
    ];
    let told: String = sections
        .iter()
        .map(|(title, body)| format!("\n===== {title} =====\n\n{body}\n"))
        .collect();
    format!("Prompts {}\n{told}", prompts.hash())
}
