//! Variables that are written in another engine's syntax, or with a name that this one misreads.

use super::pattern::{line_before, pattern, slice};
use super::subject::{Finding, Subject, quote};
use super::survey::{Look, Odd, Oddity, Slot};
use super::{About, Home, Rule};
use crate::lint::java::Origin;
use crate::lint::template::is_name_char;
use crate::lint::{Route, Verdict};

pub const DOLLAR_BRACE: About = About {
    summary: "A variable is written `${name}`",
    explanation: "The engine knows only `{name}`. It reads `${name}` as a dollar sign and a slot, so the model gets a stray `$` \
        before the value (WARN). With a default, as in `${port:8080}`, the render throws (BLOCK). A `$` before an amount, as in \
        `${price}`, is taken for a currency sign and is never removed by `--fix`.",
    fix: "Write `{name}`.",
};

pub const DOUBLE_BRACE: About = About {
    summary: "A variable is written `{{name}}`, as in Mustache or Jinja",
    explanation: "The engine reads `{{name}}` as a nested template and prints the bare word `name`. Nothing is logged and the value \
        never arrives (BLOCK). Jinja's `{% .. %}` and `{# .. #}` throw. It is a WARN where the file may be meant for another engine, \
        and no issue where the code replaces the marker itself.",
    fix: "Write `{name}`.",
};

pub const FORMAT_SPECIFIER: About = About {
    summary: "A variable is written `%s`",
    explanation: "The engine sends `%s` as it stands. That is a BLOCK when the code feeds a key that has no slot, since the value never \
        arrives, and a WARN otherwise. A Java string that the code passes through `formatted` is no issue.",
    fix: "Write `{name}`, and feed it as a param.",
};

pub const VARIABLE_NAME: About = About {
    summary: "A name holds something other than letters, digits and underscores",
    explanation: "`{first name}` and `{tone:polite}` do not compile, `{café}` reads the variable `caf`, and a fed key with a dot throws \
        even when no slot uses it (BLOCK). The engine copes with `{user-name}` and `{$name}` (WARN). `{user.name}` reads a property: \
        that works on a Map or a bean (WARN), but prints nothing for a record (BLOCK).",
    fix: "Name the variable with ASCII letters, digits and underscores, in the template and in the code.",
};

pattern!(
    SPECIFIER,
    r"(?-i)(?:^|[^\w%])(%(?:\d\$)?(?:s|d|\.\df)|%\(\w+\)s)(?:[^\w%]|$)"
);
pattern!(DATE_FORMAT, r"(?-i)%[YmHMS]");
pattern!(
    MONEY,
    r"price|cost|amount|total|budget|fee|balance|salary|income|revenue|usd|dollar|spend|pay|limit|value|refund|rate|tax",
    r"|rent\b|wage|charge|discount|deposit|premium|cash|fare\b"
);
pattern!(
    BEFORE_AMOUNT,
    r"\b(?:under|over|below|above|up to|than|least|most|worth|costs?|pay|paid|owes?|spen[dt]|saves?|costs? is|(?:price|total|budget|balance|fee)(?: is| of|:)) $"
);

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    for oddity in &subject.survey.oddities {
        findings.extend(match oddity.kind {
            Odd::Dollar { compiles } => dollar(subject, oddity, compiles),
            Odd::Foreign => foreign(subject, oddity),
            Odd::UnreadableName | Odd::ClippedName | Odd::NoisyName => misread(subject, oddity),
            _ => None,
        });
    }
    if subject.usage.route != Route::NotRendered {
        findings.extend(
            subject
                .survey
                .slots
                .iter()
                .filter_map(|slot| unusual_name(subject, slot))
                .take(100),
        );
    }
    if subject.usage.route == Route::Rendered {
        findings.extend(
            subject
                .usage
                .fed
                .keys()
                .filter(|key| key.contains('.'))
                .map(|key| dotted_key(subject, key)),
        );
    }
    specifiers(subject, findings);
}

