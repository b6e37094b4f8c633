use super::*;

fn node(ready: &str, seconds: i64) -> Value {
    global("Node", "n1").condition("Ready", ready, "", seconds)
}

fn stranded(name: &str) -> Value {
    pod(&format!("{name}-5d8-a"))
        .owned_by("apps/v1", "ReplicaSet", &format!("{name}-5d8"))
        .condition("Ready", "False", "", 200)
}

#[tokio::test]
async fn a_dead_node_is_one_signal_with_its_workloads_under_it() {
    let names: Vec<String> = (0..30).map(|number| format!("app{number}")).collect();
    let workloads = names
        .iter()
        .flat_map(|name| [workload("Deployment", name, 0, 1), stranded(name)]);
    let signals = signals_of(&Fake::new(workloads.chain([node("Unknown", 200)]))).await;
    assert_eq!(summarised(&signals), ["Node/n1 NodeNotReady"]);
    assert_eq!(
        (signals[0].dependents.len(), signals[0].impact.failing),
        (30, 30)
    );
}

#[tokio::test]
async fn a_dead_node_does_not_hide_a_fault_elsewhere() {
    let elsewhere =
        crashing().with(json!({"metadata": {"name": "web-5d8-b"}, "spec": {"nodeName": "n2"}}));
    let found = seen([node("Unknown", 200), web(0, 2), stranded("web"), elsewhere]).await;
    assert_eq!(
        found,
        ["Deployment/web CrashLoopBackOff", "Node/n1 NodeNotReady"]
    );
}

#[tokio::test]
async fn pressure_is_a_fault_but_joining_maintenance_and_strange_conditions_are_not() {
    assert_eq!(
        seen([node("True", DAY).condition("DiskPressure", "True", "", 5)]).await,
        ["Node/n1 NodePressure"]
    );
    assert_eq!(
        seen([node("True", DAY).condition("CustomAgentHealthy", "True", "", DAY)]).await,
        NOTHING
    );
    assert_eq!(seen([node("False", 20)]).await, NOTHING);
    assert_eq!(
        seen([node("Unknown", 600).with(json!({"spec": {"unschedulable": true}}))]).await,
        NOTHING
    );
}

#[tokio::test]
async fn a_narrow_scope_hears_only_of_its_own_nodes() {
    let mut fake = Fake::new([node("Unknown", 200), web(0, 1), stranded("web")]);
    for (namespace, expected) in [("shop", 1), ("other", 0)] {
        fake.cluster = fake.cluster.with_namespaces(&[namespace.into()]);
        assert_eq!(signals_of(&fake).await.len(), expected);
    }
}
