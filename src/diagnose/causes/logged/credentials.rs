//! A server refuses the program's credentials.

use super::dependency::{Dependency, Surroundings};
use super::environment::{Environment, secrets};
use super::rejected_call::if_server_changed;
use super::wording::{because, class_of, restart};
use crate::diagnose::prelude::*;

cause! {
    id: "credentials",
    on: ErrorLine,
    about: "A server refuses the program's credentials. If the server was just changed, it is the one to fix. If this very process used to be let in, and read them from a Secret when it started, a restart gives it the current ones.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::Credentials)?;
    let (around, environment) = tokio::join!(Surroundings::of(cx), Environment::read(cx));
    let dependency = around.server_in(cx.line);
    let by = dependency
        .as_ref()
        .map(|it| format!(" by {}", it.name()))
        .unwrap_or_default();
    let found = because(
        cx,
        Category::Config,
        Proof::Likely,
        &format!("its credentials are refused{by}"),
    )
    .brief(format!("credentials refused{by}"))
    .since(cx.log.onset(cx.line))
    .suspecting([Suspect::Input]);
    if let Some(changed) = if_server_changed(cx, dependency.as_ref(), &found).await {
        let server = dependency
            .as_ref()
            .map(Dependency::name)
            .unwrap_or_default();
        let hypothesis = format!(
            "{server} now wants a password that {} does not send: {}.",
            cx.workload.target,
            quoted(&cx.line.message)
        );
        let changed = Diagnosis {
            hypothesis,
            ..changed
        }
        .brief("wants a password that its callers do not send");
        return Some(
            changed.advising("Give its callers the new credentials, or take the change back."),
        );
    }
    let secrets = secrets(cx.container);
    let plain = environment.variables.iter().filter(|it| {
        text::is_secret_name(&it.name) && it.source.as_ref().is_none_or(|it| it.kind != "Secret")
    });
    let places: Vec<String> = secrets
        .iter()
        .map(|(name, _)| format!("Secret {name}"))
        .chain(plain.clone().map(|it| it.name.clone()))
        .collect();
    let found = found
        .adding((!places.is_empty()).then(|| format!("It takes them from {}.", listed(&places))))
        .citing(secrets.iter().take(2).map(|(_, part)| cx.cite(*part)))
        .citing(plain.take(1).map(|it| it.cite(cx)));
    if secrets.is_empty() || !predates_refusal(cx).await {
        return Some(found.advising(
            "Make the credentials agree on both sides. A new pod would present the same ones.",
        ));
    }
    let reason = "The process read its credentials from a Secret when it started, and they were accepted then. New pods read the Secret as it is now.";
    Some(
        found
            .brief("still has the password that it started with")
            .adding(Some("The pod was running before the refusals began, so it still has the old password, and the Secret has probably been changed since.".to_owned()))
            .advising("Restart it, so that it reads its Secret again.")
            .curing(restart(cx, reason)),
    )
}

/// Whether every pod of the workload ran before the refusals began, and this one worked until then.
async fn predates_refusal(cx: &ErrorContext<'_>) -> bool {
    let Some(onset) = cx
        .log
        .onset(cx.line)
        .filter(|_| cx.is_serving() || cx.stopped_working())
    else {
        return false;
    };
    let starts = cx
        .workload
        .pods
        .iter()
        .flat_map(Container::all_of)
        .filter_map(|it| it.running_since());
    starts.max().is_some_and(|newest| newest < onset) && cx.log.has_worked_before(cx, cx.line).await
}
