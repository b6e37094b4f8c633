//! Which of a server's callers starves the others, and how to stop it.

use jiff::{SignedDuration, Timestamp};

use super::dependency::Surroundings;
use crate::actions::{DeleteJob, ScaleWorkload};
use crate::diagnose::prelude::*;
use crate::graph::Relation;
use crate::tools::ListPods;
use crate::wording;

const MOST_CALLERS: usize = 12;
/// A newcomer came at least this long after the other callers, and at most that long before the trouble.
const APART: SignedDuration = SignedDuration::from_secs(5);
const BEFORE: SignedDuration = SignedDuration::from_mins(45);

pub struct Neighbour {
    pub target: Target,
    /// A sentence on why it is this one.
    pub reason: String,
    pub evidence: Vec<Evidence>,
    /// Nothing calls it, so that stopping it fails no one else's requests.
    is_worker: bool,
}

struct Caller<'a> {
    target: &'a Target,
    /// When its newest pod started, which also covers a rollout and a scale-up.
    started: Timestamp,
    addresses: Vec<String>,
    evidence: Evidence,
}

/// The one caller that began last, shortly before the trouble, or that makes most of the requests in the server's log.
pub async fn of(
    cx: &ErrorContext<'_>,
    around: &Surroundings<'_>,
    server: &Target,
) -> Option<Neighbour> {
    let graph = around.graph();
    let mut targets: Vec<&Target> = graph
        .calls_to(server)
        .into_iter()
        .map(|edge| &edge.from)
        .collect();
    targets.retain(|it| graph.workload(it).is_some_and(|it| it.is_running));
    targets.sort();
    targets.dedup();
    require((2..=MOST_CALLERS).contains(&targets.len()))?;
    let reads: Vec<_> = targets.iter().map(|target| caller(cx, target)).collect();
    let mut callers: Vec<Caller> = futures::future::join_all(reads)
        .await
        .into_iter()
        .collect::<Option<_>>()?;
    callers.sort_by_key(|it| it.started);

    let is_worker = |target: &Target| {
        graph
            .edges_to(target)
            .all(|edge| edge.relation != Relation::Selects)
    };
    let (found, reason) = match busiest(cx, &callers).filter(|_| cx.workload.target == server) {
        Some((found, share)) => (
            found,
            format!("{} makes {share:.0}% of its requests.", found.target),
        ),
        None => {
            // A victim is often restarted, so a server that began anew is no suspect beside a worker that did.
            let onset = cx.log.onset(cx.line).unwrap_or(cx.inquiry.now());
            let earlier: Vec<_> = callers
                .iter()
                .filter(|it| it.started <= onset + APART)
                .collect();
            let [.., previous, newest] = earlier[..] else {
                return None;
            };
            let lead = onset.duration_since(newest.started);
            require(newest.started.duration_since(previous.started) >= APART && lead <= BEFORE)?;
            let when = wording::span(lead.try_into().unwrap_or_default());
            (
                newest,
                format!(
                    "Of its {} callers, only {} is new: it started {when} before the first such error that can be read.",
                    callers.len(),
                    newest.target
                ),
            )
        }
    };
    Some(Neighbour {
        target: found.target.clone(),
        reason,
        evidence: around
            .cite_call(found.target, server)
            .into_iter()
            .chain([found.evidence.clone()])
            .collect(),
        is_worker: is_worker(found.target),
    })
}

async fn caller<'a>(cx: &ErrorContext<'_>, target: &'a Target) -> Option<Caller<'a>> {
    let pods = cx.inquiry.ask(ListPods::of(target)).await;
    let newest = pods.items().iter().max_by_key(|pod| pod.created())?;
    Some(Caller {
        target,
        started: newest.created()?,
        addresses: pods
            .items()
            .iter()
            .filter_map(|pod| pod.status.as_ref()?.pod_ip.clone())
            .collect(),
        evidence: pods.cite_of(&newest.metadata, Field::Summary),
    })
}

fn busiest<'c, 'a>(
    cx: &ErrorContext<'_>,
    callers: &'c [Caller<'a>],
) -> Option<(&'c Caller<'a>, f64)> {
    let requests: Vec<&str> = cx.log.request_lines().collect();
    let share = |caller: &Caller| {
        let own = requests
            .iter()
            .filter(|line| caller.addresses.iter().any(|ip| mentions(line, ip)));
        100.0 * own.count() as f64 / requests.len().max(20) as f64
    };
    callers
        .iter()
        .map(|it| (it, share(it)))
        .find(|(_, share)| *share >= 70.0)
}

impl Neighbour {
    /// Adds the neighbour to a diagnosis of what it takes up, such as `the connections`.
    pub fn blamed(self, diagnosis: Diagnosis, taken: &str) -> Diagnosis {
        let target = &self.target;
        let change = match target.kind.as_str() {
            _ if !self.is_worker => None,
            "Job" => Some(Change::DeleteJob(DeleteJob {})),
            "Deployment" | "StatefulSet" => {
                Some(Change::ScaleWorkload(ScaleWorkload { replicas: 0 }))
            }
            _ => None,
        };
        let cure = change.map(|change| Cure {
            change,
            target: target.clone(),
            reason: format!("{target} takes {taken}, and no Service depends on it. Its own work stops until it is started again."),
            predicted_effect: format!("The pods of {target} end, and the other callers' errors stop."),
        });
        let advice = format!("Stop or slow {target}, and find out why it takes {taken}.");
        diagnosis
            .adding(Some(self.reason))
            .citing(self.evidence)
            .advising(advice)
            .curing(cure)
    }
}
