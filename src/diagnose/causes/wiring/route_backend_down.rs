use std::collections::BTreeSet;

use futures::future::join_all;

use super::routes;
use crate::diagnose::prelude::*;

cause! {
    id: "route-backend-down",
    on: Object,
    about: "An Ingress or a route leads to a Service that carries no traffic, which is then examined.",
}

const MOST_BACKENDS: usize = 5;

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let services: BTreeSet<Target> = routes::backends(cx)
        .into_iter()
        .map(|backend| backend.service)
        .collect();
    let follows: Vec<_> = services
        .iter()
        .take(MOST_BACKENDS)
        .map(|service| cx.inquiry.follow(service))
        .collect();
    let why = join_all(follows).await.into_iter().flatten().next()?;
    let hypothesis = format!("{} has a backend that is down.", cx.target);
    // Its own status says more, where that is what was seen.
    let is_itself_broken = cx
        .inquiry
        .is_reported(&[IncidentKind::IngressBroken, IncidentKind::ResourceUnhealthy]);
    Some(
        Diagnosis::new(
            Category::Dependency,
            if is_itself_broken {
                Proof::Plausible
            } else {
                Proof::Strong
            },
            hypothesis,
        )
        .because(why),
    )
}
