//! A cache that is listed once and not watched, so that one look uses the same records as the watch.

use std::sync::Arc;

use parking_lot::RwLockReadGuard;

use super::feed::Feed;
use super::subject::Subject;
use super::{Shared, owners};
use crate::cluster::cache::{Cache, Kind};
use crate::cluster::{Reader, Resource, Scope};

pub struct Listing(Arc<Shared>);

impl Listing {
    pub fn new(reader: &Reader, scope: Scope) -> Self {
        Self(Arc::new(Shared::new(reader.clone(), scope, None)))
    }

    /// Lists side by side. The cache knows which lists failed.
    pub async fn add(&self, kinds: &[Kind], namespace: &str) {
        let subjects = kinds
            .iter()
            .filter_map(|kind| Subject::slim(*kind, namespace));
        let lists: Vec<_> = subjects
            .map(|subject| Feed::new(self.0.clone(), subject).once())
            .collect();
        futures::future::join_all(lists).await;
        while owners::look_up_all(&self.0).await {}
    }

    pub async fn add_custom(&self, resource: Resource, namespace: &str) {
        Feed::new(self.0.clone(), Subject::custom(resource, namespace))
            .once()
            .await;
    }

    pub fn cache(&self) -> RwLockReadGuard<'_, Cache> {
        self.0.cache.read()
    }
}
