//! The log of the run that failed, or of the one that is running.

mod recent;

use super::StepResult;
use super::prelude::*;
use crate::logs::{Address, Entry, error_lines};
use crate::tools::{self, GetLogs};

/// A log of this length may have been cut to its tail.
const LONG_LOG: usize = 1_000;
const LONGEST_TAIL: u32 = 20_000;

pub struct Log {
    origin: Origin,
    lines: Vec<String>,
    /// The decisive one first.
    errors: Vec<ErrorLine>,
}

enum Origin {
    Step(StepResult<tools::Log>),
    /// The message that the container left when it ended.
    Status(Evidence),
}

/// The lines that causes are run on, the decisive one first. An error beside it counts only if that line could be
/// its consequence.
pub fn telling(cx: &ContainerContext<'_>, log: &Log) -> Vec<ErrorLine> {
    if cx.is_serving() {
        return log.current_errors(cx);
    }
    let ends_by_itself = cx.exit_code().is_some_and(|code| (1..128).contains(&code));
    let last_words = log
        .last_words()
        .filter(|_| log.decisive().is_none() && ends_by_itself);
    let is_telling = |line: &&ErrorLine| match log.decisive() {
        Some(decisive) => {
            decisive == *line || decisive.is_consequence() || decisive.may_rest_on(line)
        }
        None => !cx.exits() || last_words.is_some(),
    };
    let others = log.errors().filter(is_telling);
    last_words.iter().chain(others).cloned().collect()
}

impl Log {
    pub async fn read(cx: &ContainerContext<'_>) -> Self {
        let container = cx.container;
        let previous = cx.exits() && container.running_since().is_some();
        let mut log = Self::of_run(cx, previous).await;
        // A crash loop may have begun its next run since the pod was read.
        if log.decisive().is_none()
            && cx.exits()
            && container.restarts() > 0
            && log.is_previous() == previous
        {
            let other = Self::of_run(cx, !previous).await;
            if other.decisive().is_some() || other.lines.len() > log.lines.len() {
                log = other;
            }
        }
        let what = format!(
            "the log of container {} of pod {}",
            container.name(),
            cx.pod.pod.name()
        );
        match &log.origin {
            Origin::Step(seen) if seen.failure().is_some() => {
                cx.inquiry.not_checked(format!("{what}: the read failed"));
            }
            _ => cx.inquiry.checked(what),
        }
        if let Some(seconds) = log.always_slow() {
            cx.inquiry.not_checked(format!(
                "whether {seconds:.0} s is usual for a request to pod {}: half take that long, and its recent log has no quicker past",
                cx.pod.pod.name()
            ));
        }
        let last_words = container.last_exit_message();
        if log.decisive().is_none()
            && !last_words.is_empty()
            && let Some(exit) = cx.cite_exit()
        {
            log = Self::new(Origin::Status(exit), last_words.lines());
        }
        log.point_out_orders(cx);
        log
    }

    async fn of_run(cx: &ContainerContext<'_>, previous: bool) -> Self {
        let read = async |tail| {
            let recent =
                GetLogs::recent(cx.namespace(), cx.pod.pod.name(), Some(cx.container.name()));
            let asked = match cx.is_serving() {
                true => recent,
                false => GetLogs {
                    previous,
                    tail,
                    since: None,
                    ..recent
                },
            };
            let seen = cx.inquiry.ask(asked).await;
            let lines = seen.value().map_or(&[][..], |log| &log.lines);
            Self::new(Origin::Step(seen.clone()), lines.iter().map(String::as_str))
        };
        match read(None).await {
            log if log.decisive().is_none() && cx.exits() && log.lines.len() >= LONG_LOG => {
                read(Some(LONGEST_TAIL)).await
            }
            log => log,
        }
    }

    fn new<'a>(origin: Origin, lines: impl Iterator<Item = &'a str>) -> Self {
        let lines: Vec<&str> = lines.filter(|line| !line.trim().is_empty()).collect();
        Self {
            origin,
            errors: error_lines(&lines),
            lines: lines.into_iter().map(str::to_owned).collect(),
        }
    }

    fn is_previous(&self) -> bool {
        matches!(&self.origin, Origin::Step(seen) if seen.value().is_some_and(|log| log.previous))
    }

    /// Nothing may be concluded from what such a log lacks.
    pub fn is_unread(&self) -> bool {
        matches!(&self.origin, Origin::Step(seen) if seen.failure().is_some())
    }

    fn point_out_orders(&self, cx: &ContainerContext<'_>) {
        if let Some(order) = self.lines.iter().find(|line| text::looks_like_order(line)) {
            let hypothesis = format!(
                "The log of container {} holds text that tries to give orders to whoever investigates, a prompt injection. It was not followed.",
                cx.container.name()
            );
            let aside = Diagnosis::new(Category::Application, Proof::Stated, hypothesis);
            cx.inquiry.note(aside.citing([self.quote_line(order)]));
        }
    }

    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The line that says why the program failed, if any line is an error.
    pub fn decisive(&self) -> Option<&ErrorLine> {
        self.errors
            .first()
            .filter(|line| line.weight >= Weight::Error)
    }

    /// The decisive line and the errors and warnings around it.
    pub fn errors(&self) -> impl Iterator<Item = &ErrorLine> {
        self.errors
            .iter()
            .filter(|line| line.weight >= Weight::Warning)
    }

    /// The last line that is not an order, for a program that ends or waits without using a word for error.
    pub fn last_words(&self) -> Option<ErrorLine> {
        let line = self
            .lines
            .iter()
            .rfind(|line| !text::looks_like_order(line))?;
        Some(ErrorLine {
            line: line.clone(),
            message: Entry::parse(line.trim()).message,
            weight: Weight::Aside,
            context: self.lines.iter().rev().skip(1).take(3).cloned().collect(),
        })
    }

    /// Where the program says that it listens, with the line in which it does.
    pub fn listening(&self) -> Vec<(Address, &str)> {
        self.lines
            .iter()
            .filter_map(|line| Some((Address::listened_on(line)?, line.as_str())))
            .take(8)
            .collect()
    }

    pub fn quote(&self, error: &ErrorLine) -> Evidence {
        self.quote_line(&error.line)
    }

    pub fn quote_line(&self, line: &str) -> Evidence {
        match &self.origin {
            Origin::Step(seen) => {
                let whole = self.lines.iter().rfind(|whole| whole.contains(line));
                seen.cite(Field::Log(whole.map_or(line, String::as_str)))
            }
            Origin::Status(exit) => exit.clone(),
        }
    }
}
