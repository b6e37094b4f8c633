//! Fields that the API server refuses to update. The release then fails half applied.

use super::{Hit, Rule, Scope::*, Site, When::*, graded, hit, listed, movement, require, revert};
use crate::diff::{Level::*, format::Detail, tree::Pair};

const MUTABLE_IN_A_POD: &str = "containers initContainers tolerations activeDeadlineSeconds terminationGracePeriodSeconds schedulingGates";
const MUTABLE_IN_A_VOLUME: &str = "accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName volumeAttributesClassName";

pub const RULES: &[Rule] = &[
    Rule {
        name: "rejected-by-server",
        level: High,
        about: "The API server refused the change in `kubectl diff`'s dry run, for an immutable field or an invalid value.",
        on: Changed(AnyKind),
        check: |site| {
            require(site.entry.detail == Detail::Rejected)?;
            let reason = site
                .entry
                .lines
                .iter()
                .map(|line| line.text)
                .find(|text| !text.is_empty())
                .unwrap_or_default();
            // Between the field and the verdict stands the value, which may be a whole pod spec.
            let field = reason.split(": ").next().unwrap_or_default();
            let verdict = crate::wording::clip(
                reason
                    .rsplit(": ")
                    .next()
                    .unwrap_or_default()
                    .split('{')
                    .next()
                    .unwrap_or_default(),
                160,
            );
            let fix = format!(
                "Take the change to `{field}` back. If the field is immutable and the change is meant, back the object up and recreate it after {}, in its namespace",
                site.kubectl(
                    "delete",
                    if site.kind() == "StatefulSet" {
                        "--cascade=orphan"
                    } else {
                        ""
                    }
                )
            );
            hit(
                0,
                format!(
                    "was rejected by the API server at `{field}` ({verdict}), so applying it fails"
                ),
                fix,
            )
        },
    },
    Rule {
        name: "selector-changed",
        level: High,
        about: "A Deployment's, DaemonSet's or StatefulSet's selector changes, even by one label.",
        on: Changed(Kinds("Deployment DaemonSet StatefulSet ReplicaSet")),
        check: |site| {
            // The beta APIs made the selector up from the template's labels.
            require(site.at("spec.selector").old.exists())?;
            frozen(site, "spec.selector")
        },
    },
    Rule {
        name: "statefulset-immutable",
        level: High,
        about: "A StatefulSet's `volumeClaimTemplates` (even a size or a label), `serviceName` or `podManagementPolicy` changes.",
        on: Changed(Kinds("StatefulSet")),
        check: |site| {
            frozen(
                site,
                "spec.volumeClaimTemplates spec.serviceName spec.podManagementPolicy",
            )
        },
    },
    Rule {
        name: "job-immutable",
        level: High,
        about: "The template, `completions` or `completionMode` of a Job that is no hook changes. Medium if a gap hides its annotations, and low if it is then named like a hook.",
        on: Changed(Kinds("Job")),
        check: |site| {
            let is_indexed = site.at("spec.completionMode").old.is("Indexed");
            let found = frozen(site, "spec.template spec.completionMode")
                .or_else(|| frozen(site, "spec.completions").filter(|_| !is_indexed))?;
            if !site.seems_a_hook() {
                let caveat = if site.may_be_a_hook() {
                    ", unless it is a hook, which a gap hides"
                } else {
                    ""
                };
                return Some(Hit {
                    what: found.what + caveat,
                    level: site.may_be_a_hook().then_some(Medium),
                    ..found
                });
            }
            let fix = "Run the diff with full context (`--context -1`) to see whether it has `helm.sh/hook`";
            graded(
                Low,
                found.line,
                "changes its template, which is rejected unless it is the hook that its name suggests",
                fix,
            )
        },
    },
    Rule {
        name: "claim-immutable",
        level: High,
        about: "A claim's `storageClassName`, `accessModes`, `volumeMode` or `volumeName` changes.",
        on: Changed(Kinds("PersistentVolumeClaim")),
        check: |site| {
            let found = frozen(
                site,
                "spec.storageClassName spec.accessModes spec.volumeMode spec.selector spec.dataSource",
            );
            found.or_else(|| rejected(site, site.at("spec.volumeName").replaced()?))
        },
    },
    Rule {
        name: "claim-shrunk",
        level: High,
        about: "A claim asks for less storage than it has.",
        on: Changed(Kinds("PersistentVolumeClaim")),
        check: |site| {
            let size = site
                .at("spec.resources.requests.storage")
                .moved(|old, new| new < old)
                .filter(|_| !site.is_recreated())?;
            let what = format!(
                "shrinks from {} to {}; a volume cannot shrink, so the update is rejected, and recreating it loses the data",
                size.old, size.new
            );
            hit(
                size,
                what,
                format!("{}, or copy the data to a new, smaller claim", revert(size)),
            )
        },
    },
    Rule {
        name: "volume-immutable",
        level: High,
        about: "A PersistentVolume's source or `volumeMode` changes.",
        on: Changed(Kinds("PersistentVolume")),
        check: |site| {
            rejected(
                site,
                site.at("spec")
                    .fields()
                    .find(|field| !listed(MUTABLE_IN_A_VOLUME, field.name) && field.differs())?,
            )
        },
    },
    Rule {
        name: "service-immutable",
        level: High,
        about: "A Service's `clusterIP`, `loadBalancerClass` or `healthCheckNodePort` changes, or a headless one becomes a LoadBalancer.",
        on: Changed(Kinds("Service")),
        check: |site| {
            let (address, kind) = (site.at("spec.clusterIP"), site.at("spec.type"));
            require(!kind.old.is("ExternalName") && !kind.new.is("ExternalName"))?;
            let changed = address
                .changed()
                .filter(|address| address.new.is_set())
                .or(kind
                    .became("LoadBalancer")
                    .filter(|_| address.old.is("None")))
                .or(site
                    .at("spec.loadBalancerClass")
                    .changed()
                    .filter(|_| !kind.differs()))
                .or(site.at("spec.healthCheckNodePort").replaced())?;
            rejected(site, changed)
        },
    },
    Rule {
        name: "role-ref-changed",
        level: High,
        about: "A binding's `roleRef` changes.",
        on: Changed(Kinds("RoleBinding ClusterRoleBinding")),
        check: |site| frozen(site, "roleRef"),
    },
    Rule {
        name: "secret-type-changed",
        level: High,
        about: "A Secret's `type` changes.",
        on: Changed(Kinds("Secret")),
        check: |site| frozen(site, "type"),
    },
    Rule {
        name: "immutable-data-changed",
        level: High,
        about: "The data of a ConfigMap or a Secret with `immutable: true` changes, or the flag is unset.",
        on: Changed(Kinds("ConfigMap Secret")),
        check: |site| {
            require(site.at("immutable").old.is("true") && !site.is_recreated())?;
            let changed = ["data", "stringData", "binaryData", "immutable"]
                .into_iter()
                .find_map(|key| site.at(key).changed())?;
            let fix = format!(
                "Publish the new data under a new name, such as {}-v2, and point the pods at it",
                site.name()
            );
            hit(
                changed,
                format!(
                    "is marked immutable, so the change to `{}` is rejected",
                    changed.name
                ),
                fix,
            )
        },
    },
    Rule {
        name: "storage-class-immutable",
        level: High,
        about: "A StorageClass's `provisioner`, `parameters`, `reclaimPolicy` or `volumeBindingMode` changes.",
        on: Changed(Kinds("StorageClass")),
        check: |site| {
            frozen(
                site,
                "provisioner parameters reclaimPolicy volumeBindingMode",
            )
        },
    },
    Rule {
        name: "class-immutable",
        level: High,
        about: "A PriorityClass's `value` or `preemptionPolicy`, an IngressClass's `controller`, a RuntimeClass's `handler` or a CSIDriver's `attachRequired` changes.",
        on: Changed(Kinds("PriorityClass IngressClass RuntimeClass CSIDriver")),
        check: |site| {
            frozen(
                site,
                "value preemptionPolicy spec.controller handler spec.attachRequired",
            )
        },
    },
    Rule {
        name: "crd-immutable",
        level: High,
        about: "A CRD's `scope` or `names.kind` changes.",
        on: Changed(Kinds("CustomResourceDefinition")),
        check: |site| {
            rejected(
                site,
                site.at("spec.scope")
                    .replaced()
                    .or(site.at("spec.names.kind").replaced())?,
            )
        },
    },
    Rule {
        name: "pod-immutable",
        level: High,
        about: "A bare Pod changes in more than its images, tolerations and deadlines.",
        on: Changed(Kinds("Pod")),
        check: |site| {
            require(!site.seems_a_hook())?;
            let containers = ["containers", "initContainers"]
                .into_iter()
                .flat_map(|list| site.pod.key(list).items());
            let in_containers = containers
                .flat_map(Pair::fields)
                .filter(|field| field.name != "image" || field.replaced().is_none());
            let mut fixed = site
                .pod
                .fields()
                .filter(|field| !listed(MUTABLE_IN_A_POD, field.name))
                .chain(in_containers);
            rejected(site, fixed.find(|field| field.differs())?)
        },
    },
];

