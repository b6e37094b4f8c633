//! One attempt to hand a message to a sink.

use std::time::Duration;

use reqwest::Client;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use url::Url;

use super::message::Message;
use super::{command, pagerduty, slack};
use crate::cluster::retry_after;
use crate::config::credentials::{Credentials, Variables, secret, transport_cause};
use crate::config::{self, Access, Address, Notify};
use crate::text;

pub const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// It holds no secret.
    pub why: String,
    /// How often the message is worth trying again.
    pub retries: u32,
    /// How long the service asked to be left alone.
    pub wait: Option<Duration>,
}

impl Failure {
    pub fn new(why: String, retries: u32) -> Self {
        let wait = None;
        Self { why, retries, wait }
    }
}

pub enum Sink {
    Webhook(Server),
    Slack(Server),
    /// With the routing key.
    PagerDuty(Server, String),
    Command(Vec<String>),
}

pub struct Server {
    url: Url,
    credentials: Credentials,
    /// Built on first use, since loading the system's certificates would delay the first screen.
    client: OnceCell<Client>,
}

/// Tells one sink from another by where it sends. A filter can change without anything being told again.
pub fn key(settings: &Notify) -> String {
    let place = |address: &Address| match address {
        Address::Written(url) => url.to_string(),
        Address::Variable(name) => name.clone(),
    };
    let destination = match &settings.sink {
        config::Sink::Webhook(address, _) | config::Sink::Slack(address) => place(address),
        config::Sink::PagerDuty(_, variable) => variable.clone(),
        config::Sink::Command(words) => words.join("\0"),
    };
    let digest = Sha256::digest(format!("{}\0{destination}", settings.name));
    format!("{digest:.16x}")
}

impl Sink {
    pub fn new(settings: &config::Sink, variables: Variables) -> Result<Self, String> {
        let server = |address, access| Server::new(address, access, variables);
        let plain = Access::default();
        Ok(match settings {
            config::Sink::Webhook(address, access) => Self::Webhook(server(address, access)?),
            config::Sink::Slack(address) => Self::Slack(server(address, &plain)?),
            config::Sink::PagerDuty(address, key) => {
                Self::PagerDuty(server(address, &plain)?, secret(key, variables)?)
            }
            config::Sink::Command(words) => Self::Command(words.clone()),
        })
    }

    /// The least time between two messages.
    pub fn pace(&self) -> Duration {
        match self {
            Self::Slack(_) => slack::PACE,
            Self::PagerDuty(..) => pagerduty::PACE,
            Self::Webhook(_) | Self::Command(_) => Duration::ZERO,
        }
    }

    pub async fn send(&self, message: &Message) -> Result<(), Failure> {
        let id = message.id();
        match self {
            Self::Webhook(server) => server.post(&server.url, json!(message), &id, "").await,
            Self::Slack(server) => {
                server
                    .post(&server.url, slack::body(message), &id, "")
                    .await
            }
            Self::PagerDuty(server, key) => {
                let (url, body) = pagerduty::request(&server.url, key, message);
                server.post(&url, body, &id, key).await
            }
            Self::Command(words) => command::run(words, message).await,
        }
    }
}

impl Server {
    fn new(address: &Address, access: &Access, variables: Variables) -> Result<Self, String> {
        let url = match address {
            Address::Written(url) => url.clone(),
            Address::Variable(name) => config::web_address(&secret(name, variables)?)
                .ok_or_else(|| format!("the variable {name} holds no http or https address"))?,
        };
        Ok(Self {
            url,
            credentials: Credentials::load(access, variables)?,
            client: OnceCell::new(),
        })
    }

    async fn post(
        &self,
        url: &Url,
        body: serde_json::Value,
        id: &str,
        key: &str,
    ) -> Result<(), Failure> {
        let host = url.host_str().unwrap_or_default();
        let passing = |why: String| Failure::new(format!("cannot reach {host}: {why}"), u32::MAX);
        let build = || async { self.credentials.client(url, DEADLINE) };
        let client = self.client.get_or_try_init(build).await.map_err(passing)?;
        let request = client
            .post(url.clone())
            .headers(self.credentials.headers.clone());
        let sent = request
            .header("Idempotency-Key", id)
            .json(&body)
            .send()
            .await;
        let mut response = sent.map_err(|error| passing(transport_cause(error)))?;
        let status = response.status().as_u16();
        if response.status().is_success() {
            return Ok(());
        }
        let start = response.chunk().await.ok().flatten().unwrap_or_default();
        // An error page may repeat the address or the body, and either may hold the secret.
        let secrets = url.path().split('/').chain(url.query()).chain([key]);
        let said = secrets.filter(|part| part.len() >= 8).fold(
            String::from_utf8_lossy(&start).into_owned(),
            |said, part| said.replace(part, text::MASK),
        );
        let why = format!("{host} answered {status} {}", self.credentials.quote(&said));
        Err(Failure {
            why: why.trim_end().to_owned(),
            retries: if matches!(status, 408 | 429 | 500..) {
                u32::MAX
            } else {
                0
            },
            wait: retry_after(response.headers()),
        })
    }
}
