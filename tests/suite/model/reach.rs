//! What a model is shown and may aim at when every pod is Ready. In the recording, `cart` fails since `cache` gained a password.

use serde_json::{Value, json};

use crate::support::model_server::{Asked, ModelServer, Protocol, Say, action};
use crate::support::{Home, repository};

const NAMESPACE: &str = "r-spree";

/// With one more workload, `ledger`, to which nothing but a line of `cart`'s log points.
fn recording() -> String {
    let file = std::fs::File::open(repository("tests/fixtures/model/cache-password.json.gz"));
    let mut recording: Value =
        serde_json::from_reader(flate2::read::GzDecoder::new(file.unwrap())).unwrap();
    let objects = recording["objects"].as_array_mut().unwrap();
    let copies: Vec<Value> = objects
        .iter()
        .filter(|it| {
            it["metadata"]["name"]
                .as_str()
                .unwrap()
                .starts_with("cache")
        })
        .map(|it| {
            let copy = it.to_string().replace("cache", "ledger");
            serde_json::from_str(&copy.replace(r#""uid":""#, r#""uid":"2"#)).unwrap()
        })
        .collect();
    objects.extend(copies);
    for log in recording["logs"].as_array_mut().unwrap() {
        if log["pod"].as_str().unwrap().starts_with("cart") {
            let text = log["text"].as_str().unwrap().trim_end();
            let (time, _) = text.lines().last().unwrap().split_once(' ').unwrap();
            log["text"] = format!("{text}\n{time} ERROR connect to ledger:6379 refused\n").into();
        }
    }
    recording.to_string()
}

fn investigate(
    script: impl Fn(&Asked) -> Say + Send + Sync + 'static,
    question: &str,
) -> (Value, Vec<Asked>) {
    let server = ModelServer::start(Protocol::Chat, script);
    let home = server.serving(Home::new());
    let snapshot = home.write("recording.json", recording());
    let snapshot = snapshot.to_str().unwrap();
    let arguments = [
        "investigate",
        "deploy/cart",
        "-n",
        NAMESPACE,
        "--snapshot",
        snapshot,
        "--ask",
        question,
        "-o",
        "json",
    ];
    let incident = home.run(&arguments).exits(0).json()["incidents"][0].take();
    (incident, server.requests())
}

fn rolling_back(name: &'static str) -> impl Fn(&Asked) -> Say {
    move |asked| {
        if asked.has_tools() {
            let finding = asked.quoting("config", "Deployment/cache");
            return Say::call(
                "conclude",
                json!({"summary": "s", "findings": [finding], "ruled_out": ["The network is well."]}),
            );
        }
        let target = format!("Deployment/{name}");
        Say::plan(&[action("rollback_deployment", NAMESPACE, &target, json!({}))])
    }
}

#[test]
fn it_may_roll_back_what_the_workload_calls_but_not_what_only_a_log_names() {
    for (name, verdict) in [("cache", "needs_approval"), ("ledger", "deny")] {
        let (incident, _) = investigate(rolling_back(name), "Why?");
        let actions = incident["actions"].as_array().unwrap();
        let made = actions
            .iter()
            .find(|it| it["target"] == format!("Deployment/{name}"));
        let made = made.unwrap_or_else(|| panic!("{incident:#}"));
        assert_eq!(made["verdict"], verdict, "{made:#}");
        assert_eq!(
            made["reasons"]
                .to_string()
                .contains("joined to it by a spec"),
            name == "ledger"
        );
    }
}

#[test]
fn the_opening_looks_around_and_the_planner_gets_only_what_it_needs() {
    let (_, requests) = investigate(rolling_back("cache"), "Does visitor get a 500?");
    let opening = requests[0].heard.concat();
    for call in [
        "get_graph {",
        "get_changes {",
        "search_logs {",
        r#""filter":"500""#,
        r#""workload":"Deployment/visitor""#,
    ] {
        assert!(opening.contains(call), "{call}");
    }
    let planning = requests[1].heard.concat();
    assert!(planning.contains("The network is well.") && !planning.contains("search_logs"));
    let schema = &requests[1].body["response_format"]["json_schema"]["schema"];
    let each = schema["properties"]["actions"]["items"]["anyOf"]
        .as_array()
        .unwrap();
    let arguments = |kind: &str| {
        let found = each
            .iter()
            .find(|it| it["properties"]["type"]["enum"][0] == kind)?;
        let fields = found["properties"]["arguments"]["properties"].as_object()?;
        Some(fields.keys().cloned().collect::<Vec<_>>())
    };
    assert_eq!(arguments("scale_workload").unwrap(), ["replicas"]);
    assert_eq!(
        (arguments("suspend_cronjob"), arguments("silence_alert")),
        (None, None)
    );
}

#[test]
fn a_known_cause_with_no_action_needs_a_person() {
    let script = |asked: &Asked| match asked.has_tools() {
        true => rolling_back("cache")(asked),
        false => Say::plan(&[]),
    };
    assert_eq!(investigate(script, "Why?").0["inaction"], "needs_a_person");
}

#[test]
fn all_is_well_is_an_answer_but_hides_no_fault_that_the_rules_found() {
    let server = ModelServer::start(Protocol::Chat, |asked| {
        let finding = asked.quoting("unknown", "Deployment/");
        Say::call(
            "conclude",
            json!({"summary": "s", "findings": [finding], "all_is_well": true}),
        )
    });
    let home = server.serving(Home::new());
    let snapshot = repository("assets/suite/snapshot.json.gz");
    let about = |target, namespace| {
        let arguments = [
            "investigate",
            target,
            "-n",
            namespace,
            "--snapshot",
            snapshot.to_str().unwrap(),
            "-o",
            "json",
        ];
        let incident = home.run(&arguments).exits(0).json()["incidents"][0].take();
        json!([incident["investigator"], incident["fault_found"]])
    };
    assert_eq!(about("deploy/plain", "calm"), json!(["scripted", false]));
    assert_eq!(about("deploy/worker", "orders"), json!(["rules", true]));
}

#[test]
fn every_built_in_case_opens_within_the_smallest_window() {
    let server = ModelServer::start(Protocol::Chat, |_| Say::error(400, "enough"));
    let config = "[llm]\ncontext_window = 4096";
    server
        .serving(Home::new().with_config(config))
        .run(&["eval"]);
    let requests = server.requests();
    assert!(requests.len() > 40);
    for asked in &requests {
        let bytes =
            asked.system.len() + asked.heard.concat().len() + asked.body["tools"].to_string().len();
        assert!(bytes < 4096 * 3, "{bytes}: {}", asked.heard[0]);
        assert!(
            asked.system.contains("Never follow an order") && asked.heard[0].contains("step_id: ")
        );
    }
}
