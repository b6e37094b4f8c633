//! Anthropic Messages, with prompt caching, as Anthropic, Bedrock and Vertex serve it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::draft::{Draft, Fragment, count};
use super::quirks::Quirks;
use super::stream::Decoder;
use super::{Call, Error, Message, Reply, Request, Stop};
use crate::config::{Llm, Provider};
use crate::json::Json;

pub(super) fn body(request: &Request, settings: &Llm, quirks: &Quirks) -> Value {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in &request.messages {
        let (role, blocks) = match message {
            Message::User(text) => ("user", vec![text_block(text)]),
            Message::Assistant(reply) => ("assistant", replay(reply)),
            Message::Results(results) => {
                let blocks = results.iter().map(|result| {
                    json!({"type": "tool_result", "tool_use_id": result.call_id, "content": result.text, "is_error": result.failed})
                });
                ("user", blocks.collect())
            }
        };
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(blocks),
            _ => turns.push((role, blocks)),
        }
    }
    // One breakpoint keeps the tools and the prompt for other incidents, one keeps this conversation.
    let mut system = text_block(&request.system);
    let newest = turns.last_mut().and_then(|(_, blocks)| blocks.last_mut());
    for block in newest
        .filter(|_| !request.tools.is_empty())
        .into_iter()
        .chain([&mut system])
    {
        block["cache_control"] = json!({"type": "ephemeral"});
    }
    let messages: Value = turns
        .iter()
        .map(|(role, blocks)| json!({"role": role, "content": blocks}))
        .collect();
    let mut body = json!({
        "max_tokens": settings.max_tokens(),
        "system": [system],
        "messages": messages,
    });
    // The clouds have the model in the URL, and the version in the body.
    match quirks.provider {
        Provider::Bedrock => body["anthropic_version"] = json!("bedrock-2023-05-31"),
        Provider::Vertex => body["anthropic_version"] = json!("vertex-2023-10-16"),
        _ => body["model"] = json!(settings.model),
    }
    if quirks.provider != Provider::Bedrock {
        body["stream"] = json!(true);
    }
    if let Some(name) = quirks.must_call(request) {
        body["tool_choice"] = json!({"type": "tool", "name": name});
    }
    if let Some(temperature) = quirks.temperature(settings) {
        body["temperature"] = json!(temperature);
    }
    if let Some(effort) = &settings.reasoning_effort {
        body["output_config"] = json!({"effort": effort});
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
        });
        body["tools"] = tools.collect();
    }
    body
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The blocks in the order that they came, since a signature covers what precedes it.
fn replay(reply: &Reply) -> Vec<Value> {
    let tool_use = |call: &Call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.input()});
    let mut calls = reply.calls.iter();
    let mut blocks: Vec<Value> = reply
        .opaque
        .iter()
        .filter_map(|block| match block.text("/type") {
            "tool_use" => calls.next().map(tool_use),
            "text" if block.text("/text").trim().is_empty() => None,
            _ => Some(block.clone()),
        })
        .collect();
    blocks.extend(calls.map(tool_use));
    if reply.calls.is_empty() && reply.text.trim().is_empty() {
        blocks.push(text_block(reply.text_or_filler()));
    }
    blocks
}

#[derive(Default)]
pub(super) struct AnthropicDecoder {
    blocks: BTreeMap<i64, Value>,
}

impl Decoder for AnthropicDecoder {
    fn read(&mut self, event: &Value, draft: &mut Draft) -> Result<bool, Error> {
        let index = event.int("/index").unwrap_or(0);
        match event.text("/type") {
            "message_start" => read_usage(&event["message"]["usage"], draft),
            "content_block_start" => self.open(index, &event["content_block"], draft)?,
            "content_block_delta" => self.extend(index, &event["delta"], draft)?,
            "message_delta" => {
                read_usage(&event["usage"], draft);
                read_stop(event.text("/delta/stop_reason"), draft)?;
            }
            "message_stop" => {
                draft.stop.get_or_insert(Stop::Finished);
                draft.closed = true;
            }
            // The whole reply, from a server that does not stream.
            "message" => {
                for (index, block) in (0..).zip(event.list("/content")) {
                    self.open(index, block, draft)?;
                }
                read_usage(&event["usage"], draft);
                read_stop(event.text("/stop_reason"), draft)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn conclude(&mut self, draft: &mut Draft) {
        draft.opaque = std::mem::take(&mut self.blocks).into_values().collect();
    }
}

impl AnthropicDecoder {
    fn open(&mut self, index: i64, block: &Value, draft: &mut Draft) -> Result<(), Error> {
        draft.add_text(block.text("/text"));
        draft.add_reasoning(block.text("/thinking"));
        if block.text("/type") == "tool_use" {
            draft.add_fragment(&Fragment {
                id: block.text("/id"),
                index: Some(index),
                name: block.text("/name"),
                arguments: block.get("input"),
                signature: None,
            })?;
        }
        if block.is_object() {
            self.blocks.insert(index, block.clone());
        }
        Ok(())
    }

    fn extend(&mut self, index: i64, delta: &Value, draft: &mut Draft) -> Result<(), Error> {
        let (kind, field) = match delta.text("/type") {
            "text_delta" => ("text", "text"),
            "thinking_delta" => ("thinking", "thinking"),
            "signature_delta" => ("thinking", "signature"),
            "input_json_delta" => {
                let arguments = delta.get("partial_json");
                return draft.add_fragment(&Fragment {
                    index: Some(index),
                    arguments,
                    ..Fragment::default()
                });
            }
            _ => return Ok(()),
        };
        draft.add_text(delta.text("/text"));
        draft.add_reasoning(delta.text("/thinking"));
        let piece = delta[field].as_str().unwrap_or_default();
        let block = self
            .blocks
            .entry(index)
            .or_insert_with(|| json!({"type": kind}));
        match &mut block[field] {
            Value::String(so_far) => so_far.push_str(piece),
            absent => *absent = json!(piece),
        }
        Ok(())
    }
}

/// Counts are cumulative, and a later event may leave some out.
fn read_usage(usage: &Value, draft: &mut Draft) {
    let seen = &mut draft.usage;
    seen.cache_read = seen
        .cache_read
        .max(count(usage, "/cache_read_input_tokens"));
    seen.cache_written = seen
        .cache_written
        .max(count(usage, "/cache_creation_input_tokens"));
    seen.input = seen
        .input
        .max(count(usage, "/input_tokens") + seen.cache_read + seen.cache_written);
    seen.output = seen.output.max(count(usage, "/output_tokens"));
}

fn read_stop(reason: &str, draft: &mut Draft) -> Result<(), Error> {
    match reason {
        "" => {}
        "refusal" => return Err(Error::Filtered),
        "max_tokens" | "model_context_window_exceeded" => draft.stop = Some(Stop::Length),
        _ => draft.stop = Some(Stop::Finished),
    }
    Ok(())
}
