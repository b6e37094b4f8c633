//! What every pane is made of: rows of text by role, which wrap, scroll and can be searched alike.

mod row;
mod viewport;
mod wrap;

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};

pub use row::{Piece, Row};
pub use viewport::{Anchor, Spot, Viewport};
pub use wrap::{cut, cut_start, width};

use super::state::Item;

pub enum Sheet<'a> {
    Rows(Vec<Row>),
    /// So many rows, made only as they come into view. None can be selected.
    Lazy(usize, Box<dyn Fn(usize) -> Row + 'a>),
    /// A row for each entry, made only as it comes into view. One without an item cannot be selected.
    List(Vec<Option<Item>>, Box<dyn Fn(usize) -> Row + 'a>),
}

impl Sheet<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Lazy(len, _) => *len,
            Self::List(items, _) => items.len(),
        }
    }

    pub fn row(&self, index: usize) -> Cow<'_, Row> {
        match self {
            Self::Rows(rows) => rows.get(index).map(Cow::Borrowed).unwrap_or_default(),
            Self::Lazy(len, row) if index < *len => Cow::Owned(row(index)),
            Self::List(items, row) if index < items.len() => Cow::Owned(row(index)),
            Self::Lazy(..) | Self::List(..) => Cow::default(),
        }
    }

    /// How many rows may hold items.
    pub fn selectable(&self) -> usize {
        match self {
            Self::Lazy(..) => 0,
            _ => self.len(),
        }
    }

    pub fn item(&self, index: usize) -> Option<&Item> {
        match self {
            Self::Rows(rows) => rows.get(index)?.item.as_ref(),
            Self::List(items, _) => items.get(index)?.as_ref(),
            Self::Lazy(..) => None,
        }
    }

    /// The first row that matches, going from `start` and round the end.
    pub fn find(&self, query: &Query, start: usize, forward: bool) -> Option<usize> {
        let len = self.len();
        (0..len)
            .map(|step| (start % len + if forward { step } else { len - step }) % len)
            .find(|index| query.matches(&self.row(*index).plain()))
    }
}

/// What the operator typed after `/`. It is plain text, in any letter case.
#[derive(Debug, Clone, Default)]
pub struct Query {
    text: String,
    pattern: Option<Regex>,
}

impl Query {
    pub fn new(text: &str) -> Self {
        let mut pattern = RegexBuilder::new(&regex::escape(text));
        let pattern = pattern.case_insensitive(true).build().ok();
        Self {
            text: text.into(),
            pattern: pattern.filter(|_| !text.is_empty()),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// An empty query lets everything through.
    pub fn matches(&self, text: &str) -> bool {
        self.pattern
            .as_ref()
            .is_none_or(|pattern| pattern.is_match(text))
    }

    pub fn highlight<'a>(&self, mut row: Cow<'a, Row>) -> Cow<'a, Row> {
        if let Some(pattern) = &self.pattern {
            for found in pattern.find_iter(&row.plain()) {
                row.to_mut().highlight(found.range());
            }
        }
        row
    }
}
