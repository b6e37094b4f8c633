//! What one feed follows, and where its objects and its status go.

use super::Shared;
use super::decode::Item;
use super::observer::Sighting;
use crate::cluster::Resource;
use crate::cluster::cache::{Cache, Custom, Kind, Name, Status};

pub(super) struct Subject {
    pub resource: Resource,
    /// Empty for all of them.
    pub namespace: String,
    pub keeping: Keeping,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keeping {
    Slim(Kind),
    Custom,
    /// Only the observer wants it.
    Nothing,
}

impl Subject {
    pub fn built_in(resource: Resource, namespace: &str) -> Self {
        Self {
            keeping: resource
                .kind
                .parse()
                .map_or(Keeping::Nothing, Keeping::Slim),
            namespace: namespace.to_owned(),
            resource,
        }
    }

    pub fn slim(kind: Kind, namespace: &str) -> Option<Self> {
        let resource = Resource::built_in(kind.name())?;
        let namespace = if resource.namespaced { namespace } else { "" };
        Some(Self::built_in(resource, namespace))
    }

    pub fn custom(resource: Resource, namespace: &str) -> Self {
        Self {
            keeping: Keeping::Custom,
            namespace: namespace.to_owned(),
            resource,
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        match self.keeping {
            Keeping::Slim(kind) => Some(kind),
            _ => None,
        }
    }

    /// Gives the status that it had.
    pub fn set_status(&self, cache: &mut Cache, status: Status) -> Option<Status> {
        let namespace = self.namespace.clone();
        match self.keeping {
            Keeping::Slim(kind) => cache.feeds.insert((kind, namespace), status),
            _ => cache
                .other_feeds
                .insert((self.resource.qualified_kind(), namespace), status),
        }
    }

    pub fn retain(&self, cache: &mut Cache, keep: impl Fn(&Name, &Name) -> bool) {
        match self.keeping {
            Keeping::Slim(kind) => cache.retain(kind, &self.namespace, keep),
            Keeping::Custom => {
                cache.retain_custom(&self.resource.qualified_kind(), &self.namespace, keep)
            }
            Keeping::Nothing => {}
        }
    }

    /// The items of a list do not say what they are.
    pub fn complete(&self, item: &mut Item) {
        if let Item::Other(serde_json::Value::Object(fields)) = item {
            fields.insert("kind".into(), self.resource.kind.as_str().into());
            fields.insert(
                "apiVersion".into(),
                self.resource.api_version.as_str().into(),
            );
        }
    }

    /// Stores or removes an object's record. Gives whether that changed anything, and the record's namespace and name.
    pub fn store(
        &self,
        shared: &Shared,
        item: &Item,
        exists: bool,
    ) -> (bool, Option<(Name, Name)>) {
        // A log that is read later may show a secret that only its place in a spec gives away.
        if let (
            Item::Other(object),
            Some(
                Kind::Deployment
                | Kind::StatefulSet
                | Kind::DaemonSet
                | Kind::CronJob
                | Kind::ConfigMap,
            ),
        ) = (item, self.kind())
        {
            crate::k8s::remember_secrets(object);
        }
        let cache = &mut *shared.cache.write();
        let namespace = cache.pool.name(item.namespace());
        match (self.keeping, item) {
            (Keeping::Slim(kind), _) => {
                match exists.then(|| item.slim(kind, &mut cache.pool)).flatten() {
                    Some(object) => {
                        let key = (namespace.clone(), object.name.clone());
                        (
                            cache.put(namespace, object, shared.reader.now().as_second()),
                            Some(key),
                        )
                    }
                    None => (cache.remove(kind, &namespace, item.name()), None),
                }
            }
            (Keeping::Custom, Item::Other(object)) => {
                let wanted = exists && cache.scope().contains(&namespace);
                let record = wanted
                    .then(|| Custom::from_json(object, shared.reader.catalog(), &mut cache.pool))
                    .flatten();
                let kept = record
                    .as_ref()
                    .map(|record| (namespace.clone(), record.name.clone()));
                let key = (self.resource.qualified_kind().into(), item.name().into());
                (cache.put_custom(namespace, key, record), kept)
            }
            _ => (false, None),
        }
    }

    pub fn tell(&self, shared: &Shared, sighting: Sighting<'_>) {
        if let Some(observer) = shared
            .observer
            .as_ref()
            .filter(|it| it.wants(&self.resource))
        {
            observer.see(&self.resource, &self.namespace, sighting);
        }
    }
}
