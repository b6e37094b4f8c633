//! Where telemetry needs the cluster: to be reached through it, found in it, and recorded with it.

mod discovery;
mod inventory;
mod snapshot;

use std::sync::Arc;

use futures::FutureExt;

pub use self::inventory::Inventory;
use super::Telemetry;
use crate::cluster::Cluster;
use crate::config;
use crate::json::Json;

/// Enough that some have generated names, which no other cluster shares.
const TELLING_PODS: usize = 40;

impl Telemetry {
    /// The configured sources, with the cluster as the way to any that is named as a Service.
    /// For a recording, what it recorded.
    pub fn connect(settings: &config::Telemetry, cluster: &Cluster) -> Self {
        let reader = cluster.reader();
        if let Some(recorded) = reader.recorded() {
            return Self::replaying(recorded);
        }
        let proxy = move |path: String| {
            let reader = reader.clone();
            async move {
                let answer = reader.get_path(&path).await;
                answer.map_err(|error| (error.status(), error.message()))
            }
            .boxed()
        };
        let cluster = cluster.clone();
        let pod_names = move || {
            let cluster = cluster.clone();
            async move {
                let namespace = cluster.scope().parts().first().copied().flatten();
                let reader = cluster.reader();
                let pods = reader.first_page("Pod", namespace, TELLING_PODS).await;
                let running = pods.iter().flatten().take(TELLING_PODS);
                let running = running.filter(|pod| pod.text("/status/phase") == "Running");
                running
                    .map(|pod| pod.text("/metadata/name").to_owned())
                    .collect()
            }
            .boxed()
        };
        Self::new(settings, Arc::new(proxy)).knowing_pods(Arc::new(pod_names))
    }
}
