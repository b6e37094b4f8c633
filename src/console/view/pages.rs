//! Which panel each kind of page is.

use super::panel::Panel;
use super::{
    actions, changes, choices, document, help, incident, lint, log, map, past, reliability, review,
    steps, timeline, warnings,
};
use crate::console::state::{Content, Page, State};
use crate::console::theme::Role;

pub fn panel<'a>(state: &'a State, page: &'a Page, columns: usize) -> Panel<'a> {
    let of_rows = |title: &str, rows| Panel::of_rows(state, state.focus(), title, rows);
    let incident = state.subject();
    let name = incident
        .map(|one| one.signal.target.qualified())
        .unwrap_or_default();
    match &page.content {
        Content::Step(step, evidence) => document::step(state, step, evidence.as_ref(), columns),
        Content::Document(asked, body) => document::fetched(state, asked, body.as_ref(), page.wrap),
        Content::Log(log) => log::panel(state, log, page.wrap),
        Content::Review(review) => review::panel(state, review),
        Content::Fix(path, preview) => lint::fix(state, path, preview.as_ref()),
        Content::Choices(objects) => {
            of_rows("Your own action", choices::rows(state, objects)).listed()
        }
        Content::Steps => {
            let rows = incident.map(|one| steps::rows(state, one, columns));
            of_rows("Steps", rows.unwrap_or_default()).noting(Role::Text, name)
        }
        Content::Map(place) => {
            of_rows("Map", map::rows(state, place)).noting(Role::Text, place.target.qualified())
        }
        Content::Change(change) => of_rows("Change", changes::details(state, change))
            .noting(Role::Text, change.target.qualified()),
        Content::History(text, found) => {
            of_rows("Past incidents", past::list(state, found.as_deref()))
                .noting(Role::Text, text)
                .listed()
        }
        Content::Reliability => of_rows("Reliability", reliability::rows(state, columns)),
        Content::Warnings => of_rows("Status", warnings::page(state)),
        Content::Help => of_rows("Help", help::rows(state, columns)),
        Content::Timeline => {
            let rows = incident.map(|one| timeline::page(state, one, columns));
            of_rows("Timeline", rows.unwrap_or_default()).noting(Role::Text, name)
        }
        Content::Record => {
            let rows = incident.map(|one| past::record(state, one, columns));
            let panel = of_rows(&name, rows.unwrap_or_default());
            match incident {
                Some(one) => incident::titled(state, one, panel),
                None => panel,
            }
        }
        Content::Action(id) => {
            let action =
                incident.and_then(|one| one.actions.iter().find(|action| action.id == *id));
            let rows = action.map(|action| actions::details(state, action));
            of_rows("Action", rows.unwrap_or_default()).noting(
                Role::Text,
                action.map(|action| action.title()).unwrap_or_default(),
            )
        }
    }
}
