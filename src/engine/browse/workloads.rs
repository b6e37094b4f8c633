//! Every top controller in the cache, with how its pods stand. The time grows with the number of pods.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use strum::Display;

use super::Place;
use crate::cluster::Cache;
use crate::cluster::cache::owners::{self, Top};
use crate::cluster::cache::{Kind, Object, Pod, Seconds, Workload};
use crate::k8s::health::{self, Health, Moment};

#[derive(Debug, Clone, PartialEq)]
pub struct WorkloadRow {
    pub place: Arc<Place>,
    pub condition: Condition,
    pub ready: u32,
    /// `None` for a Job or a CronJob, whose pods are meant to end.
    pub desired: Option<u32>,
    pub restarts: u32,
    /// When its spec was last written.
    pub changed: Option<Timestamp>,
}

/// What its status says, worst first. Logs and alerts are for its incident to tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Condition {
    Failing,
    Failed,
    Starting,
    Terminating,
    Ready,
    Running,
    Scheduled,
    Suspended,
    #[strum(to_string = "scaled to 0")]
    ScaledToZero,
    Complete,
}

#[derive(Default)]
struct Family<'a> {
    /// `None` for a bare pod, and under a custom controller.
    controller: Option<(&'a Object, &'a Workload)>,
    /// When a workload under a custom controller was last written.
    edited: Option<Seconds>,
    pods: Vec<(&'a Object, &'a Pod)>,
}

impl Condition {
    pub(super) fn of_pod(health: &Health) -> Self {
        match health {
            Health::Healthy => Self::Ready,
            Health::Starting => Self::Starting,
            Health::Failing(_) => Self::Failing,
            Health::Failed(_) => Self::Failed,
            Health::Succeeded => Self::Complete,
            Health::Terminating => Self::Terminating,
        }
    }
}

pub fn list(cache: &Cache, context: &str, moment: Moment) -> Vec<WorkloadRow> {
    let mut rows = Vec::new();
    for (namespace, contents) in cache.namespaces() {
        let mut families: BTreeMap<Top, Family> = BTreeMap::new();
        for (object, workload) in contents.workloads() {
            if let Some(top) = owners::top(cache, namespace, object) {
                let family = families.entry(top).or_default();
                if top == Top::itself(object) {
                    family.controller = Some((object, workload));
                } else if family.controller.is_none() {
                    family.edited = family.edited.max(Some(object.edited));
                }
            }
        }
        for (object, pod) in contents.pods() {
            if let Some(top) = owners::top(cache, namespace, object) {
                families.entry(top).or_default().pods.push((object, pod));
            }
        }
        rows.extend(families.into_iter().map(|(top, family)| {
            let (target, context) = (top.target(namespace), context.to_owned());
            family.row(Place { target, context }, moment)
        }));
    }
    rows
}

impl Family<'_> {
    fn row(&self, place: Place, moment: Moment) -> WorkloadRow {
        let pods = || self.pods.iter().map(|(_, pod)| pod);
        let living = pods().filter(|pod| !pod.is_finished()).count() as u32;
        let (ready, desired) = match self.controller {
            Some((object, _)) if matches!(object.kind, Kind::Job | Kind::CronJob) => (living, None),
            Some((_, workload)) => (workload.ready, Some(workload.desired)),
            None => (pods().filter(|pod| pod.ready).count() as u32, Some(living)),
        };
        let edited = self
            .controller
            .map(|(object, _)| object.edited)
            .or(self.edited);
        WorkloadRow {
            place: Arc::new(place),
            condition: self.condition(moment),
            ready,
            desired,
            restarts: pods().fold(0, |sum, pod| sum.saturating_add(pod.restarts())),
            changed: edited.and_then(|at| Timestamp::from_second(at).ok()),
        }
    }

    fn condition(&self, moment: Moment) -> Condition {
        let judge = |(object, pod): &(&Object, &Pod)| {
            Condition::of_pod(&health::judge_pod(object, pod, &Vec::new, moment))
        };
        let living = self.pods.iter().filter(|(_, pod)| !pod.is_finished());
        let worst = living.map(judge).min();
        let Some((object, workload)) = self.controller else {
            let ended = || self.pods.iter().map(judge).min();
            return worst.or_else(ended).unwrap_or(Condition::ScaledToZero);
        };
        let is_short =
            || health::judge_controller(object, workload, &self.pods, &[], moment).is_some();
        match object.kind {
            _ if object.deleted.is_some() => Condition::Terminating,
            _ if worst == Some(Condition::Failing) => Condition::Failing,
            Kind::Job if workload.job_failure().is_some() => Condition::Failed,
            Kind::Job if workload.job_success().is_some() => Condition::Complete,
            Kind::Job | Kind::CronJob if workload.paused => Condition::Suspended,
            Kind::CronJob if worst.is_none() => Condition::Scheduled,
            Kind::Job | Kind::CronJob => Condition::Running,
            _ if workload.desired == 0 => Condition::ScaledToZero,
            _ if is_short() => Condition::Failing,
            _ if workload.ready < workload.desired || worst == Some(Condition::Starting) => {
                Condition::Starting
            }
            _ => Condition::Ready,
        }
    }
}
