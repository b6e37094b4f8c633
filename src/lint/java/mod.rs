//! Follows a project's Java and Kotlin from where it loads a prompt to where it sends it.
//!
//! `source` reduces each file to a small tree. `flow` then runs every method of the files that
//! can matter on symbolic values, and notes each text that reaches Spring AI as a [`Usage`].

mod flow;
mod index;
mod resources;
mod shape;
mod source;
#[cfg(test)]
mod tests;
mod usage;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;
pub use usage::{Inline, Key, Origin, Renderer, Shape, Site, Source, Splice, Usage, is_gap_mark};

use super::project::{FileId, Kind, Project};
use super::{Role, Route};
use index::{Index, Sources};
use resources::Resources;

#[derive(Default)]
pub struct Trace {
    pub usages: BTreeMap<Source, Vec<Usage>>,
    /// Prompt locations that the code names and the project does not have.
    pub missing: BTreeSet<(Site, String)>,
    /// Java files that matter, and could not be read or parsed.
    pub broken: Vec<FileId>,
}

pub fn trace(project: &Project) -> Trace {
    let sources = Sources::new(project);
    let index = Index::new(&sources);
    let resources = Resources::new(project);
    let runs: Vec<_> = index
        .relevant
        .par_iter()
        .map(|&file| flow::run(&index, &resources, file))
        .collect();
    let called: HashSet<Site> = runs.iter().flat_map(|run| &run.called).copied().collect();

    let mut trace = Trace {
        broken: sources.broken().collect(),
        ..Trace::default()
    };
    for run in runs {
        trace.missing.extend(run.missing);
        // A method that has callers was seen with its real arguments, which beats guessing them.
        for sighting in run
            .sightings
            .into_iter()
            .filter(|seen| seen.entry.is_none_or(|entry| !called.contains(&entry)))
        {
            trace
                .usages
                .entry(sighting.source)
                .or_default()
                .push(sighting.usage);
        }
    }
    trace.usages.values_mut().for_each(tidy);
    doubt_what_broken_files_load(project, &mut trace);
    trace
}

fn tidy(usages: &mut Vec<Usage>) {
    // Where a text is set up, only its role shows. Where it is sent, everything does.
    if usages.iter().any(|usage| usage.route != Route::Unknown) {
        usages.retain(|usage| usage.site.is_some());
    } else if usages.iter().any(|usage| usage.doubtful) {
        usages.iter_mut().for_each(|usage| usage.doubtful = true);
    }
    usages.sort_by_key(|usage| usage.site);
    usages.dedup();
}

fn doubt_what_broken_files_load(project: &Project, trace: &mut Trace) {
    for &broken in &trace.broken {
        let literals: HashSet<_> = project.text(broken).split(['"', '/', ':']).collect();
        for (prompt, _) in project
            .of_kind(Kind::Prompt)
            .filter(|(_, file)| literals.contains(file.name()))
        {
            let usage = Usage {
                site: Some(Site {
                    file: broken,
                    at: 0,
                }),
                ..Usage::new(Role::Unknown, Route::Unknown)
            };
            trace
                .usages
                .entry(Source::File(prompt))
                .or_default()
                .push(usage);
        }
    }
}
