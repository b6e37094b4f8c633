//! The events of a namespace, or of one object and all that it controls.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sources::{cleaned, spelled};
use super::{Cited, Failure, Field, Page, Sources, Tool, render};
use crate::cluster::{PackedEvent, Selector};
use crate::json::Json;
use crate::k8s::core::Event;
use crate::k8s::events::{last_seen, subject};
use crate::k8s::{Target, controller_of, selector};
use crate::wording;

const MOST_SHOWN: usize = 40;
const MOST_KEPT: usize = 500;
/// Kinds that control no pods.
const LEAVES: [&str; 8] = [
    "ConfigMap",
    "HorizontalPodAutoscaler",
    "Pod",
    "Node",
    "Service",
    "Ingress",
    "PersistentVolumeClaim",
    "PersistentVolume",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetEvents {
    pub namespace: String,
    /// Kind/name
    pub object: Option<String>,
}

impl GetEvents {
    /// With those of its ReplicaSets, Jobs and pods.
    pub fn of(object: &Target) -> Self {
        Self {
            namespace: object.namespace.clone(),
            object: Some(spelled(object)),
        }
    }

    pub fn in_namespace(namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            object: None,
        }
    }
}

impl Tool for GetEvents {
    type Output = Vec<Event>;

    const NAME: &str = "get_events";
    const DESCRIPTION: &str = "Recent events of a namespace, or of one object and its pods.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let namespace = &self.namespace;
        let object = self
            .object
            .as_ref()
            .map(|given| sources.target(given, namespace));
        let target = object.transpose()?;
        let namespace = target
            .as_ref()
            .map_or(namespace, |target| &target.namespace);
        // A namespace's events are asked for whole, so that all its investigations share one list.
        let selector = match &target {
            Some(target) if namespace.is_empty() => {
                Selector::fields(format!("involvedObject.name={}", target.name))
            }
            _ => Selector::default(),
        };
        let relatives = async { Some(Family::of(sources, target.as_ref()?).await) };
        let (lists, family) = tokio::join!(sources.events(namespace, &selector), relatives);
        let lists = lists?;
        let all = lists.iter().flat_map(|list| list.iter());
        let mut events: Vec<&PackedEvent> = all
            .filter(|event| {
                family
                    .as_ref()
                    .is_none_or(|family| family.has(&event.subject))
            })
            .collect();
        let (total, warnings) = (
            events.len(),
            events.iter().filter(|event| event.is_warning).count(),
        );
        events.sort_by_key(|event| Reverse((event.is_warning, event.last_seen)));
        let kept = events
            .into_iter()
            .take(MOST_KEPT)
            .map(|event| cleaned(&event.unpack()?));
        let mut events = kept.collect::<Result<Vec<Event>, _>>()?;
        let about = target.as_ref().map(|target| format!("for {target} "));
        let which = about.unwrap_or_default() + &sources.place(namespace);

        let tally = format!(
            "{}, {}",
            wording::count(total, "event"),
            wording::count(warnings, "warning")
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
        for (event, others) in distinct {
            page.line(line(page, event, others));
        }
        events.sort_by_cached_key(last_seen);
        page.headline(tally);
        Ok(events)
    }

    fn supply(events: &Vec<Event>, cited: &Cited) -> Option<String> {
        let is_cited = |event: &&Event| match cited.field {
            Field::Event(wanted) => wanted == *event,
            _ => cited.names(&event.metadata),
        };
        Some(line(
            &Page::unshown(cited),
            events.iter().find(is_cited)?,
            0,
        ))
    }
}

/// An object and all that it controls, each as `Kind/name`.
struct Family(HashSet<String>);

impl Family {
    async fn of(sources: &Sources, target: &Target) -> Self {
        let resource = sources.reader.resource(&target.api_kind()).await;
        let kind = resource.map_or(target.kind.clone(), |resource| resource.kind);
        let mut members = match LEAVES.contains(&kind.as_str()) {
            true => HashSet::new(),
            false => descendants(sources, target).await.unwrap_or_default(),
        };
        members.insert(format!("{kind}/{}", target.name));
        Self(members)
    }

    fn has(&self, subject: &str) -> bool {
        // A pod that is gone is known only by its name, which is its parent's and a suffix.
        let parent = subject
            .strip_prefix("Pod/")
            .and_then(|name| name.rsplit_once('-'));
        let is_parent = |name: &str| {
            let kinds = ["ReplicaSet", "Job", "StatefulSet", "DaemonSet"];
            kinds
                .iter()
                .any(|kind| self.0.contains(&format!("{kind}/{name}")))
        };
        self.0.contains(subject) || parent.is_some_and(|(name, _)| is_parent(name))
    }
}

/// `Kind/name` of each ReplicaSet, Job and pod under a workload, as far as they can be read.
async fn descendants(sources: &Sources, target: &Target) -> Option<HashSet<String>> {
    let workload = sources.object(target).await.ok()?;
    let children = async {
        let kind = match workload.text("/kind") {
            "CronJob" => "Job",
            "Job" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => return Vec::new(),
            _ => "ReplicaSet",
        };
        let selector = Selector::labels(selector::text(workload.at("/spec/selector")));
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
            .map(|one| format!("{}/{}", one.text("/kind"), one.text("/metadata/name")))
            .collect(),
    )
}

/// The first of each like event, with how many other objects had it.
fn merge_repeats(events: &[Event]) -> Vec<(&Event, usize)> {
    let mut distinct: Vec<(&Event, usize)> = Vec::new();
    let mut seen = HashMap::new();
    for event in events {
        let key = (&event.reason, &event.message, &event.involved_object.kind);
        let index = *seen.entry(key).or_insert(distinct.len());
        match distinct.get_mut(index) {
            Some((first, others)) => *others += usize::from(subject(first) != subject(event)),
            None => distinct.push((event, 0)),
        }
    }
    distinct
}

fn line(page: &Page, event: &Event, others: usize) -> String {
    let repeats = match event
        .series
        .as_ref()
        .and_then(|series| series.count)
        .or(event.count)
    {
        Some(times @ 2..) => format!("{times} times, last "),
        _ => String::new(),
    };
    format!(
        "{} {} on {}{} ({repeats}{}): {}",
        render::text(&event.type_),
        render::text(&event.reason),
        subject(event),
        render::when(others > 0, &format!(" and {others} more")),
        page.ago(last_seen(event)),
        render::text(&event.message),
    )
}
