//! The health endpoints and the Prometheus metrics of `watch`. Any pod can reach them, so they name no object and no namespace.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::engine::{Engine, Link, Status};
use crate::incident::{Effect, Incident};

/// The latest of each context.
pub type Statuses = Arc<Mutex<BTreeMap<String, Status>>>;

pub async fn serve(
    listener: TcpListener,
    engine: Engine,
    statuses: Statuses,
) -> std::io::Result<()> {
    let of_readiness = statuses.clone();
    let ready = async move || match of_readiness.lock().values().any(is_live) {
        true => (StatusCode::OK, "ready\n"),
        false => (
            StatusCode::SERVICE_UNAVAILABLE,
            "no cluster is being watched\n",
        ),
    };
    let metrics = async move || exposition(&statuses.lock().clone(), &engine.incidents());
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics));
    axum::serve(listener, routes).await
}

fn is_live(status: &Status) -> bool {
    matches!(status.link, Link::Live | Link::Recording)
}

fn exposition(statuses: &BTreeMap<String, Status>, incidents: &[Arc<Incident>]) -> String {
    let open = |context: &str, is_counted: &dyn Fn(&Incident) -> bool| {
        let own = incidents
            .iter()
            .filter(|it| it.context == context && it.parent.is_none() && !it.state.is_over());
        own.filter(|incident| is_counted(incident)).count()
    };
    let mut text = String::new();
    let mut gauge = |name: &str, help: &str, samples: &dyn Fn(&Status) -> Vec<(String, usize)>| {
        let _ = writeln!(
            text,
            "# HELP watchstand_{name} {help}\n# TYPE watchstand_{name} gauge"
        );
        for status in statuses.values() {
            let context = status
                .context
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n");
            for (labels, value) in samples(status) {
                let _ = writeln!(
                    text,
                    "watchstand_{name}{{context=\"{context}\"{labels}}} {value}"
                );
            }
        }
    };
    let one = |value| vec![(String::new(), value)];
    gauge(
        "watching",
        "Whether the cluster's data is current.",
        &|status| one(is_live(status).into()),
    );
    gauge("pods", "The pods in scope.", &|status| one(status.pods));
    gauge(
        "warnings",
        "What is forbidden or degraded, a sink that fails included.",
        &|status| one(status.warnings.len()),
    );
    gauge("stopped", "Whether all acting is stopped.", &|status| {
        one(status.stopped.into())
    });
    gauge(
        "incidents",
        "Open incidents, one for each cause.",
        &|status| {
            let count = |impact| {
                open(&status.context, &|it| {
                    it.signal.effect == impact && !it.state.is_muted()
                })
            };
            [Effect::Down, Effect::Degraded, Effect::None]
                .map(|impact| (format!(",impact=\"{impact}\""), count(impact)))
                .into()
        },
    );
    gauge(
        "muted_incidents",
        "Open incidents that are ignored, silenced or snoozed.",
        &|status| one(open(&status.context, &|incident| incident.state.is_muted())),
    );
    text
}
