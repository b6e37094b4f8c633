//! One pod can reach none of several Services that are well, so the fault is where it runs.

use futures::future::join_all;

use super::dependency::Surroundings;
use super::network_policy;
use crate::diagnose::prelude::*;
use crate::k8s::health;
use crate::tools::GetService;

cause! {
    id: "node-routing",
    on: ReadyContainer,
    about: "A pod cannot connect to several Services that have Ready pods, one of them by its cluster IP, and no NetworkPolicy is in the way. That points at kube-proxy on its node.",
}

const MOST_SERVICES: usize = 4;

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let log = cx.log().await;
    require(!log.failures().is_empty())?;
    let fails_to_connect = pattern!(r"(?i-u)dial|connect(?:ing| to|\(| ?time)|ETIMEDOUT|no route");
    let mut errors = log.all_current_errors();
    errors.retain(|it| {
        it.class().is_some_and(ErrorClass::is_network) && fails_to_connect.is_match(&it.message)
    });
    // A refusal comes from a port, and a failed look-up alone from DNS.
    require(
        errors.len() >= 2
            && errors
                .iter()
                .any(|it| it.class() == Some(ErrorClass::Timeout)),
    )?;
    let around = Surroundings::of(cx).await;
    let mut failed: Vec<_> = errors
        .iter()
        .filter_map(|line| {
            Some((
                line,
                around
                    .named_in(line)
                    .into_iter()
                    .find(|it| it.service.is_some())?,
            ))
        })
        .collect();
    failed.sort_by_key(|(_, dependency)| dependency.service.clone());
    failed.dedup_by_key(|(_, dependency)| dependency.service.clone());
    failed.truncate(MOST_SERVICES);
    require(failed.len() >= 2)?;
    let reads = failed.iter().flat_map(|(_, it)| &it.service);
    let services = join_all(
        reads
            .map(|it| cx.inquiry.ask(GetService::new(&it.namespace, &it.name)))
            .collect::<Vec<_>>(),
    )
    .await;
    for ((_, dependency), service) in failed.iter().zip(&services) {
        let pods = service.value()?.pods.as_ref()?;
        require(
            pods.iter()
                .any(|pod| health::of_pod(pod, &[], cx.inquiry.moment()).is_healthy()),
        )?;
        require(
            network_policy::between(cx, &dependency.address, service)
                .await
                .is_none(),
        )?;
    }
    let node = Target::new("", "Node", cx.pod.node());
    let names = listed(failed.iter().map(|(_, it)| &it.address.host));
    let hypothesis = format!(
        "{} cannot connect to the Services {names}, though each has Ready pods. Services are not being routed on {node}, which is kube-proxy's work.",
        cx.who()
    );
    Some(
        Diagnosis::new(Category::Infrastructure, Proof::Plausible, hypothesis)
            .brief("Services are not routed: kube-proxy?")
            .citing(failed.iter().map(|(line, _)| log.quote(line)))
            .citing(services.iter().take(2).map(|it| it.cite(Field::Status)))
            .rooted_at(node)
            .advising("Check kube-proxy, or the network plugin that replaces it, on that node."),
    )
}
