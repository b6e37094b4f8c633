//! Alerts to signals: each firing alert goes to the object that its labels are really about.

use std::collections::BTreeMap;

use super::status::fault::Fault;
use super::status::owners::{self, Top};
use crate::cluster::Cache;
use crate::cluster::cache::{Contents, Kind, Object};
use crate::incident::{Alert, IncidentKind, Observed, Signal, Symptom, Target};
use crate::text;

/// Prometheus renames a metric's own label to `exported_...` when it clashes with the scrape target's.
const NAMESPACE_LABELS: [&str; 4] = [
    "exported_namespace",
    "namespace",
    "k8s_namespace_name",
    "kubernetes_namespace",
];
const POD_LABELS: [&str; 5] = [
    "exported_pod",
    "pod",
    "k8s_pod_name",
    "pod_name",
    "kubernetes_pod_name",
];
const NODE_LABELS: [&str; 4] = ["exported_node", "node", "k8s_node_name", "nodename"];
const SERVICE_LABELS: [&str; 3] = ["exported_service", "service", "service_name"];
const WORKLOAD_LABELS: [&str; 3] = ["workload", "app", "app_kubernetes_io_name"];
const KIND_LABELS: [&str; 2] = ["watchstand_kind", "hephaisto_kind"];
const OBJECT_LABELS: [(Kind, &[&str]); 8] = [
    (Kind::Deployment, &["deployment", "k8s_deployment_name"]),
    (Kind::StatefulSet, &["statefulset", "k8s_statefulset_name"]),
    (Kind::DaemonSet, &["daemonset", "k8s_daemonset_name"]),
    (Kind::CronJob, &["cronjob", "k8s_cronjob_name"]),
    (Kind::Job, &["job_name", "k8s_job_name"]),
    (Kind::ReplicaSet, &["replicaset", "k8s_replicaset_name"]),
    (
        Kind::HorizontalPodAutoscaler,
        &["horizontalpodautoscaler", "hpa"],
    ),
    (Kind::Ingress, &["ingress"]),
];
/// A pod or Service with one of these in its name reports on others.
const EXPORTERS: [&str; 5] = [
    "kube-state-metrics",
    "exporter",
    "cadvisor",
    "kubelet",
    "pushgateway",
];
/// These always fire, to show that alerting works.
const HEARTBEATS: [&str; 3] = ["Watchdog", "DeadMansSwitch", "InfoInhibitor"];

/// One signal for each target that has firing alerts. An alert about no object is a target of the kind `Alert`.
pub fn from_alerts(cache: &Cache, alerts: &[Alert]) -> Vec<Signal> {
    let mut signals: BTreeMap<Target, Signal> = BTreeMap::new();
    for alert in alerts
        .iter()
        .filter(|alert| alert.firing && alert.muted.is_none())
        .filter(|alert| !HEARTBEATS.contains(&alert.name.as_str()))
    {
        if let Some(found) = signal(cache, alert) {
            let symptom = Symptom {
                subject: found.target.clone(),
                kind: found.kind,
                onset: alert.since,
                message: found.message.clone(),
                observed: Observed::Alert {
                    fingerprint: alert.fingerprint.clone(),
                },
            };
            let signal = signals
                .entry(found.target.clone())
                .or_insert_with(|| found.clone());
            if (found.kind.specificity(), found.effect) > (signal.kind.specificity(), signal.effect)
            {
                (signal.kind, signal.message) = (found.kind, found.message);
            }
            signal.since = signal.since.min(found.since);
            signal.effect = signal.effect.max(found.effect);
            signal.symptoms.push(symptom);
            signal.alerts.push(alert.clone());
        }
    }
    signals.into_values().collect()
}

