//! Who in a cluster still uses what a diff takes away.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;

use crate::cluster::{Cluster, Reader};
use crate::diff::{Level, Report, Risk, Waiver, some_of};
use crate::graph::{Graph, Relation};
use crate::k8s::{References, Target, Workload};
use crate::text;

/// Names the users in each risk that is about a removed Service, object or key. One that the diff leaves alone makes it high.
pub async fn add_users(report: &mut Report, cluster: &Cluster, waivers: &[Waiver]) {
    let reader = cluster.reader().sharing();
    let place = |namespace: &str, resource: &str| {
        let namespace = Some(namespace).filter(|it| !it.is_empty());
        let (kind, name) = resource.split_once('/')?;
        Some(Target::new(
            namespace.unwrap_or(cluster.default_namespace()),
            kind,
            name,
        ))
    };
    let lost = |risk: &Risk| {
        let takes_away = risk.detail.is_removal || !risk.detail.lost_keys.is_empty();
        place(&risk.namespace, &risk.resource).filter(|it| {
            let has_users =
                ["Service", "ConfigMap", "Secret", "ServiceAccount"].contains(&it.kind.as_str());
            takes_away && has_users && cluster.scope().contains(&it.namespace)
        })
    };
    let namespaces: BTreeSet<String> = report
        .risks
        .iter()
        .filter_map(|it| Some(lost(it)?.namespace))
        .collect();
    let graphs: Vec<_> = namespaces
        .iter()
        .map(|it| Graph::read(&reader, it))
        .collect();
    let graphs: HashMap<_, _> = namespaces.iter().zip(join_all(graphs).await).collect();
    let in_diff: BTreeSet<_> = report
        .sections
        .iter()
        .filter_map(|it| place(&it.namespace, &it.resource))
        .collect();

    for risk in &mut report.risks {
        let Some(target) = lost(risk) else { continue };
        let graph = &graphs[&target.namespace];
        let (mut sure, mut maybe) = (BTreeSet::new(), BTreeSet::new());
        for edge in graph
            .edges_to(&target)
            .filter(|it| it.relation != Relation::Owns && !in_diff.contains(&it.from))
        {
            match needs(&reader, &edge.from, &target, &risk.detail.lost_keys).await {
                Some(true) => sure.insert(&edge.from),
                None => maybe.insert(&edge.from),
                Some(false) => false,
            };
        }
        let listed = |users: BTreeSet<&Target>| some_of(&Vec::from_iter(users));
        let said = if !sure.is_empty() {
            risk.level = Level::High;
            format!(
                "it is still used by {}, which this diff does not change",
                listed(sure)
            )
        } else if !maybe.is_empty() {
            format!(
                "all its keys are read by {}, which this diff does not change",
                listed(maybe)
            )
        } else if let Some((what, error)) = graph.unread.first() {
            format!("its users are not known, since {what} could not be read: {error}")
        } else {
            "no spec in its namespace outside this diff names it".to_owned()
        };
        risk.description += &text::clean(&format!(" In {}, {said}.", cluster.context()));
    }
    report.settle(waivers);
}

/// Whether `user` needs one of `keys`, or with no keys the object. `None` if it takes whatever keys there are.
async fn needs(reader: &Reader, user: &Target, object: &Target, keys: &[String]) -> Option<bool> {
    if keys.is_empty() {
        return Some(true);
    }
    let found = reader
        .get(&user.api_kind(), &user.namespace, &user.name)
        .await;
    let workload = Workload::new(found.ok()?);
    let references = References::of(workload.pod_spec()?);
    let mounts = references
        .mounts
        .iter()
        .filter(|it| it.kind == object.kind && *it.name == object.name);
    let used: Vec<_> = mounts.map(|it| it.key.as_deref()).collect();
    let names_one = keys.iter().any(|key| used.contains(&Some(key)));
    (names_one || !used.contains(&None)).then_some(names_one)
}
