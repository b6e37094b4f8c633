//! An action's target and what surrounds it, as the cluster has them now.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::unread;
use crate::cluster::{Error, Reader, Revision, controller_of};
use crate::incident::{ActionType, Proposal, Target};
use crate::text::Json;

/// Controllers whose health we know how to judge.
const WORKLOADS: [&str; 6] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "Job",
    "ReplicaSet",
];

pub struct Scene {
    /// `Null` for an alert about nothing in the cluster.
    pub object: Value,
    /// Its controllers, nearest first.
    pub owners: Vec<Value>,
    /// The workload's pods.
    pub pods: Result<Vec<Value>, String>,
    /// The workload's revisions, oldest first.
    pub revisions: Result<Vec<Revision>, String>,
}

impl Scene {
    pub async fn read(reader: &Reader, proposal: &Proposal) -> Result<Self, Error> {
        let target = &proposal.target;
        let mut scene = Self {
            object: Value::Null,
            owners: Vec::new(),
            pods: Ok(Vec::new()),
            revisions: Ok(Vec::new()),
        };
        let silences = proposal.change.kind() == ActionType::SilenceAlert;
        scene.object = match reader
            .get(&target.kind, &target.namespace, &target.name)
            .await
        {
            Err(Error::UnknownKind { .. } | Error::BadRequest(_)) if silences => return Ok(scene),
            Err(error) if silences && error.is_not_found() => return Ok(scene),
            read => read?,
        };
        scene.owners = reader.owner_chain(&scene.object).await?;
        if !silences && target.kind != "Node" {
            let workload = scene.workload();
            let (pods, revisions) =
                tokio::join!(reader.pods_of(workload), reader.revisions(workload));
            (scene.pods, scene.revisions) = (pods.map_err(unread), revisions.map_err(unread));
        }
        Ok(scene)
    }

    /// The top controller. An operator's own resource stands in only where no built-in one is below it.
    pub fn workload(&self) -> &Value {
        let mut family = std::iter::once(&self.object).chain(&self.owners);
        let built_in = family.rfind(|object| WORKLOADS.contains(&object.text("/kind")));
        built_in.or(self.owners.last()).unwrap_or(&self.object)
    }

    /// The target, then each of its controllers, down to one that we may not read.
    pub fn lineage(&self, target: &Target) -> Vec<Target> {
        let mut lineage = vec![target.clone()];
        lineage.extend(self.owners.iter().map(target_of));
        let top = self.owners.last().unwrap_or(&self.object);
        // A static pod names its node as owner, but no eviction replaces it.
        if let Some(owner) = controller_of(top).filter(|owner| owner.text("/kind") != "Node") {
            lineage.push(Target::new(
                &target.namespace,
                owner.text("/kind"),
                owner.text("/name"),
            ));
        }
        lineage
    }

    /// The revision that holds this pod template.
    pub fn revision_with(&self, template: &Value) -> Option<&Revision> {
        self.revisions
            .iter()
            .flatten()
            .rfind(|revision| super::fields::same_template(&revision.template, template))
    }
}

pub fn target_of(object: &Value) -> Target {
    Target::new(
        object.text("/metadata/namespace"),
        object.text("/kind"),
        object.text("/metadata/name"),
    )
}

pub fn uid(object: &Value) -> &str {
    object.text("/metadata/uid")
}

/// Where a workload keeps its pod template.
pub fn template_path(workload: &Value) -> &'static str {
    match workload.text("/kind") {
        "CronJob" => "/spec/jobTemplate/spec/template",
        _ => "/spec/template",
    }
}

pub fn fingerprint(value: &Value) -> String {
    format!("{:x}", Sha256::digest(value.to_string()))
}
