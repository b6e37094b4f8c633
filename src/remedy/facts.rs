//! What policy must know of the world around a step. All of it can be asked for before the target has been read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use super::{Remedy, events, unread};
use crate::actions::{PROTECTED_LABEL, Right, StepRecord};
use crate::cluster::{Reader, Selector};
use crate::k8s::core::{Namespace, Node};
use crate::k8s::{Conditions, Meta};
use crate::policy::{Nodes, Permission, Sighting};

/// A storm of proposals lists the nodes once. A keystroke always lists them afresh.
const NODES_LIFETIME: Duration = Duration::from_secs(15);

pub struct Surroundings {
    pub is_namespace_protected: Result<bool, String>,
    pub budgets: Result<Arc<Vec<PodDisruptionBudget>>, String>,
    pub sightings: Result<Vec<Sighting>, String>,
}

pub async fn surroundings(reader: &Reader, step: &StepRecord) -> Surroundings {
    let namespace = step.target.namespace.as_str();
    let protection = async {
        if namespace.is_empty() {
            return Ok(false);
        }
        match reader.get_as::<Namespace>("", namespace).await {
            Ok(namespace) => Ok(namespace.label(PROTECTED_LABEL).is_some()),
            Err(error) if error.is_not_found() => Ok(false),
            Err(error) => Err(unread(error)),
        }
    };
    let budgets = async {
        if namespace.is_empty() || !step.change.act().reads(&step.target).pods {
            return Ok(Arc::default());
        }
        reader
            .list_as(Some(namespace), &Selector::default())
            .await
            .map_err(unread)
    };
    let (is_namespace_protected, budgets, sightings) =
        tokio::join!(protection, budgets, events::sightings(reader, step));
    Surroundings {
        is_namespace_protected,
        budgets,
        sightings,
    }
}

pub async fn nodes(remedy: &Remedy, reader: &Reader, may_remember: bool) -> Result<Nodes, String> {
    let remembered = *remedy.memory.nodes.lock();
    if let Some((_, nodes)) =
        remembered.filter(|(at, _)| may_remember && at.elapsed() < NODES_LIFETIME)
    {
        return Ok(nodes);
    }
    let listed = reader
        .list_as::<Node>(None, &Selector::default())
        .await
        .map_err(unread)?;
    let count = |test: fn(&Node) -> bool| listed.iter().map(|node| u32::from(test(node))).sum();
    let nodes = Nodes {
        total: count(|_| true),
        not_ready: count(|node| !node.holds("Ready")),
    };
    *remedy.memory.nodes.lock() = Some((Instant::now(), nodes));
    Ok(nodes)
}

/// Asks the server, which is a POST.
pub async fn permission(remedy: &Remedy, right: Option<&Right>) -> Permission {
    let Some(Right {
        verb,
        object,
        subresource,
    }) = right
    else {
        return Permission::Granted;
    };
    let asked = async {
        let resource = remedy.cluster.reader().resource(&object.api_kind()).await?;
        let [namespace, name] = [&object.namespace, &object.name]
            .map(|it| Some(it.as_str()).filter(|it| !it.is_empty()));
        let namespace = namespace.filter(|_| resource.namespaced);
        let granted = remedy.cluster.can_i(
            verb,
            resource.group(),
            &resource.plural,
            subresource,
            namespace,
            name,
        );
        let right = format!("{verb} {}/{subresource}", resource.plural);
        Ok(match granted.await? {
            true => Permission::Granted,
            false => Permission::Lacking(right.trim_end_matches('/').to_owned()),
        })
    };
    asked
        .await
        .unwrap_or_else(|error| Permission::Unknown(unread(error)))
}
