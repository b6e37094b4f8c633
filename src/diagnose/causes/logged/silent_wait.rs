//! A program waits or fails without a word for error, while something that it is set to call is down.

use super::dependency::Surroundings;
use super::upstream::{self, Upstream};
use crate::diagnose::prelude::*;

cause! {
    id: "silent-wait",
    on: Container,
    about: "A program waits, or exits without naming an error, while a Service that it is set to call is absent, down or blocked.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.container.has_run())?;
    let log = cx.log().await;
    let speaks_of_waiting = pattern!(
        r"(?i-u)wait|retry|connect|not (?:yet )?(?:ready|up|available)|unavailable|upstream|backend|depend"
    );
    let last = log.decisive().cloned().or_else(|| log.last_words());
    require(last.as_ref().and_then(ErrorLine::class).is_none())?;
    let waits = last
        .filter(|last| last.weight != Weight::Crash && speaks_of_waiting.is_match(&last.message));
    require(
        waits.is_some()
            || log.decisive().is_none()
                && cx.exit_code().is_none_or(|code| (1..=128).contains(&code)),
    )?;

    let around = Surroundings::of(cx).await;
    let named = waits.iter().flat_map(|last| around.named_in(last));
    let all: Vec<_> = named.chain(around.configured()).take(3).collect();
    let is_waiting = waits.is_some() || cx.container.role == Role::Init;
    for dependency in &all {
        let upstream = upstream::trace(cx, dependency, false).await;
        let proof = match upstream {
            // Many a program runs well enough beside a dependency that fails, so its silence proves little.
            Upstream::Broken(_) if !is_waiting => Proof::Plausible,
            Upstream::Broken(_) | Upstream::Wrong(_) if is_waiting => Proof::Likely,
            _ => continue,
        };
        let found = upstream::calling(
            cx,
            dependency,
            upstream,
            waits.as_ref().map(|last| log.quote(last)),
        )?;
        let found = found.adding(waits.map(|last| format!("It logs {}.", quoted(&last.message))));
        return Some(Diagnosis { proof, ..found });
    }
    None
}
