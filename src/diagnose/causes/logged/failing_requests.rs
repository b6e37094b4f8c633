//! An access log shows requests that fail or have become slow.

use super::dependency::{Dependency, Surroundings};
use super::upstream::{self, Upstream};
use crate::diagnose::prelude::*;
use crate::symptoms::logs::{Failure, What};

cause! {
    id: "failing-requests",
    on: ReadyContainer,
    about: "A client's log shows whom its failed or slow requests went to, and that workload is examined. A server that logs no error beside them has its dependencies examined.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let log = cx.log().await;
    let (failure, status, host) =
        log.failures()
            .into_iter()
            .find_map(|failure| match failure.what {
                What::Requests { status, host } => Some((failure, status, host)),
                What::Slow { host, .. } => Some((failure, 200, host)),
                What::Error(_) => None,
            })?;
    let (said, around) = (log.quote_at(failure.line), Surroundings::of(cx).await);
    let called = host
        .map(|host| around.at(host))
        .filter(|it| !it.backends.contains(cx.workload.target));
    let found = match called {
        Some(dependency) => sent_to(cx, &failure, status, &dependency, said).await,
        None => {
            require(
                !log.current_errors(cx)
                    .iter()
                    .any(|it| it.class().is_some() || it.weight >= Weight::Error),
            )?;
            let effect = format!("is failing: {}", failure.describe());
            match upstream::any_broken(cx, &around, &effect, Some(said.clone())).await {
                Some(found) => found,
                None => without_a_word(cx, &failure, status).citing([said]),
            }
        }
    };
    Some(found.since(failure.onset))
}

async fn sent_to(
    cx: &ContainerContext<'_>,
    failure: &Failure<'_>,
    status: u16,
    dependency: &Dependency,
    said: Evidence,
) -> Diagnosis {
    let (caller, what) = (cx.workload.target, failure.describe());
    let upstream = upstream::trace(cx, dependency, status != 0).await;
    let is_inside = matches!(upstream, Upstream::Serving(_));
    if let Some(found) = upstream::calling(cx, dependency, upstream, Some(said.clone())) {
        return found;
    }
    let server = dependency.name();
    if !is_inside {
        return Diagnosis::new(
            Category::Dependency,
            Proof::Plausible,
            format!(
                "{caller} is failing on {server}, which is outside the cluster's Services: {what}."
            ),
        )
        .brief(what)
        .citing([said])
        .suspecting([Suspect::Readdressed(dependency.address.host.clone())])
        .advising(format!("Check {server} and the way to it."));
    }
    let hypothesis = format!(
        "{server} is Ready and does not serve {caller}, and its own log does not say why: {what}."
    );
    let found = Diagnosis::new(Category::Application, Proof::Plausible, hypothesis)
        .brief(what)
        .citing([said])
        .advising(format!("Look at {server}, and at what it waits for."));
    // Without an answer, the caller's own errors say more about what happened.
    let found = super::silent_server::blame(cx, dependency, found).await;
    let is_open = status == 0 && found.proof == Proof::Plausible;
    found.descriptive_if(is_open)
}

fn without_a_word(cx: &ContainerContext<'_>, failure: &Failure<'_>, status: u16) -> Diagnosis {
    let (category, meaning) = match status {
        429 => (Category::ResourceLimit, "its rate limit turns them away"),
        401 | 403 => (
            Category::Config,
            "it now refuses the credentials of requests that it used to serve",
        ),
        400..500 => (Category::Config, "it turns down what it used to serve"),
        _ => (Category::Application, "its log does not say why"),
    };
    Diagnosis::new(
        category,
        Proof::Plausible,
        format!(
            "{} is Ready, but {}: {meaning}.",
            cx.who(),
            failure.describe()
        ),
    )
    .brief(failure.describe())
    .descriptive()
    .suspecting([
        Suspect::Lowered("limits.cpu"),
        Suspect::Code,
        Suspect::Input,
    ])
    .advising(
        "Look at what these requests have in common, and at what changed before the first of them.",
    )
}
