//! The logs of all of an object's pods, with new pods and new runs followed as they start.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;
use tokio::time::{Instant, MissedTickBehavior};

use super::{Browser, LogLine, PodRow, Stream, streams};
use crate::cluster::Source;
use crate::incident::Target;
use crate::text;
use crate::tools::browse;

const MOST_STREAMS: usize = 30;
/// Shared among the streams, of which none gets more than a quarter.
const LINES_AT_ONCE: usize = 2000;
const LOOK_EVERY: Duration = Duration::from_secs(1);
const RECONNECT_AFTER: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TailRequest {
    /// A pod, a workload, a Service or a node.
    pub target: Target,
    /// `None` is every container or, for a previous run, the one that fails.
    pub container: Option<String>,
    /// The previous run, of the most telling pod alone.
    pub previous: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tail {
    /// Whose logs are followed now, and what the operator should know of those that are not.
    Streams {
        streams: Vec<Arc<Stream>>,
        notes: Vec<String>,
    },
    /// Of one stream, a few batches a second at most. `skipped` lines before these came too fast to show.
    Lines { lines: Vec<LogLine>, skipped: usize },
    /// Why no more will come.
    Ended(String),
}

/// How far one container's log has been followed.
#[derive(Default)]
struct Followed {
    run: i64,
    is_open: bool,
    closed_at: Option<Instant>,
    newest: Option<Timestamp>,
    problem: Option<String>,
}

/// Gives why it has ended.
pub async fn run(
    browser: &Browser,
    request: &TailRequest,
    tell: &(impl Fn(Tail) + Sync),
) -> String {
    let cluster = &browser.0.session.cluster;
    let namespace = &request.target.namespace;
    if !namespace.is_empty() && !cluster.scope().contains(namespace) {
        return format!("{namespace} is out of scope; switch to it with `:ns {namespace}`.");
    }
    if !request.previous {
        return merged(browser, request, tell).await;
    }
    let reader = cluster.reader();
    let chosen = browse::log_target(&reader, &request.target, request.container.as_deref());
    let (pod, container, _) = match chosen.await {
        Ok(chosen) => chosen,
        Err(why) => return why,
    };
    let stream = Arc::new(Stream {
        pod: Target::new(namespace, "Pod", &pod),
        container,
    });
    tell(Tail::Streams {
        streams: vec![stream.clone()],
        notes: Vec::new(),
    });
    let (_, ending) = streams::follow(&reader, stream, true, None, LINES_AT_ONCE / 4, tell).await;
    ending
        .err()
        .unwrap_or_else(|| "End of this run's log.".into())
}

async fn merged(browser: &Browser, request: &TailRequest, tell: &(impl Fn(Tail) + Sync)) -> String {
    let cluster = &browser.0.session.cluster;
    let (reader, is_live) = (&cluster.reader(), cluster.source() == Source::Live);
    let mut followed: BTreeMap<Arc<Stream>, Followed> = BTreeMap::new();
    let (mut open, mut told) = (FuturesUnordered::new(), None);
    let mut look = tokio::time::interval(LOOK_EVERY);
    look.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = look.tick() => {}
            Some((stream, (newest, ending))) = open.next() => {
                let (closed_at, problem) = (Some(Instant::now()), Result::err(ending));
                followed.entry(stream).and_modify(|it| *it = Followed { run: it.run, is_open: false, closed_at, newest, problem });
                continue;
            }
        }
        let pods = browser.pods(&request.target);
        let mut wanted = started(&pods, request.container.as_deref());
        let all = wanted.len();
        // Those that are open stay, so that a pod that starts to fail adds no stream past the limit.
        wanted.sort_by_key(|(stream, ..)| !followed.get(stream).is_some_and(|it| it.is_open));
        wanted.truncate(MOST_STREAMS);
        followed.retain(|stream, it| it.is_open || wanted.iter().any(|(one, ..)| one == stream));
        let most_lines = LINES_AT_ONCE / wanted.len().max(4);
        for (stream, run, is_running) in &wanted {
            let known = followed.entry(stream.clone()).or_default();
            // A connection may be cut while its container runs on.
            let is_due = known.closed_at.is_none_or(|at| {
                known.run != *run || (is_live && *is_running && at.elapsed() > RECONNECT_AFTER)
            });
            if is_due && !known.is_open {
                (known.run, known.is_open, known.problem) = (*run, true, None);
                let (stream, since) = (stream.clone(), known.newest.filter(|_| is_live));
                open.push(async move {
                    (
                        stream.clone(),
                        streams::follow(reader, stream, false, since, most_lines, tell).await,
                    )
                });
            }
        }
        let mut streams: Vec<_> = wanted.into_iter().map(|(stream, ..)| stream).collect();
        streams.sort();
        let notes = notes(&request.target, &pods, all, &followed);
        let news = Tail::Streams { streams, notes };
        if told.replace(news.clone()).as_ref() != Some(&news) {
            tell(news);
        }
    }
}

/// Each container that has a log, with its run and whether that goes on.
fn started(pods: &[PodRow], only: Option<&str>) -> Vec<(Arc<Stream>, i64, bool)> {
    let containers = pods
        .iter()
        .flat_map(|pod| pod.containers.iter().map(move |it| (pod, it)));
    let asked = containers.filter(|(_, it)| match only {
        Some(name) => it.name == name,
        None => {
            it.is_running
                || !it.is_init
                || it.health > crate::k8s::health::ContainerHealth::Recovered
        }
    });
    let with_log = asked.filter_map(|(pod, it)| {
        let stream = Stream {
            pod: pod.target.clone(),
            container: it.name.clone(),
        };
        Some((Arc::new(stream), it.run?, it.is_running))
    });
    with_log.collect()
}

fn notes(
    target: &Target,
    pods: &[PodRow],
    started: usize,
    followed: &BTreeMap<Arc<Stream>, Followed>,
) -> Vec<String> {
    let count = match (pods.first(), started) {
        (None, _) => Some(format!("No pod of {target} is known.")),
        (Some(pod), 0) if pod.fault.is_empty() => Some("No container has started yet.".into()),
        (Some(pod), 0) => Some(format!("No container has started: {}", pod.fault)),
        _ => (started > MOST_STREAMS).then(|| format!("Following {MOST_STREAMS} of {started} containers. Open a pod in Workloads for its own log.")),
    };
    let problem = followed.iter().find_map(|(stream, it)| {
        Some(text::clean(&format!(
            "Cannot read {} of {}: {}",
            stream.container,
            stream.pod.name,
            it.problem.as_ref()?
        )))
    });
    count.into_iter().chain(problem).collect()
}
