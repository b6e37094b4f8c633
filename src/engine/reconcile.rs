//! Brings the incidents into line with what the sources show. The running engine and the one-off commands share this one pass.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;

use super::grouping::{self, Group};
use super::lifecycle::{self, Ending};
use super::observation::{Absence, Neighbours, Observation, Reading};
use super::runtime::ClusterRuntime;
use super::schedule::{CauseGroup, Schedule};
use super::session::Session;
use super::{proposals, teammates};
use crate::config::Ignore;
use crate::incident::{Incident, IncidentId, IncidentKind, Signal, Target};

/// How long an investigation of a healthy object stays open.
const REQUEST_LIFE: SignedDuration = SignedDuration::from_hours(1);

/// The longest that a suspect's log or an alert goes unread, with room to spare.
const SLOWEST_SOURCE: SignedDuration = SignedDuration::from_secs(45);

/// The objects that a pass is about. A cause and its victims are in or out together.
pub type Focus<'a> = &'a (dyn Fn(&Target) -> bool + Sync);

pub struct Reconciler {
    pub schedule: Schedule,
    /// How long a symptom must be gone before its incident closes.
    patience: Duration,
    close_at: HashMap<IncidentId, Instant>,
    last_seen: HashSet<IncidentId>,
}

pub struct Pass {
    /// The incidents that have a signal.
    pub seen: HashSet<IncidentId>,
    /// The open ones that have none, because what they rest on could not be read.
    pub unread: Vec<IncidentId>,
    /// The open ones that have none and have not recovered: their alerts are muted, or their pods are starting.
    pub lingering: Vec<IncidentId>,
    pub started_work: bool,
    pub reading: Reading,
}

/// Where an incident stands among the others.
#[derive(Clone, Default, PartialEq)]
struct Place {
    parent: Option<IncidentId>,
    only_victims: bool,
    ignored: Option<String>,
    silenced_until: Option<Timestamp>,
}

impl Reconciler {
    pub fn new(schedule: Schedule, patience: Duration) -> Self {
        Self {
            schedule,
            patience,
            close_at: HashMap::new(),
            last_seen: HashSet::new(),
        }
    }

    /// Opens, feeds, groups and closes incidents, and starts the work that is due. It waits for nothing.
    pub fn pass(&mut self, runtime: &Arc<ClusterRuntime>, focus: Focus) -> Pass {
        let session = &runtime.session;
        let _alone = runtime.reconciling.lock();
        let now = session.cluster.now();
        let Observation {
            mut signals,
            reading,
        } = runtime.sources().observe(session);
        let failing: HashSet<_> = signals.keys().cloned().collect();
        let neighbours = Neighbours::of(&signals);
        for asked in runtime.open_requests() {
            if now.duration_since(asked.opened_at) <= REQUEST_LIFE {
                signals
                    .entry(asked.signal.target.clone())
                    .or_insert_with(|| asked.signal.clone());
            }
        }

        let (mut seen, mut covered) = (Vec::new(), HashMap::new());
        for group in groups(session, signals, now) {
            if focus(&group.root) || group.signals().any(|signal| focus(&signal.target)) {
                let absorbed = absorb_group(session, group, &reading);
                let root = &absorbed.root;
                covered.extend(
                    root.signal
                        .dependents
                        .iter()
                        .map(|victim| (victim.clone(), root.id)),
                );
                seen.push(absorbed);
            }
        }
        if let Some(board) = runtime.teammates.board() {
            seen.iter()
                .flat_map(CauseGroup::incidents)
                .for_each(|incident| teammates::hear(session, &board, incident));
        }
        let ids = seen
            .iter()
            .flat_map(CauseGroup::incidents)
            .map(|incident| incident.id);
        let mut pass = Pass {
            seen: ids.collect(),
            unread: Vec::new(),
            lingering: Vec::new(),
            started_work: false,
            reading,
        };

        let mut close_at = HashMap::new();
        for incident in session.incidents.all() {
            let signal = &incident.signal;
            let is_in_focus = focus(&signal.target) || signal.dependents.iter().any(focus);
            if incident.recovered_at.is_some() || pass.seen.contains(&incident.id) || !is_in_focus {
                continue;
            }
            let place = Place::of(&incident);
            match (covered.get(&signal.target), pass.reading.absence(signal)) {
                _ if signal.kind == IncidentKind::Requested
                    && now.duration_since(incident.opened_at) <= REQUEST_LIFE => {}
                // Detection now reports it as part of its cause.
                (Some(cause), _) => settle(
                    session,
                    &incident,
                    &Place {
                        parent: Some(*cause),
                        ..place
                    },
                ),
                (None, Absence::Unknown | Absence::Lingering) if incident.state.is_over() => {}
                (None, Absence::Moved) => close(session, incident.id, Ending::Regrouped),
                (None, Absence::Lingering) => pass.lingering.push(incident.id),
                (None, Absence::Unknown) => pass.unread.push(incident.id),
                (None, Absence::Silenced(until)) => {
                    settle(
                        session,
                        &incident,
                        &Place {
                            silenced_until: Some(until.unwrap_or(Timestamp::MAX)),
                            ..place
                        },
                    );
                    pass.lingering.push(incident.id);
                }
                (None, Absence::Gone)
                    if incident.only_victims
                        && signal
                            .dependents
                            .iter()
                            .any(|victim| failing.contains(victim)) =>
                {
                    close(session, incident.id, Ending::Regrouped);
                }
                (None, Absence::Gone) => {
                    // Another process may have seen what our slower sources have yet to.
                    let is_unconfirmed = !self.patience.is_zero()
                        && !self.last_seen.contains(&incident.id)
                        && now.duration_since(incident.opened_at) < SLOWEST_SOURCE;
                    let due = self.close_at.get(&incident.id).copied().unwrap_or_else(|| {
                        Instant::now()
                            + if is_unconfirmed {
                                SLOWEST_SOURCE.unsigned_abs()
                            } else {
                                self.patience
                            }
                    });
                    close_at.insert(incident.id, due);
                    if due <= Instant::now() {
                        close(session, incident.id, Ending::Recovered);
                    }
                }
            }
        }
        self.close_at = close_at;
        self.last_seen.clone_from(&pass.seen);
        pass.started_work = self.schedule.start_due(runtime, seen, &neighbours);
        pass
    }
}

