//! OpenAI Responses. Nothing is stored on the server, so reasoning travels back encrypted.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::draft::{Draft, Fragment, count};
use super::quirks::{Quirks, Structure};
use super::stream::Decoder;
use super::{Call, Error, Message, Reply, Request, Stop, Usage};
use crate::config::Llm;
use crate::json::Json;

pub(super) fn body(request: &Request, settings: &Llm, quirks: &Quirks) -> Value {
    let mut input = Vec::new();
    for message in &request.messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => input.extend(replay(reply)),
            Message::Results(results) => input.extend(results.iter().map(|result| {
                json!({"type": "function_call_output", "call_id": result.call_id, "output": result.text})
            })),
        }
    }
    let mut body = json!({
        "model": settings.model,
        "stream": true,
        "store": false,
        "max_output_tokens": settings.max_tokens(),
        "instructions": request.system,
        "input": input,
    });
    if quirks.asks_for_reasoning {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if let Some(temperature) = quirks.temperature(settings) {
        body["temperature"] = json!(temperature);
    }
    if let Some(effort) = &settings.reasoning_effort {
        body["reasoning"] = json!({"effort": effort});
    }
    if !request.tools.is_empty() {
        // Strict is the default here, and would make every optional argument required.
        let tools = request.tools.iter().map(|tool| {
            json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": false})
        });
        body["tools"] = tools.collect();
    }
    if let Some(name) = quirks.must_call(request) {
        body["tool_choice"] = json!({"type": "function", "name": name});
    }
    match (&request.format, quirks.structure) {
        (Some(format), Structure::Schema) => {
            let format = json!({"type": "json_schema", "name": format.name, "schema": format.schema, "strict": false});
            body["text"] = json!({"format": format});
        }
        (Some(_), Structure::Object) => body["text"] = json!({"format": {"type": "json_object"}}),
        _ => {}
    }
    body
}

fn replay(reply: &Reply) -> Vec<Value> {
    let function_call = |call: &Call| json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.input().to_string()});
    let mut calls = reply.calls.iter();
    let mut items: Vec<Value> = reply
        .opaque
        .iter()
        .filter_map(|item| match item.text("/type") {
            "function_call" => calls.next().map(function_call),
            // A bare id points at something that the server did not keep.
            "reasoning" if item.text("/encrypted_content").is_empty() => None,
            "message" if item.list("/content").is_empty() => None,
            _ => Some(item.clone()),
        })
        .collect();
    let spoke = items.iter().any(|item| item.text("/type") == "message");
    if !spoke && (reply.calls.is_empty() || !reply.text.is_empty()) {
        items.push(json!({"role": "assistant", "content": reply.text_or_filler()}));
    }
    items.extend(calls.map(function_call));
    items
}

#[derive(Default)]
pub(super) struct ResponsesDecoder {
    items: BTreeMap<i64, Value>,
}

impl Decoder for ResponsesDecoder {
    fn read(&mut self, event: &Value, draft: &mut Draft) -> Result<bool, Error> {
        let kind = event.text("/type");
        let index = event.int("/output_index");
        match kind {
            "response.output_text.delta" | "response.refusal.delta" => {
                draft.add_text(event.text("/delta"))
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                draft.add_reasoning(event.text("/delta"));
            }
            "response.function_call_arguments.delta" => {
                draft.add_fragment(&Fragment {
                    index,
                    arguments: event.get("delta"),
                    ..Fragment::default()
                })?;
            }
            "response.output_item.added" => settle_call(&event["item"], index, draft)?,
            "response.output_item.done" => {
                settle_call(&event["item"], index, draft)?;
                self.items.insert(
                    index.unwrap_or(self.items.len() as i64),
                    event["item"].clone(),
                );
            }
            "response.completed" | "response.incomplete" => {
                self.close(&event["response"], draft)?
            }
            "response.failed" => return Err(Error::Cut),
            // The whole reply, from a server that does not stream.
            _ if event.get("output").is_some() => self.close(event, draft)?,
            _ => return Ok(kind.starts_with("response.")),
        }
        Ok(true)
    }

    fn conclude(&mut self, draft: &mut Draft) {
        let items = std::mem::take(&mut self.items).into_values();
        draft.opaque = items.filter(Value::is_object).collect();
    }
}

impl ResponsesDecoder {
    fn close(&mut self, response: &Value, draft: &mut Draft) -> Result<(), Error> {
        if self.items.is_empty() {
            for (index, item) in (0..).zip(response.list("/output")) {
                settle_call(item, Some(index), draft)?;
                self.items.insert(index, item.clone());
            }
        }
        if draft.text.is_empty() {
            let messages = self
                .items
                .values()
                .filter(|item| item.text("/type") == "message");
            for part in messages.flat_map(|item| item.list("/content")) {
                draft.add_text(part.text("/text"));
            }
        }
        draft.usage = Usage {
            input: count(response, "/usage/input_tokens"),
            cache_read: count(response, "/usage/input_tokens_details/cached_tokens"),
            cache_written: 0,
            output: count(response, "/usage/output_tokens"),
        };
        draft.stop = Some(match response.text("/incomplete_details/reason") {
            "" => Stop::Finished,
            "content_filter" => return Err(Error::Filtered),
            _ => Stop::Length,
        });
        draft.closed = true;
        Ok(())
    }
}

fn settle_call(item: &Value, index: Option<i64>, draft: &mut Draft) -> Result<(), Error> {
    if item.text("/type") != "function_call" {
        return Ok(());
    }
    draft.settle_call(&Fragment {
        id: item.text("/call_id"),
        index,
        name: item.text("/name"),
        arguments: item.get("arguments"),
        signature: None,
    })
}
