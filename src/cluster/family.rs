//! How objects belong together: owners above, pods and revisions below.

use std::collections::HashMap;

use serde_json::Value;

use super::error::Error;
use super::reader::{Reader, Selector};
use crate::json::Json;
use crate::k8s::{Owner, OwnerWalk, Revision, controller_of, group_of, selector};

impl Reader {
    /// The controllers above an object, nearest first. It ends early at one that is gone or forbidden.
    pub async fn owner_chain(&self, object: &Value) -> Result<Vec<Value>, Error> {
        let namespace = object.text("/metadata/namespace");
        let mut chain: Vec<Value> = Vec::new();
        let mut walk = OwnerWalk::from(Owner::of(object));
        while let Some(owner) = walk.step() {
            match self
                .get(&owner.qualified_kind, namespace, &owner.name)
                .await
            {
                Ok(found) => {
                    walk.found(Owner::of(&found));
                    chain.push(found);
                }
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
        let labels = selector::text(object.pointer("/spec/selector").unwrap_or(&Value::Null));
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
        let labels = selector::text(workload.pointer("/spec/selector").unwrap_or(&Value::Null));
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
        let mut revisions: Vec<Revision> = owned.filter_map(Revision::held_by).collect();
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
