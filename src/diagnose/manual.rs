//! Generates `docs/causes.md` from the registry.

use std::collections::BTreeSet;

use super::causes::{self, GROUPS};

const INTRODUCTION: &str = "# Causes

Everything that [diagnosis](diagnosis.md) can name with no model. The id is the `cause` in an incident's JSON.

This page is generated from `src/diagnose/causes`. To bring it up to date, run `INSTA_UPDATE=always cargo test --lib manual`.
";

fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (title, causes) in GROUPS {
        let rows: BTreeSet<_> = causes
            .iter()
            .map(|cause| format!("| `{}` | {} |\n", cause.id, cause.about))
            .collect();
        page += &format!("\n## {title}\n\n| Cause | Finds |\n|---|---|\n");
        page.extend(rows);
    }
    page
}

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/causes.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page(),
        "run `INSTA_UPDATE=always cargo test --lib manual`"
    );
}

#[test]
fn no_two_causes_share_an_id() {
    let ids: BTreeSet<_> = causes::all().map(|cause| cause.id).collect();
    assert_eq!(ids.len(), causes::all().count());
}
