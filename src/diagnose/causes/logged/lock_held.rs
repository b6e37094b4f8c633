//! Statements wait for a lock that another session holds.

use super::dependency::Surroundings;
use super::neighbour;
use super::wording::{because, explained_by};
use crate::diagnose::prelude::*;

cause! {
    id: "lock-held",
    on: ErrorLine,
    about: "Statements wait for a lock in a database. A caller that began just before is named as its holder, and stopping it is proposed. No new pod or rollback frees such a lock.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(cx.line.class()? == ErrorClass::Lock)?;
    let around = Surroundings::of(cx).await;
    let is_own = around.is_the_server(cx.line)
        && crate::logs::Catalogue::get()
            .server(&cx.line.message)
            .is_some();
    let dependency = around.server_in(cx.line).filter(|_| !is_own);
    let advice = "Find the session that holds the lock, and end it or release the lock. Any new pod would wait for it too.";
    let server = match &dependency {
        _ if is_own => cx.workload.target,
        // A migration's lock is a row in a table, and belongs to this program alone.
        Some(dependency)
            if cx.is_serving()
                && let Some(server) = dependency.backend() =>
        {
            server
        }
        _ => {
            let found = because(
                cx,
                Category::Dependency,
                Proof::Strong,
                "a lock in its database is held by another",
            );
            return Some(
                found
                    .brief("waits for a lock in its database")
                    .advising(advice),
            );
        }
    };
    if !is_own && let found @ Some(_) = explained_by(cx, server).await {
        return found;
    }
    let hypothesis = format!(
        "Statements in {server} wait for a lock that another session holds: {}.",
        quoted(&cx.line.message)
    );
    let found = Diagnosis::new(Category::Dependency, Proof::Strong, hypothesis)
        .brief("statements wait for a lock")
        .citing([cx.cite_line()])
        .since(cx.log.onset(cx.line))
        .advising(advice);
    let found = match &dependency {
        Some(dependency) => dependency.blame(found),
        None => found,
    };
    let found = match neighbour::of(cx, &around, server).await {
        Some(neighbour) => {
            let root = neighbour.target.clone();
            let found = neighbour
                .blamed(found, "the lock")
                .brief(format!("holds a lock in {}", server.name));
            found.through(server.clone()).rooted_at(root)
        }
        None => found,
    };
    Some(found.adding((!is_own).then(|| format!("So {} {}.", cx.workload.target, cx.symptom()))))
}
