//! The MCP server, with PyPI's `mcp` as its client.

use std::process::Command;

use serde_json::{Value, json};

use super::stock::deployed;
use crate::support::terminal::Terminal;
use crate::support::{Home, cluster, holds, repository, until};

/// Each answer is its JSON or its text, and a failure is `{"failed": TEXT}`.
fn session(home: &Home, flags: &[&str], calls: Value) -> (Value, Vec<Value>) {
    let mut client = Command::new(repository("tests/mcp_client.py"));
    client
        .args([&calls.to_string(), Home::BINARY, "mcp"])
        .args(flags);
    let output = client
        .env_clear()
        .envs(&home.environment)
        .current_dir(home.path(""))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let said: Value = serde_json::from_slice(&output.stdout).unwrap();
    let answers =
        said["answers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|answer| match answer["failed"] == true {
                true => json!({"failed": answer["text"]}),
                false => serde_json::from_str(answer["text"].as_str().unwrap())
                    .unwrap_or(answer["text"].clone()),
            });
    (said["read_only"].clone(), answers.collect())
}

#[test]
#[ignore = "needs PyPI's mcp"]
fn a_client_gets_verdicts_with_proof_and_clear_errors_and_no_way_to_approve() {
    let home = Home::new();
    home.write("prompts/broken.st", "Answer as {\"total\": {total}}");
    let snapshot = repository("tests/fixtures/formats/snapshot-1.json.gz");
    let diff = std::fs::read_to_string(repository("assets/demo/helmfile.diff")).unwrap();
    let calls = json!([
        ["list_incidents", {"namespace": "storefront"}],
        ["get_incident", {"id": "1"}],
        ["investigate", {"target": "deploy/invoicer", "namespace": "billing"}],
        ["list_changes", {"since": "1d"}],
        ["list_pods", {"namespace": "billing"}],
        ["diff_risk", {"diff": diff}],
        ["lint_prompts", {"path": "prompts"}],
        ["lint_prompts", {"path": ".."}],
        ["investigate", {"target": "web"}],
        ["list_changes", {"hours": 1}],
        ["approve", {"id": "1"}],
    ]);
    let (read_only, answers) = session(&home, &["--snapshot", snapshot.to_str().unwrap()], calls);
    let writers: Vec<_> = read_only
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, is)| **is == false)
        .map(|(name, _)| name)
        .collect();
    assert_eq!(writers, ["propose_action"]);
    assert_eq!(read_only["get_graph"], true);

    let web = &answers[0]["incidents"][0];
    assert_eq!(
        (&web["target"], &web["actions"][0]["type"]),
        (&json!("Deployment/web"), &json!("rollback_deployment"))
    );
    let quote = web["proof"][0]["excerpt"].as_str().unwrap();
    assert!(
        answers[1]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .any(|step| step["result"].as_str().unwrap().contains(quote))
    );
    assert_eq!(answers[2]["incidents"][0]["category"], "config");
    assert!(
        answers[3]["changes"].to_string().contains("Deployment/web"),
        "{}",
        answers[3]
    );
    assert!(answers[4].as_str().unwrap().contains("invoicer-"));
    assert_eq!(answers[5]["risks"][0]["level"], "high");
    assert_eq!(
        answers[6]["files"].as_array().unwrap().len(),
        1,
        "{}",
        answers[6]
    );
    for (answer, way_out) in
        answers[7..]
            .iter()
            .zip(["working folder", "KIND/NAME", "`since`", "there is no tool"])
    {
        assert!(
            answer["failed"].as_str().unwrap().contains(way_out),
            "{answer}"
        );
    }
}

#[test]
#[ignore = "needs a cluster"]
fn a_clients_proposal_waits_for_a_keystroke_even_in_auto_mode() {
    let namespace = deployed("storefront", "web");
    let name = namespace.name.as_str();
    namespace.kubectl(&[
        "create",
        "deployment",
        "bystander",
        "--image",
        "localhost:5000/app:1",
        "--replicas",
        "0",
    ]);
    let replicas = || namespace.get("deployment/web")["spec"]["replicas"].take();
    let before = replicas();
    let home = cluster::home().with_config(&format!(
        "[policy]\nmode = 'auto'\nauto = {{ types = ['scale_workload'], namespaces = ['{name}'] }}"
    ));
    let scale = |target| json!(["propose_action", {"incident": "1", "type": "scale_workload", "target": target, "arguments": {"replicas": 3}, "reason": "the sale starts"}]);
    let calls = json!([["investigate", {"target": "deploy/web"}], scale("deploy/bystander"), scale("deploy/web"), ["investigate", {"target": "deploy/web"}]]);
    let (_, answers) = session(&home, &["-n", name], calls);
    assert_eq!(
        (&answers[1]["verdict"], &answers[2]["verdict"]),
        (&json!("deny"), &json!("needs_approval")),
        "{answers:?}"
    );
    let standing = &answers[3]["incidents"][0]["actions"][1];
    assert_eq!(
        (&standing["state"], &standing["proposed_by"]),
        (&json!("proposed"), &json!("test-agent"))
    );

    let mut terminal = Terminal::open(&home, &["--namespace", name]);
    terminal.choose(name, "web").shows("a review");
    assert_eq!(replicas(), before);
    terminal.commit("a");
    until("it is scaled", || holds(replicas() == 3, replicas()));
}
