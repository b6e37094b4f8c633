//! `watchstand diff` as a gate: its sources, outputs and exit codes, alone and with a model.

use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::{
    Home,
    model_server::{KEY, MODEL, ModelServer, Protocol, Say},
    repository,
};

fn case(name: &str) -> String {
    repository(&format!("tests/fixtures/diff/cases/{name}.diff"))
        .display()
        .to_string()
}

fn rules(report: &Value) -> Vec<&str> {
    let risks = report["risks"].as_array().unwrap();
    risks
        .iter()
        .map(|risk| risk["rule"].as_str().unwrap())
        .collect()
}

#[test]
fn a_high_risk_exits_2_unless_forced_or_waived() {
    let removal = case("helm-pvc-removed");
    let report = Home::new()
        .run(&["diff", &removal, "-o", "json"])
        .exits(2)
        .json();
    let risk = &report["risks"][0];
    let expected = json!({"level": "high", "category": "data-loss", "resource": "PersistentVolumeClaim/photobin-data", "namespace": "media", "line": 1, "rule": "pvc-removed", "source": "rules"});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&risk[key], value);
    }
    assert_eq!(
        (&report["complete"], &report["secrets_redacted"]),
        (&json!(true), &json!(0))
    );
    assert_eq!(report["diff"], std::fs::read_to_string(&removal).unwrap());
    assert!(
        report["timestamp"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
    assert!(report["duration"].as_str().unwrap().ends_with('s'));

    let forced = Home::new()
        .run(&["diff", &removal, "--force", "-o", "markdown"])
        .exits(0);
    assert!(forced.stdout.contains("### 🔴 HIGH data-loss"));
    let home = Home::new().with_config("[[diff.waive]]\nrule = 'pvc-removed'\nresource = 'PersistentVolumeClaim/photobin-*'\nreason = 'moved to S3'");
    assert!(
        home.run(&["diff", &removal])
            .exits(0)
            .stdout
            .contains("Waived: moved to S3")
    );
}

#[test]
fn stdin_may_be_empty_or_utf_16() {
    let home = Home::new();
    assert_eq!(home.run(&["diff"]).exits(0).stdout, "No changes.\n");
    let text = format!(
        "\u{feff}{}",
        std::fs::read_to_string(case("helm-plaintext-password-ctx3")).unwrap()
    )
    .replace('\n', "\r\n");
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let run = home
        .run_with_input(&["diff", "-", "-o", "json"], wide)
        .exits(2);
    assert_eq!(rules(&run.json()), ["literal-credential"]);
    assert!(!run.stdout.contains("plum-otter"));
}

#[test]
fn broken_input_exits_1_even_when_forced() {
    let home = Home::new();
    let run = home
        .run_with_input(&["diff", "--force", "-o", "json"], "hello\n")
        .exits(1);
    assert!(
        run.json()["error"]
            .as_str()
            .unwrap()
            .contains("not a deployment diff")
    );
    let failed =
        std::fs::read_to_string(case("helm-pdb-removed")).unwrap() + "Error: cluster unreachable\n";
    assert_eq!(
        home.run_with_input(&["diff", "--force", "-o", "json"], failed)
            .exits(1)
            .json()["complete"],
        false
    );
    assert!(
        home.run(&["diff", "absent.diff"])
            .exits(1)
            .stderr
            .contains("absent.diff")
    );
    let huge = home.path("huge.diff");
    std::fs::File::create(&huge)
        .unwrap()
        .set_len(257 << 20)
        .unwrap();
    assert!(
        home.run(&["diff", "huge.diff"])
            .exits(1)
            .stderr
            .contains("256 MB")
    );
}

#[test]
fn a_commands_stderr_is_read_and_its_exit_code_understood() {
    let home = Home::new();
    let tool = |script: &str, file: &str| {
        home.run(&[
            "diff",
            "-o",
            "json",
            "--",
            "sh",
            "-c",
            script,
            "tool",
            &case(file),
        ])
    };
    tool("cat \"$1\"; exit 2", "helm-pdb-removed").exits(0);
    tool("cat \"$1\"; exit 1", "kubectl-patch-bump-scale-up").exits(0);
    tool("echo 'Warning: deprecated' >&2", "helm-pdb-removed").exits(0);
    tool("cat \"$1\"; exit 1", "helm-pdb-removed").exits(1);
    tool("cat \"$1\"; exit 2", "kubectl-patch-bump-scale-up").exits(1);
    tool("exit 1", "helm-pdb-removed").exits(1);
    let deleted = tool(
        "cat \"$1\"; printf 'Affected releases are:\\n  db (c/db) DELETED\\n' >&2; exit 2",
        "helm-pdb-removed",
    );
    assert_eq!(
        rules(&deleted.exits(2).json()),
        ["release-deleted", "budget-removed"]
    );
    assert!(
        home.run(&["diff", "--", "helmfile diff"])
            .exits(1)
            .stderr
            .contains("without a shell")
    );
}

#[test]
fn two_sets_of_manifests_are_compared() {
    let home = Home::new();
    home.write(
        "old.yaml",
        "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
    );
    home.write("new.yaml", "");
    let run = home.run(&[
        "diff", "--old", "old.yaml", "--new", "new.yaml", "-o", "json",
    ]);
    assert_eq!(rules(&run.exits(2).json()), ["namespace-removed"]);
}

fn review(level: &str, quote: &str) -> Value {
    let risk = json!({"level": level, "category": "downtime", "description": "It is \u{1b}[2Jrisky.", "suggestion": "Wait.", "quote": quote});
    json!({"summary": "The model's view.", "risks": [risk]})
}

#[test]
fn a_model_adds_a_risk_only_by_quoting_the_diff() {
    let routine = case("kubectl-patch-bump-scale-up");
    let quoting = ModelServer::start(Protocol::Chat, |_| {
        Say::text(format!(
            "Sure:\n```json\n{}\n```",
            review("High", "replicas: 4")
        ))
    });
    let report = quoting
        .serving(Home::new())
        .run(&["diff", &routine, "-o", "json"])
        .exits(2)
        .json();
    let risk = &report["risks"][0];
    assert_eq!(
        (&risk["source"], &risk["resource"], &risk["description"]),
        (
            &json!("model"),
            &json!("Deployment/menuboard"),
            &json!("It is risky.")
        )
    );
    assert_eq!(
        (&risk["line"], &report["model"]),
        (&json!(18), &json!(MODEL))
    );

    let inventing =
        ModelServer::start(Protocol::Chat, |_| Say::text(review("high", "replicas: 0")));
    let report = inventing
        .serving(Home::new())
        .run(&["diff", &routine, "-o", "json"])
        .exits(0)
        .json();
    assert!(rules(&report).is_empty() && report["model_dropped"].as_array().unwrap().len() == 1);
}

#[test]
fn the_pane_shows_the_rules_at_once_and_the_models_review_when_it_comes() {
    let (answer, may_answer) = std::sync::mpsc::channel();
    let may_answer = std::sync::Mutex::new(may_answer);
    let server = ModelServer::start(Protocol::Chat, move |_| {
        let _ = may_answer.lock().unwrap().recv();
        Say::text(review("High", "replicas: 4"))
    });
    let home = server.serving(Home::new());
    let mut console = Terminal::open(&home, &["--diff", &case("kubectl-patch-bump-scale-up")]);
    console.shows("is still reading it").shows("replicas: 4");
    answer.send(()).unwrap();
    console.shows("It is risky.").hides("is still reading it");
}

#[test]
fn the_rules_gate_whatever_the_model_does() {
    type Reply = fn() -> Say;
    let replies: [(Reply, &str); 4] = [
        (
            || Say::text(json!({"summary": "All is well.", "risks": []})),
            "",
        ),
        (|| Say::text(json!({"error": "too hard"})), "too hard"),
        (|| Say::text("I cannot say."), "no JSON"),
        (|| Say::error(403, "no access"), "no access"),
    ];
    for (reply, error) in replies {
        let server = ModelServer::start(Protocol::Chat, move |_| reply());
        let report = server
            .serving(Home::new())
            .run(&["diff", &case("helm-pvc-removed"), "-o", "json"])
            .exits(2)
            .json();
        assert_eq!(rules(&report), ["pvc-removed"]);
        assert!(
            report["llm_error"]
                .as_str()
                .map_or(error.is_empty(), |said| !error.is_empty()
                    && said.contains(error)),
            "{report}"
        );
    }
}

#[test]
fn doctors_variables_work_and_the_model_sees_no_secret() {
    let server = ModelServer::start(Protocol::Chat, |asked| {
        match asked.body.get("response_format") {
            Some(_) => Say::error(400, "response_format is not supported"),
            None => Say::text(json!({"summary": "Read.", "risks": []})),
        }
    });
    let home = Home::new()
        .with("HELMFILE_LLM_BASE_URL", server.base_url())
        .with("HELMFILE_LLM_MODEL", MODEL)
        .with("HELMFILE_LLM_API_KEY", KEY);
    let diff = format!(
        "Comparing release=invoicer, chart=a\n{}",
        std::fs::read_to_string(case("helm-plaintext-password-ctx3")).unwrap()
    );
    let report = home
        .run_with_input(&["diff", "--environment", "prod\"}", "-o", "json"], &diff)
        .exits(2)
        .json();
    assert_eq!(report["model_summary"], "Read.");
    let heard = server.requests().pop().unwrap().heard.concat();
    assert!(
        heard.contains(r#""environment":"prod\"}""#)
            && heard.contains(r#""releases":["invoicer"]"#)
            && heard.contains("DB_PASSWORD"),
        "{heard}"
    );
    assert!(!server.sent().contains("plum-otter"));
    let asked = server.requests().len();
    home.run_with_input(&["diff", "--no-llm"], &diff).exits(2);
    assert_eq!(server.requests().len(), asked);
}

#[test]
fn a_large_diff_goes_in_pieces_and_the_report_names_the_rest() {
    let filler = |number| {
        format!(
            "shop, c{number}, ConfigMap (v1) has changed:\n...\n  data:\n+   text: {}\n...\n",
            "word ".repeat(4000)
        )
    };
    let diff = (0..12).map(filler).collect::<String>()
        + &std::fs::read_to_string(case("helm-pvc-removed")).unwrap();
    let server = ModelServer::start(Protocol::Chat, |_| {
        Say::text(json!({"summary": "Read.", "risks": []}))
    });
    let home = server.serving(Home::new().with_config("[llm]\ncontext_window = 128000"));
    let report = home
        .run_with_input(&["diff", "-o", "json"], diff)
        .exits(2)
        .json();
    assert_eq!(
        (
            server.requests().len(),
            report["model_unseen"].as_array().unwrap().len()
        ),
        (8, 4)
    );
    assert!(
        server.sent().contains("photobin-data")
            && server
                .requests()
                .iter()
                .all(|asked| asked.heard.concat().len() < 33_000)
    );
}

#[test]
fn a_named_cluster_says_who_still_calls_a_service_that_goes() {
    let home = Home::new();
    let service = |name| {
        format!(
            "---\napiVersion: v1\nkind: Service\nmetadata: {{name: {name}, namespace: r-spree}}\n"
        )
    };
    home.write("old.yaml", ["cache", "spare", "kept"].map(service).concat());
    home.write("new.yaml", service("kept"));
    let (old, new) = (home.path("old.yaml"), home.path("new.yaml"));
    let snapshot = crate::support::repository("tests/fixtures/model/cache-password.json.gz");
    let [old, new, snapshot] = [&old, &new, &snapshot].map(|path| path.to_str().unwrap());
    let arguments = [
        "diff",
        "--old",
        old,
        "--new",
        new,
        "--snapshot",
        snapshot,
        "-o",
        "json",
    ];
    let report = home.run(&arguments).exits(2).json();
    let about = |resource: &str| {
        let mut risks = report["risks"].as_array().unwrap().iter();
        risks.find(|it| it["resource"] == resource).unwrap()["description"].to_string()
    };
    assert!(about("Service/cache").contains("still used by Deployment/cart"));
    assert!(about("Service/spare").contains("no spec in its namespace"));
}
