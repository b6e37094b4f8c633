//! A server answers, and turns the call down. Whichever side changed is the one to fix.

use super::dependency::{Dependency, Surroundings};
use super::environment::Environment;
use super::wording::{because, class_of};
use crate::diagnose::history;
use crate::diagnose::prelude::*;

cause! {
    id: "rejected-call",
    on: ErrorLine,
    about: "A server refuses a call for a missing right, table or topic, for its size, or because the two ends speak different protocols. The side that changed just before is the one to fix.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let class = class_of(cx)?;
    let (category, what, advice) = match class {
        ErrorClass::Privilege => (
            Category::Config,
            "denies it permission",
            "Grant the right, or call as a user who has it.",
        ),
        ErrorClass::Schema => (
            Category::Dependency,
            "lacks something that it expects, such as a database, table, column or topic",
            "Create or migrate what the error names, or correct its name.",
        ),
        ErrorClass::Protocol => (
            Category::Config,
            "speaks another protocol, such as TLS in place of plain text or the reverse",
            "Make both ends agree on the scheme and the port.",
        ),
        ErrorClass::TooLarge => (
            Category::Config,
            "has a limit on size that the message exceeds",
            "Raise the limit, or send less.",
        ),
        _ => return None,
    };
    let around = Surroundings::of(cx).await;
    let dependency = around.server_in(cx.line);
    // With no server to point at, it is the program's queries that do not fit.
    let is_own = class == ErrorClass::Schema && dependency.is_none();
    let category = if is_own {
        Category::Application
    } else {
        category
    };
    let server = dependency
        .as_ref()
        .map_or("a server that it calls".to_owned(), Dependency::name);
    let found = because(cx, category, Proof::Likely, &format!("{server} {what}"))
        .brief(&cx.line.message)
        .advising(advice);
    let found = found
        .suspecting([Suspect::Code, Suspect::Input])
        .since(cx.log.onset(cx.line));
    if let Some(changed) = if_server_changed(cx, dependency.as_ref(), &found).await {
        return Some(changed);
    }
    let environment = Environment::read(cx).await;
    let is_address = |name: &str| dependency.as_ref().and_then(Dependency::variable) == Some(name);
    let named = environment
        .repeated_in(&cx.line.message)
        .filter(|it| class == ErrorClass::Schema && !is_address(&it.name));
    Some(match named {
        Some(variable) => Diagnosis {
            category: Category::Config,
            proof: Proof::Strong,
            ..found
        }
        .adding(Some(format!(
            "That name is its setting {}.",
            variable.describe()
        )))
        .citing([variable.cite(cx)])
        .suspecting([Suspect::Named(variable.name.clone())]),
        None => found,
    })
}

/// Whether a change of this kind to the container's own workload explains its failure.
pub async fn has_own_change(
    cx: &ContainerContext<'_>,
    suspects: impl IntoIterator<Item = Suspect>,
) -> bool {
    let own = Diagnosis {
        site: cx.site(),
        ..Diagnosis::new(Category::Config, Proof::Likely, "")
    }
    .suspecting(suspects);
    !own.suspects.is_empty() && history::review(cx.inquiry, &own).await.culprit.is_some()
}

/// The same diagnosis with the server as the one to fix, if a change to it explains the refusal and none to the client does.
pub async fn if_server_changed(
    cx: &ContainerContext<'_>,
    dependency: Option<&Dependency>,
    found: &Diagnosis,
) -> Option<Diagnosis> {
    let dependency = dependency.filter(|it| it.backend().is_some())?;
    let blamed = Diagnosis {
        suspects: vec![Suspect::Code, Suspect::Input],
        proof: Proof::Strong,
        ..found.clone()
    };
    let blamed = dependency.blame(blamed);
    let (theirs, is_own) = tokio::join!(
        history::review(cx.inquiry, &blamed),
        has_own_change(cx, found.suspects.clone())
    );
    (theirs.culprit.is_some() && !is_own).then_some(blamed)
}
