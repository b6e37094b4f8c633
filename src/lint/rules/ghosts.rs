//! Slots that nothing feeds, and keys that have no slot.

use std::collections::BTreeSet;

use super::pattern::{before, slice};
use super::subject::{Finding, Subject, quote};
use super::survey::{Look, Slot};
use super::{About, Home, Rule};
use crate::lint::{Delimiters, Role, Route, Verdict};
use crate::wording;

pub const GHOST_VARIABLE: About = About {
    summary: "A slot gets no value",
    explanation: "A rendered template throws when a slot is not fed. A `ChatClient` role with no params is not rendered at all, so the model gets \
        the slot's name instead. A slot hidden by a backslash, or written with the wrong delimiters, never gets its value either. All are a \
        BLOCK. `.entity(..)` does not feed `{format}`, and neither advisor params nor the tool context feed anything. It is a WARN where \
        validation is turned off, or the slot may be meant as text: a string in the code that is never rendered, with no variable of that name at hand.",
    fix: "Feed the variable where the prompt is used, or remove the slot.",
};

pub const GHOST_KEY: About = About {
    summary: "The code feeds a key that has no slot",
    explanation: "The engine ignores surplus keys without a word, so the model never sees the value (WARN). Most often the slot was renamed or deleted.",
    fix: "Add the slot, or stop feeding the key.",
};

pub const UNTRACED_FEEDER: About = About {
    summary: "No code was found that feeds these slots",
    explanation: "The project's code was scanned, and it does not load this file, or builds the path or the variables in a way that cannot be \
        followed. The slots may be fed or not; the lint does not guess (WARN).",
    fix: "Load the file by a constant path and feed it constant keys, or delete it if it is unused.",
};

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let usage = subject.usage;
    let mut names = BTreeSet::new();
    let mut slots: Vec<_> = subject.survey.slots.iter().collect();
    slots.sort_by_key(|slot| slot.look != Look::Plain);
    slots.retain(|slot| names.insert(slot.name));
    let unfed = slots
        .iter()
        .copied()
        .filter(|slot| !subject.feeds(slot.name))
        .take(200);
    match usage.route {
        Route::Rendered if !usage.open => {
            findings.extend(unfed.map(|slot| unfed_slot(subject, slot)))
        }
        Route::NotRendered if !usage.doubtful => findings.extend(
            slots
                .iter()
                .take(200)
                .filter_map(|slot| unrendered_slot(subject, slot)),
        ),
        _ if subject.home == Home::Alone => {}
        _ => findings.extend(untraced(
            subject,
            unfed.filter(|slot| slot.look != Look::Incidental).collect(),
        )),
    }
    if usage.route == Route::Rendered && !usage.doubtful {
        let demanded = subject
            .compiled
            .iter()
            .flat_map(|template| template.demanded(true));
        names.extend(demanded.map(|name| name.text));
        names.extend(subject.survey.oddities.iter().map(|oddity| oddity.inside));
        let surplus = usage
            .fed
            .keys()
            .filter(|key| !names.contains(key.as_str()) && !key.contains('.'));
        findings.extend(
            surplus
                .filter_map(|key| hidden_slot(subject, key).or_else(|| surplus_key(subject, key))),
        );
    }
}

fn unfed_slot(subject: &Subject<'_>, slot: &Slot<'_>) -> Finding {
    let Subject { usage, caller, .. } = subject;
    let effect = if usage.renderer.strict {
        "the render throws"
    } else {
        "it prints nothing"
    };
    let message = format!("{caller} does not feed {}, so {effect}", quote(slot.name));
    let finding = Finding::new(
        Rule::GhostVariable,
        subject.block_if(usage.renderer.strict),
        slot.span.clone(),
        message,
    );
    let spare = usage
        .fed
        .keys()
        .map(String::as_str)
        .filter(|key| subject.survey.slots.iter().all(|slot| slot.name != *key));
    let near = spare
        .clone()
        .find(|key| bare(key) == bare(slot.name))
        .or_else(|| wording::near_miss(slot.name, spare));
    match near {
        _ if is_format_of_entity(subject, slot) => finding.advise(DROP_FORMAT),
        Some(key) => finding.advise(format!(
            "The code feeds {}: use one name in both places.",
            quote(key)
        )),
        None if slot.look == Look::Plain => finding.advise(format!(
            "Feed {} there, or remove the slot.",
            quote(slot.name)
        )),
        None => finding.advise(format!(
            "Feed {} there, or write `\\{}` if it is meant as text.",
            quote(slot.name),
            subject.delimiters.start
        )),
    }
}

const DROP_FORMAT: &str =
    "Remove the slot: `.entity(..)` appends the format by itself, and fills no variable.";

