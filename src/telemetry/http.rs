//! JSON over HTTP to one configured URL.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Certificate, Client, Method, redirect};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Source;
use super::error::{Error, quote};
use crate::config::Access;
use crate::text::{self, Json};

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

struct Credentials {
    headers: HeaderMap,
    authorities: Vec<Certificate>,
}

impl Credentials {
    fn load(access: &Access) -> Result<Self, String> {
        Ok(Self {
            headers: headers(access, |name| std::env::var(name).ok())?,
            authorities: authorities(access)?,
        })
    }
}

impl Http {
    pub(super) fn new(source: Source, base: &Url, access: &Access, timeout: Duration) -> Self {
        Self {
            source,
            base: base.clone(),
            credentials: Credentials::load(access)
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
            .get_or_try_init(|| async { self.build_client(&credentials.authorities) })
            .await?;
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
                reason(status, &bytes, &credentials.headers),
            )),
        }
    }

    fn build_client(&self, authorities: &[Certificate]) -> Result<Client, Error> {
        // A redirect would carry our headers to a server that nobody configured.
        let builder = Client::builder()
            .timeout(self.timeout)
            .redirect(redirect::Policy::none());
        let builder = match self.base.scheme() {
            "http" => builder.tls_certs_only([]),
            _ => builder.tls_certs_merge(authorities.to_vec()),
        };
        let on_loopback = matches!(
            self.base.host_str(),
            Some("localhost" | "127.0.0.1" | "[::1]")
        );
        let builder = if on_loopback {
            builder.no_proxy()
        } else {
            builder
        };
        builder
            .build()
            .map_err(|error| Error::Settings(self.source, quote(&error.to_string())))
    }

    fn failure(&self, error: reqwest::Error) -> Error {
        if error.is_timeout() {
            return Error::TimedOut(self.source, self.timeout);
        }
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        });
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let origin = self.base.origin().ascii_serialization();
        Error::Unreachable(self.source, format!("{origin}: {}", quote(&cause)))
    }
}

/// How long a server asks to be left alone, in seconds or until a date. An hour at most.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let asked = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = asked.parse().map(Duration::from_secs).ok().or_else(|| {
        let until = jiff::fmt::rfc2822::parse(asked).ok()?.timestamp();
        let left = until.duration_since(jiff::Timestamp::now());
        Some(left.try_into().unwrap_or_default())
    })?;
    Some(wait.min(Duration::from_secs(3600)))
}

fn reason(status: u16, body: &[u8], headers: &HeaderMap) -> String {
    let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
    let mut said = match parsed.text("/error") {
        "" => String::from_utf8_lossy(body).into_owned(),
        error => error.to_owned(),
    };
    // Some gateways repeat the credential that they turned down.
    let sent = headers.values().filter(|value| value.is_sensitive());
    for credential in sent.filter_map(|value| value.to_str().ok()?.rsplit(' ').next()) {
        said = said.replace(credential, text::MASK);
    }
    match status {
        300..=399 => "a redirect, which is not followed. Set `url` to the API's own address".into(),
        401 | 403 => format!("{}. Check its `token_env` and headers", quote(&said)),
        _ => quote(&said),
    }
}

fn headers(
    access: &Access,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<HeaderMap, String> {
    let secret = |name: &str| {
        let value = variable(name).map(|value| value.trim().to_owned());
        value
            .filter(|value| !value.is_empty())
            .ok_or_else(|| format!("the variable {} is not set", quote(name)))
    };
    let mut headers = HeaderMap::new();
    let mut add = |name: &str, value: &str, sensitive: bool| {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(format!(
                "the header {:?} or its value is not valid in HTTP",
                quote(name)
            ));
        };
        value.set_sensitive(sensitive && !value.is_empty());
        headers.insert(name, value);
        Ok(())
    };
    for (name, value) in &access.headers {
        add(name, value, text::is_secret_name(name))?;
    }
    for (name, holder) in &access.headers_env {
        add(name, &secret(holder)?, true)?;
    }
    if let Some(holder) = &access.token_env {
        add(
            AUTHORIZATION.as_str(),
            &format!("Bearer {}", secret(holder)?),
            true,
        )?;
    }
    Ok(headers)
}

fn authorities(access: &Access) -> Result<Vec<Certificate>, String> {
    let Some(path) = &access.ca_file else {
        return Ok(Vec::new());
    };
    let pem =
        std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let found = Certificate::from_pem_bundle(&pem)
        .ok()
        .filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("{} holds no PEM certificate", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_comes_from_the_variable_that_is_named() {
        let access = Access {
            token_env: Some("PROM".into()),
            ..Access::default()
        };
        let sent = headers(&access, |_| Some("abc\n".into())).unwrap();
        assert_eq!(sent[AUTHORIZATION], "Bearer abc");
        assert_eq!(
            headers(&access, |_| None).unwrap_err(),
            "the variable PROM is not set"
        );
    }
}
