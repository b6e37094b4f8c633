//! A pane as it stands on the screen. `update` asks it the same questions as the painter, so both agree.

use std::ops::Range;

use ratatui::layout::{Position, Rect};

use crate::console::sheet::{Anchor, Row, Sheet, Spot, Viewport};
use crate::console::state::{Cursor, Item, Pane, State};
use crate::console::theme::Role;

pub struct Panel<'a> {
    pub pane: Pane,
    /// With its border. Stacked panels share the line between them.
    pub area: Rect,
    pub title: Row,
    pub sheet: Sheet<'a>,
    pub cursor: &'a Cursor,
    pub selected: Option<Item>,
    /// It always has a selection in view, and `/` filters it.
    pub is_list: bool,
    pub anchor: Anchor,
    /// A line that stays at the top.
    pub heading: Option<Row>,
    /// Rows that stay at the bottom while the rest scrolls.
    pub pinned: Vec<Row>,
}

/// The room for text in a panel so wide, inside its border and margins.
pub fn columns_in(width: u16) -> usize {
    usize::from(width.saturating_sub(if width < 60 { 3 } else { 4 }))
}

impl<'a> Panel<'a> {
    pub fn new(state: &'a State, pane: Pane, title: impl Into<String>, sheet: Sheet<'a>) -> Self {
        let cursor = state.cursor(pane);
        Self {
            pane,
            area: Rect::default(),
            title: Row::blank().bold(Role::Text, title),
            sheet,
            cursor,
            selected: cursor.selected.clone(),
            is_list: false,
            anchor: Anchor::Start,
            heading: None,
            pinned: Vec::new(),
        }
    }

    pub fn of_rows(state: &'a State, pane: Pane, title: impl Into<String>, rows: Vec<Row>) -> Self {
        Self::new(state, pane, title, Sheet::Rows(rows))
    }

    pub fn at(self, area: Rect) -> Self {
        Self { area, ..self }
    }

    pub fn anchored(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    pub fn noting(mut self, role: Role, note: impl AsRef<str>) -> Self {
        if !note.as_ref().is_empty() {
            self.title = self.title.muted(" · ").then(role, note.as_ref());
        }
        self
    }

    /// As a list, whose selection falls to its first item when it is not there.
    pub fn listed(mut self) -> Self {
        let is_there = self
            .selected
            .as_ref()
            .is_some_and(|item| self.rows_of(item).is_some());
        if !is_there {
            self.selected = self.first_item().cloned();
        }
        Self {
            is_list: true,
            ..self
        }
    }

    /// The lines that it would need to show everything, counted up to `limit`.
    pub fn wanted(&self, width: u16, limit: u16) -> u16 {
        let view = Viewport {
            sheet: &self.sheet,
            columns: columns_in(width),
            lines: 0,
        };
        view.spots(Spot::default())
            .take(limit.into())
            .count()
            .max(1) as u16
    }

    pub fn heading_height(&self) -> u16 {
        self.heading.is_some().into()
    }

    /// With the rule above them.
    pub fn pinned_height(&self) -> u16 {
        let columns = columns_in(self.area.width);
        let lines: usize = self.pinned.iter().map(|row| row.height(columns)).sum();
        (lines + usize::from(lines > 0)).min(usize::from(self.area.height / 2)) as u16
    }

    pub fn viewport(&self) -> Viewport<'_> {
        Viewport {
            sheet: &self.sheet,
            columns: columns_in(self.area.width),
            lines: self
                .area
                .height
                .saturating_sub(2 + self.heading_height() + self.pinned_height())
                .into(),
        }
    }

    pub fn top(&self) -> Spot {
        let view = self.viewport();
        let top =
            (self.cursor.top).map_or_else(|| view.anchored(self.anchor), |top| view.clamp(top));
        let selected = self.selected.as_ref().filter(|_| self.is_list);
        match selected.and_then(|item| self.rows_of(item)) {
            // The headings above the first item come into view with it.
            Some(rows) if self.first_item() == selected => view.revealing(Spot::default(), &rows),
            Some(rows) => view.revealing(top, &rows),
            None => top,
        }
    }

    pub fn items(&self) -> Vec<&Item> {
        self.items_of(0..self.sheet.selectable())
    }

    pub fn items_in_view(&self, top: Spot) -> Vec<&Item> {
        let below = self.viewport().below(top);
        let end = below.map_or(self.sheet.len(), |spot| {
            spot.row + usize::from(spot.part > 0)
        });
        self.items_of(top.row..end)
    }

    fn items_of(&self, rows: Range<usize>) -> Vec<&Item> {
        let mut items: Vec<_> = rows.filter_map(|row| self.sheet.item(row)).collect();
        items.dedup();
        items
    }

