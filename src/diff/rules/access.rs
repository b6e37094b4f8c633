//! RBAC, and the admission checks that stand guard over it.

use std::collections::BTreeMap;

use super::{Rule, Scope::*, Site, When::*, graded, hit, listed, require, revert, some_of};
use crate::diff::{
    Level::{self, *},
    tree::Node,
};

const BINDINGS: &str = "ClusterRoleBinding RoleBinding";
const EVERYBODY: &str =
    "system:anonymous system:unauthenticated system:authenticated system:serviceaccounts";

/// Resources, the verbs that make them dangerous, and what that allows.
const POWERS: [(&str, &str, &str); 7] = [
    ("secrets", "get list watch", "read Secrets"),
    (
        "pods/exec pods/attach",
        "create get",
        "run commands in pods (pods/exec)",
    ),
    (
        "nodes/proxy",
        "create get",
        "reach the kubelet's API (nodes/proxy)",
    ),
    (
        "serviceaccounts/token",
        "create",
        "mint tokens for service accounts",
    ),
    ("*", "escalate", "escalate roles"),
    ("*", "bind", "bind any role"),
    ("*", "impersonate", "impersonate other users"),
];

pub const RULES: &[Rule] = &[
    Rule {
        name: "cluster-admin-granted",
        level: High,
        about: "A binding to `cluster-admin` is added or gains a subject. Medium if a gap hides which role a ClusterRoleBinding's new subject gets, unless it is named for admins.",
        on: Written(Kinds(BINDINGS)),
        check: |site| {
            let role = site.at("roleRef.name");
            let subject = new_subjects(site).into_iter().next();
            let fix = format!(
                "Bind a role with only the rights that are needed; {} shows the binding as it is",
                site.kubectl("get", "-o wide --ignore-not-found")
            );
            if !role.new.exists() && site.kind() == "ClusterRoleBinding" {
                let level = if site.name().contains("admin") {
                    High
                } else {
                    Medium
                };
                return graded(
                    level,
                    subject?,
                    format!(
                        "grants a cluster-wide role, which the diff does not show, to {}",
                        subject?
                    ),
                    fix,
                );
            }
            require(role.new.is("cluster-admin"))?;
            let at = role
                .became("cluster-admin")
                .map(|role| role.new)
                .or(subject)?;
            let reach = if site.kind() == "RoleBinding" {
                "namespace"
            } else {
                "cluster"
            };
            let who = subject.map_or("its subjects".into(), Node::to_string);
            hit(
                at,
                format!("grants cluster-admin, and so full control of the {reach}, to {who}"),
                fix,
            )
        },
    },
    Rule {
        name: "granted-to-everybody",
        level: High,
        about: "A binding gains `system:anonymous`, `system:unauthenticated`, `system:authenticated` or `system:serviceaccounts`.",
        on: Written(Kinds(BINDINGS)),
        check: |site| {
            let group = new_subjects(site)
                .into_iter()
                .find(|name| listed(EVERYBODY, name.text()))?;
            hit(
                group,
                format!("grants its role to {group}, which is to say to everybody"),
                format!("Replace {group} with the service accounts that need the role"),
            )
        },
    },
    Rule {
        name: "rbac-wildcard",
        level: High,
        about: "A ClusterRole gains `*` in its verbs or resources. Medium in a Role, or when a rule that already had the `*` is only extended.",
        on: Written(Kinds("ClusterRole Role")),
        check: |site| {
            let before = grants(site.root.old);
            let wild = grants(site.root.new)
                .into_iter()
                .filter(|grant| !before.iter().any(|old| old.covers(grant)))
                .filter_map(|grant| {
                    let star = [grant.verbs, grant.resources]
                        .into_iter()
                        .flat_map(Node::items)
                        .find(|item| item.is("*"))?;
                    let widens_all = grant
                        .groups
                        .items()
                        .iter()
                        .any(|group| group.is("*") && site.entry.is_edited(group.line));
                    let is_fresh = site.entry.is_edited(star.line) || widens_all;
                    require(
                        is_fresh
                            || [grant.verbs, grant.resources, grant.groups]
                                .into_iter()
                                .flat_map(Node::items)
                                .any(|item| site.is_written(item)),
                    )?;
                    Some((if is_fresh { by_reach(site) } else { Medium }, star, grant))
                });
            let (level, star, grant) = wild.rev().max_by_key(|(level, ..)| *level)?;
            let part = |list: &Node, name: &str| {
                if list.items().is_empty() {
                    format!("its {name}")
                } else {
                    format!("the {name} {list}")
                }
            };
            let what = format!(
                "grants {} on {}; a wildcard also covers whatever is added later",
                part(grant.verbs, "verbs"),
                part(grant.resources, "resources")
            );
            graded(
                level,
                star,
                what,
                "Replace `*` with the verbs and resources that the application uses",
            )
        },
    },
    Rule {
        name: "rbac-escalation",
        level: High,
        about: "A ClusterRole may newly read Secrets, exec into pods, proxy to nodes, mint tokens, escalate, bind or impersonate. Medium in a Role, for named objects only, or if a gap hides which resources a ClusterRole may newly get, list, watch or create.",
        on: Written(Kinds("ClusterRole Role")),
        check: |site| {
            let before = powers(site.root.old);
            let mut gained = powers(site.root.new);
            gained.retain(|power, (is_broad, _)| {
                before
                    .get(power)
                    .is_none_or(|(was_broad, _)| *is_broad && !was_broad)
            });
            let Some((is_broad, at)) = gained.values().max_by_key(|(is_broad, _)| *is_broad) else {
                let verb = verb_on_hidden_resources(site)?;
                return graded(
                    Medium,
                    verb,
                    format!(
                        "may now `{verb}` resources that the diff does not show, which could be Secrets or pods/exec"
                    ),
                    "Show the whole rule, by giving the diff more context",
                );
            };
            let what = format!(
                "may now {}, which leads to more privilege",
                gained.keys().copied().collect::<Vec<_>>().join(", and ")
            );
            let fix = format!(
                "Remove `{at}` from the rule, or confine it to one namespace and to named objects with `resourceNames`"
            );
            graded(
                if *is_broad { by_reach(site) } else { Medium },
                *at,
                what,
                fix,
            )
        },
    },
    Rule {
        name: "pod-security-lowered",
        level: High,
        about: "A Namespace's Pod Security `enforce` level is lowered or removed.",
        on: Changed(Kinds("Namespace")),
        check: |site| {
            let enforce = site.mark("pod-security.kubernetes.io/enforce");
            let strictness = |level: &Node| {
                ["baseline", "restricted"]
                    .iter()
                    .position(|name| level.is(name))
            };
            require(strictness(enforce.new) < strictness(enforce.old))?;
            hit(
                enforce,
                format!(
                    "lowers Pod Security from {} to {}, so it admits pods that it refused",
                    enforce.old, enforce.new
                ),
                revert(enforce),
            )
        },
    },
    Rule {
        name: "admission-check-removed",
        level: Medium,
        about: "A validating webhook or an admission policy is removed.",
        on: Removed(Kinds(
            "ValidatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ClusterPolicy",
        )),
        check: |site| {
            site.loss(
                "what it refused is now admitted",
                "check that another policy covers the same ground",
            )
        },
    },
    Rule {
        name: "admission-check-weakened",
        level: Medium,
        about: "A webhook's or a policy's `failurePolicy` becomes Ignore, or one webhook of several is dropped.",
        on: Changed(Kinds(
            "ValidatingWebhookConfiguration MutatingWebhookConfiguration ValidatingAdmissionPolicy",
        )),
        check: |site| {
            let hooks = site.at("webhooks").items();
            let mut kept = hooks
                .iter()
                .copied()
                .filter(|hook| hook.old.exists())
                .chain([site.at("spec")]);
            if let Some(policy) = kept.find_map(|hook| hook.key("failurePolicy").became("Ignore")) {
                return hit(
                    policy,
                    "sets `failurePolicy: Ignore`, so its check is skipped whenever it fails",
                    "Set `failurePolicy: Fail`",
                );
            }
            let name = hooks
                .iter()
                .find_map(|hook| hook.lost())
                .filter(|_| site.kind().starts_with("Validating"))?
                .old
                .get("name")?;
            hit(
                name,
                format!("loses the webhook {name}, so what it refused is now admitted"),
                format!("Keep {name}, or check that another policy covers it"),
            )
        },
    },
];

