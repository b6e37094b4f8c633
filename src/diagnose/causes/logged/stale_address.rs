//! The process still calls an address that its ConfigMap no longer holds.

use super::dependency::{Dependency, Surroundings};
use super::wording::because;
use crate::diagnose::prelude::*;

cause! {
    id: "stale-address",
    on: ErrorLine,
    about: "A running process fails on an address that none of its settings holds any more, while its ConfigMap names another host or port that is served. A restart makes it read that.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(cx.line.class()?.is_network())?;
    let around = Surroundings::of(cx).await;
    let (old, new) = find(cx, &around)?;
    let place = new.call.as_ref()?.place();
    let why = format!(
        "it still calls {}, as when it started, though {place} now says {}",
        old.address, new.address
    );
    let reason = format!(
        "The process read its settings when it started. New pods read {}, which is served.",
        new.address
    );
    Some(
        because(cx, Category::Config, Proof::Strong, &why)
            .brief(format!("still calls {}", old.address))
            .citing([new
                .backend()
                .and_then(|server| around.cite_call(cx.workload.target, server))])
            .advising("Restart it, so that it reads its ConfigMap again.")
            .curing(super::wording::restart(cx, &reason))
            .stale(),
    )
}

/// The address in the error, and the one that has taken its place: the same host, or the same port.
pub fn find(cx: &ErrorContext<'_>, around: &Surroundings<'_>) -> Option<(Dependency, Dependency)> {
    require(cx.is_serving() || cx.stopped_working())?;
    let old = around.in_line(&cx.line.message).into_iter().next()?;
    let mut set = around.configured();
    let is_set = |it: &Dependency| {
        let ports = it.address.port.zip(old.address.port);
        (it.address.host == old.address.host || it.service.is_some() && it.service == old.service)
            && ports.is_none_or(|(new, old)| new == old)
    };
    require(
        old.service.is_some() && !set.iter().any(is_set) && around.relayed_from(&old).is_none(),
    )?;
    let (graph, is_alone) = (around.graph(), set.len() == 1);
    set.retain(|it| {
        let ports = it
            .service
            .as_ref()
            .and_then(|service| graph.ports(service))
            .unwrap_or_default();
        it.call
            .as_ref()
            .is_some_and(|call| call.config_map.is_some())
            && (it.service == old.service
                || it.address.port == old.address.port && old.address.port.is_some()
                || is_alone && old.address.port.is_none())
            && it
                .address
                .port
                .is_none_or(|port| ports.contains(&port.into()))
            && it
                .backends
                .iter()
                .any(|server| graph.workload(server).is_some_and(|it| it.is_running))
    });
    let [new] = <[Dependency; 1]>::try_from(set).ok()?;
    Some((old, new))
}
