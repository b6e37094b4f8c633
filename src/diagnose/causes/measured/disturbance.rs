//! The disturbance in the measures that an incident belongs to, for the causes that name its mechanism.

use std::collections::BTreeMap;

use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::symptoms::metrics::{Mechanism, Movement, Origin};
use crate::telemetry::Measure;
use crate::tools::{Disturbance, GetMeasures, ListPods};

/// How many of a node's namespaces are searched.
const MOST_NAMESPACES: usize = 3;

pub struct Found {
    seen: StepResult<Disturbance>,
    pub all: Disturbance,
    pub origin: Origin,
    /// The measures or the calls join the incident to it, and not only the time.
    is_joined: bool,
}

/// Measures are read only for a symptom that the status of the pods does not show.
pub async fn find(inquiry: &Inquiry<'_>, mechanisms: &[Mechanism]) -> Option<Found> {
    require(!inquiry.has_status_symptom())?;
    if !inquiry.offers::<GetMeasures>() {
        inquiry.not_checked("metrics: no Prometheus is configured or recorded");
        return None;
    }
    if !inquiry.is_reported(&[IncidentKind::Alert, IncidentKind::LogErrors]) {
        inquiry.not_checked("metrics: they are compared only around a symptom");
        return None;
    }
    for namespace in namespaces(inquiry).await {
        let seen = measures(inquiry, namespace).await;
        let all = seen.value()?;
        if !all.movements.all.is_empty() {
            inquiry.checked("the latency, errors and CPU of the workloads around it");
        }
        let origin = all.origin.as_ref();
        if let Some((origin, is_joined)) =
            origin.and_then(|one| Some((one, join(inquiry, all, one)?)))
        {
            return mechanisms.contains(&origin.mechanism).then(|| Found {
                seen: seen.clone(),
                all: all.clone(),
                origin: origin.clone(),
                is_joined,
            });
        }
    }
    None
}

async fn measures(inquiry: &Inquiry<'_>, namespace: String) -> StepResult<Disturbance> {
    let call = GetMeasures {
        namespace,
        onset: Some(inquiry.case.signal.since),
        workload: None,
    };
    inquiry.ask(call).await
}

/// Whether Prometheus already clears the object in hand, which spares a busy kubelet its slowest pages.
pub async fn shows_no_throttling(inquiry: &Inquiry<'_>) -> bool {
    const SLIGHT: f64 = 0.01;
    if !inquiry.offers::<GetMeasures>() {
        return false;
    }
    let seen = measures(inquiry, inquiry.subject.namespace.clone()).await;
    let own = seen
        .value()
        .and_then(|all| all.movements.of(&inquiry.subject, Measure::CpuThrottled));
    own.is_some_and(|own| {
        own.during < SLIGHT && own.points.last().is_some_and(|(_, last)| *last < SLIGHT)
    })
}

async fn namespaces(inquiry: &Inquiry<'_>) -> Vec<String> {
    let subject = &inquiry.subject;
    if subject.kind != "Node" {
        return vec![subject.namespace.clone()];
    }
    let (pods, mut counts) = (inquiry.ask(ListPods::of(subject)).await, BTreeMap::new());
    for pod in pods.items() {
        *counts.entry(pod.namespace()).or_insert(0) -= 1;
    }
    let mut fullest: Vec<_> = counts.keys().map(|name| name.to_string()).collect();
    fullest.sort_by_key(|name| counts.get(name.as_str()));
    fullest.truncate(MOST_NAMESPACES);
    if fullest.is_empty() {
        fullest.push(String::new());
    }
    fullest
}

/// `None` when the incident has nothing to do with it, and `Some(false)` when only the time says that it has.
fn join(inquiry: &Inquiry<'_>, all: &Disturbance, origin: &Origin) -> Option<bool> {
    let (subject, topology) = (&inquiry.subject, &all.topology);
    let involved = || origin.affected.iter().chain([&origin.target]);
    let mut own = all
        .movements
        .all
        .iter()
        .filter(|one| one.target == *subject);
    if involved().any(|one| one == subject) {
        return Some(true);
    }
    if subject.kind == "Node" {
        return involved()
            .any(|one| topology.runs_on(one, &subject.name))
            .then_some(true);
    }
    let is_starved = own.any(|one| one.measure == Measure::RequestRate && one.fell());
    let is_connected = involved().any(|one| topology.are_connected(subject, one));
    if is_connected && (is_starved || topology.path(subject, &origin.target).is_some()) {
        return Some(true);
    }
    // An error in a log says for itself what it is about.
    let is_possible = is_connected || !topology.knows(subject);
    (is_possible && inquiry.case.signal.kind == IncidentKind::Alert).then_some(false)
}

impl Found {
    pub fn target(&self) -> &Target {
        &self.origin.target
    }

    pub fn own(&self, measure: Measure) -> Option<&Movement> {
        self.all.movements.of(self.target(), measure)
    }

    pub fn cite(&self, movement: Option<&Movement>) -> Option<Evidence> {
        let mut all = self.all.movements.all.iter();
        let index = all.position(|one| movement.is_some_and(|wanted| std::ptr::eq(one, wanted)))?;
        Some(self.seen.cite(Field::Item(index)))
    }

    /// `Its latency rose from 5ms to 2s.`
    pub fn slowness(&self) -> Option<(String, Option<Evidence>)> {
        let latency = self
            .all
            .movements
            .latency(self.target())
            .filter(|one| one.rose())?;
        Some((
            format!("{} rose {}", latency.measure.words(), latency.course()),
            self.cite(Some(latency)),
        ))
    }

    /// Roots a mechanism's diagnosis at the origin, and adds the victims and whatever the origin itself tells.
    pub async fn conclude(&self, inquiry: &Inquiry<'_>, mut found: Diagnosis) -> Diagnosis {
        let (origin, movements) = (&self.origin, &self.all.movements);
        let victims = origin.affected.iter().map(|one| &one.name);
        let worst = |victim: &Target| movements.all.iter().find(|one| one.target == *victim);
        found = found
            .adding((victims.len() > 0).then(|| format!("With it, {} got worse.", listed(victims))))
            .citing(
                origin
                    .affected
                    .iter()
                    .take(2)
                    .map(|victim| self.cite(worst(victim))),
            )
            .since(
                movements
                    .span
                    .map(|(began, _)| began.max(inquiry.case.signal.since)),
            );
        if let Some(rival) = &origin.rival {
            found = found.leaving(format!(
                "why {rival} got worse too, unless it calls {}",
                origin.target.name
            ));
        }
        if !self.is_joined {
            found.proof = found.proof.min(Proof::Plausible);
            let subject = &inquiry.subject;
            found = found.adding(Some(format!(
                "The alert on {subject} began with this, and nothing else joins the two."
            )));
        }
        if origin.target.kind != "Node" {
            found.site.workload = Some(origin.target.clone());
        }
        if origin.target == inquiry.subject {
            return found;
        }
        let path = self.all.topology.path(&inquiry.subject, &origin.target);
        let found = path
            .into_iter()
            .flatten()
            .skip(1)
            .fold(found, Diagnosis::through);
        let found = found.rooted_at(origin.target.clone());
        let deeper = inquiry.follow(&origin.target).await;
        match deeper.filter(|deeper| deeper.proof >= Proof::Strong && !deeper.is_descriptive) {
            Some(deeper) => Diagnosis {
                category: deeper.category,
                ..found.because(deeper)
            },
            None => found,
        }
    }
}
