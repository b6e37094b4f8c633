//! What this server turns out to want, learnt from its refusals.

use super::{Error, Request};
use crate::config::{Llm, Provider};

/// How a JSON reply is asked for, from most to least exact.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Structure {
    Schema,
    Object,
    PromptOnly,
}

/// Ollama's imitation of Chat Completions cuts a long prompt silently, so its own protocol is used wherever it answers.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Ollama {
    Unseen,
    Guessed,
    Seen,
    /// Behind a proxy that passes on Chat Completions alone.
    Hidden,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Quirks {
    pub provider: Provider,
    pub ollama: Ollama,
    modern_limit_field: bool,
    limit_field_swapped: bool,
    takes_temperature: bool,
    takes_tool_choice: bool,
    pub reasoning_off: bool,
    pub asks_for_usage: bool,
    pub asks_for_reasoning: bool,
    pub structure: Structure,
}

impl Quirks {
    pub fn expected_of(settings: &Llm) -> Self {
        let provider = settings.provider();
        Self {
            provider,
            ollama: match (provider, settings.provider) {
                (Provider::Ollama, None) => Ollama::Guessed,
                _ => Ollama::Unseen,
            },
            modern_limit_field: settings.is_openai(),
            limit_field_swapped: false,
            takes_temperature: settings.temperature.is_some(),
            takes_tool_choice: true,
            reasoning_off: false,
            asks_for_usage: true,
            asks_for_reasoning: true,
            structure: match provider {
                Provider::Anthropic | Provider::Bedrock | Provider::Vertex => Structure::PromptOnly,
                Provider::Chat | Provider::Responses | Provider::Ollama => Structure::Schema,
            },
        }
    }

    pub fn temperature(&self, settings: &Llm) -> Option<f64> {
        settings.temperature.filter(|_| self.takes_temperature)
    }

    pub fn must_call(&self, request: &Request) -> Option<&'static str> {
        request.must_call.filter(|_| self.takes_tool_choice)
    }

    /// Changes the protocol, if the error shows that another is needed.
    pub fn switch(&mut self, error: &Error) -> bool {
        (self.provider, self.ollama) = match (error, self.ollama) {
            (Error::IsOllama, _) => (Provider::Ollama, Ollama::Seen),
            (
                Error::Refused {
                    status: 404 | 405, ..
                },
                Ollama::Guessed,
            ) => (Provider::Chat, Ollama::Unseen),
            (
                Error::Refused {
                    status: 404 | 405, ..
                },
                Ollama::Seen,
            ) => (Provider::Chat, Ollama::Hidden),
            _ => return false,
        };
        true
    }

    pub fn is_ollama(&self) -> bool {
        self.provider == Provider::Ollama || self.ollama == Ollama::Hidden
    }

    pub fn limit_field(&self) -> &'static str {
        if self.modern_limit_field == self.limit_field_swapped {
            "max_tokens"
        } else {
            "max_completion_tokens"
        }
    }

    /// Changes what the error complains of, and says what changed. No change can be made twice.
    pub fn adapt(&mut self, error: &Error, request: &Request) -> Option<&'static str> {
        let Error::Refused { status, message } = error else {
            return None;
        };
        let invalid = matches!(status, 400 | 422);
        let names = |field: &str| invalid && message.contains(field);
        let chat = self.provider == Provider::Chat;
        if self.takes_temperature && names("temperature") {
            self.takes_temperature = false;
            Some("this model takes no temperature, so none is sent")
        } else if chat
            && !self.reasoning_off
            && !request.tools.is_empty()
            && names("reasoning_effort")
        {
            self.reasoning_off = true;
            Some(
                "this model takes tools on Chat Completions only with its reasoning off, so it is \
                 off. Use --llm-provider openai-responses to keep it",
            )
        } else if chat && !self.limit_field_swapped && names(self.limit_field()) {
            self.limit_field_swapped = true;
            Some("the server wants the other name for max_tokens")
        } else if chat && self.asks_for_usage && names("stream_options") {
            self.asks_for_usage = false;
            Some("the server does not take stream_options, so tokens may be estimates")
        } else if self.provider == Provider::Responses
            && self.asks_for_reasoning
            && names("ncrypted")
        {
            self.asks_for_reasoning = false;
            Some("this model has no encrypted reasoning")
        } else if invalid && self.must_call(request).is_some() {
            self.takes_tool_choice = false;
            Some("the server cannot be made to call a tool, so the prompt alone asks for it")
        } else if request.format.is_some() && (invalid || message.contains("response_format")) {
            // Servers word this refusal in too many ways to match on.
            self.structure = match self.structure {
                Structure::Schema => Structure::Object,
                Structure::Object => Structure::PromptOnly,
                Structure::PromptOnly => return None,
            };
            Some("the server does not take this response format, so the prompt alone describes it")
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::{JsonFormat, Tool};
    use super::*;

    fn quirks(url: &str) -> Quirks {
        Quirks::expected_of(&Llm {
            provider: Some(Provider::Chat),
            base_url: Some(url.into()),
            ..Llm::default()
        })
    }

    fn refusal(message: &str) -> Error {
        Error::Refused {
            status: 400,
            message: message.into(),
        }
    }

    #[test]
    fn the_limit_field_follows_the_server_and_swaps_once() {
        assert_eq!(
            quirks("https://api.openai.com/v1").limit_field(),
            "max_completion_tokens"
        );
        let mut local = quirks("http://localhost:11434/v1");
        assert_eq!(local.limit_field(), "max_tokens");
        let both = refusal("'max_tokens' is not supported. Use 'max_completion_tokens'");
        assert!(local.adapt(&both, &Request::default()).is_some());
        assert_eq!(local.adapt(&both, &Request::default()), None);
        assert_eq!(local.limit_field(), "max_completion_tokens");
    }

    #[test]
    fn reasoning_is_turned_off_once_with_a_pointer_to_responses() {
        let tool = Tool {
            name: "t".into(),
            description: String::new(),
            schema: json!({}),
        };
        let request = Request {
            tools: vec![tool],
            ..Request::default()
        };
        let mut quirks = quirks("https://api.openai.com/v1");
        let error = refusal("Function tools with reasoning_effort are not supported");
        assert!(
            quirks
                .adapt(&error, &request)
                .unwrap()
                .contains("openai-responses")
        );
        assert_eq!(quirks.adapt(&error, &request), None);
    }

    #[test]
    fn the_response_format_steps_down_twice() {
        let format = JsonFormat {
            name: "plan",
            schema: json!({}),
        };
        let request = Request::for_json(String::new(), String::new(), format);
        let mut quirks = quirks("https://api.deepseek.com");
        let tried: Vec<_> = std::iter::from_fn(|| {
            quirks
                .adapt(&refusal("unavailable"), &request)
                .map(|_| quirks.structure)
        })
        .collect();
        assert_eq!(tried, [Structure::Object, Structure::PromptOnly]);
    }
}
