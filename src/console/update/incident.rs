//! The keys that are about an incident.

use super::{Effects, keys, pages, review, send};
use crate::console::backend::Command;
use crate::console::keymap::Verb;
use crate::console::state::{Content, Prompt, Purpose, State};
use crate::console::view;
use crate::engine::Document;
use crate::incident::{ActionState, IncidentKind, Intent};

pub(super) fn run(state: &mut State, verb: Verb) -> Effects {
    if verb == Verb::RollBack {
        let in_journal = || state.entry().map(|(_, entry)| entry.action);
        let action = state.undoable().map(|action| action.id).or_else(in_journal);
        return action
            .map(|id| review::open(state, id, Intent::Undo))
            .unwrap_or_default();
    }
    let Some(incident) = state.subject().cloned() else {
        return Vec::new();
    };
    let (id, name) = (incident.id, incident.signal.target.qualified());
    let action = if verb == Verb::Refuse {
        state.refusable()
    } else {
        state.proposal()
    };
    let (purpose, title, text) = match (verb, action) {
        (Verb::Approve, Some(action)) => return review::open(state, action.id, Intent::Apply),
        (Verb::Prompts, _) => return pages::fetch(state, Document::Prompts(id)),
        (Verb::Timeline, _) => return pages::browse(state, Content::Timeline),
        (Verb::Cancel, _) => return send(Command::Cancel(id)),
        (Verb::Rerun, _) => return send(Command::Rerun(id)),
        (Verb::Acknowledge, _) => return send(Command::Acknowledge(id)),
        (Verb::Close, _)
            if incident.recovered_at.is_some()
                || incident.signal.kind == IncidentKind::Requested =>
        {
            return send(Command::Close(id, String::new()));
        }
        (Verb::Close, _) => (
            Purpose::Close(id),
            format!("Why close {name}?"),
            String::new(),
        ),
        (Verb::Note, _) => (Purpose::Note(id), format!("Note on {name}"), String::new()),
        (Verb::Report, _) => return send(Command::WriteReport(id)),
        (Verb::StatusUpdate, _) => {
            let update = view::status_update(state, &incident);
            return keys::copy(state, "a status update", update);
        }
        (Verb::Refuse, Some(action)) => (
            Purpose::Refuse(action.id),
            format!(
                "{} {}",
                if action.state == ActionState::Executing {
                    "Stop"
                } else {
                    "Refuse"
                },
                action.title()
            ),
            String::new(),
        ),
        (Verb::Edit, Some(action)) => {
            let (change, target) = (&action.proposal.change, &action.proposal.target);
            let purpose = Purpose::Edit(action.id, change.kind(), target.clone());
            (
                purpose,
                format!("Edit {} {target}", change.kind()),
                change.arguments_text(),
            )
        }
        (Verb::Ask, _) => (Purpose::Ask(id), format!("Ask about {name}"), String::new()),
        (Verb::Snooze, _) => (Purpose::Snooze(id), format!("Snooze {name}"), String::new()),
        (Verb::Right | Verb::Wrong, _) => {
            let word = if verb == Verb::Right {
                "right"
            } else {
                "wrong"
            };
            let title = format!("The diagnosis of {name} is {word}");
            (
                Purpose::Feedback(id, verb == Verb::Right),
                title,
                String::new(),
            )
        }
        _ => return Vec::new(),
    };
    state.prompt = Some(Prompt::new(purpose, title, &text));
    Vec::new()
}
