//! The events of a namespace, or of one object and all that it controls.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use super::page::Page;
use super::render;
use super::sources::cleaned;
use super::tool::{Failure, NAMESPACE, Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::cluster::{Selector, controller_of};
use crate::incident::Target;
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_events",
    description: "Recent events of a namespace, or of one object and its pods.",
    parameters: &[NAMESPACE, Parameter::text("object").hint("Kind/name")],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_SHOWN: usize = 40;
const MOST_IN_DATA: usize = 500;
/// Kinds that control no pods.
const LEAVES: [&str; 6] = [
    "Pod",
    "Node",
    "Service",
    "Ingress",
    "PersistentVolumeClaim",
    "PersistentVolume",
];

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let namespace = sources.namespace(arguments)?;
    let (mut events, which) = match arguments.target("object", &namespace)? {
        Some(target) => {
            let place = sources.place(&target.namespace);
            (
                events_of(sources, &target).await?,
                format!("for {target} {place}"),
            )
        }
        None => (
            sources
                .list_raw("Event", &namespace, &Selector::default())
                .await?,
            sources.place(&namespace),
        ),
    };
    let (total, warnings) = (
        events.len(),
        events.iter().filter(|event| is_warning(event)).count(),
    );
    events.sort_by_cached_key(|event| Reverse((is_warning(event), last_seen(event))));
    events.truncate(MOST_IN_DATA);
    let mut events = cleaned(events);

    let mut page = Page::default();
    let tally = format!(
        "{}, {}",
        text::count(total, "event"),
        text::count(warnings, "warning")
    );
    page.line(match total {
        0 => format!("There are no events {which}. Events expire after about an hour"),
        _ => format!("{tally} {which}, oldest first"),
    });
    let mut distinct = merge_repeats(&events);
    let kinds = distinct.len() + total - events.len();
    distinct.truncate(MOST_SHOWN);
    distinct.sort_by_key(|(event, _)| last_seen(event));
    page.rest(kinds, MOST_SHOWN, "event");
    page.lines(
        distinct
            .into_iter()
            .map(|(event, others)| line(sources, event, others)),
    );
    events.sort_by_cached_key(last_seen);
    Ok(page.finish(tally, events.into()))
}

async fn events_of(sources: &Sources, target: &Target) -> Result<Vec<Value>, Failure> {
    let kind = sources
        .reader
        .resource(&target.kind)
        .await
        .map_or(target.kind.clone(), |resource| resource.kind);
    let is_leaf = LEAVES.contains(&kind.as_str());
    let selector = match is_leaf {
        true => Selector::fields(format!("involvedObject.name={}", target.name)),
        false => Selector::default(),
    };
    let listing = sources.list_raw("Event", &target.namespace, &selector);
    let relatives = async {
        if is_leaf {
            None
        } else {
            family(sources, target).await
        }
    };
    let (events, family) = tokio::join!(listing, relatives);
    let (mut events, mut family) = (events?, family.unwrap_or_default());
    family.insert(format!("{kind}/{}", target.name));
    let parents: HashSet<&str> = family
        .iter()
        .filter_map(|member| member.split_once('/'))
        .filter(|(kind, _)| matches!(*kind, "ReplicaSet" | "Job" | "StatefulSet" | "DaemonSet"))
        .map(|(_, name)| name)
        .collect();
    events.retain(|event| {
        // A pod that is gone is known only by its name, which is its parent's and a suffix.
        let parent = event
            .text("/involvedObject/name")
            .rsplit_once('-')
            .map_or("", |(parent, _)| parent);
        family.contains(&subject(event))
            || (event.text("/involvedObject/kind") == "Pod" && parents.contains(parent))
    });
    Ok(events)
}

/// `Kind/name` of each ReplicaSet, Job and pod under a workload, as far as they can be read.
async fn family(sources: &Sources, target: &Target) -> Option<HashSet<String>> {
    let workload = sources.fetch(target).await.ok()?;
    let children = async {
        let kind = match workload.text("/kind") {
            "CronJob" => "Job",
            "Job" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => return Vec::new(),
            _ => "ReplicaSet",
        };
        let selector =
            Selector::labels(crate::cluster::selector_text(workload.at("/spec/selector")));
        let mut children = sources
            .list_raw(kind, &target.namespace, &selector)
            .await
            .unwrap_or_default();
        children.retain(|child| {
            controller_of(child).is_some_and(|owner| owner.text("/name") == target.name)
        });
        children
    };
    let (children, pods) = tokio::join!(children, sources.reader.pods_of(&workload));
    Some(
        children
            .iter()
            .chain(&pods.unwrap_or_default())
            .map(render::title)
            .collect(),
    )
}

/// The first of each like event, with how many other objects had it.
fn merge_repeats(events: &[Value]) -> Vec<(&Value, usize)> {
    let mut distinct: Vec<(&Value, usize)> = Vec::new();
    let mut seen = HashMap::new();
    for event in events {
        let key = (
            event.text("/reason"),
            event.text("/message"),
            event.text("/involvedObject/kind"),
        );
        let index = *seen.entry(key).or_insert(distinct.len());
        match distinct.get_mut(index) {
            Some((first, others)) => *others += usize::from(subject(first) != subject(event)),
            None => distinct.push((event, 0)),
        }
    }
    distinct
}

fn is_warning(event: &Value) -> bool {
    event.text("/type") == "Warning"
}

fn last_seen(event: &Value) -> Option<Timestamp> {
    let fields = [
        "/series/lastObservedTime",
        "/lastTimestamp",
        "/eventTime",
        "/metadata/creationTimestamp",
    ];
    fields.into_iter().find_map(|field| event.time(field))
}

fn subject(event: &Value) -> String {
    format!(
        "{}/{}",
        event.text("/involvedObject/kind"),
        event.text("/involvedObject/name")
    )
}

fn line(sources: &Sources, event: &Value, others: usize) -> String {
    let repeats = match event.int("/series/count").or(event.int("/count")) {
        Some(times @ 2..) => format!("{times} times, last "),
        _ => String::new(),
    };
    let others = if others > 0 {
        format!(" and {others} more")
    } else {
        String::new()
    };
    format!(
        "{} {} on {}{others} ({repeats}{}): {}",
        event.text("/type"),
        event.text("/reason"),
        subject(event),
        sources.ago(last_seen(event)),
        event.text("/message"),
    )
}
