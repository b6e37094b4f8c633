//! The server's side of the three model protocols.

use serde_json::{Value, json};

use super::model_server::{Asked, KEY, Say};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Chat,
    Responses,
    Anthropic,
}

impl Protocol {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Anthropic];

    pub fn provider(self) -> &'static str {
        match self {
            Self::Chat => "openai",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic",
        }
    }

    /// The system prompt, the user messages and tool results, and the number of the model's turns.
    pub(super) fn conversation(self, body: &Value) -> (String, Vec<String>, usize) {
        let (system, items) = match self {
            Self::Chat => (
                &body["messages"][0]["content"],
                &list(&body["messages"])[1..],
            ),
            Self::Responses => (&body["instructions"], list(&body["input"])),
            Self::Anthropic => (&body["system"][0]["text"], list(&body["messages"])),
        };
        let is_heard = |item: &Value| {
            item["role"] == "user"
                || item["role"] == "tool"
                || item["type"] == "function_call_output"
        };
        let parts = items
            .iter()
            .filter(|item| is_heard(item))
            .flat_map(|item| list(&item["content"]).iter().chain([item]));
        let heard = parts.filter_map(|part| {
            ["content", "text", "output"]
                .iter()
                .find_map(|field| part[field].as_str())
        });
        let turns = items
            .windows(2)
            .filter(|pair| is_heard(&pair[0]) && !is_heard(&pair[1]))
            .count();
        (
            system.as_str().unwrap_or_default().to_owned(),
            heard.map(str::to_owned).collect(),
            turns,
        )
    }

    pub(super) fn objection(self, asked: &Asked) -> Option<Say> {
        let (path, header) = match self {
            Self::Chat => ("/v1/chat/completions", "authorization"),
            Self::Responses => ("/v1/responses", "authorization"),
            Self::Anthropic => ("/v1/messages", "x-api-key"),
        };
        let given = asked.headers.get(header).map_or("", String::as_str);
        let expected = if self == Self::Anthropic {
            KEY.to_owned()
        } else {
            format!("Bearer {KEY}")
        };
        // Each id stands once in its call and once in its result.
        let body = asked.body.to_string();
        let mut ids = body
            .match_indices(CALL_ID)
            .map(|(at, _)| body[at..].split_inclusive('"').next().unwrap());
        if asked.path != path {
            Some(Say::error(404, "no such path"))
        } else if given != expected {
            Some(Say::error(
                401,
                &format!(
                    "Incorrect API key provided: {}",
                    given.trim_start_matches("Bearer ")
                ),
            ))
        } else if self == Self::Anthropic
            && !(asked.headers.contains_key("anthropic-version")
                && asked.body["max_tokens"].is_u64())
        {
            Some(Say::error(
                400,
                "anthropic-version and max_tokens are required",
            ))
        } else if ids.any(|id| body.matches(id).count() != 2) {
            Some(Say::error(400, "each call needs exactly one result"))
        } else {
            None
        }
    }

    pub(super) fn text_event(self, text: &str) -> String {
        event(match self {
            Self::Chat => chunk(json!({"content": text}), None),
            Self::Responses => {
                json!({"type": "response.output_text.delta", "output_index": 0, "delta": text})
            }
            Self::Anthropic => block_delta(0, json!({"type": "text_delta", "text": text})),
        })
    }

    /// A whole turn, with its text and each call's arguments in two pieces. It reports 1,000 tokens in and 100 out.
    pub(super) fn events(self, turn: usize, text: &str, calls: &[(String, String)]) -> Vec<String> {
        let mut events = Vec::new();
        let mut add = |values: Vec<Value>| events.extend(values.into_iter().map(event));
        add(match self {
            Self::Chat => vec![chunk(json!({"role": "assistant", "content": null}), None)],
            Self::Responses => {
                vec![json!({"type": "response.created", "response": {"error": null}})]
            }
            Self::Anthropic => vec![
                json!({"type": "message_start", "message": {"usage": {"input_tokens": 1000}}}),
                json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            ],
        });
        events.extend(halves(text).map(|half| self.text_event(half)));
        let calls_made = calls
            .iter()
            .zip(1..)
            .flat_map(|((name, arguments), index)| {
                self.call(index, &format!("{CALL_ID}{turn}_{index}"), name, arguments)
            });
        let message = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
        let (after_text, ending) = match self {
            Self::Chat => (
                None,
                vec![
                    chunk(
                        json!({}),
                        Some(if calls.is_empty() {
                            "stop"
                        } else {
                            "tool_calls"
                        }),
                    ),
                    json!({"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}),
                ],
            ),
            Self::Responses => (
                Some(
                    json!({"type": "response.output_item.done", "output_index": 0, "item": message}),
                ),
                vec![
                    json!({"type": "response.completed", "response": {"usage": {"input_tokens": 1000, "output_tokens": 100}}}),
                ],
            ),
            Self::Anthropic => (
                Some(json!({"type": "content_block_stop", "index": 0})),
                vec![
                    json!({"type": "message_delta", "delta": {"stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" }}, "usage": {"output_tokens": 100}}),
                    json!({"type": "message_stop"}),
                ],
            ),
        };
        events.extend(
            after_text
                .into_iter()
                .chain(calls_made)
                .chain(ending)
                .map(event),
        );
        events.extend((self == Self::Chat).then(|| "data: [DONE]\n\n".to_owned()));
        events
    }

    fn call(self, index: usize, id: &str, name: &str, arguments: &str) -> Vec<Value> {
        let item = |arguments| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
        let pieces = halves(arguments).map(|half| match self {
            Self::Chat => chunk(json!({"tool_calls": [{"index": index - 1, "function": {"arguments": half}}]}), None),
            Self::Responses => json!({"type": "response.function_call_arguments.delta", "output_index": index, "delta": half}),
            Self::Anthropic => block_delta(index, json!({"type": "input_json_delta", "partial_json": half})),
        });
        let (opening, closing) = match self {
            Self::Chat => (
                chunk(
                    json!({"tool_calls": [{"index": index - 1, "id": id, "function": {"name": name}}]}),
                    None,
                ),
                None,
            ),
            Self::Responses => (
                json!({"type": "response.output_item.added", "output_index": index, "item": item("")}),
                Some(
                    json!({"type": "response.output_item.done", "output_index": index, "item": item(arguments)}),
                ),
            ),
            Self::Anthropic => (
                json!({"type": "content_block_start", "index": index, "content_block": {"type": "tool_use", "id": id, "name": name, "input": {}}}),
                Some(json!({"type": "content_block_stop", "index": index})),
            ),
        };
        [opening].into_iter().chain(pieces).chain(closing).collect()
    }
}

const CALL_ID: &str = "scripted_call_";

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2))
        .into()
}

fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
}

fn block_delta(index: usize, delta: Value) -> Value {
    json!({"type": "content_block_delta", "index": index, "delta": delta})
}

fn event(data: Value) -> String {
    let name = data["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {data}\n\n", name.unwrap_or_default())
}
