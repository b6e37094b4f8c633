//! Moving about: selection, scrolling, focus, search and the mouse, alike in every pane.

use ratatui::layout::Position;

use super::{Effects, Mouse, keys, pages};
use crate::console::keymap::Verb;
use crate::console::sheet::{Anchor, Query, Spot};
use crate::console::state::{Content, Item, Pane, State};
use crate::console::view::{self, Panel};

const WHEEL_LINES: isize = 3;
const SHIFT_COLUMNS: usize = 16;

/// A pane's new top and selection.
struct Place {
    top: Option<Spot>,
    selected: Option<Item>,
}

pub(super) fn run(state: &mut State, verb: Verb) {
    let pane = state.focus();
    let shift = state.cursor(pane).shift;
    match verb {
        Verb::Down => go(state, pane, |panel| step(panel, true)),
        Verb::Up => go(state, pane, |panel| step(panel, false)),
        Verb::PageDown => go(state, pane, |panel| scroll(panel, page_of(panel))),
        Verb::PageUp => go(state, pane, |panel| scroll(panel, -page_of(panel))),
        Verb::Top => go(state, pane, |panel| edge(panel, false)),
        Verb::Bottom => go(state, pane, |panel| edge(panel, true)),
        Verb::ScrollLeft => state.cursor_mut(pane).shift = shift.saturating_sub(SHIFT_COLUMNS),
        Verb::ScrollRight if state.pages.last().is_some_and(|page| !page.wrap) => {
            state.cursor_mut(pane).shift = shift + SHIFT_COLUMNS;
        }
        Verb::NextPane | Verb::PreviousPane => cycle(state, verb == Verb::NextPane),
        Verb::NextMatch | Verb::PreviousMatch => next_match(state, pane, verb == Verb::NextMatch),
        _ => {}
    }
}

fn go(state: &mut State, pane: Pane, motion: impl FnOnce(&Panel) -> Place) {
    if let Some(place) = view::panel(state, pane).map(|panel| motion(&panel)) {
        state.cursor_mut(pane).top = place.top;
        state.select(pane, place.selected);
    }
}

fn page_of(panel: &Panel) -> isize {
    (panel.viewport().lines as isize - 1).max(1)
}

/// A pane that follows its end goes on doing so whenever it is back there.
fn place(panel: &Panel, top: Spot, selected: Option<Item>) -> Place {
    let follows = panel.anchor == Anchor::End && top >= panel.viewport().last_top();
    Place {
        top: (!follows).then_some(top),
        selected,
    }
}

fn reveal(panel: &Panel, item: &Item) -> Place {
    let top = panel.top();
    let top = (panel.rows_of(item)).map_or(top, |rows| panel.viewport().revealing(top, &rows));
    place(panel, top, Some(item.clone()))
}

/// A list goes item by item. In prose the lines between items pass one at a time, so that all can be read.
fn step(panel: &Panel, forward: bool) -> Place {
    let (view, top) = (panel.viewport(), panel.top());
    let scrolled = view.scrolled(top, if forward { 1 } else { -1 });
    let in_view = panel.items_in_view(scrolled);
    let mut candidates = panel.items();
    if !forward {
        candidates.reverse();
    }
    let current = (panel.selected.as_ref()).filter(|item| panel.is_list || in_view.contains(item));
    let next = match current {
        Some(current) => candidates
            .into_iter()
            .skip_while(|item| *item != current)
            .nth(1),
        None if forward => in_view.first().copied(),
        None => in_view.last().copied(),
    };
    let is_past = |item: &Item| {
        let start = |item| panel.rows_of(item).map(|rows| rows.start);
        let selected = panel.selected.as_ref().and_then(start);
        selected.is_none() || (start(item) > selected) == forward
    };
    match next.filter(|next| panel.is_list || (in_view.contains(next) && is_past(next))) {
        Some(next) => reveal(panel, next),
        None => place(panel, scrolled, panel.selected.clone()),
    }
}

fn scroll(panel: &Panel, lines: isize) -> Place {
    let top = panel.viewport().scrolled(panel.top(), lines);
    if top == panel.top() {
        return edge(panel, lines > 0);
    }
    let in_view = panel.items_in_view(top);
    let kept = panel
        .selected
        .as_ref()
        .filter(|item| in_view.contains(item));
    let nearest = if lines > 0 {
        in_view.first()
    } else {
        in_view.last()
    };
    let has_selection = panel.selected.is_some();
    let selected = kept.or(nearest.copied().filter(|_| has_selection));
    place(panel, top, selected.or(panel.selected.as_ref()).cloned())
}

fn edge(panel: &Panel, end: bool) -> Place {
    let items = panel.items();
    if end {
        place(
            panel,
            panel.viewport().last_top(),
            items.last().copied().cloned(),
        )
    } else {
        place(panel, Spot::default(), items.first().copied().cloned())
    }
}

