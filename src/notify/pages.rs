//! What one sink has been told, and so what is news to it. Pure.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::message::{Event, MOST_NAMED, Message, Report, Storm};
use crate::config::Notify;
use crate::incident::{
    Effect, Incident, IncidentId, IncidentKind, IncidentState, Severity, Target,
};
use crate::text;

/// Victims are grouped under their cause in the moments after a diagnosis.
const SETTLED: SignedDuration = SignedDuration::from_secs(3);
const UNDIAGNOSED: SignedDuration = SignedDuration::from_secs(30);
/// More pages than this within the time are a storm.
const MOST_PAGES: usize = 5;
const STORM_TIME: SignedDuration = SignedDuration::from_mins(5);
/// What returns this soon after it was resolved flaps, and must then stay away for much longer.
const FLAPS_WITHIN: SignedDuration = SignedDuration::from_hours(1);
const FLAPPING_QUIET: SignedDuration = SignedDuration::from_mins(15);

type Level = (Effect, Option<Severity>);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pages {
    open: Vec<Page>,
    /// When each key was lately resolved.
    resolved: BTreeMap<String, Timestamp>,
    opened: Vec<Timestamp>,
    last_storm: Option<(Timestamp, Level)>,
}

/// One cause, or one storm, from when it is opened until it is resolved.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Page {
    key: String,
    members: Vec<(IncidentId, Target)>,
    is_storm: bool,
    level: Level,
    told_of_failed_fix: bool,
    over_since: Option<Timestamp>,
    /// What it was opened with, for when the store no longer has the incident.
    first: Report,
}

fn level(incident: &Incident) -> Level {
    (incident.signal.effect, incident.signal.severity())
}

fn involved(incident: &Incident) -> impl Iterator<Item = &Target> {
    incident
        .signal
        .dependents
        .iter()
        .chain([&incident.signal.target])
}

fn is_wanted(incident: &Incident, settings: &Notify) -> bool {
    let (signal, globs) = (&incident.signal, &settings.namespaces);
    let is_named = |target: &Target| globs.iter().any(|glob| glob.is_match(&target.namespace));
    signal.kind != IncidentKind::Requested
        && !incident.state.is_muted()
        && signal.effect >= settings.min_impact
        && signal
            .severity()
            .is_none_or(|own| Some(own) >= settings.min_severity)
        && (globs.is_empty() || involved(incident).any(is_named))
}

impl Pages {
    pub fn absent_from(&self, incidents: &[Arc<Incident>]) -> Vec<IncidentId> {
        let known: BTreeSet<_> = incidents.iter().map(|incident| incident.id).collect();
        let members = self.open.iter().flat_map(|page| &page.members);
        members
            .map(|(id, _)| *id)
            .filter(|id| !known.contains(id))
            .collect()
    }

    pub fn update(
        &mut self,
        incidents: &[Arc<Incident>],
        settings: &Notify,
        cluster_id: &str,
        now: Timestamp,
    ) -> Vec<Message> {
        self.resolved
            .retain(|_, at| now.duration_since(*at) < FLAPS_WITHIN);
        self.opened
            .retain(|at| now.duration_since(*at) < STORM_TIME);
        let mut live: Vec<&Incident> = incidents.iter().map(Arc::as_ref).collect();
        live.retain(|one| !one.state.is_over() && one.signal.kind != IncidentKind::Requested);
        live.sort_by_key(|incident| (std::cmp::Reverse(level(incident)), incident.id));

        let (mut news, mut told) = (Vec::new(), BTreeSet::new());
        for mut page in std::mem::take(&mut self.open) {
            let own = page.adopt(&live);
            told.extend(own.iter().map(|incident| incident.id));
            news.extend(page.escalation(&own, settings, now));
            page.over_since = own.is_empty().then(|| page.over_since.unwrap_or(now));
            let usual = SignedDuration::try_from(settings.resolve_after).unwrap_or_default();
            let flaps = self.resolved.contains_key(&page.key);
            let quiet = if flaps {
                usual.max(FLAPPING_QUIET)
            } else {
                usual
            };
            if page
                .over_since
                .is_some_and(|since| now.duration_since(since) >= quiet)
            {
                news.push(page.resolution(incidents, now));
                self.resolved.insert(page.key, now);
            } else {
                self.open.push(page);
            }
        }
        live.retain(|incident| {
            let age = |then| now.duration_since(then);
            let is_settled = age(incident.opened_at) >= UNDIAGNOSED
                || incident
                    .diagnosed_at
                    .is_some_and(|at| at >= incident.opened_at && age(at) >= SETTLED);
            is_settled
                && incident.parent.is_none()
                && !told.contains(&incident.id)
                && is_wanted(incident, settings)
        });
        news.extend(self.open_pages(&live, cluster_id, now));
        news
    }

