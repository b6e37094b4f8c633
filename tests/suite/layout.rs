//! Rules about the source itself, such as that a module imports only from the rows above its own.

use regex::Regex;

use crate::support::repository;

const ROWS: &[&[&str]] = &[
    &["json", "wording"],
    &["text"],
    &["logs"],
    &["k8s"],
    &["actions"],
    &["incident"],
    &["policy", "diff", "lint"],
    &["config"],
    &["cluster", "llm", "prompts", "store"],
    &["telemetry"],
    &["graph", "history"],
    &["symptoms"],
    &["tools"],
    &["diagnose", "remedy"],
    &["investigate", "review", "handover", "notify", "team"],
    &["engine"],
    &["console", "eval", "mcp"],
    &["cli"],
];

fn row(module: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&module))
}

/// Each file in a module's folder: the module, the path and the source.
fn sources() -> Vec<(String, String, String)> {
    let root = repository("src");
    let files = ignore::Walk::new(&root)
        .flatten()
        .filter(|file| file.depth() > 1 && file.path().extension().is_some_and(|it| it == "rs"));
    files
        .map(|file| {
            let path = file
                .path()
                .strip_prefix(&root)
                .unwrap()
                .display()
                .to_string();
            (
                path.split('/').next().unwrap().to_owned(),
                path,
                std::fs::read_to_string(file.path()).unwrap(),
            )
        })
        .collect()
}

fn imports(source: &str) -> Vec<String> {
    let reference = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*);)").unwrap();
    let first_segment = Regex::new(r"(?:^|[\s,])(\w+)").unwrap();
    let mut modules = Vec::new();
    for found in reference.captures_iter(source) {
        modules.extend(found.get(1).map(|name| name.as_str().to_owned()));
        let group = found.get(2).map_or("", |group| group.as_str());
        modules.extend(
            first_segment
                .captures_iter(group)
                .map(|name| name[1].to_owned()),
        );
    }
    modules
}

#[test]
fn imports_go_only_upwards() {
    assert_eq!(
        imports("use crate::{diff, lint::Report};\ncrate::text::clean()"),
        ["diff", "lint", "text"]
    );
    let mut wrong = Vec::new();
    for (module, path, source) in sources() {
        let own = row(&module).unwrap_or_else(|| panic!("give `{module}` a row"));
        let is_wrong =
            |import: &String| *import != module && row(import).is_some_and(|row| row >= own);
        wrong.extend(
            imports(&source)
                .into_iter()
                .filter(is_wrong)
                .map(|import| format!("{path} imports {import}")),
        );
    }
    assert_eq!(wrong, Vec::<String>::new());
}

#[test]
fn only_remedy_and_the_teams_board_take_the_write_channel() {
    let takers = sources()
        .into_iter()
        .filter(|(module, _, source)| module != "cluster" && source.contains(".write_channel()"));
    let mut modules: Vec<_> = takers.map(|(module, ..)| module).collect();
    modules.sort();
    modules.dedup();
    assert_eq!(modules, ["remedy", "team"]);
}

/// They are compiled on first use, so a slip in a rare rule would otherwise first show in an incident.
#[test]
fn every_pattern_in_a_rule_compiles() {
    let literal = r##"r#"(?s:(.*?))"#|r"([^"]*)""##;
    let call = format!(r"pattern!\(\s*(?:concat!\(|[A-Z_]+,)?((?:\s|,|//.*\n|{literal})+)");
    let (call, literal) = (Regex::new(&call).unwrap(), Regex::new(literal).unwrap());
    let mut checked = 0;
    for (module, path, source) in sources() {
        let calls: Vec<_> = call.captures_iter(&source).collect();
        assert_eq!(calls.len(), source.matches("pattern!(").count(), "{path}");
        for call in calls {
            let pieces = literal.captures_iter(&call[1]);
            let pattern: String = pieces
                .map(|piece| piece.get(1).or(piece.get(2)).unwrap().as_str())
                .collect();
            let fault = match module.as_str() {
                "lint" => regex::bytes::Regex::new(&format!("(?i-u){pattern}")).err(),
                _ => Regex::new(&pattern).err(),
            };
            assert!(!pattern.is_empty() && fault.is_none(), "{path}: {fault:?}");
            checked += 1;
        }
    }
    assert!(checked > 100);
}
