//! Real `kubectl diff` output, from a real API server.

use serde_json::{Value, json};

use crate::support::{
    Run,
    cluster::{self, Namespace},
};

/// With no replicas, so that no pod has to start.
fn deployment() -> Value {
    let container = json!({"name": "app", "image": "example.com/app:1.0.0", "env": [{"name": "MODE", "value": "fast"}], "resources": {"limits": {"memory": "1Gi"}}});
    let template = json!({"metadata": {"labels": {"app": "web", "chart": "web-1"}}, "spec": {"containers": [container]}});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"replicas": 0, "selector": {"matchLabels": {"app": "web"}}, "template": template}})
}

fn secret(password: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": password}})
}

fn rate(namespace: &Namespace, desired: &Value) -> Run {
    let home = cluster::home();
    home.write("desired.json", desired.to_string());
    home.run(&[
        "diff",
        "-o",
        "json",
        "--",
        "kubectl",
        "diff",
        "-n",
        &namespace.name,
        "-f",
        "desired.json",
    ])
}

fn rules(run: &Run) -> Vec<String> {
    let report = run.json();
    report["risks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|risk| format!("{} {}", risk["level"], risk["rule"]).replace('"', ""))
        .collect()
}

#[test]
#[ignore = "needs a cluster"]
fn kubectl_diff_is_rated_and_a_rejection_gates() {
    let namespace = Namespace::new("diff");
    namespace.apply(&deployment().to_string());
    assert_eq!(
        rate(&namespace, &deployment()).exits(0).json()["summary"],
        "No changes."
    );

    let mut routine = deployment();
    routine["spec"]["template"]["metadata"]["labels"]["chart"] = json!("web-2");
    routine["spec"]["template"]["spec"]["containers"][0]["image"] = json!("example.com/app:1.0.1");
    assert_eq!(rules(&rate(&namespace, &routine).exits(0)), [""; 0]);

    let mut risky = deployment();
    let container = &mut risky["spec"]["template"]["spec"]["containers"][0];
    container["securityContext"] = json!({"privileged": true});
    container["resources"]["limits"]["memory"] = json!("256Mi");
    assert_eq!(
        rules(&rate(&namespace, &risky).exits(2)),
        ["high privileged", "medium memory-limit-cut"]
    );

    let mut immutable = deployment();
    immutable["spec"]["selector"]["matchLabels"]["chart"] = json!("web-1");
    let rejected = rate(&namespace, &immutable).exits(2);
    assert_eq!(rules(&rejected), ["high rejected-by-server"]);
    assert_eq!(rejected.json()["risks"][0]["resource"], "Deployment/web");
    assert_eq!(rejected.json()["complete"], false);

    namespace.apply(&secret("first-made-up").to_string());
    let rotated = rate(&namespace, &secret("second-made-up")).exits(0);
    assert!(
        rules(&rotated).contains(&"medium secret-regenerated".into()),
        "{}",
        rotated.stdout
    );
    assert!(!rotated.stdout.contains("made-up"), "{}", rotated.stdout);
}
