//! The merged logs of an object's pods, each in its own colour, or only their errors.

use super::document::severity;
use super::panel::Panel;
use super::words;
use crate::console::keymap::Verb;
use crate::console::sheet::{Anchor, Row, Sheet};
use crate::console::state::{Log, State};
use crate::console::theme::Role;
use crate::engine::{LogLine, Stream};
use crate::wording;

/// Red is kept for errors.
const COLOURS: [Role; 4] = [Role::Accent, Role::Good, Role::Info, Role::Warning];

pub fn panel<'a>(state: &'a State, log: &'a Log, wrap: bool) -> Panel<'a> {
    let cursor = state.cursor(state.focus());
    let streams = log.streams.as_deref().unwrap_or_default();
    let sheet = match log.only_errors {
        true => Sheet::Rows(errors(state, log)),
        false => {
            let shown: Vec<_> = log
                .lines
                .iter()
                .filter(|line| log.shows(line, &cursor.query))
                .collect();
            let has_several = log.only.is_none()
                && (streams.len() > 1
                    || shown
                        .windows(2)
                        .any(|pair| pair[0].stream != pair[1].stream));
            match shown.len() {
                0 => Sheet::Rows(nothing(state, log)),
                count => Sheet::Lazy(
                    count,
                    Box::new(move |index| row(state, log, shown[index], has_several).cut_if(!wrap)),
                ),
            }
        }
    };
    let source = match (log.only.as_ref(), streams) {
        (Some(one), _) | (None, [one]) => format!("{} · {}", one.pod.name, one.container),
        (None, []) => log.request.target.to_string(),
        (None, all) => {
            let pods = all.chunk_by(|a, b| a.pod == b.pod).count();
            format!("{} · {}", log.request.target, wording::count(pods, "pod"))
        }
    };
    let (role, motion) = match (&log.ended, cursor.top) {
        (Some(_), _) => (Role::Muted, String::new()),
        (None, Some(_)) if !log.only_errors => (
            Role::Warning,
            format!("{} follows", state.keymap.key(Verb::Bottom)),
        ),
        (None, _) => (Role::Good, "following".into()),
    };
    let title = match (log.only_errors, log.request.previous) {
        (true, _) => "Errors",
        (_, true) => "Previous log",
        _ => "Log",
    };
    let mut panel = Panel::new(state, state.focus(), title, sheet)
        .noting(Role::Text, source)
        .noting(role, motion)
        .noting(
            Role::Warning,
            if log.only_matches { "only matches" } else { "" },
        )
        .anchored(if log.only_errors {
            Anchor::Start
        } else {
            Anchor::End
        });
    let notes = log
        .notes
        .iter()
        .filter(|_| log.ended.is_none())
        .chain(&log.ended);
    panel
        .pinned
        .extend(notes.map(|note| Row::lead(Role::Muted, "■ ").text(note)));
    panel
}

fn nothing(state: &State, log: &Log) -> Vec<Row> {
    let other = if log.request.previous {
        "current"
    } else {
        "previous"
    };
    let next = format!(
        "{} shows the {other} run's log.",
        state.keymap.key(Verb::PreviousLogs)
    );
    match (&log.ended, &log.streams) {
        _ if !log.lines.is_empty() => {
            words::message(Role::Muted, "None of these lines is shown.", "")
        }
        (Some(_), _) => words::message(Role::Muted, "No lines.", next),
        (None, None) => words::message(Role::Accent, "Opening the log…", ""),
        (None, Some(_)) => words::message(
            Role::Muted,
            "No lines yet.",
            "They appear here as they are written.",
        ),
    }
}

/// The end of the pod's name, which tells it from its siblings, and the container if there are several.
fn source(log: &Log, stream: &Stream) -> Row {
    let (streams, name) = (log.streams.as_deref().unwrap_or_default(), &stream.pod.name);
    let place = streams.iter().position(|known| **known == *stream);
    let role = place.map_or(Role::Muted, |place| COLOURS[place % COLOURS.len()]);
    let pod = match log.request.target.kind.as_str() {
        "Pod" => "",
        "Node" => name,
        _ => name.rsplit('-').next().unwrap_or(name),
    };
    let has_several = pod.is_empty()
        || streams
            .iter()
            .any(|other| other.container != stream.container);
    let container = if has_several { &stream.container } else { "" };
    Row::new(role, format!("{} ", format!("{pod} {container}").trim()))
}

fn row(state: &State, log: &Log, line: &LogLine, has_several: bool) -> Row {
    let text = log.text(line);
    // Made readable, a line has lost its own time.
    let time = line
        .at
        .filter(|_| line.readable.is_some() && !log.raw)
        .map(|at| words::time(state, at) + " ");
    let lead = if has_several {
        source(log, &line.stream)
    } else {
        Row::blank()
    };
    let role = match severity(text) {
        Role::Text if line.error.is_some() => Role::Danger,
        role => role,
    };
    let indent = lead.width() + 2;
    lead.muted(time.unwrap_or_default())
        .then(role, text)
        .indent(indent)
}

fn errors(state: &State, log: &Log) -> Vec<Row> {
    let groups = log.errors(&state.cursor(state.focus()).query);
    let skipped = if log.skipped > 0 {
        format!(", with {} more that came too fast", log.skipped)
    } else {
        String::new()
    };
    let among = format!(
        "among the last {}{skipped}",
        wording::count(log.lines.len(), "line")
    );
    if groups.is_empty() {
        return words::message(
            Role::Muted,
            format!("No error {among}."),
            format!(
                "{} shows every line again.",
                state.keymap.key(Verb::OnlyErrors)
            ),
        );
    }
    let mut rows = vec![Row::new(
        Role::Muted,
        format!("{} {among}", wording::count(groups.len(), "kind")),
    )];
    for group in groups {
        let times = match group
            .first
            .at
            .zip(group.last.at)
            .map(|(a, b)| (words::time(state, a), words::time(state, b)))
        {
            Some((first, last)) if first != last => format!("{first} to {last} · "),
            Some((only, _)) => format!("{only} · "),
            None => String::new(),
        };
        let pods = match group.pods[..] {
            [only] => only.to_owned(),
            _ => wording::count(group.pods.len(), "pod"),
        };
        rows.push(
            Row::blank()
                .bold(Role::Danger, format!("{:>6} ", format!("×{}", group.count)))
                .hang()
                .text(log.text(group.last)),
        );
        rows.push(Row::new(Role::Muted, format!("       {times}{pods}")).cut());
    }
    rows
}
