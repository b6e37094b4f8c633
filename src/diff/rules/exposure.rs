//! Who can reach a workload over the network.

use super::{
    Hit, Rule,
    Scope::*,
    Site,
    When::*,
    graded, hit, listed, mentions,
    ports::{covers, isolates},
    require, revert,
    routing::workloads,
};
use crate::diff::{
    Level::*,
    format::Sign,
    tree::{Node, Pair},
};

const DATABASE_PORTS: &str =
    "1433 1521 2379 3306 5432 5672 5984 6379 8123 9042 9092 9200 11211 26257 27017";
const DATABASE_NAMES: &str =
    "postgres mysql mariadb mongo redis valkey elasticsearch cassandra memcached etcd";

/// An Ingress keeps a protection as long as it has any annotation of that family.
const PROTECTIONS: [(&str, &str); 3] = [
    (
        "authentication",
        "/auth-url /auth-type /auth-secret /auth-tls-secret /basic-auth",
    ),
    (
        "its allow-list",
        "whitelist-source-range allowlist-source-range /inbound-cidrs /allow-list",
    ),
    ("its certificate", "/certificate-arn /managed-certificates"),
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "network-policy-removed",
        level: High,
        about: "A NetworkPolicy is removed. Low for a hook's own policy, or when it is only renamed.",
        on: Removed(Kinds(
            "NetworkPolicy CiliumNetworkPolicy CiliumClusterwideNetworkPolicy GlobalNetworkPolicy",
        )),
        check: |site| {
            let mut policies = site.others.of(&site.entry.namespace, site.kind());
            let spec = site.at("spec").old;
            let same = |(_, other): &(_, Pair)| {
                spec.is_set() && other.key("spec").new.fingerprint("") == spec.fingerprint("")
            };
            if let Some((twin, _)) = site.successor.and_then(|_| policies.find(same)) {
                return graded(
                    Low,
                    0,
                    format!("is renamed to {}, with the same rules", twin.name),
                    "Nothing is needed, unless another tool refers to the old name",
                );
            }
            site.removal(
                "the pods that it isolated accept any traffic, unless another policy selects them",
                &format!(
                    "see what remains with `kubectl get networkpolicy{}`",
                    site.namespace_flag()
                ),
            )
        },
    },
    Rule {
        name: "network-policy-opened",
        level: High,
        about: "A NetworkPolicy starts to allow all ingress, or stops covering it. Medium for egress. A new policy opens nothing, and is low, unless another one is seen to isolate its pods.",
        on: Written(Kinds("NetworkPolicy")),
        check: |site| {
            let egress_level = if site.is_new() { Low } else { Medium };
            let ingress_level = if site.is_new() && !was_isolated(site) {
                Low
            } else {
                High
            };
            [(ingress_level, "Ingress", "ingress", "from"), (egress_level, "Egress", "egress", "to")].into_iter().find_map(|(level, policy_type, direction, peers)| {
                let types = site.at("spec.policyTypes");
                let is_implied = !types.new.is_set() && (policy_type == "Ingress" || site.at("spec.egress").new.is_set());
                if types.old.has(policy_type) && !types.new.has(policy_type) && !is_implied {
                    return graded(level, types, format!("stops covering {direction}, so all of it is allowed"), format!("Keep {policy_type} in `policyTypes`"));
                }
                let opening = opening(site.at("spec").key(direction), peers)?;
                graded(level, opening, format!("allows {direction} {peers} anywhere"), format!("Name the pods, namespaces or ranges that need it under `{peers}` in that rule"))
            })
        },
    },
    Rule {
        name: "service-exposed",
        level: Medium,
        about: "A Service becomes a LoadBalancer or a NodePort, or gains `externalIPs`. High for a database that is open to any address.",
        on: Written(Kinds("Service")),
        check: |site| {
            let kind = site.at("spec.type");
            let opened = kind.became("LoadBalancer").or(kind
                .became("NodePort")
                .filter(|_| !kind.old.is("LoadBalancer")));
            let opened = opened.or(site.at("spec.externalIPs").gained())?;
            let ports = site.root.new.all("spec.ports.port");
            let by_name = site.at("spec.ports").new.open || ports.is_empty();
            let is_database = ports.iter().any(|port| listed(DATABASE_PORTS, port.text()))
                || by_name && mentions(site.name(), DATABASE_NAMES);
            let is_fenced = site.at("spec.loadBalancerSourceRanges").new.is_set()
                || site.marks().any(|mark| is_internal(mark.name, mark.new));
            let (level, what) = if is_database && !is_fenced {
                (High, "a database port")
            } else {
                (Medium, "its ports")
            };
            let what = format!(
                "makes {what} reachable from outside the cluster, with `{}: {}`",
                opened.name, opened.new
            );
            graded(
                level,
                opened,
                what,
                "Keep it `type: ClusterIP` with no external address, or limit who can connect with `loadBalancerSourceRanges`",
            )
        },
    },
    Rule {
        name: "load-balancer-made-public",
        level: High,
        about: "A load balancer loses its source ranges or its internal annotation.",
        on: Changed(Kinds("Service Ingress")),
        check: |site| {
            require(site.at("spec.type").ceased("LoadBalancer").is_none())?;
            let stays_internal = site.marks().any(|mark| is_internal(mark.name, mark.new));
            let mut ranges = site
                .marks()
                .filter(|mark| mark.name.ends_with("load-balancer-source-ranges"))
                .chain([site.at("spec.loadBalancerSourceRanges")]);
            let unfenced = site
                .marks()
                .find(|mark| is_internal(mark.name, mark.old) && !stays_internal)
                .or_else(|| ranges.find(|ranges| lets_anyone_in(*ranges)))?;
            let fix = format!("Keep `{}: {}`", unfenced.name, unfenced.old);
            hit(
                unfenced,
                format!(
                    "loses the limit that `{}` set, so a private load balancer becomes public",
                    unfenced.name
                ),
                fix,
            )
        },
    },
    Rule {
        name: "ingress-unprotected",
        level: High,
        about: "An Ingress loses TLS, authentication or its allow-list. Medium for one host's TLS, if a gap hides whether it is still routed.",
        on: Changed(Kinds("Ingress")),
        check: |site| {
            if let Some(tls) = site.at("spec.tls").lost() {
                return hit(
                    tls,
                    "loses its `tls` section, so it is served in plain text or with the wrong certificate",
                    format!("Keep `tls: {}`", tls.old),
                );
            }
            let unguarded = PROTECTIONS.iter().find_map(|(protection, keys)| {
                let family = || site.marks().filter(|mark| mentions(mark.name, keys));
                let holds = |mark: Pair| {
                    mark.new.is_set() && !is_everywhere(mark.new) && !mark.new.is("none")
                };
                let lost = family()
                    .find(|mark| mark.old.is_set() && !is_everywhere(mark.old))
                    .filter(|_| !family().any(holds))?;
                hit(
                    lost,
                    format!("loses {protection} (`{}`), so access is open", lost.name),
                    revert(lost),
                )
            });
            unguarded.or_else(|| host_without_tls(site))
        },
    },
    Rule {
        name: "mesh-tls-relaxed",
        level: High,
        about: "Istio's mutual TLS leaves STRICT.",
        on: Written(Kinds("PeerAuthentication")),
        check: |site| {
            let mode = site.at("spec.mtls.mode");
            let relaxed = mode.ceased("STRICT").or(mode.became("DISABLE"))?;
            hit(
                relaxed,
                format!(
                    "takes mutual TLS from {} to {}, so unauthenticated traffic is accepted",
                    mode.old, mode.new
                ),
                "Set `mtls.mode: STRICT`",
            )
        },
    },
    Rule {
        name: "mesh-policy-removed",
        level: High,
        about: "An Istio AuthorizationPolicy, or a PeerAuthentication that may be STRICT, is removed.",
        on: Removed(Kinds("AuthorizationPolicy PeerAuthentication")),
        check: |site| {
            require(!listed(
                "PERMISSIVE DISABLE",
                site.at("spec.mtls.mode").old.text(),
            ))?;
            site.loss(
                "traffic that it refused may now be accepted",
                "check that a namespace-wide or mesh-wide policy covers the same workloads",
            )
        },
    },
];

