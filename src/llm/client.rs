//! Sends a request, and tries again where that can help.

use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::header::HeaderName;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::field_order::InRequiredOrder;
use super::key::{Key, Keyring};
use super::quirks::Quirks;
use super::retry::Advice;
use super::{Error, Event, Reply, Request, anthropic, chat, endpoint, responses, stream};
use crate::config::{Llm, Provider};
use crate::text;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ERROR_BODY_LIMIT: usize = 64 << 10;

/// Cheap to clone. Clones share the key, the connections and what is learnt about the server.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    settings: Llm,
    http: reqwest::Client,
    url: Url,
    key_header: HeaderName,
    keyring: Keyring,
    quirks: Mutex<Quirks>,
}

struct Failure(Error, Advice);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error, Advice::default())
    }
}

impl Client {
    /// Sends nothing, and does not yet fetch the key.
    pub fn new(settings: &Llm) -> Result<Self, Error> {
        if !settings.is_enabled() {
            return Err(Error::Setup(
                "name one with --llm-model or WATCHSTAND_LLM_MODEL".into(),
            ));
        }
        let base = settings
            .endpoint()
            .map_err(|error| Error::Setup(error.to_string()))?;
        let url = endpoint::request_url(base, settings.provider);
        let usual_header = match settings.provider {
            Provider::Anthropic => "x-api-key",
            _ if endpoint::is_azure(&url) => "api-key",
            _ => "authorization",
        };
        let key_header = settings
            .auth_header
            .as_deref()
            .unwrap_or(usual_header)
            .trim()
            .parse()
            .map_err(|_| {
                Error::Setup("llm.auth_header must be a header's name, such as api-key".into())
            })?;
        // A redirect would carry the key, and the cluster's data, to a server that nobody chose.
        let mut http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .user_agent(concat!("watchstand/", env!("CARGO_PKG_VERSION")));
        if endpoint::is_loopback(&url) {
            http = http.no_proxy();
            if url.scheme() == "http" {
                // A local model needs no certificates, so a machine without any can use one.
                http = http.tls_certs_only([]);
            }
        }
        Ok(Self(Arc::new(Shared {
            http: http
                .build()
                .map_err(|error| Error::Setup(root_cause(&error)))?,
            quirks: Mutex::new(Quirks::expected_of(settings.provider, &url)),
            keyring: Keyring::new(settings.key_source()),
            settings: settings.clone(),
            key_header,
            url,
        })))
    }

    pub fn model(&self) -> &str {
        self.0.settings.model.as_deref().unwrap_or_default()
    }

    pub fn settings(&self) -> &Llm {
        &self.0.settings
    }

    /// The server's scheme, host and port: the rest of a URL may hold a credential.
    pub fn server(&self) -> String {
        self.0.url.origin().ascii_serialization()
    }

    /// One turn of the model, within the configured timeout. Dropping the future cancels it.
    pub async fn complete(
        &self,
        request: &Request,
        mut on_event: impl FnMut(Event) + Send,
    ) -> Result<Reply, Error> {
        let timeout = self.0.settings.timeout();
        let deadline = Instant::now() + timeout;
        let outcome = timeout_at(deadline, self.persist(request, deadline, &mut on_event)).await;
        outcome.map_err(|_| Error::Timeout(text::span(timeout)))?
    }

    async fn persist(
        &self,
        request: &Request,
        deadline: Instant,
        on_event: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Reply, Error> {
        let mut quirks = *self.0.quirks.lock();
        let mut changes = Vec::new();
        let (mut retries, mut renewed) = (0, false);
        loop {
            let key = self.0.keyring.key().await?;
            let Failure(error, advice) = match self.attempt(request, &quirks, &key, on_event).await
            {
                Ok(reply) => {
                    // A change is kept only once it has worked.
                    if !changes.is_empty() {
                        *self.0.quirks.lock() = quirks;
                    }
                    changes.extend(self.truncation_warning(request, &reply));
                    changes.dedup();
                    changes
                        .into_iter()
                        .for_each(|change: &str| on_event(Event::Notice(change.into())));
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let change = quirks.adapt(&error, request);
            let error = error.made_safe(|message| key.hidden_in(message));
            tracing::debug!(%error, retries, "a model request failed");
            if let Some(change) = change {
                changes.push(change);
            } else if matches!(error, Error::Refused { status: 401, .. })
                && !renewed
                && self.0.keyring.renew().await
            {
                renewed = true;
            } else {
                let in_time = |wait: &Duration| Instant::now() + *wait < deadline;
                let Some(wait) = advice.wait_after(&error, retries).filter(in_time) else {
                    return Err(error);
                };
                retries += 1;
                let seconds = wait.as_secs_f64();
                on_event(Event::Retry(format!(
                    "trying again in {seconds:.1}s, because {error}"
                )));
                sleep(wait).await;
            }
        }
    }

    async fn attempt(
        &self,
        request: &Request,
        quirks: &Quirks,
        key: &Key,
        on_event: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Reply, Failure> {
        let Shared {
            settings,
            http,
            url,
            key_header,
            ..
        } = &*self.0;
        let body = match settings.provider {
            Provider::Chat => chat::body(request, settings, quirks),
            Provider::Responses => responses::body(request, settings, quirks),
            Provider::Anthropic => anthropic::body(request, settings),
        };
        let mut post = http.post(url.clone()).json(&InRequiredOrder::new(&body));
        if settings.provider == Provider::Anthropic {
            post = post.header("anthropic-version", "2023-06-01");
        }
        if let Some(value) = key.header(if key_header == "authorization" {
            "Bearer "
        } else {
            ""
        })? {
            post = post.header(key_header, value);
        }
        let response = post.send().await.map_err(|error| Error::Unreachable {
            server: self.server(),
            cause: root_cause(&error.without_url()),
        })?;
        if !response.status().is_success() {
            return Err(refusal(response).await);
        }
        let body = response.bytes_stream().map_err(|_| Error::Cut);
        let mut pass_on = |event| {
            on_event(match event {
                Event::Text(text) => Event::Text(key.hidden_in(&text)),
                Event::Reasoning(text) => Event::Reasoning(key.hidden_in(&text)),
                other => other,
            })
        };
        let mut reply = stream::read_reply(body, request, settings, &mut pass_on).await?;
        reply.text = key.hidden_in(&reply.text);
        for call in &mut reply.calls {
            call.arguments
                .iter_mut()
                .for_each(|value| key.hide_within(value));
        }
        Ok(reply)
    }

    /// Ollama drops the start of a prompt that does not fit, and only its usage shows that.
    fn truncation_warning(&self, request: &Request, reply: &Reply) -> Option<&'static str> {
        let halved = reply.usage.input < request.estimate_tokens() / 2;
        (halved && self.0.settings.is_ollama()).then_some(
            "Ollama seems to have cut the prompt: raise OLLAMA_CONTEXT_LENGTH on the server to llm.context_window",
        )
    }
}

async fn refusal(mut response: reqwest::Response) -> Failure {
    let advice = Advice::from_headers(response.headers(), Timestamp::now());
    let mut body = Vec::new();
    while body.len() < ERROR_BODY_LIMIT
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    Failure(
        Error::from_response(response.status().as_u16(), &String::from_utf8_lossy(&body)),
        advice,
    )
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}
