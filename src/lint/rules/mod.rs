//! The rules. Each file holds a family: what each rule says about itself, beside its check.

mod braces;
mod engine;
mod ghosts;
mod honesty;
mod inputs;
pub(super) mod pattern;
mod roles;
mod secrets;
mod structured;
mod subject;
mod survey;
#[cfg(test)]
mod tests;
mod variables;

use std::ops::Range;

pub use braces::backslash_edits;
pub use inputs::{missing_prompt, unparsed_java, unreadable};
pub use secrets::find as find_secrets;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};
use subject::Subject;
pub use subject::{Finding, Home};

use super::java::Usage;
use super::template::Template;
use super::{Delimiters, Engine};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    DollarBrace,
    DoubleBrace,
    FormatSpecifier,
    VariableName,
    JsonBrace,
    DelimiterClash,
    NeedlessEscape,
    TemplateSyntax,
    PhantomVariable,
    GhostVariable,
    GhostKey,
    UntracedFeeder,
    RoleSplit,
    SecretInPrompt,
    PersonalData,
    UntrustedInSystem,
    UndelimitedInput,
    InputInTemplate,
    HandwrittenJson,
    ReplyKeys,
    GuaranteedResult,
    MissingOdds,
    UncalibratedConfidence,
    Unreadable,
    MissingPrompt,
    UnparsedJava,
}

/// What a rule says about itself, in `--explain`, in SARIF and in the manual.
pub struct About {
    pub summary: &'static str,
    pub explanation: &'static str,
    pub fix: &'static str,
}

impl Rule {
    pub fn about(self) -> &'static About {
        match self {
            Self::DollarBrace => &variables::DOLLAR_BRACE,
            Self::DoubleBrace => &variables::DOUBLE_BRACE,
            Self::FormatSpecifier => &variables::FORMAT_SPECIFIER,
            Self::VariableName => &variables::VARIABLE_NAME,
            Self::JsonBrace => &braces::JSON_BRACE,
            Self::DelimiterClash => &braces::DELIMITER_CLASH,
            Self::NeedlessEscape => &braces::NEEDLESS_ESCAPE,
            Self::TemplateSyntax => &engine::TEMPLATE_SYNTAX,
            Self::PhantomVariable => &engine::PHANTOM_VARIABLE,
            Self::GhostVariable => &ghosts::GHOST_VARIABLE,
            Self::GhostKey => &ghosts::GHOST_KEY,
            Self::UntracedFeeder => &ghosts::UNTRACED_FEEDER,
            Self::RoleSplit => &roles::ROLE_SPLIT,
            Self::SecretInPrompt => &secrets::SECRET_IN_PROMPT,
            Self::PersonalData => &secrets::PERSONAL_DATA,
            Self::UntrustedInSystem => &roles::UNTRUSTED_IN_SYSTEM,
            Self::UndelimitedInput => &roles::UNDELIMITED_INPUT,
            Self::InputInTemplate => &roles::INPUT_IN_TEMPLATE,
            Self::HandwrittenJson => &structured::HANDWRITTEN_JSON,
            Self::ReplyKeys => &structured::REPLY_KEYS,
            Self::GuaranteedResult => &honesty::GUARANTEED_RESULT,
            Self::MissingOdds => &honesty::MISSING_ODDS,
            Self::UncalibratedConfidence => &honesty::UNCALIBRATED_CONFIDENCE,
            Self::Unreadable => &inputs::UNREADABLE,
            Self::MissingPrompt => &inputs::MISSING_PROMPT,
            Self::UnparsedJava => &inputs::UNPARSED_JAVA,
        }
    }

    pub fn explanation(self) -> &'static str {
        self.about().explanation
    }
}

const CHECKS: [fn(&Subject<'_>, &mut Vec<Finding>); 8] = [
    variables::check,
    braces::check,
    engine::check,
    ghosts::check,
    roles::check,
    secrets::check,
    structured::check,
    honesty::check,
];

/// A text to be checked, with what does not change from one usage to the next.
pub struct Prompt<'a> {
    pub text: &'a str,
    pub file_name: &'a str,
    pub home: Home,
    pub secrets: &'a [Range<usize>],
}

pub struct Outcome {
    pub findings: Vec<Finding>,
    pub has_variables: bool,
}

pub fn check(prompt: &Prompt<'_>, usage: &Usage, caller: &str, delimiters: Delimiters) -> Outcome {
    let mut text = prompt.text.to_owned();
    let mut splices = Vec::new();
    for splice in &usage.splices {
        let mut places = text
            .match_indices(&splice.marker)
            .map(|(at, marker)| at..at + marker.len());
        // Each `%s` takes its own argument; `replace` takes every place at once.
        let places: Vec<_> = if splice.marker.starts_with('%') && splice.marker.len() <= 4 {
            places.next().into_iter().collect()
        } else {
            places.collect()
        };
        for span in places {
            text.replace_range(span.clone(), &"_".repeat(span.len()));
            splices.push((span, &splice.origin));
        }
    }
    let mut survey = survey::survey(&text, delimiters);
    // The name of a slot that the code pieces together is not known.
    survey
        .slots
        .retain(|slot| splices.is_empty() || !slot.name.contains("___"));
    let Prompt {
        file_name,
        home,
        secrets,
        ..
    } = *prompt;
    let compiled = Template::compile(&text, delimiters);
    let throws = compiled
        .as_ref()
        .map_or(true, |template| template.engine() == Engine::Throws);
    let subject = Subject {
        throws,
        text: &text,
        file_name,
        home,
        usage,
        caller,
        delimiters,
        compiled,
        survey,
        splices,
        secrets,
    };
    let mut findings = Vec::new();
    CHECKS
        .iter()
        .for_each(|check| check(&subject, &mut findings));
    findings
        .iter_mut()
        .for_each(|finding| secrets::keep_out_of(finding, secrets));
    Outcome {
        findings,
        has_variables: subject.has_real_slots(),
    }
}
