//! The watcher in the cluster has the history that a laptop lacks. It serves that on its loopback, where only a port-forward reaches.

use axum::extract::Query;
use axum::http::header::HOST;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use axum::{Json, Router};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::cluster::{self, Cluster, Selector};
use crate::k8s::core::Pod;
use crate::k8s::{Conditions, Meta};
use crate::store::{HistoryExport, Store};
use crate::text;

pub const PORT: u16 = 9097;
const LABEL: &str = "app.kubernetes.io/name=watchstand";

#[derive(Deserialize)]
struct Asked {
    since: i64,
}

/// `store` is the cluster's, once it has been reached.
pub async fn serve(
    listener: TcpListener,
    store: impl Fn() -> Option<Store> + Clone + Send + Sync + 'static,
) -> std::io::Result<()> {
    let changes = async move |headers: HeaderMap, Query(asked): Query<Asked>| {
        // A web page can point its own name at loopback, but cannot send this one.
        if headers.get(HOST).is_none_or(|host| host != "localhost") {
            return Err((
                StatusCode::FORBIDDEN,
                "this answers only a port-forward from Watchstand".to_owned(),
            ));
        }
        let store = store().ok_or((
            StatusCode::SERVICE_UNAVAILABLE,
            "the cluster has not been reached yet".to_owned(),
        ))?;
        let export = store.export_history(Timestamp::from_second(asked.since).unwrap_or_default());
        export
            .map(Json)
            .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
    };
    axum::serve(listener, Router::new().route("/v1/changes", get(changes))).await
}

/// `None` if there is no watcher, or the user may not look for one.
pub async fn fetch(
    cluster: &Cluster,
    namespace: &str,
    since: Timestamp,
) -> Result<Option<HistoryExport>, cluster::Error> {
    let pods = cluster
        .reader()
        .list_as::<Pod>(Some(namespace), &Selector::labels(LABEL))
        .await
        .unwrap_or_default();
    let Some(pod) = pods
        .iter()
        .find(|pod| pod.holds("Ready") && !pod.is_deleted())
    else {
        return Ok(None);
    };
    let path = format!("/v1/changes?since={}", since.as_second());
    let body = cluster::get_from_pod(cluster, namespace, pod.name(), PORT, &path).await?;
    let export = serde_json::from_slice(&body)
        .map(sanitized)
        .and_then(serde_json::from_value);
    export
        .map(Some)
        .map_err(|error| cluster::Error::Malformed(error.to_string()))
}

/// It was redacted when it was recorded, but it comes from a pod, and so is not trusted with the terminal.
fn sanitized(value: Value) -> Value {
    crate::json::map_text(value, &|outside| text::sanitize(outside).into_owned())
}
