use include_dir::{Dir, include_dir};

use crate::lint::testing::{issues, lint};

/// Each file holds cases: `=== title`, then `--- file name` sections, then `--- expect`.
static CASES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tests/fixtures/lint/call-sites");

fn outcome(files: &[(&str, &str)]) -> Vec<String> {
    let report = lint(files);
    let line = |file: &crate::lint::FileReport| {
        format!(
            "{} {} {}",
            file.path.rsplit('/').next().unwrap(),
            file.route,
            issues(file)
        )
    };
    report.files.iter().map(line).collect()
}

#[test]
fn every_style_of_call_site_is_traced() {
    let cases = CASES
        .files()
        .flat_map(|file| file.contents_utf8().unwrap().split("=== ").skip(1));
    let (mut checked, mut misses) = (0, Vec::new());
    for case in cases {
        let (sections, expected) = case.split_once("--- expect\n").unwrap();
        let (title, sections) = sections.split_once("\n--- ").unwrap();
        let files: Vec<_> = sections
            .split("\n--- ")
            .map(|section| section.split_once('\n').unwrap())
            .collect();
        let found = outcome(&files).join("\n");
        if found != expected.trim() {
            misses.push(format!("=== {title}\n{found}\n--- expected\n{expected}"));
        }
        checked += 1;
    }
    assert!(checked > 0 && misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn code_that_nests_or_multiplies_without_end_gets_an_answer() {
    let doubling: String = (0..24)
        .map(|n| {
            format!(
                "String m{n}(String s) {{ return m{0}(s + s) + m{0}(s); }}",
                n + 1
            )
        })
        .collect();
    let nested = format!("int x = {}1{};", "(".repeat(5000), ")".repeat(5000));
    let cyclic = "static String A = Big.B; static String B = Big.A; Big big = new Big(); Big() { this(); } void f() { f(); big.big.f(); g(this::f); }";
    for (body, expected) in [
        (doubling.as_str(), vec![]),
        (&nested, vec!["Big.java unknown WARN:unparsed-java"]),
        (cyclic, vec![]),
    ] {
        assert_eq!(
            outcome(&[(
                "Big.java",
                &format!("class Big extends Big {{ ChatClient chat; {body} }}")
            )]),
            expected
        );
    }
}
