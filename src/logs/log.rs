//! A whole log, as its requests, its clusters of errors and its routine.

use std::collections::HashMap;

use jiff::Timestamp;

use super::error_line::is_survived;
use super::trace::{self, Stage};
use super::{
    Address, Catalogue, Entry, ErrorClass, ErrorLine, Request, Signature, Weight, template,
};
use crate::text;

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    /// The kubelet's time, which a recording may lack.
    pub at: Option<Timestamp>,
    pub text: String,
}

impl Line {
    /// The lines that are not blank, of a log that was asked for with timestamps.
    pub fn all_in(log: &str) -> Vec<Self> {
        let line = |whole: &str| {
            let (first, rest) = whole.split_once(' ').unwrap_or((whole, ""));
            let at = first.parse().ok();
            let text = if at.is_some() { rest } else { whole };
            (!text.trim().is_empty()).then(|| Self {
                at,
                text: text.to_owned(),
            })
        };
        log.lines().filter_map(line).collect()
    }
}

/// Where and when something stands in a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    pub line: usize,
    pub at: Option<Timestamp>,
}

/// The repeats of one error. A stack trace is one repeat.
#[derive(Debug, Clone)]
pub struct Cluster {
    pub template: String,
    /// The line of the newest repeat that says most.
    pub error: ErrorLine,
    pub signature: Option<&'static Signature>,
    /// Oldest first, and never empty.
    pub repeats: Vec<Moment>,
    /// The other lines of the newest repeat, such as its frames.
    pub details: Vec<usize>,
    /// It is known to say nothing about the program's own health, or the program says that it goes on without.
    pub is_noise: bool,
    /// Its level or its own words say that it is an error, and not only a signature.
    pub is_stated: bool,
}

impl Cluster {
    pub fn class(&self) -> Option<ErrorClass> {
        self.signature.map(|signature| signature.class)
    }

    pub fn first(&self) -> Moment {
        self.repeats[0]
    }

    pub fn last(&self) -> Moment {
        self.repeats[self.repeats.len() - 1]
    }
}

#[derive(Debug, Clone, Default)]
pub struct Log {
    pub lines: Vec<Line>,
    /// Without health checks.
    pub requests: Vec<(Moment, Request)>,
    /// The most recent first.
    pub errors: Vec<Cluster>,
    /// The repeats of each other kind of line.
    pub routine: Vec<Vec<Moment>>,
}

/// One line, with the lines of its trace.
struct Event {
    head: Moment,
    entry: Entry,
    weight: Weight,
    rest: Vec<usize>,
}

impl Log {
    pub fn parse(log: &str) -> Self {
        Self::of(Line::all_in(log))
    }

    pub fn of(lines: Vec<Line>) -> Self {
        let mut log = Self {
            lines,
            ..Self::default()
        };
        let mut signatures = Signatures::default();
        let events = log.split(&mut signatures);
        let mut clusters: HashMap<String, Cluster> = HashMap::new();
        // Newest first, so that only one repeat of each error is read closely.
        for event in events.iter().rev() {
            let (at, message) = log.telling_line(event, &mut signatures);
            let moment = Moment {
                line: at,
                at: event.head.at,
            };
            clusters
                .entry(template(&message))
                .or_insert_with_key(|key| log.cluster(key, event, at, message, &mut signatures))
                .repeats
                .push(moment);
        }
        let is_order = |cluster: &Cluster| text::looks_like_order(&cluster.error.line);
        log.errors = clusters
            .into_values()
            .filter(|cluster| !is_order(cluster))
            .collect();
        log.errors
            .iter_mut()
            .for_each(|cluster| cluster.repeats.reverse());
        log.errors
            .sort_by_key(|cluster| std::cmp::Reverse(cluster.last().line));
        log
    }

