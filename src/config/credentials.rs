//! An HTTP client for one configured server, and the secrets that go to it alone.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, ClientBuilder, redirect};
use url::{Host, Url};

use super::Access;
use crate::text::{self, quoted_words as quote};

pub struct Credentials {
    pub headers: HeaderMap,
    authorities: Vec<Certificate>,
}

/// Looks up an environment variable.
pub type Variables<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

pub fn secret(name: &str, variables: Variables) -> Result<String, String> {
    let value = variables(name).map(|value| value.trim().to_owned());
    let value = value.filter(|value| !value.is_empty());
    value.ok_or_else(|| format!("the variable {} is not set", quote(name)))
}

/// Why a request got no answer, without its address, which may be a secret.
pub fn transport_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let first: &dyn std::error::Error = &error;
    let causes = std::iter::successors(Some(first), |error| error.source());
    quote(&causes.last().map(ToString::to_string).unwrap_or_default())
}

impl Credentials {
    pub fn load(access: &Access, variables: Variables) -> Result<Self, String> {
        Ok(Self {
            headers: headers(access, variables)?,
            authorities: authorities(access)?,
        })
    }

    pub fn client(&self, server: &Url, timeout: Duration) -> Result<Client, String> {
        let builder = self.builder(server).timeout(timeout);
        builder.build().map_err(|error| quote(&error.to_string()))
    }

    pub fn builder(&self, server: &Url) -> ClientBuilder {
        // A redirect would carry our headers to a server that nobody configured.
        let builder = Client::builder().redirect(redirect::Policy::none());
        let builder = match server.scheme() {
            "http" => builder.tls_certs_only([]),
            _ => builder.tls_certs_merge(self.authorities.clone()),
        };
        let is_local = match server.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_local {
            builder.no_proxy()
        } else {
            builder
        }
    }

    /// A server's words for a message of ours. Some gateways repeat the credential that they turned down.
    pub fn quote(&self, said: &str) -> String {
        quote(&self.hidden_in(said))
    }

    pub fn hidden_in(&self, said: &str) -> String {
        let sent = self.headers.values().filter(|value| value.is_sensitive());
        let sent = sent.filter_map(|value| value.to_str().ok()?.rsplit(' ').next());
        sent.fold(said.to_owned(), |said, secret| {
            said.replace(secret, text::MASK)
        })
    }
}

fn headers(access: &Access, variables: Variables) -> Result<HeaderMap, String> {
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
        add(name, &secret(holder, variables)?, true)?;
    }
    if let Some(holder) = &access.token_env {
        add(
            AUTHORIZATION.as_str(),
            &format!("Bearer {}", secret(holder, variables)?),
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
        let sent = headers(&access, &|_| Some("abc\n".into())).unwrap();
        assert_eq!(sent[AUTHORIZATION], "Bearer abc");
        assert_eq!(
            headers(&access, &|_| None).unwrap_err(),
            "the variable PROM is not set"
        );
    }
}
