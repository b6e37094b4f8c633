//! Whether enough pods are left to answer: replicas, disruption budgets and schedules.

use super::{
    Hit, Rule, Scope::*, When::*, data_loss::is_backup, hit, listed, movement, require, revert,
    routing::selects, site::SERVERS,
};
use crate::diff::{
    Level::*,
    tree::{Pair, rebuild},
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
                let selector = site.at("spec.selector.matchLabels").new;
                site.others
                    .selectable(&site.entry.namespace, selector)
                    .into_iter()
                    .any(|(entry, root)| {
                        let is_own =
                            selects(selector, root.new.at("spec.template.metadata.labels"))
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
            let servers = site.others.changed_servers();
            require(std::ptr::eq(*servers.first()?, site.entry) && servers.len() >= STORM)?;
            (servers.iter())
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
