//! Whole actions against an API server in memory, whose clock stands still and whose controllers
//! are played by each test.

mod crashes;
mod edits;
mod gates;
mod gitops;
mod plans;
mod reverts;
mod silences;
mod symptoms;
mod verification;
mod writes;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::*;
use crate::cluster::Fake;
use crate::incident::{
    Change, Evidence, Finding, Incident, Intent, Investigation, Origin, Proposal, Target, Tier,
    Verdict, parse_arguments,
};
use crate::json::Json;
use crate::policy::Approver;

fn ago(seconds: i64) -> Timestamp {
    Fake::NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

fn template(image: &str) -> Value {
    json!({
        "metadata": {"labels": {"app": "web"}},
        "spec": {"containers": [{"name": "app", "image": image, "resources": {}, "readinessProbe": {}}]},
    })
}

fn object(kind: &str, name: &str, owner: Option<(&str, &str)>, mut rest: Value) -> Value {
    rest["kind"] = kind.into();
    rest["metadata"] = json!({
        "name": name, "namespace": "shop", "uid": format!("uid-{name}"), "resourceVersion": "1", "generation": 1,
        "labels": {"app": "web"}, "creationTimestamp": ago(3600),
    });
    if let Some((kind, name)) = owner {
        let reference = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": format!("uid-{name}"), "controller": true});
        rest["metadata"]["ownerReferences"] = json!([reference]);
    }
    rest
}

fn replica_set(revision: u32) -> Value {
    let spec = json!({"spec": {"template": template(&format!("app:{revision}"))}});
    let mut set = object(
        "ReplicaSet",
        &format!("web-r{revision}"),
        Some(("Deployment", "web")),
        spec,
    );
    set["metadata"]["annotations"] =
        json!({"deployment.kubernetes.io/revision": revision.to_string()});
    set
}

/// A pod of that revision, which has been Ready for so many seconds.
fn pod(name: &str, revision: u32, ready_for: Option<i64>) -> Value {
    let since = ago(ready_for.unwrap_or(5));
    let status = json!({
        "phase": "Running",
        "conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": since}, {"type": "Ready", "status": if ready_for.is_some() { "True" } else { "False" }, "lastTransitionTime": since}],
        "containerStatuses": [{"name": "app", "restartCount": 0, "ready": ready_for.is_some(), "image": "app", "imageID": "", "state": {"running": {"startedAt": since}}}],
    });
    let mut pod = object(
        "Pod",
        name,
        Some(("ReplicaSet", &format!("web-r{revision}"))),
        json!({"spec": template("app")["spec"], "status": status}),
    );
    pod["metadata"]["creationTimestamp"] = json!(since);
    pod
}

fn crashed(mut pod: Value) -> Value {
    let status = &mut pod["status"]["containerStatuses"][0];
    status["restartCount"] = 1.into();
    status["lastState"] = json!({"terminated": {"exitCode": 1, "reason": "Error"}});
    pod
}

fn crash_looping(pod: Value) -> Value {
    let mut pod = crashed(pod);
    let status = &mut pod["status"]["containerStatuses"][0];
    status["restartCount"] = 4.into();
    status["lastState"]["terminated"] =
        json!({"exitCode": 1, "reason": "Error", "startedAt": ago(50), "finishedAt": ago(48)});
    pod
}

fn node(name: &str, ready: &str) -> Value {
    let mut node = object(
        "Node",
        name,
        None,
        json!({"spec": {}, "status": {"conditions": [{"type": "Ready", "status": ready}]}}),
    );
    node["metadata"]
        .as_object_mut()
        .unwrap()
        .remove("namespace");
    node
}

/// Deployment/web at revision 2, with two Ready pods, and an incident about it.
struct Shop {
    fake: Fake,
    remedy: Remedy,
    incident: Incident,
}

