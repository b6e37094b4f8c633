use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;

use super::*;

/// A template, with what the real engine made of it.
#[derive(Deserialize)]
struct Recorded {
    name: String,
    text: String,
    delimiters: Delimiters,
    outcome: String,
    variables: Vec<String>,
    demanded: BTreeSet<String>,
    rendered: Option<String>,
}

fn recorded() -> Vec<Recorded> {
    let lines = include_str!(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/lint/engine.jsonl"
    ))
    .lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn recorded_value(name: &str) -> Value<'static> {
    match name {
        "items" | "xs" | "ys" => {
            Value::List(vec![Value::Text("a".into()), Value::Text("b".into())])
        }
        _ => Value::Text(format!("«{name}»").into()),
    }
}

#[test]
fn agrees_with_the_real_engine_on_outcomes_and_variables() {
    for case in recorded() {
        let name = &case.name;
        let Ok(template) = Template::compile(&case.text, case.delimiters) else {
            assert!(
                ["invalid", "blank", "npe"].contains(&case.outcome.as_str()),
                "{name}"
            );
            continue;
        };
        let allowed: &[Engine] = match case.outcome.as_str() {
            "ok" => &[Engine::Clean, Engine::Damaged],
            "logged" => &[Engine::Damaged],
            "phantom" => &[Engine::Throws],
            _ => &[],
        };
        assert!(allowed.contains(&template.engine()), "{name}");
        assert_eq!(
            Vec::from_iter(template.variables()),
            case.variables,
            "{name}"
        );
        let demanded = template
            .demanded(false)
            .into_iter()
            .map(|name| name.text.to_owned());
        assert_eq!(demanded.collect::<BTreeSet<_>>(), case.demanded, "{name}");
    }
}

#[test]
fn prints_what_the_real_engine_prints() {
    // Our values are text and lists, so the cases that read a property of `user` cannot be fed.
    let cases = recorded()
        .into_iter()
        .filter(|case| !case.variables.contains(&"user".to_owned()));
    for case in cases {
        let Some(expected) = &case.rendered else {
            continue;
        };
        let template = Template::compile(&case.text, case.delimiters).unwrap();
        let values = case
            .variables
            .iter()
            .map(|name| (name.as_str(), recorded_value(name)));
        assert_eq!(
            template.render(values.collect()).as_ref(),
            Some(expected),
            "{}",
            case.name
        );
    }
}

#[test]
fn deep_nesting_is_refused_in_every_form() {
    for unit in ["{if(x)}", "{{", "{x:{y|"] {
        let error = Template::compile(&unit.repeat(5000), Delimiters::BRACES)
            .err()
            .unwrap();
        assert_eq!(error.fault, Fault::TooDeep, "{unit}");
    }
    for (head, unit) in [
        ("{", "("),
        ("{", "["),
        ("{a", ".b"),
        ("{a", ":t()"),
        ("{if(", "!"),
    ] {
        let text = format!("{head}{}", unit.repeat(5000));
        let error = Template::compile(&text, Delimiters::BRACES).err().unwrap();
        assert_eq!(error.fault, Fault::TooDeep, "{unit}");
    }
}

#[test]
fn loops_that_multiply_are_cut_off() {
    let text = format!(
        "{}x{}",
        "{[a,a,a,a,a,a,a,a]:{e|".repeat(12),
        "}}".repeat(12)
    );
    let template = Template::compile(&text, Delimiters::BRACES).unwrap();
    assert_eq!(template.render(vec![("a", Value::Text("a".into()))]), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::with_cases(500) })]

    /// The exceptions are left out: carriage returns, U+FFFF, and lines of only white space.
    #[test]
    fn escaped_text_renders_back_to_itself(text in r#"( {0,2}[a-c{}\\"!<>|é姓$][a-c{}\\"!<>|é姓$ \t]{0,12}\n{0,3}){1,6}"#) {
        let escaped = text.replace('\\', r"\\").replace('{', r"\{");
        let template = Template::compile(&escaped, Delimiters::BRACES).unwrap();
        prop_assert_eq!(template.engine(), Engine::Clean);
        prop_assert_eq!(template.render(Vec::new()), Some(text));
    }
}
