//! Capacity, cost and throttling.

use super::{Rule, Scope::*, When::*, graded, hit, movement, require, revert};
use crate::diff::{Level::*, tree::Pair};

const GIB: f64 = (1u64 << 30) as f64;

/// A resource, the request above which a jump matters, and the request that few nodes can meet.
const SIZES: [(&str, f64, f64); 2] = [("cpu", 1.0, 16.0), ("memory", 2.0 * GIB, 64.0 * GIB)];

pub const RULES: &[Rule] = &[
    Rule {
        name: "autoscaler-removed",
        level: Medium,
        about: "A HorizontalPodAutoscaler or a ScaledObject is removed.",
        on: Removed(Kinds("HorizontalPodAutoscaler ScaledObject")),
        check: |site| {
            site.loss(
                "its workload no longer scales under load",
                "set `replicas` on the workload for its peak",
            )
        },
    },
    Rule {
        name: "autoscaler-capped",
        level: Medium,
        about: "An autoscaler's maximum is halved, or becomes equal to its minimum.",
        on: Changed(Kinds("HorizontalPodAutoscaler ScaledObject")),
        check: |site| {
            let paths = if site.kind() == "ScaledObject" {
                ["spec.minReplicaCount", "spec.maxReplicaCount"]
            } else {
                ["spec.minReplicas", "spec.maxReplicas"]
            };
            let [least, most] = paths.map(|path| site.at(path));
            let is_pinned = most.new.is_set()
                && least.new.text() == most.new.text()
                && least.old.text() != most.old.text();
            let cap = most
                .moved(|old, new| new * 2.0 <= old)
                .or(most.changed().or(least.changed()).filter(|_| is_pinned))?;
            hit(
                cap,
                format!(
                    "changes {}, so it has far less room to scale under load",
                    movement(cap)
                ),
                revert(cap),
            )
        },
    },
    Rule {
        name: "requests-jump",
        level: Medium,
        about: "A request grows 4 times or more, to above 1 CPU or 2Gi.",
        on: Changed(Containers),
        check: |site| {
            let jump = |(name, matters, huge)| {
                site.at("resources.requests")
                    .key(name)
                    .moved(|old, new| new >= old * 4.0 && new > matters && new <= huge)
            };
            let request = SIZES.into_iter().find_map(jump)?;
            let what = format!(
                "raises its request for {}, which costs more and may leave pods Pending",
                movement(request)
            );
            hit(
                request,
                what,
                format!(
                    "Check the free room with `kubectl describe nodes`. Otherwise: {}",
                    revert(request)
                ),
            )
        },
    },
    Rule {
        name: "requests-huge",
        level: Medium,
        about: "A container requests more than 16 CPUs or 64Gi.",
        on: Written(Containers),
        check: |site| {
            let request = SIZES.into_iter().find_map(|(name, _, huge)| {
                let request = site.at("resources.requests").key(name);
                (request.new.number()? > huge
                    && request.old.number() <= Some(huge)
                    && slip(request).is_none())
                .then_some(request)
            })?;
            let fix = format!(
                "Lower `requests.{}`, or check with `kubectl describe nodes` that a node has {} free",
                request.name, request.new
            );
            hit(
                request,
                format!(
                    "requests {} of {}, which few nodes can give",
                    request.new, request.name
                ),
                fix,
            )
        },
    },
    Rule {
        name: "requests-removed",
        level: Medium,
        about: "A container loses a resource request.",
        on: Changed(Containers),
        check: |site| {
            let requests = site.at("resources.requests");
            let lost = requests.lost().or_else(|| {
                SIZES
                    .into_iter()
                    .find_map(|(name, ..)| requests.key(name).lost())
            })?;
            let what = "loses a resource request, so it is evicted sooner, and autoscaling by utilisation stops working";
            hit(lost, what, format!("Keep `requests: {}`", requests.old))
        },
    },
    Rule {
        name: "memory-limit-removed",
        level: Medium,
        about: "A container loses its memory limit.",
        on: Changed(Containers),
        check: |site| {
            let limit = site.at("resources.limits.memory").lost()?;
            hit(
                limit,
                "loses its memory limit, so a leak can starve the node",
                format!("Keep `limits.memory: {}`", limit.old),
            )
        },
    },
    Rule {
        name: "cpu-limit-cut",
        level: Medium,
        about: "A CPU limit is cut by half or more.",
        on: Changed(Containers),
        check: |site| {
            let limit = site
                .at("resources.limits.cpu")
                .moved(|old, new| new * 2.0 <= old)?;
            hit(
                limit,
                format!(
                    "has its CPU limit cut from {} to {}, so it may be throttled",
                    limit.old, limit.new
                ),
                revert(limit),
            )
        },
    },
    Rule {
        name: "unit-slip",
        level: High,
        about: "Memory is given in `m` or as a few bytes with no unit, or CPU as 100 or more with no `m`.",
        on: Written(Containers),
        check: |site| {
            let amounts = ["resources.requests", "resources.limits"]
                .into_iter()
                .flat_map(|path| site.at(path).fields());
            let (amount, (reading, unit)) = amounts
                .filter(|amount| amount.differs())
                .find_map(|amount| Some((amount, slip(amount)?)))?;
            let meant = format!(
                "{}{unit}",
                amount.new.text().trim_end_matches(char::is_alphabetic)
            );
            let what = format!(
                "has `{}: {}`, which Kubernetes reads as {reading}, so its pods cannot run",
                amount.name, amount.new
            );
            hit(amount, what, format!("Write `{}: {meant}`", amount.name))
        },
    },
    Rule {
        name: "replicas-jump",
        level: Medium,
        about: "Replicas go up 5 times or more.",
        on: Changed(Kinds("Deployment StatefulSet Rollout")),
        check: |site| {
            let replicas = site
                .at("spec.replicas")
                .moved(|old, new| old > 0.0 && new >= old * 5.0)?;
            let fix = format!(
                "Check `kubectl describe resourcequota{}` and the database's connection limit, or scale up in steps",
                site.namespace_flag()
            );
            hit(
                replicas,
                format!(
                    "grows from {} to {} replicas, which may exhaust a quota or a database's connections",
                    replicas.old, replicas.new
                ),
                fix,
            )
        },
    },
    Rule {
        name: "sidecar-added",
        level: Low,
        about: "A pod gains a container. Medium if it requests more than the main one.",
        on: Changed(Pods),
        check: |site| {
            let all = site.at("containers").items();
            let main = all
                .iter()
                .find(|container| container.old.exists() && container.new.exists());
            require(all.iter().all(|container| container.new.exists()))?;
            let sidecar = all.iter().find(|container| !container.old.exists())?.new;
            let outweighs = |(name, ..): &(&str, f64, f64)| {
                let own =
                    main.and_then(|main| main.new.at("resources.requests").key(name).number());
                own.is_some() && sidecar.at("resources.requests").key(name).number() > own
            };
            let (level, cost) = if SIZES.iter().any(outweighs) {
                (Medium, "requests more than the main container")
            } else {
                (Low, "is paid for in every replica")
            };
            let name = sidecar
                .get("name")
                .map_or("a container".into(), |name| format!("the container {name}"));
            graded(
                level,
                sidecar,
                format!("gains {name}, which {cost}"),
                format!(
                    "Size its requests from `kubectl top pod --containers{}`",
                    site.namespace_flag()
                ),
            )
        },
    },
    Rule {
        name: "quota-lowered",
        level: Medium,
        about: "A ResourceQuota or a LimitRange's maximum is lowered.",
        on: Changed(Kinds("ResourceQuota LimitRange")),
        check: |site| {
            let ceilings = site
                .at("spec.limits")
                .items()
                .into_iter()
                .map(|limit| limit.key("max"))
                .chain([site.at("spec.hard")]);
            let lowered = ceilings
                .flat_map(Pair::fields)
                .find_map(|ceiling| ceiling.moved(|old, new| new < old))?;
            hit(
                lowered,
                format!("lowers {}, so new pods may be refused", movement(lowered)),
                format!(
                    "Compare it with what is in use, with {}",
                    site.kubectl("describe", "")
                ),
            )
        },
    },
];

/// How Kubernetes reads a mistyped amount, and the unit that was probably meant.
fn slip(amount: Pair<'_>) -> Option<(&'static str, &'static str)> {
    const LEAST_MEMORY: f64 = 1_000_000.0;
    let (text, value) = (amount.new.text(), amount.new.number()?);
    match amount.name {
        "memory" if value > 0.0 && value < LEAST_MEMORY && text.ends_with('m') => {
            Some(("thousandths of a byte", "Mi"))
        }
        "memory" if value > 0.0 && value < LEAST_MEMORY && !text.ends_with(char::is_alphabetic) => {
            Some(("bytes", "Mi"))
        }
        "cpu" if value >= 100.0 && !text.ends_with('m') => Some(("whole cores", "m")),
        _ => None,
    }
}
