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

#[tokio::test]
async fn an_incident_closes_when_it_recovers_and_reopens_when_it_returns() {
    let (fake, store) = (
        Fake::new([crashing_pod("api")]),
        Store::in_memory().unwrap(),
    );
    let id = scan(&fake, &store).await.incidents[0].id;

    fake.remove(&crashing_pod("api"));
    assert!(scan(&fake, &store).await.incidents.is_empty());
    assert_eq!(store.incident(id).unwrap().state, IncidentState::Closed);

    fake.put(crashing_pod("api"));
    let again = &scan(&fake, &store).await.incidents[0];
    assert_eq!(
        (again.id, again.reopened, again.state),
        (id, 1, IncidentState::Diagnosed)
    );
}

#[tokio::test]
async fn what_cannot_be_read_closes_nothing() {
    let (fake, store) = (
        Fake::new([crashing_pod("api")]),
        Store::in_memory().unwrap(),
    );
    let id = scan(&fake, &store).await.incidents[0].id;
    fake.forbid("Pod");
    let blind = scan(&fake, &store).await;
    assert!(!blind.complete && blind.warnings.concat().contains("pods"));
    assert_eq!(store.incident(id).unwrap().state, IncidentState::Diagnosed);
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

#[tokio::test]
async fn a_replacement_that_is_still_starting_is_no_recovery() {
    let (fake, store) = (
        Fake::new(set_of([crashing_pod("api-0")])),
        Store::in_memory().unwrap(),
    );
    let id = scan(&fake, &store).await.incidents[0].id;
    let mut new = crashing_pod("api-0");
    new["metadata"]["creationTimestamp"] = "2026-01-01T11:59:55Z".into();
    new["status"] = json!({"phase": "Pending", "containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ContainerCreating"}}}]});
    set_of([new]).into_iter().for_each(|it| fake.put(it));
    assert_eq!(scan(&fake, &store).await.incidents[0].id, id);

    set_of([serving_pod("api-0")])
        .into_iter()
        .for_each(|it| fake.put(it));
    assert!(scan(&fake, &store).await.incidents.is_empty());
    assert!(store.incident(id).unwrap().recovered_at.is_some());
}

#[tokio::test]
async fn errors_in_a_log_end_only_when_that_log_is_read_again() {
    let names = ["api-0", "api-1", "api-2", "api-3"];
    let (fake, store) = (
        Fake::new(set_of([serving_pod("api-3")])),
        Store::in_memory().unwrap(),
    );
    answer(&fake, "api-3", 500);
    let id = scan(&fake, &store).await.incidents[0].id;

    set_of(names.map(serving_pod))
        .into_iter()
        .for_each(|it| fake.put(it));
    names[..3].iter().for_each(|pod| answer(&fake, pod, 200));
    assert_eq!(scan(&fake, &store).await.incidents[0].id, id);

    fake.forbid("Pod");
    assert!(!scan(&fake, &store).await.complete);
    assert_eq!(store.incident(id).unwrap().recovered_at, None);
}

#[tokio::test]
async fn a_workload_recovers_once_its_failing_pod_is_taken_out_of_it() {
    let pods = set_of(["api-0", "api-1"].map(serving_pod));
    let (fake, store) = (Fake::new(pods), Store::in_memory().unwrap());
    answer(&fake, "api-0", 200);
    answer(&fake, "api-1", 500);
    let id = scan(&fake, &store).await.incidents[0].id;
    fake.put(serving_pod("api-1"));
    scan(&fake, &store).await;
    assert!(store.incident(id).unwrap().recovered_at.is_some());
}

#[tokio::test]
async fn a_scan_that_could_read_no_log_is_not_complete() {
    let (fake, store) = (Fake::new([serving_pod("api")]), Store::in_memory().unwrap());
    answer(&fake, "api", 200);
    assert!(scan(&fake, &store).await.complete);
    fake.refuse_log("shop", "api", "app", 500);
    assert!(!scan(&fake, &store).await.complete);
}

#[tokio::test]
async fn an_action_with_no_scan_before_it_answers_for_the_symptoms_of_its_target() {
    let (fake, store) = (
        Fake::new(set_of([serving_pod("api-0")])),
        Store::in_memory().unwrap(),
    );
    answer(&fake, "api-0", 500);
    let engine = Engine::on(&demo_setup(&[]), fake.cluster.clone(), &store).unwrap();
    let target = Target::new("shop", "StatefulSet", "api");
    let action = engine
        .propose(None, "rollout_restart", &target, &json!({}), "why")
        .await
        .unwrap();
    assert_eq!(
        action.record.grounds.symptoms[0].logging_pod(),
        Some("api-0")
    );

    engine.refuse(action.id, "").await.unwrap();
    engine
        .triage(action.incident, Triage::Close("known".into()))
        .await
        .unwrap();
    let again = engine
        .propose(None, "rollout_restart", &target, &json!({}), "why")
        .await
        .unwrap();
    assert_ne!(again.incident, action.incident);
    assert_eq!(again.record.grounds.symptoms.len(), 1);
}

