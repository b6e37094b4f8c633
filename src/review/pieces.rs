//! Cuts a diff between its resources into pieces that a model can take, the riskiest first.

use std::cmp::Reverse;

use crate::diff::{Level, Report, Section};

/// Holds a header and a few of the longest lines.
pub const SMALLEST: usize = 2048;

const NEAR: usize = 3;

#[derive(Debug, Default)]
pub struct Piece<'a> {
    pub sections: Vec<&'a Section>,
    /// Each with its number in the diff.
    pub lines: Vec<(usize, &'a str)>,
    bytes: usize,
}

impl Piece<'_> {
    pub fn text(&self) -> String {
        self.lines
            .iter()
            .flat_map(|(_, line)| [*line, "\n"])
            .collect()
    }
}

/// At most `most` pieces of `size` bytes, and the resources that are left out of them, whole or in part.
pub fn cut<'a>(
    report: &'a Report,
    lines: &[&'a str],
    size: usize,
    most: usize,
) -> (Vec<Piece<'a>>, Vec<String>) {
    let mut worst: Vec<Option<Level>> = vec![None; report.sections.len()];
    for risk in &report.risks {
        let after = report
            .sections
            .partition_point(|section| section.lines.start <= risk.line);
        if let Some(level) = after.checked_sub(1).and_then(|own| worst.get_mut(own)) {
            *level = (*level).max(Some(risk.level));
        }
    }
    let mut ranked: Vec<_> = report.sections.iter().zip(worst).collect();
    ranked.sort_by_key(|(section, level)| {
        (
            Reverse(*level),
            section.resource.starts_with("CustomResourceDefinition/"),
        )
    });
    let (mut pieces, mut unseen) = (Vec::<Piece>::new(), Vec::new());
    for (section, _) in ranked {
        let (own, is_whole) = fitted(section, lines, size);
        let bytes = weight(&own);
        if pieces.len() < most && pieces.iter().all(|piece| piece.bytes + bytes > size) {
            pieces.push(Piece::default());
        }
        let room = pieces.iter_mut().find(|piece| piece.bytes + bytes <= size);
        if room.is_none() || !is_whole {
            unseen.push(section.resource.clone());
        }
        if let Some(piece) = room {
            piece.sections.push(section);
            piece.lines.extend(own);
            piece.bytes += bytes;
        }
    }
    (pieces, unseen)
}

fn weight(lines: &[(usize, &str)]) -> usize {
    lines.iter().map(|(_, line)| line.len() + 1).sum()
}

/// A resource too large for one piece loses its distant context, and then its end. False if it lost changes.
fn fitted<'a>(section: &Section, lines: &[&'a str], size: usize) -> (Vec<(usize, &'a str)>, bool) {
    let all: Vec<_> = section
        .lines
        .clone()
        .filter_map(|number| Some((number, *lines.get(number.checked_sub(1)?)?)))
        .collect();
    if weight(&all) <= size {
        return (all, true);
    }
    let is_near_a_change = |index: usize| {
        all[index.saturating_sub(NEAR)..all.len().min(index + NEAR + 1)]
            .iter()
            .any(|(_, line)| !line.starts_with(' '))
    };
    let mut kept: Vec<(usize, &str)> = Vec::new();
    let mut bytes = 0;
    for (index, (number, line)) in all.iter().enumerate() {
        let line = if is_near_a_change(index) { line } else { "..." };
        if line == "..." && kept.last().is_some_and(|(_, last)| *last == line) {
            continue;
        }
        bytes += line.len() + 1;
        if bytes > size {
            return (kept, false);
        }
        kept.push((*number, line));
    }
    (kept, true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::{Options, analyse};

    fn config_map(name: &str, context: usize, added: usize) -> String {
        let lines = |lead, count| {
            (0..count).map(move |line| format!("{lead}{line}: some ordinary setting\n"))
        };
        let body: String = lines("    old", context)
            .chain(lines("+   new", added))
            .collect();
        format!("shop, {name}, ConfigMap (v1) has changed:\n...\n  data:\n{body}...\n")
    }

    fn pieces_of(diff: &str, most: usize) -> (Vec<Vec<String>>, Vec<String>) {
        let report = analyse(diff, &Options::default()).unwrap();
        let lines: Vec<&str> = report.diff.lines().collect();
        let (pieces, unseen) = cut(&report, &lines, SMALLEST, most);
        assert!(pieces.iter().all(|piece| piece.text().len() <= SMALLEST));
        let names = |piece: &Piece| {
            piece
                .sections
                .iter()
                .map(|section| section.resource.clone())
                .collect()
        };
        (pieces.iter().map(names).collect(), unseen)
    }

    #[test]
    fn the_riskiest_goes_first_and_the_rest_is_named() {
        let diff = ["a", "b", "c"].map(|name| config_map(name, 0, 50)).concat()
            + "Affected releases are:\n  db (charts/db) DELETED\n";
        let (pieces, unseen) = pieces_of(&diff, 2);
        assert_eq!(
            pieces,
            [vec!["Release/db", "ConfigMap/a"], vec!["ConfigMap/b"]]
        );
        assert_eq!(unseen, ["ConfigMap/c"]);
    }

    #[test]
    fn a_large_resource_loses_context_before_changes() {
        assert_eq!(
            pieces_of(&config_map("a", 500, 2), 1),
            (vec![vec!["ConfigMap/a".into()]], vec![])
        );
        assert_eq!(pieces_of(&config_map("a", 0, 500), 1).1, ["ConfigMap/a"]);
    }
}
