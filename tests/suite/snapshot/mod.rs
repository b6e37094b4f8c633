//! `watchstand snapshot` and `--snapshot`, with the demo's recording standing in for a cluster.

mod measures;

use crate::support::{Home, repository};

fn record(home: &Home, file: &str) -> crate::support::Run {
    let demo = repository("assets/demo/recording.json.gz");
    home.run(&[
        "--snapshot",
        demo.to_str().unwrap(),
        "snapshot",
        file,
        "-n",
        "orders",
    ])
}

#[test]
fn a_snapshot_of_one_namespace_gives_that_namespaces_incident() {
    let home = Home::new();
    // The second run replaces the first's file.
    for _ in 0..2 {
        record(&home, "orders.json.gz").exits(0);
    }
    let scan = home
        .run(&["scan", "--snapshot", "orders.json.gz", "-o", "json"])
        .exits(2)
        .json();
    assert_eq!(scan["incidents"].as_array().unwrap().len(), 1);
    assert_eq!(scan["incidents"][0]["target"], "Deployment/worker");
}

#[test]
fn another_file_is_neither_overwritten_nor_read_as_one() {
    let home = Home::new();
    let notes = home.write("notes.txt", "mine");
    assert!(
        record(&home, "notes.txt")
            .exits(1)
            .stderr
            .contains("left alone")
    );
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "mine");
    assert!(
        home.run(&["scan", "--snapshot", "notes.txt"])
            .exits(1)
            .stderr
            .contains("not a Watchstand snapshot")
    );
    assert!(
        record(&home, "absent/folder.json.gz")
            .exits(1)
            .stderr
            .contains("cannot write")
    );
}
