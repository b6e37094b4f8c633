//! Feeds the diff and lint panes, which need no cluster, and reloads them when their files change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use futures::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use super::{Answer, Command, DiffInput, Tell};
use crate::engine::{Engine, Ground, Notice, Setup};
use crate::lint::{self, FileReport, Fix};
use crate::text;
use crate::{diff, review};

const POLL_EVERY: Duration = Duration::from_secs(1);
/// A large project is polled less often, so that polling takes at most this share of a core.
const POLL_COST_DIVISOR: u32 = 150;

/// Each pane has a thread, since its work blocks: a diff command may take minutes.
pub struct Panes {
    diff: mpsc::SyncSender<Command>,
    lint: mpsc::SyncSender<Command>,
}

impl Panes {
    pub fn start(setup: &Setup, engine: &Engine, tell: &Tell) -> Self {
        let diff = DiffPane {
            engine: engine.clone(),
            setup: setup.clone(),
            tell: tell.clone(),
            shown: None,
            runtime: tokio::runtime::Handle::current(),
            review: None,
        };
        let lint = LintPane {
            setup: setup.clone(),
            tell: tell.clone(),
            projects: Vec::new(),
            fingerprint: 0,
            files: Arc::default(),
            previewed: None,
            demo_fixes: Vec::new(),
        };
        Self {
            diff: run(diff),
            lint: run(lint),
        }
    }

    /// Hands back a command that is for neither pane.
    pub fn offer(&self, command: Command) -> Option<Command> {
        let pane = match command {
            Command::LoadDiff(_) => &self.diff,
            Command::LoadLint(_) | Command::PreviewFix(_) | Command::ApplyFix(_) => &self.lint,
            other => return Some(other),
        };
        if pane.try_send(command).is_err() {
            tracing::debug!("a pane is too busy for another command");
        }
        None
    }
}

trait Pane: Send + 'static {
    fn begin(&mut self);
    fn obey(&mut self, command: Command);
    /// Reloads if a file has changed, and says whether it did.
    fn poll(&mut self) -> bool;
}

fn run(mut pane: impl Pane) -> mpsc::SyncSender<Command> {
    let (sender, commands) = mpsc::sync_channel(64);
    std::thread::spawn(move || {
        pane.begin();
        let mut wait = POLL_EVERY;
        loop {
            match commands.recv_timeout(wait) {
                Ok(command) => pane.obey(command),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let began = Instant::now();
                    if !pane.poll() {
                        wait =
                            (began.elapsed() * POLL_COST_DIVISOR).clamp(POLL_EVERY, POLL_EVERY * 5);
                    }
                }
            }
        }
    });
    sender
}

struct DiffPane {
    engine: Engine,
    setup: Setup,
    tell: Tell,
    shown: Option<(diff::Source, Option<SystemTime>)>,
    runtime: tokio::runtime::Handle,
    /// What the cluster and the model add to what is shown, while that is under way.
    review: Option<AbortOnDropHandle<Answer>>,
}

impl DiffPane {
    fn send(&self, answer: Answer) {
        (self.tell)(answer.into());
    }

    fn show(&mut self, source: diff::Source) {
        let modified = source.modified();
        let options = self.setup.config.diff.options();
        let label = text::clean(&source.label());
        self.review = None;
        let report = source
            .analyse(&options)
            .map(|report| Arc::new(self.sent_for_review(&label, report)))
            .map_err(|error| text::clean(&error.to_string()));
        self.send(Answer::Diff {
            source: label,
            report,
        });
        self.shown = matches!(source, diff::Source::File(_)).then_some((source, modified));
    }

    /// The rules' report is shown meanwhile.
    fn sent_for_review(&mut self, label: &str, mut report: diff::Report) -> diff::Report {
        let config = self.setup.config.clone();
        if report.sections.is_empty() {
            return report;
        }
        let model = config
            .llm
            .is_enabled()
            .then(|| text::clean(config.llm.model.as_deref().unwrap_or_default()));
        // The demo's diff is not of its cluster.
        let engine = (self.setup.ground != Ground::Demo).then(|| self.engine.clone());
        let (source, mut reviewed, prompts) =
            (label.to_owned(), report.clone(), self.setup.prompts(""));
        self.review = Some(AbortOnDropHandle::new(self.runtime.spawn(async move {
            if let Some(engine) = engine
                && let Ok(cluster) = engine.cluster(None).await
            {
                let waivers = config.diff.options().waivers;
                review::add_users(&mut reviewed, &cluster, &waivers).await;
            }
            if config.llm.is_enabled() {
                review::add_to(&mut reviewed, &config, &prompts, None).await;
            }
            Answer::Diff {
                source,
                report: Ok(Arc::new(reviewed)),
            }
        })));
        report.opinion = model.map(|model| diff::Opinion {
            model,
            pending: true,
            ..diff::Opinion::default()
        });
        report
    }
}

