//! How objects belong together: owners above, pods and revisions below.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use super::error::Error;
use super::kinds::group_of;
use super::reader::{Reader, Selector};
use crate::text::Json;

/// Owner references can form a cycle.
pub(super) const MAX_OWNER_DEPTH: usize = 8;

/// One version of a workload's pod template.
#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    pub number: i64,
    pub created: Option<Timestamp>,
    /// The pod template, without the hash label that its controller adds.
    pub template: Value,
    /// The ReplicaSet or ControllerRevision that holds it.
    pub name: String,
    /// The `kubernetes.io/change-cause` annotation, or nothing.
    pub change_cause: String,
}

/// The owner reference of the object's controller.
pub fn controller_of(object: &Value) -> Option<&Value> {
    object
        .list("/metadata/ownerReferences")
        .iter()
        .find(|owner| owner.flag("/controller"))
}

/// A `spec.selector`, a workload's or a Service's, in kubectl's syntax. Empty if there is none.
pub fn selector_text(selector: &Value) -> String {
    let labels = selector
        .get("matchLabels")
        .unwrap_or(selector)
        .as_object()
        .into_iter()
        .flatten();
    let equalities = labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let expressions = selector.list("/matchExpressions").iter().map(|expression| {
        let key = expression.text("/key");
        let values: Vec<&str> = expression
            .list("/values")
            .iter()
            .filter_map(Value::as_str)
            .collect();
        match expression.text("/operator") {
            "In" => format!("{key} in ({})", values.join(",")),
            "NotIn" => format!("{key} notin ({})", values.join(",")),
            "DoesNotExist" => format!("!{key}"),
            _ => key.to_owned(),
        }
    });
    equalities.chain(expressions).collect::<Vec<_>>().join(",")
}

/// A kind with its group, so that a custom `Service` or `StatefulSet` is not taken for the built-in one.
pub(super) fn qualified_kind(kind: &str, api_version: &str) -> String {
    match group_of(api_version) {
        "" => kind.to_owned(),
        group => format!("{kind}.{group}"),
    }
}

impl Reader {
    /// The controllers above an object, nearest first. It ends early at one that is gone or forbidden.
    pub async fn owner_chain(&self, object: &Value) -> Result<Vec<Value>, Error> {
        let namespace = object.text("/metadata/namespace");
        let mut chain: Vec<Value> = Vec::new();
        while chain.len() < MAX_OWNER_DEPTH
            && let Some(owner) = controller_of(chain.last().unwrap_or(object))
            // A static pod names its node as owner, but the node does not manage it.
            && owner.text("/kind") != "Node"
        {
            let kind = qualified_kind(owner.text("/kind"), owner.text("/apiVersion"));
            match self.get(&kind, namespace, owner.text("/name")).await {
                Ok(found) => chain.push(found),
                Err(Error::UnknownKind { .. } | Error::Secret) => break,
                Err(error) if error.is_not_found() || error.is_forbidden() => break,
                Err(error) => return Err(error),
            }
        }
        Ok(chain)
    }

    /// The pods that a controller owns at any depth, a Service selects or a node runs. A pod gives itself.
    pub async fn pods_of(&self, object: &Value) -> Result<Vec<Value>, Error> {
        let namespace = Some(object.text("/metadata/namespace"));
        let labels = selector_text(object.pointer("/spec/selector").unwrap_or(&Value::Null));
        match object.text("/kind") {
            "Pod" => return Ok(vec![object.clone()]),
            "Node" => {
                let on_node =
                    Selector::fields(format!("spec.nodeName={}", object.text("/metadata/name")));
                return self.list("Pod", None, &on_node).await;
            }
            "Service" if group_of(object.text("/apiVersion")).is_empty() => {
                if labels.is_empty() {
                    return Ok(Vec::new());
                }
                return self.list("Pod", namespace, &Selector::labels(labels)).await;
            }
            _ => {}
        }
        let adopts_orphans = !labels.is_empty();
        let mut verdicts: HashMap<String, bool> = HashMap::new();
        let mut pods = Vec::new();
        for pod in self
            .list("Pod", namespace, &Selector::labels(labels))
            .await?
        {
            let owned = match controller_of(&pod).map(Value::to_string) {
                None => adopts_orphans,
                Some(owner) => match verdicts.get(&owner) {
                    Some(known) => *known,
                    None => *verdicts
                        .entry(owner)
                        .or_insert(self.descends_from(&pod, object).await?),
                },
            };
            if owned {
                pods.push(pod);
            }
        }
        Ok(pods)
    }

