use super::*;
use crate::tools::page::MAX_RESULT_BYTES;

/// Arguments that satisfy every tool.
fn aimed_at(namespace: Option<&str>, kind: &str) -> Value {
    json!({"namespace": namespace, "kind": kind, "name": "web-1", "pod": "web-1", "workload": "Pod/web-1"})
}

#[tokio::test]
async fn no_tool_reads_outside_the_scope_or_writes() {
    let fake = Fake::new([crashing_pod(), object("Node", "web-1", json!({}))]);
    let scoped = fake.cluster.with_namespaces(&["a".into(), "b".into()]);
    let tools = Toolbox::new(&scoped, Telemetry::default());
    for spec in tools.specs() {
        let outside = tools.call(spec.name, &aimed_at(Some("shop"), "Pod")).await;
        assert!(
            spec.name == "get_nodes" || outside.text.contains("outside the scope"),
            "{}",
            spec.name
        );
        tools.call(spec.name, &aimed_at(None, "Pod")).await;
        tools
            .call(
                spec.name,
                &json!({"workload": "Node/web-1", "object": "Node/web-1"}),
            )
            .await;
    }
    assert!(!fake.requests().is_empty());
    for request in fake.requests() {
        let allowed = [
            "/namespaces/a/",
            "/namespaces/b/",
            "/v1/nodes",
            "/storageclasses",
        ];
        assert!(
            request.starts_with("GET ") && allowed.iter().any(|part| request.contains(part)),
            "{request}"
        );
    }
}

#[tokio::test]
async fn a_secret_is_never_requested() {
    let fake = Fake::new([]);
    for tool in ["get_object", "list_objects", "get_workload"] {
        let seen = call(
            &fake,
            tool,
            json!({"kind": "secrets", "name": "db", "workload": "Secret/db"}),
        )
        .await;
        assert!(
            seen.failed() && seen.text.contains("never reads Secrets"),
            "{}",
            seen.text
        );
    }
    assert_eq!(fake.requests(), [""; 0]);
}

#[tokio::test]
async fn a_bad_call_says_how_to_make_a_good_one() {
    let fake = Fake::new([crashing_pod()]);
    fake.forbid("Node");
    for (tool, arguments, advice) in [
        ("query_metrics", json!({}), "the tools are list_pods,"),
        ("get_logs", json!({}), "`pod` must be given"),
        (
            "get_logs",
            json!({"pod": "web-1", "tail": -1}),
            "a whole number",
        ),
        (
            "get_logs",
            json!({"pod": "web-1", "container": "x"}),
            "it has proxy, app",
        ),
        ("get_workload", json!({"workload": "web"}), "KIND/NAME"),
        ("get_nodes", json!({}), "forbidden"),
    ] {
        let seen = call(&fake, tool, arguments).await;
        assert!(seen.failed() && seen.text.contains(advice), "{}", seen.text);
    }
}

#[tokio::test]
async fn a_large_result_is_capped_and_says_so() {
    let data: Value = (0..600)
        .map(|n| (format!("key{n}"), "x".repeat(100)))
        .collect();
    let fake = Fake::new([object("ConfigMap", "big", json!({"data": data}))]);
    let seen = call(&fake, "get_object", json!({"kind": "cm", "name": "big"})).await;
    assert!(seen.text.len() < MAX_RESULT_BYTES + 100);
    assert!(seen.text.ends_with("more lines omitted: ask for less]"));
}

#[tokio::test]
async fn the_schemas_leave_a_small_model_room_to_work() {
    let specs = Toolbox::new(&Fake::new([]).cluster, Telemetry::default()).specs();
    let size: usize = specs
        .iter()
        .map(|spec| spec.description.len() + spec.schema.to_string().len())
        .sum();
    assert!(size < 3_500, "{size}");
}
