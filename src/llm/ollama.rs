//! Ollama's own protocol. Only here can a request set the window, and forbid cutting the prompt to fit it.

use serde_json::{Value, json};

use super::draft::{Draft, Fragment, count};
use super::quirks::{Quirks, Structure};
use super::stream::Decoder;
use super::{Error, Message, Request, Stop, chat};
use crate::config::Llm;
use crate::json::Json;

pub(super) fn body(request: &Request, settings: &Llm, quirks: &Quirks) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    let mut called: Vec<&str> = Vec::new();
    for message in &request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => {
                called = reply.calls.iter().map(|call| call.name.as_str()).collect();
                let calls = reply.calls.iter().map(|call| {
                    json!({"id": call.id, "function": {"name": call.name, "arguments": call.input()}})
                });
                messages.push(json!({
                    "role": "assistant", "content": reply.text, "thinking": reply.opaque.first(),
                    "tool_calls": calls.collect::<Value>(),
                }));
            }
            Message::Results(results) => {
                messages.extend(results.iter().zip(&called).map(|(result, name)| {
                    json!({"role": "tool", "tool_call_id": result.call_id, "tool_name": name, "content": result.text})
                }));
            }
        }
    }
    let mut body = json!({
        "model": settings.model, "stream": true, "messages": messages, "truncate": false, "shift": false,
        "options": {"num_ctx": settings.context_window(), "num_predict": settings.max_tokens()},
    });
    if let Some(temperature) = quirks.temperature(settings) {
        body["options"]["temperature"] = json!(temperature);
    }
    match settings.reasoning_effort.as_deref() {
        Some("none") => body["think"] = json!(false),
        Some(effort) => body["think"] = json!(effort),
        None => {}
    }
    if !request.tools.is_empty() {
        body["tools"] = chat::tools(request);
    }
    match (&request.format, quirks.structure) {
        (Some(format), Structure::Schema) => body["format"] = format.schema.clone(),
        (Some(_), Structure::Object) => body["format"] = json!("json"),
        _ => {}
    }
    body
}

#[derive(Default)]
pub(super) struct OllamaDecoder {
    thinking: String,
}

impl Decoder for OllamaDecoder {
    fn read(&mut self, line: &Value, draft: &mut Draft) -> Result<bool, Error> {
        let Some(is_done) = line["done"].as_bool() else {
            return Ok(false);
        };
        draft.add_text(line.text("/message/content"));
        draft.add_reasoning(line.text("/message/thinking"));
        self.thinking.push_str(line.text("/message/thinking"));
        for call in line.list("/message/tool_calls") {
            draft.add_fragment(&Fragment {
                id: call.text("/id"),
                name: call.text("/function/name"),
                arguments: call.pointer("/function/arguments"),
                ..Fragment::default()
            })?;
        }
        if is_done {
            draft.usage.input = count(line, "/prompt_eval_count");
            draft.usage.output = count(line, "/eval_count");
            draft.stop = Some(match line.text("/done_reason") {
                "length" => Stop::Length,
                _ => Stop::Finished,
            });
            draft.closed = true;
        }
        Ok(true)
    }

    fn conclude(&mut self, draft: &mut Draft) {
        draft.opaque = vec![json!(self.thinking)];
    }
}
