//! The pod names a ConfigMap, a Secret or a key that is not there.

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, Suspect};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{entries, listed};
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::{capture, pattern};
use crate::incident::Category;
use crate::text::{self, Json};

pub async fn diagnose(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    if patient.container.waiting_reason() != "CreateContainerConfigError" {
        return None;
    }
    let message = patient.container.waiting_message();
    let user = format!("{} cannot be created", patient.who());
    if let Some(found) =
        pattern!(r"couldn't find key (\S+) in (ConfigMap|Secret) \S+/(\S+)").captures(message)
    {
        let (_, [key, kind, name]) = found.extract();
        return Some(
            absent_key(inquiry, patient, &user, (kind, name), key)
                .await
                .citing([patient.quote_message(message)]),
        );
    }
    absent_object(inquiry, patient, &user, message).await
}

/// Reads a message such as `configmap "settings" not found`.
pub async fn absent_object(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    user: &str,
    message: &str,
) -> Option<Diagnosis> {
    let name = capture(
        pattern!(r#"(?:configmap|secret)s? "([^"]+)" not found"#),
        message,
    )?;
    let kind = if message.contains(&format!("configmap \"{name}\"")) {
        "ConfigMap"
    } else {
        "Secret"
    };
    let hypothesis = format!(
        "{user}: it needs the {kind} {name}, which does not exist in namespace {}.",
        patient.namespace()
    );
    let diagnosis = Diagnosis::new(Category::Config, CERTAIN, hypothesis)
        .citing([patient.quote_message(message)])
        .advising(format!("Create the {kind} {name}, or correct the name. The pod then starts by itself; a new one would fail alike."))
        .suspecting([Suspect::Named(name.to_owned())]);
    if kind == "Secret" {
        return Some(diagnosis);
    }
    let others = inquiry.list(kind, patient.namespace()).await;
    let near = others.near_miss(name);
    Some(
        diagnosis
            .suggesting(kind, near)
            .citing([near.and_then(|near| others.quote(&[near]))]),
    )
}

pub async fn absent_key(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    user: &str,
    (kind, name): (&str, &str),
    key: &str,
) -> Diagnosis {
    let reads_key = |variable: &&serde_json::Value| {
        [
            "/valueFrom/secretKeyRef/key",
            "/valueFrom/configMapKeyRef/key",
        ]
        .iter()
        .any(|field| variable.text(field) == key)
    };
    let variable = patient
        .container
        .spec
        .list("/env")
        .iter()
        .find(reads_key)
        .map_or("it", |variable| variable.text("/name"));
    let hypothesis = format!(
        "{user}: {variable} needs the key {key} of the {kind} {name}, which exists but has no such key."
    );
    let diagnosis = Diagnosis::new(Category::Config, CERTAIN, hypothesis)
        .advising(format!("Add the key {key} to the {kind} {name}, or name a key that it has. A new pod would fail alike."))
        .suspecting([Suspect::Named(key.to_owned()), Suspect::Named(name.to_owned())]);
    // A Secret is never read, so its keys stay unknown.
    if kind == "Secret" {
        return diagnosis;
    }
    let seen = inquiry.object(kind, patient.namespace(), name).await;
    let keys = || entries(seen.data().at("/data")).map(|(key, _)| key);
    match text::near_miss(key, keys()) {
        Some(near) => diagnosis
            .suggesting("key", Some(near))
            .citing([seen.quote(&[near])]),
        None => diagnosis.adding(
            seen.failure()
                .is_none()
                .then(|| format!("Its keys: {}.", listed(keys()))),
        ),
    }
}