#[tokio::test]
async fn an_edit_does_not_make_a_denied_suggestion_the_operators() {
    let (fake, store) = (
        Fake::new(set_of([crashing_pod("api-0")])),
        Store::in_memory().unwrap(),
    );
    let engine = Engine::on(&demo_setup(&[]), fake.cluster.clone(), &store).unwrap();
    let incident = engine.scan().await.unwrap().incidents.remove(0);
    let origin = crate::incident::Origin::Mcp {
        client: "c".into(),
        reason: "why".into(),
    };
    let arguments = json!({"container": "app", "image": "unknown/img:1"});
    let denied = engine
        .suggest(
            incident.id,
            "set_image",
            incident.signal.target.clone(),
            &arguments,
            origin,
        )
        .await
        .unwrap();
    let refusal = engine
        .edit(denied.id, &json!({"container": "app"}))
        .await
        .unwrap_err();
    assert!(
        refusal.to_string().contains("propose it yourself"),
        "{refusal}"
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
async fn an_unreadable_service_list_closes_nothing_and_the_scan_says_so() {
    let fake = Fake::new(mistyped_service());
    let store = Store::in_memory().unwrap();
    let found = scan(&fake, &store).await.incidents[0].clone();
    assert_eq!(found.signal.target.to_string(), "Service/web");
    fake.forbid("Service");
    let blind = scan(&fake, &store).await;
    assert!(
        !blind.complete && blind.warnings.concat().contains("open incident"),
        "{blind:?}"
    );
    assert_eq!(store.incident(found.id).unwrap().recovered_at, None);
}

fn mistyped_service() -> [Value; 3] {
    let made = "2026-01-01T11:00:00Z";
    let pod = serving_pod("web");
    let metadata =
        json!({"name": "web", "namespace": "shop", "uid": "s", "creationTimestamp": made});
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    [
        pod,
        json!({"kind": "Service", "metadata": metadata, "spec": {"selector": {"app": "wev"}, "ports": [{"port": 80}]}}),
        json!({"kind": "Ingress", "metadata": metadata, "spec": {"defaultBackend": backend}}),
    ]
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
async fn a_silenced_alert_is_not_a_recovery() {
    let (fake, store) = (Fake::new([]), Store::in_memory().unwrap());
    let now = fake.cluster.now();
    let mut alert = Alert {
        fingerprint: "f".into(),
        name: "Errors".into(),
        firing: true,
        since: now,
        ..Alert::default()
    };
    let after = async |alert: &Alert| {
        store
            .for_cluster(fake.cluster.key())
            .receive_alerts(std::slice::from_ref(alert), now)
            .unwrap();
        scan(&fake, &store).await.incidents
    };
    let id = after(&alert).await[0].id;
    alert.muted = Some(Muted::Silenced {
        until: Some("2026-01-01T14:00:00Z".parse().unwrap()),
    });
    assert_eq!(
        after(&alert).await[0].state_words(),
        "silenced until 2026-01-01 14:00 UTC"
    );
    alert.firing = false;
    assert!(after(&alert).await.is_empty());
    assert_eq!(store.incident(id).unwrap().state_words(), "recovered");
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
async fn the_stop_key_holds_a_commit_and_once_armed_the_cure_resolves_the_incident() {
    let mut client = Client::on_demo(&["orders"]);
    let action = client
        .until_state(IncidentState::AwaitingApproval)
        .await
        .actions[0]
        .id;
    client.engine.set_stopped(true).unwrap().await.unwrap();
    let held = client.engine.commit(action, Intent::Apply).await.unwrap();
    assert!(!held.done && held.message.contains("stop"));

    client.engine.set_stopped(false).unwrap().await.unwrap();
    assert!(
        client
            .engine
            .commit(action, Intent::Apply)
            .await
            .unwrap()
            .done
    );
    let resolved = client.until_state(IncidentState::Resolved).await;
    assert!(
        resolved
            .rules
            .as_ref()
            .unwrap()
            .summary
            .contains("worker.lock"),
        "the evidence outlives the cure"
    );
    let refusal = client.engine.rerun(resolved.id).await.unwrap_err();
    assert!(refusal.to_string().contains("evidence stays"));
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
