//! Reads the logs of Ready pods in turn, and remembers what each showed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::plan::{self, Focus, Past, Plan, Read};
use super::{Failure, Recent, What, failures};
use crate::cluster::{Cache, Error, Reader};
use crate::config::Detection;
use crate::incident::{Effect, Impact, IncidentKind, Observed, Signal, Symptom, Target};
use crate::k8s::slim::{Kind, Seconds};
use crate::telemetry::Telemetry;
use crate::text::Clean;
use crate::wording::count;

/// A scan, and a console as it starts, may spend this many minutes' budget at once.
const FIRST_MINUTES: usize = 4;
/// The budget of bytes, for each read that the budget of requests allows.
const BYTES_A_READ: usize = 128 << 10;
const SIDE_BY_SIDE: usize = 48;
const MOST_SYMPTOMS: usize = 2;
/// The log of a younger container has not had time to show anything.
const YOUNG: Seconds = 30;
/// With this share of the work failing, the workload is down.
const DOWN: f64 = 0.9;

pub struct Sampler {
    hold: Duration,
    reads_a_minute: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// When the last plan was made, and the reads that it left unspent. They are negative after a costly one.
    budget: Option<(Seconds, f64)>,
    /// Every workload with Ready pods, how many it has, and the latest look at each container that was read.
    workloads: BTreeMap<Target, (usize, Vec<Look>)>,
    /// Pods that Loki shows to print errors, by namespace and name.
    pointed_out: HashSet<(String, String)>,
}

struct Look {
    read: Read,
    at: Seconds,
    found: Result<Found, Error>,
}

struct Found {
    symptoms: Vec<Symptom>,
    /// Something is wrong, though it may not have lasted long enough to be a symptom.
    is_failing: bool,
    lingering: Vec<String>,
    effect: Effect,
}

/// How many of the workloads with Ready pods have had a log read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    pub workloads: usize,
    pub read: usize,
    pub failed: usize,
    /// Why one of those failed.
    pub problem: Option<String>,
    /// The server refused or failed every read, so nothing is known of any Ready pod.
    #[serde(skip)]
    pub is_blind: bool,
}

impl Sampler {
    pub fn new(detection: &Detection) -> Self {
        Self {
            hold: detection.hold,
            reads_a_minute: detection.log_reads.into(),
            state: Mutex::default(),
        }
    }

    /// Spends the budget that has accrued since the last plan. The cache's pods must have been listed.
    pub fn plan(&self, cache: &Cache, now: Timestamp, focus: &Focus) -> Plan {
        let (now, candidates) = (now.as_second(), plan::candidates(cache));
        let state = &mut *self.state.lock();
        let (mut earlier, mut focus) = (std::mem::take(&mut state.workloads), focus.clone());
        for candidate in &candidates {
            let has_pod = |name: &str| {
                candidate
                    .pods
                    .iter()
                    .any(|(object, _)| *object.name == *name)
            };
            let (_, mut looks) = earlier.remove(&candidate.workload).unwrap_or_default();
            looks.retain(|look| has_pod(&look.read.pod));
            state
                .workloads
                .insert(candidate.workload.clone(), (candidate.pods.len(), looks));
            if state
                .pointed_out
                .iter()
                .any(|(home, pod)| *home == candidate.workload.namespace && has_pod(pod))
            {
                focus.targets.insert(candidate.workload.clone());
            }
        }
        let rate = self.reads_a_minute as f64;
        let budget = match state.budget {
            Some((then, left)) => (left + rate * (now - then).max(0) as f64 / 60.0).min(rate),
            None => rate * FIRST_MINUTES as f64,
        };
        let past = |workload: &Target| {
            let mut pods: HashMap<&str, (Seconds, bool)> = HashMap::new();
            for look in state.workloads.get(workload).iter().flat_map(|it| &it.1) {
                let known = pods.entry(&look.read.pod).or_default();
                *known = (
                    known.0.max(look.at),
                    known.1 || look.found.as_ref().is_ok_and(|it| it.is_failing),
                );
            }
            Past { pods }
        };
        let plan = plan::choose(&candidates, past, &focus, now, budget as usize);
        state.budget = Some((now, budget - plan.reads.len() as f64));
        plan
    }

    /// Asks Loki, if there is one, which pods print errors, so that the next plan reads those first.
    pub async fn ask_loki(&self, telemetry: &Telemetry, now: Timestamp) {
        let pods = super::read::pods_with_errors(telemetry, now).await;
        self.state.lock().pointed_out = pods;
    }

    /// Carries out a plan, and says whether any signal changed. It stops early when the bytes are spent.
    pub async fn read(&self, plan: Plan, reader: &Reader, telemetry: &Telemetry) -> bool {
        let most_bytes = plan.reads.len().max(self.reads_a_minute) * BYTES_A_READ;
        let (bytes, before) = (&AtomicUsize::new(0), self.signals());
        let one = |read: Read| async move {
            if bytes.load(Ordering::Relaxed) >= most_bytes {
                return;
            }
            let place = [&*read.workload.namespace, &read.pod, &read.container];
            let recent = super::read(reader, Some(telemetry), place, self.hold).await;
            let (size, requests) = recent.as_ref().map_or((0, 1), |it| (it.bytes, it.requests));
            bytes.fetch_add(size, Ordering::Relaxed);
            let found = recent.map(|recent| judge(&read, &recent));
            let look = Look {
                read,
                at: reader.now().as_second(),
                found,
            };
            self.state
                .lock()
                .keep(look, requests.max(size / BYTES_A_READ));
        };
        futures::stream::iter(plan.reads)
            .for_each_concurrent(SIDE_BY_SIDE, one)
            .await;
        self.signals() != before
    }

