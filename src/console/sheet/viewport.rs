//! Scrolling. Only the rows near the screen are ever wrapped, so a long log costs no more than a short one.

use std::ops::Range;

use super::Sheet;

/// A line of the screen: a row, and which of its wrapped lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub row: usize,
    pub part: usize,
}

/// What a pane shows until the operator scrolls it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Anchor {
    #[default]
    Start,
    End,
    Around(Spot),
}

pub struct Viewport<'a> {
    pub sheet: &'a Sheet<'a>,
    pub columns: usize,
    pub lines: usize,
}

impl Spot {
    pub fn of(row: usize) -> Self {
        Self { row, part: 0 }
    }
}

impl Viewport<'_> {
    fn height(&self, row: usize) -> usize {
        self.sheet.row(row).height(self.columns)
    }

    /// Each line from `top` on.
    pub fn spots(&self, top: Spot) -> impl Iterator<Item = Spot> {
        (top.row..self.sheet.len()).flat_map(move |row| {
            let first = if row == top.row { top.part } else { 0 };
            (first..self.height(row)).map(move |part| Spot { row, part })
        })
    }

    fn back(&self, from: Spot, lines: usize) -> Spot {
        let (mut spot, mut lines) = (from, lines);
        while lines > spot.part && spot.row > 0 {
            lines -= spot.part;
            spot.row -= 1;
            spot.part = self.height(spot.row);
        }
        spot.part = spot.part.saturating_sub(lines);
        spot
    }

    /// The top when the last line is at the bottom.
    pub fn last_top(&self) -> Spot {
        self.back(Spot::of(self.sheet.len()), self.lines)
    }

    pub fn clamp(&self, top: Spot) -> Spot {
        let part = top.part.min(self.height(top.row) - 1);
        Spot { part, ..top }.min(self.last_top())
    }

    pub fn anchored(&self, anchor: Anchor) -> Spot {
        match anchor {
            Anchor::Start => Spot::default(),
            Anchor::End => self.last_top(),
            Anchor::Around(spot) => self.clamp(self.back(spot, self.lines / 3)),
        }
    }

    pub fn scrolled(&self, top: Spot, lines: isize) -> Spot {
        if lines < 0 {
            return self.back(top, lines.unsigned_abs());
        }
        let spot = self.spots(top).nth(lines.unsigned_abs());
        self.clamp(spot.unwrap_or(Spot::of(self.sheet.len())))
    }

    /// The nearest top that shows these rows, or their start if they are too tall.
    pub fn revealing(&self, top: Spot, rows: &Range<usize>) -> Spot {
        let end_at_bottom = self.back(Spot::of(rows.end), self.lines);
        top.max(end_at_bottom).min(Spot::of(rows.start))
    }

    /// The first line that is below the screen.
    pub fn below(&self, top: Spot) -> Option<Spot> {
        self.spots(top).nth(self.lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::console::sheet::Row;
    use crate::console::theme::Role;

    #[test]
    fn scrolling_counts_wrapped_lines_and_stops_at_the_ends() {
        let rows = ["a", "b b b", "c", "d d"].map(|text| Row::new(Role::Text, text));
        let sheet = Sheet::Rows(rows.into());
        let view = Viewport {
            sheet: &sheet,
            columns: 1,
            lines: 4,
        };
        let last = Spot { row: 1, part: 2 };
        assert_eq!(view.scrolled(Spot::of(0), 2), Spot { row: 1, part: 1 });
        assert_eq!(view.scrolled(Spot::of(0), 99), last);
        assert_eq!(view.scrolled(last, -2), Spot::of(1));
        assert_eq!(view.scrolled(last, -99), Spot::of(0));
        assert_eq!(view.revealing(Spot::of(0), &(2..3)), Spot::of(1));
        assert_eq!(
            (view.below(Spot::of(0)), view.below(last)),
            (Some(Spot::of(2)), None)
        );
    }
}
