//! The rules on API objects, for what one node cannot show and for the edges of "When to act".
//! What one node can show is in the recorded suite, `assets/suite/`.

mod acting;
mod agreement;
mod changes;
mod cluster_wide;
mod containers;
mod logs;
mod placement;
mod properties;
mod shared_causes;
mod wiring;

use serde_json::{Value, json};

use crate::cluster::Fake;
use crate::diagnose::{Case, Notebook};
use crate::incident::{Category, Inaction, IncidentKind, Investigation, Signal, Target};
use crate::telemetry::Telemetry;
use crate::tools::Toolbox;

const STARTED: &str = "2026-01-01T11:50:00Z";

/// A Deployment `web` in the namespace `shop` with one pod, whose container `app` keeps exiting with code 1.
struct Fixture {
    /// The pod spec of each revision, oldest first. The pod runs the last.
    revisions: Vec<Value>,
    /// Merged into the pod.
    pod: Value,
    log: &'static str,
    others: Vec<Value>,
}

impl Fixture {
    fn new(container: Value) -> Self {
        Self {
            revisions: Vec::new(),
            pod: json!({}),
            log: "",
            others: Vec::new(),
        }
        .then(container)
    }

    /// Rolls out a revision whose container has these fields.
    fn then(mut self, container: Value) -> Self {
        self.revisions.push(
            json!({"containers": [merged(json!({"name": "app", "image": "web:1"}), container)]}),
        );
        self
    }

    fn logging(self, log: &'static str) -> Self {
        Self { log, ..self }
    }

    fn with_pod(self, fields: Value) -> Self {
        Self {
            pod: merged(self.pod, fields),
            ..self
        }
    }

    fn beside(mut self, object: Value) -> Self {
        self.others.push(object);
        self
    }

    fn fake(self) -> Fake {
        let log = self.log;
        let fake = Fake::new(self.objects());
        fake.log("shop", "web-1", "app", false, log);
        fake
    }

    fn objects(self) -> Vec<Value> {
        let labels = json!({"app": "web"});
        let template = |spec: &Value| json!({"metadata": {"labels": labels}, "spec": spec});
        let owner = |kind: &str, name: &str| json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}]);
        let (spec, hash) = (
            self.revisions.last().unwrap(),
            format!("r{}", self.revisions.len()),
        );
        let deployment = json!({"spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": template(spec)}});
        let sets = (1..).zip(&self.revisions).map(|(number, spec)| {
            let annotations = json!({"deployment.kubernetes.io/revision": format!("{number}")});
            let metadata = json!({"labels": labels, "annotations": annotations, "ownerReferences": owner("Deployment", "web")});
            object("ReplicaSet", &format!("web-r{number}"), json!({"metadata": metadata, "spec": {"template": template(spec)}}))
        });
        let pod = json!({
            "metadata": {"labels": {"app": "web", "pod-template-hash": hash}, "ownerReferences": owner("ReplicaSet", &format!("web-{hash}"))},
            "spec": merged(json!({"nodeName": "n1"}), spec.clone()),
            "status": {"phase": "Running", "startTime": STARTED, "conditions": unready_since(STARTED), "containerStatuses": [crashing("Error", 1)]},
        });
        let own = [
            object("Deployment", "web", deployment),
            object("Pod", "web-1", merged(pod, self.pod)),
        ];
        own.into_iter().chain(sets).chain(self.others).collect()
    }

    async fn investigate(self) -> Verdict {
        investigate(
            &self.fake(),
            "Deployment/web",
            IncidentKind::CrashLoopBackOff,
        )
        .await
    }
}

fn crashing(reason: &str, code: i64) -> Value {
    json!({
        "name": "app",
        "restartCount": 5,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"reason": reason, "exitCode": code}},
    })
}

fn unready_since(time: &str) -> Value {
    json!([{"type": "Ready", "status": "False", "lastTransitionTime": time}])
}

/// The pod's fields for a first run that was Ready for five minutes, and still runs.
fn stopped_serving() -> Value {
    let running =
        json!({"name": "app", "started": true, "state": {"running": {"startedAt": STARTED}}});
    json!({"status": {"conditions": unready_since("2026-01-01T11:55:00Z"), "containerStatuses": [running]}})
}

fn object(kind: &str, name: &str, fields: Value) -> Value {
    let mut object = merged(json!({"kind": kind, "metadata": {"name": name}}), fields);
    if !matches!(kind, "Node" | "StorageClass") && object["metadata"]["namespace"].is_null() {
        object["metadata"]["namespace"] = "shop".into();
    }
    object
}

fn event(kind: &str, name: &str, reason: &str, message: &str) -> Value {
    let about = json!({"kind": kind, "name": name, "namespace": "shop"});
    let fields = json!({"type": "Warning", "reason": reason, "message": message, "involvedObject": about, "lastTimestamp": Fake::NOW});
    object(
        "Event",
        &format!("{name}.{}", reason.to_lowercase()),
        fields,
    )
}

fn merged(base: Value, over: Value) -> Value {
    match (base, over) {
        (Value::Object(mut base), Value::Object(over)) => {
            for (key, value) in over {
                let below = base.remove(&key).unwrap_or_default();
                base.insert(key, merged(below, value));
            }
            Value::Object(base)
        }
        (_, over) => over,
    }
}

async fn investigate(fake: &Fake, target: &str, kind: IncidentKind) -> Verdict {
    let signal = Signal {
        target: Target::parse(target, "shop").unwrap(),
        uid: "uid".into(),
        kind,
        ..Signal::default()
    };
    Verdict(investigate_fully(fake, signal).await)
}

async fn investigate_fully(fake: &Fake, signal: Signal) -> Investigation {
    let case = Case {
        signal,
        now: fake.cluster.now(),
        ..Case::default()
    };
    let notebook = Notebook::new(
        Toolbox::new(&fake.cluster, Telemetry::default()),
        Vec::new(),
        |_| {},
    );
    super::investigate(&case, &notebook).await
}

struct Verdict(Investigation);

impl Verdict {
    #[track_caller]
    fn finds(self, category: Category, facts: &[&str]) -> Self {
        assert_eq!(self.0.discarded, [], "{}", self.0.summary);
        let primary = self.0.primary().unwrap();
        assert_eq!(primary.category, category, "{}", primary.hypothesis);
        for fact in facts {
            assert!(
                primary.hypothesis.contains(fact),
                "no {fact:?} in: {}",
                primary.hypothesis
            );
        }
        self
    }

    /// The type of the proposed action, or `none`.
    fn action(&self) -> String {
        let proposal = self.0.plan.proposals.first();
        proposal.map_or("none".to_owned(), |one| one.change.kind().to_string())
    }

    fn root(&self) -> String {
        self.0
            .root
            .as_ref()
            .map_or("none".to_owned(), Target::to_string)
    }

    /// `expected` is the action's type and arguments, or `none`.
    #[track_caller]
    fn proposes(self, expected: &str) {
        let told = self
            .0
            .plan
            .proposals
            .iter()
            .map(|one| format!("{} {}", one.change.kind(), one.change.arguments_text()));
        let told = told.collect::<String>();
        assert_eq!(
            if told.is_empty() { "none" } else { told.trim() },
            expected,
            "{:#?}",
            self.0
        );
    }
}
