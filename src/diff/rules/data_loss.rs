//! Objects whose removal takes data with it.

use super::{
    Rule, Scope::*, Site, When::*, graded, hit, mentions, require, revert, settings::key_names,
};
use crate::diff::{Level::*, tree::Pair};
use crate::text::{is_secret_name, shell_word};

pub const RULES: &[Rule] = &[
    Rule {
        name: "pvc-removed",
        level: High,
        about: "A PersistentVolumeClaim is removed. With the usual reclaim policy its disk goes too.",
        on: Removed(Kinds("PersistentVolumeClaim")),
        check: |site| {
            let size = site.at("spec.resources.requests.storage").old;
            let volume = if size.is_set() {
                format!("{size} volume")
            } else {
                "volume".into()
            };
            site.loss(
                &format!(
                    "its {volume} and the data on it are lost under the usual Delete reclaim policy"
                ),
                "take a VolumeSnapshot or a backup first",
            )
        },
    },
    Rule {
        name: "storage-renamed",
        level: High,
        about: "A PersistentVolumeClaim or a StatefulSet is renamed or moved, so its new volumes are empty. Medium if the old one is kept.",
        on: Removed(Kinds("PersistentVolumeClaim StatefulSet")),
        check: |site| {
            let next = site.successor?;
            let found = site.removal(
                "the pods start on new, empty volumes without the old data",
                "back the data up and copy it across first",
            )?;
            if found.level.is_none() {
                return Some(found);
            }
            let what = format!("is kept, but its pods move to {next}, which starts empty");
            graded(
                Medium,
                found.line,
                what,
                format!("Keep the name {}, or copy its data to {next}", site.name()),
            )
        },
    },
    Rule {
        name: "volume-removed",
        level: High,
        about: "A PersistentVolume is removed.",
        on: Removed(Kinds("PersistentVolume")),
        check: |site| {
            site.removal(
                "its claim loses the binding, and the disk may be deleted",
                "check that its reclaim policy is Retain",
            )
        },
    },
    Rule {
        name: "namespace-removed",
        level: High,
        about: "A Namespace is removed, with everything in it.",
        on: Removed(Kinds("Namespace")),
        check: |site| {
            let look = format!(
                "see what it holds with `kubectl get all,pvc,secret -n {}`",
                shell_word(site.name())
            );
            site.removal(
                "everything in it is deleted too, other releases and their volumes included",
                &look,
            )
        },
    },
    Rule {
        name: "crd-removed",
        level: High,
        about: "A CustomResourceDefinition is removed, with every object of its kind.",
        on: Removed(Kinds("CustomResourceDefinition")),
        check: |site| {
            let save = format!(
                "save them first with `kubectl get {} -A -o yaml`",
                shell_word(site.name())
            );
            site.removal(
                "every object of that kind is deleted, in all namespaces",
                &save,
            )
        },
    },
    Rule {
        name: "statefulset-removed",
        level: High,
        about: "A StatefulSet is removed.",
        on: Removed(Kinds("StatefulSet")),
        check: |site| {
            let deletes = site
                .at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted")
                .old
                .is("Delete");
            let claims = if deletes {
                "deleted with their data"
            } else {
                "left with nothing to serve their data"
            };
            site.loss(
                &format!("its pods stop and its claims are {claims}"),
                "back its data up first",
            )
        },
    },
    Rule {
        name: "release-deleted",
        level: High,
        about: "helmfile uninstalls a release, for which it shows no resource diff.",
        on: Removed(Kinds("Release")),
        check: |site| {
            let name = shell_word(site.name());
            let fix = format!(
                "Set `installed: true` for {name}. If it is meant to go, list what it holds with `helm get manifest {name}` and back its volumes up"
            );
            hit(
                0,
                "is uninstalled, which deletes all of its objects, claims included; the diff shows none of them",
                fix,
            )
        },
    },
    Rule {
        name: "application-removed",
        level: High,
        about: "An Argo CD Application, or a Flux HelmRelease or Kustomization, is removed.",
        on: Removed(Kinds(
            "Application ApplicationSet HelmRelease Kustomization",
        )),
        check: |site| {
            site.removal(
                "the deletion can cascade to everything that it deployed",
                "turn off its pruning, or remove its finalizer, to keep the workloads",
            )
        },
    },
    Rule {
        name: "application-moved",
        level: High,
        about: "The destination of an Application, a HelmRelease or a Kustomization changes.",
        on: Changed(Kinds("Application HelmRelease Kustomization")),
        check: |site| {
            let places = [
                "spec.destination",
                "spec.targetNamespace",
                "spec.releaseName",
                "spec.storageNamespace",
            ];
            let moved = places
                .into_iter()
                .find_map(|path| site.at(path).changed())?;
            let what = format!(
                "changes {}, so what it deployed is deleted there and created empty elsewhere",
                super::movement(moved)
            );
            hit(
                moved,
                what,
                format!("{}, or move the data first", revert(moved)),
            )
        },
    },
    Rule {
        name: "keep-policy-removed",
        level: Medium,
        about: "A claim, CRD or Namespace loses `helm.sh/resource-policy: keep`, `Prune=false` or `Delete=false`.",
        on: Changed(Kinds(
            "PersistentVolumeClaim PersistentVolume CustomResourceDefinition Namespace",
        )),
        check: |site| {
            let options = site.mark("argocd.argoproj.io/sync-options");
            let drops = |option: &&str| {
                options.old.text().contains(option) && !options.new.text().contains(option)
            };
            let argo = ["Prune=false", "Delete=false"]
                .iter()
                .any(drops)
                .then_some(options);
            let guard = site
                .mark("helm.sh/resource-policy")
                .ceased("keep")
                .or(argo)?;
            hit(
                guard,
                format!(
                    "loses its `{}` guard, so the next removal really deletes it",
                    guard.name
                ),
                revert(guard),
            )
        },
    },
    Rule {
        name: "storage-becomes-hook",
        level: High,
        about: "A claim or a Namespace gains `helm.sh/hook`.",
        on: Changed(Kinds("PersistentVolumeClaim Namespace")),
        check: |site| {
            let hook = site.mark("helm.sh/hook").gained()?;
            hit(
                hook,
                "becomes a Helm hook, so it leaves the release and is deleted and recreated, empty, on each run",
                revert(hook),
            )
        },
    },
    Rule {
        name: "secret-removed",
        level: Medium,
        about: "A Secret is removed.",
        on: Removed(Kinds("Secret")),
        check: |site| {
            require(!site.successor.is_some_and(|next| {
                crate::diff::succession::is_next_generation(site.name(), next)
            }))?;
            site.removal(
                "generated values cannot be rebuilt, and pods that use it fail when they restart",
                &site.save_first(),
            )
        },
    },
    Rule {
        name: "secret-key-removed",
        level: Medium,
        about: "A Secret loses keys.",
        on: Changed(Kinds("Secret")),
        check: |site| {
            let stays = |name| {
                site.at("data")
                    .new
                    .get(name)
                    .or(site.at("stringData").new.get(name))
                    .is_some_and(|value| value.exists())
            };
            let lost: Vec<_> = secret_keys(site)
                .filter(|key| key.old.exists() && !stays(key.name))
                .collect();
            hit(
                *lost.first()?,
                format!(
                    "loses {}, so pods that need one fail when they restart",
                    key_names(&lost)
                ),
                format!(
                    "Keep a key until nothing reads it, or {}",
                    site.save_first()
                ),
            )
            .map(|hit| hit.losing(&lost))
        },
    },
    Rule {
        name: "secret-regenerated",
        level: Medium,
        about: "A password or an encryption key in a Secret changes. Charts often generate a new one while the database keeps the old.",
        on: Changed(Kinds("Secret")),
        check: |site| {
            let guards_data = |name: &str| {
                is_secret_name(name) && !name.starts_with("tls.") && !name.starts_with('.')
            };
            let key =
                secret_keys(site).find(|key| key.replaced().is_some() && guards_data(key.name))?;
            let what = format!(
                "gets a new value for `{}`, while a database or encrypted data may still need the old one",
                key.name
            );
            hit(
                key,
                what,
                format!(
                    "Unless this is a planned rotation, pass the current value to the chart; {} shows it",
                    site.kubectl("get", "-o yaml")
                ),
            )
        },
    },
    Rule {
        name: "statefulset-scaled-down",
        level: Medium,
        about: "A StatefulSet has fewer replicas. High if its claims are deleted when it scales.",
        on: Changed(Kinds("StatefulSet")),
        check: |site| {
            let replicas = site.at("spec.replicas").moved(|old, new| new < old)?;
            let deletes = site
                .at("spec.persistentVolumeClaimRetentionPolicy.whenScaled")
                .new
                .is("Delete");
            require(deletes || !replicas.new.is("0"))?;
            let (level, effect) = if deletes {
                (High, "the claims of the last pods are deleted")
            } else {
                (Medium, "shards or quorum may be lost")
            };
            let fix = format!(
                "Move data off the last pods first and remove one at a time; {} goes back",
                site.kubectl("scale", &format!("--replicas={}", replicas.old))
            );
            graded(
                level,
                replicas,
                format!(
                    "shrinks from {} to {} replicas, so {effect}",
                    replicas.old, replicas.new
                ),
                fix,
            )
        },
    },
    Rule {
        name: "backup-removed",
        level: Medium,
        about: "A backup CronJob or schedule is removed. It is recognised by its name or kind.",
        on: Removed(Kinds("CronJob Schedule ScheduledBackup")),
        check: |site| {
            is_backup(site).then(|| {
                site.loss(
                    "backups stop, and nothing will say so",
                    "check that something else takes them",
                )
            })?
        },
    },
    Rule {
        name: "backup-suspended",
        level: Medium,
        about: "A backup CronJob or schedule is suspended.",
        on: Changed(Kinds("CronJob Schedule ScheduledBackup")),
        check: |site| {
            let pause = site
                .sets("spec.suspend", "true")
                .or(site.sets("spec.paused", "true"))
                .filter(|_| is_backup(site))?;
            hit(
                pause,
                "is suspended, so backups stop, and nothing will say so",
                format!("Set `{}: false`", pause.name),
            )
        },
    },
];

fn secret_keys<'a>(site: &Site<'a>) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    site.at("data")
        .fields()
        .chain(site.at("stringData").fields())
}

pub fn is_backup(site: &Site<'_>) -> bool {
    site.kind() != "CronJob" || mentions(site.name(), "backup snapshot dump restic velero")
}
