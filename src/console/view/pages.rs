//! Which panel each kind of page is.

use super::panel::Panel;
use super::{
    actions, choices, document, help, lint, past, reliability, review, timeline, warnings, words,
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
        Content::Log(log) => document::log(state, log, page.wrap),
        Content::Review(review) => review::panel(state, review),
        Content::Fix(path, preview) => lint::fix(state, path, preview.as_ref()),
        Content::Choices => of_rows("Your own action", choices::rows(state)).listed(),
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
            let badge = words::incident_badge(incident.map(|one| one.state).unwrap_or_default());
            of_rows(&name, rows.unwrap_or_default()).noting(badge.role, badge.text())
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
