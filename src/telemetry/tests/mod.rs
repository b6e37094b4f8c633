//! The clients against scripted servers, which answer as each API's documentation says.

mod clearing;
mod clients;
mod sharing;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::*;

/// A server on loopback that gives the same answer but where it is told otherwise, and keeps what it was asked.
pub(crate) struct Mock {
    url: String,
    answer: Arc<Mutex<(u16, String)>>,
    /// For the requests that hold these words. The last that fits is given.
    special: Arc<Mutex<Vec<(String, Value)>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

/// Words of the query that learns which clusters a Prometheus holds.
const WHICH_CLUSTERS: &str = "kube_pod_info";
/// The status that makes a [`Mock`] never answer.
const HANGS: u16 = 0;

impl Mock {
    pub(crate) async fn answering(body: Value) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            answer: Arc::new(Mutex::new((200, body.to_string()))),
            special: Arc::new(Mutex::new(vec![(WHICH_CLUSTERS.into(), vector(&[]))])),
            requests: Arc::default(),
        };
        let (answer, requests) = (mock.answer.clone(), mock.requests.clone());
        let special = mock.special.clone();
        let respond = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let target = head.uri.to_string().replace('+', " ");
            let target = percent_encoding::percent_decode_str(&target).decode_utf8_lossy();
            let body = String::from_utf8_lossy(&body);
            requests.lock().push(format!(
                "{} {target} {:?} {body}",
                head.method, head.headers
            ));
            let fitting = special
                .lock()
                .iter()
                .rfind(|(words, _)| target.contains(words))
                .cloned();
            let (status, body) = fitting.map_or_else(
                || answer.lock().clone(),
                |(_, body)| (200, body.to_string()),
            );
            if status == HANGS {
                std::future::pending::<()>().await;
            }
            // The body of a 429 is also its delay.
            let delay = (status == 429).then(|| [("retry-after", body.clone())]);
            (StatusCode::from_u16(status).unwrap(), delay, body)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(respond)).into_future());
        mock
    }

    pub(crate) fn on(&self, words: &str, body: Value) {
        self.special.lock().push((words.to_owned(), body));
    }

    fn set(&self, status: u16, body: &str) {
        *self.answer.lock() = (status, body.to_owned());
    }

    fn settings(&self, source: &str, more: &str) -> config::Telemetry {
        let written = format!("timeout = '60s'\n{source}.url = '{}'\n{more}", self.url);
        toml::from_str(&written).unwrap()
    }

    pub(crate) fn serving_as(&self, source: &str) -> Telemetry {
        direct(&self.settings(source, ""))
    }

    pub(crate) fn last_request(&self) -> String {
        self.requests.lock().last().cloned().unwrap()
    }
}

fn direct(settings: &config::Telemetry) -> Telemetry {
    Telemetry::new(settings, Arc::new(|_| unreachable!("a URL needs no proxy")))
}

fn hour() -> Window {
    Window::ending(
        Timestamp::from_second(7200).unwrap(),
        Duration::from_secs(3600),
    )
}

fn posted(status: &str) -> Value {
    json!({"version": "4", "alerts": [{"status": status, "labels": {"alertname": "Slow"}}]})
}

/// The answer to an instant query.
fn vector(series: &[(Value, u32)]) -> Value {
    let entry =
        |(labels, value): &(Value, u32)| json!({"metric": labels, "value": [1, value.to_string()]});
    json!({"data": {"resultType": "vector", "result": series.iter().map(entry).collect::<Value>()}})
}
