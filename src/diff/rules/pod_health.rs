//! Whether new pods start, stay up and stop cleanly.

use super::{
    Rule,
    Scope::*,
    When::*,
    graded, hit, movement, require, revert,
    site::SERVERS,
    stateful::{keeps_data, runs_database},
};
use crate::diff::{
    Level::*,
    tree::{Node, Pair},
};

/// Charts' presets set limits below this, which many programs outgrow.
const SMALL_LIMIT: f64 = (512 << 20) as f64;
const REQUIRED_NODES: &str = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution";
const REQUIRED_PODS: &str = "affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution";

pub const RULES: &[Rule] = &[
    Rule {
        name: "rollout-has-gap",
        level: Medium,
        about: "The strategy becomes Recreate, or `maxUnavailable` becomes 100%.",
        on: Changed(Kinds(SERVERS)),
        check: |site| {
            let strategy = site
                .at("spec.strategy")
                .changed()
                .unwrap_or(site.at("spec.updateStrategy"));
            let gap = strategy
                .key("type")
                .became("Recreate")
                .or(strategy.at("rollingUpdate.maxUnavailable").became("100%"))?;
            let what = format!(
                "sets `{}: {}`, so every rollout stops all of its pods before new ones are ready",
                gap.name, gap.new
            );
            hit(
                gap,
                what,
                "Use `type: RollingUpdate` with `maxUnavailable: 25%`, unless two versions must never run together",
            )
        },
    },
    Rule {
        name: "readiness-probe-removed",
        level: Medium,
        about: "A container loses its readiness probe.",
        on: Changed(Containers),
        check: |site| {
            let probe = site.at("readinessProbe").lost()?;
            hit(
                probe,
                "loses its readiness probe, so traffic reaches pods that are not ready",
                format!("Keep `readinessProbe: {}`", probe.old),
            )
        },
    },
    Rule {
        name: "readiness-gate-removed",
        level: Medium,
        about: "A pod loses its readiness gates.",
        on: Changed(Pods),
        check: |site| {
            let gates = site.at("readinessGates").lost()?;
            hit(
                gates,
                "loses its readiness gates, so a rollout no longer waits for the load balancer",
                revert(gates),
            )
        },
    },
    Rule {
        name: "liveness-tightened",
        level: Medium,
        about: "A liveness probe allows a third of the time or less, or the startup probe is removed.",
        on: Changed(Containers),
        check: |site| {
            if let Some(probe) = site.at("startupProbe").lost() {
                return hit(
                    probe,
                    "loses its startup probe, so a slow start can turn into a restart loop",
                    format!("Keep `startupProbe: {}`", probe.old),
                );
            }
            let probe = site.at("livenessProbe").replaced()?;
            let setting = |side: &Node, key, default| side.key(key).number().unwrap_or(default);
            let patience = |side: &Node| {
                setting(side, "periodSeconds", 10.0) * setting(side, "failureThreshold", 3.0)
            };
            let at_start = |side: &Node| setting(side, "initialDelaySeconds", 0.0) + patience(side);
            let has_startup = site.at("startupProbe").new.exists();
            require(
                patience(probe.new) * 3.0 <= patience(probe.old)
                    || !has_startup && at_start(probe.new) * 2.5 <= at_start(probe.old),
            )?;
            hit(
                probe,
                format!(
                    "has a much tighter liveness probe ({}), so a slow moment restarts it",
                    movement(probe)
                ),
                revert(probe),
            )
        },
    },
    Rule {
        name: "grace-period-cut",
        level: Medium,
        about: "The termination grace period falls to 5 seconds or less.",
        on: Changed(Pods),
        check: |site| {
            let grace = site.at("terminationGracePeriodSeconds");
            require(
                grace.new.number()? <= 5.0
                    && grace.old.number().unwrap_or(30.0) > grace.new.number()?,
            )?;
            hit(
                grace,
                format!(
                    "gives its pods {} seconds to stop, so requests in flight are cut off",
                    grace.new
                ),
                revert(grace),
            )
        },
    },
    Rule {
        name: "pre-stop-removed",
        level: Medium,
        about: "A container loses its `preStop` hook.",
        on: Changed(Containers),
        check: |site| {
            let hook = site.at("lifecycle.preStop").lost()?;
            hit(
                hook,
                "loses its preStop hook, so it may stop while requests still arrive",
                "Keep `lifecycle.preStop`, or replace it with `preStop: {sleep: {seconds: 10}}`",
            )
        },
    },
    Rule {
        name: "scheduling-narrowed",
        level: Medium,
        about: "A node selector or a required affinity is added or changed, or a toleration is removed.",
        on: Changed(Pods),
        check: |site| {
            let fix = |undo: String| {
                format!(
                    "Check that a node still fits with `kubectl get nodes --show-labels`. Otherwise: {undo}"
                )
            };
            let label = site
                .at("nodeSelector")
                .fields()
                .find(|label| label.new.is_set() && label.differs() && !label.new.is("linux"));
            let required = || {
                [REQUIRED_NODES, REQUIRED_PODS]
                    .into_iter()
                    .find_map(|path| site.at(path).changed().filter(|terms| terms.new.is_set()))
            };
            if let Some(demand) = label.or_else(required) {
                return hit(
                    demand,
                    format!(
                        "changes where it may run ({}), so its pods may stay Pending",
                        movement(demand)
                    ),
                    fix(revert(demand)),
                );
            }
            let tolerations = site.at("tolerations");
            let tolerates_all = tolerations.new.items().iter().any(|own| {
                !own.open && own.get("key").is_none() && own.key("operator").is("Exists")
            });
            let lost = tolerations.removed_items().into_iter().find(|old| {
                !tolerates_all
                    && !tolerations
                        .new
                        .items()
                        .iter()
                        .any(|new| new.key("key").text() == old.key("key").text())
            })?;
            hit(
                lost,
                format!("loses the toleration {lost}, so its pods may stay Pending"),
                fix("keep that toleration".into()),
            )
        },
    },
    Rule {
        name: "spreading-removed",
        level: Medium,
        about: "Pod anti-affinity or topology spread is removed, and the other does not take its place.",
        on: Changed(Pods),
        check: |site| {
            let ways = [
                site.at("affinity.podAntiAffinity"),
                site.at("topologySpreadConstraints"),
            ];
            let lost = ways
                .into_iter()
                .find_map(Pair::lost)
                .filter(|_| ways.iter().all(|way| way.gained().is_none()))?;
            hit(
                lost,
                format!(
                    "loses `{}`, so its replicas can land together and fail together",
                    lost.name
                ),
                format!("Keep `{}`", lost.name),
            )
        },
    },
    Rule {
        name: "memory-limit-cut",
        level: Medium,
        about: "A memory limit is cut by half or more, or first set. Low for a first limit above 512Mi where no data is kept.",
        on: Changed(Containers),
        check: |site| {
            let limit = site.at("resources.limits.memory");
            if limit.gained().is_some() {
                let is_tight =
                    keeps_data(site) || runs_database(site) || limit.new.number()? <= SMALL_LIMIT;
                return graded(
                    if is_tight && site.here.name == "containers" {
                        Medium
                    } else {
                        Low
                    },
                    limit,
                    format!(
                        "gets its first memory limit, {}, so it is OOM-killed if it uses more today",
                        limit.new
                    ),
                    format!(
                        "Compare it with `kubectl top pod --containers{}`",
                        site.namespace_flag()
                    ),
                );
            }
            let limit = limit.moved(|old, new| new * 2.0 <= old)?;
            let fix = format!(
                "Set `limits.memory` back to `{}`, unless `kubectl top pod --containers{}` shows that it stays well under {}",
                limit.old,
                site.namespace_flag(),
                limit.new
            );
            hit(
                limit,
                format!(
                    "has its memory limit cut from {} to {}, so it may be OOM-killed",
                    limit.old, limit.new
                ),
                fix,
            )
        },
    },
    Rule {
        name: "root-turns-read-only",
        level: Medium,
        about: "A container's root filesystem becomes read-only. Low if it has a volume at `/tmp`.",
        on: Changed(Containers),
        check: |site| {
            let flag = site.sets("securityContext.readOnlyRootFilesystem", "true")?;
            let mounts = site.here.new.all("volumeMounts.mountPath");
            let has_scratch = mounts
                .iter()
                .any(|path| path.text().trim_end_matches('/') == "/tmp");
            graded(
                if has_scratch { Low } else { Medium },
                flag,
                "gets a read-only root filesystem, so every write outside its volumes fails",
                "Mount an emptyDir at each path that it writes to, such as `/tmp`",
            )
        },
    },
    Rule {
        name: "image-cannot-be-pulled",
        level: Medium,
        about: "`imagePullSecrets` is removed, or the pull policy becomes Never.",
        on: Changed(Pods),
        check: |site| {
            let never = || {
                super::containers(site.pod)
                    .into_iter()
                    .find_map(|container| container.key("imagePullPolicy").became("Never"))
            };
            let cause = site.at("imagePullSecrets").lost().or_else(never)?;
            hit(
                cause,
                format!(
                    "changes `{}`, so a node that lacks the image may be unable to get it",
                    cause.name
                ),
                format!("Keep `{}` as it was", cause.name),
            )
        },
    },
];
