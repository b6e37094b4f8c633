//! The keys that are about an object: an incident's, a workload, a pod, or that of a change.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Effect, Effects, Program, keys, pages, send};
use crate::actions::parse_line;
use crate::console::backend::Command;
use crate::console::keymap::{Key, Verb};
use crate::console::state::{Content, Prompt, Purpose, State, Tab};
use crate::engine::{Document, Link, Place, TailRequest};
use crate::incident::{ActionType, Change, Target};
use crate::policy::Mode;

pub(super) fn run(state: &mut State, verb: Verb) -> Effects {
    let Some(object) = state.object().cloned() else {
        return Vec::new();
    };
    match verb {
        Verb::Describe => pages::fetch(state, Document::Describe(object)),
        Verb::Yaml => pages::fetch(state, Document::Yaml(object)),
        Verb::Events => pages::fetch(state, Document::Events(object)),
        Verb::Logs | Verb::PreviousLogs => logs(state, object, verb == Verb::PreviousLogs),
        Verb::Investigate => [
            keys::switch(state, Tab::Incidents),
            send(Command::Investigate(object)),
        ]
        .concat(),
        Verb::Map => {
            let target = state
                .workload()
                .filter(|_| object.kind == "Pod" && state.tab() == Tab::Workloads);
            let target = target.map_or(object, |row| row.place.target.clone());
            let place = Place {
                target,
                context: state.context().into(),
            };
            pages::browse(state, Content::Map(Arc::new(place)))
        }
        Verb::OwnAction => {
            let related = state.subject().map(|_| state.objects()).unwrap_or_default();
            let mut objects = vec![object.clone()];
            objects.extend(related.into_iter().filter(|other| *other != object));
            pages::browse(state, Content::Choices(objects))
        }
        Verb::Revert => {
            let id = state.change().map_or(0, |change| change.id);
            let effects = start_action(
                state,
                ActionType::RevertChange,
                object,
                Some(json!({"change": id})),
            );
            state
                .prompt
                .iter_mut()
                .for_each(|prompt| prompt.set_text(&format!("Revert change {id}")));
            effects
        }
        _ => Vec::new(),
    }
}

/// In an open log the container stays, and the key for the previous run goes there and back, as in k9s.
pub(super) fn logs(state: &mut State, object: Target, previous: bool) -> Effects {
    let (target, container, previous) = match (state.content(), state.pointed_object()) {
        (Some(Content::Log(log)), _) => match log.only.as_ref().filter(|_| previous) {
            Some(only) => (
                only.pod.clone(),
                Some(only.container.clone()),
                !log.request.previous,
            ),
            None => (
                object,
                log.request.container.clone(),
                previous && !log.request.previous,
            ),
        },
        (_, Some((_, container))) => (object, container.map(String::from), previous),
        _ => (where_it_shows(state).unwrap_or(object), None, previous),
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

/// The errors of an incident whose cause is quiet are in its victim's log.
fn where_it_shows(state: &State) -> Option<Target> {
    let incident = state
        .subject()
        .filter(|it| it.only_victims && state.shown_object().is_none())?;
    let signal = &incident.signal;
    signal
        .symptoms
        .first()
        .map(|it| &it.subject)
        .or(signal.dependents.first())
        .cloned()
}

/// Asks for whatever an action of the operator's own still lacks: its arguments, then the reason.
pub(super) fn start_action(
    state: &mut State,
    kind: ActionType,
    target: Target,
    arguments: Option<Value>,
) -> Effects {
    let name = target.qualified();
    if arguments.is_none() && !kind.arguments().is_empty() {
        let purpose = Purpose::Arguments(kind, target.clone());
        state.prompt = Some(Prompt::new(
            purpose,
            format!("Arguments of {kind} {name}"),
            &blank_form(kind),
        ));
        return send(Command::Form(kind, target));
    }
    let purpose = Purpose::Reason(kind, target, arguments.unwrap_or_else(|| json!({})));
    state.prompt = Some(Prompt::new(purpose, format!("Why {kind} {name}?"), ""));
    Vec::new()
}

/// What the form holds until the cluster has been read.
pub(super) fn blank_form(kind: ActionType) -> String {
    let first = kind.arguments().into_iter().next().filter(|it| it.required);
    first.map(|it| format!("{}=", it.name)).unwrap_or_default()
}

pub(super) fn checked_arguments(kind: ActionType, text: &str) -> Result<Value, String> {
    let typed = parse_line(text)?;
    let change = Change::parse(&kind.to_string(), &typed).map_err(|error| error.to_string())?;
    Ok(change.exact_arguments().into())
}

/// The user's own command on this key, if there is one.
pub(super) fn own_command(state: &State, key: Key) -> Option<Result<Effect, String>> {
    let command = state.keymap.own.iter().find(|command| command.key == key)?;
    let (object, status) = (state.object()?, state.status());
    if status.mode == Mode::Observe {
        return Some(Err("Your own commands do not run in read-only mode.".into()));
    }
    if status.link == Link::Recording {
        return Some(Err("Your own commands do not run on a recording.".into()));
    }
    let (pod, container) = pod_in_front(state, object).unwrap_or_default();
    let values = [
        &status.context,
        &object.namespace,
        &object.kind,
        &object.name,
        &pod,
        &container,
    ];
    let words = command.filled(values.map(String::as_str));
    Some(words.map(|words| {
        Effect::Run(Program {
            words,
            wait: command.wait,
        })
    }))
}

/// A pod of the object, the failing one if that is known, and a container of it or nothing.
fn pod_in_front(state: &State, object: &Target) -> Option<(String, String)> {
    if let Some(Content::Log(log)) = state.content() {
        let stream = log.only.as_ref().or(log.streams.as_ref()?.first())?;
        return Some((stream.pod.name.clone(), stream.container.clone()));
    }
    if let Some((pod, Some(container))) = state.pointed_object() {
        return Some((pod.name.clone(), container.into()));
    }
    let place = state.inspected();
    let mut listed = place
        .iter()
        .filter_map(|place| state.pods_of(place))
        .flat_map(|(pods, _)| pods);
    let listed = listed
        .find(|pod| pod.target == *object || place.as_ref().is_some_and(|it| it.target == *object));
    if let Some(pod) = listed {
        let main = pod
            .containers
            .iter()
            .filter(|it| !it.is_init)
            .rev()
            .max_by_key(|it| it.health);
        return Some((
            pod.target.name.clone(),
            main.map(|it| it.name.clone()).unwrap_or_default(),
        ));
    }
    let signal = state
        .subject()
        .map(|it| &it.signal)
        .filter(|it| it.target == *object);
    let failing = signal
        .and_then(|it| it.pods.first())
        .filter(|pod| !pod.contains('/'));
    let pod = (object.kind == "Pod").then_some(&object.name).or(failing)?;
    Some((pod.clone(), String::new()))
}
