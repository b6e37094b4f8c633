//! The image cannot be pulled.

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::listed;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::{capture, pattern};
use crate::incident::Category;
use crate::text::Json;

const REASONS: [&str; 6] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
];

pub async fn diagnose(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    let container = patient.container;
    let reason = container.waiting_reason();
    if !REASONS.contains(&reason) {
        return None;
    }
    let image = container.spec.text("/image");
    let told = patient
        .container_events()
        .find(|message| message.starts_with("Failed to pull image"));
    let error = told.unwrap_or(container.waiting_message());
    let (why, advice) = explain(reason, &error.replace(image, ""));
    let hypothesis = format!("{} cannot pull the image {image}: {why}.", patient.who());
    let absent = patient.event(&["FailedToRetrieveImagePullSecret"]);
    let secrets = patient
        .pod()
        .list("/spec/imagePullSecrets")
        .iter()
        .map(|secret| secret.text("/name"));
    let about_secrets = match absent.and_then(|message| capture(pattern!(r"\(([^)]+)\)"), message))
    {
        Some(names) => Some(format!("Its pull secret {names} does not exist.")),
        None => why
            .contains("credentials")
            .then(|| format!("The pod's imagePullSecrets: {}.", listed(secrets))),
    };
    inquiry.rule_out("The program itself: it never started.");
    let diagnosis = Diagnosis::new(
        Category::Image,
        if why.contains('“') { STRONG } else { CERTAIN },
        hypothesis,
    )
    .adding(about_secrets)
    .citing([
        patient.quote_message(error),
        patient.quote(&[reason]),
        absent.and_then(|message| patient.quote_message(message)),
    ])
    .advising(if absent.is_some() {
        "Create the pull secret in this namespace, or name one that exists."
    } else {
        advice
    })
    .suspecting([Suspect::Named(image.to_owned()), Suspect::Field(".image")]);
    Some(diagnosis)
}

/// Why the pull failed, and what to do about it.
fn explain(reason: &str, error: &str) -> (String, &'static str) {
    let lower = error.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let (why, advice) = if reason == "InvalidImageName" {
        ("that is not a valid image name", "Correct the image name.")
    } else if reason == "ErrImageNeverPull" {
        (
            "it is not on the node, and imagePullPolicy is Never",
            "Load the image onto the node, or let it be pulled.",
        )
    } else if says(&["toomanyrequests", "too many requests", "rate limit"]) {
        (
            "the registry's rate limit was reached",
            "Pull with an account or through a mirror. The kubelet keeps trying.",
        )
    } else if says(&[
        "unauthorized",
        "denied",
        "forbidden",
        "authoriz",
        "no basic auth",
    ]) {
        (
            "the registry refuses the credentials, or has no such repository",
            "Check the repository's name and the pull secret.",
        )
    } else if says(&["no match for platform", "no matching manifest"]) {
        (
            "it was not built for the node's platform",
            "Publish the image for this architecture.",
        )
    } else if says(&["not found", "notfound", "manifest unknown"]) {
        (
            "the registry has no such tag (not found)",
            "Push that tag, or name one that exists.",
        )
    } else if says(&["lookup ", "no such host"]) {
        (
            "the registry's host name does not resolve",
            "Check the registry's name, and the node's DNS.",
        )
    } else if says(&[
        "dial tcp",
        "timeout",
        "x509",
        "tls",
        "http response to https",
    ]) {
        let cause = error.rsplit(": ").next().unwrap_or(error);
        return (
            format!("the node cannot reach the registry, {}", quoted(cause)),
            "Check the registry, and the node's way to it.",
        );
    } else {
        return (
            format!("the kubelet says {}", quoted(error)),
            "Check the image's name and the registry.",
        );
    };
    (why.to_owned(), advice)
}
