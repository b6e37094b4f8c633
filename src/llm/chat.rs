//! OpenAI Chat Completions, as OpenAI and the many servers that imitate it speak it.

use serde_json::{Map, Value, json};

use super::draft::{Draft, Fragment, count};
use super::quirks::{Ollama, Quirks, Structure};
use super::stream::Decoder;
use super::{Error, Message, Reply, Request, Stop, Usage};
use crate::config::Llm;
use crate::json::Json;

pub(super) fn body(request: &Request, settings: &Llm, quirks: &Quirks) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    for message in &request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.push(replay(reply)),
            Message::Results(results) => messages.extend(results.iter().map(|result| {
                json!({"role": "tool", "tool_call_id": result.call_id, "content": result.text})
            })),
        }
    }
    let mut body = json!({"model": settings.model, "stream": true, "messages": messages});
    body[quirks.limit_field()] = json!(settings.max_tokens());
    if quirks.asks_for_usage {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(temperature) = quirks.temperature(settings) {
        body["temperature"] = json!(temperature);
    }
    if quirks.reasoning_off {
        body["reasoning_effort"] = json!("none");
    } else if let Some(effort) = &settings.reasoning_effort {
        body["reasoning_effort"] = json!(effort);
    }
    if !request.tools.is_empty() {
        body["tools"] = tools(request);
    }
    if let Some(name) = quirks.must_call(request) {
        body["tool_choice"] = json!({"type": "function", "function": {"name": name}});
    }
    match (&request.format, quirks.structure) {
        (Some(format), Structure::Schema) => {
            let schema = json!({"name": format.name, "schema": format.schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        (Some(_), Structure::Object) => body["response_format"] = json!({"type": "json_object"}),
        _ => {}
    }
    body
}

pub(super) fn tools(request: &Request) -> Value {
    let tools = request.tools.iter().map(|tool| {
        let function =
            json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
        json!({"type": "function", "function": function})
    });
    tools.collect()
}

fn replay(reply: &Reply) -> Value {
    let mut message = reply.opaque.first().cloned().unwrap_or_else(|| json!({}));
    message["role"] = json!("assistant");
    if reply.calls.is_empty() {
        message["content"] = json!(reply.text_or_filler());
        return message;
    }
    message["content"] = json!(Some(&reply.text).filter(|text| !text.is_empty()));
    let calls = reply.calls.iter().map(|call| {
        let function = json!({"name": call.name, "arguments": call.input().to_string()});
        let mut replayed = json!({"id": call.id, "type": "function", "function": function});
        if let Some(signature) = &call.signature {
            replayed["extra_content"] = signature.clone();
        }
        replayed
    });
    message["tool_calls"] = calls.collect();
    message
}

/// Collects the reasoning that must be echoed, under the names that it came by.
pub(super) struct ChatDecoder {
    ollama: Ollama,
    reasoning: Map<String, Value>,
    details: Vec<Value>,
}

impl Decoder for ChatDecoder {
    fn read(&mut self, chunk: &Value, draft: &mut Draft) -> Result<bool, Error> {
        if self.ollama == Ollama::Unseen && chunk["system_fingerprint"] == "fp_ollama" {
            return Err(Error::IsOllama);
        }
        if let Some(usage) = chunk.get("usage").filter(|usage| usage.is_object()) {
            // Gemini counts its thinking in the total alone.
            let spent =
                count(usage, "/total_tokens").saturating_sub(count(usage, "/prompt_tokens"));
            draft.usage = Usage {
                input: count(usage, "/prompt_tokens"),
                cache_read: count(usage, "/prompt_tokens_details/cached_tokens"),
                cache_written: 0,
                output: count(usage, "/completion_tokens").max(spent),
            };
        }
        let Some(choice) = chunk.pointer("/choices/0") else {
            return Ok(chunk.get("choices").is_some());
        };
        if let Some(delta) = choice.get("delta").filter(|delta| delta.is_object()) {
            self.read_delta(delta, draft)?;
        } else if let Some(whole) = choice.get("message") {
            self.read_delta(whole, draft)?;
            draft.stop = Some(Stop::Finished);
        }
        // Gemini says `stop` after a call, so only the calls collected say whether there were any.
        match choice.text("/finish_reason") {
            "" => {}
            "length" => draft.stop = Some(Stop::Length),
            "content_filter" => return Err(Error::Filtered),
            "error" => return Err(Error::Cut),
            _ => draft.stop = Some(Stop::Finished),
        }
        Ok(true)
    }

    fn conclude(&mut self, draft: &mut Draft) {
        let mut echoed = std::mem::take(&mut self.reasoning);
        if !self.details.is_empty() {
            echoed.insert(
                "reasoning_details".into(),
                std::mem::take(&mut self.details).into(),
            );
        }
        draft.opaque = vec![Value::Object(echoed)];
    }
}

impl ChatDecoder {
    pub fn new(ollama: Ollama) -> Self {
        Self {
            ollama,
            reasoning: Map::new(),
            details: Vec::new(),
        }
    }

    /// A signature covers a whole block, which comes in pieces of one type and index.
    fn add_detail(&mut self, piece: &Value) {
        let is_its_block = |block: &&mut Value| {
            piece["index"].is_number()
                && piece["type"] != "reasoning.encrypted"
                && ["type", "index"].iter().all(|key| block[key] == piece[key])
        };
        let (Some(block), Some(fields)) = (
            self.details.iter_mut().rfind(is_its_block),
            piece.as_object(),
        ) else {
            return self.details.push(piece.clone());
        };
        for (key, value) in fields
            .iter()
            .filter(|(_, value)| !value.is_null() && *value != "")
        {
            match (&mut block[key], value) {
                (Value::String(so_far), Value::String(more))
                    if key == "text" || key == "summary" =>
                {
                    so_far.push_str(more)
                }
                (held, value) => *held = value.clone(),
            }
        }
    }

    fn read_delta(&mut self, delta: &Value, draft: &mut Draft) -> Result<(), Error> {
        let named = |name: &'static str| Some((name, delta.get(name)?.as_str()?));
        if let Some((name, piece)) = named("reasoning_content").or_else(|| named("reasoning")) {
            draft.add_reasoning(piece);
            if let Value::String(so_far) = self.reasoning.entry(name).or_insert(json!("")) {
                so_far.push_str(piece);
            }
        }
        for piece in delta.list("/reasoning_details") {
            self.add_detail(piece);
        }
        draft.add_text(delta.text("/content"));
        draft.add_text(delta.text("/refusal"));
        for part in delta.list("/content") {
            draft.add_text(part.text("/text"));
        }
        delta.list("/tool_calls").iter().try_for_each(|call| {
            draft.add_fragment(&Fragment {
                id: call.text("/id"),
                index: call.int("/index"),
                name: call.text("/function/name"),
                arguments: call.pointer("/function/arguments"),
                signature: call.get("extra_content"),
            })
        })
    }
}
