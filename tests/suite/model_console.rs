//! The model investigator as the operator meets it, in a terminal.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::model::LOCK_LINE;
use crate::support::model_server::{ModelServer, Protocol, Say, action};
use crate::support::terminal::{ENTER, Terminal};
use crate::support::{Home, repository};

#[test]
fn it_streams_is_cancelled_runs_again_replans_and_answers() {
    let first = AtomicBool::new(true);
    let server = ModelServer::start(Protocol::Chat, move |asked| {
        let mut cause = asked.quoting("config", LOCK_LINE);
        let plan =
            |kind, arguments| Say::plan(&[action(kind, "orders", "Deployment/worker", arguments)]);
        if first.swap(false, Ordering::SeqCst) {
            Say::Endless("pondering ".into(), Duration::from_millis(200))
        } else if asked.heard[0].contains("was it load") {
            cause["hypothesis"] = json!("Load played no part.");
            Say::conclude(&[cause])
        } else if asked.has_tools() {
            Say::conclude(&[cause])
        } else if asked.heard[0].contains("no more pods") {
            plan("rollout_restart", json!({}))
        } else {
            plan("scale_workload", json!({"replicas": 2}))
        }
    });
    let home = server
        .serving(Home::new())
        .with("WATCHSTAND_LLM_TIMEOUT", "1h");
    let recording = repository("tests/fixtures/model/two-faults.json");
    let mut terminal = Terminal::open(
        &home,
        &["--snapshot", recording.to_str().unwrap(), "-n", "orders"],
    );

    terminal
        .shows("pondering pondering")
        .shows("0/12 steps")
        .shows("restart_pod");
    terminal
        .shows("X cancel")
        .press("X")
        .hides("X cancel")
        .press("r");
    terminal
        .shows("the rules disagree")
        .shows("! scale_workload")
        .hides("X cancel");
    terminal
        .press("x")
        .shows("Enter refuse")
        .press("no more pods")
        .shows("no more pods")
        .press(ENTER);
    terminal
        .shows("! rollout_restart")
        .hides("X cancel")
        .shows("i ask");
    terminal
        .press("i")
        .shows("Enter ask")
        .press("was it load")
        .shows("was it load")
        .press(ENTER);
    terminal.shows("Load played no part.");

    let stored = |command: &[&str]| {
        home.run(&[command, &["--snapshot", recording.to_str().unwrap()]].concat())
            .exits(0)
    };
    let asked = &stored(&["incidents", "-o", "json"]).json()["incidents"][0]["follow_ups"][0];
    assert_eq!(asked["findings"][0]["hypothesis"], "Load played no part.");
    assert!(
        stored(&["report", "1"])
            .stdout
            .contains("**Asked:** was it load")
    );
}