fn plain_name(written: &str) -> String {
    let words: Vec<_> = written
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() || !written.is_ascii() {
        "name".to_owned()
    } else {
        words.join("_")
    }
}

/// A name that may be put between delimiters as it is, because the code feeds it or no code is in sight.
fn repaired(subject: &Subject<'_>, name: &str) -> Option<String> {
    let is_wanted = subject.feeds(name) || subject.home == Home::Alone;
    let is_plain = !name.is_empty()
        && name.chars().all(is_name_char)
        && !["else", "endif", "if", "super", "i", "i0"].contains(&name);
    (is_wanted && is_plain).then(|| subject.delimiters.around(name))
}

fn dollar(subject: &Subject<'_>, oddity: &Oddity<'_>, compiles: bool) -> Option<Finding> {
    let written = quote(slice(subject.text, &oddity.span));
    let (severity, effect) = match subject.if_template() {
        None if oddity.look != Look::Plain
            || subject.usage.renderer.no_op
            || subject.usage.doubtful =>
        {
            return None;
        }
        None => (
            Verdict::Warn,
            "reaches the model as it stands: nothing fills it in",
        ),
        Some(_) if compiles => (Verdict::Warn, "prints a `$` before the value"),
        Some(severity) => (
            severity,
            "makes the render throw: the engine has no defaults",
        ),
    };
    let name = oddity.inside.split(':').next().unwrap_or_default();
    let finding = Finding::new(
        Rule::DollarBrace,
        severity,
        oddity.span.clone(),
        format!("{written} {effect}"),
    );
    let lead = line_before(subject.text, oddity.span.start);
    if compiles && (MONEY.is_in(name) || BEFORE_AMOUNT.is_in(lead)) {
        return Some(finding.advise(format!(
            "If the `$` is a currency sign, put it in the value; otherwise write {}.",
            subject.slot(name)
        )));
    }
    let repair = repaired(subject, oddity.inside).filter(|_| oddity.look == Look::Plain);
    Some(
        finding
            .advise(format!("Write {}.", subject.slot(&plain_name(name))))
            .rewrite(repair),
    )
}

fn foreign(subject: &Subject<'_>, oddity: &Oddity<'_>) -> Option<Finding> {
    let written = slice(subject.text, &oddity.span);
    let is_variable = written.starts_with("{{") && oddity.inside.starts_with(char::is_alphabetic);
    let variable = oddity.inside.split('|').next().unwrap_or_default().trim();
    // `{{a short title}}`, or a name in an example, is a blank for the model to fill.
    let is_name = !variable.contains(' ')
        && (oddity.look == Look::Plain
            || subject.is_st_file() && subject.usage.route != Route::Rendered);
    let loses_value = is_name || subject.feeds(variable);
    let (severity, effect) = match subject.if_template() {
        None if subject.feeds(oddity.inside) => (
            subject.block_if(true),
            "is not filled in, because the renderer does nothing",
        ),
        None if oddity.look != Look::Plain
            || subject.usage.renderer.no_op
            || subject.usage.doubtful =>
        {
            return None;
        }
        None => (
            Verdict::Warn,
            "reaches the model as it stands: nothing fills it in",
        ),
        Some(_) if !subject.throws && !loses_value => {
            (Verdict::Warn, "loses its braces in a render")
        }
        Some(severity) if is_variable => (
            // Whichever text the code chooses, this one loses the value.
            if subject.feeds(variable)
                && subject.usage.route == Route::Rendered
                && !subject.usage.rewritten
            {
                Verdict::Block
            } else {
                severity
            },
            "is no variable to this engine: the model gets the name, not the value",
        ),
        Some(severity) => (
            severity,
            "is another engine's syntax, which this one cannot read",
        ),
    };
    let fix = match is_variable {
        true => format!("Write {}.", subject.slot(&plain_name(variable))),
        false => "Write conditions as `{if(x)}..{endif}`, loops as `{xs:{x|..}}` and comments as `{! .. !}`.".to_owned(),
    };
    let repair = repaired(subject, oddity.inside)
        .filter(|_| is_variable && (subject.feeds(oddity.inside) || oddity.look == Look::Plain));
    Some(
        Finding::new(
            Rule::DoubleBrace,
            severity,
            oddity.span.clone(),
            format!("{} {effect}", quote(written)),
        )
        .advise(fix)
        .rewrite(repair),
    )
}