    pub fn signals(&self) -> Vec<Signal> {
        let state = self.state.lock();
        state
            .workloads
            .values()
            .filter_map(|(pods, looks)| signal(*pods, looks))
            .collect()
    }

    /// Whether the absence of this symptom from [`Self::signals`] shows that it is gone.
    pub fn has_read(&self, symptom: &Symptom, cache: &Cache) -> bool {
        let (state, namespace) = (self.state.lock(), &symptom.subject.namespace);
        if !cache.is_current(Kind::Pod, namespace) {
            return false;
        }
        let Some((_, looks)) = state.workloads.get(&symptom.subject) else {
            // It has no Ready pod to print anything, and if that is wrong its status says so.
            return state.budget.is_some();
        };
        let tells = |look: &Look| {
            let lingers = |found: &Found| matches!(&symptom.observed, Observed::Log { template, .. } if found.lingering.contains(template));
            let is_settled =
                |found: &Found| !found.symptoms.is_empty() || !found.is_failing && !lingers(found);
            look.found.as_ref().is_ok_and(is_settled) && look.at - look.read.started >= YOUNG
        };
        let is_ready = |pod: &&str| {
            let object = cache.get(Kind::Pod, namespace, pod);
            let object =
                object.filter(|it| cache.top(namespace, it).as_ref() == Some(&symptom.subject));
            object.is_some_and(|it| it.deleted.is_none() && it.pod().is_some_and(|pod| pod.ready))
        };
        let own = symptom.logging_pod().filter(is_ready);
        looks
            .iter()
            .any(|look| own.is_none_or(|pod| look.read.pod == pod))
            && looks.iter().all(tells)
    }

    pub fn coverage(&self) -> Coverage {
        let state = self.state.lock();
        let mut coverage = Coverage {
            workloads: state.workloads.len(),
            ..Coverage::default()
        };
        for (_, looks) in state.workloads.values().filter(|it| !it.1.is_empty()) {
            match looks
                .iter()
                .map(|look| look.found.as_ref())
                .min_by_key(Result::is_err)
            {
                Some(Err(why)) => {
                    coverage.failed += 1;
                    coverage
                        .problem
                        .get_or_insert_with(|| crate::text::clean(&why.message()));
                    // These say that there is no such log, as of a pod that has just gone.
                    coverage.is_blind |= !matches!(why.status(), Some(400 | 404));
                }
                _ => coverage.read += 1,
            }
        }
        coverage.is_blind &= coverage.read == 0;
        coverage
    }
}

impl State {
    fn keep(&mut self, look: Look, cost: usize) {
        if let Some((_, left)) = &mut self.budget {
            *left -= (cost - 1) as f64;
        }
        if let Some((_, looks)) = self.workloads.get_mut(&look.read.workload) {
            looks.retain(|it| {
                (&it.read.pod, &it.read.container) != (&look.read.pod, &look.read.container)
            });
            looks.push(look);
        }
    }
}

fn judge(read: &Read, recent: &Recent) -> Found {
    let failures = failures(&recent.log, recent.view);
    let sustained = || failures.iter().filter(|failure| failure.is_sustained);
    let symptom = |failure: &Failure| Symptom {
        subject: read.workload.clone(),
        kind: IncidentKind::LogErrors,
        onset: failure.onset.unwrap_or(recent.view.now),
        message: Clean::new(&failure.describe()),
        observed: Observed::Log {
            pod: read.pod.clone(),
            container: read.container.clone(),
            template: failure.template().to_owned(),
            count: u32::try_from(failure.count).unwrap_or(u32::MAX),
            share: failure.share,
        },
    };
    let is_down = |it: &Failure| !matches!(it.what, What::Slow { .. }) && it.share >= Some(DOWN);
    Found {
        symptoms: sustained().take(MOST_SYMPTOMS).map(symptom).collect(),
        is_failing: !failures.is_empty(),
        lingering: super::lingering(&recent.log, recent.view),
        effect: if sustained().any(is_down) {
            Effect::Down
        } else {
            Effect::Degraded
        },
    }
}

fn signal(ready: usize, looks: &[Look]) -> Option<Signal> {
    let found = looks
        .iter()
        .filter_map(|look| Some((&look.read, look.found.as_ref().ok()?)));
    let (mut failing, well): (Vec<_>, Vec<_>) =
        found.partition(|(_, found)| !found.symptoms.is_empty());
    failing.sort_by_key(|(read, _)| (&read.pod, &read.container));
    let (read, first) = failing.first()?;
    let mut pods: Vec<String> = failing.iter().map(|(read, _)| read.pod.clone()).collect();
    pods.dedup();
    let some_serve = well
        .iter()
        .any(|(read, found)| !found.is_failing && !pods.contains(&read.pod));
    Some(Signal {
        target: read.workload.clone(),
        uid: read.uid.clone(),
        generation: read.generation,
        kind: IncidentKind::LogErrors,
        since: first.symptoms.iter().map(|symptom| symptom.onset).min()?,
        message: first.symptoms[0].message.clone(),
        impact: Impact {
            failing: pods.len() as u32,
            desired: ready as u32,
            restarts: 0,
        },
        effect: if some_serve {
            Effect::Degraded
        } else {
            first.effect
        },
        symptoms: first.symptoms.clone(),
        pods,
        ..Signal::default()
    })
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "The logs of {} of {} with Ready pods were read",
            self.read,
            count(self.workloads, "workload")
        )?;
        match &self.problem {
            Some(problem) => write!(f, "; those of {} could not be: {problem}", self.failed),
            None => Ok(()),
        }
    }
}
