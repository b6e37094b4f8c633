//! Finds the custom kinds, and starts a feed for each, also for those installed later.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::Shared;
use super::feed::Feed;
use super::subject::Subject;
use crate::cluster::cache::{DISCOVERY, Status};
use crate::cluster::{Resource, Scope};

const DISCOVERY_INTERVAL: Duration = Duration::from_secs(120);
const RETRY_INTERVAL: Duration = Duration::from_secs(15);

pub(super) fn set_status(shared: &Shared, status: Status) {
    let key = (DISCOVERY.to_owned(), String::new());
    if shared.cache.write().other_feeds.insert(key, status.clone()) != Some(status) {
        shared.announce();
    }
}

pub(super) async fn follow(shared: Arc<Shared>) {
    let scope = shared.cache.read().scope().clone();
    let (mut followed, mut feeds) = (HashSet::new(), JoinSet::new());
    loop {
        let (status, pause) = match shared.reader.custom_kinds().await {
            Ok(mut kinds) => {
                kinds.retain(|kind| {
                    (kind.namespaced || scope == Scope::All)
                        && followed.insert(kind.qualified_kind())
                });
                let namespaces = kinds
                    .iter()
                    .map(|kind| namespaces_to_ask(&shared, &scope, kind));
                for (kind, namespaces) in kinds
                    .iter()
                    .zip(futures::future::join_all(namespaces).await)
                {
                    for namespace in namespaces {
                        let subject = Subject::custom(kind.clone(), namespace);
                        feeds.spawn(Feed::new(shared.clone(), subject).expected().run());
                    }
                }
                (Status::Live, DISCOVERY_INTERVAL)
            }
            Err(error) if error.is_not_found() => (Status::Live, DISCOVERY_INTERVAL),
            Err(error) => (Status::Unread(error), RETRY_INTERVAL),
        };
        set_status(&shared, status);
        tokio::time::sleep(pause).await;
    }
}

/// One list across the cluster costs less than one for each of many namespaces, if it is allowed.
async fn namespaces_to_ask<'a>(shared: &Shared, scope: &'a Scope, kind: &Resource) -> Vec<&'a str> {
    const FEW: usize = 2;
    let parts = scope.parts();
    if parts.len() > FEW {
        let _place = shared.custom_lists.acquire().await;
        if shared
            .reader
            .first_page(&kind.qualified_kind(), None, 1)
            .await
            .is_ok()
        {
            return vec![""];
        }
    }
    parts.into_iter().map(Option::unwrap_or_default).collect()
}
