//! Whether traffic still finds its way to the pods.

use super::{
    Hit, Rule, Scope::*, Site, When::*, graded, hit, movement, require, revert, site::SERVERS,
};
use crate::diff::{
    Level::*,
    format::Entry,
    tree::{Node, Pair},
};

pub const RULES: &[Rule] = &[
    Rule {
        name: "endpoint-removed",
        level: High,
        about: "A Service, an Ingress or a route is removed. Medium if an Ingress or a route is only renamed.",
        on: Removed(Kinds(
            "Service Ingress IngressRoute HTTPRoute GRPCRoute TCPRoute TLSRoute Route VirtualService Gateway",
        )),
        check: |site| {
            if site.kind() == "Service" || site.successor.is_none() {
                return site.loss(
                    "traffic to it is no longer routed",
                    "check that nothing still calls it",
                );
            }
            let found = site.removal(
                "traffic may drop while the controller switches over, and its address may change",
                "deploy at a quiet time",
            )?;
            Some(Hit {
                level: found.level.or(Some(Medium)),
                ..found
            })
        },
    },
    Rule {
        name: "service-selector-changed",
        level: Medium,
        about: "A Service's selector changes. High if the pods that it selected are in the diff and no longer match.",
        on: Changed(Kinds("Service")),
        check: |site| {
            let selector = site.at("spec.selector").changed()?;
            let labels: Vec<_> = [selector.old, selector.new]
                .into_iter()
                .flat_map(|side| site.others.selectable(&site.entry.namespace, side))
                .map(|(entry, root)| (entry, root.at("spec.template.metadata.labels")))
                .collect();
            let left = labels.iter().find(|(_, labels)| {
                selects(selector.old, labels.old) == Some(true)
                    && selects(selector.new, labels.new) == Some(false)
            });
            let check = format!(
                "`kubectl get endpointslices{} -l kubernetes.io/service-name={}`",
                site.namespace_flag(),
                crate::text::shell_word(site.name())
            );
            match left.filter(|_| {
                !labels
                    .iter()
                    .any(|(_, labels)| selects(selector.new, labels.new) == Some(true))
            }) {
                Some((entry, _)) => graded(
                    High,
                    selector,
                    format!(
                        "changes {} in its selector, which the pods of {} do not match, so it has no endpoints",
                        movement(selector),
                        entry.resource()
                    ),
                    revert(selector),
                ),
                None => hit(
                    selector,
                    format!(
                        "changes {} in its selector, so it has no endpoints until pods with those labels are ready",
                        movement(selector)
                    ),
                    format!("Label the pods first, then watch {check}"),
                ),
            }
        },
    },
    Rule {
        name: "backend-removed",
        level: High,
        about: "An Ingress points at a Service that the diff removes.",
        on: Written(Kinds("Ingress")),
        check: |site| {
            let is_removed = |name: &&Node| {
                site.others
                    .is_removed([&site.entry.namespace, "Service", name.text()])
            };
            let name = site
                .root
                .new
                .find("service")
                .into_iter()
                .map(|service| service.key("name"))
                .find(is_removed)?;
            hit(
                name,
                format!("routes to the Service {name}, which this diff deletes"),
                format!("Keep the Service {name}, or point the backend at its replacement"),
            )
        },
    },
    Rule {
        name: "load-balancer-released",
        level: High,
        about: "A LoadBalancer Service changes its type.",
        on: Changed(Kinds("Service")),
        check: |site| {
            let kind = site.at("spec.type").ceased("LoadBalancer")?;
            hit(
                kind,
                "stops being a LoadBalancer, so its external address is released and outside clients lose it",
                "Keep `type: LoadBalancer` until DNS points elsewhere",
            )
        },
    },
    Rule {
        name: "default-deny-added",
        level: Medium,
        about: "A new NetworkPolicy allows nothing in one direction.",
        on: Added(Kinds("NetworkPolicy")),
        check: |site| {
            let spec = site.at("spec").new;
            let denies = |direction: &&str| {
                let is_covered = spec.key("policyTypes").has(direction)
                    || *direction == "ingress" && !spec.key("policyTypes").is_set();
                spec.exists() && is_covered && !spec.key(direction).is_set()
            };
            let direction = ["egress", "ingress"].into_iter().find(denies)?;
            hit(
                spec,
                format!(
                    "denies all {direction} for the pods that it selects, unless another policy allows it"
                ),
                "Deploy the policies that allow their traffic first, DNS on port 53 included",
            )
        },
    },
    Rule {
        name: "webhook-blocks-writes",
        level: Medium,
        about: "A new webhook fails closed and has no namespace or object selector.",
        on: Written(Kinds(
            "ValidatingWebhookConfiguration MutatingWebhookConfiguration",
        )),
        check: |site| {
            let blocks = |hook: &Node| {
                let is_scoped = ["namespaceSelector", "objectSelector", "matchConditions"]
                    .iter()
                    .any(|key| hook.key(key).is_set());
                hook.exists()
                    && !is_scoped
                    && (hook.key("failurePolicy").is("Fail")
                        || !hook.open && hook.get("failurePolicy").is_none())
            };
            let hook = site
                .at("webhooks")
                .items()
                .into_iter()
                .find(|hook| blocks(hook.new) && !blocks(hook.old))?;
            let fix = "Add a `namespaceSelector` that leaves out kube-system and the webhook's own namespace, or set `failurePolicy: Ignore`";
            hit(
                hook,
                "fails closed in every namespace, so an outage of the webhook blocks the API writes that it matches",
                fix,
            )
        },
    },
];

pub fn workloads<'a>(site: &Site<'a>) -> impl Iterator<Item = (&'a Entry<'a>, Pair<'a>)> + use<'a> {
    site.others.of(&site.entry.namespace, SERVERS)
}

/// `None` where a gap hides the answer.
pub fn selects(selector: &Node, labels: &Node) -> Option<bool> {
    require(!selector.fields().is_empty() && labels.exists())?;
    let answers = selector
        .fields()
        .iter()
        .map(|(key, wanted)| match labels.get(key) {
            Some(label) => Some(label.text() == wanted.text()),
            None => (!labels.open).then_some(false),
        });
    if answers.clone().any(|answer| answer == Some(false)) {
        Some(false)
    } else {
        answers.collect::<Option<Vec<_>>>().map(|_| true)
    }
}
