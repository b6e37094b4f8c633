//! The `[telemetry]` section: where alerts, metrics, logs and traces come from.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de::Error};
use url::Url;

use crate::wording;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Telemetry {
    pub alertmanager: Option<Endpoint>,
    pub prometheus: Option<Endpoint>,
    /// Where alerting rules are listed, when that is not Prometheus: vmalert or Grafana.
    pub ruler: Option<Endpoint>,
    pub loki: Option<Endpoint>,
    pub tempo: Option<Endpoint>,
    /// How often Alertmanager is asked.
    #[serde(deserialize_with = "wait")]
    pub poll: Duration,
    /// The deadline of each request.
    #[serde(deserialize_with = "wait")]
    pub timeout: Duration,
    /// Labels that an alert must have and a series may not contradict, where a source serves several clusters.
    pub alert_labels: BTreeMap<String, String>,
    pub webhook: Webhook,
}

impl Default for Telemetry {
    fn default() -> Self {
        Self {
            alertmanager: None,
            prometheus: None,
            ruler: None,
            loki: None,
            tempo: None,
            poll: Duration::from_secs(15),
            timeout: Duration::from_secs(5),
            alert_labels: BTreeMap::new(),
            webhook: Webhook::default(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Webhook {
    #[serde(deserialize_with = "listen")]
    pub listen: Option<SocketAddr>,
    /// The variable that holds the bearer token.
    pub token_env: String,
}

impl Default for Webhook {
    fn default() -> Self {
        Self {
            listen: None,
            token_env: "WATCHSTAND_WEBHOOK_TOKEN".into(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "WrittenEndpoint")]
pub enum Endpoint {
    Url(Url, Access),
    /// The path of a Service's proxy on the API server.
    Proxy(String),
}

/// What a server at a URL needs from us. Secrets are named, never written in the file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Access {
    pub headers: BTreeMap<String, String>,
    /// A header's name to the variable that holds its value.
    pub headers_env: BTreeMap<String, String>,
    pub token_env: Option<String>,
    pub ca_file: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenEndpoint {
    url: Option<String>,
    service: Option<String>,
    headers: BTreeMap<String, String>,
    headers_env: BTreeMap<String, String>,
    token_env: Option<String>,
    ca_file: Option<PathBuf>,
}

impl TryFrom<WrittenEndpoint> for Endpoint {
    type Error = &'static str;

    fn try_from(written: WrittenEndpoint) -> Result<Self, Self::Error> {
        let WrittenEndpoint {
            url,
            service,
            headers,
            headers_env,
            token_env,
            ca_file,
        } = written;
        let access = Access {
            headers,
            headers_env,
            token_env,
            ca_file,
        };
        match (url, service) {
            (Some(url), None) => match Url::parse(&url) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self::Url(url, access)),
                _ => {
                    Err("`url` must be an http or https address, such as \"http://localhost:9090\"")
                }
            },
            (None, Some(_)) if access != Access::default() => Err(
                "a `service` is reached with your cluster login; headers, tokens and `ca_file` need a `url`",
            ),
            (None, Some(service)) => proxy_path(&service).map(Self::Proxy).ok_or(
                "write `service` as NAMESPACE/NAME:PORT, such as \"monitoring/prometheus:9090\"",
            ),
            _ => Err("give either `url` or `service`"),
        }
    }
}

/// `monitoring/prometheus:9090`, with any path prefix after it.
fn proxy_path(service: &str) -> Option<String> {
    let is_name = |part: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let parts: Vec<&str> = service.trim_end_matches('/').split('/').collect();
    let [namespace, name, prefix @ ..] = parts.as_slice() else {
        return None;
    };
    let prefix: String = prefix.iter().flat_map(|part| ["/", part]).collect();
    (parts.iter().all(|part| is_name(part)) && !namespace.contains(':'))
        .then(|| format!("/api/v1/namespaces/{namespace}/services/{name}/proxy{prefix}"))
}

/// Reads `--listen`. A port alone is on loopback.
pub fn listen_address(written: &str) -> Result<SocketAddr, String> {
    let port = written
        .strip_prefix("localhost")
        .unwrap_or(written)
        .trim_start_matches(':');
    match port.parse::<u16>() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => written.parse().map_err(|_| {
            format!("{written:?} is no address to listen on; write a port, or IP:PORT")
        }),
    }
}

fn listen<'de, D: Deserializer<'de>>(input: D) -> Result<Option<SocketAddr>, D::Error> {
    listen_address(&String::deserialize(input)?)
        .map(Some)
        .map_err(D::Error::custom)
}

fn wait<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let wait = wording::parse_span(&String::deserialize(input)?).map_err(D::Error::custom)?;
    if (Duration::from_millis(100)..=Duration::from_secs(3600)).contains(&wait) {
        Ok(wait)
    } else {
        Err(D::Error::custom("it must be between 100ms and 1h"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_becomes_its_proxy_path() {
        let read: Telemetry =
            toml::from_str("prometheus.service = 'obs/mimir:8080/prometheus'").unwrap();
        let path = "/api/v1/namespaces/obs/services/mimir:8080/proxy/prometheus";
        assert_eq!(read.prometheus, Some(Endpoint::Proxy(path.into())));
    }

    #[test]
    fn mistakes_are_named() {
        for (written, complaint) in [
            ("loki.url = 'localhost:3100'", "http or https"),
            ("loki.service = 'loki:3100'", "NAMESPACE/NAME:PORT"),
            ("loki.service = 'a/b/../../secrets'", "NAMESPACE/NAME:PORT"),
            ("loki = {service = 'a/b', token_env = 'T'}", "need a `url`"),
            ("loki = {}", "either"),
            ("poll = '0s'", "between"),
            ("webhook.listen = 'anywhere'", "IP:PORT"),
        ] {
            let error = toml::from_str::<Telemetry>(written).unwrap_err();
            assert!(error.message().contains(complaint), "{error}");
        }
    }

    #[test]
    fn a_port_alone_is_on_loopback() {
        for written in ["9095", ":9095", "localhost:9095", "127.0.0.1:9095"] {
            assert_eq!(
                listen_address(written).unwrap().to_string(),
                "127.0.0.1:9095"
            );
        }
    }
}
