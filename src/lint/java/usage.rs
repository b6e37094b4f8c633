//! What the trace learns: each way in which the code sends a text to a model.

use std::collections::BTreeMap;

use crate::lint::project::FileId;
use crate::lint::{Delimiters, Role, Route};

/// In an inline template, private-use characters stand for what is not written there.
pub const GAP_MARKS: std::ops::Range<char> = '\u{e000}'..'\u{f8ff}';

pub fn is_gap_mark(c: char) -> bool {
    GAP_MARKS.contains(&c)
}

/// A byte of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub file: FileId,
    pub at: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    File(FileId),
    Inline(Inline),
}

/// A template that is written in the code, perhaps in several pieces.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Inline {
    pub text: String,
    /// Where each run of `text` is written, in order.
    pub anchors: Vec<(usize, Site)>,
}

impl Inline {
    pub fn site_of(&self, at: usize) -> Option<Site> {
        let run = self
            .anchors
            .partition_point(|(start, _)| *start <= at)
            .checked_sub(1)?;
        let (start, site) = self.anchors.get(run)?;
        Some(Site {
            file: site.file,
            at: site.at + (at - start),
        })
    }
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Written in the code or its resources, or a number.
    Fixed,
    Unknown,
    /// The named parameter of a method that no scanned code calls.
    Argument(String),
    /// The named part of an HTTP request.
    Request(String),
    /// A constant with the shape of a key, or a setting that is named as one.
    Secret,
    /// `BeanOutputConverter.getFormat()`.
    Schema,
    /// The output of an earlier render, in a text that is rendered again.
    Rendered {
        has_braces: bool,
    },
    /// An instance of the named record, whose components the engine cannot read.
    Record(String),
}

/// Something that the code puts into the text before the engine sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    /// What it takes the place of.
    pub marker: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Renderer {
    /// `None` where the code leaves the default.
    pub delimiters: Option<Delimiters>,
    pub no_op: bool,
    /// Validation throws on a missing value, as it does by default.
    pub strict: bool,
    /// `validateStFunctions()`.
    pub demands_builtins: bool,
}

impl Renderer {
    pub const DEFAULT: Self = Self {
        delimiters: None,
        no_op: false,
        strict: true,
        demands_builtins: false,
    };
}

/// The JSON that a record or class accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub name: String,
    pub keys: Vec<Key>,
    /// A naming strategy respells the keys.
    pub any_case: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    /// The key, then its aliases.
    pub names: Vec<String>,
    pub shape: Option<Shape>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    /// `None` for one of our own prompts.
    pub site: Option<Site>,
    pub role: Role,
    pub route: Route,
    pub renderer: Renderer,
    pub fed: BTreeMap<String, Origin>,
    /// More keys may be fed than were traced.
    pub open: bool,
    /// The code chooses among texts, or rewrites this one in a way that was not followed.
    pub doubtful: bool,
    /// The second of those.
    pub rewritten: bool,
    /// For a text that is not rendered, the variables that the code has in hand.
    pub in_scope: Vec<String>,
    /// Other text, with slots of its own, may be joined to this one.
    pub partial: bool,
    pub splices: Vec<Splice>,
    /// The reply is read with `.entity(..)`.
    pub entity: bool,
    pub reply: Option<Shape>,
}

impl Usage {
    pub fn new(role: Role, route: Route) -> Self {
        Self {
            site: None,
            role,
            route,
            renderer: Renderer::DEFAULT,
            fed: BTreeMap::new(),
            open: route == Route::Unknown,
            doubtful: false,
            rewritten: false,
            in_scope: Vec::new(),
            partial: false,
            splices: Vec::new(),
            entity: false,
            reply: None,
        }
    }
}
