//! JSON over HTTP to one configured URL.

use std::time::Duration;

use reqwest::{Client, Method};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Source;
use super::error::Error;
use crate::cluster::retry_after;
use crate::config::Access;
use crate::config::credentials::{Credentials, transport_cause};
use crate::json::Json;

const MAX_ANSWER_MIB: usize = 16;

pub(super) struct Http {
    source: Source,
    base: Url,
    /// A token that is not set costs this source alone, so the failure waits for a request.
    credentials: Result<Credentials, Error>,
    timeout: Duration,
    /// Built on first use, since loading the system's certificates would delay the first screen.
    client: OnceCell<Client>,
}

impl Http {
    pub(super) fn new(source: Source, base: &Url, access: &Access, timeout: Duration) -> Self {
        Self {
            source,
            base: base.clone(),
            credentials: Credentials::load(access, &|name| std::env::var(name).ok())
                .map_err(|problem| Error::Settings(source, problem)),
            timeout,
            client: OnceCell::new(),
        }
    }

    /// Why no request can be sent, if that is known without trying.
    pub(super) fn unusable(&self) -> Option<&Error> {
        self.credentials.as_ref().err()
    }

    /// One attempt. An empty answer is `Null`.
    pub(super) async fn send(
        &self,
        method: Method,
        path_and_query: &str,
        body: Option<&Value>,
    ) -> Result<Value, Error> {
        let credentials = self.credentials.as_ref().map_err(Error::clone)?;
        let client = self
            .client
            .get_or_try_init(|| async { credentials.client(&self.base, self.timeout) })
            .await
            .map_err(|problem| Error::Settings(self.source, problem))?;
        let url = format!(
            "{}{path_and_query}",
            self.base.as_str().trim_end_matches('/')
        );
        let mut request = client
            .request(method, url)
            .headers(credentials.headers.clone());
        if let Some(body) = body {
            request = request.json(body);
        }
        let mut response = request.send().await.map_err(|error| self.failure(error))?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| self.failure(error))?
        {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_ANSWER_MIB << 20 {
                return Err(Error::TooLarge(self.source, MAX_ANSWER_MIB));
            }
        }
        match response.status().as_u16() {
            429 | 503 if let Some(wait) = retry_after(response.headers()) => {
                Err(Error::Busy(self.source, wait))
            }
            200..300 if bytes.is_empty() => Ok(Value::Null),
            200..300 => serde_json::from_slice(&bytes).map_err(|_| Error::Malformed(self.source)),
            status => Err(Error::Refused(
                self.source,
                status,
                reason(status, &bytes, credentials),
            )),
        }
    }

    fn failure(&self, error: reqwest::Error) -> Error {
        if error.is_timeout() {
            return Error::TimedOut(self.source, self.timeout);
        }
        let origin = self.base.origin().ascii_serialization();
        Error::Unreachable(self.source, format!("{origin}: {}", transport_cause(error)))
    }
}

fn reason(status: u16, body: &[u8], credentials: &Credentials) -> String {
    let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
    let said = match parsed.text("/error") {
        "" => credentials.quote(&String::from_utf8_lossy(body)),
        error => credentials.quote(error),
    };
    match status {
        300..=399 => "a redirect, which is not followed. Set `url` to the API's own address".into(),
        401 | 403 => format!("{said}. Check its `token_env` and headers"),
        _ => said,
    }
}
