//! `kubectl diff` and `argocd app diff`: a header, then the output of `diff`, unified or plain.

use super::{Entry, Line, Reading, Sign, Tool, Verb};

pub fn is_header(line: &str) -> bool {
    argo_identity(line)
        .or_else(|| kubectl_identity(line))
        .is_some()
}

/// `===== GROUP/KIND NAMESPACE/NAME ======`, or in 2018 `===== Kind name ======`.
fn argo_identity(line: &str) -> Option<[&str; 4]> {
    let inner = line
        .trim_end()
        .strip_prefix("===== ")?
        .strip_suffix("=====")?
        .trim_end_matches(['=', ' ']);
    let (type_name, object) = inner.split_once(' ')?;
    let (group, kind) = type_name.split_once('/').unwrap_or(("", type_name));
    let (namespace, name) = object.split_once('/').unwrap_or(("", object));
    let is_object =
        kind.starts_with(char::is_uppercase) && !name.contains(' ') && name != "Releases";
    is_object.then_some([group, kind, namespace, name])
}

/// A `diff` or `---` line whose file is named `[GROUP.]VERSION.KIND.NAMESPACE.NAME`.
fn kubectl_identity(line: &str) -> Option<[&str; 4]> {
    let path = match line.strip_prefix("--- ") {
        Some(rest) => rest.split('\t').next()?,
        None => line.strip_prefix("diff ")?,
    };
    let file = path
        .rsplit(['/', '\\'])
        .next()?
        .split(' ')
        .next()?
        .trim_end_matches(['"', '\'']);
    let kind_dot = file
        .match_indices('.')
        .map(|(at, _)| at)
        .find(|at| file[at + 1..].starts_with(char::is_uppercase))?;
    let (api, rest) = (&file[..kind_dot], &file[kind_dot + 1..]);
    let (group, version) = api.rsplit_once('.').unwrap_or(("", api));
    let (kind, rest) = rest.split_once('.')?;
    let (namespace, name) = rest.split_once('.')?;
    version
        .starts_with('v')
        .then_some([group, kind, namespace, name])
}

/// The lines that a hunk covers on each side: where they start, and how many they are.
#[derive(Debug, Clone, Copy, Default)]
struct Hunk {
    unified: bool,
    old: (usize, usize),
    new: (usize, usize),
}

fn hunk(line: &str) -> Option<Hunk> {
    let numbers = |range: &str| {
        let (first, second) = range
            .split_once(',')
            .map_or((range, None), |(a, b)| (a, Some(b)));
        Some((
            first.parse::<usize>().ok()?,
            second.map(str::parse::<usize>).transpose().ok()?,
        ))
    };
    if let Some(rest) = line.strip_prefix("@@ -") {
        let (old, new) = rest.split_once(" @@")?.0.split_once(" +")?;
        let span = |range| numbers(range).map(|(start, length)| (start, length.unwrap_or(1)));
        return Some(Hunk {
            unified: true,
            old: span(old)?,
            new: span(new)?,
        });
    }
    if !line.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (old, new) = line.trim_end().split_once(['a', 'c', 'd'])?;
    let span = |range, untouched: char| {
        let (first, last) = numbers(range)?;
        let length = last.unwrap_or(first).checked_sub(first)?.saturating_add(1);
        Some((first, if line.contains(untouched) { 0 } else { length }))
    };
    Some(Hunk {
        unified: false,
        old: span(old, 'a')?,
        new: span(new, 'd')?,
    })
}

pub(super) fn read<'a>(line: &'a str, reading: &mut Reading<'_, 'a>) -> Option<Entry<'a>> {
    let argo = argo_identity(line).map(|identity| (Tool::Argo, identity));
    let (tool, identity) = argo.or_else(|| Some((Tool::Kubectl, kubectl_identity(line)?)))?;
    let mut entry = Entry::new(tool, reading.lines.number, identity);
    for preamble in ["diff ", "--- ", "+++ "] {
        let is_own = |next: &str| {
            next.starts_with(preamble)
                && kubectl_identity(next).is_none_or(|other| other == identity)
        };
        if reading.lines.peek().is_some_and(is_own) {
            reading.lines.next();
        }
    }
    let mut is_whole = true;
    while let Some(next) = reading.lines.peek() {
        if let Some(hunk) = hunk(next) {
            entry.lines.push(reading.take(Sign::Gap, ""));
            match (hunk.old, hunk.new) {
                ((0, 0), (1, _)) => entry.verb = Verb::Added,
                ((1, _), (0, 0)) => entry.verb = Verb::Removed,
                _ => {}
            }
            is_whole &= read_hunk(hunk, &mut entry.lines, reading);
        } else if !reading.skip_interruption() {
            break;
        }
    }
    if !is_whole || entry.lines.is_empty() {
        let (resource, at) = (entry.resource(), entry.last_line());
        reading
            .document
            .problems
            .push(format!("the diff of {resource} is cut short at line {at}"));
    }
    settle_verb(&mut entry);
    Some(entry)
}

/// Whether the hunk has all the lines that it announced.
fn read_hunk<'a>(hunk: Hunk, lines: &mut Vec<Line<'a>>, reading: &mut Reading<'_, 'a>) -> bool {
    let (mut old, mut new) = (hunk.old.1, hunk.new.1);
    while let Some(line) = reading.lines.peek() {
        let owed = old > 0 || new > 0;
        let after = |prefix: usize| line.get(prefix..).unwrap_or_default();
        let (sign, text) = match (hunk.unified, line.bytes().next()) {
            (true, Some(b'-')) if line.starts_with("--- ") && (!owed || is_header(line)) => break,
            (true, Some(b'-')) => (Sign::Old, after(1)),
            (true, Some(b'+')) if owed || !is_shell_trace(line) => (Sign::New, after(1)),
            (true, Some(b' ')) => (Sign::Both, after(1)),
            (true, None) if owed => (Sign::Both, ""),
            (false, Some(b'<')) => (Sign::Old, after(2)),
            (false, Some(b'>')) => (Sign::New, after(2)),
            _ if self::hunk(line).is_none()
                && (owed || line == "---")
                && reading.skip_interruption() =>
            {
                continue;
            }
            _ => break,
        };
        old = old.saturating_sub(usize::from(sign != Sign::New));
        new = new.saturating_sub(usize::from(sign != Sign::Old));
        lines.push(reading.take(sign, text));
    }
    old == 0 && new == 0
}

/// `set -x` prints `+ command` after the diff.
fn is_shell_trace(line: &str) -> bool {
    line.starts_with("+ ") && !line.starts_with("+  ")
}

/// A whole object has no gaps. Any other may go on past its last hunk.
fn settle_verb(entry: &mut Entry<'_>) {
    for (side, verb) in [(Sign::Old, Verb::Added), (Sign::New, Verb::Removed)] {
        if matches!(entry.side(side).take(2).collect::<Vec<_>>()[..], [only] if matches!(only.text, "null" | "{}"))
        {
            entry.verb = verb;
            entry.lines.retain(|line| line.sign != side);
        }
    }
    if entry.verb == Verb::Changed {
        entry.lines.push(Line {
            sign: Sign::Gap,
            number: entry.last_line(),
            text: "",
        });
    } else {
        entry.lines.retain(|line| line.sign != Sign::Gap);
    }
}
