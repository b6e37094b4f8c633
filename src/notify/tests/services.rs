//! A server on loopback that refuses what Slack's and PagerDuty's documentation say that they refuse.

use std::collections::VecDeque;

use axum::extract::Request;
use axum::http::StatusCode;
use serde_json::Value;

use super::*;
use crate::json::Json;

pub const SLACK_PATH: &str = "/services/T0/B0/plumtreeorchard";
pub const ROUTING_KEY: &str = "abcdabcdabcdabcdabcdabcdabcdabcd";

#[derive(Default)]
pub struct State {
    /// The path and body of each request that was accepted.
    pub accepted: Vec<(String, Value)>,
    pub attempts: usize,
    /// Statuses to answer with first. A 429 asks for 90 seconds.
    pub refusals: VecDeque<u16>,
}

pub struct Services {
    pub url: String,
    pub state: Arc<Mutex<State>>,
}

impl Services {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let services = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = services.state.clone();
        let respond = move |request: Request| async move {
            let path = request.uri().path().to_owned();
            let body = axum::body::to_bytes(request.into_body(), 512 << 10)
                .await
                .unwrap();
            let (body, mut state): (Value, _) =
                (serde_json::from_slice(&body).unwrap(), state.lock());
            state.attempts += 1;
            let status = state
                .refusals
                .pop_front()
                .unwrap_or_else(|| judge(&path, &body));
            let said = format!("cannot POST {path} for {}", body.text("/routing_key"));
            if status < 300 {
                state.accepted.push((path, body));
            }
            let wait = (status == 429).then_some([("retry-after", "90")]);
            (StatusCode::from_u16(status).unwrap(), wait, said)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(respond)).into_future());
        services
    }

    pub fn bodies(&self) -> Vec<Value> {
        let state = self.state.lock();
        state
            .accepted
            .iter()
            .map(|(_, body)| body.clone())
            .collect()
    }
}

fn judge(path: &str, body: &Value) -> u16 {
    let fits = |words: &str, most: usize| (1..=most).contains(&words.chars().count());
    let has_key = body.text("/routing_key") == ROUTING_KEY;
    let (is_valid, success) = match path {
        SLACK_PATH => {
            let is_valid = |block: &Value| {
                let most = if block.text("/type") == "header" {
                    150
                } else {
                    3000
                };
                fits(block.text("/text/text"), most)
            };
            let blocks = body.list("/blocks");
            (blocks.len() <= 50 && blocks.iter().all(is_valid), 200)
        }
        "/v2/enqueue" => {
            let is_trigger = body.text("/event_action") == "trigger"
                && fits(body.text("/payload/summary"), 1024)
                && !body.text("/payload/source").is_empty()
                && ["critical", "error", "warning", "info"]
                    .contains(&body.text("/payload/severity"));
            let is_event = is_trigger || body.text("/event_action") == "resolve";
            (
                has_key && is_event && fits(body.text("/dedup_key"), 255),
                202,
            )
        }
        "/v2/change/enqueue" => (has_key && fits(body.text("/payload/summary"), 1024), 202),
        _ => (true, 204),
    };
    if is_valid { success } else { 400 }
}
