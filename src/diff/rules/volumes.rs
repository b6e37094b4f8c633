//! Changes that leave the data where it is, and cut the application off from it or remove its safety net.

use super::{
    Rule, Scope::*, Site, When::*, containers, graded, hit, mentions, movement, require, revert,
};
use crate::diff::{Level::*, tree::Node};

pub const RULES: &[Rule] = &[
    Rule {
        name: "claim-replaced",
        level: High,
        about: "A pod's volume stops being a claim, usually to become an `emptyDir`.",
        on: Changed(Pods),
        check: |site| {
            let claims = site.pod.new.all("volumes.persistentVolumeClaim.claimName");
            let templates = site.root.at("spec.volumeClaimTemplates");
            site.at("volumes").items().into_iter().find_map(|volume| {
                let name = volume.latest().key("name");
                let named_in = |list: &Node| list.items().iter().any(|template| template.at("metadata.name").is(name.text()));
                let was_template = volume.key("emptyDir").new.exists() && named_in(templates.old) && !named_in(templates.new);
                let claim = volume.key("persistentVolumeClaim").lost().map(|claim| claim.old.key("claimName"));
                let claim = claim.or(was_template.then_some(name))?;
                require(!claims.iter().any(|kept| kept.is(claim.text())))?;
                let effect = match volume.new.get("emptyDir") {
                    Some(_) => "an emptyDir takes its place, so whatever is written is lost with the pod",
                    None => "the data on it is no longer read or written",
                };
                let fix = format!("Keep `persistentVolumeClaim.claimName: {claim}` on that volume (`persistence.enabled=true` in most charts)");
                hit(volume, format!("stops using the claim {claim}; {effect}"), fix)
            })
        },
    },
    Rule {
        name: "claim-unmounted",
        level: High,
        about: "No container mounts a claim any more. Medium if a gap hides the volume and only its name suggests data.",
        on: Changed(Pods),
        check: |site| {
            let mounted = site.pod.new.all("containers.volumeMounts.name");
            site.pod.old.all("containers.volumeMounts").into_iter().find_map(|mount| {
                let name = mount.get("name")?;
                require(!mounted.iter().any(|kept| kept.is(name.text())))?;
                let level = if is_claim(site, mount)? { High } else { Medium };
                let path = mount.key("mountPath");
                let what = format!("no longer mounts the volume {name}, so what it writes there is lost with the pod");
                graded(level, name, what, format!("Keep the mount of {name} at `{path}`"))
            })
        },
    },
    Rule {
        name: "claim-changed",
        level: Medium,
        about: "A volume names another claim, or a claim is mounted at another path or `subPath`.",
        on: Changed(Pods),
        check: |site| {
            let mut volumes = site.at("volumes").items().into_iter();
            let mounts = containers(site.pod)
                .into_iter()
                .flat_map(|container| container.key("volumeMounts").items());
            let mut mounts = mounts.filter(|mount| {
                mount.old.exists() && mount.new.exists() && is_claim(site, mount.new).is_some()
            });
            let moved = volumes
                .find_map(|volume| volume.at("persistentVolumeClaim.claimName").replaced())
                .or_else(|| {
                    mounts.find_map(|mount| {
                        mount
                            .key("mountPath")
                            .replaced()
                            .or(mount.key("subPath").changed())
                    })
                })?;
            let what = format!(
                "changes {}, so the application sees other data, or none",
                movement(moved)
            );
            hit(
                moved,
                what,
                format!("{}, or copy the data to the new place first", revert(moved)),
            )
        },
    },
    Rule {
        name: "claim-retention-delete",
        level: Medium,
        about: "A StatefulSet's claims start to be deleted with their pods. High together with a scale-down.",
        on: Changed(Kinds("StatefulSet")),
        check: |site| {
            let policy = site
                .at("spec.persistentVolumeClaimRetentionPolicy")
                .fields()
                .find_map(|when| when.became("Delete"))?;
            let shrinks = site
                .at("spec.replicas")
                .moved(|old, new| new < old)
                .is_some();
            let what = format!(
                "sets `{}: Delete`, so its claims and their data go with the pods",
                policy.name
            );
            graded(
                if shrinks { High } else { Medium },
                policy,
                what,
                format!("Set `{}: Retain`", policy.name),
            )
        },
    },
    Rule {
        name: "reclaim-policy-delete",
        level: High,
        about: "A PersistentVolume's reclaim policy becomes Delete.",
        on: Changed(Kinds("PersistentVolume")),
        check: |site| {
            let policy = site.sets("spec.persistentVolumeReclaimPolicy", "Delete")?;
            hit(
                policy,
                "gets the Delete reclaim policy, so deleting its claim now destroys the disk",
                "Set `persistentVolumeReclaimPolicy: Retain`",
            )
        },
    },
];

/// `Some(true)` if the mount is of a claim that stays, `Some(false)` if it only looks so.
pub fn is_claim(site: &Site<'_>, mount: &Node) -> Option<bool> {
    let name = mount.key("name").text();
    let named = |volume: &&Node| volume.key("name").is(name);
    if let Some(volume) = site.pod.new.key("volumes").items().iter().find(named) {
        return volume.get("persistentVolumeClaim").map(|_| true);
    }
    if site
        .root
        .new
        .all("spec.volumeClaimTemplates.metadata")
        .iter()
        .any(named)
    {
        return Some(true);
    }
    let goes_too = site
        .pod
        .old
        .key("volumes")
        .items()
        .iter()
        .any(|volume| named(&volume));
    let suggests_data = mentions(name, "data storage persist pvc")
        || mount.key("mountPath").text().starts_with("/var/lib/");
    (!site.is_whole() && !goes_too && suggests_data).then_some(site.kind() == "StatefulSet")
}
