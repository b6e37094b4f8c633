//! `watchstand lint`, on a sample Spring project, its clean twin, and files as people save them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Home, repository};

const SECRET: &str = "Fj0rd-and-7-seas";
const JSON_TEMPLATE: &str = "Sort {item}.\r\n{\"a\": 1}\r\n";

fn sample(name: &str) -> String {
    repository("tests/fixtures/lint")
        .join(name)
        .display()
        .to_string()
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap()
}

fn rules_in(report: &Value) -> BTreeSet<&str> {
    let issues = list(report, "files")
        .iter()
        .flat_map(|file| list(file, "issues"));
    issues
        .map(|issue| issue["rule"].as_str().unwrap())
        .collect()
}

/// `name VERDICT` for each file.
fn verdicts(report: &Value) -> Vec<String> {
    let line = |file: &Value| {
        format!(
            "{} {}",
            file["path"].as_str().unwrap().rsplit('/').next().unwrap(),
            file["verdict"].as_str().unwrap()
        )
    };
    list(report, "files").iter().map(line).collect()
}

#[test]
fn the_sample_project_shows_every_rule() {
    let home = Home::new();
    let listed = home.run(&["lint", "--explain"]).exits(0).stdout;
    let all: BTreeSet<_> = listed
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    let report = home
        .run(&["lint", &sample("faulty"), "-o", "json"])
        .exits(2)
        .json();
    assert_eq!(rules_in(&report), all);
}

#[test]
fn its_clean_twin_is_ok() {
    let report = Home::new()
        .run(&["lint", &sample("clean"), "-o", "json"])
        .exits(0)
        .json();
    assert_eq!(rules_in(&report), BTreeSet::new());
    assert_eq!(list(&report, "files").len(), 10);
}

#[test]
fn json_and_text_point_at_the_same_place() {
    let home = Home::new();
    home.write("user.st", format!("\u{feff}{JSON_TEMPLATE}"));
    let file = home.run(&["lint", "user.st", "-o", "json"]).exits(2).json()["files"][0].take();
    assert_eq!(
        [
            &file["path"],
            &file["verdict"],
            &file["engine"],
            &file["route"]
        ],
        ["user.st", "BLOCK", "throws", "unknown"]
    );
    let issue = &file["issues"][0];
    assert_eq!(
        json!([
            issue["line"],
            issue["column"],
            issue["rule"],
            issue["severity"]
        ]),
        json!([2, 1, "json-brace", "BLOCK"])
    );
    let text = home.run(&["lint", "user.st"]).exits(2).stdout;
    assert!(
        text.contains("--> user.st:2:1\n  |\n2 | {\"a\": 1}\n  | ^\n"),
        "{text}"
    );

    let angled = home
        .run(&["lint", "user.st", "--delimiters", "<>", "-o", "json"])
        .exits(0)
        .json();
    assert_eq!(angled["files"][0]["engine"], "clean");
}