impl Shop {
    fn new(policy: &str) -> Self {
        let deployment = json!({
            "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": template("app:2")},
            "status": {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2},
        });
        let fake = Fake::new([
            object("Deployment", "web", None, deployment),
            replica_set(1),
            replica_set(2),
            pod("web-a", 2, Some(600)),
            pod("web-b", 2, Some(600)),
            node("n1", "True"),
        ]);
        let finding = Finding {
            id: "f1".into(),
            evidence: vec![Evidence::default()],
            ..Finding::default()
        };
        let mut incident = Incident {
            rules: Some(Investigation {
                findings: vec![finding],
                ..Investigation::default()
            }),
            ..Incident::default()
        };
        incident.signal.target = Target::new("shop", "Deployment", "web");
        incident.signal.kind = crate::incident::IncidentKind::NotReady;
        Self {
            remedy: operator(&fake, policy),
            fake,
            incident,
        }
    }

    /// The rules' proposal, written as `TYPE KIND/NAME name=value...`.
    async fn propose(&self, words: &str) -> Action {
        self.propose_as(words, Origin::Rules).await
    }

    async fn propose_as(&self, words: &str, origin: Origin) -> Action {
        let mut words = words.split(' ');
        let (kind, target) = (words.next().unwrap(), words.next().unwrap());
        let proposal = Proposal {
            change: Change::parse(kind, &parse_arguments(words)).unwrap(),
            target: Target::parse(target, "shop").unwrap(),
            predicted_effect: String::new(),
            evidence_finding_ids: vec!["f1".into()],
            then: Vec::new(),
        };
        self.remedy
            .propose(&self.incident, proposal, origin)
            .await
            .unwrap()
    }

    async fn approve(&self, action: &Action) -> Decided {
        self.remedy
            .approve(action.id, Approver::Person)
            .await
            .unwrap()
    }

    async fn undo(&self, action: &Action) -> Decided {
        self.remedy.undo(action.id, Approver::Person).await.unwrap()
    }

    async fn own(&self, words: &str) -> Action {
        self.propose_as(words, own_origin()).await
    }

    /// The operator's own action, written.
    async fn run(&self, words: &str) -> Action {
        let decided = self.approve(&self.own(words).await).await;
        assert!(decided.done, "{words}: {}", decided.message);
        decided.action
    }

    async fn get(&self, target: &str) -> Value {
        let target = Target::parse(target, "shop").unwrap();
        self.fake
            .reader()
            .get(&target.kind, &target.namespace, &target.name)
            .await
            .unwrap()
    }

    async fn edit(&self, target: &str, edit: impl FnOnce(&mut Value)) {
        let mut object = self.get(target).await;
        edit(&mut object);
        self.fake.put(object);
    }

    /// Changes the stored action, to stand in for time or for a crash.
    fn rewrite(&self, action: &Action, edit: impl FnOnce(&mut Action)) -> Action {
        let mut action = self.remedy.store.action(action.id).unwrap();
        edit(&mut action);
        self.remedy.save(action).unwrap()
    }

    /// The requests that changed a target.
    fn writes(&self) -> Vec<String> {
        let harmless = ["GET ", "dryRun=All", "/selfsubject", "/events"];
        self.fake
            .requests()
            .into_iter()
            .filter(|request| !harmless.iter().any(|mark| request.contains(mark)))
            .collect()
    }
}

fn own_origin() -> Origin {
    Origin::Operator {
        reason: "testing".into(),
    }
}

fn steps(action: &Action) -> String {
    let steps = action
        .steps()
        .iter()
        .map(|step| format!("{} {}", step.kind(), step.target));
    steps.collect::<Vec<_>>().join(", ")
}

/// Someone with a store of their own.
fn operator(fake: &Fake, policy: &str) -> Remedy {
    Remedy::new(
        fake.cluster.clone(),
        Store::in_memory().unwrap().for_cluster("fake"),
        toml::from_str(policy).unwrap(),
        None,
    )
}

const AUTO: &str = "mode = 'auto'\nauto = { types = ['scale_workload', 'rollback_deployment'], namespaces = ['shop'] }";
const SCALE_UP: &str = "scale_workload deploy/web replicas=3";
