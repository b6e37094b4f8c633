//! What detection needs to know about a cluster, and no more. Its text is raw: clean it before showing it.

pub mod owners;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use strum::EnumCount;

use super::{Error, Scope};
use crate::k8s::Target;
pub use crate::k8s::slim::*;

pub(super) const DISCOVERY: &str = "custom kinds";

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
    /// By kind and name.
    custom: BTreeMap<(Name, Name), Custom>,
}

impl Contents {
    pub fn get(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.tables[kind as usize].get(name)
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.tables[kind as usize].values()
    }

    /// The custom resources that show signs of a fault, are runs, or are routes.
    pub fn custom(&self) -> impl Iterator<Item = &Custom> {
        self.custom.values()
    }

    fn is_empty(&self) -> bool {
        self.custom.is_empty() && self.tables.iter().all(BTreeMap::is_empty)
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
    /// The same for other kinds, each with its group. [`DISCOVERY`] stands for finding the custom ones.
    pub(super) other_feeds: BTreeMap<(String, String), Status>,
    pub(super) custom_owners: HashMap<Arc<Owner>, CustomOwner>,
    pub(super) pool: Pool,
}

impl Cache {
    pub(super) fn new(scope: Scope) -> Self {
        Self {
            scope,
            namespaces: BTreeMap::new(),
            feeds: BTreeMap::new(),
            other_feeds: BTreeMap::new(),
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

    /// Whether what is here of this kind is how it stands now.
    pub fn is_current(&self, kind: Kind, namespace: &str) -> bool {
        self.status(kind, namespace) == Some(&Status::Live)
    }

    pub fn is_forbidden(&self, kind: Kind, namespace: &str) -> bool {
        matches!(self.status(kind, namespace), Some(Status::Unread(error)) if error.is_forbidden())
    }

    /// [`Cache::is_current`] for a target's custom kind. A kind that the server no longer has, has no objects.
    pub fn is_custom_current(&self, target: &Target) -> bool {
        let fits = |(kind, namespace): &(String, String)| {
            (kind == DISCOVERY || Target::new("", kind, "").kind == target.kind)
                && (namespace.is_empty() || *namespace == target.namespace)
        };
        let mut feeds = self
            .other_feeds
            .iter()
            .filter(|(key, _)| fits(key))
            .peekable();
        feeds.peek().is_some() && feeds.all(|(_, status)| *status == Status::Live)
    }

    /// The top controller above an object, or the object itself. Nothing while a link is still loading.
    pub fn top(&self, namespace: &str, object: &Object) -> Option<Target> {
        owners::top(self, namespace, object).map(|top| top.target(namespace))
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
    pub(super) fn put(&mut self, namespace: Name, mut object: Object, now: Seconds) -> bool {
        let table = &mut self.namespaces.entry(namespace).or_default().tables[object.kind as usize];
        if let Some(known) = table.get(&object.name) {
            object.succeed(known, now);
            if *known == object {
                return false;
            }
        }
        table.insert(object.name.clone(), object);
        true
    }

    /// Like [`Cache::put`]. Nothing stands for a resource that is gone, or needs no record.
    pub(super) fn put_custom(
        &mut self,
        namespace: Name,
        key: (Name, Name),
        resource: Option<Custom>,
    ) -> bool {
        let Some(mut resource) = resource else {
            let contents = self.namespaces.get_mut(&namespace);
            return contents.is_some_and(|contents| contents.custom.remove(&key).is_some());
        };
        let table = &mut self.namespaces.entry(namespace).or_default().custom;
        if let Some(known) = table.get(&key) {
            resource.succeed(known);
            if *known == resource {
                return false;
            }
        }
        table.insert(key, resource);
        true
    }

    /// Like [`Cache::retain`].
    pub(super) fn retain_custom(
        &mut self,
        kind: &str,
        within: &str,
        keep: impl Fn(&Name, &Name) -> bool,
    ) {
        self.namespaces.retain(|namespace, contents| {
            if within.is_empty() || within == &**namespace {
                contents
                    .custom
                    .retain(|(own, name), _| &**own != kind || keep(namespace, name));
            }
            !contents.is_empty()
        });
    }

    pub(super) fn remove(&mut self, kind: Kind, namespace: &str, name: &str) -> bool {
        let Some(contents) = self.namespaces.get_mut(namespace) else {
            return false;
        };
        let removed = contents.tables[kind as usize].remove(name).is_some();
        if contents.is_empty() {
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
            !contents.is_empty()
        });
    }
}