    /// Files the requests and the routine, and returns the errors.
    fn split(&mut self, signatures: &mut Signatures) -> Vec<Event> {
        let mut events: Vec<Event> = Vec::new();
        let mut routine: HashMap<String, Vec<Moment>> = HashMap::new();
        let mut stage = Stage::Outside;
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(next) = stage.after(&line.text) {
                if let Some(event) = events.last_mut().filter(|_| stage != Stage::Outside) {
                    event.rest.push(index);
                    stage = next;
                }
                continue;
            }
            let head = Moment {
                line: index,
                at: line.at,
            };
            let mut entry = Entry::parse(&line.text);
            let opens_traceback = line.text.starts_with("Traceback (");
            let weight = Weight::of(&entry, || signatures.of(&entry.message).is_some())
                .filter(|_| entry.request.as_ref().is_none_or(Request::failed))
                .or(opens_traceback.then_some(Weight::Crash))
                .or_else(|| is_reported_wait(&entry).then_some(Weight::Warning));
            let request = entry.request.take();
            stage = match weight {
                None => Stage::Outside,
                Some(_) if opens_traceback => Stage::Traceback,
                Some(Weight::Crash) => Stage::Named,
                Some(_) => Stage::Announced,
            };
            match (weight, &request) {
                (_, Some(request)) if request.is_probe => stage = Stage::Outside,
                (Some(weight), _) => events.push(Event {
                    head,
                    entry,
                    weight,
                    rest: Vec::new(),
                }),
                (None, None) if !trace::is_detail(&line.text) => {
                    routine
                        .entry(template(&entry.message))
                        .or_default()
                        .push(head);
                }
                (None, _) => {}
            }
            self.requests
                .extend(request.filter(|it| !it.is_probe).map(|it| (head, it)));
        }
        self.routine = routine.into_values().collect();
        events
    }

    /// Of an error and its chain of exceptions, the innermost that names a known failure and whom it called.
    fn telling_line(&self, event: &Event, signatures: &mut Signatures) -> (usize, String) {
        let named = event.rest.iter().filter_map(|&at| {
            let text = &self.lines[at].text;
            let is_named = trace::is_root(text.trim_start())
                || !text.starts_with([' ', '\t', '}'])
                    && !trace::is_frame(text)
                    && !trace::is_detail(text);
            is_named.then(|| (at, text.trim()))
        });
        let candidates: Vec<_> = [(event.head.line, &*event.entry.message)]
            .into_iter()
            .chain(named)
            .collect();
        let (at, message) = match candidates[..] {
            [only] => only,
            _ => candidates
                .into_iter()
                .max_by_key(|(at, message)| {
                    let is_known = signatures
                        .of(message)
                        .is_some_and(|it| it.class != ErrorClass::Setting);
                    (
                        is_known,
                        is_known && !Address::all_in(message).is_empty(),
                        *at,
                    )
                })
                .unwrap_or_default(),
        };
        (at, message.to_owned())
    }

    fn cluster(
        &self,
        template: &str,
        event: &Event,
        at: usize,
        message: String,
        signatures: &mut Signatures,
    ) -> Cluster {
        let is_noise = |message: &str| is_survived(message) || Catalogue::get().is_noise(message);
        let before = self.lines[..event.head.line].iter().rev().take(3);
        let announcement = (at != event.head.line).then(|| event.entry.message.clone());
        Cluster {
            template: template.to_owned(),
            signature: signatures.of(&message),
            is_noise: is_noise(&message) || is_noise(&event.entry.message),
            is_stated: at != event.head.line || Weight::of(&event.entry, || false).is_some(),
            repeats: Vec::new(),
            details: [event.head.line]
                .iter()
                .chain(&event.rest)
                .copied()
                .filter(|line| *line != at)
                .collect(),
            error: ErrorLine {
                line: self.lines[at].text.trim().to_owned(),
                message,
                weight: if at == event.head.line || event.weight <= Weight::Warning {
                    event.weight
                } else {
                    Weight::Crash
                },
                context: announcement
                    .into_iter()
                    .chain(before.map(|line| Entry::parse(&line.text).message))
                    .collect(),
            },
        }
    }
}

/// Databases report slow statements and waits for locks at their lowest level.
fn is_reported_wait(entry: &Entry) -> bool {
    entry.request.is_none()
        && ["LOG:  duration: ", " still waiting for ", "Slow query"]
            .iter()
            .any(|mark| entry.message.contains(mark))
}

/// Matches each kind of line against the catalogue once.
#[derive(Default)]
struct Signatures(HashMap<String, Option<&'static Signature>>);

impl Signatures {
    fn of(&mut self, message: &str) -> Option<&'static Signature> {
        *self
            .0
            .entry(template(message))
            .or_insert_with(|| Catalogue::get().signature(message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn errors(log: &str) -> Vec<(String, usize)> {
        let errors = Log::parse(log).errors.into_iter();
        errors
            .map(|cluster| (cluster.error.message, cluster.repeats.len()))
            .collect()
    }

    #[test]
    fn a_trace_is_one_error_told_by_its_most_exact_line() {
        let python = "ERROR Exception on /\nTraceback (most recent call last):\n  File \"a.py\", line 1\n    dial()\n\
            ConnectionRefusedError: [Errno 111] Connection refused\n\nDuring handling of the above exception, another exception occurred:\n\n\
            Traceback (most recent call last):\n  File \"b.py\", line 2\nkv.Broken: cannot connect to kv:7000\n";
        assert_eq!(
            errors(&python.repeat(3)),
            [("kv.Broken: cannot connect to kv:7000".into(), 3)]
        );
        let java = "ERROR request failed\njava.lang.IllegalStateException: wrapper\n\tat a.B.c(B.java:1)\n\
            Caused by: java.io.EOFException: short read\n\t... 5 more\n";
        assert_eq!(
            errors(&java.repeat(2)),
            [("Caused by: java.io.EOFException: short read".into(), 2)]
        );
        let node = "TypeError: x is not a function\n    at run (a.js:1:1)\n";
        assert_eq!(
            errors(&node.repeat(4)),
            [("TypeError: x is not a function".into(), 4)]
        );
    }

    #[test]
    fn errors_are_ranked_by_recency_and_keep_their_times() {
        let log = Log::parse(
            "2027-01-02T03:00:00Z ERROR refused 1\n2027-01-02T03:00:01Z ERROR refused 2\n\
             2027-01-02T03:00:02Z ERROR refused 3\n2027-01-02T03:05:00Z ERROR bad row",
        );
        assert_eq!(log.errors[0].error.line, "ERROR bad row");
        let times =
            [log.errors[1].first(), log.errors[1].last()].map(|it| it.at.unwrap().to_string());
        assert_eq!(times, ["2027-01-02T03:00:00Z", "2027-01-02T03:00:02Z"]);
    }

    #[test]
    fn an_access_line_is_a_request_and_a_probe_is_nothing() {
        let log = Log::parse(
            "\"GET /error HTTP/1.1\" 503 1\n\"GET /up HTTP/1.1\" 200 1 \"kube-probe/1.34\"",
        );
        assert_eq!(
            (log.requests.len(), log.errors.len(), log.routine.len()),
            (1, 0, 0)
        );
    }
}
