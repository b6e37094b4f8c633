//! The keys that are about an incident.

use serde_json::Value;

use super::{Effects, keys, pages, review, send};
use crate::actions::parse_line;
use crate::console::backend::Command;
use crate::console::keymap::Verb;
use crate::console::state::{Content, Prompt, Purpose, State};
use crate::console::view;
use crate::engine::{Document, TailRequest};
use crate::incident::{ActionType, Change, Intent, Target};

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
    let object = pages::shown_object(state)
        .unwrap_or(&incident.signal.target)
        .clone();
    let (purpose, title, text) = match (verb, state.proposal()) {
        (Verb::Approve, Some(action)) => return review::open(state, action.id, Intent::Apply),
        (Verb::Describe, _) => return pages::fetch(state, Document::Describe(object)),
        (Verb::Yaml, _) => return pages::fetch(state, Document::Yaml(object)),
        (Verb::Events, _) => return pages::fetch(state, Document::Events(object)),
        (Verb::Prompts, _) => return pages::fetch(state, Document::Prompts(id)),
        (Verb::Logs | Verb::PreviousLogs, _) => {
            return logs(state, object, verb == Verb::PreviousLogs);
        }
        (Verb::Timeline, _) => return pages::browse(state, Content::Timeline),
        (Verb::OwnAction, _) => return pages::browse(state, Content::Choices),
        (Verb::Cancel, _) => return send(Command::Cancel(id)),
        (Verb::Rerun, _) => return send(Command::Rerun(id)),
        (Verb::Acknowledge, _) => return send(Command::Acknowledge(id)),
        (Verb::Close, _) => return send(Command::Close(id)),
        (Verb::Report, _) => return send(Command::WriteReport(id)),
        (Verb::StatusUpdate, _) => {
            let update = view::status_update(state, &incident);
            return keys::copy(state, "a status update", update);
        }
        (Verb::Refuse, Some(action)) => (
            Purpose::Refuse(action.id),
            format!("Refuse {}", action.title()),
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

/// In an open log the container stays, and the key for the previous run goes there and back, as in k9s.
fn logs(state: &mut State, target: Target, previous: bool) -> Effects {
    let (container, previous) = match state.content() {
        Some(Content::Log(log)) => (
            log.request.container.clone(),
            previous && !log.request.previous,
        ),
        _ => (None, previous),
    };
    pages::tail(
        state,
        TailRequest {
            target,
            container,
            previous,
        },
    )
}

/// Asks for whatever an action of the operator's own still lacks: its arguments, then the reason.
pub(super) fn start_action(
    state: &mut State,
    kind: ActionType,
    target: Target,
    arguments: Option<Value>,
) {
    let table = kind.arguments();
    let name = target.qualified();
    state.prompt = Some(match arguments {
        None if !table.is_empty() => {
            let first = table.first().filter(|argument| argument.required);
            let text = first
                .map(|argument| format!("{}=", argument.name))
                .unwrap_or_default();
            Prompt::new(
                Purpose::Arguments(kind, target),
                format!("Arguments of {kind} {name}"),
                &text,
            )
        }
        arguments => {
            let arguments = arguments.unwrap_or_else(|| Value::Object(Default::default()));
            Prompt::new(
                Purpose::Reason(kind, target, arguments),
                format!("Why {kind} {name}?"),
                "",
            )
        }
    });
}

pub(super) fn checked_arguments(kind: ActionType, text: &str) -> Result<Value, String> {
    let typed = parse_line(text)?;
    let change = Change::parse(&kind.to_string(), &typed).map_err(|error| error.to_string())?;
    Ok(change.exact_arguments().into())
}
