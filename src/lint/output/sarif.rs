//! SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::lint::{FileReport, Issue, Report, Rule, Verdict};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

impl Report {
    pub fn to_sarif(&self) -> Value {
        let results = self
            .files
            .iter()
            .flat_map(|file| file.issues.iter().map(move |issue| result(file, issue)));
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": env!("CARGO_PKG_NAME"),
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": Rule::iter().map(descriptor).collect::<Vec<_>>(),
                }},
                "columnKind": "unicodeCodePoints",
                "results": results.collect::<Vec<_>>(),
            }],
        })
    }
}

fn descriptor(rule: Rule) -> Value {
    let about = rule.about();
    json!({
        "id": rule,
        "shortDescription": {"text": about.summary},
        "fullDescription": {"text": about.explanation},
        "help": {"text": about.fix},
    })
}

fn result(file: &FileReport, issue: &Issue) -> Value {
    let scheme = if file.path.starts_with('/') {
        "file://"
    } else {
        ""
    };
    json!({
        "ruleId": issue.rule,
        "ruleIndex": issue.rule as usize,
        "level": if issue.severity == Verdict::Block { "error" } else { "warning" },
        "message": {"text": format!("{}. {}", issue.message, issue.fix)},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&file.path, NOT_IN_PATH))},
            "region": {"startLine": issue.line, "startColumn": issue.column, "endColumn": issue.column + issue.width},
        }}],
    })
}
