//! How often each container on a node was held back by its CPU limit, from the kubelet.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Error, Reader, path};

/// The counts are since the container started.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Throttling {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// The scheduling periods in which it wanted to run.
    pub periods: f64,
    pub throttled: f64,
}

impl Reader {
    /// Only containers with a CPU limit have an entry.
    pub async fn throttling(&self, node: &str) -> Result<Vec<Throttling>, Error> {
        if let Some(recorded) = self.recorded() {
            let absent = || Error::BadRequest("the recording has no throttling counts".into());
            return recorded.throttling.get(node).cloned().ok_or_else(absent);
        }
        let page = format!(
            "/api/v1/nodes/{}/proxy/metrics/cadvisor",
            path::segment(node)?
        );
        Ok(read(&self.get_text(&page).await?))
    }
}

fn read(page: &str) -> Vec<Throttling> {
    let mut found = BTreeMap::<_, Throttling>::new();
    for line in page.lines() {
        let sample = || {
            let (metric, rest) = line.strip_prefix("container_cpu_cfs_")?.split_once('{')?;
            let (labels, numbers) = rest.rsplit_once('}')?;
            let label = |name: &str| {
                let mut pairs = labels.split(',').filter_map(|pair| pair.split_once('='));
                let value = pairs.find(|(key, _)| *key == name)?.1.trim_matches('"');
                (!value.is_empty()).then_some(value)
            };
            let value: f64 = numbers.split_whitespace().next()?.parse().ok()?;
            let whose = (label("namespace")?, label("pod")?, label("container")?);
            value.is_finite().then_some((whose, metric, value))
        };
        let Some((whose @ (namespace, pod, container), metric, value)) = sample() else {
            continue;
        };
        let counts = found.entry(whose).or_insert_with(|| Throttling {
            namespace: namespace.to_owned(),
            pod: pod.to_owned(),
            container: container.to_owned(),
            ..Throttling::default()
        });
        match metric {
            "periods_total" => counts.periods += value,
            "throttled_periods_total" => counts.throttled += value,
            _ => {}
        }
    }
    found.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_counts_are_read_and_its_pods_are_not() {
        let page = r#"# TYPE container_cpu_cfs_periods_total counter
container_cpu_cfs_periods_total{container="",id="/kubepods/pod1",namespace="shop",pod="web-1"} 900 1700000000000
container_cpu_cfs_periods_total{container="app",id="/kubepods/pod1/c",namespace="shop",pod="web-1"} 1.2e+03 1700000000000
container_cpu_cfs_throttled_periods_total{container="app",id="/kubepods/pod1/c",namespace="shop",pod="web-1"} 300
container_cpu_cfs_throttled_seconds_total{container="app",id="/kubepods/pod1/c",namespace="shop",pod="web-1"} 7
"#;
        let [counts] = read(page).try_into().unwrap();
        assert_eq!(
            (counts.container.as_str(), counts.periods, counts.throttled),
            ("app", 1200.0, 300.0)
        );
    }
}
