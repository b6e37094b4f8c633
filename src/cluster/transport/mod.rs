//! The HTTP client for one login. kube's own speaks only HTTP/1.1, with a connection for each request in flight.

mod pool;
mod proxy;
mod tls;

use std::sync::Arc;

use http::header::{ACCEPT_ENCODING, USER_AGENT};
use http::{HeaderValue, Request};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use rustls::pki_types::ServerName;
use tower::ServiceBuilder;
use tower_http::decompression::DecompressionLayer;

pub(super) use self::pool::NotConnected;
use self::pool::{Connector, Pool};
pub(super) use self::proxy::is_loopback;

const OUR_NAME: &str = concat!("watchstand/", env!("CARGO_PKG_VERSION"));

/// It connects at its first request, and never repeats one. An error says what is wrong with the kubeconfig.
pub(super) fn client(config: &Config, proxy_url: Option<&str>) -> Result<Client, String> {
    let pool = Arc::new(pool(config, proxy_url)?);
    let service =
        ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .map_request(with_headers)
            .layer(
                DecompressionLayer::new()
                    .no_br()
                    .no_deflate()
                    .no_zstd()
                    .gzip(!config.disable_compression),
            )
            .option_layer(config.auth_layer().map_err(|error| error.to_string())?)
            .layer(config.extra_headers_layer().map_err(
                |_| "the user or group to impersonate has a character that cannot be sent",
            )?)
            .service_fn(move |request| {
                let pool = pool.clone();
                async move { pool.send(request).await }
            });
    Ok(Client::new(service, &config.default_namespace))
}

fn pool(config: &Config, proxy_url: Option<&str>) -> Result<Pool, String> {
    let variable = |name: &str| std::env::var(name).ok();
    let tls = tls::configure(config)?;
    let route = proxy::route(
        proxy::choose(&config.cluster_url, proxy_url, variable)?,
        &tls,
    );
    let name = config
        .tls_server_name
        .clone()
        .map(ServerName::try_from)
        .transpose();
    let name = name.map_err(|_| "its tls-server-name is no host name")?;
    let builder = || {
        let builder = HttpsConnectorBuilder::new()
            .with_tls_config(tls.clone())
            .https_or_http();
        match name.clone() {
            Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name)),
            None => builder,
        }
    };
    // kubectl heeds the same variable.
    let offers_http2 = config.cluster_url.scheme_str() == Some("https")
        && variable("DISABLE_HTTP2").is_none_or(|value| value.is_empty());
    let either = builder()
        .enable_all_versions()
        .wrap_connector(route.clone());
    let http1 = builder().enable_http1().wrap_connector(route);
    Ok(Pool::new(
        Connector::new(http1),
        offers_http2.then(|| Connector::new(either)),
    ))
}

fn with_headers(mut request: Request<Body>) -> Request<Body> {
    let query = request.uri().query().unwrap_or_default();
    let is_watch = query.split('&').any(|pair| pair == "watch=true");
    let headers = request.headers_mut();
    headers.insert(USER_AGENT, HeaderValue::from_static(OUR_NAME));
    // From 1.37 a watch is gzipped event by event, and tower-http decodes only the first.
    if is_watch {
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    request
}
