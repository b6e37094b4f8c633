//! An admission webhook does not answer, and fails closed.

use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};

use super::refusal::{Refusal, refuses_others};
use crate::diagnose::prelude::*;
use crate::logs::Address;

cause! {
    id: "webhook-down",
    on: Workload,
    about: "An admission webhook cannot be called: its Service is absent or down, its certificate is not trusted, or it times out. Its server, or with several victims its configuration, is the incident's target.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let refusal = Refusal::of(cx)?;
    let reason = &refusal.reason;
    let webhook = capture(pattern!(r#"failed calling webhook "([^"]+)""#), reason)?;
    let why = format!("the admission webhook {webhook} does not answer, and it fails closed");
    let mut diagnosis = refusal
        .finding(cx, Category::Infrastructure, &why)
        .brief(format!("webhook {webhook} does not answer"))
        .advising(
            "Bring the webhook's server back, or remove its configuration if it is gone for good.",
        );
    let address = Address::all_in(reason)
        .into_iter()
        .find(|address| address.host.ends_with(".svc"));
    let service = address.as_ref().and_then(|address| address.service(""));
    if let Some((name, namespace)) = service
        && let Some(outage) = cx
            .inquiry
            .follow(&Target::new(namespace, "Service", name))
            .await
    {
        diagnosis.category = Category::Dependency;
        return Some(diagnosis.because(outage));
    }
    let cause = reason
        .rsplit_once("\": ")
        .map_or(reason.as_str(), |(_, cause)| cause);
    let called = address.map_or("The call".to_owned(), |address| {
        format!("The call to {address}")
    });
    diagnosis = diagnosis.adding(Some(format!("{called} ends in {}.", quoted(cause))));
    if cause.contains("x509") {
        diagnosis.category = Category::Config;
        diagnosis.advice =
            "Renew the webhook's certificate, or correct the caBundle in its configuration."
                .to_owned();
    }
    Some(with_configuration(cx, diagnosis, webhook).await)
}

/// A webhook that stops several workloads is one incident.
pub async fn with_configuration(
    cx: &WorkloadContext<'_>,
    diagnosis: Diagnosis,
    webhook: &str,
) -> Diagnosis {
    if !refuses_others(cx, "", webhook).await {
        return diagnosis;
    }
    let (validating, mutating) = tokio::join!(
        cx.inquiry.list::<ValidatingWebhookConfiguration>(""),
        cx.inquiry.list::<MutatingWebhookConfiguration>(""),
    );
    let validator = validating
        .items()
        .iter()
        .find(|one| items(&one.webhooks).iter().any(|hook| hook.name == webhook));
    let mutator = mutating
        .items()
        .iter()
        .find(|one| items(&one.webhooks).iter().any(|hook| hook.name == webhook));
    match validator.map(Meta::target).or(mutator.map(Meta::target)) {
        Some(configuration) => diagnosis.rooted_at(configuration),
        None => diagnosis,
    }
}
