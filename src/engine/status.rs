//! What the header, the journal and the reliability chart show.

use jiff::{SignedDuration, Timestamp};

use super::runtime::ClusterRuntime;
use super::session::Session;
use super::{Event, Link, Status};
use crate::cluster::Source;
use crate::incident::Calibration;

pub const JOURNAL_LINES: u32 = 500;

/// Tells the client only what has changed.
pub struct Reporter {
    shown: Status,
    /// The store's revision when the journal was last told.
    revision: Option<i64>,
}

impl Reporter {
    pub fn new(shown: Status) -> Self {
        Self {
            shown,
            revision: None,
        }
    }

    /// The link stays `Loading` until a pass `has_seen_all`.
    pub fn report(&mut self, runtime: &ClusterRuntime, has_seen_all: bool) {
        self.report_status(runtime, has_seen_all);
        self.report_records(&runtime.session);
    }

    fn report_status(&mut self, runtime: &ClusterRuntime, has_seen_all: bool) {
        let (session, watch) = (&runtime.session, &runtime.sources().watch);
        let (shown, health) = (&mut self.shown, watch.health());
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
            None if !has_seen_all => Link::Loading,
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
            logs: runtime.sources().logs.coverage(),
            mode: session.settings.policy.mode,
            stopped: session.store.is_stopped(),
            stopped_by: session
                .store
                .team_limits()
                .ok()
                .flatten()
                .and_then(|team| team.stopped_by),
            model: session.model.as_ref().map(|model| model.name().to_owned()),
            warnings: [
                health.warnings(),
                runtime.warnings(),
                session.notifier.warnings(),
            ]
            .concat(),
            quarantines: runtime.quarantines().unwrap_or_default(),
            paused: session.remedy.paused_syncs().unwrap_or_default(),
            clock_offset: if has_drifted {
                offset
            } else {
                shown.clock_offset
            },
            contexts: shown.contexts.clone(),
            namespaces: watch.cache().namespace_names(),
        };
        if status != *shown {
            shown.clone_from(&status);
            session.tell(Event::Status(status));
        }
    }

    /// Picks up what has been written to the store, by any process.
    fn report_records(&mut self, session: &Session) {
        let revision = Some(session.incidents.refresh());
        if std::mem::replace(&mut self.revision, revision) != revision {
            session.tell(Event::Journal(
                session.store.journal(JOURNAL_LINES).unwrap_or_default(),
            ));
            session.tell(Event::Calibration(Calibration::of(
                &session.store.feedback().unwrap_or_default(),
            )));
        }
    }
}
