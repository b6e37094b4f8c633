//! Sends a request, and tries again where that can help.

use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::header::{CONTENT_TYPE, HeaderName};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::bedrock::Signer;
use super::field_order::InRequiredOrder;
use super::key::{Key, Keyring};
use super::quirks::Quirks;
use super::retry::Advice;
use super::{Error, Event, Reply, Request, anthropic, chat, endpoint, ollama, responses, stream};
use crate::config::credentials::{Credentials, transport_cause};
use crate::config::{KeySource, Llm, LlmSettingError, Provider};
use crate::wording;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ERROR_BODY_LIMIT: usize = 64 << 10;

/// Cheap to clone. Clones share the key, the connections and what is learnt about the server.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    settings: Llm,
    http: reqwest::Client,
    base: Url,
    gateway: Credentials,
    signer: Option<Signer>,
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
        let unusable = |error: LlmSettingError| Error::Setup(error.to_string());
        let base = settings.endpoint().map_err(unusable)?;
        let usual_header = match settings.provider() {
            Provider::Anthropic => "x-api-key",
            _ if settings.is_azure() => "api-key",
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
        let gateway = Credentials::load(&settings.access(), &|name| std::env::var(name).ok())
            .map_err(Error::Setup)?;
        let http = (gateway.builder(&base))
            .default_headers(gateway.headers.clone())
            .connect_timeout(CONNECT_TIMEOUT)
            .user_agent(concat!("watchstand/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| Error::Setup(transport_cause(error)))?;
        let signer = (settings.key_source() == KeySource::Aws)
            .then(|| settings.region().map(Signer::new).map_err(unusable));
        Ok(Self(Arc::new(Shared {
            quirks: Mutex::new(Quirks::expected_of(settings)),
            keyring: Keyring::new(settings.key_source()),
            signer: signer.transpose()?,
            settings: settings.clone(),
            http,
            gateway,
            key_header,
            base,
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
        self.0.base.origin().ascii_serialization()
    }

    /// One turn of the model, within the configured timeout. Dropping the future cancels it.
    pub async fn complete(
        &self,
        request: &Request,
        mut on_event: impl FnMut(Event) + Send,
    ) -> Result<Reply, Error> {
        let timeout = self.0.settings.timeout();
        let deadline = Instant::now() + timeout;
        let outcome = timeout_at(
            deadline,
            Box::pin(self.persist(request, deadline, &mut on_event)),
        )
        .await;
        outcome.map_err(|_| Error::Timeout(wording::span(timeout)))?
    }

    async fn persist(
        &self,
        request: &Request,
        deadline: Instant,
        on_event: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Reply, Error> {
        let mut quirks = *self.0.quirks.lock();
        let mut changes = Vec::new();
        let (mut retries, mut renewed, mut first_refusal) = (0, false, None);
        loop {
            let key = self.0.keyring.key().await?;
            let Failure(error, advice) = match self.attempt(request, &quirks, &key, on_event).await
            {
                Ok(reply) => {
                    // A change is kept only once it has worked.
                    *self.0.quirks.lock() = quirks;
                    changes.dedup();
                    changes
                        .into_iter()
                        .for_each(|change: &str| on_event(Event::Notice(change.into())));
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            if quirks.switch(&error) {
                continue;
            }
            let change = quirks.adapt(&error, request);
            let error =
                error.made_safe(|message| self.0.gateway.hidden_in(&key.hidden_in(message)));
            tracing::debug!(%error, retries, "a model request failed");
            if let Some(change) = change {
                changes.push(change);
                first_refusal.get_or_insert(error);
            } else if matches!(error, Error::Refused { status: 401, .. })
                && !renewed
                && self.0.keyring.renew().await
            {
                renewed = true;
            } else {
                let in_time = |wait: &Duration| Instant::now() + *wait < deadline;
                let Some(wait) = advice.wait_after(&error, retries).filter(in_time) else {
                    return Err(error.after(first_refusal));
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

    async fn prepare(
        &self,
        request: &Request,
        quirks: &Quirks,
        key: &Key,
    ) -> Result<reqwest::Request, Error> {
        let Shared {
            settings,
            http,
            base,
            key_header,
            signer,
            ..
        } = &*self.0;
        let url = endpoint::request_url(base.clone(), quirks.provider, self.model());
        let body = body(request, settings, quirks);
        let mut post = http.post(url).json(&InRequiredOrder::new(&body));
        if quirks.provider == Provider::Anthropic {
            post = post.header("anthropic-version", "2023-06-01");
        }
        let scheme = if key_header == "authorization" {
            "Bearer "
        } else {
            ""
        };
        if let Some(value) = key.header(scheme)? {
            post = post.header(key_header, value);
        }
        let mut post = post
            .build()
            .map_err(|error| Error::Setup(transport_cause(error)))?;
        if let Some(signer) = signer {
            signer.sign(&mut post).await?;
        }
        Ok(post)
    }

    async fn attempt(
        &self,
        request: &Request,
        quirks: &Quirks,
        key: &Key,
        on_event: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Reply, Failure> {
        let post = self.prepare(request, quirks, key).await?;
        let response = self
            .0
            .http
            .execute(post)
            .await
            .map_err(|error| Error::Unreachable {
                server: self.server(),
                cause: transport_cause(error),
            })?;
        if !response.status().is_success() {
            return Err(refusal(response).await);
        }
        let content_type = response.headers().get(CONTENT_TYPE);
        let content_type = content_type
            .and_then(|it| it.to_str().ok())
            .unwrap_or_default()
            .to_owned();
        let body = response.bytes_stream().map_err(|_| Error::Cut);
        let mut pass_on = |event| {
            on_event(match event {
                Event::Text(text) => Event::Text(key.hidden_in(&text)),
                Event::Reasoning(text) => Event::Reasoning(key.hidden_in(&text)),
                other => other,
            })
        };
        let mut reply = stream::read_reply(
            body,
            &content_type,
            request,
            self.settings(),
            quirks,
            &mut pass_on,
        )
        .await?;
        // An Ollama that cannot be told not to cut a prompt shows it only in its count. The paragraph that goes first is the one on never obeying a log.
        if quirks.is_ollama() && reply.usage.input < request.estimate_tokens() / 2 {
            return Err(Error::PromptCut.into());
        }
        reply.text = key.hidden_in(&reply.text);
        for call in &mut reply.calls {
            call.arguments
                .iter_mut()
                .for_each(|value| key.hide_within(value));
        }
        Ok(reply)
    }
}

pub(super) fn body(request: &Request, settings: &Llm, quirks: &Quirks) -> serde_json::Value {
    let write = match quirks.provider {
        Provider::Chat => chat::body,
        Provider::Responses => responses::body,
        Provider::Ollama => ollama::body,
        Provider::Anthropic | Provider::Bedrock | Provider::Vertex => anthropic::body,
    };
    write(request, settings, quirks)
}

async fn refusal(mut response: reqwest::Response) -> Failure {
    let advice = Advice::from_headers(response.headers(), Timestamp::now());
    let mut body = Vec::new();
    while body.len() < ERROR_BODY_LIMIT
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    let body = String::from_utf8_lossy(&body);
    let error = Error::from_response(response.status().as_u16(), &body);
    Failure(error, advice.or_from_body(&body))
}