fn signal(cache: &Cache, alert: &Alert) -> Option<Signal> {
    let namespace = label(alert, &NAMESPACE_LABELS).unwrap_or_default();
    let node = || cache.get(Kind::Node, "", label(alert, &NODE_LABELS)?);
    let subject = cache
        .contents(namespace)
        .and_then(|contents| subject(contents, alert))
        .or_else(node);
    let in_scope = cache.scope().contains(namespace)
        || subject.is_some_and(|object| object.kind == Kind::Node && names_exporter(alert));
    // An alert placed before the cache is in would open an incident on the wrong target.
    let loading = Kind::WORKLOADS
        .into_iter()
        .chain([Kind::Pod, Kind::Service, Kind::Node])
        .any(|kind| cache.is_loading(kind, namespace));
    if !in_scope || loading {
        return None;
    }
    let kind = label(alert, &KIND_LABELS)
        .and_then(|kind| kind.parse().ok())
        .filter(|kind| *kind != IncidentKind::Requested);
    let summary = ["summary", "description", "message"]
        .iter()
        .find_map(|key| alert.annotations.get(*key));
    let message = summary.map_or_else(
        || format!("{} is firing", alert.name),
        |summary| format!("{}: {summary}", alert.name),
    );
    let fault = Fault::new(
        kind.unwrap_or(IncidentKind::Alert),
        alert.since.as_second(),
        message,
    );
    let top = match subject {
        Some(object) if object.pod().is_some() || object.workload().is_some() => {
            owners::top(cache, namespace, object).unwrap_or(Top::itself(object))
        }
        Some(object) => Top::itself(object),
        None => Top::alert(&alert.name),
    };
    let pods = subject
        .filter(|object| object.kind == Kind::Pod)
        .map(|pod| text::sanitize(&pod.name).into_owned());
    Some(Signal {
        pods: pods.into_iter().collect(),
        effect: alert.effect(),
        symptoms: Vec::new(),
        ..fault.into_signal(namespace, top)
    })
}

fn subject<'a>(contents: &'a Contents, alert: &Alert) -> Option<&'a Object> {
    let named = || {
        OBJECT_LABELS
            .iter()
            .find_map(|(kind, labels)| contents.get(*kind, label(alert, labels)?))
    };
    let claim = || {
        let claim = contents.get(
            Kind::PersistentVolumeClaim,
            label(alert, &["persistentvolumeclaim"])?,
        )?;
        Some(
            contents
                .pods()
                .find(|(_, pod)| pod.claims.contains(&claim.name))
                .map_or(claim, |(object, _)| object),
        )
    };
    let pod = || {
        let name = label(alert, &POD_LABELS)
            .filter(|name| !is_exporter(name) || is_about_exporter(alert, name))?;
        contents
            .get(Kind::Pod, name)
            .or_else(|| former_owner(contents, name))
    };
    let service = || {
        let name = label(alert, &SERVICE_LABELS).filter(|name| !is_exporter(name))?;
        let Some(object) = contents.get(Kind::Service, name) else {
            return workload_named(contents, name);
        };
        let service = object
            .service()
            .filter(|service| !service.selector.is_empty());
        let behind = contents.workloads().find(|(_, workload)| {
            service.is_some_and(|service| service.selects(&workload.template_labels))
        });
        Some(behind.map_or(object, |(workload, _)| workload))
    };
    let workload = || {
        workload_named(
            contents,
            label(alert, &WORKLOAD_LABELS).filter(|name| !is_exporter(name))?,
        )
    };
    named()
        .or_else(claim)
        .or_else(pod)
        .or_else(service)
        .or_else(workload)
}

/// A pod that is gone is still named after its workload, with one or two suffixes.
fn former_owner<'a>(contents: &'a Contents, pod: &str) -> Option<&'a Object> {
    pod.rmatch_indices('-')
        .take(2)
        .find_map(|(dash, _)| workload_named(contents, pod.get(..dash)?))
}

fn workload_named<'a>(contents: &'a Contents, name: &str) -> Option<&'a Object> {
    Kind::WORKLOADS
        .into_iter()
        .find_map(|kind| contents.get(kind, name))
}

fn is_exporter(name: &str) -> bool {
    EXPORTERS.iter().any(|word| name.contains(word))
}

fn names_exporter(alert: &Alert) -> bool {
    label(alert, &POD_LABELS).is_some_and(is_exporter)
}

/// An exporter's name is the scrape target's own label, unless the alert came from another scrape job.
fn is_about_exporter(alert: &Alert, pod: &str) -> bool {
    let reporter =
        label(alert, &["job"]).and_then(|job| EXPORTERS.iter().find(|word| job.contains(**word)));
    let of_cluster = EXPORTERS
        .iter()
        .any(|word| *word != "exporter" && pod.contains(word))
        || pod.contains("node-exporter");
    alert.labels.contains_key("exported_pod")
        || reporter.map_or(!of_cluster, |word| !pod.contains(word))
}

fn label<'a>(alert: &'a Alert, spellings: &[&str]) -> Option<&'a str> {
    spellings
        .iter()
        .find_map(|key| alert.labels.get(*key).filter(|value| !value.is_empty()))
        .map(String::as_str)
}
