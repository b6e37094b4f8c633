//! Which series are this cluster's, in a Prometheus that holds those of several.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;

use super::{Answer, Error, Labels, Metric, Source, Telemetry, quoted, selectors};

const CLUSTER_LABELS: [&str; 6] = [
    "cluster",
    "cluster_name",
    "cluster_id",
    "k8s_cluster",
    "k8s_cluster_name",
    "kubernetes_cluster",
];
/// Metrics with a series for each pod, and with no `cluster` label of their own meaning.
const OF_PODS: [&str; 2] = ["kube_pod_info", "container_memory_working_set_bytes"];

/// Gets the names of some of this cluster's pods.
pub type PodNames = Arc<dyn Fn() -> BoxFuture<'static, Vec<String>> + Send + Sync>;

pub(super) fn names_a_cluster(labels: &Value) -> bool {
    CLUSTER_LABELS.iter().any(|name| labels.get(name).is_some())
}

impl Telemetry {
    pub fn knowing_pods(self, pod_names: PodNames) -> Self {
        Self {
            pod_names: Some(pod_names),
            ..self
        }
    }

    /// What every PromQL selector gains.
    pub(super) async fn matchers(&self) -> Result<String, Error> {
        let own = self.own_cluster().await?.iter();
        let own = own.map(|(name, value)| format!("{name}={}", quoted(value)));
        let configured = self.alert_labels.iter().map(same_or_absent);
        Ok(configured.chain(own).collect::<Vec<_>>().join(","))
    }

    /// What every LogQL selector gains. Logs may well lack the label that metrics have.
    pub(super) async fn log_matchers(&self) -> String {
        let own = self.own_cluster().await.into_iter().flatten();
        let own = own.filter(|(_, value)| !value.is_empty());
        let all = self.alert_labels.iter().chain(own).map(same_or_absent);
        all.collect::<Vec<_>>().join(",")
    }

    /// Whether the labels name another cluster than the one that this is known to be.
    pub(super) fn is_foreign(&self, labels: &Labels) -> bool {
        let mut own = self.known.cluster.get().into_iter().flatten();
        own.any(|(name, own)| !own.is_empty() && labels.get(name).is_some_and(|named| named != own))
    }

    /// The labels that set this cluster's series apart. None are needed where there is one cluster.
    pub(super) async fn own_cluster(&self) -> Result<&Labels, Error> {
        static NONE: Labels = Labels::new();
        self.backend(Source::Prometheus)?;
        // `Err(None)` is an answer that must not be kept.
        let find = async || {
            let all = self.pods_by_cluster("").await?;
            let clusters: BTreeSet<Labels> = all.found.iter().map(cluster_of).collect();
            if clusters.len() < 2 {
                // The store that is down may be the one that holds the other clusters.
                return all.partial.map_or(Ok(Labels::new()), |_| Err(None));
            }
            let pods = match &self.pod_names {
                Some(pod_names) => pod_names().await,
                None => Vec::new(),
            };
            let pods: Vec<_> = pods.iter().map(|pod| regex::escape(pod)).collect();
            let ours = format!(r#"pod!="",pod=~{}"#, quoted(&pods.join("|")));
            let counts = self.pods_by_cluster(&ours).await?.found;
            choose(&clusters, counts, pods.len()).map_err(Some)
        };
        let found = self.known.cluster.get_or_try_init(find).await;
        found.or_else(|error| error.map_or(Ok(&NONE), Err))
    }

    async fn pods_by_cluster(&self, matchers: &str) -> Result<Answer<Metric>, Error> {
        let by = CLUSTER_LABELS.join(",");
        let of_pods = OF_PODS.map(|metric| format!("count by ({by},pod) ({metric}{{{matchers}}})"));
        let query = format!("count by ({by}) ({})", of_pods.join(" or "));
        let configured: Vec<_> = self.alert_labels.iter().map(same_or_absent).collect();
        let query = selectors::in_promql(&query, &configured.join(","));
        self.query_as_written(query, None).await
    }
}

/// A Prometheus adds its external labels to the alerts that it sends, and not to its own series.
fn same_or_absent((name, value): (&String, &String)) -> String {
    format!("{name}=~{}", quoted(&format!("{}|", regex::escape(value))))
}

fn cluster_of(series: &Metric) -> Labels {
    let mut labels = series.labels.clone();
    labels.retain(|name, _| CLUSTER_LABELS.contains(&name.as_str()));
    labels
}

/// The cluster that has most of the pods that were asked for, and more of them than any other has.
fn choose(clusters: &BTreeSet<Labels>, counts: Vec<Metric>, asked: usize) -> Result<Labels, Error> {
    let count = |series: &Metric| series.points.last().map_or(0, |(_, pods)| *pods as usize);
    let most = counts.iter().map(count).max().unwrap_or_default();
    let leaders: Vec<_> = counts.iter().filter(|one| count(one) == most).collect();
    match leaders.as_slice() {
        [leader] if most * 2 >= asked => {
            let mut own = cluster_of(leader);
            for name in clusters.iter().flat_map(Labels::keys) {
                own.entry(name.clone()).or_default();
            }
            Ok(own)
        }
        _ => {
            let labels = clusters.iter().flatten().take(6);
            let labels: Vec<_> = labels
                .map(|(name, value)| format!("{name}={value}"))
                .collect();
            Err(Error::SeveralClusters(labels.join(", ")))
        }
    }
}
