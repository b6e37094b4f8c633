//! API versions: Kubernetes's own, and those that a CRD defines.

use super::{Rule, Scope::*, Site, When::*, graded, hit, listed, require, revert};
use crate::diff::{
    Level::*,
    tree::{ABSENT, HIDDEN, Node, Pair},
};
use crate::text::shell_word;

/// The version, its kinds, the release that stopped serving them, and what replaces it.
/// Several of these versions were later reused for other kinds.
const REMOVED: [(&str, &str, &str, &str); 29] = [
    (
        "extensions/v1beta1",
        "Deployment DaemonSet ReplicaSet",
        "1.16",
        "apps/v1",
    ),
    (
        "extensions/v1beta1",
        "NetworkPolicy",
        "1.16",
        "networking.k8s.io/v1",
    ),
    ("extensions/v1beta1", "PodSecurityPolicy", "1.16", ""),
    (
        "apps/v1beta1",
        "Deployment StatefulSet ReplicaSet",
        "1.16",
        "apps/v1",
    ),
    (
        "apps/v1beta2",
        "Deployment StatefulSet DaemonSet ReplicaSet",
        "1.16",
        "apps/v1",
    ),
    (
        "extensions/v1beta1",
        "Ingress",
        "1.22",
        "networking.k8s.io/v1",
    ),
    (
        "networking.k8s.io/v1beta1",
        "Ingress IngressClass",
        "1.22",
        "networking.k8s.io/v1",
    ),
    (
        "storage.k8s.io/v1beta1",
        "CSIDriver CSINode StorageClass VolumeAttachment",
        "1.22",
        "storage.k8s.io/v1",
    ),
    (
        "admissionregistration.k8s.io/v1beta1",
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "1.22",
        "admissionregistration.k8s.io/v1",
    ),
    (
        "apiextensions.k8s.io/v1beta1",
        "CustomResourceDefinition",
        "1.22",
        "apiextensions.k8s.io/v1",
    ),
    (
        "apiregistration.k8s.io/v1beta1",
        "APIService",
        "1.22",
        "apiregistration.k8s.io/v1",
    ),
    (
        "authentication.k8s.io/v1beta1",
        "TokenReview",
        "1.22",
        "authentication.k8s.io/v1",
    ),
    (
        "authorization.k8s.io/v1beta1",
        "SubjectAccessReview LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview",
        "1.22",
        "authorization.k8s.io/v1",
    ),
    (
        "certificates.k8s.io/v1beta1",
        "CertificateSigningRequest",
        "1.22",
        "certificates.k8s.io/v1",
    ),
    (
        "coordination.k8s.io/v1beta1",
        "Lease",
        "1.22",
        "coordination.k8s.io/v1",
    ),
    (
        "rbac.authorization.k8s.io/v1beta1",
        "Role ClusterRole RoleBinding ClusterRoleBinding",
        "1.22",
        "rbac.authorization.k8s.io/v1",
    ),
    (
        "scheduling.k8s.io/v1beta1",
        "PriorityClass",
        "1.22",
        "scheduling.k8s.io/v1",
    ),
    ("batch/v1beta1", "CronJob", "1.25", "batch/v1"),
    ("policy/v1beta1", "PodDisruptionBudget", "1.25", "policy/v1"),
    ("policy/v1beta1", "PodSecurityPolicy", "1.25", ""),
    (
        "autoscaling/v2beta1",
        "HorizontalPodAutoscaler",
        "1.25",
        "autoscaling/v2",
    ),
    (
        "discovery.k8s.io/v1beta1",
        "EndpointSlice",
        "1.25",
        "discovery.k8s.io/v1",
    ),
    ("events.k8s.io/v1beta1", "Event", "1.25", "events.k8s.io/v1"),
    (
        "node.k8s.io/v1beta1",
        "RuntimeClass",
        "1.25",
        "node.k8s.io/v1",
    ),
    (
        "autoscaling/v2beta2",
        "HorizontalPodAutoscaler",
        "1.26",
        "autoscaling/v2",
    ),
    (
        "flowcontrol.apiserver.k8s.io/v1beta1",
        FLOW_CONTROL,
        "1.26",
        "flowcontrol.apiserver.k8s.io/v1",
    ),
    (
        "storage.k8s.io/v1beta1",
        "CSIStorageCapacity",
        "1.27",
        "storage.k8s.io/v1",
    ),
    (
        "flowcontrol.apiserver.k8s.io/v1beta2",
        FLOW_CONTROL,
        "1.29",
        "flowcontrol.apiserver.k8s.io/v1",
    ),
    (
        "flowcontrol.apiserver.k8s.io/v1beta3",
        FLOW_CONTROL,
        "1.32",
        "flowcontrol.apiserver.k8s.io/v1",
    ),
];
const FLOW_CONTROL: &str = "FlowSchema PriorityLevelConfiguration";

