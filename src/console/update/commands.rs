//! What is typed after `:`, and its completion.

use std::path::PathBuf;

use strum::IntoEnumIterator;

use super::{Effect, Effects, keys, moving, object, pages, send};
use crate::console::backend::{Command, DiffInput};
use crate::console::keymap::{TYPED, Verb};
use crate::console::sheet::Query;
use crate::console::state::{Pane, State, Tab};
use crate::incident::{ActionType, Target};
use crate::wording;

const MOST_COMPLETIONS: usize = 200;

pub(super) fn run(state: &mut State, line: &str) -> Result<Effects, String> {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let (name, arguments) = named(word)?;
    let rest = rest.trim();
    let is_optional =
        arguments.is_empty() || (arguments.starts_with('[') && arguments.ends_with(']'));
    if (rest.is_empty() && !is_optional) || (!rest.is_empty() && arguments.is_empty()) {
        return Err(format!("Write :{name} {arguments}"));
    }
    let on_tab = |state: &mut State, tab, then: Effects| [keys::switch(state, tab), then].concat();
    Ok(match name {
        "ns" => {
            let names = rest.split([' ', ',']).filter(|name| !name.is_empty());
            let names = names
                .filter(|_| !matches!(rest, "all" | "-A"))
                .map(String::from);
            on_tab(
                state,
                Tab::Incidents,
                send(Command::SwitchNamespaces(names.collect())),
            )
        }
        "ctx" => on_tab(
            state,
            Tab::Incidents,
            send(Command::SwitchContext(rest.into())),
        ),
        "investigate" => {
            let target = target(state, rest)?;
            on_tab(state, Tab::Incidents, send(Command::Investigate(target)))
        }
        "act" => act(state, rest)?,
        "workloads" => {
            let effects = keys::switch(state, Tab::Workloads);
            moving::search(state, Pane::Workloads, Query::new(rest));
            effects
        }
        "changes" => {
            if !rest.is_empty() {
                state.changes.within = wording::parse_span(rest)
                    .map_err(|_| "Write a duration such as 30m, 6h or 7d.")?;
            }
            keys::switch(state, Tab::Changes)
        }
        "history" => pages::history(state, rest),
        "diff" => {
            let input = if rest.is_empty() {
                DiffInput::Configured
            } else {
                DiffInput::File(path(state, rest))
            };
            let load = keys::load_diff(state, input);
            on_tab(state, Tab::Diff, load)
        }
        "lint" => {
            state.lint_requested = true;
            on_tab(state, Tab::Lint, send(Command::LoadLint(path(state, rest))))
        }
        "theme" => vec![Effect::LoadTheme(rest.into())],
        "stop" => send(Command::SetStopped(true)),
        "arm" => send(Command::SetStopped(false)),
        "lift" => send(Command::LiftQuarantine(match state.subject() {
            Some(incident) if rest.is_empty() => incident.signal.target.clone(),
            _ => target(state, rest)?,
        })),
        "help" => keys::run(state, Verb::Help),
        _ => keys::quit(state),
    })
}

/// A command by its name, by a habit from k9s or vi, or by a start that only it has.
fn named(word: &str) -> Result<(&'static str, &'static str), String> {
    let word = word.to_lowercase();
    let word = match &*word {
        "q!" | "qa" | "exit" => "quit",
        "namespace" | "namespaces" => "ns",
        "c" | "context" | "contexts" => "ctx",
        "deploy" | "deployments" | "po" | "pod" | "pods" | "sts" | "ds" => "workloads",
        word => word,
    };
    let starting: Vec<_> = TYPED
        .iter()
        .filter(|(name, ..)| name.starts_with(word))
        .collect();
    match starting[..] {
        [(name, arguments, _)] => Ok((name, arguments)),
        _ => Err(
            match wording::near_miss(word, TYPED.iter().map(|(name, ..)| *name)) {
                Some(near) => format!("There is no command \"{word}\". Did you mean :{near}?"),
                None => format!("There is no command \"{word}\". :help lists them."),
            },
        ),
    }
}

