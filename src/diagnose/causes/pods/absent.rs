//! A ConfigMap, a Secret or a key that a pod names, and that is not there.

use crate::diagnose::prelude::*;
use crate::k8s::core::ConfigMap;
use crate::wording;

/// Reads a message such as `configmap "settings" not found`. `user` says who cannot do what.
pub async fn object(cx: &PodContext<'_>, user: &str, message: &str) -> Option<Diagnosis> {
    let (_, [kind, name]) = pattern!(r#"(configmap|secret)s? "([^"]+)" not found"#)
        .captures(message)?
        .extract();
    let (kind, namespace) = (
        if kind == "secret" {
            "Secret"
        } else {
            "ConfigMap"
        },
        cx.namespace(),
    );
    let hypothesis = format!(
        "{user}: it needs the {kind} {name}, which does not exist in namespace {namespace}."
    );
    let diagnosis = Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
        .brief(format!("{kind} {name} does not exist"))
        .advising(format!("Create the {kind} {name}, or correct the name. The pod then starts by itself; a new one would fail alike."))
        .suspecting([Suspect::Named(name.to_owned())]);
    if let Some(why) = cx
        .inquiry
        .why_absent(&Target::new(namespace, kind, name))
        .await
    {
        return Some(diagnosis.because(why));
    }
    if kind == "Secret" {
        return Some(diagnosis);
    }
    let others = cx.inquiry.list::<ConfigMap>(namespace).await;
    let near = wording::near_miss(name, others.items().iter().map(Meta::name));
    let meant = others
        .items()
        .iter()
        .find(|other| Some(other.name()) == near);
    Some(
        diagnosis
            .suggesting(kind, near)
            .citing(meant.map(|map| others.cite_of(&map.metadata, Field::Summary))),
    )
}

pub async fn key(cx: &PodContext<'_>, user: &str, kind: &str, name: &str, key: &str) -> Diagnosis {
    let hypothesis = format!(
        "{user} needs the key {key} of the {kind} {name}, which exists but has no such key."
    );
    let diagnosis = Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
        .brief(format!("{kind} {name} has no key {key}"))
        .advising(format!("Add the key {key} to the {kind} {name}, or name a key that it has. A new pod would fail alike."))
        .suspecting([Suspect::Named(key.to_owned()), Suspect::Named(name.to_owned())]);
    // A Secret is never read, so its keys stay unknown.
    if kind == "Secret" {
        return diagnosis;
    }
    let seen = cx.inquiry.get::<ConfigMap>(cx.namespace(), name).await;
    let keys = || {
        seen.value()
            .into_iter()
            .flat_map(|map| map.data.iter().flatten())
            .map(|(key, _)| key.as_str())
    };
    match wording::near_miss(key, keys()) {
        Some(near) => diagnosis
            .suggesting("key", Some(near))
            .citing([seen.cite(Field::Key(near))]),
        None => diagnosis.adding(
            seen.value()
                .map(|_| format!("Its keys: {}.", listed(keys()))),
        ),
    }
}
