//! Whether traffic still arrives at a port on which something listens. A declaration alone opens nothing.

use std::collections::BTreeSet;

use super::{
    Rule,
    Scope::*,
    Site,
    When::*,
    graded, hit,
    interfaces::vanished,
    pod_spec, require, revert,
    routing::{selects, workloads},
    some_of,
};
use crate::diff::{
    Level::*,
    tree::{Node, Pair},
};

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const LABELS: &str = "spec.template.metadata.labels";

pub const RULES: &[Rule] = &[
    Rule {
        name: "port-still-used",
        level: High,
        about: "A probe or a Service still points at a port name that a container drops, or at a number that its settings no longer give. Medium where the diff does not show a name's users, or a name moves away from the number that the settings give.",
        on: Changed(Containers),
        check: |site| {
            let is_used = |port: &&Node| {
                let probes = PROBES
                    .into_iter()
                    .flat_map(|probe| site.here.new.key(probe).find("port"));
                let mut users = probes.chain(
                    services_of(site, site.root.new, site.name())
                        .into_iter()
                        .flat_map(targets),
                );
                users.any(|user| user.is(port.text()))
            };
            let names = vanished(site.here, "ports.name");
            let numbers = vanished(site.here, "ports.containerPort");
            let (closed, declared): (Vec<_>, Vec<_>) = numbers
                .into_iter()
                .filter(|port| {
                    !site
                        .pod
                        .new
                        .find("containerPort")
                        .iter()
                        .any(|own| own.is(port.text()))
                })
                .partition(|port| {
                    is_configured(site.here.old, port) && !is_configured(site.here.new, port)
                });
            let broken: Vec<_> = names
                .iter()
                .copied()
                .chain(closed)
                .filter(is_used)
                .collect();
            if let Some(first) = broken.first() {
                let ports = some_of(&broken);
                return hit(
                    *first,
                    format!(
                        "drops the port {ports}, which a probe or a Service still points at, so they fail"
                    ),
                    format!(
                        "Keep the port {ports}, or point the probes and the Service's `targetPort` at the new one"
                    ),
                );
            }
            let moved = site.at("ports").items().into_iter().find(|port| {
                let number = port.key("containerPort");
                declared.iter().any(|old| std::ptr::eq(*old, number.old))
                    && number.new.is_set()
                    && is_configured(site.here.new, number.old)
                    && port.new.get("name").is_some_and(|name| is_used(&name))
            });
            if let Some(port) = moved {
                let (name, number) = (port.new.key("name"), port.key("containerPort"));
                return graded(
                    Medium,
                    number,
                    format!(
                        "moves the port {name} to {} while its settings still give {}, so what uses the name may reach nothing",
                        number.new, number.old
                    ),
                    revert(number),
                );
            }
            let name = *names.first().filter(|_| !site.others.is_our_own)?;
            let mut services = site.others.of(&site.entry.namespace, "Service");
            require(services.all(|(_, root)| !root.at("spec.ports").differs()))?;
            graded(
                Medium,
                name,
                format!(
                    "no longer has a port named {name}, which an unchanged Service or probe may point at"
                ),
                format!(
                    "Keep `name: {name}`, or check each `targetPort` with `kubectl get service{} -o yaml`",
                    site.namespace_flag()
                ),
            )
        },
    },
    Rule {
        name: "target-port-changed",
        level: Medium,
        about: "A Service is pointed at a port that no container declares, probes or is set to. High if its pods are shown whole.",
        on: Changed(Kinds("Service")),
        check: |site| {
            let target = site.at("spec.ports").items().into_iter().find_map(|port| {
                let [old, new] = [port.old, port.new]
                    .map(|side| side.get("targetPort").unwrap_or(side.key("port")));
                let is_written = port.key("targetPort").differs()
                    || port.new.get("targetPort").is_none() && !port.new.open;
                Pair {
                    name: "targetPort",
                    old,
                    new,
                }
                .replaced()
                .filter(|_| is_written)
            })?;
            let selector = site.at("spec.selector").new;
            let selected = || {
                site.others
                    .selectable(&site.entry.namespace, selector)
                    .into_iter()
                    .map(|(entry, root)| {
                        (
                            selects(selector, root.new.at(LABELS)),
                            pod_spec(&entry.kind, root).new,
                        )
                    })
            };
            require(
                !selected().any(|(selects, pod)| selects != Some(false) && serves(pod, target.new)),
            )?;
            let is_shown = selected().any(|(selects, pod)| selects == Some(true) && !pod.open);
            let (level, pods) = if is_shown {
                (High, "its pods")
            } else {
                (Medium, "the containers in this diff")
            };
            graded(
                level,
                target,
                format!(
                    "sends traffic to port {} instead of {}, and none of {pods} declares or probes that port",
                    target.new, target.old
                ),
                format!(
                    "{}, unless the pods listen on {}",
                    revert(target),
                    target.new
                ),
            )
        },
    },
    Rule {
        name: "policy-shuts-port",
        level: Medium,
        about: "A NetworkPolicy is added or narrowed, and no longer lets in a port that its pods serve. Low for a first policy whose pods the diff does not show.",
        on: Written(Kinds("NetworkPolicy")),
        check: |site| {
            let spec = site.at("spec");
            require(isolates(spec.new) && spec.new.key("ingress").is_set() && spec.differs())?;
            let mut shut = BTreeSet::new();
            let mut is_shown = false;
            for (entry, root) in workloads(site).filter(|(_, root)| covers(spec.new, root.new)) {
                let pod = pod_spec(&entry.kind, root).new;
                is_shown |= !pod.open;
                let policies: Vec<_> = site
                    .others
                    .of(&site.entry.namespace, "NetworkPolicy")
                    .map(|(_, policy)| policy.key("spec"))
                    .collect();
                let is_open = |side: fn(Pair<'_>) -> &Node, port: &Node| {
                    let mut own = policies
                        .iter()
                        .map(|policy| side(*policy))
                        .filter(|policy| isolates(policy) && covers(policy, root.new))
                        .peekable();
                    own.peek().is_none() || own.any(|policy| allows(policy, pod, port))
                };
                let services = services_of(site, root.new, &entry.name);
                let served: Vec<_> = match services.is_empty() {
                    true => pod.all("containers.ports.containerPort"),
                    false => services.into_iter().flat_map(targets).collect(),
                };
                let closed = served
                    .into_iter()
                    .filter(|port| is_open(|it| it.old, port) && !is_open(|it| it.new, port));
                shut.extend(closed.map(|port| number_of(pod, port).to_owned()));
            }
            if !is_shown {
                let lost = vanished(site.root, "spec.ingress.ports.port");
                let is_open = |rule: &Node| !rule.open && !rule.key("ports").is_set();
                require(!spec.new.key("ingress").items().iter().any(is_open))?;
                shut.extend(lost.iter().map(|port| port.text().to_owned()));
            }
            if shut.is_empty() {
                let ports = spec.new.all("ingress.ports.port");
                require(site.is_new() && !is_shown && !ports.is_empty())?;
                return graded(
                    Low,
                    spec,
                    format!(
                        "lets in only port {}; any other that its pods serve is shut, unless another policy allows it",
                        some_of(&ports)
                    ),
                    "Compare it with the `targetPort` of each Service that selects those pods",
                );
            }
            let ports = some_of(&shut.into_iter().collect::<Vec<_>>());
            hit(
                spec,
                format!("no longer lets traffic in on port {ports}, which its pods serve"),
                format!("Allow port {ports} in one of its `ingress` rules"),
            )
        },
    },
];

