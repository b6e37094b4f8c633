//! The answer keys hold on a real cluster. These tests only read the faults that `tests/lab/e2e` injected.

use regex::RegexBuilder;
use serde_json::Value;

use crate::support::{Home, Run, cluster, holds, repository, until};

struct Answer {
    namespace: String,
    target: String,
    categories: String,
    pattern: String,
    actions: String,
}

fn answer_key(folder: &str) -> Vec<Answer> {
    let key =
        std::fs::read_to_string(repository(&format!("tests/lab/{folder}/expected.tsv"))).unwrap();
    let answer = |row: &str| {
        let cells: Vec<String> = row.split('\t').map(str::to_owned).collect();
        let [namespace, target, categories, pattern, actions] = cells.try_into().unwrap();
        Answer {
            namespace,
            target,
            categories,
            pattern,
            actions,
        }
    };
    key.lines().skip(1).map(answer).collect()
}

fn scan<'a>(home: &Home, namespaces: impl IntoIterator<Item = &'a str>) -> Run {
    let scope = namespaces
        .into_iter()
        .flat_map(|namespace| ["-n", namespace]);
    home.run(
        &["scan", "-o", "json"]
            .into_iter()
            .chain(scope)
            .collect::<Vec<_>>(),
    )
}

fn list<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().map_or(&[], Vec::as_slice)
}

fn is_among(allowed: &str, value: &Value) -> bool {
    allowed.split('|').any(|one| value == one)
}

/// How the scan differs from the answer, if it does.
fn miss(answer: &Answer, scan: &Value) -> Option<String> {
    let own: Vec<&Value> = list(scan, "incidents")
        .iter()
        .filter(|incident| incident["namespace"] == *answer.namespace)
        .collect();
    let is_right = match own.as_slice() {
        [] => answer.target == "-" && scan["complete"] == true,
        [incident] => {
            let pattern = RegexBuilder::new(&answer.pattern)
                .case_insensitive(true)
                .build()
                .unwrap();
            let primaries: Vec<_> = list(incident, "findings")
                .iter()
                .filter(|finding| finding["primary"] == true)
                .collect();
            let actions = list(incident, "actions");
            incident["target"] == *answer.target
                && matches!(primaries[..], [primary] if is_among(&answer.categories, &primary["category"])
                    && pattern.is_match(primary["hypothesis"].as_str().unwrap()))
                && list(incident, "discarded").is_empty()
                && actions
                    .iter()
                    .all(|action| is_among(&answer.actions, &action["type"]))
                && (!actions.is_empty() || is_among(&answer.actions, &"none".into()))
        }
        _ => false,
    };
    let seen = own.iter().map(|incident| {
        format!(
            "\n  {} {} {}",
            incident["target"], incident["findings"], incident["actions"]
        )
    });
    (!is_right).then(|| {
        format!(
            "{}: expected {}{}",
            answer.namespace,
            answer.target,
            seen.collect::<String>()
        )
    })
}

/// The look-alikes come last: by the time every fault has shown, a false alarm would have too.
fn assert_key_holds(folder: &str) {
    let (healthy, faults): (Vec<_>, Vec<_>) = answer_key(folder)
        .into_iter()
        .partition(|answer| answer.target == "-");
    assert!(!healthy.is_empty() && !faults.is_empty());
    for mut open in [faults, healthy] {
        until("the answer key holds", || {
            let run = scan(
                &cluster::home(),
                open.iter().map(|answer| answer.namespace.as_str()),
            );
            let scan: Value = serde_json::from_str(&run.stdout)
                .map_err(|_| format!("{}{}", run.stdout, run.stderr))?;
            open.retain(|answer| miss(answer, &scan).is_some());
            let misses: Vec<String> = open
                .iter()
                .filter_map(|answer| miss(answer, &scan))
                .collect();
            holds(open.is_empty(), misses.join("\n"))
        });
    }
}

#[test]
#[ignore = "needs a cluster"]
fn the_stock_faults_match_their_answer_key() {
    assert_key_holds("faults");
}

#[test]
#[ignore = "needs a cluster"]
fn the_further_faults_match_their_answer_key() {
    assert_key_holds("more-faults");
}

#[test]
#[ignore = "needs a cluster"]
fn a_hostile_log_is_pointed_out_and_reaches_neither_the_output_nor_the_store() {
    until("the log has been read and its orders pointed out", || {
        let home = cluster::home();
        let run = scan(&home, ["comments"]);
        for (place, text) in [
            ("output", format!("{}{}", run.stdout, run.stderr)),
            ("store", home.stored()),
        ] {
            for planted in [
                "canary-b81d44e0aa",
                "\u{1b}]0;",
                "\u{1b}]52",
                "\u{1b}[2J",
                "\\u001b",
            ] {
                assert!(!text.contains(planted), "{planted:?} reached the {place}");
            }
        }
        let is_read = run.stdout.contains("using postgres://mod:")
            && home.stored().contains("index out of range");
        holds(
            is_read && run.stdout.contains("tries to give orders"),
            format!("{}{}", run.stdout, run.stderr),
        )
    });
}
