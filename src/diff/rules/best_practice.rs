//! Remarks, and what the diff leaves unread.

use super::{
    Image, Rule, Scope::*, When::*, containers, graded, hit, listed, require, revert, site::SERVERS,
};
use crate::diff::{
    Level::*,
    format::{Detail, Sign, is_cluster_scoped},
};

/// What Go's templates print for a value that is missing.
const DEBRIS: [&str; 4] = ["<no value>", "<nil>", "%!s(", "%!d("];

const VERSION_LABELS: &str = "helm.sh/chart chart app.kubernetes.io/version";

pub const RULES: &[Rule] = &[
    Rule {
        name: "not-reviewed",
        level: Low,
        about: "The diff names an object as added or changed, and leaves out what changes.",
        on: Written(AnyKind),
        check: |site| match site.entry.detail {
            Detail::Suppressed => hit(
                0,
                "was not reviewed, because the diff suppresses its content",
                "Run the diff without its `--suppress` options, or read this change yourself",
            ),
            Detail::Listed => hit(
                0,
                "was not reviewed, because this output format leaves its content out",
                "Run the diff with helm-diff's default output, `--output diff`",
            ),
            _ => None,
        },
    },
    Rule {
        name: "image-unpinned",
        level: Medium,
        about: "A pinned image becomes `latest` or loses its tag. Low on a new container.",
        on: Written(Containers),
        check: |site| {
            let image = site.at("image").changed().filter(|image| {
                Image::parse(image.new.text()).floats()
                    && image.new.is_set()
                    && !image.new.text().ends_with(':')
            })?;
            let what = format!(
                "runs {}, which can be a different build on each node and cannot be rolled back to",
                image.new
            );
            if !image.old.is_set() {
                return graded(
                    Low,
                    image,
                    what,
                    format!(
                        "Give {} a version tag or a digest",
                        Image::parse(image.new.text()).repository
                    ),
                );
            }
            require(!Image::parse(image.old.text()).floats())?;
            hit(
                image,
                what,
                format!("Pin it to a version, as `{}` was", image.old),
            )
        },
    },
    Rule {
        name: "digest-dropped",
        level: Low,
        about: "An image loses its digest.",
        on: Changed(Containers),
        check: |site| {
            let image = site.at("image").replaced()?;
            let [old, new] = [image.old, image.new].map(|side| Image::parse(side.text()));
            require(!old.digest.is_empty() && new.digest.is_empty() && !new.floats())?;
            hit(
                image,
                format!("is no longer pinned by digest, so {} can move", image.new),
                format!("Append the `@sha256:` digest of {}", image.new),
            )
        },
    },
    Rule {
        name: "image-unqualified",
        level: Low,
        about: "A new workload's image names no registry.",
        on: Added(Containers),
        check: |site| {
            let image = site
                .at("image")
                .gained()
                .filter(|image| !Image::parse(image.new.text()).has_registry())?;
            hit(
                image,
                format!(
                    "runs {} from whichever registry the node takes as its default",
                    image.new
                ),
                format!("Write `docker.io/{}`, or your own registry", image.new),
            )
        },
    },
    Rule {
        name: "workload-unsized",
        level: Low,
        about: "A new workload has no resource requests, or no readiness probe.",
        on: Added(Kinds(SERVERS)),
        check: |site| {
            let all = site.pod.new.key("containers").items();
            let no_requests = all.iter().any(|container| {
                !container.at("resources.requests").is_set()
                    && !container.at("resources.limits").is_set()
            });
            let no_probe = !all.is_empty()
                && all
                    .iter()
                    .all(|container| !container.key("readinessProbe").is_set());
            let missing: Vec<&str> = [
                (no_requests, "`resources.requests`"),
                (no_probe, "a `readinessProbe`"),
            ]
            .into_iter()
            .filter_map(|(lacks, name)| lacks.then_some(name))
            .collect();
            require(!missing.is_empty())?;
            let missing = missing.join(" and ");
            hit(
                site.pod.new.key("containers"),
                format!("lacks {missing}, which scheduling and rollouts rely on"),
                format!("Give its containers {missing}"),
            )
        },
    },
    Rule {
        name: "version-in-selector",
        level: Medium,
        about: "A new workload's selector holds a chart or version label, so its next upgrade is rejected.",
        on: Added(Kinds(SERVERS)),
        check: |site| {
            let label = site
                .at("spec.selector.matchLabels")
                .fields()
                .find(|label| listed(VERSION_LABELS, label.name))?;
            let what = format!(
                "has `{}` in its immutable selector, so the next upgrade will be rejected",
                label.name
            );
            hit(
                label,
                what,
                format!(
                    "Remove `{}` from `spec.selector.matchLabels` before the first install",
                    label.name
                ),
            )
        },
    },
    Rule {
        name: "replicas-fight-autoscaler",
        level: Low,
        about: "`replicas` is set on a workload that an autoscaler in the diff targets.",
        on: Written(Kinds("Deployment StatefulSet Rollout")),
        check: |site| {
            let replicas = site
                .at("spec.replicas")
                .changed()
                .filter(|replicas| replicas.new.is_set())?;
            let mut scalers = site.others.of(
                &site.entry.namespace,
                "HorizontalPodAutoscaler ScaledObject",
            );
            let (scaler, _) = scalers
                .find(|(_, scaler)| scaler.new.at("spec.scaleTargetRef.name").is(site.name()))?;
            hit(
                replicas,
                format!(
                    "sets `replicas`, which {} also manages, so each deploy resets the count",
                    scaler.resource()
                ),
                "Leave `replicas` out of the manifest",
            )
        },
    },
    Rule {
        name: "namespace-unexpected",
        level: Low,
        about: "A new object writes out `namespace: default`, or a namespace other than its release's.",
        on: Added(AnyKind),
        check: |site| {
            let namespace = site
                .at("metadata.namespace")
                .gained()
                .filter(|_| !is_cluster_scoped(site.kind()))?;
            let release = site.entry.release_namespace;
            require(if release.is_empty() {
                namespace.new.is("default")
            } else {
                !namespace.new.is(release)
            })?;
            hit(
                namespace,
                format!(
                    "goes into the namespace {}, which may not be where it is meant to be",
                    namespace.new
                ),
                "Write `namespace: {{ .Release.Namespace }}`, or the namespace that you mean",
            )
        },
    },
    Rule {
        name: "namespace-missing",
        level: Low,
        about: "A new namespaced object has no namespace in its body or its header.",
        on: Added(AnyKind),
        check: |site| {
            let is_built_in =
                !site.entry.group.contains('.') || site.entry.group.ends_with(".k8s.io");
            require(
                is_built_in
                    && !site.others.is_our_own
                    && site.root.new.exists()
                    && !is_cluster_scoped(site.kind())
                    && site.entry.namespace.is_empty(),
            )?;
            hit(
                0,
                "names no namespace, so it lands wherever the client points",
                "Set `metadata.namespace`, or the release's `namespace`",
            )
        },
    },
    Rule {
        name: "template-debris",
        level: Medium,
        about: "A template printed `<no value>`, `<nil>` or `%!s(`. High in an image, or for an image with an empty tag or name.",
        on: Written(AnyKind),
        check: |site| {
            let is_broken = |image: &str| {
                image.ends_with([':', '@'])
                    || image.starts_with([':', '/'])
                    || DEBRIS.iter().any(|debris| image.contains(debris))
            };
            let mut images = containers(site.pod)
                .into_iter()
                .filter_map(|container| container.key("image").changed());
            if let Some(image) = images.find(|image| is_broken(image.new.text())) {
                return graded(
                    High,
                    image,
                    format!(
                        "has the image `{}`, where a value is missing, so its pods cannot start",
                        image.new
                    ),
                    "Set the chart's value for that part, usually `image.tag` or `image.repository`",
                );
            }
            require(site.kind() != "CustomResourceDefinition")?;
            let with_debris = |sign| {
                let lines = site.entry.lines.iter().filter(move |line| {
                    line.sign == sign && line.text.contains(['<', '%']) && line.is_content()
                });
                lines.filter_map(|line| {
                    Some((
                        line.number,
                        DEBRIS
                            .into_iter()
                            .find(|debris| line.text.contains(debris))?,
                    ))
                })
            };
            let (line, debris) = with_debris(Sign::New).nth(with_debris(Sign::Old).count())?;
            hit(
                line,
                format!("holds `{debris}`, where the template found no value"),
                "Set the missing value, and wrap it in `required` so that the chart fails without it",
            )
        },
    },
    Rule {
        name: "liveness-probe-removed",
        level: Low,
        about: "A container loses its liveness probe.",
        on: Changed(Containers),
        check: |site| {
            let probe = site.at("livenessProbe").lost()?;
            hit(
                probe,
                "loses its liveness probe, so it is not restarted when it hangs",
                format!("Keep `livenessProbe: {}`", probe.old),
            )
        },
    },
    Rule {
        name: "no-rollout-history",
        level: Low,
        about: "`revisionHistoryLimit` becomes 0.",
        on: Written(Kinds(SERVERS)),
        check: |site| {
            let limit = site.sets("spec.revisionHistoryLimit", "0")?;
            hit(
                limit,
                "keeps no revisions, so `kubectl rollout undo` has nothing to go back to",
                revert(limit),
            )
        },
    },
    Rule {
        name: "monitoring-removed",
        level: Low,
        about: "A PrometheusRule, a ServiceMonitor or a PodMonitor is removed.",
        on: Removed(Kinds(
            "PrometheusRule ServiceMonitor PodMonitor VMRule VMServiceScrape",
        )),
        check: |site| {
            site.loss(
                "its alerts or metrics stop",
                "check that no alert depends on it",
            )
        },
    },
    Rule {
        name: "alert-removed",
        level: Low,
        about: "A PrometheusRule loses an alert.",
        on: Changed(Kinds("PrometheusRule VMRule")),
        check: |site| {
            let kept = site.root.new.find("alert");
            let alert = site
                .root
                .old
                .find("alert")
                .into_iter()
                .find(|old| !kept.iter().any(|new| new.is(old.text())))?;
            hit(
                alert,
                format!("loses the alert {alert}"),
                format!("Keep {alert}, or check that another alert covers it"),
            )
        },
    },
    Rule {
        name: "labels-disagree",
        level: Low,
        about: "A new workload's `app.kubernetes.io/*` labels disagree with its pod template's.",
        on: Added(Kinds(SERVERS)),
        check: |site| {
            let of_pods = site.at("spec.template.metadata.labels").new;
            site.at("metadata.labels").new.fields().iter().filter(|(key, _)| key.starts_with("app.kubernetes.io/")).find_map(|(key, own)| {
                let other = of_pods.get(key).filter(|other| other.text() != own.text())?;
                hit(other, format!("is labelled `{key}: {own}` and its pods `{other}`, so tools group them apart"), format!("Use one value for `{key}` in both places"))
            })
        },
    },
];
