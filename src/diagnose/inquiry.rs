//! The examination of one object: its tools, the remarks gathered on the way, and the path that led to it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::diagnosis::Diagnosis;
use super::{Case, Notebook, examine, rank};
use crate::incident::{IncidentKind, Symptom, Target};
use crate::k8s::health::Moment;

/// The longest chain of objects that each fail on the next.
const LONGEST_CHAIN: usize = 5;
/// How many objects one investigation follows, over all its chains.
const MOST_FOLLOWED: usize = 24;

/// It derefs to the notebook, whose methods call the tools.
pub struct Inquiry<'a> {
    pub case: &'a Case,
    pub notebook: &'a Notebook,
    /// The object in hand.
    pub subject: Target,
    /// The objects that were followed to reach it, the incident's own first.
    path: Vec<Target>,
    followed: Arc<AtomicUsize>,
    remarks: Mutex<Remarks>,
}

/// Causes run side by side, so the sets keep the answer from depending on which read came back first.
#[derive(Default)]
pub struct Remarks {
    pub ruled_out: BTreeSet<String>,
    pub checked: BTreeSet<String>,
    pub not_checked: BTreeSet<String>,
    /// Secondary findings.
    pub asides: Vec<Diagnosis>,
}

impl Deref for Inquiry<'_> {
    type Target = Notebook;

    fn deref(&self) -> &Notebook {
        self.notebook
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(case: &'a Case, notebook: &'a Notebook) -> Self {
        Self {
            case,
            notebook,
            subject: case.signal.target.clone(),
            path: Vec::new(),
            followed: Arc::default(),
            remarks: Mutex::default(),
        }
    }

    pub fn now(&self) -> Timestamp {
        self.case.now
    }

    pub fn moment(&self) -> Moment {
        Moment::new(self.case.now, self.sources().reader.hold())
    }

    /// Whether detection saw a fault in the status of this very object, or of its pods.
    pub fn has_status_symptom(&self) -> bool {
        use IncidentKind::{Alert, LogErrors, Miswired, Requested};
        let is_of_status = |kind| !matches!(kind, Requested | Alert | LogErrors | Miswired);
        // Detection reports a run under its CronJob.
        let is_own_run = self.subject.kind == "Job"
            && matches!(self.path.as_slice(), [only] if only.kind == "CronJob");
        (!self.is_followed() || is_own_run) && is_of_status(self.case.signal.kind)
            || self.symptoms().any(|symptom| is_of_status(symptom.kind))
    }

    /// Whether the object in hand was reached from another.
    pub fn is_followed(&self) -> bool {
        !self.path.is_empty()
    }

    /// Whether detection saw this very object fail in one of these ways.
    pub fn is_reported(&self, kinds: &[IncidentKind]) -> bool {
        !self.is_followed() && kinds.contains(&self.case.signal.kind)
            || self.symptoms().any(|symptom| kinds.contains(&symptom.kind))
    }

    /// Those of the object in hand.
    pub fn symptoms(&self) -> impl Iterator<Item = &'a Symptom> {
        let all = self.case.signal.symptoms.iter();
        all.filter(|symptom| symptom.subject == self.subject)
    }

    /// Written as `The rival: why not.`
    pub fn rule_out(&self, rival: impl Into<String>) {
        self.remarks.lock().ruled_out.insert(rival.into());
    }

    /// Something that was looked at, as a phrase: `the log of container app`.
    pub fn checked(&self, what: impl Into<String>) {
        self.remarks.lock().checked.insert(what.into());
    }

    /// Something that was not looked at, and why: `metrics: no Prometheus is configured`.
    pub fn not_checked(&self, what: impl Into<String>) {
        self.remarks.lock().not_checked.insert(what.into());
    }

    pub fn note(&self, aside: Diagnosis) {
        let asides = &mut self.remarks.lock().asides;
        if let Err(place) = asides.binary_search_by(|known| known.hypothesis.cmp(&aside.hypothesis))
        {
            asides.insert(place, aside);
        }
    }

    /// Runs every cause on another object. The answer's root is that object, or what it fails on in turn.
    /// `None` when nothing explains a fault there, or when the way leads in a ring.
    pub async fn follow(&self, target: &Target) -> Option<Diagnosis> {
        let deeper = self.deeper(target)?;
        let mut found = deeper.best(examine::object(&deeper).await)?;
        found.root.get_or_insert_with(|| target.clone());
        Some(found)
    }

    /// Why an object that is needed does not exist, if some cause knows. The object itself is not read.
    pub async fn why_absent(&self, target: &Target) -> Option<Diagnosis> {
        let deeper = self.deeper(target)?;
        deeper.best(examine::absent(&deeper).await)
    }

    fn deeper(&self, target: &Target) -> Option<Self> {
        let path = [self.path.as_slice(), std::slice::from_ref(&self.subject)].concat();
        let is_allowed = !path.contains(target)
            && path.len() < LONGEST_CHAIN
            && self.followed.fetch_add(1, Ordering::Relaxed) < MOST_FOLLOWED;
        is_allowed.then(|| Self {
            subject: target.clone(),
            path,
            followed: self.followed.clone(),
            ..Self::new(self.case, self.notebook)
        })
    }

    fn best(&self, candidates: Vec<Diagnosis>) -> Option<Diagnosis> {
        let symptoms: Vec<_> = self.symptoms().collect();
        let mut found = rank::best(candidates, &symptoms).filter(Diagnosis::is_explained)?;
        found.traced.retain(|hop| *hop != self.subject);
        found.traced.insert(0, self.subject.clone());
        Some(found)
    }

    pub fn into_remarks(self) -> Remarks {
        self.remarks.into_inner()
    }
}
