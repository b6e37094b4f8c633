//! The headless loop, on the recording of the lab's faults.

use serde_json::Value;

use crate::support::{Home, Run, holds, repository, until};

fn on_recording(home: &Home, arguments: &[&str]) -> Run {
    let snapshot = repository("assets/suite/snapshot.json.gz");
    home.run(&[arguments, &["--snapshot", snapshot.to_str().unwrap()]].concat())
}

fn scan(home: &Home, namespace: &str) -> Value {
    let mut found = on_recording(home, &["scan", "-n", namespace, "-o", "json"])
        .exits(2)
        .json();
    assert_eq!(
        (
            &found["complete"],
            found["incidents"].as_array().unwrap().len()
        ),
        (&Value::Bool(true), 1)
    );
    found["incidents"][0].take()
}

#[test]
fn every_quote_is_in_its_step_and_a_healthy_namespace_exits_0() {
    let home = Home::new();
    let incident = scan(&home, "orders");
    let steps = incident["steps"].as_array().unwrap();
    let evidence = incident["findings"][0]["evidence"].as_array().unwrap();
    assert!(!evidence.is_empty());
    for quote in evidence {
        let step = steps
            .iter()
            .find(|step| step["id"] == quote["step_id"])
            .unwrap();
        assert!(
            step["result"]
                .as_str()
                .unwrap()
                .contains(quote["excerpt"].as_str().unwrap())
        );
    }
    assert_eq!(
        on_recording(&home, &["scan", "-n", "quiet"])
            .exits(0)
            .stdout,
        "No incidents.\n"
    );
}

#[test]
fn a_second_scan_keeps_the_ids_and_a_refusal_sticks() {
    let home = Home::new();
    let (first, second) = (scan(&home, "orders"), scan(&home, "orders"));
    assert_eq!(
        (&first["id"], &first["actions"][0]["id"]),
        (&second["id"], &second["actions"][0]["id"])
    );

    on_recording(
        &home,
        &[
            "refuse",
            first["actions"][0]["id"].as_str().unwrap(),
            "--reason",
            "not now",
        ],
    )
    .exits(0);
    let actions = scan(&home, "orders")["actions"].take();
    assert_eq!(
        (actions.as_array().unwrap().len(), &actions[0]["state"]),
        (1, &Value::from("refused"))
    );
}

#[test]
fn a_snapshot_takes_no_write_and_stays_out_of_the_real_store() {
    let home = Home::new();
    let action = scan(&home, "storefront")["actions"][0]["id"].take();
    on_recording(&home, &["approve", action.as_str().unwrap()]).exits(2);
    assert_eq!(home.run(&["incidents"]).exits(0).stdout, "No incidents.\n");
    assert!(
        on_recording(&home, &["incidents", "--search", "STOREFRONT image"])
            .exits(0)
            .stdout
            .contains("Deployment/web")
    );
}

#[test]
fn investigate_climbs_to_the_controller_and_names_a_near_miss() {
    let home = Home::new();
    let incident = scan(&home, "orders");
    let pod = incident["actions"][0]["target"].as_str().unwrap();
    let again = on_recording(&home, &["investigate", pod, "-n", "orders", "-o", "json"])
        .exits(0)
        .json();
    assert_eq!(
        (
            &again["incidents"][0]["id"],
            &again["incidents"][0]["target"]
        ),
        (&incident["id"], &Value::from("Deployment/worker"))
    );
    assert!(
        on_recording(&home, &["investigate", "deploy/wroker", "-n", "orders"])
            .exits(1)
            .stderr
            .contains("did you mean Deployment/worker?")
    );
}

#[test]
fn feedback_reaches_the_report_and_the_scores() {
    let home = Home::new();
    let id = scan(&home, "comments")["id"].take();
    let id = id.as_str().unwrap();
    let scores = on_recording(
        &home,
        &[
            "feedback",
            id,
            "wrong",
            "--note",
            "see [this](http://e.test)",
        ],
    )
    .exits(0)
    .stdout;
    assert!(scores.contains("too little feedback"), "{scores}");
    for report in [&["report", id][..], &["report", "--since", "1h"]] {
        let report = on_recording(&home, report).exits(0).stdout;
        assert!(
            report.contains("**wrong**. see \\[this\\]") && report.contains("index out of range"),
            "{report}"
        );
    }
}

#[test]
fn a_store_that_cannot_be_written_still_gives_a_diagnosis() {
    let home = Home::new();
    home.write("state", "a file, where a folder should be");
    let run = on_recording(&home, &["scan", "-n", "media"]).exits(2);
    assert!(
        run.stdout.contains("24Mi") && run.stderr.contains("acting is off"),
        "{run:?}"
    );
    let refusal = on_recording(&home, &["refuse", "1"]).exits(1);
    assert!(refusal.stderr.contains("cannot be saved"), "{refusal:?}");
}

#[test]
fn watch_prints_json_lines() {
    let snapshot = repository("assets/suite/snapshot.json.gz");
    let home = Home::new();
    let watch = home.spawn(&[
        "watch",
        "-n",
        "media",
        "--snapshot",
        snapshot.to_str().unwrap(),
    ]);
    let is_diagnosis = |line: &Value| {
        line["event"] == "incident"
            && line["incident"]["findings"][0]["category"] == "resource-limit"
    };
    until("the diagnosis is printed", || {
        holds(watch.json_lines().iter().any(is_diagnosis), watch.output())
    });
    assert!(
        watch
            .json_lines()
            .iter()
            .any(|line| line["event"] == "status")
    );
}
