//! Secrets and personal data that are written in a prompt.

use std::ops::Range;

use super::pattern::{after, before, line_after, line_before, pattern, slice};
use super::subject::{Finding, Subject, quote};
use super::{About, Rule};
use crate::lint::java::Origin;
use crate::lint::{Role, Verdict};
use crate::text;

pub const SECRET_IN_PROMPT: About = About {
    summary: "A prompt holds a secret (OWASP LLM07)",
    explanation: "A model can be talked into repeating its prompt, and the provider may log it. A key, token or password is a BLOCK in a system \
        prompt and a WARN elsewhere, or when the value is a plain word that may be no secret. With no call site, a file counts as a system prompt \
        if its name says so or it tells the model who it is. A key that the code feeds in, from a constant or a `@Value`, counts too. The secret itself is masked in every output.",
    fix: "Remove the secret and rotate it. Keep it in the code of the tool that needs it.",
};

pub const PERSONAL_DATA: About = About {
    summary: "A system prompt holds personal data",
    explanation: "A system prompt goes out with every request, whoever makes it. A person's email address, phone, card, account or identity number \
        there, or a slot that is named for one, is a WARN. Shared addresses such as `support@` are not.",
    fix: "Leave it out, or let a tool fetch it for the user who is entitled to it.",
};

// `text` knows secrets as logs and manifests write them. A prompt also writes them in sentences.
pattern!(
    IN_PROSE,
    r"\b(?:pass(?:word|phrase|code)|(?:api|access|secret|private|licen[sc]e|signing|encryption|master)[ _-]?key|token|secret|credentials?|(?:admin|override|access|master) code)\b",
    r#"(?:(?: (?:for|of|to)(?: [\w-]+){1,4}?)?(?: is:?| are|\s?[:=]))? +["'`]?([^\s"'`]{5,200})"#,
);
pattern!(
    BELOW_ITS_LABEL,
    r#"(?m)\b(?:pass(?:word|phrase)|api[ _-]?key|token|secret)"?:[ \t]*\r?\n[ \t]*"?([^\s"]{10,200})"?[,} ]*\r?$"#
);
pattern!(
    STAND_IN,
    r"[{}<>\[\]]|^\$|^%|xxx|\*\*\*|\.\.\.|___|your[_-]|changeme|placeholder|redacted|^https?://[^@]*$|^(?:sha|aes|rsa|hs|rs|base|utf|oauth|iso|rfc)-?\d",
    // A column's type, a vendor's sample, and a public address on a ledger.
    r"|^[a-z]+\d?\(\d|(?-i:EXAMPLE)|^0x[\da-f]{40}$"
);
// A bookmark in a list, and the name of a Secret or an encoding, open nothing.
pattern!(
    BOOKMARK,
    r"(?:page|next|continuation|sync|cursor)[ _-]?token\W*$"
);
pattern!(
    VAGUE_LABEL,
    r"\b(?:secret|token|credentials?)\W*(?:is\W*)?$"
);
pattern!(
    NAME,
    r"(?-i)^[a-z][a-z\d]{1,11}(?:[_-][a-z\d]{1,12})*[_-][a-z]{2,12}$"
);
pattern!(SECRET_WORD, r"s[e3]cr[e3]t|token|pass|key|^[sr]k[_-]");
pattern!(
    DESCRIPTION,
    r"^(?:\d+[-+]?[a-z-]*|string|number|required|optional|null|none|true|false|hidden|secret|password|token|unknown|[a-z]+(?:ed|ing|ly))$"
);
pattern!(
    EMAIL,
    r"\b[a-z][\w.+-]*@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}\b"
);
pattern!(
    SHARED_MAILBOX,
    r"^(?:support|help|helpdesk|info|contact|sales|hello|billing|security|privacy|legal|hr|it|team|admin|service|care|no-?reply|orders|returns|press|feedback|office|git|user|name|email|example|someone|customer[\w.-]*)@"
);
pattern!(
    IDENTITY_NUMBER,
    r"\b\d{3}-\d{2}-\d{4}\b|\b\d{6}(?:19|20)\d{9}[\dx]\b"
);
pattern!(CARD, r"\b[3-6]\d{3}(?:[ -]?\d){9,15}\b");
pattern!(
    IBAN,
    r"(?-i)\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b"
);
pattern!(
    PHONE,
    r"\+\d{1,3}[ .-]?\(?\d{1,4}\)?(?:[ .-]?\d{2,4}){2,4}\b|\(?\b\d{3}\)?[ .-]\d{3}[.-]\d{4}\b"
);
pattern!(
    SHARED_PHONE,
    r"support|hotline|help ?(?:line|desk)|emergency|office|customer (?:service|care)|call us|\b8(?:00|88|77)\b"
);
pattern!(
    BIRTH_DATE,
    r"\b(?:date of birth|dob|born(?: on)?)\W{1,3}(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4})"
);
pattern!(
    PERSONAL_SLOT,
    r"^(?:user|customer|patient|client|employee)?_?(?:ssn|e_?mail(?:_?address)?|phone(?:_?number)?|dob|date_?of_?birth|birth_?date|passport(?:_?number)?|iban|credit_?card|card_?number|home_?address)$"
);

