//! The small faulty project that the demo lints from memory.

use include_dir::{Dir, DirEntry, include_dir};

use super::discover::kind_of;
use super::project::{File, Project};
use super::{Fix, Report, Settings};

static PROJECT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/demo/shop-assistant");

/// The demo project as it is after these fixes, which touch no disk.
pub fn demo_after(fixes: &[Fix]) -> Report {
    let mut project = Project::default();
    add(&PROJECT, fixes, &mut project);
    super::assess::assess(&project, &Settings::default())
}

fn add(folder: &Dir<'_>, fixes: &[Fix], project: &mut Project) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => add(inner, fixes, project),
            DirEntry::File(file) => {
                let path = format!("shop-assistant/{}", file.path().display());
                let fixed = fixes
                    .iter()
                    .rfind(|fix| fix.path == path)
                    .map(|fix| fix.after.as_str());
                let text = fixed.or(file.contents_utf8()).unwrap_or_default();
                project
                    .files
                    .push(File::in_memory(&path, kind_of(&path), text.to_owned()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::Verdict;

    #[test]
    fn the_demo_shows_every_verdict_and_a_fix_that_helps() {
        let report = demo_after(&[]);
        assert!(
            [Verdict::Ok, Verdict::Warn, Verdict::Block]
                .iter()
                .all(|&verdict| report.count(verdict) > 0)
        );
        let fixes: Vec<_> = report
            .files
            .iter()
            .filter_map(|file| file.fix.clone())
            .collect();
        let fixed = demo_after(&fixes);
        assert!(fixed.count(Verdict::Block) < report.count(Verdict::Block));
        assert!(fixed.files.iter().all(|file| file.fix.is_none()));
    }
}
