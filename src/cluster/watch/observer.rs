//! Whole objects as the watch sees them, for the history of changes. The cache itself keeps none.

use serde_json::Value;

use crate::k8s::Resource;

/// It is called on the watch's own tasks, in order for each kind, and must not wait.
pub trait Observer: Send + Sync {
    /// A built-in kind that the cache has no use for is watched if it is wanted here.
    fn wants(&self, resource: &Resource) -> bool;

    /// `namespace` is the one that was asked for, which is empty for all of them.
    fn see(&self, resource: &Resource, namespace: &str, sighting: Sighting<'_>);
}

/// Objects are raw, and have their `kind`, `apiVersion` and `managedFields`.
#[derive(Debug, Clone, Copy)]
pub enum Sighting<'a> {
    /// A list begins: at the start, and whenever the watch cannot be resumed.
    ListBegan,
    /// In a list, so whatever changed in it did so unwatched.
    Listed(&'a Value),
    /// The list is whole. What it did not have is gone.
    ListEnded,
    /// Created or written to, which may be to its status alone.
    Changed(&'a Value),
    Deleted(&'a Value),
    /// A request failed. Either the watch resumes with nothing missed, or a list begins.
    Interrupted,
}