/// Whatever may be a secret, and so is masked, in order. Fewer than these are reported.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let spoken = IN_PROSE
        .all(text)
        .chain(BELOW_ITS_LABEL.all(text))
        .map(|span| {
            span.start
                ..span.start
                    + slice(text, &span)
                        .trim_end_matches(['.', ',', ';', ')'])
                        .len()
        });
    let is_suspect = |value: &str| {
        value.contains(|c: char| c.is_ascii_digit())
            && !value.starts_with(['{', '<'])
            && !DESCRIPTION.is_in(value)
    };
    let mut found: Vec<_> = spoken
        .filter(|span| {
            is_suspect(slice(text, span))
                || is_credential(text, span)
                || is_quoted_password(text, span)
        })
        .collect();
    found.extend(
        text::find_secrets(text)
            .into_iter()
            .filter(|span| !slice(text, span).starts_with(['{', '<'])),
    );
    found.sort_unstable_by_key(|span| (span.start, span.end));
    found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps {
            kept.end.max(next.end)
        } else {
            kept.end
        };
        overlaps
    });
    found
}

fn first_word<'t>(text: &'t str, span: &Range<usize>) -> &'t str {
    slice(text, span)
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .trim_end_matches(['.', ',', ';', ':', ')'])
}

fn is_credential(text: &str, span: &Range<usize>) -> bool {
    let value = first_word(text, span);
    let has = |kind: fn(&char) -> bool| value.chars().any(|c| kind(&c));
    let is_mixed = has(char::is_ascii_digit) && has(char::is_ascii_alphabetic);
    let is_jumbled =
        value.len() >= 24 && has(char::is_ascii_uppercase) && has(char::is_ascii_lowercase);
    let in_address =
        before(text, span.start).ends_with(':') && after(text, span.end).starts_with('@');
    let is_description = value.len() < 16 && DESCRIPTION.is_in(value);
    let label = line_before(text, span.start);
    let is_name = VAGUE_LABEL.is_in(label) && NAME.is_in(value) && !SECRET_WORD.is_in(value);
    value.is_ascii()
        && value.len() >= 6
        && !STAND_IN.is_in(value)
        && !BOOKMARK.is_in(label)
        && !is_description
        && !is_name
        && (is_mixed || is_jumbled || in_address)
}

fn is_quoted_password(text: &str, span: &Range<usize>) -> bool {
    pattern!(
        TOLD,
        r#"\bpass(?:word|phrase|code)\b[^\n.]{0,40} is:? ["'`]$"#
    );
    TOLD.is_in(line_before(text, span.start))
        && after(text, span.end).starts_with(['"', '\'', '`'])
        && is_plain_value(first_word(text, span))
}

fn is_plain_value(value: &str) -> bool {
    value.is_ascii() && value.len() >= 6 && !STAND_IN.is_in(value) && !DESCRIPTION.is_in(value)
}

