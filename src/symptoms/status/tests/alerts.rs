use super::*;
use crate::incident::Alert;
use crate::symptoms::alerts::from_alerts;

fn alert(labels: &str) -> Alert {
    let pairs = labels
        .split_whitespace()
        .filter_map(|pair| pair.split_once('='));
    Alert {
        name: "Slow".into(),
        firing: true,
        labels: pairs
            .map(|(key, value)| (key.into(), value.into()))
            .collect(),
        ..Alert::default()
    }
}

fn shop() -> Fake {
    Fake::new([
        web(1, 1),
        pod("web-5d8-a"),
        object("Service", "front").with(json!({"spec": {"selector": {"app": "web"}}})),
        object("CronJob", "backup"),
        object("Job", "backup-1").owned_by("batch/v1", "CronJob", "backup"),
        workload("Deployment", "kube-state-metrics", 1, 1),
        global("Node", "n1"),
    ])
}

#[tokio::test]
async fn labels_lead_to_the_top_controller() {
    let watch = watched(&shop()).await;
    for (labels, expected) in [
        (
            "namespace=shop pod=web-5d8-a node=n1",
            "shop/Deployment/web",
        ),
        (
            "k8s_namespace_name=shop k8s_pod_name=web-4c7-gone",
            "shop/Deployment/web",
        ),
        (
            "namespace=monitoring exported_namespace=shop pod=ksm-1 exported_pod=web-5d8-a",
            "shop/Deployment/web",
        ),
        (
            "namespace=shop job=web job_name=backup-1",
            "shop/CronJob/backup",
        ),
        ("namespace=shop service=front", "shop/Deployment/web"),
        (
            "namespace=shop job=kube-state-metrics pod=kube-state-metrics-7f-x node=n1",
            "Node/n1",
        ),
        (
            "namespace=shop job=kube-state-metrics pod=kube-state-metrics-7f-x",
            "shop/Alert/Slow",
        ),
        ("job=web instance=n1", "Alert/Slow"),
    ] {
        assert_eq!(
            from_alerts(&watch.cache(), &[alert(labels)])[0]
                .target
                .qualified(),
            expected,
            "{labels}"
        );
    }
}

#[tokio::test]
async fn alerts_on_one_workload_share_a_signal_and_a_label_picks_its_kind() {
    let alerts = [
        alert("namespace=shop deployment=web"),
        alert("namespace=shop pod=web-5d8-a hephaisto_kind=OomKilled"),
    ];
    let signals = from_alerts(&watched(&shop()).await.cache(), &alerts);
    assert_eq!(summarised(&signals), ["Deployment/web OOMKilled"]);
    assert_eq!(signals[0].alerts, alerts);
}

#[tokio::test]
async fn resolved_heartbeat_and_out_of_scope_alerts_open_nothing() {
    let mut fake = shop();
    fake.cluster = fake.cluster.with_namespaces(&["shop".into()]);
    let resolved = Alert {
        firing: false,
        ..alert("namespace=shop deployment=web")
    };
    let alerts = [
        resolved,
        Alert {
            name: "Watchdog".into(),
            ..alert("")
        },
        alert("namespace=other pod=a"),
    ];
    assert_eq!(from_alerts(&watched(&fake).await.cache(), &alerts), []);
}
