mod acting;
mod recovery;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::cluster::{Cluster, Fake, Options};
use crate::config::Config;
use crate::incident::{Alert, Incident, IncidentState, Intent, Muted, Target};
use crate::store::Store;

fn demo_setup(namespaces: &[&str]) -> Setup {
    let options = Options {
        namespaces: namespaces.iter().map(|name| name.to_string()).collect(),
        ..Options::default()
    };
    Setup {
        config: Arc::default(),
        ground: Ground::Demo,
        options,
        contexts: Vec::new(),
        mode: None,
    }
}

fn crashing_pod(name: &str) -> Value {
    let exit = json!({"exitCode": 1, "reason": "Error", "startedAt": "2026-01-01T11:59:40Z", "finishedAt": "2026-01-01T11:59:41Z"});
    json!({
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "shop", "uid": name, "labels": {"app": name}, "creationTimestamp": "2026-01-01T11:00:00Z"},
        "spec": {"nodeName": "n1", "restartPolicy": "Always", "containers": [{"name": "app", "image": "app:1"}]},
        "status": {"phase": "Running", "containerStatuses": [
            {"name": "app", "ready": false, "restartCount": 9, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": exit}},
        ]},
    })
}

/// As a new process would, on the same store.
async fn scan(fake: &Fake, store: &Store) -> Scan {
    Engine::on(&demo_setup(&[]), fake.cluster.clone(), store)
        .unwrap()
        .scan()
        .await
        .unwrap()
}

fn serving_pod(name: &str) -> Value {
    let (mut pod, made) = (crashing_pod(name), "2026-01-01T11:00:00Z");
    pod["status"] = json!({
        "phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": made}],
        "containerStatuses": [{"name": "app", "ready": true, "state": {"running": {"startedAt": made}}}],
    });
    pod
}

/// A StatefulSet of these pods.
fn set_of(pods: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let owner = json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "api", "uid": "set", "controller": true}]);
    let mut objects: Vec<Value> = pods.into_iter().collect();
    for pod in &mut objects {
        pod["metadata"]["ownerReferences"] = owner.clone();
        pod["metadata"]["labels"]["app"] = "api".into();
    }
    let ready = objects
        .iter()
        .filter(|pod| pod["status"]["containerStatuses"][0]["ready"] == true)
        .count();
    let template = json!({"metadata": {"labels": {"app": "api"}}, "spec": objects[0]["spec"]});
    objects.push(json!({
        "kind": "StatefulSet",
        "metadata": {"name": "api", "namespace": "shop", "uid": "set", "generation": 1, "creationTimestamp": "2026-01-01T11:00:00Z"},
        "spec": {"replicas": objects.len(), "selector": {"matchLabels": {"app": "api"}}, "template": template},
        "status": {"observedGeneration": 1, "replicas": objects.len(), "updatedReplicas": objects.len(), "readyReplicas": ready},
    }));
    objects
}

/// Its last minutes of requests, each with this status.
fn answer(fake: &Fake, pod: &str, status: u16) {
    let line = |n: i64| {
        let at = fake.cluster.now() - jiff::SignedDuration::from_secs(200 - 2 * n);
        format!("{at} 10.0.0.1 - - [01/Jan/2026:12:00:00 +0000] \"GET /a HTTP/1.1\" {status} 12\n")
    };
    fake.log(
        "shop",
        pod,
        "app",
        false,
        &(0..100).map(line).collect::<String>(),
    );
}

#[tokio::test(start_paused = true)]
async fn one_look_opens_no_watch_and_an_engine_that_lives_on_misses_nothing() {
    let (fake, store) = (Fake::new([]), Store::in_memory().unwrap());
    let engine = Engine::on(&demo_setup(&[]), fake.cluster.clone(), &store).unwrap();
    assert!(engine.scan().await.unwrap().incidents.is_empty());
    assert!(!fake.requests().concat().contains("watch=true"));
    fake.put(crashing_pod("api"));
    tokio::time::sleep(Duration::from_secs(4)).await;
    assert_eq!(engine.scan().await.unwrap().incidents.len(), 1);
}

#[tokio::test]
async fn a_caller_is_grouped_under_the_incident_of_its_dependency() {
    let service = json!({"kind": "Service", "metadata": {"name": "db", "namespace": "shop"}, "spec": {"selector": {"app": "db"}, "ports": [{"port": 5432}]}});
    let (fake, store) = (
        Fake::new([crashing_pod("api"), crashing_pod("db"), service]),
        Store::in_memory().unwrap(),
    );
    fake.log(
        "shop",
        "api",
        "app",
        false,
        "ERROR dial tcp db:5432: connection refused",
    );
    let incidents = scan(&fake, &store).await.incidents;
    assert_eq!(
        incidents
            .iter()
            .map(|incident| incident.signal.target.to_string())
            .collect::<Vec<_>>(),
        ["Pod/db"]
    );
    assert_eq!(incidents[0].dependents(), ["shop/Pod/api"]);
    let own = store.for_cluster(fake.cluster.key());
    let caller = own
        .incidents_on(&Target::new("shop", "Pod", "api"), 1)
        .unwrap()
        .remove(0);
    assert_eq!(caller.parent, Some(incidents[0].id));
}

