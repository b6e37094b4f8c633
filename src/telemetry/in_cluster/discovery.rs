//! Finds a Prometheus and an Alertmanager among the Services. They are offered, and never used unasked,
//! since whoever may create a Service could otherwise feed the queue.

use std::fmt;

use futures::future::join_all;

use crate::cluster::{Cluster, Selector};
use crate::k8s::core::Service;
use crate::k8s::{self, Meta};
use crate::telemetry::{Source, Telemetry};

const MOST_TRIED: usize = 4;
const NAME_LABELS: [&str; 2] = ["app.kubernetes.io/name", "app"];

/// A word in a Service's name or its `app` label, the port that the program listens on, and its path prefix.
/// The first that answers is offered, so a querier over several Prometheuses comes before one of them.
const PROGRAMS: [(Source, &str, i32, &str); 8] = [
    (Source::Prometheus, "thanos-query", 9090, ""),
    (Source::Prometheus, "thanos-query", 10902, ""),
    (Source::Prometheus, "prometheus", 9090, ""),
    (Source::Prometheus, "vmsingle", 8429, ""),
    (Source::Prometheus, "vmsingle", 8428, ""),
    (Source::Prometheus, "victoria-metrics", 8428, ""),
    (Source::Prometheus, "vmselect", 8481, "/select/0/prometheus"),
    (Source::Alertmanager, "alertmanager", 9093, ""),
];

/// Displays as the line for the config's `[telemetry]`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    pub source: Source,
    /// `NAMESPACE/NAME:PORT[/PREFIX]`
    pub service: String,
    /// Why it could not be asked through the API server.
    pub problem: Option<String>,
}

impl Found {
    fn setting(&self) -> String {
        let key = self.source.to_string().to_lowercase();
        format!("{key}.service = \"{}\"", self.service)
    }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (source, setting) = (self.source, self.setting());
        match &self.problem {
            None => write!(
                f,
                "{source} runs in this cluster. To use it, add under [telemetry]: {setting}"
            ),
            Some(problem) => write!(
                f,
                "{source} seems to run as the Service {}, but cannot be asked there ({problem}). Give its `url` under [telemetry]",
                self.service
            ),
        }
    }
}

impl Telemetry {
    /// One offer for each of the two that is not configured, and that runs in the cluster's scope.
    pub async fn find(&self, cluster: &Cluster) -> Vec<Found> {
        let mut wanted = vec![Source::Prometheus, Source::Alertmanager];
        wanted.retain(|source| !self.has(*source));
        if wanted.is_empty() || self.is_recording() {
            return Vec::new();
        }
        let (reader, all) = (cluster.reader(), Selector::default());
        let parts = cluster.scope().parts().into_iter();
        let lists = join_all(parts.map(|part| reader.list_as::<Service>(part, &all))).await;
        let services: Vec<&Service> = lists
            .iter()
            .flatten()
            .flat_map(|list| list.iter())
            .collect();
        let best = wanted.into_iter().map(|source| {
            let tries = candidates(source, &services).into_iter().take(MOST_TRIED);
            let tries = join_all(tries.map(|found| tried(found, cluster)));
            async {
                tries
                    .await
                    .into_iter()
                    .flatten()
                    .min_by_key(|found| found.problem.is_some())
            }
        });
        join_all(best).await.into_iter().flatten().collect()
    }
}

fn candidates(source: Source, services: &[&Service]) -> Vec<Found> {
    let programs = PROGRAMS.iter().filter(|(of, ..)| *of == source);
    let found = programs.flat_map(|(_, word, listening, prefix)| {
        services.iter().filter_map(move |service| {
            let labels = NAME_LABELS.iter().filter_map(|label| service.label(label));
            labels
                .chain([service.name()])
                .find(|name| name.contains(word))?;
            let mut ports = k8s::items(&service.spec.as_ref()?.ports).iter();
            let port = ports.find(|port| {
                port.port == *listening
                    || port.target_port == Some(k8s::IntOrString::Int(*listening))
            })?;
            Some(Found {
                source,
                service: format!(
                    "{}/{}:{}{prefix}",
                    service.namespace(),
                    service.name(),
                    port.port
                ),
                problem: None,
            })
        })
    });
    found.collect()
}

/// Asks through the very setting that would be offered.
async fn tried(found: Found, cluster: &Cluster) -> Option<Found> {
    let settings = toml::from_str(&found.setting()).ok()?;
    let health = Telemetry::connect(&settings, cluster).probe().await.pop()?;
    Some(Found {
        problem: health.problem,
        ..found
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_server_is_told_from_its_exporters_by_its_port() {
        let service = |name: &str, port: i32, target: i32| -> Service {
            let ports = json!([{"port": port, "targetPort": target}]);
            k8s::typed(
                &json!({"metadata": {"namespace": "obs", "name": name}, "spec": {"ports": ports}}),
            )
            .unwrap()
        };
        let services = [
            service("prometheus-node-exporter", 9100, 9100),
            service("prometheus-server", 80, 9090),
            service("prometheus-alertmanager", 9093, 9093),
            service("thanos-query", 9090, 9090),
            service("cockpit", 9090, 9090),
        ];
        let settings = |source| {
            let found = candidates(source, &services.each_ref());
            found.iter().map(Found::setting).collect::<Vec<_>>()
        };
        assert_eq!(
            settings(Source::Prometheus),
            [
                r#"prometheus.service = "obs/thanos-query:9090""#,
                r#"prometheus.service = "obs/prometheus-server:80""#
            ]
        );
        assert_eq!(
            settings(Source::Alertmanager),
            [r#"alertmanager.service = "obs/prometheus-alertmanager:9093""#]
        );
    }
}
