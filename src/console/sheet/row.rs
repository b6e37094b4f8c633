//! One logical line of a pane, which may take several lines of the screen.

use std::ops::Range;

use ratatui::style::Modifier;

use super::wrap::width;
use crate::console::state::Item;
use crate::console::theme::Role;

#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub text: String,
    pub role: Role,
    pub modifier: Modifier,
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    pub(super) pieces: Vec<Piece>,
    /// Kept against the right edge of a row that is cut.
    pub(super) right: Vec<Piece>,
    /// How far its further lines are indented.
    pub(super) hang: usize,
    /// Cut with a mark, instead of wrapped.
    pub(super) cut: bool,
    /// Neighbouring rows with the same item are selected together.
    pub item: Option<Item>,
}

impl Piece {
    pub(super) fn new(role: Role, modifier: Modifier, text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            text,
            role,
            modifier,
        }
    }
}

impl Row {
    pub fn blank() -> Self {
        Self::default()
    }

    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self::blank().then(role, text)
    }

    pub fn heading(text: impl Into<String>) -> Self {
        Self::blank().bold(Role::Accent, text)
    }

    /// Starts a row whose further lines align after `text`.
    pub fn lead(role: Role, text: impl Into<String>) -> Self {
        Self::new(role, text).hang()
    }

    pub fn then(self, role: Role, text: impl Into<String>) -> Self {
        self.styled(role, Modifier::empty(), text)
    }

    pub fn text(self, text: impl Into<String>) -> Self {
        self.then(Role::Text, text)
    }

    pub fn muted(self, text: impl Into<String>) -> Self {
        self.then(Role::Muted, text)
    }

    pub fn bold(self, role: Role, text: impl Into<String>) -> Self {
        self.styled(role, Modifier::BOLD, text)
    }

    pub fn struck(self, text: impl Into<String>) -> Self {
        self.styled(Role::Muted, Modifier::CROSSED_OUT, text)
    }

    fn styled(mut self, role: Role, modifier: Modifier, text: impl Into<String>) -> Self {
        self.pieces.push(Piece::new(role, modifier, text));
        self
    }

    pub fn join(mut self, other: Self) -> Self {
        self.pieces.extend(other.pieces);
        self
    }

    /// Puts `lead` before it, and indents its further lines by as much.
    pub fn after(mut self, lead: Self) -> Self {
        self.hang += lead.width();
        self.pieces.splice(..0, lead.pieces);
        self
    }

    pub fn right(mut self, role: Role, text: impl Into<String>) -> Self {
        self.right.push(Piece::new(role, Modifier::empty(), text));
        self.cut()
    }

    /// Further lines align with whatever is added next.
    pub fn hang(self) -> Self {
        let columns = self.width();
        self.indent(columns)
    }

    pub fn indent(mut self, columns: usize) -> Self {
        self.hang = columns;
        self
    }

    pub fn cut(self) -> Self {
        self.cut_if(true)
    }

    pub fn cut_if(mut self, cut: bool) -> Self {
        self.cut = cut;
        self
    }

    pub fn item(mut self, item: Item) -> Self {
        self.item = Some(item);
        self
    }

    pub fn width(&self) -> usize {
        self.pieces.iter().map(|piece| width(&piece.text)).sum()
    }

    pub fn plain(&self) -> String {
        self.pieces.iter().map(|piece| &*piece.text).collect()
    }

    /// Highlights these bytes of [`Row::plain`].
    pub fn highlight(&mut self, range: Range<usize>) {
        let mut offset = 0;
        for piece in std::mem::take(&mut self.pieces) {
            let inside = |at: usize| piece.text.floor_char_boundary(at.saturating_sub(offset));
            let start = inside(range.start);
            let end = inside(range.end).max(start);
            offset += piece.text.len();
            if start == end {
                self.pieces.push(piece);
                continue;
            }
            self.pieces.extend([
                Piece::new(piece.role, piece.modifier, &piece.text[..start]),
                Piece::new(Role::Highlight, piece.modifier, &piece.text[start..end]),
                Piece::new(piece.role, piece.modifier, &piece.text[end..]),
            ]);
        }
    }
}