/// The Services that select a workload's pods after the change.
fn services_of<'a>(site: &Site<'a>, workload: &Node, name: &str) -> Vec<&'a Node> {
    let services = site.others.of(&site.entry.namespace, "Service");
    let own = services.filter(|(entry, root)| {
        selects(root.new.at("spec.selector"), workload.at(LABELS)).unwrap_or(entry.name == name)
    });
    own.map(|(_, root)| root.new).collect()
}

fn targets(service: &Node) -> Vec<&Node> {
    let ports = service.all("spec.ports").into_iter();
    ports
        .filter_map(|port| {
            port.get("targetPort")
                .or(port.get("port").filter(|_| !port.open))
        })
        .collect()
}

/// Whether a container's arguments or variables give this number.
fn is_configured(container: &Node, port: &Node) -> bool {
    let settings = ["command", "args", "env.value"]
        .into_iter()
        .flat_map(|path| container.all(path));
    let mut numbers =
        settings.flat_map(|setting| setting.text().split(|c: char| !c.is_ascii_digit()));
    port.is_set() && numbers.any(|number| number == port.text())
}

fn serves(pod: &Node, port: &Node) -> bool {
    let containers = ["containers", "initContainers"]
        .into_iter()
        .flat_map(|list| pod.all(list));
    containers.into_iter().any(|container| {
        let declared = ["ports.name", "ports.containerPort"]
            .into_iter()
            .flat_map(|path| container.all(path));
        let probed = PROBES
            .into_iter()
            .flat_map(|probe| container.key(probe).find("port"));
        let is_number = port.number().is_some();
        declared
            .chain(probed.filter(|_| is_number))
            .any(|own| own.is(port.text()))
            || is_configured(container, port)
    })
}

fn number_of<'a>(pod: &'a Node, port: &'a Node) -> &'a str {
    let named = pod
        .all("containers.ports")
        .into_iter()
        .find(|own| own.key("name").is(port.text()));
    named.map_or(port, |own| own.key("containerPort")).text()
}

pub fn isolates(policy: &Node) -> bool {
    let types = policy.key("policyTypes");
    policy.exists() && (types.has("Ingress") || !types.is_set())
}

/// Whether a policy surely selects a workload's pods.
pub fn covers(policy: &Node, workload: &Node) -> bool {
    let selector = policy.key("podSelector");
    let is_everything = !policy.open && !selector.is_set();
    workload.exists()
        && (is_everything
            || selects(selector.key("matchLabels"), workload.at(LABELS)) == Some(true))
}

/// Also where a gap hides the answer.
fn allows(policy: &Node, pod: &Node, port: &Node) -> bool {
    let wanted = number_of(pod, port);
    let in_range = |rule: &Node| {
        let (first, last) = (rule.key("port").number()?, rule.key("endPort").number()?);
        Some((first..=last).contains(&wanted.parse().ok()?))
    };
    let rules = policy.key("ingress");
    rules.open
        || rules.items().iter().any(|rule| {
            let ports = rule.key("ports");
            let names_it = |own: &Node| {
                own.get("port")
                    .is_none_or(|own| number_of(pod, own) == wanted)
                    || in_range(own) == Some(true)
            };
            !ports.is_set() || ports.open || ports.items().iter().any(names_it)
        })
}
