//! One question has one answer: a scan, an investigation and a check after an action agree on any pod.

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{investigate_fully, object};
use crate::cluster::{Fake, Watch};
use crate::incident::{IncidentKind, Observed, Presence, Signal, Symptom, Target};
use crate::k8s::health::HOLD;
use crate::symptoms::status;

fn ago(seconds: i64) -> Timestamp {
    Fake::NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

/// On both sides of each threshold.
fn ages() -> impl Strategy<Value = i64> {
    select(vec![1, 10, 25, 59, 61, 130, 590, 3_000, 90_000, 3_000_000])
}

fn exit(at: i64) -> impl Strategy<Value = Value> {
    let endings = vec![
        (0, "Completed"),
        (1, "Error"),
        (137, "OOMKilled"),
        (137, "Error"),
        (255, "Unknown"),
    ];
    (select(endings), ages()).prop_map(move |((code, reason), after)| {
        json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": ago(at), "startedAt": ago(at + after)}})
    })
}

/// A Deployment and its one pod.
fn workloads() -> impl Strategy<Value = [Value; 2]> {
    let waiting = select(vec![
        "CrashLoopBackOff",
        "ContainerCreating",
        "ImagePullBackOff",
        "CreateContainerConfigError",
    ]);
    let state = (ages(), waiting).prop_flat_map(|(since, reason)| {
        let state = prop_oneof![
            4 => Just(json!({"running": {"startedAt": ago(since)}})),
            1 => Just(json!({"waiting": {"reason": reason}})),
            1 => exit(since),
        ];
        (Just(since), state, exit(since + 1))
    });
    let probes = select(vec![
        json!({}),
        json!({"readinessProbe": {"tcpSocket": {"port": 80}}}),
        json!({"startupProbe": {"tcpSocket": {"port": 80}, "failureThreshold": 30}}),
    ]);
    let parts = (
        state,
        select(vec![0, 0, 1, 2, 7]),
        prop::bool::weighted(0.7),
        ages(),
        probes,
    );
    parts.prop_map(|((since, state, last), restarts, passes, older, mut container)| {
        let ready = passes && state.get("running").is_some();
        let created = ago(since + if restarts == 0 { 1 } else { older });
        let phase = if restarts == 0 && state.get("waiting").is_some() { "Pending" } else { "Running" };
        (container["name"], container["image"]) = (json!("app"), json!("web:1"));
        let spec = json!({"nodeName": "n1", "containers": [container]});
        let deployment = json!({
            "metadata": {"creationTimestamp": created},
            "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}}, "spec": spec}},
            "status": {"replicas": 1, "updatedReplicas": 1, "readyReplicas": u8::from(ready)},
        });
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-r1", "controller": true});
        let last = if restarts == 0 { json!({}) } else { last };
        let pod = json!({
            "metadata": {"creationTimestamp": created, "labels": {"app": "web", "pod-template-hash": "r1"}, "ownerReferences": [owner]},
            "spec": spec,
            "status": {
                "phase": phase, "startTime": created,
                "conditions": [{"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": ago(since)}],
                "containerStatuses": [{"name": "app", "ready": ready, "started": ready, "restartCount": restarts, "state": state, "lastState": last}],
            },
        });
        [object("Deployment", "web", deployment), object("Pod", "web-1", pod)]
    })
}

async fn agree(objects: [Value; 2]) {
    let fake = Fake::new(objects);
    let target = Target::new("shop", "Deployment", "web");
    let watch = Watch::start(&fake.cluster);
    watch.synced().await;
    let scanned = status::signals(&watch.cache(), fake.cluster.now(), HOLD).pop();
    let symptom = Symptom {
        subject: target.clone(),
        kind: IncidentKind::NotReady,
        onset: ago(0),
        message: Default::default(),
        observed: Observed::Status { pod: None },
    };
    let verified = status::presence(&fake.reader(), &symptom).await;
    let asked = Signal {
        target,
        ..Signal::default()
    };
    let investigation = investigate_fully(&fake, scanned.clone().unwrap_or(asked)).await;
    match scanned {
        Some(signal) => {
            assert_eq!(verified, Presence::Present(signal.message.to_string()));
            assert!(!investigation.found_nothing);
        }
        None => {
            assert!(investigation.plan.proposals.is_empty());
            let is_starting = verified == Presence::Present("its pods are not Ready yet".into());
            assert!(
                is_starting || (verified == Presence::Gone && investigation.found_nothing),
                "{verified:?}"
            );
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn scan_investigate_and_verification_agree_on_any_pod(objects in workloads()) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(agree(objects));
    }
}
