use super::alerts;
use crate::diagnose::prelude::*;

cause! {
    id: "alert-ceiling",
    on: Signal,
    about: "An alert's expression measures use against a limit, a volume's size or a quota, and still holds.",
}

/// Parts of metric names, the ceiling that each is about, and the field of a pod template that sets it.
const CEILINGS: [(&str, &str, Option<&str>); 7] = [
    ("cpu_cfs_throttled", "CPU limit", Some("limits.cpu")),
    (
        "container_spec_memory_limit",
        "memory limit",
        Some("limits.memory"),
    ),
    (
        "container_resource_limits",
        "resource limit",
        Some("limits."),
    ),
    ("volume_stats_", "volume's size", None),
    ("node_filesystem_", "node's disk", None),
    ("kube_resourcequota", "quota", None),
    ("autoscaler_spec_max_replicas", "autoscaler's maximum", None),
];

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    alerts::read(inquiry).await.iter().find_map(|reading| {
        let expression = reading.expression.as_ref()?;
        let (_, ceiling, field) = CEILINGS
            .iter()
            .find(|(metric, ..)| expression.contains(metric))?;
        let (series, quote) = reading.series().filter(|(series, _)| series.current)?;
        let hypothesis = format!(
            "{} fires because use is near the {ceiling}: {} {}.",
            reading.alert.name,
            reading.condition(),
            series.course
        );
        let mut found = Diagnosis::new(Category::ResourceLimit, Proof::Likely, hypothesis)
            .brief(format!("use is near the {ceiling}"))
            .citing([quote])
            .advising(format!("Raise the {ceiling}, or use less of it."))
            .suspecting(field.map(Suspect::Lowered))
            .explaining(&[Source::Alert]);
        found.site.workload = field.map(|_| inquiry.subject.clone());
        Some(found)
    })
}