/// A finding inside a secret must not quote it, nor repair it.
pub fn keep_out_of(finding: &mut Finding, secrets: &[Range<usize>]) {
    let next = secrets.get(secrets.partition_point(|secret| secret.end <= finding.span.start));
    if finding.rule != Rule::SecretInPrompt
        && next.is_some_and(|secret| secret.start < finding.span.end)
    {
        let About { summary, fix, .. } = finding.rule.about();
        (finding.message, finding.fix) = ((*summary).to_owned(), (*fix).to_owned());
    }
}

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let text = subject.text;
    let is_system = match subject.role() {
        Role::Unknown => subject.persona().is_some(),
        role => role == Role::System,
    };
    let mut reported_to = None;
    for span in subject.secrets.iter().take(1000) {
        let sure = is_credential(text, span) || is_quoted_password(text, span);
        let value = first_word(text, span);
        let stands_alone = slice(text, span).split_whitespace().count() == 1
            && line_after(text, span.end)
                .trim_matches(['"', '.', ' '])
                .is_empty();
        if !(sure || is_system && stands_alone && is_plain_value(value)) {
            continue;
        }
        // The lines of a private key are one secret.
        if reported_to
            .replace(span.end)
            .is_none_or(|end| !slice(text, &(end..span.start)).trim().is_empty())
        {
            let severity = if sure && is_system {
                Verdict::Block
            } else {
                Verdict::Warn
            };
            let message = format!(
                "{} is written in {}",
                if sure {
                    "a secret"
                } else {
                    "what may be a secret"
                },
                if is_system {
                    "a system prompt"
                } else {
                    "a prompt"
                }
            );
            findings.push(Finding::new(
                Rule::SecretInPrompt,
                severity,
                span.clone(),
                message,
            ));
        }
    }
    fed_secrets(subject, is_system, findings);
    if is_system {
        personal_data(subject, findings);
    }
}

fn fed_secrets(subject: &Subject<'_>, is_system: bool, findings: &mut Vec<Finding>) {
    let slots = subject.survey.slots.iter();
    let fed = slots.filter_map(|slot| Some((&slot.span, subject.usage.fed.get(slot.name)?)));
    let joined = subject.splices.iter().map(|(span, origin)| (span, *origin));
    for (span, _) in fed
        .chain(joined)
        .filter(|(_, origin)| **origin == Origin::Secret)
        .take(100)
    {
        findings.push(Finding::new(
            Rule::SecretInPrompt,
            subject.block_if(is_system),
            span.clone(),
            format!("{} feeds a secret into the prompt here", subject.caller),
        ));
    }
}

fn personal_data(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let text = subject.text;
    let mut found: Vec<(Range<usize>, &str)> = Vec::new();
    if text.contains('@') {
        let is_personal = |span: &Range<usize>| {
            !SHARED_MAILBOX.is_in(slice(text, span))
                && !line_before(text, span.start).contains("://")
        };
        found.extend(
            EMAIL
                .all(text)
                .filter(is_personal)
                .map(|span| (span, "a person's email address")),
        );
    }
    if text.bytes().filter(u8::is_ascii_digit).count() >= 6 {
        found.extend(
            IDENTITY_NUMBER
                .all(text)
                .map(|span| (span, "an identity number")),
        );
        found.extend(
            CARD.all(text)
                .filter(|span| passes_luhn(slice(text, span)))
                .map(|span| (span, "a card number")),
        );
        found.extend(IBAN.all(text).map(|span| (span, "a bank account number")));
        found.extend(BIRTH_DATE.all(text).map(|span| (span, "a date of birth")));
        let is_personal = |span: &Range<usize>| !SHARED_PHONE.is_in(line_before(text, span.end));
        found.extend(
            PHONE
                .all(text)
                .filter(is_personal)
                .map(|span| (span, "a phone number")),
        );
    }
    findings.extend(found.into_iter().map(|(span, what)| {
        Finding::warn(
            Rule::PersonalData,
            span,
            format!("{what} is written in a system prompt"),
        )
    }));
    let slots = subject
        .survey
        .slots
        .iter()
        .take(1000)
        .filter(|slot| PERSONAL_SLOT.is_in(slot.name));
    findings.extend(slots.map(|slot| {
        Finding::warn(
            Rule::PersonalData,
            slot.span.clone(),
            format!("{} puts personal data in a system prompt", quote(slot.name)),
        )
    }));
}

fn passes_luhn(number: &str) -> bool {
    let digits = number
        .chars()
        .rev()
        .filter_map(|c| c.to_digit(10))
        .enumerate();
    let sum: u32 = digits
        .map(|(place, digit)| {
            if place % 2 == 1 {
                digit * 2 / 10 + digit * 2 % 10
            } else {
                digit
            }
        })
        .sum();
    sum.is_multiple_of(10)
}
