//! What moved in a namespace and on the nodes when a symptom began, and where it starts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Field, GetGraph, Page, Sources, Tool};
use crate::incident::Series;
use crate::k8s::Target;
use crate::symptoms::metrics::{Movement, Movements, Origin, Topology, origin};
use crate::telemetry::{Inventory, Measure, Measures, Source};
use crate::wording;

const MOST_SHOWN: usize = 20;
const MOST_CHARTED: usize = 3;
/// How many namespaces that it calls into are read beside the one that was asked for.
const MOST_CALLED: usize = 3;
const USUAL_AGE: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetMeasures {
    pub namespace: String,
    /// RFC 3339
    #[schemars(with = "Option<String>")]
    pub onset: Option<Timestamp>,
    /// Kind/name, to show all of its
    pub workload: Option<String>,
}

/// Each movement is cited as the item at its index.
#[derive(Debug, Clone)]
pub struct Disturbance {
    pub movements: Movements,
    pub topology: Topology,
    pub origin: Option<Origin>,
}

impl Tool for GetMeasures {
    type Output = Disturbance;

    const NAME: &str = "get_measures";
    const DESCRIPTION: &str = "Whose latency, errors, CPU or node measures rose at an onset.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has_measures()
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Disturbance, Failure> {
        let namespace = self.namespace.as_str();
        sources.admit(namespace)?;
        let asked = self
            .workload
            .as_ref()
            .map(|given| sources.target(given, namespace));
        let asked = asked.transpose()?;
        let usual = page.now.checked_sub(USUAL_AGE).unwrap_or(page.now);
        let onset = self.onset.unwrap_or(usual);
        let read = |namespace| measured(sources, namespace, onset);
        let (own, nodes, (calls, unread)) =
            tokio::join!(read(namespace), read(""), calls(sources, namespace));
        let (mut parts, mut gaps) = (vec![own?], Vec::new());
        match nodes {
            Ok(_) if namespace.is_empty() => {}
            Ok(nodes) => parts.push(nodes),
            // Many who may read a namespace may not list the nodes.
            Err(failure) if failure.is_forbidden() => {}
            Err(failure) => gaps.push(("The nodes' measures", failure)),
        }
        gaps.extend(unread.map(|failure| ("Some of who calls whom", failure)));
        let called: BTreeSet<_> = calls.iter().map(|(_, to)| to.namespace.as_str()).collect();
        let called = called
            .into_iter()
            .filter(|other| *other != namespace && sources.scope.contains(other));
        let reads: Vec<_> = called.take(MOST_CALLED).map(read).collect();
        for part in join_all(reads).await {
            match part {
                Ok(part) => parts.push(part),
                Err(failure) => gaps.push(("The measures of a namespace that it calls", failure)),
            }
        }

        let series = parts.iter().flat_map(|(measures, _)| &measures.series);
        let movements = Movements::around(series, onset);
        let placement = parts
            .iter()
            .flat_map(|(_, inventory)| inventory.placement.clone());
        let topology = Topology {
            calls: calls.clone(),
            placement: placement.collect(),
        };
        let found = Disturbance {
            origin: origin(&movements, &topology),
            movements,
            topology,
        };
        write(page, &found, asked.as_ref());
        gaps.iter()
            .for_each(|(what, failure)| page.unread(what, failure));
        page.partial(
            Source::Prometheus,
            parts
                .iter()
                .find_map(|(measures, _)| measures.partial.as_deref()),
        );
        Ok(found)
    }
}

async fn measured(
    sources: &Sources,
    namespace: &str,
    onset: Timestamp,
) -> Result<(Arc<Measures>, Inventory), Failure> {
    let (inventory, now) = (
        Inventory::read(&sources.reader, namespace).await?,
        sources.reader.now(),
    );
    let length = Measures::length_for(onset, now);
    let measures = sources
        .telemetry
        .measures(namespace, &inventory.names, now, length);
    Ok((measures.await?, inventory))
}

/// Between workloads, by their specs and by the metrics, with the first read that failed.
async fn calls(
    sources: &Sources,
    namespace: &str,
) -> (BTreeSet<(Target, Target)>, Option<Failure>) {
    if namespace.is_empty() {
        return Default::default();
    }
    let mut graph = match GetGraph::in_namespace(namespace)
        .run(sources, &mut sources.page())
        .await
    {
        Ok(graph) => graph,
        Err(failure) => return (BTreeSet::new(), Some(failure)),
    };
    let of = |from: &Target| {
        graph
            .callees(from)
            .into_iter()
            .map(|to| (from.clone(), to.clone()))
            .collect::<Vec<_>>()
    };
    let calls = graph.workloads().flat_map(of).collect();
    let unread = graph.unread.pop().map(|(_, error)| error.into());
    (calls, unread)
}

fn write(page: &mut Page, found: &Disturbance, asked: Option<&Target>) {
    let all = &found.movements.all;
    let risen = all.iter().filter(|one| one.rose()).count();
    let tally = format!("{risen} of {} rose", wording::count(all.len(), "measure"));
    page.line(match found.movements.span {
        _ if all.is_empty() => "There are no measures of these workloads around that time".into(),
        Some((began, ended)) => {
            let clock = |time: Timestamp| time.strftime("%T");
            format!(
                "{tally} together, from {} to {} UTC",
                clock(began),
                clock(ended)
            )
        }
        None => format!("{tally} around that time"),
    });
    page.headline(tally);
    for (index, one) in all.iter().enumerate() {
        if (one.rose() && index < MOST_SHOWN) || Some(&one.target) == asked {
            page.show(Field::Item(index), one.to_string());
        } else {
            page.hold(Field::Item(index), one.to_string());
        }
    }
    page.rest(risen, MOST_SHOWN, "rise");
    let Some(origin) = &found.origin else {
        return;
    };
    page.line(format!(
        "By the calls and the nodes, it starts at {}",
        origin.target
    ));
    let own = all
        .iter()
        .filter(|one| one.rose() && one.target == origin.target);
    own.take(MOST_CHARTED)
        .for_each(|one| page.chart(chart(one)));
}

fn chart(movement: &Movement) -> Series {
    Series {
        label: format!("{} {}", movement.target, movement.measure),
        points: movement.points.clone(),
        limit: None,
        bytes: movement.measure == Measure::MemoryBytes,
    }
}
