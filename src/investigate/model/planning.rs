//! Planning: a fresh request with no tools, which sees only the findings that survived.

use serde_json::json;

use super::dossier::Dossier;
use super::session::Session;
use super::{Failure, brief, proposals, transcript};
use crate::diagnose::{Case, grounding};
use crate::incident::{Investigation, Plan};
use crate::llm::{JsonFormat, Message, Request, Stop, json_objects};
use crate::prompts::{Prompts, plan_schema};

/// The steps are there for names and numbers. The reasoning is already in the findings.
const MAX_STEP_BYTES: usize = 24_000;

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
    let diagnosis = json!({"summary": found.summary, "findings": found.findings});
    let task = [
        brief::data("The incident", &brief::facts(case)),
        brief::data("The diagnosis", &diagnosis),
    ]
    .join("\n\n");
    let format = JsonFormat {
        name: "plan",
        schema: plan_schema(),
    };
    let mut request = Request::for_json(
        prompts.planning(&brief::environment(case)),
        task.clone(),
        format,
    );

    let evidence = found.findings.iter().flat_map(|finding| &finding.evidence);
    let cited: Vec<_> = evidence.map(|evidence| evidence.step_id.as_str()).collect();
    let room = transcript::room(&request, session.input_limit).min(MAX_STEP_BYTES);
    let steps = Dossier::default().hand_over(&session.notebook.steps(), &cited, room);
    let mend = fault.map(|fault| format!(" Your last answer could not be used: {fault}."));
    let closing = format!("Give the plan, in JSON.{}", mend.unwrap_or_default());
    request.messages = vec![Message::User(format!(
        "{task}\n\nThe steps behind it:\n\n{steps}\n\n{closing}"
    ))];
    request
}