/// The hit for the first of these paths that changes.
fn frozen<'a>(site: &Site<'a>, paths: &'a str) -> Option<Hit> {
    rejected(
        site,
        paths.split(' ').find_map(|path| site.at(path).changed())?,
    )
}

fn rejected(site: &Site<'_>, field: Pair<'_>) -> Option<Hit> {
    require(!site.is_recreated())?;
    let inner = field.first_difference();
    let is_value = |side: &crate::diff::tree::Node| {
        side.fields().is_empty() && side.items().iter().all(|item| item.fields().is_empty())
    };
    // An env value or an argument could be a secret that only its neighbour gives away.
    let is_showable =
        is_value(inner.old) && is_value(inner.new) && !listed("value args command", inner.name)
            || site.kind() == "PriorityClass";
    let (change, undo) = match (is_showable, inner.name == field.name) {
        (true, true) => (movement(field), revert(field)),
        (true, false) => (
            format!("{} in `{}`", movement(field), field.name),
            revert(field),
        ),
        (false, _) => (
            format!("`{}`", field.name),
            format!("Leave `{}` as it was", field.name),
        ),
    };
    let otherwise = match site.kind() {
        "PersistentVolumeClaim" | "PersistentVolume" => {
            "Recreating it loses the data, so to change it, copy the data to a new one".into()
        }
        "CustomResourceDefinition" => {
            "Recreating it deletes every object of its kind, so export them first".into()
        }
        "StatefulSet" => format!(
            "To change it, run {} first, which leaves the pods and claims in place{}",
            site.kubectl("delete", "--cascade=orphan"),
            if inner.name == "storage" {
                ", and raise each existing claim's own request"
            } else {
                ""
            }
        ),
        _ => format!(
            "To change it, run {} just before the deploy; it is gone until the deploy recreates it",
            site.kubectl("delete", "")
        ),
    };
    hit(
        field,
        format!("changes {change}, which is immutable, so the API server rejects the update"),
        format!("{undo}. {otherwise}"),
    )
}
