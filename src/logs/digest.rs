//! Shortens a log to what an investigator needs: its end, its newest errors and its rare lines.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;

use super::{Entry, Line, Log, template, trace};
use crate::wording::count;

/// Up to this length a log is read whole, and only identical neighbours are merged.
const SHORT_LOG: usize = 40;
const LAST_LINES: usize = 3;
const LINES_OF_A_TRACE: usize = 6;
const LINE_HEAD_CHARS: usize = 700;
const LINE_TAIL_CHARS: usize = 200;
/// Room for a line's count and times, and for the mark of a gap.
const MARK_CHARS: usize = 44;
/// A request that takes this long has another outcome than a quick one.
const SLOW_SECONDS: f64 = 1.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    /// The last of `count` like lines, verbatim unless it is huge.
    Kept {
        line: usize,
        text: String,
        count: usize,
        period: Option<(Timestamp, Timestamp)>,
    },
    Omitted(usize),
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Omitted(lines) => write!(f, "[{} omitted]", count(*lines, "line")),
            Self::Kept { text, count: 1, .. } => f.write_str(text),
            Self::Kept {
                text,
                count,
                period: None,
                ..
            } => write!(f, "[{count}×] {text}"),
            Self::Kept {
                text,
                count,
                period: Some((first, last)),
                ..
            } => {
                let is_one_day = last.duration_since(*first).as_hours() < 24;
                let form = if is_one_day { "%T" } else { "%F %T" };
                write!(
                    f,
                    "[{count}× {}–{}Z] {text}",
                    first.strftime(form),
                    last.strftime(form)
                )
            }
        }
    }
}

/// Lines that differ only in their numbers and ids, and not in their outcome.
struct Group {
    first: usize,
    last: usize,
    size: usize,
}

/// About `max_chars` of a log, in its order. Every omission is marked.
pub fn digest(log: &Log, max_chars: usize) -> Vec<Row> {
    let lines = &log.lines;
    let (groups, group_of) = group(lines);
    let mut kept = vec![false; groups.len()];
    let mut room = max_chars;
    for index in by_worth(log, &groups, &group_of) {
        let length = lines[groups[index].last].text.len();
        let cost = length.min(LINE_HEAD_CHARS + LINE_TAIL_CHARS) + MARK_CHARS;
        if !kept[index] && cost <= room {
            kept[index] = true;
            room -= cost;
        }
    }
    let (mut rows, mut omitted) = (Vec::new(), 0);
    let gap = |lines: usize| (lines > 0).then_some(Row::Omitted(lines));
    for (at, line) in lines.iter().enumerate() {
        let group = &groups[group_of[at]];
        if !kept[group_of[at]] {
            omitted += 1;
        } else if at == group.last {
            rows.extend(gap(std::mem::take(&mut omitted)));
            rows.push(Row::Kept {
                line: at,
                text: shortened(&line.text),
                count: group.size,
                period: lines[group.first].at.zip(line.at),
            });
        }
    }
    rows.extend(gap(omitted));
    rows
}

fn group(lines: &[Line]) -> (Vec<Group>, Vec<usize>) {
    let mut groups: Vec<Group> = Vec::new();
    let mut by_shape = HashMap::new();
    let mut group_of = Vec::with_capacity(lines.len());
    for (at, line) in lines.iter().enumerate() {
        let index = if lines.len() > SHORT_LOG {
            *by_shape.entry(shape(&line.text)).or_insert(groups.len())
        } else {
            groups.len() - usize::from(at > 0 && lines[at - 1].text == line.text)
        };
        if index == groups.len() {
            groups.push(Group {
                first: at,
                last: at,
                size: 0,
            });
        }
        groups[index].last = at;
        groups[index].size += 1;
        group_of.push(index);
    }
    (groups, group_of)
}

fn shape(line: &str) -> impl std::hash::Hash + Eq + use<> {
    // Frames that differ only in their line numbers are different places.
    if trace::is_frame(line) {
        return (line.to_owned(), None, None);
    }
    let entry = Entry::parse(line);
    let outcome = entry
        .request
        .map(|it| (it.status, it.seconds >= Some(SLOW_SECONDS)));
    (template(line), entry.level, outcome)
}

