//! Looks up controllers of custom kinds, such as Argo Rollouts, so that owner chains reach their real top.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;

use super::Shared;
use crate::cluster::cache::{Cache, CustomOwner, Owner};

const PARALLEL_LOOKUPS: usize = 8;
/// Finding what to look up walks the whole cache, so it is not done for every change.
const MIN_INTERVAL: Duration = Duration::from_secs(1);
const MIN_INTERVAL_WHILE_LOADING: Duration = Duration::from_millis(50);

pub(super) async fn resolve(shared: Arc<Shared>) {
    let mut changes = shared.changes.subscribe();
    loop {
        let loading = super::health::is_loading(&shared.cache.read());
        if !look_up_all(&shared).await {
            tokio::time::sleep(if loading {
                MIN_INTERVAL_WHILE_LOADING
            } else {
                MIN_INTERVAL
            })
            .await;
            let _ = changes.changed().await;
        }
    }
}

/// Gives whether there was any owner to look up. Those that were found may have owners of their own.
pub(super) async fn look_up_all(shared: &Shared) -> bool {
    let wanted = unresolved(&shared.cache.read());
    if wanted.is_empty() {
        return false;
    }
    let lookups: Vec<_> = wanted
        .into_iter()
        .map(|(owner, namespace)| look_up(shared, owner, namespace))
        .collect();
    futures::stream::iter(lookups)
        .buffer_unordered(PARALLEL_LOOKUPS)
        .count()
        .await;
    let mut cache = shared.cache.write();
    let in_use = reachable(&cache);
    cache
        .custom_owners
        .retain(|owner, _| in_use.contains_key(owner));
    true
}

async fn look_up(shared: &Shared, owner: Arc<Owner>, namespace: String) {
    let answer = shared
        .reader
        .get(&owner.qualified_kind, &namespace, &owner.name)
        .await;
    let mut cache = shared.cache.write();
    let outcome = match answer {
        Ok(object) => CustomOwner::Found {
            owner: cache.pool.owner(Owner::of(&object)),
        },
        Err(_) => CustomOwner::Unreadable,
    };
    cache.custom_owners.insert(owner, outcome);
    shared.announce();
}

/// The custom owners that are still to be looked up, each with its namespace.
pub(super) fn unresolved(cache: &Cache) -> HashMap<Arc<Owner>, String> {
    let mut owners = reachable(cache);
    owners.retain(|owner, _| cache.custom_owner(owner).is_none());
    owners
}

fn reachable(cache: &Cache) -> HashMap<Arc<Owner>, String> {
    let mut found = HashMap::new();
    for (namespace, contents) in cache.namespaces() {
        // Pipelines leave thousands of finished pods behind, each with an owner of its own.
        let pods = contents
            .pods()
            .filter(|(object, pod)| !pod.is_finished() || object.deleted.is_some());
        for object in pods
            .map(|(object, _)| object)
            .chain(contents.workloads().map(|(object, _)| object))
        {
            let mut next = object.owner.as_ref();
            while let Some(owner) =
                next.filter(|owner| owner.watched.is_none() && !found.contains_key(*owner))
            {
                found.insert(owner.clone(), namespace.to_owned());
                next = match cache.custom_owner(owner) {
                    Some(CustomOwner::Found { owner }) => owner.as_ref(),
                    _ => None,
                };
            }
        }
    }
    found
}
