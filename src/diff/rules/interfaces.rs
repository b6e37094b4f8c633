//! Names, ports and keys that something else relies on.

use super::{
    Image, Rule, Scope::*, Site, When::*, access::grants, data_loss::runs_database, graded, hit,
    listed, mentions, require, revert,
};
use crate::diff::{
    Level::*,
    succession::is_next_generation,
    tree::{HIDDEN, Node, Pair},
};

const INTEGRATIONS: [(&str, &str); 5] = [
    (
        "sidecar injection",
        "sidecar.istio.io/inject istio-injection istio.io/rev linkerd.io/inject vault.hashicorp.com/agent-inject dapr.io/enabled",
    ),
    ("metrics scraping", "prometheus.io/scrape"),
    (
        "certificate renewal",
        "cert-manager.io/cluster-issuer cert-manager.io/issuer cert-manager.io/inject-ca-from kubernetes.io/tls-acme",
    ),
    (
        "its DNS record",
        "external-dns.alpha.kubernetes.io/hostname",
    ),
    (
        "its cloud identity",
        "eks.amazonaws.com/role-arn iam.gke.io/gcp-service-account azure.workload.identity/client-id azure.workload.identity/use iam.amazonaws.com/role",
    ),
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "service-renamed",
        level: High,
        about: "A Service is renamed or moved.",
        on: Removed(Kinds("Service")),
        check: |site| {
            site.successor?;
            let address = if site.at("spec.type").old.is("LoadBalancer") {
                ", and its external address is released"
            } else {
                ""
            };
            site.removal(
                &format!("callers of the old name can no longer resolve it{address}"),
                "keep both Services until every caller has moved",
            )
        },
    },
    Rule {
        name: "service-port-changed",
        level: High,
        about: "A Service's port is removed or renumbered. Medium if only its name changes.",
        on: Changed(Kinds("Service")),
        check: |site| {
            if let Some(port) = vanished(site.root, "spec.ports.port") {
                return hit(
                    port,
                    format!("stops serving port {port}, so callers that use it fail"),
                    format!("Keep `port: {port}` beside any new one until every caller has moved"),
                );
            }
            let name = vanished(site.root, "spec.ports.name")?;
            let what = format!(
                "no longer has a port named {name}, so an Ingress or a monitor that uses the name breaks"
            );
            graded(
                Medium,
                name,
                what,
                format!("Keep `name: {name}`, or update what refers to it"),
            )
        },
    },
    Rule {
        name: "route-changed",
        level: High,
        about: "An Ingress or a route loses a host, or an Ingress changes its class. Medium for a lost path.",
        on: Changed(Kinds("Ingress HTTPRoute GRPCRoute VirtualService")),
        check: |site| {
            if let Some(host) = ["spec.rules.host", "spec.hostnames", "spec.hosts"]
                .into_iter()
                .find_map(|path| vanished(site.root, path))
            {
                return hit(
                    host,
                    format!("no longer routes {host}"),
                    format!("Keep a rule for {host} until its traffic has moved"),
                );
            }
            let (field, annotation) = (
                site.at("spec.ingressClassName"),
                site.mark("kubernetes.io/ingress.class"),
            );
            let [old, new] = [(field.old, annotation.old), (field.new, annotation.new)]
                .map(|(field, annotation)| if field.is_set() { field } else { annotation });
            if old.is_set() && old.text() != new.text() && (new.is_set() || field.lost().is_some())
            {
                let what = format!(
                    "moves from the ingress class {old} to {new}, so it is served at another address, or not at all"
                );
                return hit(
                    if new.is_set() { new } else { old },
                    what,
                    format!("Keep the class {old} until DNS points at the other controller"),
                );
            }
            let path = vanished(site.root, "spec.rules.http.paths.path")?;
            graded(
                Medium,
                path,
                format!("no longer routes the path `{path}`"),
                format!("Keep `path: {path}` until nothing calls it"),
            )
        },
    },
    Rule {
        name: "dependency-removed",
        level: Medium,
        about: "A ConfigMap or a ServiceAccount is removed. High if a workload in the diff still refers to it.",
        on: Removed(Kinds("ConfigMap ServiceAccount")),
        check: |site| {
            let is_needed = site.others.is_needed(site.entry, "");
            require(
                is_needed
                    || !site
                        .successor
                        .is_some_and(|next| is_next_generation(site.name(), next)),
            )?;
            let effect = if is_needed {
                "the pods in this diff that still refer to it cannot start"
            } else {
                "any pod that still refers to it cannot start"
            };
            let found = site.removal(effect, "remove every reference to it first")?;
            Some(super::Hit {
                level: found.level.or(is_needed.then_some(High)),
                ..found
            })
        },
    },
    Rule {
        name: "config-key-removed",
        level: Medium,
        about: "A ConfigMap loses a key, or renames one. High if a workload in the diff still refers to the key.",
        on: Changed(Kinds("ConfigMap")),
        check: |site| {
            let keys = || {
                site.at("data")
                    .fields()
                    .filter(|key| !key.name.starts_with(HIDDEN))
            };
            let lost = keys().filter(|key| key.old.exists() && !key.new.exists());
            let (is_needed, key) = lost
                .map(|key| (site.others.is_needed(site.entry, key.name), key))
                .max_by_key(|(is_needed, _)| *is_needed)?;
            let what = match keys()
                .find(|other| !other.old.exists() && other.new.text() == key.old.text())
            {
                Some(other) => format!(
                    "renames the key `{}` to `{}`, so readers of the old name get nothing",
                    key.name, other.name
                ),
                None if is_needed => format!(
                    "loses the key `{}`, which a workload in this diff still needs, so its pods cannot start",
                    key.name
                ),
                None => format!(
                    "loses the key `{}`, so whatever reads it gets nothing",
                    key.name
                ),
            };
            graded(
                if is_needed { High } else { Medium },
                key,
                what,
                format!("Keep `{}` until nothing reads it", key.name),
            )
        },
    },
    Rule {
        name: "variable-renamed",
        level: Medium,
        about: "An env variable keeps its value under a new name.",
        on: Changed(Containers),
        check: |site| {
            let env = site.at("env").changed()?;
            let (gone, come) = (only_in(env.old, env.new), only_in(env.new, env.old));
            let source = |variable: &Node| {
                ["value", "valueFrom"].map(|key| variable.key(key).fingerprint(key))
            };
            let (old, new) = gone.iter().find_map(|old| {
                let is_telling = !listed("true false 0 1", old.key("value").text())
                    || gone.len() + come.len() == 2;
                let new = come
                    .iter()
                    .find(|new| is_telling && source(new) == source(old))?;
                Some((old.key("name"), new.key("name")))
            })?;
            hit(
                new,
                format!(
                    "renames the variable {old} to {new}, so code that reads the old name gets nothing"
                ),
                format!("Set both {old} and {new} until the image is known to read the new one"),
            )
        },
    },
    Rule {
        name: "rbac-removed",
        level: Medium,
        about: "A role or a binding is removed.",
        on: Removed(Kinds("Role ClusterRole RoleBinding ClusterRoleBinding")),
        check: |site| {
            site.loss(
                "whatever relied on its rights is refused",
                "check that nothing still runs with them",
            )
        },
    },
    Rule {
        name: "rbac-narrowed",
        level: Medium,
        about: "A role loses all access to a resource, or a binding loses a subject.",
        on: Changed(Kinds("Role ClusterRole RoleBinding ClusterRoleBinding")),
        check: |site| {
            require(
                !grants(site.root.new)
                    .iter()
                    .any(|grant| grant.resources.has("*")),
            )?;
            if let Some(resource) = vanished(site.root, "rules.resources")
                .filter(|resource| !listed("* secrets podsecuritypolicies", resource.text()))
            {
                return hit(
                    resource,
                    format!(
                        "no longer grants access to {resource}, so an application that uses them is refused"
                    ),
                    format!("Keep `{resource}` unless the new version does not use them"),
                );
            }
            let subject = vanished(site.root, "subjects.name")
                .filter(|name| !name.text().starts_with("system:"))?;
            hit(
                subject,
                format!("no longer grants its role to {subject}, whose requests are then refused"),
                format!("Keep {subject} in `subjects` until nothing runs as it"),
            )
        },
    },
    Rule {
        name: "integration-dropped",
        level: Medium,
        about: "A label or an annotation that another tool acts on is dropped: sidecar injection, scraping, cert-manager, external-dns or a cloud identity.",
        on: Changed(AnyKind),
        check: |site| {
            let marks: Vec<Pair> = site.marks().chain(pod_marks(site)).collect();
            let is_on =
                |value: &Node| value.is_set() && !value.is("false") && !value.is("disabled");
            INTEGRATIONS.iter().find_map(|(integration, keys)| {
                let mut family = marks.iter().filter(|mark| listed(keys, mark.name));
                let dropped = *family
                    .clone()
                    .find(|mark| is_on(mark.old) && !is_on(mark.new))?;
                require(!family.any(|mark| is_on(mark.new) && !is_on(mark.old)))?;
                hit(
                    dropped,
                    format!(
                        "drops `{}`, so it loses {integration} without any error",
                        dropped.name
                    ),
                    revert(dropped),
                )
            })
        },
    },
    Rule {
        name: "ownership-changed",
        level: Medium,
        about: "Helm takes an object over from another release, with `--take-ownership`.",
        on: Adopted,
        check: |site| {
            let owner = site.entry.lines.iter().find(|line| {
                line.sign == crate::diff::format::Sign::Old && mentions(line.text, "/")
            });
            let from = owner.map_or(String::new(), |line| format!(" from {}", line.text.trim()));
            let fix = format!(
                "Run {} before you upgrade or uninstall its old owner",
                site.kubectl("annotate", "helm.sh/resource-policy=keep")
            );
            hit(
                0,
                format!(
                    "is taken over{from} by this release, and its old owner can still delete it later"
                ),
                fix,
            )
        },
    },
    Rule {
        name: "image-version-jump",
        level: Medium,
        about: "An image's major version goes up, or its version goes down.",
        on: Changed(Containers),
        check: |site| {
            let image = site.at("image").replaced()?;
            let [old, new] = [image.old, image.new].map(|side| Image::parse(side.text()));
            let is_major = old.major_step(new).is_some();
            let (before, after) = (old.version()?, new.version()?);
            let goes_back = after
                .iter()
                .zip(&before)
                .find(|(a, b)| a != b)
                .is_some_and(|(a, b)| a < b);
            require(
                old.program() == new.program()
                    && (is_major || goes_back)
                    && !(is_major && runs_database(site)),
            )?;
            let step = if goes_back {
                "an older version, which may not read what the newer one wrote"
            } else {
                "a new major version, which may not be compatible"
            };
            let fix = format!(
                "Read the release notes between {} and {}; `{}` is the image to go back to",
                old.tag, new.tag, image.old
            );
            hit(
                image,
                format!("goes from {} to {}, {step}", image.old, image.new),
                fix,
            )
        },
    },
];

/// The first value on this path that the new side no longer has anywhere on it.
pub fn vanished<'a>(pair: Pair<'a>, path: &str) -> Option<&'a Node> {
    let kept: std::collections::HashSet<&str> =
        pair.new.all(path).into_iter().map(Node::text).collect();
    pair.old
        .all(path)
        .into_iter()
        .find(|old| !old.text().is_empty() && !kept.contains(old.text()))
}

/// The named items of one list that the other lacks.
fn only_in<'a>(list: &'a Node, other: &Node) -> Vec<&'a Node> {
    let names: std::collections::HashSet<&str> = other
        .items()
        .iter()
        .map(|item| item.key("name").text())
        .collect();
    list.items()
        .iter()
        .filter(|item| {
            item.get("name")
                .is_some_and(|name| !names.contains(name.text()))
        })
        .collect()
}

fn pod_marks<'a>(site: &Site<'a>) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    let metadata = site.root.at("spec.template.metadata");
    metadata
        .key("annotations")
        .fields()
        .chain(metadata.key("labels").fields())
}
