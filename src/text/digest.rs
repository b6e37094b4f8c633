//! Shortens a log to what an investigator needs: its end, its errors and its rare lines.

use std::{cmp::Reverse, collections::HashMap, sync::LazyLock};

use aho_corasick::AhoCorasick;

use super::count;

/// Up to this length a log is read whole, and only identical neighbours are merged.
const SHORT_LOG: usize = 40;
const LAST_LINES: usize = 3;
/// The lines after an error are often its cause or its first frames.
const LINES_AFTER_ERROR: usize = 4;
const LINE_HEAD_CHARS: usize = 700;
const LINE_TAIL_CHARS: usize = 200;
/// Room for a line's count and for the mark of a gap.
const MARK_CHARS: usize = 24;

static TROUBLE: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let words = "error,err=,fatal,panic,exception,traceback,caused by,fail,refused,denied,forbidden,\
        timeout,timed out,cannot,can't,could not,unable,invalid,no such,not found,not set,missing,\
        no space,out of memory,killed,emerg,crit,unreachable,read-only,segmentation";
    let mut builder = AhoCorasick::builder();
    builder
        .ascii_case_insensitive(true)
        .build(words.split(','))
        .expect("a few short words")
});

/// Lines that differ only in their numbers and ids.
struct Group {
    first: usize,
    last: usize,
    size: usize,
}

/// About `max_chars` of a cleaned log, in its order. Each kept line is verbatim, after `[N×]`
/// when it stands for N like it. Every omission is marked.
pub fn digest_log(lines: &[String], max_chars: usize) -> Vec<String> {
    let (groups, group_of) = group(lines);
    let mut kept = vec![false; lines.len()];
    let mut room = max_chars;
    for at in by_worth(lines, &groups) {
        let cost = lines[at].len().min(LINE_HEAD_CHARS + LINE_TAIL_CHARS) + MARK_CHARS;
        if !kept[at] && cost <= room {
            kept[at] = true;
            room -= cost;
        }
    }
    let mut digest = Vec::new();
    let mut omitted = 0;
    let gap = |lines: usize| (lines > 0).then(|| format!("[{} omitted]", count(lines, "line")));
    for (at, line) in lines.iter().enumerate() {
        let group = &groups[group_of[at]];
        if kept[at] {
            digest.extend(gap(std::mem::take(&mut omitted)));
            digest.push(match at == group.last && group.size > 1 {
                true => format!("[{}×] {}", group.size, shortened(line)),
                false => shortened(line),
            });
        } else if !kept[group.last] {
            omitted += 1;
        }
    }
    digest.extend(gap(omitted));
    digest
}

fn group(lines: &[String]) -> (Vec<Group>, Vec<usize>) {
    let mut groups: Vec<Group> = Vec::new();
    let mut by_shape = HashMap::new();
    let mut group_of = Vec::with_capacity(lines.len());
    for (at, line) in lines.iter().enumerate() {
        let index = if lines.len() > SHORT_LOG {
            *by_shape.entry(shape(line)).or_insert(groups.len())
        } else {
            groups.len() - usize::from(at > 0 && lines[at - 1] == *line)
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

/// The line without the words that hold a digit. A 4xx or 5xx after a space stays, as a status.
fn shape(line: &str) -> String {
    let mut shape = String::with_capacity(line.len());
    for piece in line.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let is_status = piece.len() == 4
            && piece.starts_with(['4', '5'])
            && piece.ends_with(' ')
            && shape.ends_with("\" ");
        if is_status || !piece.contains(|c: char| c.is_ascii_digit()) {
            shape.push_str(piece);
        } else {
            shape.push('#');
            shape.push_str(piece.trim_start_matches(char::is_alphanumeric));
        }
    }
    shape
}

/// Line numbers, those most worth their room first.
fn by_worth(lines: &[String], groups: &[Group]) -> Vec<usize> {
    let mut rarest: Vec<&Group> = groups.iter().collect();
    rarest.sort_by_key(|group| (group.size, Reverse(group.last)));
    let mut ends: Vec<usize> = groups.iter().map(|group| group.last).collect();
    ends.sort_unstable();
    let is_trouble = |group: &&Group| TROUBLE.is_match(&lines[group.last]);
    let troubles: Vec<&Group> = rarest.iter().copied().filter(is_trouble).collect();

    let mut order: Vec<usize> = ends.iter().rev().take(LAST_LINES).copied().collect();
    order.extend(
        troubles
            .iter()
            .map(|group| group.first)
            .min()
            .filter(|_| lines.len() > SHORT_LOG),
    );
    order.extend(troubles.iter().map(|group| group.last));
    let differs = |group: &&&Group| lines[group.first] != lines[group.last];
    order.extend(troubles.iter().filter(differs).map(|group| group.first));
    for group in &troubles {
        let after = ends.partition_point(|end| *end <= group.last);
        order.extend(ends[after..].iter().take(LINES_AFTER_ERROR));
    }
    order.extend(rarest.iter().map(|group| group.last));
    order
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
        digest_log(&log.into_iter().collect::<Vec<_>>(), max_chars)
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
}
