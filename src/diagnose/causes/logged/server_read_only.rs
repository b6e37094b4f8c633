//! A database or a cache takes no writes.

use super::dependency::Surroundings;
use super::rejected_call::has_own_change;
use super::wording::{because, class_of};
use crate::diagnose::prelude::*;

cause! {
    id: "server-read-only",
    on: ErrorLine,
    about: "A database or cache refuses writes because it is read-only, or is a replica. Its clients are one incident.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::StoreReadOnly)?;
    let around = Surroundings::of(cx).await;
    let is_own = around.is_the_server(cx.line);
    let dependency = around.server_in(cx.line).filter(|_| !is_own);
    let server = match &dependency {
        Some(dependency) => dependency.name(),
        None if is_own => cx.workload.target.to_string(),
        None => "its database".to_owned(),
    };
    let readdressed = dependency
        .as_ref()
        .map(|it| Suspect::Readdressed(it.address.host.clone()));
    if has_own_change(cx, readdressed.clone()).await {
        let found = because(
            cx,
            Category::Config,
            Proof::Strong,
            &format!("it now writes to {server}, which is read-only"),
        );
        return Some(
            found
                .brief("writes to a read-only replica")
                .suspecting(readdressed)
                .advising("Point it at the primary."),
        );
    }
    let found = match &dependency {
        None if !is_own => because(
            cx,
            Category::Dependency,
            Proof::Likely,
            "its database is read-only",
        ),
        _ => Diagnosis::new(
            Category::Dependency,
            Proof::Strong,
            format!(
                "{server} is read-only, and refuses writes: {}.",
                quoted(&cx.line.message)
            ),
        )
        .adding((!is_own).then(|| format!("So {} {}.", cx.workload.target, cx.symptom())))
        .citing([cx.cite_line()])
        .suspecting([Suspect::Input, Suspect::Field(".command")]),
    };
    let found = found
        .brief("read-only, and refuses writes")
        .since(cx.log.onset(cx.line))
        .advising("Make it writable again, or send writes to the primary if it has failed over.");
    Some(match dependency {
        Some(dependency) => dependency.blame(found),
        None => found,
    })
}
