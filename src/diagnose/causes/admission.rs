//! The API server refuses the controller's pods: a quota, a LimitRange, Pod Security, a webhook, or an absent object.

use super::upstream;
use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{condition, has_ended, holds, latest, listed, name};
use crate::diagnose::patient::Workload;
use crate::diagnose::reading::address::Address;
use crate::diagnose::reading::{capture, pattern};
use crate::incident::{Category, Target};
use crate::text::Json;

pub async fn diagnose(inquiry: &Inquiry<'_>, workload: &Workload) -> Option<Diagnosis> {
    let message = refusal(workload)?;
    let target = &workload.target;
    let who = format!("{target} cannot create pods");
    let reason = message
        .split_once("is forbidden: ")
        .or(message.split_once("Error creating: "))
        .map_or(message, |(_, reason)| reason);

    let diagnosis = if let Some(quota) =
        capture(pattern!(r"(?:exceeded|failed) quota: ([^,:\s]+)"), reason)
    {
        over_quota(inquiry, target, quota, reason).await
    } else if pattern!(r"usage per (?:Container|Pod)|limit to request ratio").is_match(reason) {
        let ranges = inquiry.list("LimitRange", &target.namespace).await;
        let names = listed(ranges.items().iter().map(name));
        Diagnosis::new(
            Category::ResourceLimit,
            CERTAIN,
            format!(
                "{who}: the LimitRange {names} refuses them, {}.",
                quoted(reason)
            ),
        )
        .advising("Bring the container's requests and limits within the LimitRange, or widen it.")
        .suspecting([Suspect::Field("resources")])
    } else if let Some(level) = capture(pattern!(r#"violates PodSecurity "([^"]+)""#), reason) {
        let breaches = reason
            .split_once("\": ")
            .map_or(reason, |(_, breaches)| breaches);
        Diagnosis::new(Category::Config, CERTAIN, format!("{who}: the namespace enforces PodSecurity {level}, which they violate: {}.", quoted(breaches)))
            .advising("Meet that level in the pod's securityContext, or lower the namespace's pod-security label.")
            .suspecting([Suspect::Field("securityContext"), Suspect::Field(".host")])
    } else if let Some(webhook) = capture(pattern!(r#"failed calling webhook "([^"]+)""#), reason) {
        unreachable_webhook(inquiry, &who, webhook, reason).await
    } else if let Some(absent) = absent_object(inquiry, target, reason).await {
        absent
    } else {
        let is_policy = reason.contains("denied");
        Diagnosis::new(
            Category::Config,
            if is_policy { CERTAIN } else { LIKELY },
            format!("{who}: {}.", quoted(reason)),
        )
        .advising("Change the pod template as the message asks, or the policy that refuses it.")
        .suspecting(
            [Suspect::Field("spec"), Suspect::Field("labels")]
                .into_iter()
                .filter(|_| workload.ready() > 0),
        )
    };
    inquiry.rule_out("Scheduling, the image and the program: the missing pods were never created.");
    let proof = workload
        .seen
        .quote_message(message)
        .or_else(|| workload.events.quote_message(reason));
    Some(diagnosis.led_by(proof))
}

/// An old event says nothing once the controller has all the pods that it wants.
fn refusal(workload: &Workload) -> Option<&str> {
    let object = workload.object();
    if holds(object, "ReplicaFailure") {
        return Some(condition(object, "ReplicaFailure").text("/message"));
    }
    let live = workload.pods().iter().filter(|pod| !has_ended(pod)).count();
    let is_short = match workload.target.kind.as_str() {
        "Job" => {
            !holds(object, "Complete")
                && i64::try_from(live).ok() < object.int("/spec/parallelism").or(Some(1))
        }
        // A DaemonSet that could never create a pod may not have counted its nodes.
        "DaemonSet" => live < workload.desired().unwrap_or(0).max(1),
        _ => live < workload.desired()?,
    };
    latest(workload.events.items(), &["FailedCreate"]).filter(|_| is_short)
}

async fn over_quota(
    inquiry: &Inquiry<'_>,
    target: &Target,
    quota: &str,
    reason: &str,
) -> Diagnosis {
    let seen = inquiry
        .object("ResourceQuota", &target.namespace, quota)
        .await;
    let detail = reason.split_once(quota).map_or(reason, |(_, detail)| {
        detail.trim_start_matches([',', ':', ' '])
    });
    let detail = reason
        .split_once("requested: ")
        .map_or(detail.to_owned(), |(_, rest)| format!("requested: {rest}"));
    let resource =
        capture(pattern!(r"(?:limited: |must specify )([a-z./-]+)"), reason).unwrap_or("hard");
    let (verb, advice, suspect) = if reason.contains("must specify") {
        (
            "demands resources that they do not state",
            "State those requests and limits, or add a LimitRange with defaults.",
            Suspect::Field("resources"),
        )
    } else {
        (
            "has too little left",
            "Raise the quota, or free some of it. Scaling down would only hide the shortfall.",
            Suspect::Raised("resources"),
        )
    };
    Diagnosis::new(
        Category::ResourceLimit,
        CERTAIN,
        format!("{target} cannot create pods: the ResourceQuota {quota} {verb} ({detail})."),
    )
    .citing([seen.quote(&["hard", resource])])
    .advising(advice)
    .suspecting([suspect])
}

async fn unreachable_webhook(
    inquiry: &Inquiry<'_>,
    who: &str,
    webhook: &str,
    reason: &str,
) -> Diagnosis {
    let opening =
        format!("{who}: the admission webhook {webhook} does not answer, and it fails closed.");
    let advice =
        "Bring the webhook's server back, or remove its configuration if it is gone for good.";
    let address = Address::all_in(reason)
        .into_iter()
        .find(|address| address.host.ends_with(".svc"));
    let upstream = match &address {
        Some(address) => upstream::trace(inquiry, "", address).await,
        None => None,
    };
    match upstream.filter(|upstream| upstream.state != upstream::State::Serving) {
        Some(upstream) => {
            let hypothesis = format!("{opening} {}", upstream.diagnosis.hypothesis);
            Diagnosis {
                category: Category::Dependency,
                hypothesis,
                suspects: Vec::new(),
                ..upstream.diagnosis
            }
            .advising(advice)
        }
        None => {
            let cause = reason
                .rsplit_once("\": ")
                .map_or(reason, |(_, cause)| cause);
            Diagnosis::new(
                Category::Infrastructure,
                STRONG,
                format!("{opening} The call ends in {}.", quoted(cause)),
            )
            .advising(advice)
        }
    }
}

async fn absent_object(inquiry: &Inquiry<'_>, target: &Target, reason: &str) -> Option<Diagnosis> {
    let kinds = [
        (
            "ServiceAccount",
            pattern!(r#"serviceaccount "([^"]+)" not found"#),
            target.namespace.as_str(),
        ),
        (
            "PriorityClass",
            pattern!(r"no PriorityClass with name (\S+) was found"),
            "",
        ),
        (
            "RuntimeClass",
            pattern!(r#"RuntimeClass "([^"]+)" not found"#),
            "",
        ),
    ];
    let (kind, wanted, namespace) = kinds.into_iter().find_map(|(kind, pattern, namespace)| {
        Some((kind, capture(pattern, reason)?, namespace))
    })?;
    let others = inquiry.list(kind, namespace).await;
    let near = others.near_miss(wanted);
    let diagnosis = Diagnosis::new(
        Category::Config,
        CERTAIN,
        format!(
            "{target} cannot create pods: they name the {kind} {wanted}, which does not exist."
        ),
    )
    .suggesting(kind, near)
    .citing([others.quote_item(near)])
    .advising(format!(
        "Create the {kind}, or correct its name in the pod template."
    ));
    Some(diagnosis.suspecting([Suspect::Named(wanted.to_owned())]))
}
