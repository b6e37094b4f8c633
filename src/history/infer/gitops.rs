//! The syncs and upgrades that Argo CD and Flux keep a history of.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::history::draft::Draft;
use crate::json::Json;

struct Deployment {
    at: Timestamp,
    /// What was deployed.
    source: Value,
    release: String,
    by: String,
}

pub fn drafts(object: &Value) -> Vec<Draft> {
    let entries = object.list("/status/history").iter();
    let mut deployments: Vec<Deployment> = entries
        .filter_map(|entry| deployment(object, entry))
        .collect();
    deployments.sort_by_key(|deployment| deployment.at);
    let manager = match object.text("/kind") {
        "Application" => "argocd-controller",
        "HelmRelease" => "helm-controller",
        _ => "kustomize-controller",
    };
    let version = |draft: &Draft, source: &Value| json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": draft.after["metadata"], "deployed": source});
    let mut earlier = json!({});
    let mut drafts = Vec::new();
    for Deployment {
        at,
        source,
        release,
        by,
    } in deployments
    {
        let draft = Draft::to(object, &format!("deployed {at}"), at);
        let mut draft = Draft {
            before: version(&draft, &earlier),
            after: version(&draft, &source),
            manager: Some(manager.to_owned()),
            basis: format!("its own history{by}"),
            deployed: Some(release),
            ..draft
        };
        // The oldest entry has no `before`, and a sync of the same revision changes none.
        if earlier == json!({}) || earlier == source {
            let keys = source
                .as_object()
                .into_iter()
                .flat_map(|source| source.keys());
            draft.written = Some(keys.map(|key| format!("/deployed/{key}")).collect());
        }
        drafts.push(draft);
        earlier = source;
    }
    drafts
}

fn deployment(object: &Value, entry: &Value) -> Option<Deployment> {
    let name = object.text("/metadata/name");
    let (at, source, release) = match object.text("/kind") {
        "Application" => (
            entry.time("/deployStartedAt").or(entry.time("/deployedAt")),
            json!({"revision": entry.get("revisions").unwrap_or(&entry["revision"])}),
            format!("Argo CD Application {name}"),
        ),
        "HelmRelease" => (
            entry.time("/lastDeployed"),
            json!({"revision": entry["version"], "chart": entry["chartVersion"], "values": entry["configDigest"]}),
            format!("Helm release {}", entry["name"].as_str().unwrap_or(name)),
        ),
        "Kustomization" => (
            entry.time("/firstReconciled"),
            json!({"revision": entry["metadata"]["revision"]}),
            format!("Flux Kustomization {name}"),
        ),
        _ => return None,
    };
    let by = entry["initiatedBy"]["username"]
        .as_str()
        .map(|user| format!(", started by {user}"));
    Some(Deployment {
        at: at?,
        source,
        release,
        by: by.unwrap_or_default(),
    })
}
