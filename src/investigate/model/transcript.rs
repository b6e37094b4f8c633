//! The conversation, kept inside the context window. It is only ever appended to, since providers
//! sign what came before, so when it is full it starts afresh from the steps.

use serde_json::Value;

use super::brief::Brief;
use super::conclusion;
use super::step_context::StepContext;
use crate::diagnose::Notebook;
use crate::incident::Step;
use crate::llm::{self, Message, Reply, Request, Tool, ToolResult};
use crate::tools::{GetLogs, GetObject, SearchLogs, Tool as _, ToolSpec};
use crate::wording;

/// Kept free for a nudge.
const SLACK_TOKENS: u64 = 128;
/// A large window is no reason to pay for a larger opening on every turn.
const MAX_OPENING_BYTES: usize = 48_000;

const FEWEST_TOOLS: usize = 6;

/// What a call led to.
pub(super) enum Answer {
    Step(Step),
    NotRun(String),
}

pub(super) struct Transcript<'a> {
    brief: &'a Brief,
    notebook: &'a Notebook,
    lent: Vec<Tool>,
    pub request: Request,
    context: StepContext,
    /// The bytes that the window has for steps when it holds nothing else.
    capacity: usize,
    /// The steps that the model asked for last.
    newest: Vec<String>,
}

impl<'a> Transcript<'a> {
    pub fn open(brief: &'a Brief, notebook: &'a Notebook, lent: Vec<Tool>, limit: u64) -> Self {
        let mut transcript = Self {
            brief,
            notebook,
            lent,
            request: Request::default(),
            context: StepContext::default(),
            capacity: 0,
            newest: Vec::new(),
        };
        transcript.start_afresh(limit);
        transcript
    }

    pub fn start_afresh(&mut self, limit: u64) {
        self.request = Request {
            system: self.brief.system.clone(),
            messages: vec![Message::User(self.brief.task.clone())],
            tools: offered_tools(&self.notebook.specs(), &self.lent, self.brief, limit),
            ..Request::default()
        };
        self.capacity = room(&self.request, limit);
        let all = self.notebook.steps();
        // Until the model has asked for something, what programs said is the likeliest evidence.
        let logs = all.iter().filter(|step| {
            self.newest.is_empty()
                && [GetLogs::NAME, SearchLogs::NAME].contains(&step.tool.as_str())
        });
        let favoured: Vec<_> = self
            .newest
            .iter()
            .chain(logs.map(|step| &step.id))
            .map(String::as_str)
            .collect();
        let opening = (self.capacity / 3 * 2).min(MAX_OPENING_BYTES);
        let steps = self.context.hand_over(&all, &favoured, opening);
        if !steps.is_empty() {
            self.say(&format!("The steps so far:\n\n{steps}"));
        }
    }

    /// Adds to a user message that is not yet answered, since some chat templates refuse two in a row.
    pub fn say(&mut self, text: &str) {
        match self.request.messages.last_mut() {
            Some(Message::User(unanswered)) if unanswered.ends_with(text) => {}
            Some(Message::User(unanswered)) => *unanswered = format!("{unanswered}\n\n{text}"),
            _ => self.request.messages.push(Message::User(text.to_owned())),
        }
    }

    /// Says how many calls are left, inside the last result, since some chat templates refuse a user's message after one.
    pub fn count_down(&mut self, left: u32) {
        let line = format!("[{} left]", wording::count(left as usize, "tool call"));
        match self.request.messages.last_mut() {
            Some(Message::Results(results)) => {
                if let Some(last) = results.last_mut() {
                    last.text = format!("{}\n{line}", last.text);
                }
            }
            _ => self.say(&line),
        }
    }

    /// Adds the model's turn, with one answer for each of its calls.
    pub fn record(&mut self, reply: Reply, answers: &[Answer], limit: u64) {
        let steps: Vec<&Step> = answers
            .iter()
            .filter_map(|answer| match answer {
                Answer::Step(step) => Some(step),
                Answer::NotRun(_) => None,
            })
            .collect();
        self.newest = steps.iter().map(|step| step.id.clone()).collect();
        let ids: Vec<_> = reply.calls.iter().map(|call| call.id.clone()).collect();
        self.request.messages.push(Message::Assistant(reply));

        let wanted = steps
            .iter()
            .map(|step| step.result.len())
            .sum::<usize>()
            .min(self.capacity / 4);
        let room = room(&self.request, limit);
        if room <= wanted {
            self.start_afresh(limit);
            for answer in answers {
                if let Answer::NotRun(why) = answer {
                    self.say(&format!("Your last call was not run: {why}"));
                }
            }
        } else if !answers.is_empty() {
            let mut texts = self
                .context
                .results(&steps, wanted.max(room / 2))
                .into_iter();
            let results = ids
                .into_iter()
                .zip(answers)
                .map(|(call_id, answer)| match answer {
                    Answer::Step(step) => ToolResult {
                        call_id,
                        text: texts.next().unwrap_or_default(),
                        failed: step.failed,
                    },
                    Answer::NotRun(why) => ToolResult {
                        call_id,
                        text: format!("step_id: none\nError: {why}"),
                        failed: true,
                    },
                });
            self.request
                .messages
                .push(Message::Results(results.collect()));
        }
    }

    pub fn steps_as_shown(&self) -> Vec<Step> {
        self.context.as_shown(self.notebook.steps())
    }
}

/// The bytes of text that can still be added to `request`.
pub(super) fn room(request: &Request, limit: u64) -> usize {
    llm::estimate_bytes(limit.saturating_sub(request.estimate_tokens() + SLACK_TOKENS))
}

/// The tools, described in full unless that would leave the evidence under half of the window.
pub(super) fn offered_tools(
    specs: &[ToolSpec],
    lent: &[Tool],
    brief: &Brief,
    limit: u64,
) -> Vec<Tool> {
    let tool = |spec: &ToolSpec| Tool {
        name: spec.name.to_string(),
        description: spec.description.to_string(),
        schema: spec.schema.clone(),
    };
    let mut bare = Request {
        system: brief.system.clone(),
        tools: specs
            .iter()
            .map(tool)
            .chain(lent.iter().cloned())
            .chain([conclusion::tool()])
            .collect(),
        ..Request::default()
    };
    if bare.estimate_tokens() > limit / 2 {
        for tool in &mut bare.tools {
            tool.description
                .truncate(tool.description.find(". ").unwrap_or(usize::MAX));
            drop_descriptions(&mut tool.schema);
        }
    }
    // The list begins with the most useful, and `get_object` can stand in for most of the rest.
    for spec in specs
        .iter()
        .skip(FEWEST_TOOLS)
        .rev()
        .filter(|it| it.name != GetObject::NAME)
    {
        if bare.estimate_tokens() > limit / 5 * 3 {
            bare.tools.retain(|tool| tool.name != spec.name);
        }
    }
    bare.tools
}

fn drop_descriptions(schema: &mut Value) {
    if let Value::Object(fields) = schema {
        fields.retain(|name, value| name != "description" || !value.is_string());
        fields.values_mut().for_each(drop_descriptions);
    }
}
