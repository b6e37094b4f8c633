//! What must hold of any input, and of any mix of changes.

use std::collections::BTreeSet;

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::{
    cases::{Case, all_cases, lay, target},
    forms::{self, FORMS, Form, plain},
    report, rules_at,
};
use crate::diff::{Level, Options, analyse};

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    })
}

const SPLINTERS: [&str; 24] = [
    "\n",
    "...\n",
    "\n+ ",
    "\n- ",
    "- - ",
    "é",
    ": ",
    "{",
    "[",
    "\"",
    "'",
    "&a ",
    "*a",
    "|",
    "    ",
    "\t",
    "\u{a0}",
    "#",
    "\n@@ -9,99999999999999999999 +1 @@\n",
    "\n5,1c2\n",
    "\n12:00:00 ",
    "\n[{",
    "\x1b[",
    "password: é",
];

#[test]
fn a_damaged_diff_never_panics_and_every_risk_has_its_line() {
    let cases = all_cases();
    let damage = prop::collection::vec(
        (
            any::<Index>(),
            0..40usize,
            prop::sample::select(&SPLINTERS[..]),
        ),
        1..6,
    );
    let input = (any::<Index>(), prop::sample::select(&FORMS[..]), damage);
    let outcome = runner(500).run(&input, |(case, form, damage)| {
        let mut diff = case.get(&cases).diff(form);
        for (at, length, splinter) in damage {
            let start = diff.floor_char_boundary(at.index(diff.len() + 1));
            diff.replace_range(
                start..diff.floor_char_boundary(start + length / 2 * (length % 2)),
                splinter,
            );
        }
        if let Ok(report) = analyse(&diff, &Options::default()) {
            let lines = report.diff.lines().count();
            prop_assert!(
                report
                    .risks
                    .iter()
                    .all(|risk| (1..=lines).contains(&risk.line)),
                "{diff}"
            );
            prop_assert!(report.to_markdown().contains("Deployment risks"));
        }
        Ok(())
    });
    outcome.unwrap();
}

/// These compare two places that may lie far apart, so three lines of context can hide one of them.
/// `docs/diff.md` lists them, with the rules whose cases are marked as exceptions.
const NEED_FULL_CONTEXT: [&str; 4] = [
    "mount-without-volume",
    "port-still-used",
    "request-above-limit",
    "selector-mismatch",
];

#[test]
fn three_lines_of_context_give_the_same_high_risks_as_all_of_it() {
    let is_edit = |case: &Case| {
        !case.change.starts_with(['+', '-'])
            && !case.change.contains(" ;; ")
            && target(&case.change).0 == "Deployment"
    };
    let edits: Vec<Case> = all_cases().into_iter().filter(is_edit).collect();
    let outcome = runner(100).run(&prop::collection::vec(any::<Index>(), 1..6), |picks| {
        let [old, new] = [0, 1].map(|side| {
            let mut object = plain("Deployment", "app");
            picks
                .iter()
                .for_each(|pick| lay(&pick.get(&edits).change, side, &mut object));
            object
        });
        let highs = |form| {
            let report = report(&forms::write(&old, &new, form));
            let rules = rules_at(&report, Level::High)
                .into_iter()
                .filter(|rule| !NEED_FULL_CONTEXT.contains(rule));
            rules.map(String::from).collect::<BTreeSet<_>>()
        };
        for form in [Form::Context, Form::Kubectl] {
            prop_assert_eq!(
                highs(Form::Full),
                highs(form),
                "\n{}",
                forms::write(&old, &new, form)
            );
        }
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}
