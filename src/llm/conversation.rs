//! What is sent and what comes back, in no provider's own terms.

use serde_json::{Value, json};

use crate::config::Prices;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub system: String,
    /// Only ever appended to: a provider's signatures cover all that came before them.
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub format: Option<JsonFormat>,
    /// The tool that the reply has to call, where the server can see to that.
    pub must_call: Option<&'static str>,
}

impl Request {
    /// One question, with no tools, to be answered in JSON.
    pub fn for_json(system: String, user: String, format: JsonFormat) -> Self {
        Self {
            system,
            messages: vec![Message::User(user)],
            format: Some(format),
            ..Self::default()
        }
    }

    pub fn estimate_tokens(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| {
            estimate_tokens(&format!("{}{}{}", tool.name, tool.description, tool.schema))
        });
        let messages = self.messages.iter().map(Message::estimate_tokens);
        estimate_tokens(&self.system) + tools.chain(messages).sum::<u64>()
    }
}

/// Low for prose, since logs and manifests break into more tokens than prose does.
const BYTES_IN_TEN_TOKENS: u64 = 35;

pub fn estimate_bytes(tokens: u64) -> usize {
    usize::try_from(tokens.saturating_mul(BYTES_IN_TEN_TOKENS) / 10).unwrap_or(usize::MAX)
}

pub fn estimate_tokens(text: &str) -> u64 {
    const FRAMING: u64 = 4;
    (text.len() as u64 * 10).div_ceil(BYTES_IN_TEN_TOKENS) + FRAMING
}

/// Not every server can enforce a schema, so the prompt must describe the reply as well.
#[derive(Clone, Debug)]
pub struct JsonFormat {
    pub name: &'static str,
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// One result for each call of the reply before it.
    Results(Vec<ToolResult>),
}

impl Message {
    fn estimate_tokens(&self) -> u64 {
        match self {
            Self::User(text) => estimate_tokens(text),
            Self::Assistant(reply) => reply.estimate_tokens(),
            Self::Results(results) => results.iter().map(|r| estimate_tokens(&r.text)).sum(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub failed: bool,
}

/// A finished turn. Its text is the model's own: clean it before it is shown or stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Stop,
    pub usage: Usage,
    /// Reasoning and signatures, in the provider's own form, which it wants back untouched.
    pub(super) opaque: Vec<Value>,
}

impl Reply {
    pub(super) fn estimate_tokens(&self) -> u64 {
        let calls = self
            .calls
            .iter()
            .map(|call| estimate_tokens(&call.input().to_string()));
        estimate_tokens(&self.text) + calls.sum::<u64>()
    }

    /// Servers refuse a past turn that is empty.
    pub(super) fn text_or_filler(&self) -> &str {
        if self.text.trim().is_empty() {
            "(no reply)"
        } else {
            &self.text
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// A JSON object, or why the call must not be run, in words for the model.
    pub arguments: Result<Value, String>,
    pub(super) signature: Option<Value>,
}

impl Call {
    /// The arguments to replay. Servers parse past calls, and fail on a broken one.
    pub(super) fn input(&self) -> Value {
        self.arguments.clone().unwrap_or_else(|_| json!({}))
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Stop {
    Finished,
    /// The reply reached `max_tokens`.
    Length,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Usage {
    /// All input, the cached part included.
    pub input: u64,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: u64,
}

impl Usage {
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn cost(&self, prices: &Prices) -> f64 {
        const CACHE_WRITE_SURCHARGE: f64 = 0.25;
        let fresh = self.input.saturating_sub(self.cache_read) as f64
            + self.cache_written as f64 * CACHE_WRITE_SURCHARGE;
        let cached = self.cache_read as f64 * prices.cached_input.unwrap_or(prices.input);
        (fresh * prices.input + cached + self.output as f64 * prices.output) / 1e6
    }
}

/// What happens while a reply is awaited.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Event {
    Text(String),
    Reasoning(String),
    /// The model began to write a call to this tool.
    Call(String),
    /// The request is being sent again, for this reason. What was streamed so far is void.
    Retry(String),
    /// Something about the server that the operator should know.
    Notice(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_input_is_priced_apart() {
        let usage = Usage {
            input: 3_000_000,
            cache_read: 1_000_000,
            cache_written: 1_000_000,
            output: 100_000,
        };
        let prices = Prices {
            input: 4.0,
            output: 20.0,
            cached_input: Some(0.5),
        };
        assert_eq!(usage.cost(&prices), 4.0 + 5.0 + 0.5 + 2.0);
    }
}
