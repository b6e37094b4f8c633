//! The PromQL for the measures. Each series that it returns says whose it is, and which measure.

use super::Measure;
use super::names::{Naming, POD_NAME};
use super::stacks::Layout;
use crate::telemetry::quoted;

pub(super) const WHO: &str = "who";
pub(super) const MEASURE: &str = "measure";

pub(super) struct Query {
    /// Several, so that each fits in a URL.
    pub parts: Vec<String>,
    pub naming: Naming,
}

/// `span` is the seconds that a rate covers.
pub(super) fn of_requests(layout: &Layout, namespace: &str, span: i64) -> Query {
    let stack = layout.stack;
    let place = layout.namespace_label;
    let place = place.map(|label| format!("{label}={}", quoted(namespace)));
    let rate = |metric: &str, more: &str| {
        let metric = if more.starts_with("__name__") {
            ""
        } else {
            metric
        };
        let all = [place.as_deref().unwrap_or_default(), stack.served, more];
        let all: Vec<_> = all.into_iter().filter(|one| !one.is_empty()).collect();
        format!("rate({metric}{{{}}}[{span}s])", all.join(","))
    };
    let sum = |rates: &str, by: &str| summed(rates, layout.name_label, layout.naming, by);
    let total = sum(&rate(stack.count, ""), "");
    let failed: Vec<_> = stack
        .failed
        .iter()
        .map(|how| rate(stack.count, how))
        .collect();
    // A counter of errors appears only with the first error.
    let errors = format!("({} or 0*{total})/{total}", sum(&failed.join(" or "), ""));

    let part = |suffix: &str| rate(&format!("{}_{suffix}", stack.histogram), "");
    let (buckets, units) = (sum(&part("bucket"), ",le"), stack.units_a_second);
    let quantile = |share: f64| format!("histogram_quantile({share},{buckets})/{units}");
    let (time, count) = (sum(&part("sum"), ""), sum(&part("count"), ""));
    let mean = format!("{time}/{count}/{units} unless on({WHO}) {buckets}");
    Query {
        parts: vec![
            tagged([(Measure::RequestRate, total), (Measure::ErrorRatio, errors)]),
            tagged([
                (Measure::LatencyP50, quantile(0.5)),
                (Measure::LatencyP90, quantile(0.9)),
                (Measure::LatencyP95, quantile(0.95)),
                (Measure::LatencyP99, quantile(0.99)),
                (Measure::LatencyMean, mean),
            ]),
        ],
        naming: layout.naming,
    }
}

/// From cAdvisor, which every kubelet serves.
pub(super) fn of_containers(namespace: &str, span: i64) -> Query {
    let pods = format!("namespace={}", quoted(namespace));
    let containers = format!(r#"{pods},container!="",container!="POD""#);
    let rate = |metric: &str, of: &str| format!("rate(container_{metric}_total{{{of}}}[{span}s])");
    // A kubelet that is scraped twice gives each series twice.
    let sum = |series: String| {
        let once = format!("max by (pod,container,interface) ({series})");
        summed(&once, "pod", Naming::Pod, "")
    };
    let cores = sum(rate("cpu_usage_seconds", &containers));
    // kube-prometheus drops the seconds and keeps the periods, which last 0.1 s. With no limit there are neither.
    let throttled = sum(format!(
        "{} or {}*0.1",
        rate("cpu_cfs_throttled_seconds", &containers),
        rate("cpu_cfs_throttled_periods", &containers)
    ));
    let throttled = format!("{throttled} or 0*{cores}");
    let memory = format!("container_memory_working_set_bytes{{{containers}}}");
    let all = tagged([
        (Measure::CpuCores, cores),
        (Measure::CpuThrottled, throttled),
        (Measure::MemoryBytes, sum(memory)),
        (
            Measure::PacketsIn,
            sum(rate("network_receive_packets", &pods)),
        ),
        (
            Measure::PacketsOut,
            sum(rate("network_transmit_packets", &pods)),
        ),
    ]);
    Query {
        parts: vec![all],
        naming: Naming::Pod,
    }
}

/// From node_exporter.
pub(super) fn of_nodes(span: i64) -> Query {
    let mean = |series: &str| format!("avg by (node,instance) ({series})");
    let idle = mean(&format!(
        r#"rate(node_cpu_seconds_total{{mode="idle"}}[{span}s])"#
    ));
    let free = mean("node_memory_MemAvailable_bytes/node_memory_MemTotal_bytes");
    let resent = mean(&format!("rate(node_netstat_Tcp_RetransSegs[{span}s])"));
    Query {
        parts: vec![tagged([
            (Measure::CpuRatio, format!("1-{idle}")),
            (Measure::MemoryRatio, format!("1-{free}")),
            (Measure::TcpRetransmits, resent),
        ])],
        naming: Naming::Node,
    }
}

/// Pods are summed by the name of their workload, so that those that are gone count too.
fn summed(series: &str, label: &str, naming: Naming, also_by: &str) -> String {
    let pattern = if naming == Naming::Pod {
        POD_NAME
    } else {
        "(.+)"
    };
    format!(
        r#"sum by ({WHO}{also_by}) (label_replace({series},"{WHO}","$1","{label}","{pattern}"))"#
    )
}

fn tagged<const N: usize>(measures: [(Measure, String); N]) -> String {
    let tag =
        |(measure, series)| format!(r#"label_replace({series},"{MEASURE}","{measure}","","")"#);
    measures.map(tag).join(" or ")
}
