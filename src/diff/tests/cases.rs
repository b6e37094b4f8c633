//! Runs `tests/fixtures/diff/rules`, whose README gives the notation.

use serde_json::Value;

use super::{
    fixture,
    forms::{self, FORMS, Form, merge, plain},
    report,
};
use crate::diff::{Level, rules};

const FILES: [&str; 7] = [
    "data-loss",
    "security",
    "breaking-change",
    "downtime",
    "performance",
    "best-practice",
    "noise",
];

pub struct Case {
    pub line: String,
    pub rule: String,
    pub level: String,
    pub exceptions: Vec<String>,
    pub change: String,
}

pub fn cases(file: &str) -> Vec<Case> {
    let case = |line: &str| {
        let mut words = line.split(' ').map(String::from).peekable();
        let (rule, level) = (words.next().unwrap(), words.next().unwrap());
        let exceptions =
            std::iter::from_fn(|| words.next_if(|word| word.starts_with('!'))).collect();
        Case {
            line: line.into(),
            rule,
            level,
            exceptions,
            change: words.collect::<Vec<_>>().join(" "),
        }
    };
    fixture(&format!("rules/{file}.txt"))
        .lines()
        .map(case)
        .collect()
}

pub fn all_cases() -> Vec<Case> {
    FILES.into_iter().flat_map(cases).collect()
}

impl Case {
    pub fn holds_in(&self, form: Form) -> bool {
        let marks = [format!("!{form:?}").to_lowercase(), "!gaps".into()];
        form == Form::Full
            || !self.change.starts_with("raw ")
                && !self.exceptions.iter().any(|mark| marks.contains(mark))
    }

    pub fn diff(&self, form: Form) -> String {
        match self.change.strip_prefix("raw ") {
            Some(text) => text.replace("\\n", "\n"),
            None => self
                .change
                .split(" ;; ")
                .map(sides)
                .map(|[old, new]| forms::write(&old, &new, form))
                .collect(),
        }
    }
}

/// The kind that a case's object has, its name, and where its YAML is laid.
pub fn target(object: &str) -> (&str, &str, &'static str) {
    let head = object
        .split(' ')
        .next()
        .unwrap()
        .trim_start_matches(['+', '-']);
    match head.split_once('/').unwrap_or((head, "app")) {
        ("PodSpec", name) => ("Deployment", name, "/spec/template/spec"),
        ("Container", name) => ("Deployment", name, "/spec/template/spec/containers/0"),
        (kind, name) => (kind, name, ""),
    }
}

/// Lays side 0, the old, or side 1 of a case's object over `base`.
pub fn lay(object: &str, side: usize, base: &mut Value) {
    let choose = |(index, part): (usize, &str)| {
        if index % 2 == 1 {
            part.split('|').nth(side).unwrap()
        } else {
            part
        }
        .to_owned()
    };
    let yaml: String = object
        .split_once(' ')
        .unwrap()
        .1
        .split(['«', '»'])
        .enumerate()
        .map(choose)
        .collect();
    let options = serde_saphyr::options! { strict_booleans: true };
    let overlay = serde_saphyr::from_str_with_options(&yaml, options)
        .unwrap_or_else(|error| panic!("{object}: {error}"));
    merge(base.pointer_mut(target(object).2).unwrap(), overlay);
}

fn sides(object: &str) -> [Value; 2] {
    let (kind, name, _) = target(object);
    [(0, '+'), (1, '-')].map(|(side, absent)| {
        let mut value = plain(kind, name);
        lay(object, side, &mut value);
        if object.starts_with(absent) {
            Value::Null
        } else {
            value
        }
    })
}

#[test]
fn every_case_gets_its_level_in_every_form() {
    let mut failures = Vec::new();
    for (file, case) in FILES
        .into_iter()
        .flat_map(|file| cases(file).into_iter().map(move |case| (file, case)))
    {
        for form in FORMS.into_iter().filter(|form| case.holds_in(*form)) {
            let diff = case.diff(form);
            assert!(!diff.is_empty(), "nothing changes in {}", case.line);
            let report = report(&diff);
            let own = || {
                report.risks.iter().filter(|risk| {
                    risk.rule == case.rule || case.rule == "noise" && risk.level > Level::Low
                })
            };
            let level = own()
                .map(|risk| risk.level)
                .max()
                .map_or("quiet".into(), |level| level.to_string());
            let is_read = report.complete || case.change.starts_with("raw ");
            let shown = report.to_text(false);
            let leaks = report.diff.contains("LEAK")
                || shown.contains("LEAK")
                || shown.contains("<REDACTED>");
            if level != case.level
                || !is_read
                || leaks
                || own().any(|risk| risk.category.to_string() != file)
            {
                failures.push(format!(
                    "{form:?} gave {level}: {}\n{}{shown}",
                    case.line, report.diff
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_rule_has_a_case_that_fires_and_one_that_does_not() {
    let cases = all_cases();
    for rule in rules::names() {
        for is_quiet in [true, false] {
            assert!(
                cases
                    .iter()
                    .any(|case| case.rule == rule && (case.level == "quiet") == is_quiet),
                "{rule}"
            );
        }
    }
    assert!(
        cases
            .iter()
            .all(|case| case.rule == "noise" || rules::names().any(|rule| rule == case.rule))
    );
}
