//! Names, ports and keys that something else relies on.

use super::{
    Image, Rule,
    Scope::*,
    Site,
    When::*,
    access::lost_rights,
    graded, hit, listed, mentions, require, revert, some_of,
    stateful::{changes_series, keeps_data},
};
use crate::diff::{
    Level::*,
    succession::is_next_generation,
    tree::{Node, Pair},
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
            let ports = vanished(site.root, "spec.ports.port");
            if let Some(first) = ports.first() {
                let port = some_of(&ports);
                return hit(
                    *first,
                    format!("stops serving port {port}, so callers that use it fail"),
                    format!("Keep port {port} beside any new one until every caller has moved"),
                );
            }
            let name = *vanished(site.root, "spec.ports.name").first()?;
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
            let hosts = ["spec.rules.host", "spec.hostnames", "spec.hosts"]
                .map(|path| vanished(site.root, path))
                .concat();
            if let Some(first) = hosts.first() {
                let host = some_of(&hosts);
                return hit(
                    *first,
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
            let paths = vanished(site.root, "spec.rules.http.paths.path");
            graded(
                Medium,
                *paths.first()?,
                format!("no longer routes the path {}", some_of(&paths)),
                "Keep a path until nothing calls it",
            )
        },
    },
    Rule {
        name: "dependency-removed",
        level: Medium,
        about: "A ConfigMap or a ServiceAccount is removed. High if a workload still refers to it.",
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
                "the pods that still refer to it cannot start"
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
        about: "A role loses a resource or a verb, or a binding loses a subject.",
        on: Changed(Kinds("Role ClusterRole RoleBinding ClusterRoleBinding")),
        check: |site| {
            let lost = lost_rights(site);
            if let Some((first, _)) = lost.first() {
                let rights: Vec<_> = lost.iter().map(|(_, right)| right).collect();
                return hit(
                    *first,
                    format!(
                        "no longer grants {}, so an application that does that is refused",
                        some_of(&rights)
                    ),
                    "Keep those rights, unless the new version does not use them",
                );
            }
            let mut subjects = vanished(site.root, "subjects.name");
            subjects.retain(|name| !name.text().starts_with("system:"));
            let names = some_of(&subjects);
            hit(
                *subjects.first()?,
                format!("no longer grants its role to {names}, whose requests are then refused"),
                format!("Keep {names} in `subjects` until nothing runs as it"),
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
        about: "An image's major version goes up, or its version goes down. Low for a small step back where no data is kept.",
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
                old.program() == new.program() && (is_major || goes_back) && !changes_series(site),
            )?;
            // Going back matters to what keeps data, or to callers of a newer feature.
            let is_patch = before.iter().take(2).eq(after.iter().take(2));
            let is_chore = site.is_hook() || listed("Job CronJob", site.kind());
            let is_mild = !is_major && (is_patch || is_chore) && !keeps_data(site);
            let step = if goes_back {
                "an older version, which may not read what the newer one wrote"
            } else {
                "a new major version, which may not be compatible"
            };
            let fix = format!(
                "Read the release notes between {} and {}; `{}` is the image to go back to",
                old.tag, new.tag, image.old
            );
            graded(
                if is_mild { Low } else { Medium },
                image,
                format!("goes from {} to {}, {step}", image.old, image.new),
                fix,
            )
        },
    },
];

/// The values on this path that the new side no longer has anywhere on it.
pub fn vanished<'a>(pair: Pair<'a>, path: &str) -> Vec<&'a Node> {
    let mut kept: std::collections::HashSet<&str> =
        pair.new.all(path).into_iter().map(Node::text).collect();
    pair.old
        .all(path)
        .into_iter()
        .filter(|old| !old.text().is_empty() && kept.insert(old.text()))
        .collect()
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
