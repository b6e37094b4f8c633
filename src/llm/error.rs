//! Why a model call failed, and what to do about it.

use serde_json::Value;

use crate::json::Json;
use crate::text;
use crate::wording;

const MESSAGE_LIMIT: usize = 400;

/// Every message is clean, and holds no key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("the model is not set up: {0}")]
    Setup(String),
    #[error("no API key: {0}")]
    Key(String),
    #[error(
        "cannot connect to the model server at {server}: {cause}. Check that it is running, and the base URL"
    )]
    Unreachable { server: String, cause: String },
    #[error("the model server answered HTTP {status}: {message}{}", hint(*status, message))]
    Refused { status: u16, message: String },
    #[error(
        "the request does not fit the model's context window: {message}. Set llm.context_window to the server's real size"
    )]
    Overflow {
        window: Option<u64>,
        message: String,
    },
    #[error(
        "the account with the model's provider has no quota left: {0}. Waiting will not help: check its billing"
    )]
    NoCredit(String),
    #[error(
        "Ollama cut the prompt, so its answer was not used. Upgrade it, or set llm.context_window to the window that it really has"
    )]
    PromptCut,
    #[error("the server is Ollama; use --llm-provider ollama")]
    IsOllama,
    #[error("the model server reported an error in its reply: {message}")]
    Failed { message: String, transient: bool },
    #[error("the model's stream was cut before it finished, so nothing from that turn was run")]
    Cut,
    #[error("the model's stream stalled: nothing came for {0}")]
    Stalled(String),
    #[error(
        "the model timed out: no complete reply within {0}. For a slow model, raise --llm-timeout"
    )]
    Timeout(String),
    #[error(
        "the model's stream did not end: it was stopped at the size limit, far past max_tokens"
    )]
    Endless,
    #[error(
        "the model server's reply is not valid for this provider: {0}. Check the base URL and --llm-provider"
    )]
    Nonsense(String),
    #[error("the model declined to answer, or the provider's content filter stopped it")]
    Filtered,
}

impl Error {
    pub(super) fn from_response(status: u16, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or(Value::Null);
        let detail = detail_of(&json).unwrap_or(&json);
        let message = message_of(detail).unwrap_or_else(|| body.to_owned());
        let message = if message.trim().is_empty() {
            "no details".to_owned()
        } else {
            message
        };
        let overflow = matches!(status, 400 | 413 | 422 | 500).then(|| overflow(detail, &message));
        overflow
            .flatten()
            .or_else(|| no_credit(detail, &message))
            .unwrap_or(Self::Refused { status, message })
    }

    /// An error that arrives as data, under HTTP 200.
    pub(super) fn inside(event: &Value) -> Option<Self> {
        let detail = detail_of(event)?;
        let message = message_of(detail).unwrap_or_else(|| detail.to_string());
        let code = detail
            .int("/code")
            .and_then(|code| u16::try_from(code).ok());
        let kind = format!("{} {}", detail.text("/type"), detail.text("/code"));
        let transient = ["overloaded", "rate_limit", "server_error", "api_error"]
            .iter()
            .any(|word| kind.contains(word));
        let known = overflow(detail, &message).or_else(|| no_credit(detail, &message));
        Some(known.unwrap_or(match code {
            Some(status @ 400..600) => Self::Refused { status, message },
            _ => Self::Failed { message, transient },
        }))
    }

    /// Tells the refusal that a request was changed for, when the changed one is refused too.
    pub(super) fn after(self, first: Option<Self>) -> Self {
        match (first, self) {
            (
                Some(Self::Refused { message: first, .. }),
                Self::Refused {
                    status: status @ (400 | 422),
                    message,
                },
            ) if first != message => {
                let message = format!("{first}. With the request changed for that: {message}");
                Self::Refused { status, message }
            }
            (_, last) => last,
        }
    }

    pub(super) fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { .. } => true,
            Self::Refused { status, .. } => matches!(status, 408 | 409 | 429 | 500..),
            Self::Failed { transient, .. } => *transient,
            _ => false,
        }
    }

    /// Makes the server's own words safe to show. Some servers repeat the key that they refused.
    pub(super) fn made_safe(mut self, hide_key: impl Fn(&str) -> String) -> Self {
        if let Self::Refused { message, .. }
        | Self::Overflow { message, .. }
        | Self::Failed { message, .. }
        | Self::Unreachable { cause: message, .. }
        | Self::NoCredit(message)
        | Self::Nonsense(message) = &mut self
        {
            let clean = text::clean(&hide_key(message));
            let one_line = clean.split_whitespace().collect::<Vec<_>>().join(" ");
            *message = wording::clip(one_line.trim_end_matches('.'), MESSAGE_LIMIT);
        }
        self
    }
}

