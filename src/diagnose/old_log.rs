//! The log of the run that failed.

use serde_json::{Value, json};

use super::diagnosis::{CERTAIN, Diagnosis};
use super::inquiry::{Inquiry, Seen};
use super::objects::name;
use super::patient::Patient;
use super::reading::address::Address;
use super::reading::complaint::{Complaint, Weight, complaints};
use super::reading::entry::Entry;
use crate::incident::{Category, Evidence};
use crate::text::{self, Json};

/// A log of this length may have been cut to its tail.
const LONG_LOG: usize = 1_000;
const LONGEST_TAIL: u32 = 20_000;

pub struct Log {
    pub seen: Seen,
    filtered: Option<Seen>,
    lines: Vec<String>,
    /// The decisive one first.
    complaints: Vec<Complaint>,
}

impl Log {
    pub async fn read(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Self {
        let container = patient.container;
        let previous = patient.exits() && container.running_since().is_some();
        let mut log = Self::of_run(inquiry, patient, previous).await;
        // A crash loop may have begun its next run since the pod was read.
        if log.decisive().is_none()
            && patient.exits()
            && container.restarts() > 0
            && log.seen.data().flag("/previous") == previous
        {
            let other = Self::of_run(inquiry, patient, !previous).await;
            if other.decisive().is_some() || other.lines.len() > log.lines.len() {
                log = other;
            }
        }
        let last_words = container.last_exit().text("/message");
        if log.decisive().is_none() && patient.exits() && !last_words.is_empty() {
            log = Self::new(patient.described.clone(), last_words.lines());
        }
        log.point_out_orders(inquiry, patient);
        log
    }

    async fn of_run(inquiry: &Inquiry<'_>, patient: &Patient<'_>, previous: bool) -> Self {
        let arguments = json!({
            "namespace": patient.namespace(),
            "pod": name(patient.pod()),
            "container": patient.container.name(),
            "previous": previous,
        });
        let with = |key: &str, value: Value| {
            let mut arguments = arguments.clone();
            arguments
                .as_object_mut()
                .map(|fields| fields.insert(key.to_owned(), value));
            inquiry.call("get_logs", arguments)
        };
        let mut log = Self::of_step(inquiry.call("get_logs", arguments.clone()).await);
        if log.decisive().is_none() && patient.exits() && log.lines.len() >= LONG_LOG {
            log = Self::of_step(with("tail", LONGEST_TAIL.into()).await);
        }
        // The digest of a noisy log may leave out the very line that decides.
        if let Some(unshown) = log
            .decisive()
            .filter(|decisive| log.quote(decisive).is_none())
        {
            let words: String = unshown
                .line
                .split('|')
                .max_by_key(|part| part.len())
                .unwrap_or_default()
                .chars()
                .take(120)
                .collect();
            log.filtered = Some(with("filter", words.into()).await);
        }
        log
    }

    fn of_step(seen: Seen) -> Self {
        Self::new(
            seen.clone(),
            seen.data().list("/lines").iter().map(|line| line.text("")),
        )
    }

    fn new<'a>(seen: Seen, lines: impl Iterator<Item = &'a str>) -> Self {
        let lines: Vec<&str> = lines.filter(|line| !line.trim().is_empty()).collect();
        Self {
            seen,
            filtered: None,
            complaints: complaints(&lines),
            lines: lines.into_iter().map(str::to_owned).collect(),
        }
    }

    fn point_out_orders(&self, inquiry: &Inquiry<'_>, patient: &Patient<'_>) {
        if let Some(order) = self.lines.iter().find(|line| text::looks_like_order(line)) {
            let hypothesis = format!(
                "The log of container {} holds text that tries to give orders to whoever investigates, a prompt injection. It was not followed.",
                patient.container.name()
            );
            inquiry.note(
                Diagnosis::new(Category::Application, CERTAIN, hypothesis)
                    .citing([self.seen.quote_message(order)]),
            );
        }
    }

    /// The line that says why the program failed, if any line is an error.
    pub fn decisive(&self) -> Option<&Complaint> {
        self.complaints
            .first()
            .filter(|complaint| complaint.weight >= Weight::Error)
    }

    /// The decisive line and the errors and warnings around it.
    pub fn complaints(&self) -> impl Iterator<Item = &Complaint> {
        self.complaints
            .iter()
            .filter(|complaint| complaint.weight >= Weight::Warning)
    }

    /// The last line that is not an order.
    pub fn last_line(&self) -> Option<&str> {
        self.lines
            .iter()
            .map(|line| line.trim())
            .rfind(|line| !text::looks_like_order(line))
    }

    /// The last line as a complaint, for a program that ends or waits without using a word for error.
    pub fn last_words(&self) -> Option<Complaint> {
        let line = self.last_line()?;
        let context = self.lines.iter().rev().skip(1).take(3).cloned().collect();
        Some(Complaint {
            line: line.to_owned(),
            message: Entry::parse(line).message,
            weight: Weight::Aside,
            context,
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

    pub fn quote(&self, complaint: &Complaint) -> Option<Evidence> {
        [&self.seen]
            .into_iter()
            .chain(&self.filtered)
            .find_map(|seen| seen.quote_message(&complaint.line))
    }
}