/// Whether another policy already selected the pods that this one does.
fn was_isolated(site: &Site<'_>) -> bool {
    let own = site.at("spec").new;
    let policies = site.others.of(&site.entry.namespace, "NetworkPolicy");
    policies
        .map(|(_, root)| root.old.key("spec"))
        .filter(|other| isolates(other))
        .any(|other| {
            let [mine, theirs] = [own, other].map(|policy| policy.key("podSelector"));
            !mine.is_set()
                || !theirs.is_set() && !other.open
                || mine.fingerprint("") == theirs.fingerprint("")
                || workloads(site).any(|(_, root)| covers(own, root.new) && covers(other, root.old))
        })
}

/// A host that leaves `tls` while its rule stays.
fn host_without_tls(site: &Site<'_>) -> Option<Hit> {
    let Pair { old, new, .. } = site.root;
    let (kept, routed) = (new.all("spec.tls.hosts"), new.all("spec.rules.host"));
    require(!kept.iter().any(|own| own.text().starts_with('*')))?;
    old.all("spec.tls.hosts").into_iter().take(200).find_map(|host| {
        let name = host.text();
        require(!name.starts_with('*') && !kept.iter().any(|own| own.is(name)))?;
        let lines = site.entry.lines.iter();
        let removals = lines.filter(|line| line.sign == Sign::Old && line.text.contains(name));
        let level = if routed.iter().any(|own| own.is(name)) {
            High
        } else {
            require(!site.is_whole() && removals.count() == 1)?;
            Medium
        };
        graded(
            level,
            host,
            format!("loses TLS for {name} but not its rule, so that host is served in plain text or with the wrong certificate"),
            format!("Keep {name} under `tls`, or remove its rule too"),
        )
    })
}

