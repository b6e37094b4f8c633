//! What deploy tools leave on the objects that they manage.

use serde_json::Value;

use crate::actions::Write;
use crate::json::Json;
use crate::k8s::{Owner, Target, fields};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mark {
    /// An Argo CD Application, whose namespace is empty unless the mark gives it.
    Application {
        name: Target,
        /// The mark is one that charts set too, so only the Application's own list confirms it.
        is_guess: bool,
    },
    /// A Flux object, or the ApplicationSet of an Application.
    Object(Target),
    Helm {
        release: Target,
        chart: String,
    },
    /// An operator, or a tool that does not say which of its objects is the owner.
    Other(String),
}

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

pub fn marks(object: &Value) -> Vec<Mark> {
    let metadata = object.at("/metadata");
    let value = |map: &str, key: &str| metadata[map][key].as_str().filter(|it| !it.is_empty());
    let application = |name: &str, is_guess| {
        let (namespace, name) = name.split_once('_').unwrap_or(("", name));
        let name = Target::new(namespace, "Application.argoproj.io", name);
        Mark::Application { name, is_guess }
    };
    let tracked =
        value("annotations", "argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
    let argo = (tracked.or(value("labels", "argocd.argoproj.io/instance")))
        .map(|name| application(name, false))
        .or(value("labels", "app.kubernetes.io/instance").map(|name| application(name, true)));
    let flux = |kind: &str, group: &str| {
        let [namespace, name] =
            ["namespace", "name"].map(|key| value("labels", &format!("{group}/{key}")));
        Some(Mark::Object(Target::new(
            namespace?,
            &format!("{kind}.{group}"),
            name?,
        )))
    };
    let helm = || {
        let [namespace, name] = ["namespace", "name"]
            .map(|key| value("annotations", &format!("meta.helm.sh/release-{key}")));
        Some(Mark::Helm {
            release: Target::new(namespace?, "Release", name?),
            chart: value("labels", "helm.sh/chart")
                .unwrap_or_default()
                .to_owned(),
        })
    };
    let release = flux("HelmRelease", "helm.toolkit.fluxcd.io").or_else(helm);
    let mut found: Vec<Mark> = [
        argo,
        flux("Kustomization", "kustomize.toolkit.fluxcd.io"),
        release,
    ]
    .into_iter()
    .flatten()
    .collect();
    if found
        .iter()
        .all(|mark| matches!(mark, Mark::Application { is_guess: true, .. }))
    {
        found.extend(unnamed_tools(metadata));
    }
    found.extend(
        Owner::of(object).map(|owner| match owner.target(metadata.text("/namespace")) {
            set if set.kind == "ApplicationSet" => Mark::Object(set),
            owner => Mark::Other(format!("the operator of {owner}")),
        }),
    );
    found
}

/// Whether the last to set anything in this part of the object, such as its template, was kubectl.
pub fn was_edited_by_hand(object: &Value, write: &Write) -> bool {
    let part = match fields::touch_template(write.fields()) {
        true => "/fieldsV1/f:spec/f:template",
        false if object.get("spec").is_some() => "/fieldsV1/f:spec",
        false => "/fieldsV1/f:data",
    };
    let is_tool = |entry: &Value| {
        TOOLS
            .iter()
            .any(|(.., managers)| managers.contains(&entry.text("/manager")))
    };
    let writers = object.list("/metadata/managedFields").iter();
    let writers = writers.filter(|it| it["subresource"].is_null() && it.pointer(part).is_some());
    let latest = writers.max_by_key(|entry| (entry.time("/time"), !is_tool(entry)));
    latest.is_some_and(|entry| {
        entry.text("/manager").starts_with("kubectl") && entry["operation"] == "Update"
    })
}

fn unnamed_tools(metadata: &Value) -> impl Iterator<Item = Mark> {
    let tools = TOOLS.iter().filter(|(tool, prefixes, field_managers)| {
        let maps = ["labels", "annotations"].map(|map| metadata[map].as_object());
        let mut keys = maps.into_iter().flatten().flat_map(|map| map.keys());
        let mut writers = metadata.list("/managedFields").iter();
        metadata
            .text("/labels/app.kubernetes.io~1managed-by")
            .eq_ignore_ascii_case(tool)
            || keys.any(|key| prefixes.iter().any(|prefix| key.starts_with(prefix)))
            || writers.any(|entry| field_managers.contains(&entry.text("/manager")))
    });
    tools.map(|(tool, ..)| Mark::Other((*tool).to_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_manager_is_known_by_its_marks() {
        let application = |namespace, is_guess| Mark::Application {
            name: Target::new(namespace, "Application", "web"),
            is_guess,
        };
        let other = |name: &str| Mark::Other(name.into());
        for (metadata, expected) in [
            (
                json!({"annotations": {"argocd.argoproj.io/tracking-id": "team_web:apps/Deployment:shop/web"}}),
                application("team", false),
            ),
            (
                json!({"labels": {"app.kubernetes.io/instance": "web"}, "managedFields": [{"manager": "kubectl"}]}),
                application("", true),
            ),
            (
                json!({"labels": {"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "flux"},
                       "annotations": {"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop"}}),
                Mark::Object(Target::new("flux", "HelmRelease", "web")),
            ),
            (
                json!({"managedFields": [{"manager": "kustomize-controller"}]}),
                other("Flux"),
            ),
            (
                json!({"labels": {"app.kubernetes.io/managed-by": "Helm"}}),
                other("Helm"),
            ),
            (
                json!({"ownerReferences": [{"controller": true, "kind": "Kafka", "name": "bus"}]}),
                other("the operator of Kafka/bus"),
            ),
        ] {
            assert_eq!(marks(&json!({"metadata": metadata})), [expected]);
        }
    }
}
