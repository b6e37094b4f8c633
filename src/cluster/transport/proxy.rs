//! The way to the server: direct, or through the proxy that kubectl would use.

use std::net::IpAddr;

use http::Uri;
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

/// Gives a stream to the server, on which the server's own TLS has yet to begin.
pub(super) type Route = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub(in crate::cluster) fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// The kubeconfig's `proxy-url` always applies. The environment's applies neither to loopback nor to `NO_PROXY`.
pub(super) fn choose(
    server: &Uri,
    proxy_url: Option<&str>,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Intercept>, String> {
    let variable = |name: &str| {
        let values = [environment(name), environment(&name.to_lowercase())];
        values
            .into_iter()
            .flatten()
            .find(|value| !value.is_empty())
            .unwrap_or_default()
    };
    let (name, port) = match server.scheme_str() {
        Some("http") => ("HTTP_PROXY", 80),
        _ => ("HTTPS_PROXY", 443),
    };
    let (setting, proxy, exempt) = match proxy_url {
        Some(url) => ("its proxy-url", url.to_owned(), String::new()),
        None if is_loopback(server) => return Ok(None),
        None => (name, variable(name), variable("NO_PROXY")),
    };
    // The matcher knows neither of these two forms: `*.example.com` and `example.com:6443`.
    let port = format!(":{}", server.port_u16().unwrap_or(port));
    let exempt: Vec<&str> = exempt
        .split(',')
        .map(str::trim)
        .map(|entry| entry.strip_prefix("*.").unwrap_or(entry))
        .map(|entry| entry.strip_suffix(&port).unwrap_or(entry))
        .collect();
    // The address is not quoted, since it may hold a password.
    let matcher = Matcher::builder()
        .all(proxy.trim())
        .no(exempt.join(","))
        .build_strict();
    let matcher = matcher.map_err(|_| format!("{setting} is no http, https or socks5 address"))?;
    Ok(matcher.intercept(server))
}

pub(super) fn route(proxy: Option<Intercept>, tls: &ClientConfig) -> Route {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = proxy else {
        return Route::new(
            tcp.map_response(MaybeHttpsStream::Http)
                .map_err(BoxError::from),
        );
    };
    if let Some("http" | "https") = proxy.uri().scheme_str() {
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone());
        let to_proxy = builder.https_or_http().enable_http1().wrap_connector(tcp);
        let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
        if let Some(login) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        return Route::new(tunnel.map_err(BoxError::from));
    }
    let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
    if let Some((user, password)) = proxy.raw_auth() {
        socks = socks.with_auth(user.to_owned(), password.to_owned());
    }
    Route::new(
        socks
            .map_response(MaybeHttpsStream::Http)
            .map_err(BoxError::from),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(server: &str, proxy_url: Option<&str>, no_proxy: &str) -> Option<String> {
        let environment = |name: &str| match name {
            "HTTPS_PROXY" => Some(String::new()),
            "https_proxy" => Some("proxy.example:3128".to_owned()),
            "NO_PROXY" => Some(no_proxy.to_owned()),
            _ => None,
        };
        let proxy = choose(&server.parse().unwrap(), proxy_url, environment).unwrap();
        proxy.map(|proxy| proxy.uri().to_string())
    }

    #[test]
    fn the_environments_proxy_spares_loopback_and_no_proxy() {
        for (server, no_proxy, is_direct) in [
            ("https://127.0.0.1:6443", "", true),
            ("https://[::1]:6443", "", true),
            ("https://localhost", "", true),
            ("https://127.example", "", false),
            ("http://api.example", "", true),
            ("https://api.corp.example", "localhost, corp.example,", true),
            ("https://api.corp.example", "*.corp.example", true),
            ("https://api.example:6443", "api.example:6443", true),
            ("https://api.example:6443", "api.example:443", false),
            ("https://10.1.2.3", "10.0.0.0/8", true),
            ("https://10.1.2.3", "*", true),
            ("https://10.1.2.3", "<local>,,", false),
        ] {
            let expected = (!is_direct).then_some("http://proxy.example:3128/");
            assert_eq!(
                proxy_for(server, None, no_proxy).as_deref(),
                expected,
                "{server} {no_proxy}"
            );
        }
    }

    #[test]
    fn the_kubeconfigs_proxy_always_applies() {
        let proxy = proxy_for("https://127.0.0.1:6443", Some("socks5://bastion:1080"), "*");
        assert_eq!(proxy.as_deref(), Some("socks5://bastion:1080/"));
    }
}
