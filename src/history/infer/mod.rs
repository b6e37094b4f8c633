//! What the cluster still shows of changes that nobody watched.

mod gitops;
mod revisions;
mod writes;

use futures::StreamExt;
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::Value;

pub use self::revisions::between;
use super::controlled::KINDS;
use super::draft::Draft;
use crate::cluster::{Error, Reader, Scope, Selector};
use crate::json::Json;
use crate::k8s::core::Event;
use crate::k8s::{self, Resource, Target, text};

const PARALLEL_WORKLOADS: usize = 16;

#[derive(Default)]
pub struct Inferred {
    pub drafts: Vec<Draft>,
    /// What could not be read, and why.
    pub unread: Vec<(String, Error)>,
}

impl Inferred {
    fn read<T: Default>(&mut self, what: impl Into<String>, result: Result<T, Error>) -> T {
        result.unwrap_or_else(|error| {
            self.unread.push((what.into(), error));
            T::default()
        })
    }

    pub fn absorb(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.unread.extend(other.unread);
    }
}

/// All that can be told of one object. An absent one leaves nothing.
pub async fn about(reader: &Reader, target: &Target) -> Inferred {
    let (mut inferred, kind, everything) =
        (Inferred::default(), target.api_kind(), Selector::default());
    let events = async {
        if !revisions::is_scaled_in_steps(&target.kind) {
            return Ok(Vec::new());
        }
        let all = reader.events(Some(&target.namespace), &everything).await?;
        let subject = format!("{}/{}", target.kind, target.name);
        let own = all.iter().filter(|event| *event.subject == subject);
        own.map(|event| event.unpack())
            .collect::<Result<Vec<_>, _>>()
    };
    match tokio::join!(reader.get(&kind, &target.namespace, &target.name), events) {
        (Err(error), _) if error.is_not_found() => {}
        (Err(error), _) => inferred.unread.push((target.to_string(), error)),
        (Ok(object), events) => {
            let events = inferred.read("Events", events);
            inferred.absorb(of_object(reader, &object, &events).await);
        }
    }
    inferred
}

/// Only the objects that show a sign of a change since then are kept, and have their revisions read.
pub async fn in_scope(reader: &Reader, scope: &Scope, since: Timestamp) -> Inferred {
    let mut inferred = Inferred::default();
    let scalings = Selector::fields("reason=ScalingReplicaSet");
    let lists = scope
        .parts()
        .into_iter()
        .map(|part| reader.list_as::<Event>(part, &scalings));
    let kinds = KINDS
        .iter()
        .map(|kind| lately_written(reader, scope, kind, since));
    let (lists, kinds) = tokio::join!(join_all(lists), join_all(kinds));
    let mut events = Vec::new();
    for list in lists {
        events.extend(inferred.read("Events", list).iter().cloned());
    }
    let mut objects = Vec::new();
    for (kind, found) in KINDS.iter().zip(kinds) {
        objects.extend(inferred.read(
            format!("{} objects", kind.split('.').next().unwrap_or(kind)),
            found,
        ));
    }
    let each: Vec<_> = objects
        .iter()
        .map(|object| of_object(reader, object, &events))
        .collect();
    let mut each = futures::stream::iter(each).buffer_unordered(PARALLEL_WORKLOADS);
    while let Some(more) = each.next().await {
        inferred.absorb(more);
    }
    // A new role takes nothing from the chosen namespaces, and every installation brings several.
    let is_new_role = |draft: &Draft| {
        draft.before.is_null()
            && draft.written.is_none()
            && draft.after.text("/kind").starts_with("ClusterRole")
    };
    inferred
        .drafts
        .retain(|draft| *scope == Scope::All || !is_new_role(draft));
    inferred
}

async fn lately_written(
    reader: &Reader,
    scope: &Scope,
    kind: &str,
    since: Timestamp,
) -> Result<Vec<Value>, Error> {
    let resource: Resource = match reader.resource(kind).await {
        Err(Error::UnknownKind { .. }) => return Ok(Vec::new()),
        found => found?,
    };
    let parts = if resource.namespaced {
        scope.parts()
    } else {
        vec![None]
    };
    let is_late = |object: &Value| {
        // A recording has no managed fields. A workload's status is stamped whenever it is scaled or rolled out.
        let stamps = object.list("/metadata/managedFields");
        stamps.is_empty()
            || stamps
                .iter()
                .any(|stamp| stamp.time("/time") >= Some(since))
    };
    let lists = parts
        .into_iter()
        .map(|part| reader.list_whole(&resource, part, is_late));
    Ok(futures::future::try_join_all(lists).await?.concat())
}

async fn of_object(reader: &Reader, object: &Value, events: &[Event]) -> Inferred {
    k8s::remember_secrets(object);
    let mut inferred = Inferred::default();
    let is_own = |event: &&Event| {
        let about = &event.involved_object;
        [(&about.kind, "/kind"), (&about.name, "/metadata/name")]
            .iter()
            .all(|(named, own)| text(named) == object.text(own))
            && text(&event.metadata.namespace) == object.text("/metadata/namespace")
    };
    if revisions::keeps_revisions(object.text("/kind")) {
        let events: Vec<&Event> = events.iter().filter(is_own).collect();
        let found = revisions::drafts(reader, object, &events).await;
        inferred.drafts = inferred.read(format!("The revisions of {}", Target::of(object)), found);
    }
    let written = writes::drafts(object, &inferred.drafts);
    inferred.drafts.extend(written);
    inferred.drafts.extend(gitops::drafts(object));
    inferred
}
