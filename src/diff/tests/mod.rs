//! Data in, report out. The cases are under `tests/fixtures/diff`.

mod cases;
mod forms;
mod input;
mod properties;
mod secrets;

use std::path::PathBuf;

use super::{Level, Options, Report, analyse};

fn fixtures(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/diff")
        .join(path)
}

fn fixture(path: &str) -> String {
    std::fs::read_to_string(fixtures(path)).unwrap()
}

#[track_caller]
fn report(diff: &str) -> Report {
    analyse(diff, &Options::default()).unwrap_or_else(|error| panic!("{error}\n{diff}"))
}

fn rules_at(report: &Report, least: Level) -> Vec<&str> {
    report
        .risks
        .iter()
        .filter(|risk| risk.level >= least)
        .map(|risk| risk.rule.as_str())
        .collect()
}

#[test]
fn every_labelled_diff_gets_its_level() {
    for row in fixture("cases/expected.tsv").lines().skip(1) {
        let [file, level, categories, resource, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let report = report(&fixture(&format!("cases/{file}")));
        assert!(report.complete, "{file}: {:?}", report.problems);
        assert!(
            !report.diff.contains("LEAK") && !report.to_text(false).contains("LEAK"),
            "{file}: {}",
            report.diff
        );
        match level {
            "none" => assert_eq!(report.risks, [], "{file}"),
            "low" => assert!(
                report.worst() <= Some(Level::Low),
                "{file}: {:#?}",
                report.risks
            ),
            _ => {
                assert_eq!(
                    report.worst().map(|worst| worst.to_string()).as_deref(),
                    Some(level),
                    "{file}: {:#?}",
                    report.risks
                );
                let is_it = |risk: &super::Risk| {
                    Some(risk.level) == report.worst()
                        && risk.resource == resource
                        && categories.contains(&risk.category.to_string())
                };
                assert!(
                    report.risks.iter().any(is_it),
                    "{file}: {:#?}",
                    report.risks
                );
            }
        }
    }
}

#[test]
fn the_demo_says_what_changes_and_points_at_each_line() {
    let report = super::Source::demo().analyse(&Options::default()).unwrap();
    insta::assert_snapshot!("text", report.to_text(false));
    insta::assert_snapshot!("markdown", report.to_markdown());
}
