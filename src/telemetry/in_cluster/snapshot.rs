//! Records a cluster together with its alerts, measures and calls.

use std::collections::BTreeSet;

use futures::StreamExt;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::Inventory;
use crate::cluster::{self, Captured, Cluster, Recorded, Selector};
use crate::incident::Alert;
use crate::k8s::Meta;
use crate::k8s::core::Namespace;
use crate::telemetry::recorded::as_listed;
use crate::telemetry::{Call, Measured, Measures, Telemetry, namespaces_in};

const MOST_NAMESPACES: usize = 30;
const AT_ONCE: usize = 3;

impl Telemetry {
    /// A source that fails is named among the gaps, and the rest is recorded.
    pub async fn snapshot(&self, cluster: &Cluster) -> Result<Captured, cluster::Error> {
        let (mut recorded, mut gaps) = (Recorded::default(), Vec::new());
        let mut alerts = Vec::new();
        if self.has_alertmanager() {
            match self.alerts().await {
                Ok(listed) => {
                    alerts = listed;
                    alerts.retain(|alert| {
                        let mut named = namespaces_in(&alert.labels).peekable();
                        named.peek().is_none() || named.any(|name| cluster.scope().contains(name))
                    });
                    recorded.alerts = Some(raw(alerts.iter().map(as_listed)));
                }
                Err(error) => gaps.push(format!("the alerts: {error}")),
            }
        }
        if self.has_measures() {
            let (series, calls) = self.all_measures(cluster, &alerts, &mut gaps).await;
            (recorded.series, recorded.calls) = (Some(raw(series)), Some(raw(calls)));
        }
        let mut captured = cluster::record(cluster, recorded).await?;
        captured.gaps.extend(gaps);
        Ok(captured)
    }

    async fn all_measures(
        &self,
        cluster: &Cluster,
        alerts: &[Alert],
        gaps: &mut Vec<String>,
    ) -> (Vec<Measured>, BTreeSet<Call>) {
        let (reader, now) = (cluster.reader(), cluster.now());
        let named = cluster.scope().parts().into_iter().flatten();
        let mut namespaces: Vec<String> = named.map(str::to_owned).collect();
        if namespaces.is_empty() {
            match reader
                .list_as::<Namespace>(None, &Selector::default())
                .await
            {
                Ok(all) => namespaces.extend(all.iter().map(|one| one.name().to_owned())),
                Err(error) => gaps.push(format!("the measures: {}", error.message())),
            }
        }
        let onset = |namespace: &str| {
            let is_here =
                |alert: &&Alert| namespaces_in(&alert.labels).any(|name| name == namespace);
            alerts.iter().filter(is_here).map(|alert| alert.since).max()
        };
        namespaces.sort_by_cached_key(|namespace| std::cmp::Reverse(onset(namespace)));
        if namespaces.len() > MOST_NAMESPACES {
            namespaces.truncate(MOST_NAMESPACES);
            gaps.push(format!("the measures of namespaces past the limit of {MOST_NAMESPACES}; those with alerts came first"));
        }
        let newest = alerts.iter().map(|alert| alert.since).max();
        let reads: Vec<_> = (namespaces.iter().map(|name| (name.as_str(), onset(name))))
            .chain([("", newest)])
            .map(|(namespace, onset)| {
                let (reader, length) = (&reader, Measures::length_for(onset.unwrap_or(now), now));
                async move { (namespace, self.of_one(reader, namespace, now, length).await) }
            })
            .collect();
        let mut answers = futures::stream::iter(reads).buffered(AT_ONCE);
        let (mut series, mut calls) = (Vec::new(), BTreeSet::new());
        while let Some((namespace, answer)) = answers.next().await {
            let gap = match answer {
                Ok((measures, seen)) => {
                    series.extend(measures.series);
                    calls.extend(seen);
                    measures.partial
                }
                Err(why) => Some(why),
            };
            let whose = if namespace.is_empty() {
                "the nodes"
            } else {
                namespace
            };
            gaps.extend(gap.map(|why| format!("some measures of {whose}: {why}")));
        }
        (series, calls)
    }

    async fn of_one(
        &self,
        reader: &cluster::Reader,
        namespace: &str,
        now: Timestamp,
        length: std::time::Duration,
    ) -> Result<(Measures, Vec<Call>), String> {
        let inventory = Inventory::read(reader, namespace).await;
        let names = inventory.map_err(|error| error.message())?.names;
        let measures = self.measures(namespace, &names, now, length).await;
        let measures = Measures::clone(&*measures.map_err(|error| error.to_string())?);
        if namespace.is_empty() {
            return Ok((measures, Vec::new()));
        }
        let calls = self
            .calls(namespace)
            .await
            .map_err(|error| error.to_string())?;
        Ok((measures, calls.to_vec()))
    }
}

fn raw<T: Serialize>(items: impl IntoIterator<Item = T>) -> Vec<Box<RawValue>> {
    items
        .into_iter()
        .filter_map(|item| to_raw_value(&item).ok())
        .collect()
}
