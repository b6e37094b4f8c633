//! A TLS certificate is not accepted.

use super::dependency::Surroundings;
use super::rejected_call::if_server_changed;
use super::wording::{because, class_of};
use crate::diagnose::prelude::*;
use crate::graph::Relation;

cause! {
    id: "certificate",
    on: ErrorLine,
    about: "A TLS certificate is not accepted. One that has expired is its server's to renew; an unknown authority or another name is put down to the side that changed.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::Certificate)?;
    let around = Surroundings::of(cx).await;
    let dependency = around.server_in(cx.line);
    let whose = dependency
        .as_ref()
        .map(|it| format!(" of {}", it.name()))
        .unwrap_or_default();
    let message = &cx.line.message;
    // An alert is the other end's word on our own certificate.
    if !pattern!(r"(?i-u)expired").is_match(message)
        || pattern!(r"(?i-u)alert|remote error").is_match(message)
    {
        let found = because(cx, Category::Config, Proof::Likely, &format!("a TLS certificate is not accepted in its calls{}", whose.replacen(" of", " to", 1)))
            .brief("a TLS certificate is not accepted")
            .advising("Renew the certificate, issue it for the name that is called, or give the program the authority that signed it.")
            .suspecting([Suspect::Input]);
        return Some(
            if_server_changed(cx, dependency.as_ref(), &found)
                .await
                .unwrap_or(found),
        );
    }
    let hypothesis = format!(
        "The TLS certificate{whose} has expired, so {} {}: {}.",
        cx.workload.target,
        cx.symptom(),
        quoted(message)
    );
    let found = Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
        .citing([cx.cite_line()])
        .brief("its TLS certificate has expired")
        .since(cx.log.onset(cx.line))
        .advising("Renew the certificate, and have the server load it.");
    let Some((dependency, server)) = dependency.as_ref().and_then(|it| Some((it, it.backend()?)))
    else {
        return Some(found.brief("a TLS certificate has expired"));
    };
    let mounts = around
        .graph()
        .edges_from(server)
        .filter(|it| it.relation == Relation::Mounts && it.to.kind == "Secret");
    let secrets: Vec<_> = mounts.map(|it| &it.to).collect();
    let found = found
        .adding((!secrets.is_empty()).then(|| format!("{server} mounts {}.", listed(secrets))));
    Some(dependency.blame(found.citing([around.cite_call(cx.workload.target, server)])))
}
