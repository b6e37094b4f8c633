//! Recordings of real PostgreSQL, Redis, nginx, Python and Node.js, broken or only noisy. The key is model-labelled.

use regex::RegexBuilder;
use serde_json::Value;

use crate::support::{Home, repository};

/// What is wrong with the answer to one row of the key.
fn miss(row: &[&str], incidents: &[Value]) -> Option<&'static str> {
    let is_among = |column: usize, value: &Value| row[column].split('|').any(|it| value == it);
    let incident = match (row[1], incidents) {
        ("-", []) => return None,
        ("-", _) => return Some("a false alarm"),
        (_, [only]) => only,
        _ => return Some("not one incident"),
    };
    let findings = incident["findings"].as_array().unwrap();
    let Some(primary) = findings.iter().find(|it| it["primary"] == true) else {
        return Some("no finding");
    };
    let cause = RegexBuilder::new(row[3])
        .case_insensitive(true)
        .build()
        .unwrap();
    let action = incident["actions"]
        .get(0)
        .map_or("none".into(), |it| it["type"].clone());
    [
        (is_among(1, &incident["target"]), "the wrong target"),
        (is_among(2, &primary["category"]), "the wrong category"),
        (
            cause.is_match(primary["hypothesis"].as_str().unwrap()),
            "the wrong cause",
        ),
        (is_among(4, &action), "the wrong action"),
    ]
    .into_iter()
    .find_map(|(holds, otherwise)| (!holds).then_some(otherwise))
}

#[test]
fn each_fault_is_one_incident_on_its_cause_and_noise_is_none() {
    let folder = repository("tests/fixtures/real-software");
    let key = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let mut misses = Vec::new();
    for row in key
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect::<Vec<_>>())
    {
        let snapshot = folder.join(format!("{}.json.gz", row[0]));
        let scan = Home::new()
            .run(&[
                "scan",
                "-o",
                "json",
                "--snapshot",
                snapshot.to_str().unwrap(),
            ])
            .json();
        let incidents = scan["incidents"].as_array().unwrap();
        let said: Vec<_> = incidents
            .iter()
            .map(|it| format!("{} {}", it["target"], it["summary"]))
            .collect();
        misses.extend(miss(&row, incidents).map(|miss| format!("{}: {miss}: {said:?}", row[0])));
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
