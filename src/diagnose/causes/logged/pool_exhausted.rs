//! A Ready process has used up its own pool, or says that it hangs.

use super::dependency::Surroundings;
use super::upstream;
use super::wording::because;
use crate::diagnose::prelude::*;

cause! {
    id: "pool-exhausted",
    on: ErrorLine,
    about: "A Ready process has no connection or worker left in its own pool, or says that it hangs. What it calls is examined first; if that is well and the process once worked, a new pod is proposed.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let (why, brief) = match cx.line.class().filter(|_| cx.is_serving())? {
        ErrorClass::Pool => (
            "its own pool of connections or workers is exhausted",
            "its pool is exhausted",
        ),
        ErrorClass::Hung => ("it hangs, or has exhausted a pool", "hangs"),
        _ => return None,
    };
    let around = Surroundings::of(cx).await;
    if let Some(found) =
        upstream::any_broken(cx, &around, "has exhausted its pool", Some(cx.cite_line())).await
    {
        return Some(found);
    }
    let reason = "The process worked until then, what it calls is well, and a new one starts with an empty pool. It may fill again.";
    let has_worked = cx.log.has_worked_before(cx, cx.line).await;
    Some(
        because(cx, Category::Application, Proof::Likely, why)
            .brief(brief)
            .since(cx.log.onset(cx.line))
            .suspecting([Suspect::Code, Suspect::Input])
            .advising("Find what takes from the pool and does not give back, or enlarge it.")
            .curing(
                has_worked
                    .then(|| cx.replacement(reason.to_owned()))
                    .flatten(),
            ),
    )
}
