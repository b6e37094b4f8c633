//! Whether anything is left to answer: replicas, Services, routes and disruption budgets.

use super::{
    Hit, Rule, Scope::*, Site, When::*, data_loss::is_backup, graded, hit, interfaces::vanished,
    listed, movement, pod_spec, require, revert, site::SERVERS,
};
use crate::diff::{
    Level::*,
    format::{Entry, Verb},
    tree::{Node, Pair, rebuild},
};

const STORM: usize = 10;

pub const RULES: &[Rule] = &[
    Rule {
        name: "scaled-to-zero",
        level: High,
        about: "Replicas go to 0.",
        on: Changed(AnyKind),
        check: |site| {
            let replicas = site.sets("spec.replicas", "0")?;
            let count = if replicas.old.is_set() {
                replicas.old.text()
            } else {
                "1"
            };
            let fix = format!(
                "Keep `replicas: {count}`. If it is already applied, run {}",
                site.kubectl(
                    "scale",
                    &crate::text::shell_word(&format!("--replicas={count}"))
                )
            );
            hit(
                replicas,
                format!("is scaled from {count} to 0 replicas, so it stops serving"),
                fix,
            )
        },
    },
    Rule {
        name: "replicas-cut",
        level: Medium,
        about: "Replicas go to 1, or are cut by half or more.",
        on: Changed(Kinds(
            "Deployment ReplicaSet Rollout HorizontalPodAutoscaler",
        )),
        check: |site| {
            let count = site.at(if site.kind() == "HorizontalPodAutoscaler" {
                "spec.minReplicas"
            } else {
                "spec.replicas"
            });
            let replicas = count.moved(|old, new| new > 0.0 && new * 2.0 <= old)?;
            let effect = if replicas.new.is("1") {
                "one restart is an outage"
            } else {
                "half or more of its capacity is gone"
            };
            hit(
                replicas,
                format!("cuts {}, so {effect}", movement(replicas)),
                revert(replicas),
            )
        },
    },
    Rule {
        name: "replicas-unset",
        level: Medium,
        about: "`replicas` is removed, usually as an autoscaler arrives, so the count falls to 1 until it reacts.",
        on: Changed(Kinds("Deployment StatefulSet Rollout")),
        check: |site| {
            let replicas = site
                .at("spec.replicas")
                .lost()
                .filter(|replicas| replicas.old.number() > Some(1.0))?;
            let fix = format!(
                "Deploy at a quiet time, and run {} straight after",
                site.kubectl("scale", &format!("--replicas={}", replicas.old))
            );
            hit(
                replicas,
                format!(
                    "drops `replicas: {}`, so it falls to 1 pod until an autoscaler reacts",
                    replicas.old
                ),
                fix,
            )
        },
    },
    Rule {
        name: "workload-removed",
        level: High,
        about: "A Deployment or a DaemonSet is removed. Low if it had no replicas.",
        on: Removed(Kinds("Deployment DaemonSet Rollout")),
        check: |site| {
            let found = site.loss(
                "its pods stop, and whatever they served goes down",
                "check that nothing still calls it",
            )?;
            Some(Hit {
                level: found
                    .level
                    .or(site.at("spec.replicas").old.is("0").then_some(Low)),
                ..found
            })
        },
    },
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
        name: "workload-renamed",
        level: Medium,
        about: "A Deployment or a DaemonSet is renamed.",
        on: Removed(Kinds("Deployment DaemonSet Rollout")),
        check: |site| {
            site.successor.and_then(|_| {
                site.removal(
                    "the old pods go without waiting for the new ones to be ready",
                    "add the new one first and remove the old in a later deploy",
                )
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
            let labels: Vec<_> = workloads(site)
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
        name: "port-still-used",
        level: High,
        about: "A container drops a port that its probe, or a Service in the diff, still points at. Medium for a named port whose users the diff does not show.",
        on: Changed(Containers),
        check: |site| {
            let number = vanished(site.here, "ports.containerPort").filter(|port| {
                !site
                    .pod
                    .new
                    .find("containerPort")
                    .iter()
                    .any(|own| own.is(port.text()))
            });
            let name = vanished(site.here, "ports.name");
            let uses = |port: &&Node| {
                let probes = ["livenessProbe", "readinessProbe", "startupProbe"]
                    .into_iter()
                    .flat_map(|probe| site.here.new.key(probe).find("port"));
                let labels = site.root.new.at("spec.template.metadata.labels");
                let services = site.others.of(&site.entry.namespace, "Service");
                let own = services.filter(|(entry, root)| {
                    selects(root.new.at("spec.selector"), labels)
                        .unwrap_or(entry.name == site.name())
                });
                probes
                    .chain(own.flat_map(|(_, root)| root.new.all("spec.ports.targetPort")))
                    .any(|user| user.is(port.text()))
            };
            if let Some(port) = [name, number].into_iter().flatten().find(uses) {
                return hit(
                    port,
                    format!(
                        "drops the port {port}, which a probe or a Service still points at, so they fail"
                    ),
                    format!(
                        "Keep the port {port}, or point the probes and the Service's `targetPort` at the new one"
                    ),
                );
            }
            let name = name.filter(|_| {
                site.others
                    .of(&site.entry.namespace, "Service")
                    .all(|(_, root)| !root.at("spec.ports").differs())
            })?;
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
        about: "A Service points at a port that no container in the diff has. High if it is a name that its pods lack.",
        on: Changed(Kinds("Service")),
        check: |site| {
            let target = site
                .at("spec.ports")
                .items()
                .into_iter()
                .find_map(|port| port.key("targetPort").replaced())?;
            let has = |(entry, root): &(&Entry, Pair)| {
                let ports = pod_spec(&entry.kind, *root).new.all("containers.ports");
                ports.iter().any(|port| {
                    ["name", "containerPort"]
                        .iter()
                        .any(|key| port.key(key).is(target.new.text()))
                })
            };
            require(!workloads(site).any(|workload| has(&workload)))?;
            let is_shown = workloads(site).any(|(_, root)| {
                !root.new.open
                    && selects(
                        site.at("spec.selector").new,
                        root.new.at("spec.template.metadata.labels"),
                    ) == Some(true)
            });
            let what = format!(
                "sends traffic to port {} instead of {}, and no container in this diff has that port",
                target.new, target.old
            );
            graded(
                if is_shown && target.new.number().is_none() {
                    High
                } else {
                    Medium
                },
                target,
                what,
                format!(
                    "{}, unless the pods listen on {}",
                    revert(target),
                    target.new
                ),
            )
        },
    },
    Rule {
        name: "backend-removed",
        level: High,
        about: "An Ingress points at a Service that the diff removes.",
        on: Written(Kinds("Ingress")),
        check: |site| {
            let is_removed = |name: &&Node| {
                site.others.entries().iter().any(|other| {
                    other.verb == Verb::Removed
                        && other.kind == "Service"
                        && other.namespace == site.entry.namespace
                        && name.is(&other.name)
                })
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
        name: "budget-removed",
        level: Medium,
        about: "A PodDisruptionBudget is removed.",
        on: Removed(Kinds("PodDisruptionBudget")),
        check: |site| {
            site.loss(
                "a node drain can evict all of its pods at once",
                "drain nodes one at a time",
            )
        },
    },
    Rule {
        name: "budget-loosened",
        level: Medium,
        about: "A PodDisruptionBudget allows more pods to be down.",
        on: Changed(Kinds("PodDisruptionBudget")),
        check: |site| {
            let bound = |path, looser: fn(f64, f64) -> bool| {
                let bound = site.at(path);
                let [old, new] = [bound.old, bound.new]
                    .map(|side| side.text().trim_end_matches('%').parse::<f64>().ok());
                let is_comparable = bound.old.text().ends_with('%')
                    == bound.new.text().ends_with('%')
                    || bound.new.is("0")
                    || bound.new.is("100%");
                (is_comparable && looser(old?, new?) && !listed("0 0% 100%", bound.old.text()))
                    .then_some(bound)
            };
            let loosened = bound("spec.minAvailable", |old, new| new < old)
                .or(bound("spec.maxUnavailable", |old, new| new > old))?;
            hit(
                loosened,
                format!(
                    "changes {}, so a drain can take more pods at once",
                    movement(loosened)
                ),
                revert(loosened),
            )
        },
    },
    Rule {
        name: "budget-blocks-drains",
        level: Medium,
        about: "A PodDisruptionBudget allows no pod to be evicted.",
        on: Written(Kinds("PodDisruptionBudget")),
        check: |site| {
            let (least, most) = (site.at("spec.minAvailable"), site.at("spec.maxUnavailable"));
            let needs_all = |least: &Pair| {
                workloads(site).any(|(entry, root)| {
                    let is_own = selects(
                        site.at("spec.selector.matchLabels").new,
                        root.new.at("spec.template.metadata.labels"),
                    )
                    .unwrap_or(entry.name == site.name());
                    is_own
                        && root
                            .new
                            .at("spec.replicas")
                            .number()
                            .is_some_and(|replicas| least.new.number() >= Some(replicas))
                })
            };
            let bound = most
                .became("0")
                .or(most.became("0%"))
                .or(least.became("100%"))
                .or_else(|| least.changed().filter(needs_all))?;
            hit(
                bound,
                format!(
                    "allows no eviction with `{}: {}`, so node drains hang",
                    bound.name, bound.new
                ),
                "Set `maxUnavailable: 1` instead",
            )
        },
    },
    Rule {
        name: "no-disruption-budget",
        level: Low,
        about: "A new workload has several replicas, and the diff holds no PodDisruptionBudget for it.",
        on: Added(Kinds("Deployment StatefulSet")),
        check: |site| {
            let replicas = site.at("spec.replicas").new;
            let labels = site.at("spec.template.metadata.labels").new;
            let mut budgets = site.others.of(&site.entry.namespace, "PodDisruptionBudget");
            require(
                replicas.number()? > 1.0
                    && !budgets.any(|(_, budget)| {
                        selects(budget.new.at("spec.selector.matchLabels"), labels) != Some(false)
                    }),
            )?;
            let selector: Vec<String> = site
                .at("spec.selector.matchLabels")
                .new
                .fields()
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .collect();
            let [name, selector] = [site.name(), &selector.join(",")].map(crate::text::shell_word);
            let fix = format!(
                "Unless one exists already, add what `kubectl create pdb {name}{} --selector {selector} --max-unavailable 1` makes",
                site.namespace_flag()
            );
            hit(
                replicas,
                format!(
                    "has {replicas} replicas and no PodDisruptionBudget in this diff, so a drain could take them all"
                ),
                fix,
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
    Rule {
        name: "cronjob-removed",
        level: Medium,
        about: "A CronJob is removed.",
        on: Removed(Kinds("CronJob")),
        check: |site| {
            (!is_backup(site)).then(|| {
                site.loss(
                    "its scheduled work stops",
                    "check that nothing depends on it",
                )
            })?
        },
    },
    Rule {
        name: "cronjob-suspended",
        level: Medium,
        about: "A CronJob is suspended.",
        on: Changed(Kinds("CronJob")),
        check: |site| {
            let suspend = site
                .sets("spec.suspend", "true")
                .filter(|_| !is_backup(site))?;
            hit(
                suspend,
                "is suspended, so its scheduled work stops",
                format!(
                    "Resume it with {}",
                    site.kubectl("patch", r#"-p '{"spec":{"suspend":false}}'"#)
                ),
            )
        },
    },
    Rule {
        name: "rollout-storm",
        level: Medium,
        about: "The pod templates of 10 or more workloads change at once.",
        on: Changed(Kinds(SERVERS)),
        check: |site| {
            let servers = site
                .others
                .entries()
                .iter()
                .filter(|entry| entry.verb == Verb::Changed && listed(SERVERS, &entry.kind));
            require(std::ptr::eq(servers.clone().next()?, site.entry))?;
            servers.clone().nth(STORM - 1)?;
            servers
                .filter(|entry| {
                    rebuild(entry).is_ok_and(|trees| trees.pair().at("spec.template").differs())
                })
                .nth(STORM - 1)?;
            let what = format!(
                "is in a deploy that replaces the pods of {STORM} or more workloads at once, which strains the nodes and the registry"
            );
            hit(
                0,
                what,
                "Deploy in batches, for example with `helmfile --concurrency 1 apply` or one `-l name=RELEASE` at a time",
            )
        },
    },
];

fn workloads<'a>(site: &Site<'a>) -> impl Iterator<Item = (&'a Entry<'a>, Pair<'a>)> + use<'a> {
    site.others.of(&site.entry.namespace, SERVERS)
}

/// `None` where a gap hides the answer.
fn selects(selector: &Node, labels: &Node) -> Option<bool> {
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