fn is_format_of_entity(subject: &Subject<'_>, slot: &Slot<'_>) -> bool {
    subject.usage.entity && slot.name == "format"
}

/// Unrendered, braces may describe a format to the model. A template's file, or a variable of that name, says otherwise.
fn is_meant_as_slot(subject: &Subject<'_>, slot: &Slot<'_>) -> bool {
    let is_its_name = |name: &String| bare(name).ends_with(&bare(slot.name));
    subject.home != Home::Inline && (subject.is_st_file() || subject.splices.is_empty())
        || subject.usage.in_scope.iter().any(is_its_name)
        || is_format_of_entity(subject, slot)
}

fn bare(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

fn unrendered_slot(subject: &Subject<'_>, slot: &Slot<'_>) -> Option<Finding> {
    let Subject { usage, caller, .. } = subject;
    let written = quote(slice(subject.text, &slot.span));
    let finding = |severity, why: &str| {
        Finding::new(
            Rule::GhostVariable,
            severity,
            slot.span.clone(),
            format!("{written} reaches the model as it stands: {caller} {why}"),
        )
    };
    if usage.renderer.no_op {
        let finding = finding(Verdict::Block, "feeds it, but through NoOpTemplateRenderer")
            .advise("Use the default renderer, and write `\\{` for literal braces.");
        return subject.feeds(slot.name).then_some(finding);
    }
    let severity = match slot.look {
        Look::Plain if is_meant_as_slot(subject, slot) => Verdict::Block,
        Look::Plain => Verdict::Warn,
        Look::Quoted if !before(subject.text, slot.span.start).ends_with('$') => Verdict::Warn,
        _ => return None,
    };
    let method = if usage.role == Role::System {
        "system"
    } else {
        "user"
    };
    let fix = match is_format_of_entity(subject, slot) {
        true => DROP_FORMAT.to_owned(),
        false => format!(
            "Feed it, as in `.{method}(p -> p.text(..).param(\"{}\", ..))`, or remove the slot.",
            wording::clip(slot.name, 40)
        ),
    };
    Some(
        finding(
            severity,
            "sends this text with no params, so it is not rendered",
        )
        .advise(fix),
    )
}

fn untraced(subject: &Subject<'_>, slots: Vec<&Slot<'_>>) -> Option<Finding> {
    let span = slots.first()?.span.clone();
    let names: Vec<_> = slots.iter().take(8).map(|slot| quote(slot.name)).collect();
    let names = names.join(", ")
        + if slots.len() > names.len() {
            " and more"
        } else {
            ""
        };
    let message = match subject.usage.site {
        Some(_) => format!("could not trace whether {} feeds {names}", subject.caller),
        None => format!("found no code that feeds {names}"),
    };
    Some(Finding::warn(Rule::UntracedFeeder, span, message))
}

/// A slot for `key` that the engine does not see as one.
fn hidden_slot(subject: &Subject<'_>, key: &str) -> Option<Finding> {
    let find = |written: String| subject.text.find(&written).map(|at| at..at + written.len());
    let (caller, slot) = (subject.caller, subject.slot(key));
    if let Some(span) = find(format!("\\{}", subject.delimiters.around(key))) {
        // After a space the backslash is an escape on purpose; in `C:\Users\{name}` it is not.
        let in_path =
            before(subject.text, span.start).ends_with(|c: char| c.is_alphanumeric() || c == ':');
        let message = format!(
            "the backslash turns {slot} into text, so the value that {caller} feeds never arrives"
        );
        return Some(
            Finding::new(
                Rule::GhostVariable,
                subject.block_if(in_path),
                span,
                message,
            )
            .advise("Double the backslash to keep it, or remove it."),
        );
    }
    let others = [
        Delimiters::BRACES,
        Delimiters {
            start: '<',
            end: '>',
        },
        Delimiters {
            start: '$',
            end: '$',
        },
    ];
    let span = others
        .into_iter()
        .filter(|other| *other != subject.delimiters)
        .find_map(|other| find(other.around(key)))?;
    let message = format!(
        "{caller} renders with the delimiters `{}`, so the value of {} never arrives here",
        subject.delimiters,
        quote(key)
    );
    let finding = Finding::new(Rule::GhostVariable, Verdict::Block, span, message).advise(format!(
        "Write {slot}, or change the renderer's delimiters."
    ));
    (!subject.text.contains(&format!("</{key}>"))).then_some(finding)
}

fn surplus_key(subject: &Subject<'_>, key: &str) -> Option<Finding> {
    let message = format!(
        "{} feeds {}, which has no slot here",
        subject.caller,
        quote(key)
    );
    let finding = Finding::warn(Rule::GhostKey, 0..0, message).advise(format!(
        "Add {}, or stop feeding the key.",
        subject.slot(key)
    ));
    (!subject.usage.partial).then_some(finding)
}
