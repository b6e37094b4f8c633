//! SARIF 2.1.0, for code scanning.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use strum::IntoEnumIterator;

use crate::lint::{FileReport, Issue, Report, Rule, Verdict};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

impl Report {
    pub fn to_sarif(&self) -> Value {
        let results = self.files.iter().flat_map(results);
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
        "shortDescription": message(about.summary),
        "fullDescription": message(about.explanation),
        "help": message(about.fix),
    })
}

/// In SARIF a single brace marks a placeholder.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

/// A fingerprint leaves out every number, so that it outlasts lines that move.
fn results(file: &FileReport) -> impl Iterator<Item = Value> {
    let mut seen = HashMap::new();
    file.issues.iter().map(move |issue| {
        let words = issue.message.replace(|c: char| c.is_ascii_digit(), "");
        let hash = Sha256::digest(format!("{}\n{}\n{words}", issue.rule, file.path));
        let occurrence = seen
            .entry(hash)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        result(file, issue, &format!("{hash:.16x}:{occurrence}"))
    })
}

fn result(file: &FileReport, issue: &Issue, fingerprint: &str) -> Value {
    let scheme = if file.path.starts_with('/') {
        "file://"
    } else {
        ""
    };
    json!({
        "ruleId": issue.rule,
        "ruleIndex": issue.rule as usize,
        "level": if issue.severity == Verdict::Block { "error" } else { "warning" },
        "message": message(&format!("{}. {}", issue.message, issue.fix)),
        "partialFingerprints": {"watchstand/v1": fingerprint},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(&file.path, NOT_IN_PATH))},
            "region": {"startLine": issue.line, "startColumn": issue.column, "endColumn": issue.column + issue.width},
        }}],
    })
}
