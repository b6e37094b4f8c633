//! What the header, the journal and the reliability chart show.

use jiff::{SignedDuration, Timestamp};

use super::shift::Shift;
use super::{Event, Link, Status};
use crate::cluster::Source;
use crate::incident::Calibration;

const JOURNAL_LINES: u32 = 500;

impl Shift {
    /// Why the watch is lost, if it is.
    pub fn staleness(&self) -> Option<String> {
        let health = self.watch.health();
        health.stale_for.map(|_| health.problem.unwrap_or_default())
    }

    /// Tells the status if it has changed. It stays `Loading` until a pass of detection `has_seen_all`.
    pub fn report_status(&self, has_seen_all: bool) {
        let (session, health) = (&self.session, self.watch.health());
        let mut shown = self.status.lock();
        let is_loading = matches!(
            shown.link,
            Link::Connecting | Link::Loading | Link::Failed(_)
        ) && !has_seen_all;
        let link = match health.stale_for {
            Some(age) => {
                let since = match shown.link {
                    Link::Stale { since, .. } => since,
                    _ => session.cluster.now() - age,
                };
                Link::Stale {
                    since,
                    cause: health.problem.clone().unwrap_or_default(),
                }
            }
            None if is_loading => Link::Loading,
            None if session.cluster.source() == Source::Live => Link::Live,
            None => Link::Recording,
        };
        let offset = session.cluster.now().duration_since(Timestamp::now());
        let has_drifted = (offset - shown.clock_offset).abs() > SignedDuration::from_secs(2);
        let status = Status {
            context: session.cluster.context().to_owned(),
            production: session.settings.production,
            scope: session.scope(),
            link,
            pods: health.pods,
            mode: session.settings.policy.mode,
            stopped: session.store.is_stopped(),
            model: session.model.as_ref().map(|model| model.name().to_owned()),
            warnings: [health.warnings(), session.warnings()].concat(),
            quarantines: session.remedy.quarantines().unwrap_or_default(),
            clock_offset: if has_drifted {
                offset
            } else {
                shown.clock_offset
            },
            contexts: shown.contexts.clone(),
            namespaces: self.watch.cache().namespace_names(),
        };
        if status != *shown {
            shown.clone_from(&status);
            session.tell(Event::Status(status));
        }
    }

    /// Picks up what has been written to the store, by any process.
    pub fn report_records(&self) {
        let session = &self.session;
        let revision = session.ledger.refresh();
        if self
            .reported_revision
            .swap(revision, std::sync::atomic::Ordering::Relaxed)
            != revision
        {
            session.tell(Event::Journal(
                session.store.journal(JOURNAL_LINES).unwrap_or_default(),
            ));
            session.tell(Event::Calibration(Calibration::of(
                &session.store.feedback().unwrap_or_default(),
            )));
        }
    }
}
