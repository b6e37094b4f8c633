//! Receives the alerts that Alertmanager posts.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::post;
use serde_json::Value;
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::Error;
use super::alerts::read_alert;
use crate::config;
use crate::incident::Alert;
use crate::json::Json;

pub(super) const MAX_BODY_BYTES: usize = 4 << 20;
const BODY_DEADLINE: Duration = Duration::from_secs(10);
/// With the cap on a body, this bounds the memory that senders can take.
const MOST_AT_ONCE: usize = 8;

type Refusal = (StatusCode, &'static str);

pub struct Webhook {
    listener: TcpListener,
    address: SocketAddr,
    token: Option<String>,
}

impl Webhook {
    pub async fn bind(address: SocketAddr, settings: &config::Webhook) -> Result<Self, Error> {
        let token = std::env::var(&settings.token_env)
            .ok()
            .map(|token| token.trim().to_owned());
        let token = token.filter(|token| !token.is_empty());
        if token.is_none() && !address.ip().is_loopback() {
            return Err(Error::NeedsToken(address, settings.token_env.clone()));
        }
        Self::bind_with(address, token).await
    }

    pub(super) async fn bind_with(
        address: SocketAddr,
        token: Option<String>,
    ) -> Result<Self, Error> {
        let failed = |error: std::io::Error| Error::Listen(address, error.to_string());
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self {
            address: listener.local_addr().map_err(failed)?,
            listener,
            token,
        })
    }

    /// Where it listens, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Takes posts to any path until dropped. A post succeeds only once `store` has, so that
    /// Alertmanager sends again whatever was not kept.
    pub async fn serve<Store, Stored>(self, store: Store)
    where
        Store: Fn(Vec<Alert>) -> Stored + Send + Sync + 'static,
        Stored: Future<Output = Result<(), String>> + Send,
    {
        let shared = Arc::new((self.token, store, Semaphore::new(MOST_AT_ONCE)));
        let receive = move |request: Request| async move {
            let (token, store, turns) = &*shared;
            admit(request.headers(), token.as_deref())?;
            let _turn = turns.acquire().await;
            let alerts = read_body(request).await?;
            store(alerts).await.map_err(|problem| {
                tracing::warn!("could not store posted alerts: {problem}");
                (
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the alerts were not stored; send them again\n",
                )
            })
        };
        let router = axum::Router::new().fallback_service(post(receive));
        if let Err(error) = axum::serve(self.listener, router).await {
            tracing::warn!("the webhook receiver stopped: {error}");
        }
    }
}

fn admit(headers: &HeaderMap, token: Option<&str>) -> Result<(), Refusal> {
    // Any web page can post to loopback, but the browser then names its origin.
    if headers.contains_key(header::ORIGIN) {
        return Err((StatusCode::FORBIDDEN, "browsers may not post alerts\n"));
    }
    let Some(token) = token else {
        return Ok(());
    };
    let given = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.split_once(' '));
    match given {
        Some((scheme, given))
            if scheme.eq_ignore_ascii_case("bearer")
                && bool::from(given.as_bytes().ct_eq(token.as_bytes())) =>
        {
            Ok(())
        }
        _ => Err((
            StatusCode::UNAUTHORIZED,
            "the bearer token is missing or wrong\n",
        )),
    }
}

async fn read_body(request: Request) -> Result<Vec<Alert>, Refusal> {
    let body = axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES);
    let body = tokio::time::timeout(BODY_DEADLINE, body)
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body came too slowly\n"))?
        .map_err(|_| {
            (
                StatusCode::PAYLOAD_TOO_LARGE,
                "the body is over 4 MiB; set max_alerts on the receiver\n",
            )
        })?;
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    if message
        .text("/version")
        .parse::<u32>()
        .is_ok_and(|version| version > 4)
    {
        return Err((
            StatusCode::BAD_REQUEST,
            "only version 4 of the webhook format is understood\n",
        ));
    }
    match message.at("/alerts").as_array() {
        Some(alerts) => Ok(alerts.iter().filter_map(read_alert).collect()),
        None => Err((
            StatusCode::BAD_REQUEST,
            "expected Alertmanager's webhook JSON, with an `alerts` list\n",
        )),
    }
}