fn misread(subject: &Subject<'_>, oddity: &Oddity<'_>) -> Option<Finding> {
    let severity = subject.if_template()?;
    let (severity, effect) = match oddity.kind {
        Odd::UnreadableName => (
            severity,
            "is not a name that the engine can read, so the render throws",
        ),
        Odd::ClippedName => (
            severity,
            "loses its letters beyond ASCII, so the engine looks for another name",
        ),
        _ => (
            Verdict::Warn,
            "holds characters that the engine skips, logging an error at each render",
        ),
    };
    let message = format!("{} {effect}", quote(slice(subject.text, &oddity.span)));
    let fix = format!(
        "Write {}, or `\\{}` if it is meant as text.",
        subject.slot(&plain_name(oddity.inside)),
        subject.delimiters.start
    );
    Some(Finding::new(Rule::VariableName, severity, oddity.span.clone(), message).advise(fix))
}

fn unusual_name(subject: &Subject<'_>, slot: &Slot<'_>) -> Option<Finding> {
    if !slot.dotted && !slot.name.contains('-') {
        return None;
    }
    let written = slice(subject.text, &slot.span);
    let (severity, effect) = match subject.usage.fed.get(slot.name) {
        Some(Origin::Record(record)) if slot.dotted => (
            subject.block_if(true),
            format!("prints nothing: the engine cannot read the components of the record {record}"),
        ),
        _ if slot.dotted => (
            Verdict::Warn,
            format!(
                "reads a property of {}, which works only on a Map or a bean with getters",
                quote(slot.name)
            ),
        ),
        _ => (Verdict::Warn, "has a hyphen in its name".to_owned()),
    };
    let fix = format!(
        "Feed the value itself, as {}.",
        subject.slot(&plain_name(written))
    );
    Some(
        Finding::new(
            Rule::VariableName,
            severity,
            slot.span.clone(),
            format!("{} {effect}", quote(written)),
        )
        .advise(fix),
    )
}

fn dotted_key(subject: &Subject<'_>, key: &str) -> Finding {
    let span = subject.text.find(key).map_or(0..0, |at| at..at + key.len());
    let message = format!(
        "{} feeds the key {}, and a key with a dot makes the render throw",
        subject.caller,
        quote(key)
    );
    Finding::new(Rule::VariableName, subject.block_if(true), span, message)
}

fn specifiers(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let usage = subject.usage;
    if !subject.text.contains('%')
        || subject.home == Home::Inline && usage.route != Route::Rendered
        || usage.doubtful
    {
        return;
    }
    let has_slot = |key: &&String| subject.survey.slots.iter().any(|slot| slot.name == *key);
    let stranded = usage
        .fed
        .keys()
        .find(|key| !has_slot(key))
        .filter(|_| !usage.partial);
    for span in SPECIFIER.all(subject.text) {
        let left = line_before(subject.text, span.start);
        if left.matches('`').count() % 2 == 1 || DATE_FORMAT.is_in(left) {
            continue;
        }
        let written = quote(slice(subject.text, &span));
        findings.push(match stranded {
            Some(key) => {
                let message = format!(
                    "{written} is no variable to the engine, so the {} that {} feeds never arrives",
                    quote(key),
                    subject.caller
                );
                Finding::new(Rule::FormatSpecifier, Verdict::Block, span, message)
                    .advise(format!("Write {}.", subject.slot(key)))
            }
            None => Finding::warn(
                Rule::FormatSpecifier,
                span,
                format!("{written} is no variable to the engine, which sends it as it stands"),
            ),
        });
    }
}
