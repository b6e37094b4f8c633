//! What detection needs to know about a cluster, and no more. Its text is raw: clean it before showing it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use strum::EnumCount;

use super::{Error, Scope};
pub use crate::k8s::slim::*;

/// How far the list and watch of one kind have come.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Status {
    Loading,
    Live,
    /// It was listed once, and has not been kept current since this moment.
    Stale(std::time::Instant, Error),
    /// It has not been listed, or may no longer be.
    Unread(Error),
}

/// The objects of one namespace, or those outside every namespace.
#[derive(Debug, Default)]
pub struct Contents {
    tables: [BTreeMap<Name, Object>; Kind::COUNT],
}

impl Contents {
    pub fn get(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.tables[kind as usize].get(name)
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.tables[kind as usize].values()
    }

    pub fn pods(&self) -> impl Iterator<Item = (&Object, &Pod)> {
        self.all(Kind::Pod)
            .filter_map(|object| Some((object, object.pod()?)))
    }

    pub fn workloads(&self) -> impl Iterator<Item = (&Object, &Workload)> {
        let objects = Kind::WORKLOADS.into_iter().flat_map(|kind| self.all(kind));
        objects.filter_map(|object| Some((object, object.workload()?)))
    }
}

/// A controller of a kind that is not watched, looked up once.
#[derive(Debug, Clone, PartialEq)]
pub enum CustomOwner {
    Found {
        owner: Option<Arc<Owner>>,
    },
    /// Gone, or not ours to read.
    Unreadable,
}

#[derive(Debug)]
pub struct Cache {
    scope: Scope,
    namespaces: BTreeMap<Name, Contents>,
    /// By kind and by the namespace that was asked for, which is empty for all of them.
    pub(super) feeds: BTreeMap<(Kind, String), Status>,
    pub(super) custom_owners: HashMap<Arc<Owner>, CustomOwner>,
    pub(super) pool: Pool,
}

impl Cache {
    pub(super) fn new(scope: Scope) -> Self {
        Self {
            scope,
            namespaces: BTreeMap::new(),
            feeds: BTreeMap::new(),
            custom_owners: HashMap::new(),
            pool: Pool::default(),
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Every namespace with its contents. The first may be the nameless one, which holds the nodes.
    pub fn namespaces(&self) -> impl Iterator<Item = (&str, &Contents)> {
        self.namespaces
            .iter()
            .map(|(name, contents)| (&**name, contents))
    }

    pub fn contents(&self, namespace: &str) -> Option<&Contents> {
        self.namespaces.get(namespace)
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Object> {
        self.contents(namespace)?.get(kind, name)
    }

    /// Objects outside every namespace.
    pub fn global(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.contents("")
            .into_iter()
            .flat_map(move |contents| contents.all(kind))
    }

    /// The namespaces that exist, as far as we can tell, within the scope or not.
    pub fn namespace_names(&self) -> Vec<String> {
        let listed = self
            .global(Kind::Namespace)
            .map(|namespace| &namespace.name);
        let mut names: Vec<String> = listed
            .chain(self.namespaces.keys())
            .filter(|name| !name.is_empty())
            .map(|name| crate::text::clean(name))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// Whether an object of this kind that is not here does not exist.
    pub fn knows_all(&self, kind: Kind, namespace: &str) -> bool {
        matches!(
            self.status(kind, namespace),
            Some(Status::Live | Status::Stale(..))
        )
    }

    pub fn is_loading(&self, kind: Kind, namespace: &str) -> bool {
        self.status(kind, namespace) == Some(&Status::Loading)
    }

    fn status(&self, kind: Kind, namespace: &str) -> Option<&Status> {
        let feed = |namespace: &str| self.feeds.get(&(kind, namespace.to_owned()));
        feed("").or_else(|| feed(namespace))
    }

    /// Nothing while the look-up is still to come.
    pub fn custom_owner(&self, owner: &Owner) -> Option<&CustomOwner> {
        self.custom_owners.get(owner)
    }

    pub(super) fn pod_count(&self) -> usize {
        self.namespaces
            .values()
            .map(|contents| contents.tables[Kind::Pod as usize].len())
            .sum()
    }

    /// Stores an object, and says whether anything that we keep of it changed.
    pub(super) fn put(&mut self, namespace: Name, mut object: Object) -> bool {
        let table = &mut self.namespaces.entry(namespace).or_default().tables[object.kind as usize];
        if let Some(known) = table.get(&object.name) {
            object.succeed(known);
            if *known == object {
                return false;
            }
        }
        table.insert(object.name.clone(), object);
        true
    }

    pub(super) fn remove(&mut self, kind: Kind, namespace: &str, name: &str) -> bool {
        let Some(contents) = self.namespaces.get_mut(namespace) else {
            return false;
        };
        let removed = contents.tables[kind as usize].remove(name).is_some();
        if contents.tables.iter().all(BTreeMap::is_empty) {
            self.namespaces.remove(namespace);
        }
        removed
    }

    /// Drops the objects of a kind, in one namespace or all, that `keep` does not know by namespace and name.
    pub(super) fn retain(&mut self, kind: Kind, within: &str, keep: impl Fn(&Name, &Name) -> bool) {
        self.namespaces.retain(|namespace, contents| {
            if within.is_empty() || within == &**namespace {
                contents.tables[kind as usize].retain(|name, _| keep(namespace, name));
            }
            !contents.tables.iter().all(BTreeMap::is_empty)
        });
    }
}