    /// `fresh` has the gravest first, and those get the pages of their own.
    fn open_pages(
        &mut self,
        fresh: &[&Incident],
        cluster_id: &str,
        now: Timestamp,
    ) -> Vec<Message> {
        let room = MOST_PAGES.saturating_sub(self.opened.len());
        let (alone, rest) = fresh.split_at(room.min(fresh.len()));
        let mut groups: Vec<&[&Incident]> = alone.chunks(1).collect();
        self.opened.extend(alone.iter().map(|_| now));
        // One summary in a while is enough, unless there is something graver to tell.
        let is_due = |worst: &&&Incident| {
            let last = self.last_storm;
            last.is_none_or(|(at, told)| {
                now.duration_since(at) >= STORM_TIME || level(worst) > told
            })
        };
        if let Some(worst) = rest.first().filter(is_due) {
            self.last_storm = Some((now, level(worst)));
            groups.push(rest);
        }
        let pages = groups
            .into_iter()
            .filter_map(|group| Page::of(group, cluster_id));
        let open = |page: Page| {
            let message = page.message(Event::Opened, page.first.clone(), now);
            self.open.push(page);
            message
        };
        pages.map(open).collect()
    }
}

impl Page {
    fn of(group: &[&Incident], cluster_id: &str) -> Option<Self> {
        let worst = group.first()?;
        let name = format!("{cluster_id}/{}", worst.signal.target.qualified());
        let digest = Sha256::digest(name);
        Some(Self {
            key: format!("watchstand/{digest:.32x}"),
            members: group
                .iter()
                .map(|one| (one.id, one.signal.target.clone()))
                .collect(),
            is_storm: group.len() > 1,
            level: level(worst),
            told_of_failed_fix: worst.state == IncidentState::Escalated,
            over_since: None,
            first: Report::of(worst),
        })
    }

    /// The live incidents that this page stands for. The cause that a victim is grouped under takes over its page.
    fn adopt<'a>(&mut self, live: &[&'a Incident]) -> Vec<&'a Incident> {
        let targets: BTreeSet<_> = self
            .members
            .iter()
            .map(|(_, target)| target.clone())
            .collect();
        let mut own = live.to_vec();
        own.retain(|incident| involved(incident).any(|target| targets.contains(target)));
        for incident in &own {
            let target = &incident.signal.target;
            match self.members.iter_mut().find(|(_, member)| member == target) {
                Some((id, _)) => *id = incident.id.max(*id),
                None => self.members.push((incident.id, target.clone())),
            }
        }
        own
    }

    fn escalation(
        &mut self,
        own: &[&Incident],
        settings: &Notify,
        now: Timestamp,
    ) -> Option<Message> {
        let has_failed = |incident: &Incident| incident.state == IncidentState::Escalated;
        let worse = own.iter().find(|incident| {
            let is_news =
                level(incident) > self.level || (has_failed(incident) && !self.told_of_failed_fix);
            is_news && incident.parent.is_none() && is_wanted(incident, settings)
        })?;
        self.level = self.level.max(level(worse));
        self.told_of_failed_fix |= has_failed(worse);
        Some(self.message(Event::Escalated, Report::of(worse), now))
    }

    fn resolution(&self, incidents: &[Arc<Incident>], now: Timestamp) -> Message {
        let is_member = |one: &&Arc<Incident>| self.members.iter().any(|(id, _)| *id == one.id);
        let members = incidents.iter().filter(is_member);
        let last = members.min_by_key(|one| (one.parent.is_some(), one.id != self.first.id));
        let forgotten = || Report {
            state: IncidentState::Closed.to_string(),
            summary: "it is no longer on record".into(),
            next_step: None,
            ..self.first.clone()
        };
        self.message(
            Event::Resolved,
            last.map_or_else(forgotten, |one| Report::of(one)),
            now,
        )
    }

    fn message(&self, event: Event, incident: Report, at: Timestamp) -> Message {
        let others = self.members.iter().filter(|(id, _)| *id != incident.id);
        let storm = self.is_storm.then(|| Storm {
            count: self.members.len(),
            targets: others
                .take(MOST_NAMED)
                .map(|(_, it)| text::clean(&it.qualified()))
                .collect(),
        });
        Message {
            event,
            key: self.key.clone(),
            at,
            incident,
            storm,
        }
    }
}
