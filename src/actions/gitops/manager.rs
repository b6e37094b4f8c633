//! One tool that manages an action's target, as the journal keeps it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Mark;
use super::sync::{self, Reverts};
use crate::k8s::Target;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manager {
    /// Such as `Argo CD's argocd/Application/shop`.
    pub name: String,
    /// Its repository and revision, or its chart.
    pub origin: String,
    /// When it reverts the fix. Empty if that is not known.
    pub when: String,
    /// What must be paused for the fix to hold, from the top down.
    pub pauses: Vec<Target>,
    pub helm_release: Option<Target>,
    pub applies_git: bool,
}

fn named(sync: &Target) -> String {
    let tool = if sync.kind.starts_with("Application") {
        "Argo CD"
    } else {
        "Flux"
    };
    format!("{tool}'s {}", sync.qualified())
}

impl Manager {
    /// From its mark alone.
    pub fn marked(mark: &Mark) -> Self {
        match mark {
            Mark::Application { name, .. } | Mark::Object(name) => Self {
                name: named(name),
                applies_git: true,
                ..Self::default()
            },
            Mark::Helm { release, chart } => Self {
                name: format!("the Helm release {}/{}", release.namespace, release.name),
                origin: chart.clone(),
                when: "at its next upgrade or rollback".into(),
                helm_release: Some(release.clone()),
                ..Self::default()
            },
            Mark::Other(name) => Self {
                name: name.clone(),
                ..Self::default()
            },
        }
    }

    /// From the sync that owns `object`, followed by the one that owns that, and so on.
    pub fn of(
        chain: &[Value],
        source: Option<&Value>,
        object: &Value,
        paths: &[&str],
    ) -> Option<Self> {
        let owner = chain.first()?;
        let mut manager = Self {
            name: named(&Target::of(owner)),
            origin: sync::origin(owner, source),
            applies_git: true,
            ..Self::default()
        };
        match sync::reverts(owner, object, paths) {
            Reverts::Soon(when) => (manager.when, manager.pauses) = (when, vec![Target::of(owner)]),
            Reverts::Later(when) | Reverts::Regardless(when) => {
                return Some(Self { when, ..manager });
            }
        }
        for (child, parent) in chain.iter().zip(&chain[1..]) {
            match sync::reverts(parent, child, &[sync::pause_field(child)]) {
                Reverts::Soon(_) => manager.pauses.insert(0, Target::of(parent)),
                Reverts::Later(_) => break,
                Reverts::Regardless(when) => {
                    manager.when +=
                        &format!(", and {} would undo a pause {when}", Target::of(parent));
                    manager.pauses.clear();
                    break;
                }
            }
        }
        Some(manager)
    }

    /// What it will do to the fix, given whether the plan pauses what it should.
    pub fn sentence(&self, is_paused: bool) -> String {
        let Self {
            name, origin, when, ..
        } = self;
        let who = if origin.is_empty() {
            name.clone()
        } else {
            format!("{name} ({origin})")
        };
        if when.is_empty() {
            format!("{who} may revert this")
        } else if is_paused && !self.pauses.is_empty() {
            format!("{who} would revert this {when}, so it is paused first, until you resume it")
        } else {
            format!("{who} will revert this {when}")
        }
    }
}