#[tokio::test]
async fn a_diagnosis_that_could_read_less_leaves_the_better_one_standing() {
    let (fake, store) = (
        Fake::new([crashing_pod("api")]),
        Store::in_memory().unwrap(),
    );
    fake.log(
        "shop",
        "api",
        "app",
        true,
        "FATAL the required environment variable DATABASE_URL is not set",
    );
    let before = scan(&fake, &store).await.incidents[0].clone();
    assert_eq!(before.failed_reads(), [""; 0]);
    fake.forbid("Event");
    let after = scan(&fake, &store).await.incidents[0].clone();
    assert!(!after.failed_reads().is_empty());
    assert_eq!(after.rules, before.rules);
}

#[tokio::test]
async fn an_ignored_incident_is_counted_and_one_closed_by_hand_says_so() {
    let (fake, store) = (
        Fake::new([crashing_pod("api"), crashing_pod("old")]),
        Store::in_memory().unwrap(),
    );
    let mut config = Config::default();
    config
        .ignore
        .push(toml::from_str("target = 'Pod/old'\nreason = 'retired'").unwrap());
    let engine = Engine::on(
        &Setup {
            config: config.into(),
            ..demo_setup(&[])
        },
        fake.cluster.clone(),
        &store,
    )
    .unwrap();
    let found = engine.scan().await.unwrap();
    assert_eq!(
        (
            found.incidents.len(),
            found.ignored[0].state_words().as_str()
        ),
        (1, "ignored: retired")
    );

    let closed = engine
        .triage(found.incidents[0].id, Triage::Close("a test pod".into()))
        .await
        .unwrap();
    assert!(
        closed.state_words().starts_with("closed by")
            && closed.state_words().ends_with(": a test pod")
    );
    fake.remove(&crashing_pod("old"));
    scan(&fake, &store).await;
    assert_eq!(
        store.incident(found.ignored[0].id).unwrap().state_words(),
        "recovered"
    );
}

#[tokio::test]
async fn in_real_outages_a_cause_keeps_its_incident_and_proposal_whoever_looks_and_at_whichever_victim()
 {
    let mut victims = 0;
    for name in [
        "r-elbe", "r-enns", "r-isar", "r-jura", "r-liffey", "r-piave", "r-severn",
    ] {
        let path = format!(
            "{}/tests/fixtures/real-software/{name}.json.gz",
            env!("CARGO_MANIFEST_DIR")
        );
        let (cluster, store) = (
            Cluster::open_snapshot(path.as_ref()).unwrap(),
            Store::in_memory().unwrap(),
        );
        let process = || Engine::on(&demo_setup(&[]), cluster.clone(), &store).unwrap();
        let gist = |incident: &Arc<Incident>| {
            let open: Vec<_> = incident
                .actions
                .iter()
                .filter(|action| action.is_open())
                .map(|action| action.id)
                .collect();
            (
                incident.id,
                incident.signal.target.clone(),
                incident.dependents(),
                open,
            )
        };
        let (first, second) = (
            process().scan().await.unwrap().incidents,
            process().scan().await.unwrap().incidents,
        );
        assert_eq!(
            Vec::from_iter(first.iter().map(gist)),
            Vec::from_iter(second.iter().map(gist)),
            "{name}"
        );
        for victim in store
            .incidents_since(jiff::Timestamp::MIN)
            .unwrap()
            .iter()
            .filter(|it| it.parent.is_some())
        {
            let root = first
                .iter()
                .find(|root| Some(root.id) == victim.parent)
                .unwrap();
            assert!(victim.actions.is_empty() && root.rules.is_some(), "{name}");
            assert!(
                victim
                    .signal
                    .symptoms
                    .iter()
                    .all(|symptom| root.signal.symptoms.contains(symptom)),
                "{name}"
            );
            let asked = process()
                .investigate(None, &victim.signal.target, None)
                .await
                .unwrap();
            assert_eq!(gist(&asked.incidents[0]), gist(root), "{name}");
            victims += 1;
        }
    }
    assert!(victims >= 7, "{victims}");
}

/// A client that keeps what the engine has told it.
struct Client {
    engine: Engine,
    events: Events,
    incidents: BTreeMap<String, Arc<Incident>>,
}

impl Client {
    fn on_demo(namespaces: &[&str]) -> Self {
        let (engine, events) = Engine::start(demo_setup(namespaces), None);
        Self {
            engine,
            events,
            incidents: BTreeMap::new(),
        }
    }

    async fn until_state(&mut self, state: IncidentState) -> Arc<Incident> {
        loop {
            let event = tokio::time::timeout(Duration::from_secs(240), self.events.recv());
            match event.await.unwrap().unwrap() {
                Event::Incident(incident) => {
                    self.incidents
                        .insert(incident.signal.target.namespace.clone(), incident.clone());
                    if incident.state == state {
                        return incident;
                    }
                }
                Event::Reset => self.incidents.clear(),
                _ => {}
            }
        }
    }
}

#[tokio::test]
async fn after_a_change_of_scope_nothing_of_the_old_one_is_shown_or_reached() {
    let mut client = Client::on_demo(&["orders"]);
    client.until_state(IncidentState::AwaitingApproval).await;
    client
        .engine
        .switch_namespaces(vec!["media".into()])
        .unwrap();
    while !matches!(client.events.recv().await, Some(Event::Reset)) {}
    client.incidents.clear();
    client.until_state(IncidentState::Diagnosed).await;
    assert_eq!(client.incidents.keys().collect::<Vec<_>>(), ["media"]);

    let outside = Target::new("orders", "Deployment", "worker");
    let refusal = client.engine.open(None, &outside).await.unwrap_err();
    assert!(refusal.to_string().contains("out of scope"));
}