pub const RULES: &[Rule] = &[
    Rule {
        name: "removed-api",
        level: High,
        about: "An object starts to use an API version that Kubernetes no longer serves.",
        on: Written(AnyKind),
        check: |site| {
            let version = site.at("apiVersion").changed()?;
            let (release, successor) = removal(site)?;
            let fix = match successor {
                "" => "Drop it, and label the namespace with `pod-security.kubernetes.io/enforce` instead".into(),
                successor => format!("Set `apiVersion: {successor}`"),
            };
            hit(
                version,
                format!(
                    "uses {}, which Kubernetes has not served since {release}",
                    version.new
                ),
                fix,
            )
        },
    },
    Rule {
        name: "api-downgraded",
        level: Medium,
        about: "An object goes from a stable API version to a beta or an alpha.",
        on: Changed(AnyKind),
        check: |site| {
            let version = site.at("apiVersion").replaced()?;
            let maturity = |side: &Node| {
                ["alpha", "beta", ""].iter().position(|stage| {
                    side.text()
                        .rsplit('/')
                        .next()
                        .is_some_and(|own| own.contains(stage))
                })
            };
            require(maturity(version.new) < maturity(version.old) && removal(site).is_none())?;
            hit(
                version,
                format!(
                    "goes back from {} to {}, so newer fields may be dropped",
                    version.old, version.new
                ),
                revert(version),
            )
        },
    },
    Rule {
        name: "api-changes-meaning",
        level: Medium,
        about: "A move from v1beta1 to v1 makes an empty budget selector match every pod, or a webhook fail closed.",
        on: Changed(Kinds(
            "PodDisruptionBudget ValidatingWebhookConfiguration MutatingWebhookConfiguration",
        )),
        check: |site| {
            let version = site.at("apiVersion");
            require(
                version.old.text().ends_with("/v1beta1") && version.new.text().ends_with("/v1"),
            )?;
            let selector = site.at("spec.selector").new;
            if selector.exists() && !selector.open && selector.fingerprint("") == 0 {
                return hit(
                    version,
                    "has an empty selector, which matched no pod in v1beta1 and matches all of them in v1",
                    "Give it `selector.matchLabels` for the pods that it is meant for",
                );
            }
            require(
                site.at("webhooks")
                    .new
                    .items()
                    .iter()
                    .any(|hook| !hook.open && hook.get("failurePolicy").is_none()),
            )?;
            hit(
                version,
                "has no `failurePolicy`, whose default goes from Ignore to Fail in v1",
                "Write `failurePolicy: Ignore` to keep it as it was",
            )
        },
    },
    Rule {
        name: "crd-version-dropped",
        level: High,
        about: "A CRD drops a version in which objects may be stored. Medium if it was not the storage version.",
        on: Changed(Kinds("CustomResourceDefinition")),
        check: |site| {
            let kept = site.root.new.all("spec.versions.name");
            let is_dropped = |version: &&Node| {
                version
                    .get("name")
                    .is_some_and(|name| !kept.iter().any(|own| own.is(name.text())))
            };
            let dropped = site
                .at("spec.versions")
                .old
                .items()
                .iter()
                .filter(is_dropped);
            let version = dropped.min_by_key(|version| version.key("storage").is("false"))?;
            let name = version.key("name");
            let what = format!(
                "drops version {name}; the update is rejected while objects are stored in it, and its clients break"
            );
            let fix = format!(
                "Keep {name} until {} no longer lists it",
                site.kubectl("get", "-o jsonpath='{.status.storedVersions}'")
            );
            graded(
                if version.key("storage").is("false") {
                    Medium
                } else {
                    High
                },
                name,
                what,
                fix,
            )
        },
    },
    Rule {
        name: "crd-schema-narrowed",
        level: Medium,
        about: "A CRD stops serving a version, or its schema loses a field or newly requires one.",
        on: Changed(Kinds("CustomResourceDefinition")),
        check: |site| {
            let versions = site.at("spec.versions").items();
            let (at, what) = versions
                .into_iter()
                .filter(|version| version.old.exists() && version.new.exists())
                .find_map(|version| {
                    let unserved = version
                        .key("served")
                        .became("false")
                        .map(|served| (served.new, "stops serving a version".into()));
                    unserved.or_else(|| narrowing(version.key("schema")))
                })?;
            let fix = format!(
                "Check the existing objects first, with `kubectl get {} -A -o yaml`",
                shell_word(site.name())
            );
            hit(
                at,
                format!(
                    "{what}, so clients and existing objects that rely on the old definition break"
                ),
                fix,
            )
        },
    },
];

fn removal(site: &Site<'_>) -> Option<(&'static str, &'static str)> {
    let version = site.at("apiVersion").new;
    REMOVED
        .iter()
        .find(|row| version.is(row.0) && listed(row.1, site.kind()))
        .map(|row| (row.2, row.3))
}

fn narrowing<'a>(schema: Pair<'a>) -> Option<(&'a Node, String)> {
    let is_fragment = schema.name.starts_with(HIDDEN);
    if !schema.old.is_set() || !schema.new.is_set() && !is_fragment {
        return None;
    }
    if let Some(name) = schema.key("required").added_items().first() {
        return Some((name, format!("newly requires the field `{name}`")));
    }
    // Behind a gap the parent is unknown, and a field is recognised by having a type.
    let holds_fields = schema.name == "properties" || is_fragment;
    let counterparts = schema.new.items().iter().chain(std::iter::repeat(&ABSENT));
    let fragments = schema
        .old
        .items()
        .iter()
        .zip(counterparts)
        .filter(|_| is_fragment);
    let fragments = fragments.map(|(old, new)| Pair { old, new, ..schema });
    schema.fields().chain(fragments).find_map(|field| {
        let is_lost = holds_fields
            && !field.name.starts_with(HIDDEN)
            && !field.new.exists()
            && !field.old.key("type").text().is_empty();
        if is_lost {
            Some((field.old, format!("loses the field `{}`", field.name)))
        } else {
            narrowing(field)
        }
    })
}
