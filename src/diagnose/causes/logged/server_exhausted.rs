//! A server is out of connections, memory or requests to give. That is not the fault of the client that it refuses.

use super::dependency::{Surroundings, site_of};
use super::neighbour;
use super::wording::{because, class_of, explained_by};
use crate::diagnose::prelude::*;

cause! {
    id: "server-exhausted",
    on: ErrorLine,
    about: "A database, cache or proxy refuses work because its connections, its memory or its rate limit are used up. A caller that is new, or that makes most of the requests, is named, and stopping it is proposed where that frees what it took.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let class = class_of(cx)?;
    let (state, taken, advice) = match class {
        ErrorClass::Connections => (
            "is out of connections",
            "the connections",
            "Close idle connections, or raise its limit on them.",
        ),
        ErrorClass::RateLimit => (
            "is at its rate limit, and turns requests away",
            "the rate limit",
            "Raise the limit, or slow its callers.",
        ),
        ErrorClass::StoreFull => (
            "is out of memory or space, and refuses writes",
            "the room",
            "Delete data from it, let it evict, or raise its limit.",
        ),
        _ => return None,
    };
    let around = Surroundings::of(cx).await;
    let is_own = around.is_the_server(cx.line)
        && (class != ErrorClass::RateLimit
            || cx.log.request_lines().any(|line| line.contains("429")));
    let dependency = around.server_in(cx.line).filter(|_| !is_own);
    let server = match &dependency {
        _ if is_own => cx.workload.target,
        Some(dependency) if let Some(server) = dependency.backend() => server,
        _ => {
            let name = dependency.map_or("a server that it calls".to_owned(), |it| it.name());
            let found = because(
                cx,
                Category::Dependency,
                Proof::Likely,
                &format!("{name} {state}"),
            );
            return Some(
                found
                    .brief(format!("a dependency {state}"))
                    .advising(advice),
            );
        }
    };
    if !is_own && let found @ Some(_) = explained_by(cx, server).await {
        return found;
    }
    let victim = (!is_own).then(|| format!("So {} {}.", cx.workload.target, cx.symptom()));
    let found = Diagnosis::new(
        Category::ResourceLimit,
        Proof::Strong,
        format!("{server} {state}: {}.", quoted(&cx.line.message)),
    )
    .brief(format!("{} {state}", server.name))
    .citing([cx.cite_line()])
    .since(cx.log.onset(cx.line))
    .suspecting([Suspect::Input, Suspect::Field(".command")])
    .advising(advice);
    let found = match &dependency {
        Some(dependency) => dependency.blame(found),
        None => Diagnosis {
            site: site_of(server),
            ..found
        },
    };
    let found = match neighbour::of(cx, &around, server).await {
        // What it has stored stays when it is stopped.
        Some(neighbour) if class == ErrorClass::StoreFull => found
            .adding(Some(neighbour.reason))
            .citing(neighbour.evidence),
        Some(neighbour) => {
            let brief = format!("takes {taken} of {}", server.name);
            let root = neighbour.target.clone();
            neighbour
                .blamed(found, taken)
                .brief(brief)
                .through(server.clone())
                .rooted_at(root)
        }
        None => found,
    };
    Some(found.adding(victim))
}
