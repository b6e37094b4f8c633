//! From text to report: parse, rate each entry, mask, and sum up.

use std::collections::HashSet;

use super::{
    Error, Level, MAX_BYTES, Options, Report, Risk, Section,
    command::Exit,
    format::{self, Detail, Document, Entry, Verb},
    masking::Masks,
    rules::{self, Neighbours, Site},
    succession::{self, Fate},
    summary::Changes,
    tree::{Node, Rebuilt, rebuild, rebuild_otherwise},
    truncation,
};
use crate::text;

const MAX_PROBLEMS: usize = 20;

/// What is known about a text beyond its content.
pub enum Provenance {
    Given,
    Command(Exit),
    /// We wrote it from whole objects, and these stay as they are.
    Manifests(Vec<(Entry<'static>, Node)>),
}

pub fn assess(input: &str, provenance: &Provenance, options: &Options) -> Result<Report, Error> {
    if input.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let text = format::prepare(input)?;
    let mut document = format::parse(&text);
    let is_known_empty = match provenance {
        Provenance::Command(exit) => {
            document.problems.extend(exit.problem(&document));
            exit.printed_nothing || exit.failed()
        }
        _ => text.trim().is_empty(),
    };
    if !document.recognised && !is_known_empty {
        return Err(Error::not_a_diff(&text));
    }
    let mut report = Report::default();
    let mut masks = Masks::new(&text);
    // The search for secrets reads every byte and needs nothing from the rules.
    let (found, rated) = std::thread::scope(|scope| {
        let search = scope.spawn(|| text::find_masked(&text));
        let rated = rate(
            &document,
            provenance,
            options,
            &text,
            &mut masks,
            &mut report,
        );
        (
            search
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            rated,
        )
    });
    rated?;
    masks.outside_entries(&document.entries);
    masks.apply(found, &document.entries, &mut report);
    describe(document, &mut report);
    report.settle(&options.waivers);
    Ok(report)
}

fn rate<'a>(
    document: &Document<'a>,
    provenance: &Provenance,
    options: &Options,
    text: &str,
    masks: &mut Masks<'a>,
    report: &mut Report,
) -> Result<(), Error> {
    let entries = &document.entries;
    let unchanged = match provenance {
        Provenance::Manifests(unchanged) => Some(unchanged.as_slice()),
        Provenance::Given | Provenance::Command(_) => None,
    };
    let others = Neighbours::new(entries, unchanged, &options.kinds);
    let fates = succession::fates(entries);
    let mut changes = Changes::default();
    for (position, entry) in entries.iter().enumerate() {
        let mut trees = trees(entry)?;
        masks.inside(entry, trees.pair());
        let is_last = document.ends_in_entry && position + 1 == entries.len() && !others.is_our_own;
        report
            .problems
            .extend(truncation::problem(entry, &trees, is_last.then_some(text)));
        let (mut verb, mut successor) = (entry.verb, succession::new_name(entry, trees.pair()));
        match fates.get(&position) {
            Some(Fate::Absorbed) => continue,
            Some(Fate::Regrouped { from }) => {
                (verb, trees.old) = (Verb::Changed, rebuild(&entries[*from])?.old)
            }
            Some(Fate::Succeeded { by }) => {
                successor = Some(succession::label(entry, &entries[*by]))
            }
            Some(Fate::Successor) | None => {}
        }
        let root = trees.pair();
        let site = Site {
            entry,
            verb,
            root,
            pod: rules::pod_spec(&entry.kind, root),
            here: root,
            successor: successor.as_deref(),
            others: &others,
        };
        let first = report.risks.len();
        rules::check(&site, &mut report.risks);
        doubt_guesses(&site, &mut report.risks[first..]);
        if fates.get(&position) != Some(&Fate::Successor) {
            changes.note(&site);
        }
    }
    report.changes = changes.sentence();
    Ok(())
}

/// A high that rests on where a hunk was placed must also hold in the next likeliest place.
fn doubt_guesses(site: &Site<'_>, risks: &mut [Risk]) {
    if risks.iter().all(|risk| risk.level < Level::High) {
        return;
    }
    let Some(trees) = rebuild_otherwise(site.entry) else {
        return;
    };
    let root = trees.pair();
    let pod = rules::pod_spec(&site.entry.kind, root);
    let mut otherwise = Vec::new();
    rules::check(
        &Site {
            root,
            pod,
            here: root,
            ..*site
        },
        &mut otherwise,
    );
    if otherwise.iter().any(|risk| risk.level == Level::High) {
        return;
    }
    for risk in risks.iter_mut().filter(|risk| risk.level == Level::High) {
        risk.level = Level::Medium;
        risk.description +=
            " This is uncertain: the diff hides the field's parent, so run it with full context.";
    }
}

fn trees(entry: &Entry<'_>) -> Result<Rebuilt, Error> {
    // New CRDs are the bulk of a large diff, and no rule reads more of one than its API version.
    let is_unread = entry.verb == Verb::Added
        && entry.kind == "CustomResourceDefinition"
        && !entry
            .lines
            .iter()
            .any(|line| line.text.contains("apiextensions.k8s.io/v1beta1"));
    let has_content =
        matches!(entry.detail, Detail::Lines | Detail::Fields) && entry.verb != Verb::Adopted;
    if has_content && !is_unread {
        rebuild(entry)
    } else {
        Ok(Rebuilt::default())
    }
}

fn describe(document: Document<'_>, report: &mut Report) {
    report.problems.splice(0..0, document.problems);
    report.problems.truncate(MAX_PROBLEMS);
    report.complete = report.problems.is_empty();
    report.releases = document.releases.into_iter().map(String::from).collect();
    let mut seen = HashSet::new();
    report.affected_resources = document
        .entries
        .iter()
        .map(Entry::resource)
        .filter(|resource| seen.insert(resource.clone()))
        .collect();
    let section = |entry: &Entry| Section {
        resource: entry.resource(),
        namespace: entry.namespace.clone(),
        lines: entry.header as usize..entry.last_line() as usize + 1,
    };
    report.sections = document.entries.iter().map(section).collect();
}
