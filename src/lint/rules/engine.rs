//! Tags that are meant as tags, and that the engine or Spring AI's validation gets wrong.

use std::collections::BTreeSet;
use std::ops::Range;

use super::pattern::after;
use super::subject::{Finding, Subject, quote};
use super::survey::Odd;
use super::{About, Home, Rule};
use crate::lint::template::{Fault, Harm, Template};
use crate::lint::{Route, Verdict};

pub const TEMPLATE_SYNTAX: About = About {
    summary: "The template does not compile, or loses text without an error",
    explanation: "A blank template, an unclosed tag, an `if` with no `endif` and a comparison in a condition all throw, whatever the validation \
        mode. An unclosed `{!` comment drops the rest of the prompt, and an unknown function prints nothing. These are a BLOCK, as is nesting \
        more than 100 levels deep. What the engine only logs, such as an unknown option, is a WARN.",
    fix: "Correct the tag, or put a backslash before its delimiter if it is meant as text.",
};

pub const PHANTOM_VARIABLE: About = About {
    summary: "Validation demands a name that is no variable",
    explanation: "Spring AI looks for variables in the template's tokens, not its structure. It takes the `separator` of \
        `{items; separator=\", \"}` for one, and a loop's item once the loop has used it, and throws because they have no value (BLOCK).",
    fix: "Join or format the value in the code, or feed a dummy value under this name.",
};

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let Some(severity) = subject.if_template() else {
        // A blank string in the code is output, or a default. A blank file was meant to hold a prompt.
        let is_file = subject.home != Home::Inline && !subject.usage.partial;
        if subject.text.trim().is_empty() && subject.usage.site.is_some() && is_file {
            findings.push(fault(subject.block_if(true), 0..0, Fault::Blank));
        }
        return;
    };
    let oddities = &subject.survey.oddities;
    for oddity in oddities {
        match oddity.kind {
            Odd::Broken(broken) => findings.push(fault(severity, oddity.span.clone(), broken)),
            Odd::Harmful(harmful) => {
                findings.push(harm(subject, severity, oddity.span.clone(), harmful))
            }
            _ => {}
        }
    }
    match &subject.compiled {
        Ok(template) => {
            let of_text = |harm| {
                matches!(
                    harm,
                    Harm::LoneCarriageReturn | Harm::EndMark | Harm::UnknownEscape
                )
            };
            let damage = template.damage.iter().filter(|damage| of_text(damage.harm));
            findings.extend(
                damage
                    .take(20)
                    .map(|damage| harm(subject, severity, damage.at..damage.at, damage.harm)),
            );
            phantoms(subject, template, severity, findings);
        }
        // Half a template need not compile, and an oddity may well be the cause.
        Err(error) => {
            let is_harmless =
                |kind| matches!(kind, Odd::NoisyName | Odd::Dollar { compiles: true });
            let explained = !oddities.iter().all(|oddity| is_harmless(oddity.kind));
            let may_be_completed = subject.usage.partial && error.fault != Fault::TooDeep;
            if !explained && !may_be_completed {
                findings.push(fault(severity, error.at..error.at, error.fault));
            }
        }
    }
}

fn fault(severity: Verdict, span: Range<usize>, fault: Fault) -> Finding {
    let finding = Finding::new(
        Rule::TemplateSyntax,
        severity,
        span,
        format!("{fault}, so the render fails"),
    );
    match fault {
        Fault::Blank | Fault::OnlyComments => {
            finding.advise("Write the prompt, or delete the file.")
        }
        Fault::NoEndIf => finding.advise("Close it with an `endif` tag."),
        Fault::TooDeep => finding.advise("Move the logic into the code."),
        _ => finding,
    }
}

fn harm(subject: &Subject<'_>, severity: Verdict, span: Range<usize>, harm: Harm) -> Finding {
    let loses_content = match harm {
        Harm::UnclosedComment | Harm::EndMark | Harm::UnknownCall | Harm::CounterOutsideLoop => {
            true
        }
        Harm::LoneCarriageReturn => {
            after(subject.text, span.start + 1).starts_with(subject.delimiters.start)
        }
        _ => false,
    };
    let finding = Finding::new(
        Rule::TemplateSyntax,
        if loses_content {
            severity
        } else {
            Verdict::Warn
        },
        span,
        harm.to_string(),
    );
    match harm {
        Harm::LoneCarriageReturn => finding.advise("Save the file with LF or CRLF line endings."),
        Harm::EndMark => finding.advise("Delete the character."),
        Harm::CounterOutsideLoop => finding.advise("Give the variable another name."),
        _ => finding,
    }
}

fn phantoms(
    subject: &Subject<'_>,
    template: &Template<'_>,
    severity: Verdict,
    findings: &mut Vec<Finding>,
) {
    let usage = subject.usage;
    let mut settled: BTreeSet<_> = template.variables();
    let severity = if usage.open && usage.route == Route::Rendered {
        Verdict::Warn
    } else {
        severity
    };
    for name in template
        .demanded(usage.renderer.demands_builtins)
        .into_iter()
        .filter(|_| usage.renderer.strict)
    {
        let is_reported = || {
            subject
                .survey
                .oddities
                .iter()
                .any(|oddity| oddity.kind == Odd::Foreign && oddity.span.contains(&name.at))
        };
        if settled.insert(name.text) && !subject.feeds(name.text) && !is_reported() {
            let message = format!(
                "validation takes {} for a variable, and throws because it has no value",
                quote(name.text)
            );
            findings.push(Finding::new(
                Rule::PhantomVariable,
                severity,
                name.at..name.at + name.text.len(),
                message,
            ));
        }
    }
}
