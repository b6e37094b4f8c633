use super::*;

fn widget(name: &str) -> Value {
    object("Widget", name).with(json!({"apiVersion": "example.com/v1"}))
}

#[tokio::test]
async fn a_broken_resource_is_one_incident_with_its_broken_parts() {
    let broken = |name| widget(name).condition("Ready", "False", "SyncFailed", 600);
    let part = broken("part").owned_by("example.com/v1", "Widget", "whole");
    let well = widget("well").condition("Ready", "True", "", 600);
    let signals = signals_of(&Fake::new([broken("whole"), part, well])).await;
    assert_eq!(summarised(&signals), ["Widget/whole ResourceUnhealthy"]);
    assert_eq!(signals[0].target.api_kind(), "Widget.example.com");
}

#[tokio::test]
async fn only_the_latest_run_of_a_series_counts() {
    let run = |name, phase: &str, age| {
        widget(name)
            .aged(age)
            .with(json!({"status": {"phase": phase, "finishedAt": ago(age)}}))
    };
    assert_eq!(
        seen([
            run("nightly-1", "Failed", 900),
            run("nightly-2", "Succeeded", 600)
        ])
        .await,
        NOTHING
    );
    assert_eq!(
        seen([
            run("nightly-1", "Failed", 900),
            run("nightly-2", "Failed", 600)
        ])
        .await,
        ["Widget/nightly-2 ResourceUnhealthy"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_retry_is_no_recovery() {
    let fake = Fake::new([widget("w").condition("Ready", "False", "BuildFailed", 600)]);
    let watch = watched(&fake).await;
    for (status, reason, incidents) in [("Unknown", "Progressing", 1), ("True", "Succeeded", 0)] {
        fake.put(widget("w").condition("Ready", status, reason, 0));
        // The clock is paused, so this ends when the watch has nothing left to do.
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(
            super::super::signals(&watch.cache(), fake.cluster.now(), HOLD).len(),
            incidents
        );
    }
}

#[tokio::test]
async fn a_route_needs_its_service_though_no_controller_says_so() {
    let spec = json!({"apiVersion": "gateway.networking.k8s.io/v1", "spec": {"rules": [{"backendRefs": [{"name": "api", "port": 80}]}]}});
    let route = || object("HTTPRoute", "site").with(spec.clone());
    assert_eq!(seen([route()]).await, ["HTTPRoute/site IngressBroken"]);
    assert_eq!(
        seen([
            route(),
            object("Service", "api").with(json!({"spec": {"ports": [{"port": 80}]}}))
        ])
        .await,
        NOTHING
    );
}
