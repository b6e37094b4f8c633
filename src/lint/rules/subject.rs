//! One text in one usage, as the rules see it, and what they report about it.

use std::ops::Range;

use super::Rule;
use super::pattern::pattern;
use super::survey::{Look, Slot, Survey};
use crate::lint::java::{Origin, Usage};
use crate::lint::template::{SyntaxError, Template};
use crate::lint::{Delimiters, Role, Route, Verdict};
use crate::text;
use crate::wording;

/// Where a text is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// A file, linted with no code beside it.
    Alone,
    /// A file of a project whose code was scanned.
    Project,
    /// A string in Java code.
    Inline,
    /// One of our own prompts, which no Java feeds.
    Own,
}

pub struct Subject<'a> {
    /// With what the code replaces beforehand blanked out.
    pub text: &'a str,
    pub file_name: &'a str,
    pub home: Home,
    pub usage: &'a Usage,
    /// `Service.java:12`, or "the code".
    pub caller: &'a str,
    pub delimiters: Delimiters,
    pub compiled: Result<Template<'a>, SyntaxError>,
    /// It does not compile, or fails validation even with all its variables.
    pub throws: bool,
    pub survey: Survey<'a>,
    /// Where the code puts other text in.
    pub splices: Vec<(Range<usize>, &'a Origin)>,
    pub secrets: &'a [Range<usize>],
}

pattern!(
    PERSONA,
    r"(?m)^[\s#*>-]*(you are (?:an?|the|our|now an?) |you're an? |act as an? |your role is |你是|tu es un|vous êtes un|du bist ein)"
);

impl<'a> Subject<'a> {
    pub fn is_st_file(&self) -> bool {
        self.file_name.ends_with(".st")
    }

    /// The slots that are surely meant as variables.
    pub fn real_slots(&self) -> impl Iterator<Item = &Slot<'a>> {
        self.survey.slots.iter().filter(|slot| {
            slot.look == Look::Plain || slot.look == Look::Quoted && self.is_st_file()
        })
    }

    pub fn has_real_slots(&self) -> bool {
        self.real_slots().next().is_some()
    }

    pub fn feeds(&self, name: &str) -> bool {
        self.usage.fed.contains_key(name)
    }

    /// How grave a fault is that shows only in a render; `None` if there is no render.
    ///
    /// With no call site to go by, `is_template` says whether the text itself shows that it is one.
    pub fn if_rendered(&self, is_template: bool) -> Option<Verdict> {
        let sure = match self.usage.route {
            Route::NotRendered => return None,
            Route::Rendered => true,
            Route::Unknown => is_template && self.usage.site.is_none(),
        };
        Some(self.block_if(sure))
    }

    /// The same, for a fault that is itself an attempt at a variable.
    pub fn if_template(&self) -> Option<Verdict> {
        self.if_rendered(self.has_real_slots() || self.is_st_file() && self.home == Home::Alone)
    }

    pub fn block_if(&self, sure: bool) -> Verdict {
        if sure && !self.usage.doubtful {
            Verdict::Block
        } else {
            Verdict::Warn
        }
    }

    /// The traced role, or else the one that the file's name gives.
    pub fn role(&self) -> Role {
        let named = |role: &str| {
            let name = self.file_name.to_ascii_lowercase();
            self.home != Home::Inline
                && name
                    .split(|c: char| !c.is_ascii_alphabetic())
                    .any(|word| word.trim_end_matches("prompt").trim_end_matches("message") == role)
        };
        match self.usage.role {
            Role::Unknown if named("system") && !named("user") => Role::System,
            Role::Unknown if named("user") && !named("system") => Role::User,
            role => role,
        }
    }

    /// Where the text tells the model who it is.
    pub fn persona(&self) -> Option<Range<usize>> {
        PERSONA.first(self.text)
    }

    pub fn slot(&self, name: &str) -> String {
        quote(&self.delimiters.around(name))
    }
}

/// Text from a file, made short and safe for a message.
pub fn quote(written: &str) -> String {
    format!(
        "`{}`",
        wording::clip(
            &text::clean(written)
                .replace(['\n', '\t'], " ")
                .replace('`', "'"),
            60
        )
    )
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Verdict,
    pub span: Range<usize>,
    pub message: String,
    pub fix: String,
    /// A repair that is right wherever the text is rendered.
    pub edit: Option<Edit>,
}

impl Finding {
    pub fn new(
        rule: Rule,
        severity: Verdict,
        span: Range<usize>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity,
            span,
            message: message.into(),
            fix: rule.about().fix.to_owned(),
            edit: None,
        }
    }

    pub fn warn(rule: Rule, span: Range<usize>, message: impl Into<String>) -> Self {
        Self::new(rule, Verdict::Warn, span, message)
    }

    pub fn advise(self, fix: impl Into<String>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    pub fn rewrite(self, text: Option<String>) -> Self {
        Self {
            edit: text.map(|text| Edit {
                span: self.span.clone(),
                text,
            }),
            ..self
        }
    }
}