fn is_internal(key: &str, value: &Node) -> bool {
    let is_scheme = key.ends_with("scheme") || key.ends_with("load-balancer-type");
    is_scheme && value.is("internal")
        || key.contains("internal")
            && key.contains("balancer")
            && !key.ends_with("subnet")
            && value.is_set()
            && !value.is("false")
}

fn is_everywhere(ranges: &Node) -> bool {
    let mut all = ranges
        .items()
        .iter()
        .chain([ranges])
        .flat_map(|range| range.text().split(','));
    all.any(|range| matches!(range.trim(), "0.0.0.0/0" | "::/0"))
}

fn lets_anyone_in(ranges: Pair<'_>) -> bool {
    ranges.old.is_set()
        && !is_everywhere(ranges.old)
        && (!ranges.new.is_set() || is_everywhere(ranges.new))
}

/// The node by which the rules newly allow every peer.
fn opening<'a>(rules: Pair<'a>, peers: &'a str) -> Option<&'a Node> {
    let allows_all = |side: &'a Node| {
        let empty = side.items().iter().find(|rule| {
            rule.exists() && !rule.open && !rule.fields().iter().any(|(_, part)| part.is_set())
        });
        empty.or_else(|| {
            side.find("cidr")
                .into_iter()
                .find(|range| is_everywhere(range))
        })
    };
    require(allows_all(rules.old).is_none())?;
    let unlimited = || {
        rules
            .items()
            .into_iter()
            .filter(|rule| rule.new.exists())
            .find_map(|rule| rule.key(peers).lost())
    };
    let fewer_limited = rules.new.find(peers).len() < rules.old.find(peers).len()
        || rules.new.find(peers).iter().any(|list| !list.is_set());
    allows_all(rules.new).or_else(|| unlimited().filter(|_| fewer_limited).map(|peers| peers.old))
}
