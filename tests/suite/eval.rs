//! `watchstand eval`, and through it the rules' score on the built-in suite.

use serde_json::json;

use crate::model::{LOCK_LINE, careful_model};
use crate::support::model_server::{Asked, ModelServer, Protocol, Say, action};
use crate::support::{Home, repository};

const HEADER: &str = "namespace\ttarget\tcategory\thypothesis_matches\tactions\n";
const STALE_LOCK: &str = "orders\tDeployment/worker\tapplication\t-\trestart_pod\n";

fn write_case(home: &Home, folder: &str, rows: &str) {
    home.write(&format!("{folder}/expected.tsv"), format!("{HEADER}{rows}"));
    home.write(
        &format!("{folder}/snapshot.json.gz"),
        std::fs::read(repository("assets/demo/recording.json.gz")).unwrap(),
    );
}

fn wrong_model(asked: &Asked) -> Say {
    if asked.has_tools() {
        Say::conclude(&[asked.quoting("infrastructure", LOCK_LINE)])
    } else {
        Say::plan(&[action(
            "scale_workload",
            "orders",
            "Deployment/worker",
            json!({"replicas": 0}),
        )])
    }
}

#[test]
fn the_rules_get_every_built_in_case_right() {
    let report = Home::new().run(&["eval", "-o", "json"]).exits(0).json();
    let (causes, quotes) = (
        &report["total"]["right_cause"],
        &report["total"]["evidence_grounded"],
    );
    assert!(causes["count"].as_u64().unwrap() > 40 && causes["count"] == causes["of"]);
    assert_eq!(quotes["count"], quotes["of"]);
}

#[test]
fn the_rules_get_the_faults_right_that_were_written_without_sight_of_them() {
    let cases = repository("tests/fixtures/fresh");
    let report = Home::new()
        .run(&["eval", cases.to_str().unwrap(), "-o", "json"])
        .exits(0)
        .json();
    for measure in ["right_cause", "right_action"] {
        let share = &report["total"][measure];
        assert!(
            share["count"].as_u64().unwrap() > 150 && share["count"] == share["of"],
            "{measure}: {share}"
        );
    }
}

#[test]
fn healthy_software_with_noisy_logs_raises_no_incident() {
    let recording = repository("tests/fixtures/noisy/snapshot.json.gz");
    let arguments = [
        "scan",
        "--snapshot",
        recording.to_str().unwrap(),
        "-o",
        "json",
    ];
    let scan = Home::new().run(&arguments).exits(0).json();
    assert_eq!(scan["incidents"], json!([]));
    assert_eq!(scan["log_coverage"]["read"], 24);
}

#[test]
fn a_right_model_passes_a_wrong_one_fails_and_one_case_is_no_result() {
    let (right, wrong) = (
        ModelServer::start(Protocol::Chat, careful_model("orders")),
        ModelServer::start(Protocol::Chat, wrong_model),
    );
    let home = right.serving(Home::new());
    write_case(&home, "cases", STALE_LOCK);
    let report = home
        .run(&[
            "eval",
            "cases",
            "--repeat",
            "2",
            "--results",
            "right.jsonl",
            "-o",
            "json",
        ])
        .exits(0)
        .json();
    assert_eq!(
        report["total"]["right_action"],
        json!({"count": 2, "of": 2})
    );
    assert!(report["total"]["tokens"].as_u64().unwrap() > 0);

    let home = wrong.serving(home);
    let table = home
        .run(&["eval", "cases", "--results", "wrong.jsonl"])
        .exits(2)
        .stdout;
    assert!(
        table.contains("harmful action scale_workload")
            && table.contains("wrong category infrastructure"),
        "{table}"
    );
    let comparison = home
        .run(&["eval", "compare", "right.jsonl", "wrong.jsonl"])
        .exits(0)
        .stdout;
    assert!(comparison.contains("No result"), "{comparison}");
}

#[test]
fn an_interrupted_run_repeats_only_what_did_not_finish() {
    let server = ModelServer::start(Protocol::Chat, careful_model("orders"));
    let home = server.serving(Home::new());
    write_case(&home, "cases", STALE_LOCK);
    let command = ["eval", "cases", "--repeat", "2", "--results", "run.jsonl"];
    home.run(&command).exits(0);
    let (whole, for_two) = (
        std::fs::read(home.path("run.jsonl")).unwrap(),
        server.requests().len(),
    );

    home.write("run.jsonl", &whole[..whole.len() - 9]);
    home.run(&command).exits(0);
    home.run(&command).exits(0);
    assert_eq!(server.requests().len(), for_two + for_two / 2);
    assert!(
        home.run(&[&command[..], &["--no-llm"]].concat())
            .exits(1)
            .stderr
            .contains("name another file")
    );
}

#[test]
fn a_malformed_case_names_its_file_and_the_others_still_run() {
    let home = Home::new();
    write_case(&home, "cases/good", STALE_LOCK);
    write_case(
        &home,
        "cases/typo",
        "ordres\t-\t-\t-\tnone\nmedia\tDeployment/thumbnailer\tweather\t-\tnone\n",
    );
    write_case(&home, "cases/torn", STALE_LOCK);
    home.write("cases/torn/snapshot.json.gz", "not a snapshot");

    let run = home.run(&["eval", "cases", "-o", "json"]).exits(1);
    assert_eq!(
        run.json()["total"]["right_cause"],
        json!({"count": 1, "of": 1})
    );
    for named in [
        "cases/typo/expected.tsv: line 3",
        "namespace ordres",
        "cases/torn/snapshot.json.gz",
    ] {
        assert!(run.stderr.contains(named), "{named} in {}", run.stderr);
    }
}

#[test]
fn a_captured_incident_is_a_case() {
    let (home, recording) = (Home::new(), repository("assets/demo/recording.json.gz"));
    let on_recording = |arguments: &[&str]| {
        home.run(&[arguments, &["--snapshot", recording.to_str().unwrap()]].concat())
    };
    on_recording(&["scan", "-n", "storefront"]).exits(2);
    let key = on_recording(&["eval", "capture", "1", "mine", "--matches", r"app:2\.1"])
        .exits(0)
        .stdout;
    assert_eq!(
        key,
        format!("{HEADER}storefront\tDeployment/web\timage\tapp:2\\.1\trollback_deployment\n")
    );
    home.run(&["eval", "mine"]).exits(0);
    on_recording(&["eval", "capture", "1", "mine"]).exits(1);
}

#[test]
fn an_outage_is_no_wrong_answer_and_is_tried_again() {
    let down = ModelServer::start(Protocol::Chat, |_: &Asked| Say::error(401, "bad key"));
    let home = down.serving(Home::new());
    write_case(&home, "cases", STALE_LOCK);
    let eval = ["eval", "cases", "--results", "run.jsonl", "-o", "json"];
    let report = home.run(&eval).exits(2).json();
    assert_eq!(report["total"]["inaction"], json!({"no_answer": 1}));

    let back = ModelServer::start(Protocol::Chat, careful_model("orders"));
    back.serving(home).run(&eval).exits(0);
}
