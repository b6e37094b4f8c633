//! How far the cache can be trusted.

use std::time::{Duration, Instant};

use crate::cluster::cache::{Cache, Kind, Status};
use crate::cluster::{Error, Resource};
use crate::text::clean;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Health {
    pub pods: usize,
    /// Some kind is still being listed for the first time.
    pub loading: bool,
    /// Every workload and pod in scope is current, and so is every other kind that the user may list.
    pub complete: bool,
    /// For how long workloads or pods have not been kept current.
    pub stale_for: Option<Duration>,
    /// Why data is stale or missing, with the next step.
    pub problem: Option<String>,
    /// The resources that the user may not list, such as `nodes`, or `pods in shop`.
    pub forbidden: Vec<String>,
    /// The namespaces that were asked for and are not there, which a slip of the hand would explain.
    pub absent: Vec<String>,
}

impl Health {
    /// What the operator is not seeing, a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        let forbidden = (!self.forbidden.is_empty()).then(|| {
            format!(
                "You may not list {}, so faults there are not seen",
                self.forbidden.join(", ")
            )
        });
        let absent = self.absent.iter().map(|name| {
            format!(
                "Nothing was found in a namespace named {name}; check the spelling and the context"
            )
        });
        self.problem
            .iter()
            .cloned()
            .chain(forbidden)
            .chain(absent)
            .collect()
    }

    pub(super) fn of(cache: &Cache, silence: Option<&(Instant, Error)>) -> Self {
        let mut health = Self {
            pods: cache.pod_count(),
            loading: is_loading(cache),
            complete: silence.is_none(),
            stale_for: silence.map(|(since, _)| since.elapsed()),
            problem: silence.map(|(_, error)| error.to_string()),
            forbidden: Vec::new(),
            absent: Vec::new(),
        };
        for ((kind, namespace), status) in &cache.feeds {
            // A ReplicaSet's Deployment is known by name, so little is lost without them.
            let essential =
                *kind == Kind::Pod || (Kind::WORKLOADS.contains(kind) && *kind != Kind::ReplicaSet);
            health.complete &= *status == Status::Live || (!essential && !has_failed(status));
            let (Status::Stale(_, error) | Status::Unread(error)) = status else {
                continue;
            };
            let plural = Resource::built_in(kind.name())
                .map(|resource| resource.plural)
                .unwrap_or_default();
            let what = if namespace.is_empty() {
                plural
            } else {
                format!("{plural} in {namespace}")
            };
            if essential || !error.is_forbidden() {
                health
                    .problem
                    .get_or_insert_with(|| format!("cannot read {what}: {error}"));
            }
            match status {
                Status::Stale(since, _) if essential => {
                    health.stale_for = health.stale_for.max(Some(since.elapsed()))
                }
                Status::Unread(_) if error.is_forbidden() => health.forbidden.push(what),
                _ => {}
            }
        }
        health.add_custom_kinds(cache);
        if health.complete && !health.loading {
            let scoped = cache
                .feeds
                .keys()
                .filter(|(kind, name)| *kind == Kind::Pod && !name.is_empty());
            health.absent = scoped.map(|(_, name)| name.to_string()).collect();
            if !health.absent.is_empty() {
                let known = cache.namespace_names();
                health.absent.retain(|name| !known.contains(name));
            }
        }
        health
    }

    /// Many users may list few of them, so those that are forbidden are told in one entry.
    fn add_custom_kinds(&mut self, cache: &Cache) {
        const NAMED: usize = 3;
        let mut forbidden = Vec::new();
        for ((kind, _), status) in &cache.other_feeds {
            match status {
                Status::Loading | Status::Live => {}
                _ if Resource::built_in(kind).is_some() => {}
                Status::Unread(error) if error.is_forbidden() => forbidden.push(clean(kind)),
                Status::Stale(_, error) | Status::Unread(error) => {
                    self.complete = false;
                    self.problem
                        .get_or_insert_with(|| format!("cannot read {}: {error}", clean(kind)));
                }
            }
        }
        forbidden.dedup();
        if forbidden.len() > NAMED {
            forbidden = vec![format!("{} custom kinds", forbidden.len())];
        }
        self.forbidden.append(&mut forbidden);
    }
}

/// For another reason than the user's rights, which are told but will not change by waiting.
fn has_failed(status: &Status) -> bool {
    matches!(status, Status::Stale(_, error) | Status::Unread(error) if !error.is_forbidden())
}

pub(super) fn is_loading(cache: &Cache) -> bool {
    cache
        .feeds
        .values()
        .chain(cache.other_feeds.values())
        .any(|status| *status == Status::Loading)
}