fn groups(session: &Session, signals: BTreeMap<Target, Signal>, now: Timestamp) -> Vec<Group> {
    let open: HashMap<_, _> = (signals.values())
        .filter_map(|signal| session.incidents.continued_by(signal, now))
        .filter(|incident| incident.recovered_at.is_none() && incident.diagnosed_through.is_none())
        .map(|incident| (incident.signal.target.clone(), incident))
        .collect();
    grouping::group(signals, |target| {
        lifecycle::current_diagnosis(open.get(target)?)
    })
}

fn absorb_group(session: &Session, group: Group, reading: &Reading) -> CauseGroup {
    let reason = |signal: &Signal| {
        Ignore::reason_for(
            &session.config.ignore,
            signal,
            session.cluster.context(),
            session.cluster.now(),
        )
    };
    // A known fault is heard of again once it breaks something else.
    let reasons: Option<Vec<_>> = group.signals().map(reason).collect();
    let place = Place {
        only_victims: group.own.is_none(),
        ignored: reasons.and_then(|reasons| reasons.first().map(|reason| (*reason).to_owned())),
        ..Place::default()
    };
    let root = absorb(session, group.signal(), &place, reading);
    let under_it = Place {
        parent: Some(root.id),
        only_victims: false,
        ..place
    };
    let victims = group
        .victims
        .into_iter()
        .map(|victim| absorb(session, victim, &under_it, reading));
    CauseGroup {
        victims: victims.collect(),
        own: group.own,
        root,
    }
}

/// Opens the incident of a signal that has none, and leaves its diagnosis to a later pass.
pub fn open(session: &Session, signal: Signal, reading: &Reading) -> IncidentId {
    absorb(session, signal, &Place::default(), reading).id
}

/// Opens or feeds the signal's incident.
fn absorb(
    session: &Session,
    mut signal: Signal,
    place: &Place,
    reading: &Reading,
) -> Arc<Incident> {
    let (incidents, now) = (&session.incidents, session.cluster.now());
    let incident = incidents.incident_for(&signal, now, |fresh| place.put(fresh));
    if incident.recovered_at.is_none() {
        reading.keep_unread(&incident.signal, &mut signal);
    }
    settle(session, &incident, place);
    if lifecycle::is_news(&incident, &signal, now) {
        incidents.change(incident.id, |incident| {
            lifecycle::absorb(incident, &signal, now)
        });
    } else if incident.signal != lifecycle::merged(&incident, &signal) {
        incidents.touch(incident.id, |incident| {
            lifecycle::keep_count(incident, &signal, now)
        });
    }
    incidents.get(incident.id).unwrap_or(incident)
}

fn settle(session: &Session, incident: &Incident, place: &Place) {
    if Place::of(incident) == *place {
        return;
    }
    let moved = session
        .incidents
        .change(incident.id, |incident| place.put(incident));
    let why = match place {
        Place {
            parent: Some(cause),
            ..
        } => format!("It fails because of incident {cause}."),
        Place {
            ignored: Some(reason),
            ..
        } => format!("The config ignores it: {reason}"),
        _ => return,
    };
    moved.inspect(|moved| proposals::withdraw(session, moved, &[], &why));
}

fn close(session: &Session, id: IncidentId, ending: Ending) {
    let why = match ending {
        Ending::Recovered => "The symptom went away before anyone decided.",
        Ending::Regrouped => "A later investigation blames something else.",
    };
    let ended = session.incidents.change(id, |incident| {
        lifecycle::end(incident, ending, session.cluster.now())
    });
    ended.inspect(|ended| proposals::withdraw(session, ended, &[], why));
}

impl Place {
    fn of(incident: &Incident) -> Self {
        Self {
            parent: incident.parent,
            only_victims: incident.only_victims,
            ignored: incident.ignored.clone(),
            silenced_until: incident.silenced_until,
        }
    }

    fn put(&self, incident: &mut Incident) {
        let is_freed = (incident.parent.is_some() && self.parent.is_none())
            || (incident.ignored.is_some() && self.ignored.is_none());
        if is_freed {
            incident.investigated.clear();
        }
        (incident.parent, incident.only_victims) = (self.parent, self.only_victims);
        (incident.ignored, incident.silenced_until) = (self.ignored.clone(), self.silenced_until);
    }
}