pub(super) fn focus(state: &mut State, pane: Pane) {
    if !view::panes(state).contains(&pane) {
        return;
    }
    state.pane = pane;
    go(state, pane, |panel| {
        let in_view = panel.items_in_view(panel.top()).first().copied();
        match panel
            .selected
            .as_ref()
            .or(in_view)
            .or(panel.items().first().copied())
        {
            Some(item) => reveal(panel, item),
            None => Place {
                top: panel.cursor.top,
                selected: None,
            },
        }
    });
}

fn cycle(state: &mut State, forward: bool) {
    let mut panes = view::panes(state).to_vec();
    if !forward {
        panes.reverse();
    }
    let next = panes.iter().skip_while(|pane| **pane != state.pane).nth(1);
    if let Some(next) = next.or(panes.first()).filter(|_| state.pages.is_empty()) {
        focus(state, *next);
    }
}

/// Filters a list, or goes to the first match in a text, as the operator types.
pub(super) fn search(state: &mut State, pane: Pane, query: Query) {
    let is_cleared = query.is_empty();
    // What the filter chose stays selected when the filter goes.
    go(state, pane, |panel| Place {
        top: panel.cursor.top,
        selected: panel.selected.clone(),
    });
    let cursor = state.cursor_mut(pane);
    (cursor.query, cursor.hit) = (query, None);
    if let Some(Content::Log(log)) = state.content_mut() {
        log.only_matches &= !is_cleared;
    }
    let Some(panel) = view::panel(state, pane) else {
        return;
    };
    if panel.is_list {
        let selected = panel
            .selected
            .clone()
            .or(panel.items().first().copied().cloned());
        drop(panel);
        state.select(pane, selected);
    } else if !is_cleared {
        // In a log the newest match is the one that matters.
        let forward = panel.anchor != Anchor::End || panel.cursor.top.is_some();
        let start = if forward {
            panel.top().row
        } else {
            panel.sheet.len().saturating_sub(1)
        };
        drop(panel);
        find(state, pane, start, forward);
    }
}

fn next_match(state: &mut State, pane: Pane, forward: bool) {
    let Some(panel) = view::panel(state, pane) else {
        return;
    };
    let (is_list, len) = (panel.is_list, panel.sheet.len());
    let start = match panel.cursor.hit {
        Some(hit) if forward => hit + 1,
        Some(hit) => (hit + len).saturating_sub(1),
        None => panel.top().row,
    };
    drop(panel);
    if is_list {
        go(state, pane, |panel| step(panel, forward));
    } else if !find(state, pane, start, forward) {
        state.complain(format!(
            "No match for \"{}\".",
            state.cursor(pane).query.text()
        ));
    }
}

fn find(state: &mut State, pane: Pane, start: usize, forward: bool) -> bool {
    let hit = view::panel(state, pane)
        .and_then(|panel| panel.sheet.find(&panel.cursor.query, start, forward));
    state.cursor_mut(pane).hit = hit;
    if let Some(row) = hit {
        go(state, pane, |panel| {
            let (view, top) = (panel.viewport(), panel.top());
            let is_in_view = view.revealing(top, &(row..row + 1)) == top;
            let top = if is_in_view {
                top
            } else {
                view.anchored(Anchor::Around(Spot::of(row)))
            };
            place(
                panel,
                top,
                panel.sheet.item(row).cloned().or(panel.selected.clone()),
            )
        });
    }
    hit.is_some()
}

pub(super) fn mouse(state: &mut State, gesture: Mouse, at: Position) -> Effects {
    if let (Mouse::Click, Some(tab)) = (gesture, view::tab_at(state, at)) {
        return keys::switch(state, tab);
    }
    let under = view::panels(state)
        .into_iter()
        .find(|panel| panel.area.contains(at));
    let Some((pane, is_list, clicked, selected)) =
        under.map(|panel| (panel.pane, panel.is_list, panel.item_at(at), panel.selected))
    else {
        return Vec::new();
    };
    let direction = if gesture == Mouse::WheelDown { 1 } else { -1 };
    match gesture {
        // A review holds nothing to select, so no click can reach its Enter.
        Mouse::Click if clicked.is_some() && clicked == selected && pane == state.focus() => {
            return pages::open_selected(state);
        }
        Mouse::Click => {
            if view::panes(state).contains(&pane) {
                state.pane = pane;
            }
            state.select(pane, clicked.or(selected));
        }
        _ if is_list => go(state, pane, |panel| step(panel, direction > 0)),
        _ => go(state, pane, |panel| scroll(panel, direction * WHEEL_LINES)),
    }
    Vec::new()
}
