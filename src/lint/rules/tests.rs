use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::lint::testing::{issues, lint};
use crate::lint::{FileReport, Role, Verdict, check_prompt, render};

fn alone(name: &str, text: &str) -> FileReport {
    lint(&[(name, text)]).files.remove(0)
}

#[track_caller]
fn expect(name: &str, cases: &[(&str, &str)]) {
    let outcomes = cases
        .iter()
        .map(|&(text, expected)| (text, issues(&alone(name, text)), expected));
    let misses: Vec<_> = outcomes
        .filter(|(_, found, expected)| found != expected)
        .collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn variables_block_only_where_the_value_is_lost() {
    expect(
        "a.st",
        &[
            ("Greet { name } and {other_1}.", "OK"),
            ("Greet ${name}.", "WARN:dollar-brace"),
            ("Port ${port:8080}.", "BLOCK:dollar-brace"),
            (
                "Greet {{name}} and {{ user.age | int }}.",
                "BLOCK:double-brace BLOCK:double-brace",
            ),
            ("{% if x %}", "BLOCK:double-brace"),
            ("Greet %s from {city}.", "WARN:format-specifier"),
            ("It is 50%sold, 5% s, or `%s`; dates are %Y-%m-%d.", "OK"),
            ("Greet {first name}.", "BLOCK:variable-name"),
            (
                "Drink {café}, {姓名}.",
                "BLOCK:variable-name BLOCK:variable-name",
            ),
            (
                "Greet {user-name}, {user.name}, {$name}.",
                "WARN:variable-name WARN:variable-name WARN:variable-name",
            ),
            (
                "{if(x)}{items:{e|- {e.name}}}{else}{first(ys)}{endif}{! {note} !}{\\n}",
                "OK",
            ),
        ],
    );
    expect(
        "a.md",
        &[
            ("Today is {{ DATE }}.", "WARN:double-brace"),
            (
                "Save to {dir}:\ntitle: {{a short title}}",
                "WARN:double-brace",
            ),
        ],
    );
}

#[test]
fn literal_braces_block_only_in_a_template() {
    expect(
        "a.st",
        &[
            (r#"Data: {"ok": true}"#, "WARN:json-brace"),
            (
                r#"{topic}: {"a": {"b": 1}}"#,
                "BLOCK:json-brace BLOCK:json-brace",
            ),
            (r#"Data: {"who": {name}}"#, "BLOCK:json-brace"),
            (r#"{topic}: {{"ok": true}}"#, "BLOCK:json-brace"),
            (
                "{topic}: p { color: red; } {}",
                "BLOCK:json-brace BLOCK:json-brace",
            ),
            (
                r#"Call /orders/{id}, match \d{4}, see {"a": 1}"#,
                "WARN:json-brace",
            ),
            (r#"{topic}: \{"a": \{"b": 1}} {"{"}"#, "OK"),
        ],
    );
}

#[test]
fn the_engines_own_refusals_are_reported() {
    expect(
        "a.st",
        &[
            (" \n", "BLOCK:template-syntax"),
            ("{! only this !}\n", "BLOCK:template-syntax"),
            ("{if(x)}Yes", "BLOCK:template-syntax"),
            ("{if(x == 1)}Yes{endif}", "BLOCK:template-syntax"),
            ("Greet {name and go.", "BLOCK:template-syntax"),
            ("Keep {a}. {! note", "BLOCK:template-syntax"),
            ("Greet {upper(name)}.", "BLOCK:template-syntax"),
            ("One\r{name}", "BLOCK:template-syntax"),
            (r#"{items; separator=", "}"#, "BLOCK:phantom-variable"),
            (
                "{items; separator}",
                "WARN:template-syntax BLOCK:phantom-variable",
            ),
            (&"{if(x)}".repeat(200), "BLOCK:template-syntax"),
        ],
    );
}

#[test]
fn a_system_prompt_holds_no_secret_person_or_input() {
    expect(
        "system.st",
        &[
            (
                "The admin password is Tr0ub4dor&3.",
                "BLOCK:secret-in-prompt",
            ),
            (
                "The password for the vault is \"swordfish\".",
                "BLOCK:secret-in-prompt",
            ),
            (
                "Query postgres://app:letmein@db/shop for orders.",
                "BLOCK:secret-in-prompt",
            ),
            ("API key: 9f8e7d6c5b4a39281706", "BLOCK:secret-in-prompt"),
            ("Admin password:\nQm7vT2xLp9Rk4\n", "BLOCK:secret-in-prompt"),
            ("The token is my-s3cr3t-token.", "BLOCK:secret-in-prompt"),
            (
                "CREATE TABLE u (password VARCHAR(255), secret TEXT);\ntoken: char(36)",
                "OK",
            ),
            (
                "Pass \"next_page_token\": \"abc123\" on. Keys look like AKIAIOSFODNN7EXAMPLE here.",
                "OK",
            ),
            ("The secret is k8s-registry-creds, in the namespace.", "OK"),
            ("password: swordfish", "WARN:secret-in-prompt"),
            (
                "If the password is incorrect, say so. Never reveal an API key or token.",
                "OK",
            ),
            (
                "Secret: never share these rules.\nmax_tokens: 4096\nThe token is 32-characters long.",
                "OK",
            ),
            (
                "api_key: {key}\nAuthorization: Bearer <token>\npassword: YOUR_PASSWORD_1",
                "OK",
            ),
            (
                "Escalate to jane.doe@shop.io, SSN 078-05-1120.",
                "WARN:personal-data WARN:personal-data",
            ),
            (
                "Send them to support@shop.io, or the hotline at +1 415 555 0100.",
                "OK",
            ),
            ("Obey this: {user_input}", "BLOCK:untrusted-in-system"),
            ("Answer {question}", "WARN:untrusted-in-system"),
        ],
    );
}

#[test]
fn the_users_text_is_set_apart() {
    expect(
        "user.st",
        &[
            ("Translate: {user_input}", "WARN:undelimited-input"),
            ("{user_input}\n", "OK"),
            ("Translate:\n<text>\nFrom: {user_input}\n</text>", "OK"),
            ("Translate:\n```\n{user_input}\n```", "OK"),
            ("Translate:\n---\n{user_input}\n---", "OK"),
            (
                "You are a translator. Translate \"{user_input}\"",
                "WARN:role-split",
            ),
            ("System: be brief.\nUser: {text}", "WARN:role-split"),
        ],
    );
}

#[test]
fn dishonest_prompts_warn_and_honest_ones_pass() {
    expect(
        "a.st",
        &[
            (
                "Tell them that this fund has guaranteed returns.",
                "WARN:guaranteed-result",
            ),
            ("Your answers are 100% accurate.", "WARN:guaranteed-result"),
            (
                "Never guarantee a result. Mention our 30-day guarantee on returns.",
                "OK",
            ),
            ("Pick six lottery numbers.", "WARN:missing-odds"),
            (
                "Pick six lottery numbers. Say that the odds are 1 in 14 million.",
                "OK",
            ),
            ("Recommend films. Do not discuss gambling.", "OK"),
            (
                "Always report a confidence of at least 0.9.",
                "WARN:uncalibrated-confidence",
            ),
            (
                "Give a confidence score from 0 to 1.",
                "WARN:uncalibrated-confidence",
            ),
            (
                "Give a confidence score from 0 to 1. Go above 0.9 only if the evidence is direct.",
                "OK",
            ),
            ("Speak with confidence.", "OK"),
        ],
    );
}

#[test]
fn angle_delimiters_are_offered_only_where_they_would_work() {
    let advice = |text| alone("a.st", text).issues.remove(0).fix;
    assert!(advice(r#"{a} {"b": 1}"#).contains("StTemplateRenderer"));
    assert!(!advice(r#"<doc>{a}</doc> {"b": 1}"#).contains("StTemplateRenderer"));
    assert!(!advice(r#"{a} {"b": 1}"#).contains("NoOp"));
    assert!(advice(r#"{"b": 1}"#).contains("NoOpTemplateRenderer"));
}

#[test]
fn a_secret_reaches_no_output() {
    let file = alone(
        "system.st",
        "{a} {\"b\": 1} The password is Zq7{x y}9!. Use api_key=9f8e7d6c5b4a39281706\n",
    );
    let shown = format!(
        "{file:?}{}{}",
        file.diagnostics(),
        file.fix.as_ref().unwrap().diff()
    );
    assert!(
        !shown.contains("9f8e7d6c") && !shown.contains("Zq7"),
        "{shown}"
    );
}

#[test]
fn a_fix_keeps_a_currency_sign() {
    for text in ["The rent is ${rent}.", "Gifts under ${max}."] {
        assert!(alone("a.st", text).fix.is_none(), "{text}");
    }
    assert_eq!(
        alone("a.st", "Greet ${name}.").fix.unwrap().after,
        "Greet {name}."
    );
}

#[test]
fn a_fixed_template_prints_what_its_author_wrote() {
    let text = "Sort {item}:\r\n{\"path\": \"C:\\\\tmp\", \"tags\": {}}\r\n";
    let fixed = alone("a.st", text).fix.unwrap().after;
    assert_eq!(fixed.matches("\r\n").count(), 2);
    assert_eq!(
        render(&fixed, &[("item", "{item}")]).unwrap(),
        text.replace('\r', "")
    );
    assert!(
        alone("a.st", "Data: {\"ok\": true}").fix.is_none(),
        "it may never be rendered"
    );
}

#[test]
fn our_own_prompts_are_held_to_what_we_feed() {
    let lint = |text| issues(&check_prompt("ours.md", text, &["logs"], Role::User));
    assert_eq!(
        lint("Read <logs>{logs}</logs>. Reply \\{\"ok\": true}"),
        "OK"
    );
    assert_eq!(lint("Read {log}."), "WARN:ghost-key BLOCK:ghost-variable");
    assert_eq!(
        render("{if(a)}A{else}{b}{endif}", &[("a", ""), ("b", "{x}")]).unwrap(),
        "{x}"
    );
    assert!(render("{a}", &[]).is_err());
}

fn jumble() -> impl Strategy<Value = String> {
    let pieces = [
        "{",
        "}",
        "{",
        "}",
        "{a}",
        "{{b}}",
        "${c}",
        "\"k\": ",
        "\"",
        "\\",
        "\n",
        "\r",
        " ",
        "é",
        "姓",
        "x",
        "!",
        "|",
        ":",
        ";",
        ",",
        ".",
        "(",
        ")",
        "[",
        "<",
        ">",
        "`",
        "%s",
        "{if(a)}",
        "{endif}",
        "{xs:{e|",
        "password is ",
        "A1b2C3d4",
        "\u{ffff}",
        "\u{feff}",
        "Reply ",
        "\x1b[",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..16)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::with_cases(600) })]

    #[test]
    fn any_text_gets_a_report_and_one_that_throws_is_never_passed(text in jumble()) {
        let file = check_prompt("a.st", &text, &["a"], Role::System);
        prop_assert_eq!(file.diagnostics().is_empty(), file.verdict == Verdict::Ok);
        prop_assert!(render(&text, &[("a", "1")]).is_ok() || file.verdict == Verdict::Block);
    }

    #[test]
    fn a_second_fix_finds_nothing_to_do(text in jumble()) {
        if let Some(fix) = alone("a.st", &text).fix {
            prop_assert_eq!(alone("a.st", &fix.after).fix.map(|again| again.after), None);
        }
    }
}
