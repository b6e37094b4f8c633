//! Manifests that the API server refuses whatever came before.

use super::{Rule, Scope::*, When::*, graded, hit, listed, require};
use crate::diff::{
    Level::*,
    tree::{Node, Pair},
};

/// Charts put these labels in their selectors as a matter of course.
const SELECTING_LABELS: &str = "app k8s-app app.kubernetes.io/name app.kubernetes.io/instance";

pub const RULES: &[Rule] = &[
    Rule {
        name: "selector-mismatch",
        level: High,
        about: "The pod template's labels do not satisfy the selector. Where a gap hides the selector, a changed `app` or name label counts, and a dropped one is medium.",
        on: Written(Kinds("Deployment DaemonSet StatefulSet ReplicaSet")),
        check: |site| {
            let (selector, labels) = (
                site.at("spec.selector.matchLabels"),
                site.at("spec.template.metadata.labels"),
            );
            let mismatch = selector.fields().filter(|wanted| wanted.new.is_set()).find_map(|wanted| {
                let label = labels.key(wanted.name);
                let is_missing = !label.new.exists() && (label.old.exists() || labels.new.exists() && !labels.new.open);
                require((is_missing || label.new.exists() && label.new.text() != wanted.new.text()) && (label.differs() || wanted.differs()))?;
                let what = format!("selects `{}: {}`, but its pod template has {}, so the API server rejects it", wanted.name, wanted.new, label.new);
                hit(if label.differs() { label } else { wanted }, what, format!("Set `{}: {}` in `spec.template.metadata.labels`", wanted.name, wanted.new))
            });
            mismatch.or_else(|| {
                require(!site.is_whole() && !selector.differs() && (!selector.new.exists() || selector.new.open))?;
                let label = labels.fields().find(|label| listed(SELECTING_LABELS, label.name) && label.old.is_set() && label.differs())?;
                let what = format!("changes its pods' `{}` label but not its selector, which almost surely has it, so the API server rejects it", label.name);
                graded(if label.new.is_set() { High } else { Medium }, label, what, super::revert(label))
            })
        },
    },
    Rule {
        name: "request-above-limit",
        level: High,
        about: "A container requests more than its limit.",
        on: Written(Containers),
        check: |site| {
            site.at("resources.requests").fields().find_map(|request| {
                let limit = site.at("resources.limits").key(request.name);
                require(
                    request.new.number()? > limit.new.number()?
                        && (request.differs() || limit.differs()),
                )?;
                require(site.entry.in_one_hunk(request.new.line, limit.new.line))?;
                let what = format!(
                    "requests {} of {}, above its limit of {}, so the API server rejects it",
                    request.new, request.name, limit.new
                );
                hit(
                    if request.differs() { request } else { limit },
                    what,
                    format!(
                        "Set `limits.{}` to at least {}, or lower the request",
                        request.name, request.new
                    ),
                )
            })
        },
    },
    Rule {
        name: "mount-without-volume",
        level: High,
        about: "A container mounts a volume that the pod does not have.",
        on: Written(Containers),
        check: |site| {
            require(listed(super::site::WORKLOADS, site.kind()))?;
            let has = |pod: &Node, root: &Node, name: &Node| {
                let names = [
                    pod.all("volumes.name"),
                    root.all("spec.volumeClaimTemplates.metadata.name"),
                ];
                names.iter().flatten().any(|own| own.is(name.text()))
            };
            let mounted_before = site.here.old.all("volumeMounts.name");
            let name = site
                .here
                .new
                .all("volumeMounts.name")
                .into_iter()
                .find(|name| {
                    let is_new_mount =
                        site.is_whole() && !mounted_before.iter().any(|old| old.is(name.text()));
                    !has(site.pod.new, site.root.new, name)
                        && (is_new_mount || has(site.pod.old, site.root.old, name))
                })?;
            hit(
                name,
                format!(
                    "mounts {name}, but the pod has no such volume, so the API server rejects it"
                ),
                format!("Add a volume named {name}, or remove the mount"),
            )
        },
    },
    Rule {
        name: "strategy-invalid",
        level: High,
        about: "`maxSurge` and `maxUnavailable` are both 0, or a Recreate strategy still has `rollingUpdate`.",
        on: Written(Kinds("Deployment DaemonSet")),
        check: |site| {
            let strategy = site
                .at("spec.strategy")
                .changed()
                .or(site.at("spec.updateStrategy").changed())?;
            let rolling = strategy.key("rollingUpdate");
            if strategy.new.key("type").is("Recreate") && !rolling.new.fields().is_empty() {
                return hit(
                    strategy,
                    "has `type: Recreate` together with `rollingUpdate`, so the API server rejects it",
                    "Set `strategy.rollingUpdate: null`",
                );
            }
            require(
                ["maxSurge", "maxUnavailable"]
                    .iter()
                    .all(|key| listed("0 0%", rolling.new.key(key).text())),
            )?;
            hit(
                rolling,
                "has both `maxSurge` and `maxUnavailable` at 0, so the API server rejects it",
                "Set `maxSurge: 1`",
            )
        },
    },
    Rule {
        name: "budget-invalid",
        level: High,
        about: "A PodDisruptionBudget sets both `minAvailable` and `maxUnavailable`.",
        on: Written(Kinds("PodDisruptionBudget")),
        check: |site| {
            let bounds = [site.at("spec.minAvailable"), site.at("spec.maxUnavailable")];
            require(bounds.iter().all(|bound| bound.new.is_set()))?;
            let second = bounds.into_iter().find_map(Pair::gained)?;
            hit(
                second,
                "sets both `minAvailable` and `maxUnavailable`, so the API server rejects it",
                "Keep one of the two, and set the other to null",
            )
        },
    },
];