/// Groups, those most worth their room first.
fn by_worth(log: &Log, groups: &[Group], group_of: &[usize]) -> Vec<usize> {
    let mut lines: Vec<usize> = (0..log.lines.len()).rev().take(LAST_LINES).collect();
    let (noise, errors): (Vec<_>, Vec<_>) = log.errors.iter().partition(|it| it.is_noise);
    lines.extend(
        errors
            .iter()
            .map(|error| error.last().line)
            .take(LAST_LINES),
    );
    let failures = log.requests.iter().rev().filter(|(_, it)| it.failed());
    lines.extend(failures.clone().map(|(at, _)| at.line).take(1));
    // The first error often set off the rest.
    lines.extend(errors.iter().map(|error| error.first().line).min());
    for error in &errors {
        let tells = |at: &usize| {
            let text = &log.lines[*at].text;
            trace::is_own_frame(text) || !text.starts_with([' ', '\t']) && !trace::is_frame(text)
        };
        lines.push(error.last().line);
        lines.extend(
            error
                .details
                .iter()
                .copied()
                .filter(tells)
                .take(LINES_OF_A_TRACE),
        );
    }
    lines.extend(failures.map(|(at, _)| at.line));
    lines.extend(noise.iter().map(|error| error.last().line));
    let mut rarest: Vec<usize> = (0..groups.len()).collect();
    rarest.sort_by_key(|index| {
        let group = &groups[*index];
        (
            trace::is_frame(&log.lines[group.last].text),
            group.size,
            Reverse(group.last),
        )
    });
    lines
        .into_iter()
        .map(|at| group_of[at])
        .chain(rarest)
        .collect()
}

fn shortened(line: &str) -> String {
    let length = line.chars().count();
    let cut = length.saturating_sub(LINE_HEAD_CHARS + LINE_TAIL_CHARS);
    if cut == 0 {
        return line.to_owned();
    }
    let head: String = line.chars().take(LINE_HEAD_CHARS).collect();
    let tail: String = line.chars().skip(LINE_HEAD_CHARS + cut).collect();
    format!("{head} [{} cut] {tail}", count(cut, "character"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(log: impl IntoIterator<Item = String>, max_chars: usize) -> Vec<String> {
        let log = Log::parse(&log.into_iter().collect::<Vec<_>>().join("\n"));
        super::digest(&log, max_chars)
            .iter()
            .map(Row::to_string)
            .collect()
    }

    #[test]
    fn a_short_log_is_whole() {
        let log = ["try 1", "try 2", "wait", "wait", "try 2"].map(String::from);
        assert_eq!(digest(log, 1000), ["try 1", "try 2", "[2×] wait", "try 2"]);
    }

    #[test]
    fn rare_lines_survive_among_repeats() {
        let log = (0..5000).map(|n| match n {
            1234 => "ERROR disk is full".to_owned(),
            2000 => "\"GET /item/7\" 503 12".to_owned(),
            _ => format!("\"GET /item/{n}\" 200 {}", n % 700),
        });
        let kept = [
            "ERROR disk is full",
            "\"GET /item/7\" 503 12",
            "[4998×] \"GET /item/4999\" 200 99",
        ];
        assert_eq!(digest(log, 1000), kept);
    }

    #[test]
    fn what_does_not_fit_is_counted() {
        let word = |n: usize| "x".repeat(n % 20 + 1) + " " + &"y".repeat(n / 20 + 1);
        let log = (0..400).map(|n| {
            if n == 7 {
                "panic: early".into()
            } else {
                word(n)
            }
        });
        let digest = digest(log, 500);
        assert_eq!(digest[..2], ["[7 lines omitted]", "panic: early"]);
        assert_eq!(digest.last(), Some(&word(399)));
        let stands_for = |line: &String| match line.strip_prefix('[') {
            Some(gap) => gap.split(' ').next().unwrap().parse().unwrap(),
            None => 1,
        };
        assert_eq!(digest.iter().map(stands_for).sum::<usize>(), 400);
    }

    #[test]
    fn a_huge_line_keeps_both_ends() {
        let digest = digest([format!("start {} end", "é".repeat(50_000))], 2000);
        assert!(digest[0].starts_with("start é") && digest[0].ends_with("é end"));
        assert!(digest[0].contains("[49110 characters cut]"));
    }

    #[test]
    fn outcomes_are_never_merged_and_each_has_its_times() {
        let log = (0..60).map(|n| {
            let status = if n % 3 == 0 { 503 } else { 200 };
            format!("2027-01-02T03:00:{n:02}Z GET /a {status} 3ms")
        });
        let kept = [
            "[20× 03:00:00–03:00:57Z] GET /a 503 3ms",
            "[40× 03:00:01–03:00:59Z] GET /a 200 3ms",
        ];
        assert_eq!(digest(log, 1000), kept);
    }

    #[test]
    fn a_long_trace_keeps_its_message_and_its_own_frames() {
        let frames = (0..300).map(|n| match n {
            150 => "\tat shop.Cart.total(Cart.java:9)".to_owned(),
            _ => format!("\tat org.springframework.Proxy.call(Proxy.java:{n})"),
        });
        let log = ["java.lang.NullPointerException: price".to_owned()]
            .into_iter()
            .chain(frames);
        let digest = digest(log, 600);
        assert_eq!(digest[0], "java.lang.NullPointerException: price");
        assert!(digest.iter().any(|line| line.contains("Cart.java:9")));
    }
}
