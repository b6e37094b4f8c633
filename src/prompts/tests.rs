use std::fs;

use strum::IntoEnumIterator;

use super::*;
use crate::incident::{ActionType, Category};
use crate::lint::Verdict;

const LAB: Environment = Environment {
    cluster: "lab",
    scope: &[],
    protected: &[],
};

fn shipped() -> Prompts {
    Prompts::load(None, &Llm::default())
}

fn overriding(name: &str, content: impl AsRef<[u8]>) -> Prompts {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("runbooks")).unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    Prompts::load(Some(folder.path()), &Llm::default())
}

#[test]
fn our_prompts_lint_ok_against_the_variables_that_we_feed() {
    for report in shipped().lint_reports() {
        assert_eq!(report.verdict, Verdict::Ok, "{}", report.diagnostics());
    }
}

#[test]
fn every_slot_in_the_table_is_really_filled() {
    let prompts = shipped();
    let mut told = prompts.planning(&LAB);
    for kind in IncidentKind::iter().map(Some).chain([None]) {
        let system = prompts.investigation(&LAB, kind, 17);
        assert!(
            system.contains("17 more tool calls") && system.contains("# Runbook"),
            "{kind:?}"
        );
        assert!(
            system.len() < 4500,
            "{kind:?} is too long for a small window"
        );
        told += &system;
    }
    for variable in prompts
        .lint_reports()
        .iter()
        .flat_map(|report| &report.variables)
    {
        assert!(!told.contains(&format!("{{{variable}}}")), "{variable}");
    }
    assert!(told.contains("Cluster: \"lab\"\n- Namespaces in scope: all"));
    assert!(ActionType::iter().all(|kind| told.contains(&format!("- {kind}("))));
    assert!(Category::iter().all(|category| told.contains(&format!("- {category}:"))));
}

#[test]
fn an_override_is_used_however_it_was_saved() {
    let plain = overriding("runbooks/OOMKilled.md", "Ask the heap team.\nThen wait.\n");
    let saved = overriding(
        "runbooks/oomkilled.MD",
        "\u{feff}Ask the heap team.\r\nThen wait.\r\n",
    );
    assert!(
        saved
            .investigation(&LAB, Some(IncidentKind::OomKilled), 1)
            .ends_with("heap team.\nThen wait.")
    );
    assert_eq!(saved.hash(), plain.hash());
    assert_ne!(saved.hash(), shipped().hash());
}

#[test]
fn a_faulty_override_is_refused_and_the_shipped_prompt_stands() {
    let huge = "a ".repeat(200_000);
    for (name, content, why) in [
        ("1-role.md", "You serve {tenant}.", "tenant"),
        ("1-role.md", "Reply with {\"ok\": true}", "BLOCK"),
        ("1-role.md", "", "BLOCK"),
        ("1-role.md", huge.as_str(), "256 KiB"),
        ("1-roles.md", "You help.", "Did you mean 1-role.md?"),
    ] {
        let prompts = overriding(name, content);
        assert!(
            prompts.warnings().concat().contains(why),
            "{why}: {:?}",
            prompts.warnings()
        );
        assert_eq!(prompts.hash(), shipped().hash());
    }
}

#[test]
fn the_operators_words_are_used_without_their_secrets() {
    let settings = Llm {
        notes: Some("The database is postgres://app:hunter2-canary@db/app".into()),
        owners: [("shop".to_owned(), "the web team".to_owned())].into(),
        stall_nudge: Some("Use {a} tool".into()),
        ..Llm::default()
    };
    let prompts = Prompts::load(None, &settings);
    let system = prompts.investigation(&LAB, None, 1);
    assert!(system.contains("The database is") && !system.contains("hunter2-canary"));
    assert!(system.contains(r#""shop" belongs to "the web team""#));
    assert_eq!(prompts.render("stall-nudge", &[]), "Use {a} tool");
    assert_ne!(prompts.hash(), shipped().hash());
}
