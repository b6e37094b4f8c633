//! Planning: a fresh request with no tools, which sees only the findings that survived.

use serde_json::json;
use strum::IntoEnumIterator;

use super::session::Session;
use super::step_context::StepContext;
use super::{Failure, brief, proposals, transcript};
use crate::diagnose::{Case, grounding};
use crate::incident::{ActionType, Investigation, Plan, Step};
use crate::llm::{JsonFormat, Message, Request, Stop, json_objects};
use crate::prompts::{Prompts, editable_fields, plan_schema};
use crate::tools::{GetChanges, Tool};

/// A fresh request is not cached, so of the steps it gets only the list of changes, for their ids.
const MAX_CHANGES_BYTES: usize = 2000;

pub(super) async fn run(
    session: &mut Session<'_>,
    prompts: &Prompts,
    case: &Case,
    found: &Investigation,
) -> Result<Plan, Failure> {
    let mut fault: Option<String> = None;
    loop {
        let request = request(session, prompts, case, found, fault.as_deref());
        let reply = match session.reserved_turn(&request).await {
            Err(failure) if session.shrink_after(&failure, &request) => continue,
            outcome => outcome?,
        };
        let objects = json_objects(&reply.text);
        let answer = objects.iter().rfind(|object| proposals::is_plan(object));
        let read = match answer {
            Some(answer) => proposals::read(answer, &case.signal.target),
            None if reply.stop == Stop::Length => Err("it was cut off at max_tokens".into()),
            None => Err("it holds no JSON object with `no_action_required` and `actions`".into()),
        };
        match read {
            Ok(plan) => return Ok(grounding::ground_plan(plan, &found.findings)),
            Err(again) if fault.is_some() => return Err(Failure::UnreadablePlan(again)),
            Err(first) => fault = Some(first),
        }
    }
}

fn request(
    session: &Session,
    prompts: &Prompts,
    case: &Case,
    found: &Investigation,
    fault: Option<&str>,
) -> Request {
    let steps = session.notebook.steps();
    let kinds = kinds_in_play(case, found, &steps);
    let applies = |action: &ActionType| match action.spec().kinds {
        _ if *action == ActionType::SilenceAlert => !case.signal.alerts.is_empty(),
        [] => true,
        targets => targets.iter().any(|kind| kinds.contains(kind)),
    };
    let actions: Vec<_> = ActionType::iter().filter(applies).collect();
    let diagnosis =
        json!({"summary": found.summary, "findings": found.findings, "ruled_out": found.ruled_out});
    let names: Vec<_> = actions.iter().map(ActionType::to_string).collect();
    let task = [
        brief::data("The incident", &brief::facts(case)),
        brief::data("The diagnosis", &diagnosis),
        format!(
            "The actions that apply to these objects: {}.",
            names.join(", ")
        ),
    ]
    .join("\n\n");
    let format = JsonFormat {
        name: "plan",
        schema: plan_schema(&actions),
    };
    let system = prompts.planning(&brief::environment(case));
    let mut request = Request::for_json(system, task.clone(), format);

    let room = transcript::room(&request, session.input_limit);
    let changes = steps
        .iter()
        .rfind(|it| it.tool == GetChanges::NAME && it.arguments.get("workload").is_none());
    let changes = Vec::from_iter(changes.cloned());
    let changes =
        StepContext::default().hand_over(&changes, &[], (room / 2).min(MAX_CHANGES_BYTES));
    let fields = Some(editable_fields(&kinds)).filter(|fields| fields.len() < room / 2);
    let fix = fault.map(|fault| format!(" Your last answer could not be used: {fault}."));
    let closing = format!("Give the plan, in JSON.{}", fix.unwrap_or_default());
    let parts = [task, fields.unwrap_or_default(), changes, closing];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    request.messages = vec![Message::User(parts.join("\n\n"))];
    request
}

/// Of the kinds that an action can aim at, those that the incident or its findings speak of, or that a step names.
fn kinds_in_play(case: &Case, found: &Investigation, steps: &[Step]) -> Vec<&'static str> {
    let signal = &case.signal;
    let hypotheses = found.findings.iter().map(|it| it.hypothesis.as_str());
    let prose = hypotheses.chain([found.summary.as_str()]);
    let words: Vec<_> = prose
        .flat_map(|it| it.split(|c: char| !c.is_alphanumeric()))
        .collect();
    let is_in_play = |kind: &&str| {
        let named = format!("{kind}/");
        signal.target.kind == *kind
            || (*kind == "Pod" && !signal.pods.is_empty())
            || words.iter().any(|word| word.eq_ignore_ascii_case(kind))
            || steps.iter().any(|step| step.result.contains(&named))
    };
    let kinds = ActionType::iter()
        .flat_map(|action| action.spec().kinds)
        .copied();
    let kinds: std::collections::BTreeSet<_> = kinds.collect();
    kinds.into_iter().filter(is_in_play).collect()
}
