//! Who else manages an object, and may put back what we change.

use serde_json::Value;

use crate::cluster::controller_of;
use crate::text::Json;

/// Each tool, with the prefixes of the labels and annotations that it leaves, and its field managers.
const TOOLS: [(&str, &[&str], &[&str]); 3] = [
    (
        "Argo CD",
        &["argocd.argoproj.io/"],
        &["argocd-controller", "argocd-application-controller"],
    ),
    (
        "Flux",
        &["kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/"],
        &["kustomize-controller", "helm-controller"],
    ),
    ("Helm", &["meta.helm.sh/"], &["helm"]),
];

pub fn managers(object: &Value) -> Vec<String> {
    let marks = ["/metadata/labels", "/metadata/annotations"].map(|map| object.at(map).as_object());
    let marks: Vec<&String> = marks
        .into_iter()
        .flatten()
        .flat_map(|map| map.keys())
        .collect();
    let declared = object.text("/metadata/labels/app.kubernetes.io~1managed-by");
    let tools = TOOLS.iter().filter(|(tool, prefixes, field_managers)| {
        declared.eq_ignore_ascii_case(tool)
            || marks
                .iter()
                .any(|mark| prefixes.iter().any(|prefix| mark.starts_with(prefix)))
            || object
                .list("/metadata/managedFields")
                .iter()
                .any(|entry| field_managers.contains(&entry.text("/manager")))
    });
    let operator = controller_of(object).map(|owner| {
        format!(
            "the operator of {}/{}",
            owner.text("/kind"),
            owner.text("/name")
        )
    });
    tools
        .map(|(tool, ..)| (*tool).to_owned())
        .chain(operator)
        .collect()
}

/// Those of `autoscalers` that set this workload's replica count.
pub fn autoscalers(workload: &Value, autoscalers: &[Value]) -> Vec<String> {
    let scales_it = |autoscaler: &&Value| {
        autoscaler.text("/spec/scaleTargetRef/kind") == workload.text("/kind")
            && autoscaler.text("/spec/scaleTargetRef/name") == workload.text("/metadata/name")
    };
    autoscalers
        .iter()
        .filter(scales_it)
        .map(|found| format!("HorizontalPodAutoscaler/{}", found.text("/metadata/name")))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_manager_is_known_by_its_marks() {
        for (metadata, expected) in [
            (
                json!({"annotations": {"argocd.argoproj.io/tracking-id": "x"}}),
                "Argo CD",
            ),
            (
                json!({"managedFields": [{"manager": "kustomize-controller"}]}),
                "Flux",
            ),
            (
                json!({"labels": {"app.kubernetes.io/managed-by": "Helm"}}),
                "Helm",
            ),
            (
                json!({"ownerReferences": [{"controller": true, "kind": "Kafka", "name": "bus"}]}),
                "the operator of Kafka/bus",
            ),
            (
                json!({"labels": {"app.kubernetes.io/instance": "web"}, "managedFields": [{"manager": "kubectl"}]}),
                "",
            ),
        ] {
            assert_eq!(
                managers(&json!({"metadata": metadata})).join(", "),
                expected
            );
        }
    }
}