    fn first_item(&self) -> Option<&Item> {
        (0..self.sheet.selectable()).find_map(|row| self.sheet.item(row))
    }

    pub fn rows_of(&self, item: &Item) -> Option<Range<usize>> {
        let holds = |row: &usize| self.sheet.item(*row) == Some(item);
        let start = (0..self.sheet.selectable()).find(holds)?;
        Some(start..start + (start..).take_while(holds).count())
    }

    pub fn item_at(&self, at: Position) -> Option<Item> {
        let view = self.viewport();
        let line = at.y.checked_sub(self.area.y + 1 + self.heading_height())?;
        let spot = view.spots(self.top()).take(view.lines).nth(line.into())?;
        self.sheet.item(spot.row).cloned()
    }

    /// What it is, and the text: the selection, the whole pane if that fits, or else what is in view.
    pub fn text_to_copy(&self, max_bytes: usize) -> (&'static str, String) {
        let text = |rows: Range<usize>| {
            let mut text = String::new();
            for row in rows {
                text.extend([self.sheet.row(row).plain().trim_end(), "\n"]);
                if text.len() > max_bytes {
                    return Err(text[..text.floor_char_boundary(max_bytes)].to_owned());
                }
            }
            Ok(text)
        };
        let selected = self.selected.as_ref().and_then(|item| self.rows_of(item));
        let what = if selected.is_some() {
            "the selection"
        } else {
            "the text"
        };
        match text(selected.unwrap_or(0..self.sheet.len())) {
            Ok(text) => (what, text),
            Err(_) => {
                let top = self.top();
                let end = self
                    .viewport()
                    .below(top)
                    .map_or(self.sheet.len(), |spot| spot.row);
                (
                    "the lines in view, since the whole is too long",
                    text(top.row..end).unwrap_or_else(|cut| cut),
                )
            }
        }
    }
}

/// A list above, with room for `lines`, and what is selected in it below. They share the line between them.
pub fn split(area: Rect, lines: usize) -> (Rect, Rect) {
    let lines = lines.clamp(1, usize::from(area.height.saturating_sub(4)).max(1)) as u16;
    let below = Rect {
        y: area.y + lines + 1,
        height: area.height.saturating_sub(lines + 1),
        ..area
    };
    (
        Rect {
            height: lines + 2,
            ..area
        }
        .intersection(area),
        below,
    )
}

/// Side by side, sharing the border between them.
pub fn halves(area: Rect, left: u16) -> (Rect, Rect) {
    (
        Rect {
            width: left + 1,
            ..area
        },
        Rect {
            x: area.x + left,
            width: area.width - left,
            ..area
        },
    )
}

/// How many lines a list gets above its detail: up to two fifths, and few while the detail has the keys.
pub fn list_lines(area: Rect, rows: usize, has_focus: bool) -> usize {
    rows.min(usize::from(if has_focus {
        area.height * 2 / 5
    } else {
        area.height / 6
    }))
}

/// Stacks panels in `area`. Each has a least height and gets what it wants if there is room; the one at `elastic` takes what is left over.
pub fn stack<'a>(area: Rect, panels: Vec<(Panel<'a>, u16)>, elastic: usize) -> Vec<Panel<'a>> {
    let room = area.height.saturating_sub(panels.len() as u16 + 1);
    let wanted: Vec<u16> = panels
        .iter()
        .map(|(panel, _)| panel.wanted(area.width, room))
        .collect();
    let least: Vec<u16> = panels.iter().map(|(_, least)| *least).collect();
    let heights = share(room, &wanted, &least, elastic);
    let mut y = area.y;
    let placed = panels.into_iter().zip(heights).map(|((panel, _), lines)| {
        y += lines + 1;
        panel.at(Rect {
            y: y - lines - 1,
            height: lines + 2,
            ..area
        }
        .intersection(area))
    });
    placed.collect()
}

/// Shares out `room` lines: first each one's least, then in turn from `elastic` on, and the rest to it.
fn share(room: u16, wanted: &[u16], least: &[u16], elastic: usize) -> Vec<u16> {
    let mut heights = vec![0; wanted.len()];
    let mut left = room;
    for level in 1..=least.iter().copied().max().unwrap_or(0) {
        for (index, height) in heights.iter_mut().enumerate() {
            if left > 0 && level <= wanted[index].min(least[index]) {
                *height += 1;
                left -= 1;
            }
        }
    }
    for index in (elastic..wanted.len()).chain(0..elastic) {
        let more = (wanted[index] - heights[index]).min(left);
        heights[index] += more;
        left -= more;
    }
    heights[elastic] += left;
    heights
}