/// The part that describes the error, in any of the shapes that servers use.
fn detail_of(body: &Value) -> Option<&Value> {
    let body = body.get(0).unwrap_or(body);
    let nested = ["/error", "/response/error", "/choices/0/error"]
        .iter()
        .find_map(|path| {
            body.pointer(path)
                .filter(|error| error.is_object() || error.is_string())
        });
    nested.or((body.text("/object") == "error" || body.text("/type") == "error").then_some(body))
}

fn message_of(detail: &Value) -> Option<String> {
    let message = detail
        .get("message")
        .or_else(|| detail.get("detail"))
        .unwrap_or(detail);
    let words = |value: &Value| match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        structured => Some(structured.to_string()),
    };
    // OpenRouter says only that the provider failed, and has the provider's own words here.
    let parts = [message, detail.at("/metadata/raw")].map(words);
    parts
        .into_iter()
        .flatten()
        .reduce(|own, raw| format!("{own}: {raw}"))
}

/// OpenAI sends this as a 429.
fn no_credit(detail: &Value, message: &str) -> Option<Error> {
    let kinds = [detail.text("/type"), detail.text("/code")];
    (kinds.contains(&"insufficient_quota")).then(|| Error::NoCredit(message.to_owned()))
}

fn overflow(detail: &Value, message: &str) -> Option<Error> {
    const SIGNS: [&str; 9] = [
        "exceed_context_size",
        "context_length_exceeded",
        "maximum context length",
        "context window",
        "available context size",
        "exceeds the context length",
        "prompt is too long",
        "input is too long",
        "input token count",
    ];
    let said = format!(
        "{} {} {message}",
        detail.text("/type"),
        detail.text("/code")
    )
    .to_lowercase();
    SIGNS
        .iter()
        .any(|sign| said.contains(sign))
        .then(|| Error::Overflow {
            window: detail.get("n_ctx").and_then(Value::as_u64),
            message: message.to_owned(),
        })
}

fn hint(status: u16, message: &str) -> &'static str {
    match status {
        _ if message.contains("tool-choice") || message.contains("tool-call-parser") => {
            ". Start vLLM with --enable-auto-tool-choice and a --tool-call-parser"
        }
        _ if message.contains("reasoning_effort") => {
            ". If this model takes tools only over Responses, use --llm-provider openai-responses"
        }
        _ if message.contains("--jinja") => ". Start llama.cpp with --jinja",
        _ if message.contains("support tools") => ". Choose a model that can call tools",
        301..=308 => ". Redirects are not followed, to keep the key safe: set the final base URL",
        401 | 403 => {
            ". The API key is missing, wrong or not allowed: check WATCHSTAND_LLM_API_KEY or the key in [llm]"
        }
        402 => ". The account has no credit left",
        404 => ". Check the model's name and the base URL",
        429 => ". It is rate limited: try again later",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_shape_of_error_body_gives_its_message() {
        for body in [
            r#"{"error":{"message":"no"}}"#,
            r#"[{"error":{"code":400,"message":"no"}}]"#,
            r#"{"object":"error","message":"no"}"#,
            r#"{"type":"error","error":{"type":"invalid_request_error","message":"no"}}"#,
            r#"{"error":"no"}"#,
            r#"{"detail":"no"}"#,
            "no",
        ] {
            let expected = Error::Refused {
                status: 400,
                message: "no".into(),
            };
            assert_eq!(Error::from_response(400, body), expected, "{body}");
        }
    }

    #[test]
    fn llama_cpp_tells_its_window() {
        let body = include_str!("../../tests/fixtures/streams/context-overflow-400.json");
        assert!(matches!(
            Error::from_response(400, body),
            Error::Overflow {
                window: Some(4096),
                ..
            }
        ));
    }

    #[test]
    fn overload_is_transient_and_an_empty_account_is_not() {
        let transient = |event| Error::inside(&event).unwrap().is_transient();
        assert!(transient(
            json!({"type": "error", "error": {"type": "overloaded_error"}})
        ));
        assert!(!transient(
            json!({"error": {"code": 402, "message": "no credit"}})
        ));
        assert_eq!(Error::inside(&json!({"error": null, "choices": []})), None);
    }

    #[test]
    fn vllm_without_a_tool_parser_gets_a_hint() {
        let body =
            r#"{"object":"error","message":"auto tool choice requires --enable-auto-tool-choice"}"#;
        assert!(
            Error::from_response(400, body)
                .to_string()
                .contains("Start vLLM")
        );
    }
}
