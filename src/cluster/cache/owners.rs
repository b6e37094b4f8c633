//! From any object to the top controller that answers for it.

use std::cmp::Ordering;

use super::{Cache, Custom, CustomOwner, Kind, Object, Owner};
use crate::k8s::{OwnerWalk, Target};
use crate::text;

/// An incident's target within a namespace. Two are equal when their kind and name are.
#[derive(Debug, Clone, Copy)]
pub struct Top<'a> {
    /// A custom kind carries its API group.
    kind: &'a str,
    name: &'a str,
    pub uid: &'a str,
    /// That of the highest watched controller, since a custom one is read only once.
    pub generation: i64,
}

impl<'a> Top<'a> {
    pub fn itself(object: &'a Object) -> Self {
        Self {
            kind: object.kind.name(),
            name: &object.name,
            uid: &object.uid,
            generation: object.generation,
        }
    }

    pub fn custom(resource: &'a Custom) -> Self {
        Self {
            kind: &resource.kind,
            name: &resource.name,
            uid: &resource.uid,
            generation: resource.generation,
        }
    }

    /// For an alert that is about no object.
    pub fn alert(name: &'a str) -> Self {
        Self {
            kind: "Alert",
            name,
            uid: "",
            generation: 0,
        }
    }

    fn named_by(owner: &'a Owner, generation: i64) -> Self {
        let kind = owner
            .watched
            .map_or(&*owner.qualified_kind, |kind| kind.name());
        Self {
            kind,
            name: &owner.name,
            uid: &owner.uid,
            generation,
        }
    }

    pub fn target(self, namespace: &str) -> Target {
        Target::new(
            &text::sanitize(namespace),
            &text::sanitize(self.kind),
            &text::sanitize(self.name),
        )
    }
}

impl Ord for Top<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.name, self.kind).cmp(&(other.name, other.kind))
    }
}

impl PartialOrd for Top<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Top<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Top<'_> {}

/// Nothing while a link of the chain is still loading: a guess would open an incident on the wrong object.
pub fn top<'a>(cache: &'a Cache, namespace: &str, object: &'a Object) -> Option<Top<'a>> {
    let mut top = Top::itself(object);
    let mut walk = OwnerWalk::from(object.owner.as_deref());
    while let Some(owner) = walk.step() {
        if let Some(parent) = watched_parent(cache, namespace, owner) {
            top = Top::itself(parent);
            walk.found(parent.owner.as_deref());
            continue;
        }
        match (owner.watched, cache.custom_owner(owner)) {
            (Some(kind), _) if cache.is_loading(kind, namespace) => return None,
            (None, None) => return None,
            (None, Some(CustomOwner::Found { owner: above })) => {
                top = Top::named_by(owner, top.generation);
                walk.found(above.as_deref());
            }
            // The chain ends at the last controller that can be investigated, but siblings still share one incident.
            _ if walk.is_at_first() && object.kind == Kind::Pod && object.deleted.is_none() => {
                return Some(Top::named_by(owner, 0));
            }
            _ => break,
        }
    }
    Some(top)
}

/// A ReplicaSet that has not been seen is skipped: its name is its Deployment's, and a hash.
pub fn watched_parent<'a>(cache: &'a Cache, namespace: &str, owner: &Owner) -> Option<&'a Object> {
    let kind = owner.watched?;
    cache.get(kind, namespace, &owner.name).or_else(|| {
        let (deployment, _) = owner
            .name
            .rsplit_once('-')
            .filter(|_| kind == Kind::ReplicaSet)?;
        cache.get(Kind::Deployment, namespace, deployment)
    })
}
