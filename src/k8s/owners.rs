//! An object's controller, and the walk from there to the top one.

use serde_json::Value;

use super::slim::Kind;
use super::{Target, qualified_kind};
use crate::json::Json;

/// Owner references can form a cycle.
pub const MAX_OWNER_DEPTH: usize = 8;

/// An object's controller.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Owner {
    /// Set if it is a built-in controller of pods.
    pub watched: Option<Kind>,
    /// With its API group, as in `Rollout.argoproj.io`.
    pub qualified_kind: Box<str>,
    pub name: Box<str>,
    pub uid: Box<str>,
}

impl Owner {
    /// A static pod names its node as owner, but the node does not manage it.
    pub fn new(kind: &str, api_version: &str, name: &str, uid: &str) -> Option<Self> {
        let built_in = matches!(api_version, "" | "v1" | "apps/v1" | "batch/v1");
        (kind != "Node").then(|| Self {
            watched: kind
                .parse()
                .ok()
                .filter(|kind| built_in && Kind::WORKLOADS.contains(kind)),
            qualified_kind: qualified_kind(kind, api_version).into(),
            name: name.into(),
            uid: uid.into(),
        })
    }

    pub fn of(object: &Value) -> Option<Self> {
        let owner = controller_of(object)?;
        Self::new(
            owner.text("/kind"),
            owner.text("/apiVersion"),
            owner.text("/name"),
            owner.text("/uid"),
        )
    }

    /// An owner lives in the namespace of what it owns.
    pub fn target(&self, namespace: &str) -> Target {
        Target::new(namespace, &self.qualified_kind, &self.name)
    }
}

/// The owner reference of the object's controller.
pub fn controller_of(object: &Value) -> Option<&Value> {
    object
        .list("/metadata/ownerReferences")
        .iter()
        .find(|owner| owner.flag("/controller"))
}

/// A walk up the controllers, for a caller that looks each one up, in the cache or over the network.
/// It ends at the top, in a cycle, or at the first owner that the caller does not report as [`Self::found`].
pub struct OwnerWalk<O> {
    next: Option<O>,
    depth: usize,
}

impl<O> OwnerWalk<O> {
    pub fn from(controller: Option<O>) -> Self {
        Self {
            next: controller,
            depth: 0,
        }
    }

    /// The next owner to look up.
    pub fn step(&mut self) -> Option<O> {
        self.depth += 1;
        self.next.take().filter(|_| self.depth <= MAX_OWNER_DEPTH)
    }

    /// The last owner was found, and has this controller.
    pub fn found(&mut self, controller: Option<O>) {
        self.next = controller;
    }

    pub fn is_at_first(&self) -> bool {
        self.depth == 1
    }
}
