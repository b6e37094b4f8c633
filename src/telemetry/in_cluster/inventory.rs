//! What runs in a namespace and where, so that series can be given to their objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::cluster::{Error, Reader, Selector};
use crate::k8s::apps::ReplicaSet;
use crate::k8s::core::{Node, Pod, Service};
use crate::k8s::{self, Meta, Target};
use crate::telemetry::Names;
use crate::telemetry::measures::workload_of;

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    pub names: Names,
    /// The nodes that each workload's pods run on.
    pub placement: BTreeMap<Target, BTreeSet<String>>,
}

impl Inventory {
    /// Of a namespace's workloads, or of the nodes for an empty one.
    pub async fn read(reader: &Reader, namespace: &str) -> Result<Self, Error> {
        let all = Selector::default();
        if namespace.is_empty() {
            return Ok(Self::of_nodes(&reader.list_as::<Node>(None, &all).await?));
        }
        let (pods, revisions, services) = tokio::try_join!(
            reader.list_as::<Pod>(Some(namespace), &all),
            reader.list_as::<ReplicaSet>(Some(namespace), &all),
            reader.list_as::<Service>(Some(namespace), &all),
        )?;
        Ok(Self::of_workloads(&pods, &revisions, &services))
    }

    fn of_nodes(nodes: &[Node]) -> Self {
        let mut inventory = Self::default();
        for node in nodes {
            let addresses = node
                .status
                .iter()
                .flat_map(|status| k8s::items(&status.addresses));
            for name in addresses
                .map(|one| one.address.as_str())
                .chain([node.name()])
            {
                inventory.names.nodes.insert(name.to_owned(), node.target());
            }
        }
        inventory
    }

    fn of_workloads(pods: &[Pod], revisions: &[ReplicaSet], services: &[Service]) -> Self {
        let owner = |of: &dyn Meta| Some(of.controller()?.target(of.namespace()));
        let above: HashMap<Target, Target> = revisions
            .iter()
            .filter_map(|revision| Some((revision.target(), owner(revision)?)))
            .collect();
        let mut inventory = Self::default();
        let mut by_label = HashMap::<_, Vec<_>>::new();
        for pod in pods {
            let direct = owner(pod).unwrap_or_else(|| pod.target());
            let top = above.get(&direct).cloned().unwrap_or(direct);
            if top.kind == "Job" {
                continue;
            }
            for name in [workload_of(pod.name()), &top.name] {
                inventory
                    .names
                    .workloads
                    .insert(name.to_owned(), top.clone());
            }
            for label in pod.labels() {
                by_label.entry(label).or_default().push((pod, top.clone()));
            }
            let node = pod.spec.as_ref().and_then(|spec| spec.node_name.clone());
            inventory.placement.entry(top).or_default().extend(node);
        }
        let behind = |service: &Service| {
            let selector = service.spec.as_ref()?.selector.as_ref()?;
            let mut pods = by_label.get(&selector.first_key_value()?)?.iter();
            let selects = |pod: &Pod| {
                selector
                    .iter()
                    .all(|(key, value)| pod.label(key) == Some(value))
            };
            let (_, top) = pods.find(|(pod, _)| selects(pod))?;
            Some((service.name().to_owned(), top.clone()))
        };
        inventory.names.services = services.iter().filter_map(behind).collect();
        inventory
    }
}
