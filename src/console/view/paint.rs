//! Puts rows and panels into the terminal's cells.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::symbols::merge::MergeStrategy;
use ratatui::widgets::{Block, Widget};

use super::panel::{Panel, columns_in};
use crate::console::sheet::{Piece, Row, Spot};
use crate::console::state::Pane;
use crate::console::theme::{Role, Theme};

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
}

impl Canvas<'_> {
    /// A role's style over the theme's ground, whatever the cell held before.
    pub fn style(&self, role: Role) -> Style {
        let ground = self.theme.style(Role::Text);
        Style::reset().patch(ground).patch(self.theme.style(role))
    }

    pub fn clear(&mut self, area: Rect, role: Role) {
        let style = self.style(role);
        for at in area.intersection(self.buffer.area).positions() {
            // Reset, and not a space, since a border is only merged into a cell that holds nothing.
            self.buffer[at].reset();
            self.buffer[at].set_style(style);
        }
    }

    /// `over` is a role that is laid over the pieces' own, such as the selection's.
    fn line(&mut self, area: Rect, pieces: &[Piece], over: Option<Role>) {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return;
        }
        let mut x = area.x;
        for piece in pieces {
            let own = self.style(piece.role);
            let style = match over.map(|role| (role, self.theme.style(role))) {
                Some(_) if piece.role == Role::Highlight => own,
                // Reversed colours would make a patchwork of grounds.
                Some((role, over)) if over.add_modifier.contains(Modifier::REVERSED) => {
                    self.style(role)
                }
                Some((role, over)) if over.fg.is_some() => self.style(role),
                Some((_, over)) => own.patch(over),
                None => own,
            };
            let room = area.right().saturating_sub(x).into();
            let style = style.add_modifier(piece.modifier);
            (x, _) = self.buffer.set_stringn(x, area.y, &piece.text, room, style);
        }
    }

    /// As many of the rows' lines as `area` holds.
    pub fn rows(&mut self, area: Rect, rows: &[Row], over: Option<Role>) {
        let lines = rows.iter().flat_map(|row| row.lines(area.width.into(), 0));
        for (line, at) in lines.zip(area.rows()) {
            self.line(at, &line, over);
        }
    }

    pub fn border(&mut self, area: Rect, role: Role) {
        let block = Block::bordered().merge_borders(MergeStrategy::Exact);
        block
            .border_style(self.style(role))
            .render(area, self.buffer);
    }

    pub fn title(&mut self, area: Rect, title: Row, corner: &str) {
        let corner = Row::new(
            Role::Muted,
            if corner.is_empty() {
                String::new()
            } else {
                format!(" {corner} ")
            },
        );
        let corner_width = corner.width() as u16;
        let room = area.width.saturating_sub(4 + corner_width);
        let width = room.min(title.width().try_into().unwrap_or(room));
        self.clear(Rect::new(area.x + 1, area.y, width + 2, 1), Role::Text);
        self.rows(
            Rect::new(area.x + 2, area.y, width, 1),
            &[title.cut()],
            None,
        );
        let x = area.right().saturating_sub(corner_width + 1);
        self.rows(Rect::new(x, area.y, corner_width, 1), &[corner.cut()], None);
    }

    pub fn panels(&mut self, panels: &[Panel], focus: Pane) {
        let (focused, others): (Vec<_>, Vec<_>) = panels.iter().partition(|p| p.pane == focus);
        others
            .iter()
            .for_each(|panel| self.border(panel.area, Role::Border));
        focused
            .iter()
            .for_each(|panel| self.border(panel.area, Role::Accent));
        for panel in panels.iter().filter(|panel| panel.area.height > 2) {
            self.panel(panel, panel.pane == focus);
        }
    }

    fn panel(&mut self, panel: &Panel, has_focus: bool) {
        let (view, top, area) = (panel.viewport(), panel.top(), panel.area);
        let text_at = |y, height| Rect::new(area.x + 2, y, columns_in(area.width) as u16, height);
        let selected = (panel.selected.as_ref()).filter(|_| has_focus || panel.is_list);
        let selected = selected
            .and_then(|item| panel.rows_of(item))
            .unwrap_or_default();
        let marked = panel
            .cursor
            .hit
            .filter(|_| selected.is_empty())
            .or(selected.clone().next());

        self.rows(text_at(area.y + 1, 1), panel.heading.as_slice(), None);
        let mut places = (area.y + 1 + panel.heading_height()..)
            .take(view.lines)
            .peekable();
        for index in top.row..panel.sheet.len() {
            if places.peek().is_none() {
                break;
            }
            let row = panel.cursor.query.highlight(panel.sheet.row(index));
            let lines = row
                .lines(view.columns, panel.cursor.shift)
                .into_iter()
                .enumerate();
            let skipped = if index == top.row { top.part } else { 0 };
            for ((part, line), y) in lines.skip(skipped).zip(&mut places) {
                let over = (has_focus && selected.contains(&index)).then_some(Role::Selection);
                if over.is_some() {
                    self.clear(Rect::new(area.x + 1, y, area.width - 2, 1), Role::Selection);
                }
                if part == 0 && marked == Some(index) {
                    self.rows(
                        Rect::new(area.x + 1, y, 1, 1),
                        &[Row::new(Role::Accent, "▶")],
                        over,
                    );
                }
                self.line(text_at(y, 1), &line, over);
            }
        }

        let pinned = panel.pinned_height();
        if pinned > 0 {
            let y = area.bottom() - 1 - pinned;
            self.border(
                Rect {
                    y,
                    height: pinned + 1,
                    ..area
                },
                Role::Accent,
            );
            self.rows(text_at(y + 1, pinned - 1), &panel.pinned, None);
        }
        let below = view.below(top);
        self.scrollbar(panel, top, below);
        self.title(area, panel.title.clone(), &corner(panel, top, below));
    }

    fn scrollbar(&mut self, panel: &Panel, top: Spot, below: Option<Spot>) {
        let (rows, lines) = (panel.sheet.len(), panel.viewport().lines);
        if (top == Spot::default() && below.is_none()) || lines < 2 {
            return;
        }
        let shown = below.map_or(rows, |spot| spot.row) - top.row;
        let length = (shown * lines / rows).clamp(1, lines - 1);
        let start = below
            .map_or(lines, |_| top.row * lines / rows)
            .min(lines - length);
        let thumb = Rect::new(
            panel.area.right() - 1,
            panel.area.y + 1 + panel.heading_height() + start as u16,
            1,
            length as u16,
        );
        self.rows(thumb, &vec![Row::new(Role::Muted, "┃"); length], None);
    }
}

/// The search, and a mark for whatever is out of view.
fn corner(panel: &Panel, top: Spot, below: Option<Spot>) -> String {
    let query = &panel.cursor.query;
    let search = match panel.cursor.hit {
        _ if query.is_empty() => String::new(),
        None if !panel.is_list => format!("/{} no match ", crate::wording::clip(query.text(), 12)),
        _ => format!("/{} ", crate::wording::clip(query.text(), 12)),
    };
    let more = match (top > Spot::default(), below.is_some()) {
        (true, true) => "↑↓ more",
        (true, false) => "↑ more",
        (false, true) => "↓ more",
        (false, false) => "",
    };
    let has_room = panel.title.width() + 14 <= usize::from(panel.area.width);
    let more = if query.is_empty() && has_room {
        more
    } else {
        more.trim_end_matches("more")
    };
    (search + more).trim_end().into()
}
