//! A reply under assembly, and the one rule by which fragments become tool calls.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Call, Error, Event, Reply, Request, Stop, Usage, printed};

const MAX_CALLS: usize = 128;

#[derive(Default)]
pub(super) struct Draft {
    pub text: String,
    pub usage: Usage,
    pub opaque: Vec<Value>,
    /// Set by the protocol's finish event. Without one, the turn failed.
    pub stop: Option<Stop>,
    /// Nothing more will come.
    pub closed: bool,
    /// Not yet passed on to the caller.
    pub events: Vec<Event>,
    /// The bytes of text, reasoning and arguments so far.
    pub size: usize,
    calls: Vec<PartialCall>,
}

#[derive(Default)]
pub(super) struct Fragment<'a> {
    pub id: &'a str,
    pub index: Option<i64>,
    pub name: &'a str,
    /// A piece of JSON text, or the whole object.
    pub arguments: Option<&'a Value>,
    pub signature: Option<&'a Value>,
}

#[derive(Default)]
struct PartialCall {
    id: String,
    index: Option<i64>,
    name: String,
    arguments: String,
    signature: Option<Value>,
}

impl Draft {
    pub fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.size += text.len();
            self.text.push_str(text);
            self.events.push(Event::Text(text.to_owned()));
        }
    }

    pub fn add_reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            self.size += text.len();
            self.events.push(Event::Reasoning(text.to_owned()));
        }
    }

    pub fn add_fragment(&mut self, fragment: &Fragment) -> Result<(), Error> {
        let position = self.continued_by(fragment).unwrap_or_else(|| {
            let (id, index) = (fragment.id.to_owned(), fragment.index);
            self.calls.push(PartialCall {
                id,
                index,
                ..PartialCall::default()
            });
            self.calls.len() - 1
        });
        let call = self
            .calls
            .get_mut(position)
            .filter(|_| position < MAX_CALLS);
        let call = call.ok_or(Error::Endless)?;
        if call.name.is_empty() && !fragment.name.is_empty() {
            call.name = fragment.name.to_owned();
            self.events.push(Event::Call(call.name.clone()));
        }
        let piece = arguments_text(fragment.arguments);
        self.size += piece.len();
        call.arguments.push_str(&piece);
        if let Some(signature) = fragment.signature.filter(|value| !value.is_null()) {
            call.signature = Some(signature.clone());
        }
        Ok(())
    }

    /// The call that this fragment adds to, unless it opens a new one.
    fn continued_by(&self, fragment: &Fragment) -> Option<usize> {
        let mut calls = self.calls.iter();
        if !fragment.id.is_empty() {
            return calls.rposition(|call| call.id == fragment.id);
        }
        if fragment.index.is_none() {
            return self
                .calls
                .len()
                .checked_sub(1)
                .filter(|_| fragment.name.is_empty());
        }
        let newest = calls.rposition(|call| call.index == fragment.index)?;
        // Some servers send whole calls, with no id and all at index 0.
        let whole =
            |call: &PartialCall| serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
        let another = !fragment.name.is_empty() && self.calls.get(newest).is_some_and(whole);
        (!another).then_some(newest)
    }

    /// Replaces a call's streamed arguments with the server's final word on them.
    pub fn settle_call(&mut self, fragment: &Fragment) -> Result<(), Error> {
        let restated = !arguments_text(fragment.arguments).is_empty();
        let known = self
            .continued_by(fragment)
            .and_then(|at| self.calls.get_mut(at));
        if let Some(call) = known.filter(|_| restated) {
            call.arguments.clear();
        }
        self.add_fragment(fragment)
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn finish(mut self, request: &Request) -> Result<Reply, Error> {
        let stop = self.stop.ok_or(Error::Cut)?;
        if self.calls.is_empty() && stop == Stop::Finished {
            let printed = printed::calls(&self.text, &request.tools).into_iter();
            let as_call = |(name, arguments): (String, Value)| PartialCall {
                name,
                arguments: arguments_text(Some(&arguments)),
                ..PartialCall::default()
            };
            self.calls = printed.take(MAX_CALLS).map(as_call).collect();
        }
        let count = self.calls.len();
        let calls = self
            .calls
            .into_iter()
            .enumerate()
            .map(|(number, call)| Call {
                // Nine letters and digits, the only form that every server takes.
                id: Some(call.id)
                    .filter(|id| !id.is_empty())
                    .unwrap_or_else(|| format!("c{:04}n{number:03}", request.messages.len())),
                name: Some(call.name)
                    .filter(|name| !name.is_empty())
                    .unwrap_or("unnamed".into()),
                arguments: parse_arguments(
                    &call.arguments,
                    stop == Stop::Length && number + 1 == count,
                ),
                signature: call.signature,
            });
        let mut reply = Reply {
            text: self.text,
            calls: calls.collect(),
            stop,
            usage: self.usage,
            opaque: self.opaque,
        };
        // A server that reports no usage must still run into the budget.
        if reply.usage.input == 0 {
            reply.usage.input = request.estimate_tokens();
        }
        if reply.usage.output == 0 {
            reply.usage.output = reply.estimate_tokens();
        }
        Ok(reply)
    }
}

/// A token count from a server, which may be absent or absurd.
pub(super) fn count(usage: &Value, path: &str) -> u64 {
    usage
        .pointer(path)
        .and_then(Value::as_u64)
        .unwrap_or(0)
        .min(u32::MAX.into())
}

fn arguments_text(arguments: Option<&Value>) -> String {
    match arguments {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(piece)) => piece.clone(),
        Some(Value::Object(fields)) if fields.is_empty() => String::new(),
        Some(whole) => whole.to_string(),
    }
}

fn parse_arguments(text: &str, at_length_limit: bool) -> Result<Value, String> {
    match serde_json::from_str(text) {
        Ok(object @ Value::Object(_)) => Ok(object),
        _ if at_length_limit => {
            Err("the call was cut off at the max_tokens limit, and was not run".into())
        }
        Err(_) if text.trim().is_empty() => Ok(json!({})),
        Ok(Value::Null) => Ok(json!({})),
        Ok(_) => Err("the arguments must be a JSON object".into()),
        Err(error) => Err(format!("the arguments are not valid JSON: {error}")),
    }
}
