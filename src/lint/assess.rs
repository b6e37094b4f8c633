//! Runs the rules on each prompt in each of its usages.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::draft::{Draft, line_of};
use super::java::{self, Inline, Site, Source, Usage};
use super::project::{File, FileId, Kind, Project, Unreadable};
use super::rules::{self, Finding, Home, Prompt};
use super::template::Template;
use super::{CallSite, Delimiters, Engine, FileReport, Report, Role, Route, Settings};

/// The trace recurses as deep as the code nests and calls, within its own limits.
const STACK_BYTES: usize = 64 << 20;

pub fn assess(project: &Project, settings: &Settings) -> Report {
    match rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build()
    {
        Ok(pool) => pool.install(|| assess_all(project, settings)),
        Err(_) => assess_all(project, settings),
    }
}

fn assess_all(project: &Project, settings: &Settings) -> Report {
    let trace = java::trace(project);
    let assessor = Assessor { project, settings };
    let has_code = project.of_kind(Kind::Code).next().is_some();
    let home = if has_code { Home::Project } else { Home::Alone };

    let mut prompts: BTreeMap<FileId, &[Usage]> = project
        .of_kind(Kind::Prompt)
        .map(|(file, _)| (file, &[][..]))
        .collect();
    let mut inlines = Vec::new();
    for (source, usages) in &trace.usages {
        match source {
            Source::File(file) => drop(prompts.insert(*file, usages)),
            Source::Inline(inline) => inlines.push((inline, usages)),
        }
    }
    prompts.retain(|&file, _| !settings.skips(&project.files[file].full_path));
    let mut files: Vec<_> = prompts
        .into_par_iter()
        .map(|(file, usages)| assessor.prompt_file(&project.files[file], usages, home))
        .collect();

    let mut code: BTreeMap<FileId, Draft> = BTreeMap::new();
    let pieces: Vec<_> = inlines
        .into_par_iter()
        .flat_map_iter(|(inline, usages)| assessor.inline(inline, usages))
        .collect();
    let missing = trace
        .missing
        .iter()
        .filter(|_| !files.is_empty())
        .map(|(site, location)| {
            (
                site.file,
                Draft::of(rules::missing_prompt(location, site.at)),
            )
        });
    let broken = trace.broken.iter().map(|&file| {
        (
            file,
            Draft::of(rules::unparsed_java(project.files[file].text().err())),
        )
    });
    for (file, draft) in pieces.into_iter().chain(missing).chain(broken) {
        code.entry(file).or_default().merge(draft);
    }
    code.retain(|&file, _| !settings.skips(&project.files[file].full_path));
    files.par_extend(code.into_par_iter().map(|(file, draft)| {
        let text = project.text(file);
        draft.finish(
            &project.files[file],
            text,
            &rules::find_secrets(text),
            settings,
        )
    }));

    files.sort_by(|a, b| a.path.cmp(&b.path));
    Report {
        files,
        notes: project
            .notes
            .iter()
            .map(|note| crate::text::clean(note))
            .collect(),
    }
}

/// One of our own prompts.
pub fn assess_own(file: &File, usage: Usage) -> FileReport {
    let assessor = Assessor {
        project: &Project::default(),
        settings: &Settings::default(),
    };
    assessor.prompt_file(file, &[usage], Home::Own)
}

struct Assessor<'a> {
    project: &'a Project,
    settings: &'a Settings,
}

