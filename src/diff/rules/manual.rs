//! Generates `docs/diff-rules.md` from the catalogue.

use strum::IntoEnumIterator;

use super::{CATALOGUE, Category};

const INTRODUCTION: &str = "# Diff rules

The rules behind the [diff risk report](diff.md). A rule fires on a transition, never on a state that both sides share.
A removal is low when the object is a hook, or is marked `helm.sh/resource-policy: keep` (for Helm) or `Prune=false` (for Argo CD).
The levels are model-labelled.

This page is generated from `src/diff/rules`. To bring it up to date, run `INSTA_UPDATE=always cargo test --lib manual`.
";

fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for category in Category::iter() {
        page += &format!("\n## {category}\n\n| Rule | Level | Fires when |\n|---|---|---|\n");
        let rules = CATALOGUE
            .iter()
            .filter(|(own, _)| *own == category)
            .flat_map(|(_, rules)| *rules);
        page.extend(
            rules.map(|rule| format!("| `{}` | {} | {} |\n", rule.name, rule.level, rule.about)),
        );
    }
    page
}

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/diff-rules.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page(),
        "run `INSTA_UPDATE=always cargo test --lib manual`"
    );
}