#[test]
fn sarif_and_the_report_hold_every_issue_and_no_output_holds_the_secret() {
    let (home, faulty) = (Home::new(), sample("faulty"));
    let [text, json, sarif] = ["text", "json", "sarif"].map(|format| {
        home.run(&["lint", &faulty, "-o", format, "--report"])
            .exits(2)
    });
    let issues: usize = list(&json.json(), "files")
        .iter()
        .map(|file| list(file, "issues").len())
        .sum();

    let log = sarif.json();
    let run = &log["runs"][0];
    assert_eq!(
        (log["version"].as_str(), list(run, "results").len()),
        (Some("2.1.0"), issues)
    );
    for result in list(run, "results") {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        let message = result["message"]["text"].as_str().unwrap();
        assert!(
            !message
                .replace("{{", "")
                .replace("}}", "")
                .contains(['{', '}']),
            "{message}"
        );
    }
    assert!(run["results"].to_string().contains("{{"));
    let fingerprint = |result: &Value| result["partialFingerprints"].to_string();
    let distinct: std::collections::HashSet<_> =
        list(run, "results").iter().map(fingerprint).collect();
    assert_eq!(distinct.len(), issues);

    let reports: Vec<_> = fs::read_dir(home.path(".sylvain/reports"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(reports.len(), 3, "no report replaces another");
    assert!(
        reports[0]
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .starts_with("prompt-check-")
    );
    let markdown = fs::read_to_string(&reports[0]).unwrap();
    assert_eq!(markdown.matches("- Fix: ").count(), issues);
    assert!(
        markdown
            .lines()
            .any(|row| row.contains("system.st` | `tone` |") && row.ends_with("| BLOCK |")),
        "{markdown}"
    );

    assert!(
        [&text.stdout, &json.stdout, &sarif.stdout, &markdown]
            .iter()
            .all(|output| !output.contains(SECRET))
    );
}

#[test]
fn a_fix_is_shown_then_applied_once_keeping_line_endings_mode_and_links() {
    let home = Home::new();
    let target = home.write("real.txt", JSON_TEMPLATE);
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, home.path("user.st")).unwrap();

    let diff = home
        .run(&["lint", "user.st", "--fix", "--dry-run"])
        .exits(2)
        .stdout;
    assert!(diff.contains("-{\"a\": 1}\n+\\{\"a\": 1}\n"), "{diff}");
    assert_eq!(fs::read_to_string(&target).unwrap(), JSON_TEMPLATE);

    for _ in 0..2 {
        home.run(&["lint", "user.st", "--fix"]).exits(0);
        assert_eq!(
            fs::read_to_string(&target).unwrap(),
            "Sort {item}.\r\n\\{\"a\": 1}\r\n"
        );
    }
    assert_eq!(
        fs::metadata(&target).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert!(home.path("user.st").is_symlink());
}

#[test]
fn a_file_that_one_caller_sends_unrendered_is_not_escaped() {
    let home = Home::new();
    let prompt = home.write("app/src/main/resources/prompts/a.st", JSON_TEMPLATE);
    let load = r#"new ClassPathResource("prompts/a.st")"#;
    home.write("app/src/main/java/A.java", format!(r#"class A {{ void f() {{ new SystemMessage({load}); new PromptTemplate({load}).render(Map.of("item", 1)); }} }}"#));
    for path in ["app", "app/src/main/resources"] {
        home.run(&["lint", path, "--fix"]).exits(2);
    }
    assert_eq!(fs::read_to_string(prompt).unwrap(), JSON_TEMPLATE);
}

#[test]
fn bad_files_block_and_the_rest_are_still_checked() {
    let home = Home::new();
    home.write("p/binary.st", [0, 159, 146, 150]);
    home.write("p/good.st", "Greet {name}.");
    home.write("p/utf16.st", [0xff, 0xfe, b'a', 0]);
    fs::File::create(home.path("p/huge.st"))
        .unwrap()
        .set_len(11 << 20)
        .unwrap();
    symlink("loop.st", home.path("p/loop.st")).unwrap();
    symlink(".", home.path("p/again")).unwrap();
    let run = home.run(&["lint", "p", "-o", "json"]).exits(2);
    assert_eq!(
        verdicts(&run.json()),
        [
            "binary.st BLOCK",
            "good.st OK",
            "huge.st BLOCK",
            "loop.st BLOCK",
            "utf16.st BLOCK"
        ]
    );
    assert!(run.stdout.contains("limit of 10 MB"));
}

#[test]
fn ignore_files_build_output_and_the_config_leave_things_out() {
    let home = Home::new().with_config(
        "[lint]\ndisable = ['dollar-brace']\n[[lint.ignore]]\npath = 'legacy'\n[[lint.ignore]]\npath = 'json-*.st'\nrules = ['json-brace']\n",
    );
    home.write("app/pom.xml", "");
    home.write("app/.gitignore", "scratch/\n");
    for name in [
        "scratch/a.st",
        "target/classes/b.st",
        "legacy/c.st",
        "prompts/json-d.st",
        "prompts/e.st",
        "prompts/README.md",
    ] {
        home.write(&format!("app/{name}"), JSON_TEMPLATE);
    }
    home.write("app/prompts/f.txt", "Greet ${name}.");
    let report = home.run(&["lint", "app", "-o", "json"]).exits(2).json();
    assert_eq!(
        verdicts(&report),
        ["e.st BLOCK", "f.txt OK", "json-d.st OK"]
    );
}

#[test]
fn mistakes_on_the_command_line_exit_1_and_name_the_way_out() {
    let home = Home::new();
    for (arguments, said) in [
        (&["lint", "nowhere"][..], "cannot lint nowhere"),
        (
            &["lint", ".", "--delimiters", "[]"],
            "cannot be a delimiter",
        ),
        (
            &["lint", "--explain", "json-brase"],
            "did you mean `json-brace`",
        ),
        (&["lint", ".", "--dry-run"], "--fix"),
    ] {
        let run = home.run(arguments).exits(1);
        assert!(run.stderr.contains(said), "{run:?}");
    }
}