fn by_reach(site: &Site<'_>) -> Level {
    if site.kind() == "ClusterRole" {
        High
    } else {
        Medium
    }
}

/// The names of the subjects that the binding did not have.
fn new_subjects<'a>(site: &Site<'a>) -> Vec<&'a Node> {
    let before = site.at("subjects").old.items();
    let same = |a: &Node, b: &Node, key| a.key(key).text() == b.key(key).text();
    let is_known = |new: &Node| {
        before.iter().any(|old| {
            same(old, new, "name")
                && (same(old, new, "namespace")
                    || old.open
                    || new.open
                    || !old.key("namespace").is_set())
        })
    };
    site.at("subjects")
        .new
        .items()
        .iter()
        .filter(|subject| !is_known(subject))
        .filter_map(|subject| subject.get("name"))
        .collect()
}

/// One rule of a role. A list that a gap hides is empty.
#[derive(Clone, Copy)]
struct Grant<'a> {
    groups: &'a Node,
    resources: &'a Node,
    verbs: &'a Node,
    is_broad: bool,
}

fn grants<'a>(role: &'a Node) -> Vec<Grant<'a>> {
    let on_resources = role
        .key("rules")
        .items()
        .iter()
        .filter(|rule| rule.get("nonResourceURLs").is_none());
    let grant = |rule: &'a Node| Grant {
        groups: rule.key("apiGroups"),
        resources: rule.key("resources"),
        verbs: rule.key("verbs"),
        is_broad: !rule.key("resourceNames").is_set(),
    };
    on_resources.map(grant).collect()
}

