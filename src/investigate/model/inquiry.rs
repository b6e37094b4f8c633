//! The loop: the model calls tools until it concludes, or until its budget makes it.

use futures::future::join_all;
use serde_json::Value;

use super::brief::Brief;
use super::conclusion::{self, Conclusion};
use super::session::Session;
use super::transcript::{Answer, Transcript};
use super::{Failure, give_up, opening};
use crate::diagnose::grounding;
use crate::incident::{Inaction, Investigation, Plan, Target};
use crate::llm::{Call, Reply, Stop};
use crate::text;
use crate::tools::ToolResult;
use crate::wording;

/// This many turns in a row with no usable call bring the last turn forward.
const MAX_WASTED_TURNS: u32 = 3;

/// A grounded investigation with no plan yet, or one that says why there is none.
pub(super) async fn run(
    session: &mut Session<'_>,
    brief: Brief,
    target: &Target,
    question: Option<&str>,
) -> Investigation {
    let mut found = Investigation::default();
    if let Err(refusal) = session.admit() {
        give_up(&mut found, &refusal);
        return found;
    }
    let (lent, ()) = tokio::join!(
        session.lenders().tools(),
        Box::pin(opening::take(session.notebook, target, question))
    );
    let mut transcript = Transcript::open(&brief, session.notebook, lent, session.input_limit);
    match converse(session, &mut transcript, &brief).await {
        Ok(conclusion) => {
            let grounded = grounding::ground(conclusion.findings, &transcript.steps_as_shown());
            (found.findings, found.discarded) = (grounded.findings, grounded.discarded);
            // A summary is only as good as the finding under it.
            if found.findings.is_empty() {
                let first = found
                    .discarded
                    .first()
                    .map_or("", |dropped| &dropped.reason);
                let why = format!("the model's conclusion did not survive grounding: {first}");
                (found.plan, found.error) = (Plan::idle(Inaction::Ungrounded, &why), Some(why));
            } else {
                (found.summary, found.ruled_out) = (conclusion.summary, conclusion.ruled_out);
                found.found_nothing = conclusion.all_is_well;
            }
        }
        Err(failure) => {
            give_up(&mut found, &failure);
            if matches!(failure, Failure::NoConclusion(_)) && session.spent().is_some() {
                found.plan.inaction = Some(Inaction::OutOfBudget);
            }
        }
    }
    found
}

async fn converse(
    session: &mut Session<'_>,
    transcript: &mut Transcript<'_>,
    brief: &Brief,
) -> Result<Conclusion, Failure> {
    let mut wasted = 0;
    let mut must_end = None;
    loop {
        let outcome = if must_end.is_some() {
            transcript.say(&brief.final_nudge);
            transcript.request.must_call = Some(conclusion::TOOL);
            session.reserved_turn(&transcript.request).await
        } else {
            session.turn(&transcript.request).await
        };
        let reply = match outcome {
            Ok(reply) => reply,
            Err(failure) if session.shrink_after(&failure, &transcript.request) => {
                transcript.start_afresh(session.input_limit);
                continue;
            }
            Err(Failure::OutOfTime(limit)) if must_end.is_none() => {
                must_end = Some(format!("the budget of {limit} was spent"));
                continue;
            }
            Err(failure) => return Err(failure),
        };
        let fault = match conclusion::find(&reply) {
            Some(Ok(conclusion)) => {
                if let Some(why) = must_end {
                    session.notice(format!("the model was made to conclude, because {why}"));
                }
                return Ok(conclusion);
            }
            Some(Err(fault)) => Some(fault),
            None => None,
        };
        if let Some(why) = must_end {
            return Err(Failure::NoConclusion(format!(
                "{why}, and in its last turn {}",
                shortfall(&reply, fault)
            )));
        }

        let answers = answer(session, &reply.calls, fault.as_deref()).await;
        let useful = answers
            .iter()
            .any(|answer| matches!(answer, Answer::Step(_)));
        wasted = if useful { 0 } else { wasted + 1 };
        transcript.record(reply, &answers, session.input_limit);
        if !answers.is_empty() {
            transcript.count_down(session.steps_left());
        }
        let stuck = || {
            (wasted >= MAX_WASTED_TURNS)
                .then(|| format!("{wasted} turns in a row held no usable call"))
        };
        must_end = session.spent().or_else(stuck);
        if answers.is_empty() && must_end.is_none() {
            transcript.say(&brief.stall_nudge);
        }
    }
}

/// Runs a turn's calls together. The notebook answers a repeated one without running it again.
async fn answer(
    session: &mut Session<'_>,
    calls: &[Call],
    conclusion_fault: Option<&str>,
) -> Vec<Answer> {
    let mut distinct: Vec<(&str, Value)> = Vec::new();
    let mut place = |call| {
        let Call {
            name, arguments, ..
        }: &Call = call;
        let mut arguments = arguments.clone()?;
        if name == conclusion::TOOL {
            return Err(conclusion_fault.unwrap_or_default().to_owned());
        }
        if let Value::Object(fields) = &mut arguments {
            fields.retain(|_, value| !value.is_null());
        }
        let wanted = (name.as_str(), arguments);
        if let Some(twin) = distinct.iter().position(|other| *other == wanted) {
            return Ok(twin);
        }
        if !session.take_step() {
            return Err("your tool calls are used up".to_owned());
        }
        distinct.push(wanted);
        Ok(distinct.len() - 1)
    };
    let places: Vec<Result<usize, String>> = calls.iter().map(&mut place).collect();
    let (notebook, lenders) = (session.notebook, session.lenders());
    let seen = join_all(distinct.into_iter().map(|(tool, arguments)| async move {
        if !lenders.has(tool) {
            return notebook.call(tool, arguments).await;
        }
        let result = async { ToolResult::of_outside(lenders.call(tool, &arguments).await) };
        notebook.record(tool, &arguments, result).await
    }))
    .await;
    let answer = |place: Result<usize, String>| match place {
        Ok(place) => Answer::Step(seen[place].step.clone()),
        Err(why) => Answer::NotRun(why),
    };
    places.into_iter().map(answer).collect()
}

fn shortfall(reply: &Reply, conclusion_fault: Option<String>) -> String {
    match (conclusion_fault, reply.calls.first()) {
        _ if reply.stop == Stop::Length => {
            "its reply was cut off at max_tokens. Raise --llm-max-tokens".into()
        }
        (Some(fault), _) => format!("its conclusion was invalid: {fault}"),
        (
            None,
            Some(Call {
                arguments: Err(fault),
                ..
            }),
        ) => fault.clone(),
        (None, Some(call)) => format!(
            "it called {} instead",
            wording::clip(&text::clean(&call.name), 60)
        ),
        (None, None) => "it called no tool. Check that this model can call tools".into(),
    }
}
