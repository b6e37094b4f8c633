//! When an incident may close.

use super::*;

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