impl Grant<'_> {
    fn covers(&self, other: &Self) -> bool {
        let lists = [
            (self.groups, other.groups),
            (self.resources, other.resources),
            (self.verbs, other.verbs),
        ];
        lists.iter().all(|(own, wanted)| {
            own.has("*") || wanted.items().iter().all(|item| own.has(item.text()))
        })
    }
}

/// What a role no longer allows, each with its word in the diff. Giving up `*` or Secrets is hardening.
pub fn lost_rights<'a>(site: &Site<'a>) -> Vec<(&'a Node, String)> {
    let after = grants(site.root.new);
    let has = |list: &Node, word: &Node| list.has("*") || list.has(word.text());
    let mut lost: Vec<(&Node, String)> = Vec::new();
    for grant in grants(site.root.old) {
        let named = |word: &&Node| !listed("* secrets podsecuritypolicies", word.text());
        let hidden = grant
            .resources
            .items()
            .is_empty()
            .then_some(grant.resources);
        for resource in grant.resources.items().iter().filter(named).chain(hidden) {
            let is_about = |new: &&Grant| {
                has(new.resources, resource) || hidden.is_some() && new.resources.items().is_empty()
            };
            let kept: Vec<_> = after.iter().filter(is_about).collect();
            let is_gone = |verb: &&Node| {
                named(verb) && site.is_written(verb) && !kept.iter().any(|new| has(new.verbs, verb))
            };
            let verbs: Vec<_> = grant.verbs.items().iter().filter(is_gone).collect();
            let on = hidden.map_or(resource.to_string(), |_| {
                "a resource that the diff hides".into()
            });
            let right = match verbs.first() {
                _ if kept.is_empty() && hidden.is_none() => (resource, format!("access to {on}")),
                Some(first) => (*first, format!("{} on {on}", some_of(&verbs))),
                None => continue,
            };
            if lost.iter().all(|known| known.1 != right.1) {
                lost.push(right);
            }
        }
    }
    lost
}

/// A verb that a ClusterRole gains, and that would be a dangerous power on some resources.
fn verb_on_hidden_resources<'a>(site: &Site<'a>) -> Option<&'a Node> {
    require(site.kind() == "ClusterRole")?;
    let on_hidden = |role: &'a Node| {
        let hidden = grants(role)
            .into_iter()
            .filter(|grant| grant.resources.items().is_empty());
        hidden.flat_map(|grant| grant.verbs.items())
    };
    // With no verb of the old rule in sight, it is not even sure that these are verbs.
    on_hidden(site.root.old).next()?;
    let lacks =
        |verbs: &str| !on_hidden(site.root.old).any(|had| had.is("*") || listed(verbs, had.text()));
    on_hidden(site.root.new).find(|verb| {
        let is_gained =
            |(_, verbs, _): &(&str, &str, &str)| listed(verbs, verb.text()) && lacks(verbs);
        site.is_written(verb) && POWERS.iter().any(is_gained)
    })
}

/// Each dangerous power of a role: whether it is for all objects, and the word that grants it.
fn powers(role: &Node) -> BTreeMap<&'static str, (bool, &Node)> {
    let mut found = BTreeMap::new();
    for grant in grants(role) {
        for (resources, verbs, power) in POWERS {
            let verb = grant
                .verbs
                .items()
                .iter()
                .find(|verb| listed(verbs, verb.text()));
            let resource = grant
                .resources
                .items()
                .iter()
                .find(|resource| listed(resources, resource.text()));
            let may = verb.is_some()
                || grant.verbs.has("*")
                || grant.verbs.items().is_empty()
                || grant.verbs.open && resources != "secrets";
            let is_core = grant.groups.items().is_empty()
                || grant.groups.has("")
                || grant.groups.has("*")
                || grant.groups.open;
            let word = if resources == "*" {
                verb
            } else {
                resource.filter(|_| may && is_core)
            };
            if let Some(word) = word {
                let known = found.entry(power).or_insert((grant.is_broad, word));
                if grant.is_broad && !known.0 {
                    *known = (true, word);
                }
            }
        }
    }
    found
}
