//! What `--explain` prints, which is also the manual's page of rules.

use crate::lint::Rule;

impl Rule {
    pub fn to_markdown(self) -> String {
        let about = self.about();
        format!(
            "## {self}\n\n{}.\n\n{}\n\nFix: {}\n",
            about.summary, about.explanation, about.fix
        )
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    const INTRODUCTION: &str = "# Prompt lint rules\n\n\
        `watchstand lint --explain RULE` prints each of these. [Prompt lint](lint.md) says how to turn one off.\n\
        This page is generated from `src/lint/rules`: run `INSTA_UPDATE=always cargo test --lib manual` after changing a rule.\n\n";

    #[test]
    fn the_manual_lists_the_rules_as_the_code_has_them() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/lint-rules.md");
        let sections: Vec<_> = Rule::iter().map(Rule::to_markdown).collect();
        let page = INTRODUCTION.to_owned() + &sections.join("\n");
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(path, &page).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == page,
            "docs/lint-rules.md is stale; run this test with INSTA_UPDATE=always"
        );
    }
}
