//! Fitting a row into a width, by graphemes and their cells, so wide and combining characters hold.

use ratatui::style::Modifier;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Piece, Row};
use crate::console::theme::Role;

#[derive(Clone, Copy)]
struct Glyph<'a> {
    text: &'a str,
    width: usize,
    piece: &'a Piece,
}

pub fn width(text: &str) -> usize {
    text.width()
}

/// Exactly `columns` wide: padded, or cut with a mark.
pub fn cut(text: &str, columns: usize) -> String {
    let line = Row::new(Role::Text, text).cut_line(columns, 0);
    let text: String = line.into_iter().map(|piece| piece.text).collect();
    let padding = " ".repeat(columns.saturating_sub(width(&text)));
    text + &padding
}

/// At most `columns` wide, keeping the end.
pub fn cut_start(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.into();
    }
    let mut ends = text.grapheme_indices(true).map(|(at, _)| &text[at..]);
    format!(
        "…{}",
        ends.find(|end| width(end) < columns).unwrap_or_default()
    )
}

fn glyphs(pieces: &[Piece]) -> impl Iterator<Item = Glyph<'_>> {
    pieces.iter().flat_map(|piece| {
        piece.text.graphemes(true).filter_map(move |text| {
            let (text, width) = match text {
                "\t" => ("    ", 4),
                "\n" | "\r\n" => ("\n", 1),
                _ if text.contains(char::is_control) => return None,
                _ => (text, text.width()),
            };
            (width > 0).then_some(Glyph { text, width, piece })
        })
    })
}

fn gather(line: &mut Vec<Piece>, glyphs: &[Glyph]) {
    for run in glyphs.chunk_by(|a, b| std::ptr::eq(a.piece, b.piece)) {
        let text = run
            .iter()
            .map(|g| if g.text == "\n" { " " } else { g.text });
        let Piece { role, modifier, .. } = *run[0].piece;
        line.push(Piece::new(role, modifier, text.collect::<String>()));
    }
}

fn muted(text: impl Into<String>) -> Piece {
    Piece::new(Role::Muted, Modifier::empty(), text)
}

/// How many of the glyphs fit.
fn fitting(glyphs: &[Glyph], room: usize) -> usize {
    let mut used = 0;
    let fits = |glyph: &&Glyph| {
        used += glyph.width;
        used <= room
    };
    glyphs.iter().take_while(fits).count()
}

impl Row {
    /// At least one line. `shift` scrolls a row that is cut sideways.
    pub fn lines(&self, columns: usize, shift: usize) -> Vec<Vec<Piece>> {
        if self.cut {
            return vec![self.cut_line(columns, shift)];
        }
        let glyphs: Vec<Glyph> = glyphs(&self.pieces).collect();
        let hang = self.hang.min(columns / 2);
        let mut lines = Vec::new();
        let mut rest = glyphs.as_slice();
        while !rest.is_empty() || lines.is_empty() {
            let indent = if lines.is_empty() { 0 } else { hang };
            let lead = hang - indent;
            let (shown, consumed) = break_line(rest, columns - indent, lead);
            let mut line = vec![muted(" ".repeat(indent))];
            gather(&mut line, &rest[..shown]);
            lines.push(line);
            rest = &rest[consumed..];
        }
        lines
    }

    pub fn height(&self, columns: usize) -> usize {
        if self.cut {
            1
        } else {
            self.lines(columns, 0).len()
        }
    }

    fn cut_line(&self, columns: usize, shift: usize) -> Vec<Piece> {
        let right: usize = self.right.iter().map(|piece| width(&piece.text)).sum();
        let room = columns.saturating_sub(if right > 0 { right + 1 } else { 0 });
        let glyphs: Vec<Glyph> = glyphs(&self.pieces).skip(shift).take(room + 1).collect();
        let is_cut = fitting(&glyphs, room) < glyphs.len() && room > 0;
        let shown = &glyphs[..fitting(&glyphs, room - usize::from(is_cut))];
        let mut line = Vec::new();
        gather(&mut line, shown);
        line.extend(is_cut.then(|| muted("…")));
        if (1..=columns).contains(&right) {
            let used = shown.iter().map(|g| g.width).sum::<usize>() + usize::from(is_cut);
            line.push(muted(" ".repeat(columns - right - used)));
            line.extend(self.right.iter().cloned());
        }
        line
    }
}

/// How many glyphs the next line shows, and how many it uses up. It never breaks within the `lead`.
fn break_line(glyphs: &[Glyph], room: usize, lead: usize) -> (usize, usize) {
    let fit = fitting(glyphs, room);
    let reach = &glyphs[..glyphs.len().min(fit + 1)];
    if let Some(newline) = reach.iter().position(|glyph| glyph.text == "\n") {
        return (newline, newline + 1);
    }
    if fit == glyphs.len() {
        return (fit, fit);
    }
    let is_space = |glyph: &Glyph| glyph.text == " ";
    let space = reach.iter().rposition(is_space).filter(|at| *at > lead);
    // A word that no line can hold is broken where it stands, which saves a half-empty line.
    let next_word_fits = |at: &usize| {
        let word = glyphs[at + 1..]
            .iter()
            .take_while(|glyph| !matches!(glyph.text, " " | "\n"));
        word.take(room + 1).count() <= room - lead
    };
    match space.filter(next_word_fits) {
        Some(at) => (at, at + 1),
        None => (fit, fit.max(1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(row: &Row, columns: usize) -> Vec<String> {
        let text = |line: Vec<Piece>| line.into_iter().map(|piece| piece.text).collect();
        row.lines(columns, 0).into_iter().map(text).collect()
    }

    #[test]
    fn words_wrap_under_their_lead() {
        let row = Row::lead(Role::Text, "* ").text("one two three\nfour abcdefghijklmn");
        assert_eq!(
            lines(&row, 10),
            ["* one two", "  three", "  four abc", "  defghijk", "  lmn"]
        );
    }

    #[test]
    fn a_cut_row_is_marked_and_keeps_its_right_side() {
        let row = Row::new(Role::Text, "注文サービス").right(Role::Muted, "6m");
        assert_eq!(lines(&row, 11), ["注文サ…  6m"]);
        assert_eq!(cut("e\u{301}x", 3), "e\u{301}x ");
    }

    #[test]
    fn no_line_is_too_wide_and_no_letter_is_lost() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["a", "bc", " ", "界", "e\u{301}", "👩‍💻", "\t", "\n", "\u{7}"];
        let letters = |text: &str| text.replace(|c: char| c.is_whitespace() || c.is_control(), "");
        for _ in 0..500 {
            let text: String = (0..30).map(|_| random.choice(parts).unwrap()).collect();
            let columns = random.usize(0..20);
            let row = Row::new(Role::Text, &text).indent(random.usize(0..9));
            let wrapped = lines(&row, columns);
            let single = lines(&row.right(Role::Text, "界"), columns);
            assert!(
                wrapped
                    .iter()
                    .chain(&single)
                    .all(|line| width(line) <= columns)
            );
            assert!(columns < 4 || letters(&wrapped.concat()) == letters(&text));
        }
    }
}
