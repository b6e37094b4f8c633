//! Files that a release wrote, which every later one must open whole.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::{Home, repository};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(repository("tests/fixtures/formats").join(name)).unwrap()
}

fn column(list: &Value, field: &str) -> Value {
    let rows = list.as_array().unwrap().iter();
    rows.map(|row| row[field].clone()).collect()
}

#[test]
fn a_store_of_format_1_keeps_its_incidents_actions_and_feedback() {
    let home = Home::new();
    home.write("state/watchstand.db", fixture("store-1.db"));

    let incidents = &home.run(&["incidents", "-o", "json"]).exits(0).json()["incidents"];
    assert_eq!(
        column(incidents, "namespace"),
        json!(["billing", "checkout", "orders", "storefront"])
    );
    let states = [1, 2, 3].map(|index| column(&incidents[index]["actions"], "state"));
    assert_eq!(
        json!(states),
        json!([["verified"], ["refused"], ["denied", "rolled_back"]])
    );
    assert_eq!(incidents[1]["steps"].as_array().unwrap().len(), 7);

    let report = home.run(&["report", "2"]).exits(0).stdout;
    for kept in [
        "s4 describe_pod: container app env POOL_SIZE=2O",
        "Approved by lab-admin at 2027-01-02 05:57:31 UTC",
        "Check passed at 2027-01-02 05:58:03 UTC",
        "It was the typo",
        // Only an action whose prior state was read is offered for undo.
        "Undo: `watchstand rollback 1`",
    ] {
        assert!(report.contains(kept), "{kept} is not in:\n{report}");
    }

    let scores = &home.run(&["feedback", "-o", "json"]).exits(0).json()["scores"];
    assert_eq!(scores[0]["count"], 2);
    assert_eq!(scores[0]["share_right"], 0.5);
}

#[test]
fn a_store_of_format_2_keeps_its_symptoms_notes_and_steps() {
    let home = Home::new();
    home.write("state/watchstand.db", fixture("store-2.db"));
    let incident = &home.run(&["incidents", "-o", "json"]).exits(0).json()["incidents"][0];
    assert_eq!(
        json!([
            incident["state"],
            incident["impact"],
            incident["acknowledged_by"],
            incident["symptoms"][0]["kind"],
            incident["feedback"]["right"]
        ]),
        json!(["resolved", "none", "lab-admin", "ImagePullBackOff", true])
    );
    assert!(
        incident["notes"]
            .to_string()
            .contains("The tag was never pushed")
    );
    assert!(
        home.run(&["report", "1"])
            .exits(0)
            .stdout
            .contains("watchstand rollback 1")
    );
    assert!(!home.run(&["check"]).stdout.contains("could not be read"));
}

#[test]
fn a_truncated_record_stops_no_command_and_check_names_it() {
    let home = Home::new();
    let path = home.write("state/watchstand.db", fixture("store-1.db"));
    let truncate = "UPDATE incidents SET body = substr(body, 1, 50) WHERE id = 1";
    rusqlite::Connection::open(path)
        .unwrap()
        .execute(truncate, [])
        .unwrap();
    assert!(home.run(&["check"]).stdout.contains("incidents #1"));
    assert!(
        home.run(&["incidents", "1"])
            .exits(1)
            .stderr
            .contains("is damaged")
    );
    let listed = home.run(&["incidents", "-o", "json"]).exits(0).json();
    assert_eq!(column(&listed["incidents"], "id"), json!(["2", "3", "4"]));
    assert!(
        home.run(&["report", "2"])
            .exits(0)
            .stdout
            .contains("watchstand rollback 1")
    );
}

#[test]
fn a_snapshot_of_format_1_gives_the_same_causes() {
    let home = Home::new();
    home.write("old.json.gz", fixture("snapshot-1.json.gz"));
    let scan = home.run(&["scan", "--snapshot", "old.json.gz", "-o", "json"]);
    let incidents = &scan.exits(2).json()["incidents"];
    assert_eq!(
        column(incidents, "target"),
        json!(["Deployment/invoicer", "Deployment/web"])
    );
    assert_eq!(incidents[0]["findings"][0]["category"], "config");
    assert_eq!(incidents[1]["actions"][0]["type"], "rollback_deployment");
}

#[test]
fn a_config_of_format_1_is_read_with_every_key() {
    let config = String::from_utf8(fixture("config-1.toml")).unwrap();
    let home = Home::new().with_config(&config);
    let prompts = home.run(&["prompts"]).exits(0).stdout;
    assert!(
        prompts.contains("Batch jobs run at 02:00 UTC."),
        "{prompts}"
    );
}

#[test]
fn a_newer_format_is_refused_with_the_way_out() {
    let mut text = String::new();
    flate2::read::GzDecoder::new(&fixture("snapshot-1.json.gz")[..])
        .read_to_string(&mut text)
        .unwrap();
    let mut snapshot: Value = serde_json::from_str(&text).unwrap();
    snapshot["version"] = json!(99);
    // SQLite keeps `user_version` at this offset of its header.
    let mut store = fixture("store-1.db");
    store[60..64].copy_from_slice(&99u32.to_be_bytes());

    for (file, content, arguments) in [
        (
            "new.json",
            snapshot.to_string().into_bytes(),
            &["scan", "--snapshot", "new.json"][..],
        ),
        ("state/watchstand.db", store, &["incidents"]),
        (
            "new.toml",
            b"version = 99".to_vec(),
            &["prompts", "--config", "new.toml"],
        ),
    ] {
        let home = Home::new();
        let path = home.write(file, &content);
        let error = home.run(arguments).exits(1).stderr.to_lowercase();
        assert!(error.contains("99") && error.contains("upgrade"), "{error}");
        assert!(std::fs::read(path).unwrap() == content, "{file} changed");
    }
}
