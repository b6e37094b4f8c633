//! Statements or calls take too long.

use super::dependency::Surroundings;
use super::upstream::{self, Upstream};
use super::wording::because;
use crate::diagnose::prelude::*;
use crate::logs::{Catalogue, seconds_in};

cause! {
    id: "slow-calls",
    on: ErrorLine,
    about: "A program reports slow calls or statements that time out. What it calls is examined, down to the database whose own log shows them.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(cx.line.class()? == ErrorClass::Slow && cx.is_serving())?;
    // Waiting for a lock is the better account of a slow statement.
    require(
        cx.log
            .current_errors(cx)
            .iter()
            .all(|it| it.class() != Some(ErrorClass::Lock)),
    )?;
    let (around, message) = (Surroundings::of(cx).await, &cx.line.message);
    let is_database = Catalogue::get().server(message).is_some();
    let took = seconds_in(message)
        .map(|took| format!(", taking {took:.1}s"))
        .unwrap_or_default();
    let slow_in = |server: String| {
        Diagnosis::new(
            Category::Dependency,
            Proof::Likely,
            format!(
                "Statements are slow in {server}{took}: {}.",
                quoted(message)
            ),
        )
        .brief(format!("slow statements{took}"))
        .citing([cx.cite_line()])
        .since(cx.log.onset(cx.line))
        .suspecting([Suspect::Lowered("limits"), Suspect::Input])
        .advising("Look at that statement's plan, and at what it waits for in the database.")
    };
    if is_database && around.is_the_server(cx.line) {
        return Some(slow_in(cx.workload.target.to_string()));
    }
    if is_database && let Some(dependency) = around.server_in(cx.line) {
        return match upstream::trace(cx, &dependency, true).await {
            found @ Upstream::Broken(_) => {
                upstream::calling(cx, &dependency, found, Some(cx.cite_line()))
            }
            _ => Some(dependency.blame(slow_in(dependency.name()))),
        };
    }
    let own = || {
        let found = because(cx, Category::Application, Proof::Plausible, "it is slow")
            .brief(format!("slow{took}"));
        found
            .suspecting([
                Suspect::Lowered("limits.cpu"),
                Suspect::Code,
                Suspect::Input,
            ])
            .advising("Look at what that step waits for.")
    };
    Some(
        upstream::any_broken(cx, &around, "is slow", Some(cx.cite_line()))
            .await
            .unwrap_or_else(own),
    )
}