impl Assessor<'_> {
    fn prompt_file(&self, file: &File, usages: &[Usage], home: Home) -> FileReport {
        let text = match file.text() {
            Ok(text) => text,
            Err(reason) => return self.unreadable(file, usages, reason),
        };
        let secrets = rules::find_secrets(text);
        let prompt = Prompt {
            text,
            file_name: file.name(),
            home,
            secrets: &secrets,
        };
        let (mut draft, has_variables) = self.draft(&prompt, usages);
        let delimiters = self.delimiters(usages.first());
        // An escape is right only if every usage renders the file, and all in the same way.
        let agrees = |usage: &Usage| {
            usage.route == Route::Rendered
                && !usage.doubtful
                && self.delimiters(Some(usage)) == delimiters
        };
        let surely_rendered = match home {
            Home::Alone => {
                (has_variables || draft.only_misspells_variables() && file.name().ends_with(".st"))
                    && !has_unscanned_code(file)
            }
            Home::Project => !usages.is_empty() && usages.iter().all(agrees),
            Home::Inline | Home::Own => false,
        };
        draft.repair_with = surely_rendered.then_some(delimiters);
        draft.finish(file, text, &secrets, self.settings)
    }

    fn unreadable(&self, file: &File, usages: &[Usage], reason: &Unreadable) -> FileReport {
        let mut draft = Draft {
            engine: Engine::Throws,
            ..Draft::of(rules::unreadable(reason))
        };
        self.note_usages(&mut draft, usages);
        let mut report = draft.finish(file, "", &[], self.settings);
        if let (Unreadable::NotUtf8 { line, .. }, Some(issue)) = (reason, report.issues.first_mut())
        {
            issue.line = *line;
        }
        report
    }

    /// An inline template's findings go to the Java files in which their text is written.
    fn inline(&self, inline: &Inline, usages: &[Usage]) -> Vec<(FileId, Draft)> {
        let secrets = rules::find_secrets(&inline.text);
        let prompt = Prompt {
            text: &inline.text,
            file_name: "",
            home: Home::Inline,
            secrets: &secrets,
        };
        let (mut draft, has_variables) = self.draft(&prompt, usages);
        let Some(&(_, first)) = inline.anchors.first() else {
            return Vec::new();
        };
        let place = |span: &std::ops::Range<usize>| {
            let start = inline.site_of(span.start).unwrap_or(first);
            let last = inline
                .site_of(span.end.saturating_sub(1))
                .filter(|last| last.file == start.file && last.at >= start.at);
            (
                start.file,
                start.at..last.map_or(start.at, |last| last.at + 1),
            )
        };
        let mut drafts: Vec<_> = std::mem::take(&mut draft.findings)
            .into_iter()
            .map(|finding| {
                let (file, span) = place(&finding.span);
                (
                    file,
                    Draft::of(Finding {
                        span,
                        edit: None,
                        ..finding
                    }),
                )
            })
            .collect();
        if has_variables || !drafts.is_empty() {
            // Joining literals or resolving escapes can show a secret that the Java text does not.
            drafts.extend(secrets.iter().map(place).map(|(file, span)| {
                (
                    file,
                    Draft {
                        secrets: vec![span],
                        ..Draft::default()
                    },
                )
            }));
            drafts.push((first.file, draft));
        }
        drafts
    }

    fn delimiters(&self, usage: Option<&Usage>) -> Delimiters {
        usage
            .and_then(|usage| usage.renderer.delimiters)
            .unwrap_or(self.settings.delimiters)
    }

    fn draft(&self, prompt: &Prompt<'_>, usages: &[Usage]) -> (Draft, bool) {
        let mut draft = Draft::default();
        self.note_usages(&mut draft, usages);
        let untraced = [Usage::new(Role::Unknown, Route::Unknown)];
        let mut checked: Vec<Usage> = Vec::new();
        let mut has_variables = false;
        for usage in if usages.is_empty() { &untraced } else { usages } {
            // A prompt that many call sites use alike is checked once.
            let anywhere = Usage {
                site: usage.site.map(|_| Site { file: 0, at: 0 }),
                ..usage.clone()
            };
            if !checked.contains(&anywhere) {
                checked.push(anywhere);
                let outcome = rules::check(
                    prompt,
                    usage,
                    &self.caller(usage),
                    self.delimiters(Some(usage)),
                );
                has_variables |= outcome.has_variables;
                draft.findings.extend(outcome.findings);
            }
        }
        let rendered = usages.iter().find(|usage| usage.route == Route::Rendered);
        // In the code, a mark stands for text that is joined in before the render.
        let text = if prompt.home == Home::Inline {
            &prompt.text.replace(java::is_gap_mark, "_")
        } else {
            prompt.text
        };
        match Template::compile(text, self.delimiters(rendered.or(usages.first()))) {
            Ok(template) => {
                (draft.engine, draft.variables) = (
                    template.engine(),
                    template
                        .variables()
                        .into_iter()
                        .map(str::to_owned)
                        .collect(),
                )
            }
            Err(_) => draft.engine = Engine::Throws,
        }
        (draft, has_variables)
    }

    fn note_usages(&self, draft: &mut Draft, usages: &[Usage]) {
        draft.routes = usages.iter().map(|usage| usage.route).collect();
        draft.roles = usages.iter().map(|usage| usage.role).collect();
        let call_site = |site: Site| CallSite {
            path: shown_path(&self.project.files[site.file]),
            line: line_of(self.project.text(site.file), site.at),
        };
        draft.call_sites = usages
            .iter()
            .filter_map(|usage| usage.site)
            .map(call_site)
            .collect::<BTreeSet<_>>();
    }

    fn caller(&self, usage: &Usage) -> String {
        let describe = |site: Site| {
            let name = crate::text::sanitize(self.project.files[site.file].name());
            format!("{name}:{}", line_of(self.project.text(site.file), site.at))
        };
        usage.site.map_or("the code".to_owned(), describe)
    }
}

pub fn shown_path(file: &File) -> String {
    crate::text::sanitize(&file.path).replace(['\n', '\t'], " ")
}

/// The file is linted alone, but its project's code, which may never render it, is next door.
fn has_unscanned_code(file: &File) -> bool {
    let module = file
        .full_path
        .rsplit_once("/src/main/resources/")
        .filter(|_| file.location.is_some());
    module.is_some_and(|(module, _)| {
        ["java", "kotlin"]
            .iter()
            .any(|language| std::path::Path::new(&format!("{module}/src/main/{language}")).is_dir())
    })
}