    async fn descends_from(&self, pod: &Value, ancestor: &Value) -> Result<bool, Error> {
        let Some(owner) = controller_of(pod) else {
            return Ok(false);
        };
        let hash = pod.text("/metadata/labels/pod-template-hash");
        let replica_set = format!("{}-{hash}", ancestor.text("/metadata/name"));
        let in_deployment =
            ancestor.text("/kind") == "Deployment" && owner.text("/name") == replica_set;
        if in_deployment || is_controlled_by(pod, ancestor) {
            return Ok(true);
        }
        // A CronJob owns only Jobs, which spares a look at every other controller in the namespace.
        if ancestor.text("/kind") == "CronJob" && owner.text("/kind") != "Job" {
            return Ok(false);
        }
        Ok(self
            .owner_chain(pod)
            .await?
            .iter()
            .any(|link| is_controlled_by(link, ancestor)))
    }

    /// A workload's revisions, oldest first. A kind that keeps no history has none.
    pub async fn revisions(&self, workload: &Value) -> Result<Vec<Revision>, Error> {
        let holder = match workload.text("/kind") {
            "StatefulSet" | "DaemonSet" => "ControllerRevision",
            "Job" | "CronJob" | "Pod" | "ReplicaSet" | "Service" => return Ok(Vec::new()),
            _ => "ReplicaSet",
        };
        let labels = selector_text(workload.pointer("/spec/selector").unwrap_or(&Value::Null));
        if labels.is_empty() {
            return Ok(Vec::new());
        }
        let namespace = Some(workload.text("/metadata/namespace"));
        let holders = self
            .list(holder, namespace, &Selector::labels(labels))
            .await?;
        let owned = holders
            .iter()
            .filter(|holder| is_controlled_by(holder, workload));
        let mut revisions: Vec<Revision> = owned.filter_map(revision).collect();
        revisions.sort_by_key(|revision| revision.number);
        Ok(revisions)
    }
}

fn is_controlled_by(object: &Value, parent: &Value) -> bool {
    controller_of(object).is_some_and(|owner| {
        let (named, actual) = (owner.text("/uid"), parent.text("/metadata/uid"));
        owner.text("/kind") == parent.text("/kind")
            && owner.text("/name") == parent.text("/metadata/name")
            && (named == actual || named.is_empty() || actual.is_empty())
    })
}

fn revision(holder: &Value) -> Option<Revision> {
    let annotated = ["deployment.kubernetes.io", "rollout.argoproj.io"]
        .iter()
        .find_map(|prefix| {
            holder
                .text(&format!("/metadata/annotations/{prefix}~1revision"))
                .parse()
                .ok()
        });
    let mut template = holder
        .pointer("/spec/template")
        .or(holder.pointer("/data/spec/template"))?
        .clone();
    template.as_object_mut()?.remove("$patch");
    if let Some(Value::Object(labels)) = template.pointer_mut("/metadata/labels") {
        labels.remove("pod-template-hash");
        labels.remove("rollouts-pod-template-hash");
    }
    Some(Revision {
        number: holder.int("/revision").or(annotated)?,
        created: holder.time("/metadata/creationTimestamp"),
        template,
        name: holder.text("/metadata/name").to_owned(),
        change_cause: holder
            .text("/metadata/annotations/kubernetes.io~1change-cause")
            .to_owned(),
    })
}
