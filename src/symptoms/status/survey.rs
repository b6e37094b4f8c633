//! One namespace at one moment, with the look-ups that several checks share.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use super::fault::Moment;
use super::owners::{self, Top};
use super::usage::Usage;
use crate::cluster::Cache;
use crate::cluster::cache::{Contents, Detail, Kind, Object, Pod, Service, Warning};

pub struct Survey<'a> {
    pub cache: &'a Cache,
    pub namespace: &'a str,
    pub contents: &'a Contents,
    pub moment: Moment,
    pub usage: &'a Usage<'a>,
    // A healthy namespace needs neither index, so each is built on first use.
    warnings: OnceCell<HashMap<&'a str, Vec<&'a Warning>>>,
    pods: OnceCell<BTreeMap<Top<'a>, Vec<(&'a Object, &'a Pod)>>>,
}

impl<'a> Survey<'a> {
    pub fn new(
        cache: &'a Cache,
        namespace: &'a str,
        contents: &'a Contents,
        moment: Moment,
        usage: &'a Usage<'a>,
    ) -> Self {
        Self {
            cache,
            namespace,
            contents,
            moment,
            usage,
            warnings: OnceCell::new(),
            pods: OnceCell::new(),
        }
    }

    /// Whether an object of this kind that is not here does not exist.
    pub fn knows_all(&self, kind: Kind) -> bool {
        self.cache.knows_all(kind, self.namespace)
    }

    pub fn is_loading(&self, kind: Kind) -> bool {
        self.cache.is_loading(kind, self.namespace)
    }

    pub fn top(&self, object: &'a Object) -> Option<Top<'a>> {
        owners::top(self.cache, self.namespace, object)
    }

    /// The Namespace object, if it is being deleted.
    pub fn deleted_namespace(&self) -> Option<&'a Object> {
        self.cache
            .get(Kind::Namespace, "", self.namespace)
            .filter(|namespace| namespace.deleted.is_some())
    }

    pub fn services(&self) -> impl Iterator<Item = (&'a Object, &'a Service)> + use<'a> {
        self.contents
            .all(Kind::Service)
            .filter_map(|object| Some((object, object.service()?)))
    }

    pub fn all_warnings(&self) -> impl Iterator<Item = &'a Warning> + use<'a> {
        self.contents
            .all(Kind::Event)
            .filter_map(|event| match &event.detail {
                Detail::Warning(warning) => Some(&**warning),
                _ => None,
            })
    }

    /// The warnings about this very object, not about an earlier one of the same name.
    pub fn warnings(&self, object: &Object) -> Vec<&'a Warning> {
        let by_name = self.warnings.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            self.all_warnings().for_each(|warning| {
                by_name
                    .entry(&*warning.about_name)
                    .or_default()
                    .push(warning)
            });
            by_name
        });
        by_name
            .get(&*object.name)
            .into_iter()
            .flatten()
            .copied()
            .filter(|warning| warning.is_about(object))
            .collect()
    }

    pub fn latest_warning(&self, object: &Object, reasons: &[&str]) -> Option<&'a Warning> {
        Warning::latest(&self.warnings(object), reasons)
    }

    pub fn pods_under(&self, top: Top<'a>) -> &[(&'a Object, &'a Pod)] {
        let by_top = self.pods.get_or_init(|| {
            let mut by_top: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (object, pod) in self.contents.pods() {
                if let Some(top) = self.top(object) {
                    by_top.entry(top).or_default().push((object, pod));
                }
            }
            by_top
        });
        by_top.get(&top).map_or(&[], Vec::as_slice)
    }

    /// Whether its pods are of more than one template.
    pub fn is_rolling_out(&self, top: Top<'a>) -> bool {
        let mut owners = self
            .pods_under(top)
            .iter()
            .filter(|(_, pod)| !pod.is_finished())
            .map(|(object, _)| &object.owner);
        owners
            .next()
            .is_some_and(|first| owners.any(|owner| owner != first))
    }

    /// For each top controller, the replicas that it wants and how many of those are not ready.
    pub fn sizes(&self) -> BTreeMap<Top<'a>, (u32, u32)> {
        let mut sizes: BTreeMap<_, (u32, u32)> = BTreeMap::new();
        for (object, workload) in self
            .contents
            .workloads()
            .filter(|(object, _)| keeps_replicas(object))
        {
            if let Some(top) = self.top(object) {
                let (desired, short) = sizes.entry(top).or_default();
                *desired = desired.saturating_add(workload.desired);
                *short = short.saturating_add(workload.desired.saturating_sub(workload.ready));
            }
        }
        sizes
    }
}

/// Whether it keeps a number of pods running in its own right, unlike a Job or a Deployment's ReplicaSet.
pub fn keeps_replicas(object: &Object) -> bool {
    match object.kind {
        Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet => true,
        Kind::ReplicaSet => !object.is_owned_by(Kind::Deployment),
        _ => false,
    }
}