impl Pane for DiffPane {
    fn begin(&mut self) {
        if self.setup.ground == Ground::Demo {
            self.show(diff::Source::demo());
        }
    }

    fn obey(&mut self, command: Command) {
        let Command::LoadDiff(input) = command else {
            return;
        };
        let configured = &self.setup.config.diff.command;
        match input {
            DiffInput::File(path) => self.show(diff::Source::File(path)),
            DiffInput::Pasted(text) => self.show(diff::Source::Text {
                label: "pasted text".into(),
                text,
            }),
            DiffInput::Configured if configured.is_empty() => {
                self.review = None;
                let advice = "No diff command is configured. Set `command` under [diff] in the config, or give a file: `:diff FILE`.";
                self.send(Answer::Diff {
                    source: "the configured command".into(),
                    report: Err(advice.into()),
                });
            }
            DiffInput::Configured => self.show(diff::Source::Command(configured.clone())),
        }
    }

    fn poll(&mut self) -> bool {
        let finished = self.review.take_if(|review| review.is_finished());
        if let Some(Ok(reviewed)) = finished.and_then(FutureExt::now_or_never) {
            self.send(reviewed);
        }
        let changed = self
            .shown
            .take_if(|(source, modified)| source.modified() != *modified);
        changed.map(|(source, _)| self.show(source)).is_some()
    }
}

struct LintPane {
    setup: Setup,
    tell: Tell,
    projects: Vec<PathBuf>,
    fingerprint: u64,
    files: Arc<Vec<FileReport>>,
    previewed: Option<(PathBuf, Fix)>,
    /// The demo's project is not on the disk, so its fixes are applied in memory.
    demo_fixes: Vec<Fix>,
}

impl LintPane {
    fn send(&self, answer: Answer) {
        (self.tell)(answer.into());
    }

    fn current_fingerprint(&self) -> u64 {
        let overrides = self
            .setup
            .config
            .prompt_folder
            .clone()
            .filter(|folder| folder.is_dir());
        lint::fingerprint(
            &self
                .projects
                .iter()
                .cloned()
                .chain(overrides)
                .collect::<Vec<_>>(),
        )
    }

    fn show(&mut self) {
        self.fingerprint = self.current_fingerprint();
        let mut files = Vec::new();
        if self.setup.ground == Ground::Demo {
            files.extend(lint::demo_after(&self.demo_fixes).files);
        }
        if !self.projects.is_empty() {
            files.extend(lint::check(&self.projects, &self.setup.config.lint).files);
        }
        files.extend(self.setup.prompts("").lint_reports());
        self.files = Arc::new(files);
        self.send(Answer::Lint(self.files.clone()));
    }

    fn file(&self, path: &Path) -> Option<&FileReport> {
        self.files
            .iter()
            .find(|file| file.location.as_deref().unwrap_or(Path::new(&file.path)) == path)
    }

    fn apply(&mut self, path: &Path) -> Result<(), String> {
        let (_, fix) = self
            .previewed
            .take_if(|(previewed, _)| previewed == path)
            .ok_or("Preview the fix first.")?;
        if self.file(path).is_some_and(|file| file.location.is_none()) {
            self.demo_fixes.push(fix);
        } else {
            fix.apply().map_err(|error| error.to_string())?;
        }
        self.show();
        Ok(())
    }
}

impl Pane for LintPane {
    fn begin(&mut self) {
        self.show();
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::LoadLint(path) => {
                if !self.projects.contains(&path) {
                    self.projects.push(path);
                }
                self.show();
            }
            Command::PreviewFix(path) => {
                self.previewed = self
                    .file(&path)
                    .and_then(|file| Some((path.clone(), file.fix.clone()?)));
                let preview = self
                    .previewed
                    .as_ref()
                    .map(|(_, fix)| fix.diff())
                    .ok_or_else(|| "This file has no safe fix.".to_owned());
                self.send(Answer::FixPreview(path, preview));
            }
            Command::ApplyFix(path) => {
                let notice = self.apply(&path).map_or_else(Notice::failed, |()| {
                    Notice::Done("The fix is applied.".into())
                });
                (self.tell)(notice.into());
            }
            _ => {}
        }
    }

    fn poll(&mut self) -> bool {
        let changed = self.current_fingerprint() != self.fingerprint;
        if changed {
            self.show();
        }
        changed
    }
}