/// As a shell would read it: quoted or not, and with `~` for the home folder.
fn path(state: &State, text: &str) -> PathBuf {
    let unquoted = shlex::split(text).filter(|words| words.len() == 1);
    let text = unquoted.map_or(text.into(), |words| words.concat());
    match (text.strip_prefix("~/"), &state.home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}

/// With no namespace named, it is that of an incident on the object, of the scope, or of the selected incident.
fn target(state: &State, text: &str) -> Result<Target, String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let (namespace, object) = match words[..] {
        ["-n", namespace, object] | [object, "-n", namespace] => (Some(namespace), object.into()),
        [kind, name, "-n", namespace] => (Some(namespace), format!("{kind}/{name}")),
        [kind, name] => (None, format!("{kind}/{name}")),
        _ => match text.split_once('/') {
            Some((namespace, object)) if object.contains('/') => (Some(namespace), object.into()),
            _ => (None, text.into()),
        },
    };
    let parse = |namespace| Target::parse(&object, namespace).map_err(|error| error.to_string());
    let bare = parse("")?;
    let selected = state.object();
    let mut known = selected.into_iter().chain(known_objects(state));
    let same = known.find(|known| (&known.kind, &known.name) == (&bare.kind, &bare.name));
    let only = Some(&state.status().scope[..])
        .filter(|scope| scope.len() == 1)
        .and_then(<[_]>::first);
    let implied = (same.map(|t| &t.namespace))
        .or(only)
        .or(selected.map(|t| &t.namespace));
    parse(
        namespace
            .or(implied.map(String::as_str))
            .filter(|n| !n.is_empty())
            .unwrap_or("default"),
    )
}

/// In the cluster in front: the objects of incidents, then every workload.
fn known_objects(state: &State) -> impl Iterator<Item = &Target> {
    let (context, is_alone) = (state.context(), !state.has_several_clusters());
    let incidents = state
        .queue
        .incidents
        .values()
        .filter(move |it| is_alone || it.context == context);
    let workloads = state
        .workloads
        .rows
        .iter()
        .flat_map(|rows| rows.iter())
        .filter(move |row| row.place.context == context);
    incidents
        .map(|it| &it.signal.target)
        .chain(workloads.map(|row| &row.place.target))
}

fn act(state: &mut State, text: &str) -> Result<Effects, String> {
    let (kind, rest) = text.split_once(' ').unwrap_or((text, ""));
    let kind: ActionType = (kind.replace('-', "_").parse())
        .map_err(|_| format!("\"{kind}\" is no action type. Tab lists them."))?;
    let (arguments, object): (Vec<_>, Vec<_>) =
        rest.split_whitespace().partition(|w| w.contains('='));
    let target = target(state, &object.join(" "))?;
    let arguments =
        (!arguments.is_empty()).then(|| object::checked_arguments(kind, &arguments.join(" ")));
    Ok(object::start_action(
        state,
        kind,
        target,
        arguments.transpose()?,
    ))
}

/// Whole lines that finish the last word of `line`.
pub(super) fn completions(state: &State, line: &str) -> Vec<String> {
    let (head, last) = line.split_at(line.rfind(' ').map_or(0, |space| space + 1));
    let words: Vec<&str> = head.split_whitespace().collect();
    let command = words
        .first()
        .map(|word| named(word).map_or("", |(name, _)| name));
    let status = state.status();
    let mut candidates: Vec<String> = match (command, words.len()) {
        (None, _) => TYPED.iter().map(|(name, ..)| name.to_string()).collect(),
        (Some("ns"), _) => ["all".into()]
            .into_iter()
            .chain(status.namespaces.clone())
            .collect(),
        (Some("ctx"), 1) => status.contexts.clone(),
        (Some("theme"), 1) => state.themes.clone(),
        (Some("lift"), 1) => status
            .quarantines
            .iter()
            .map(|q| q.workload.qualified())
            .collect(),
        (Some("act"), 1) => ActionType::iter().map(|kind| kind.to_string()).collect(),
        (Some("investigate"), 1) | (Some("act"), 2) => {
            known_objects(state).map(Target::qualified).collect()
        }
        (Some("workloads"), 1) => known_objects(state)
            .map(|it| format!("{}/{}", it.namespace, it.name))
            .collect(),
        (Some("act"), 3..) => {
            let kind = words[1].replace('-', "_").parse::<ActionType>();
            kind.iter()
                .flat_map(|kind| kind.arguments())
                .map(|it| format!("{}=", it.name))
                .collect()
        }
        _ => Vec::new(),
    };
    let last = last.to_lowercase();
    // `deploy/we` finds `shop/Deployment/web`, part by part.
    let has_parts = |candidate: &String| {
        let candidate = candidate.to_lowercase();
        let mut parts = candidate.split('/');
        last.split('/')
            .all(|typed| parts.any(|part| part.starts_with(typed)))
    };
    if candidates.iter().any(has_parts) {
        candidates.retain(has_parts);
    } else {
        candidates.retain(|candidate| candidate.to_lowercase().contains(&last));
    }
    let mut met = std::collections::HashSet::new();
    candidates
        .into_iter()
        .filter(|candidate| met.insert(candidate.clone()))
        .take(MOST_COMPLETIONS)
        .map(|candidate| format!("{head}{candidate}"))
        .collect()
}
