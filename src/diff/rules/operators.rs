//! Objects that an operator turns into something larger, judged by the table in `kinds`.

use super::{
    Hit, Rule,
    Scope::*,
    Site,
    When::*,
    graded, hit, is_rated_on_removal,
    kinds::{Holds, places, row},
    movement, require, revert,
    series::Series,
    some_of,
};
use crate::diff::{
    Level::*,
    tree::{Node, Pair},
};

pub const DATA_RULES: &[Rule] = &[
    Rule {
        name: "stateful-resource-removed",
        level: High,
        about: "A database, topic, snapshot or bucket that an operator manages is removed or renamed. Medium if it is set to leave its data behind.",
        on: Removed(AnyKind),
        check: |site| {
            let row = row(site).filter(|row| row.holds == Holds::Data)?;
            let effect = match site.successor {
                Some(_) => "its operator starts the new one on empty storage",
                None => "its operator deletes the data that it owns",
            };
            let found = site.removal(effect, "take a backup and check that it restores")?;
            Some(Hit {
                level: found.level.or(row.is_kept(site).then_some(Medium)),
                ..found
            })
        },
    },
    Rule {
        name: "managed-database-major-version",
        level: High,
        about: "A database that an operator manages changes its release series.",
        on: Changed(AnyKind),
        check: |site| {
            let row = row(site)?;
            let series = Series::of(&row.engine).unwrap_or(Series::MAJOR);
            let numbers = |side: &Node| {
                let tag = side.text().split('@').next()?.rsplit(':').next()?;
                let version = tag.trim_start_matches(|c: char| !c.is_ascii_digit());
                let parts = version.split('-').next()?.split(['.', '_']);
                Some(
                    parts
                        .map_while(|part| part.parse().ok())
                        .collect::<Vec<u32>>(),
                )
            };
            let version = places(site, &row.version).into_iter().find(|version| {
                let sides = numbers(version.old).zip(numbers(version.new));
                sides.is_some_and(|(old, new)| series.is_one_way(&old, &new))
            })?;
            hit(
                version,
                format!(
                    "goes from {} to {}; its data needs migrating, and may not go back",
                    version.old, version.new
                ),
                format!(
                    "{} until you have a tested backup and have read the operator's upgrade steps",
                    revert(version)
                ),
            )
        },
    },
    Rule {
        name: "managed-storage-changed",
        level: High,
        about: "The storage of an operator's object is removed, shrunk, renamed or given another class. Medium if it gains storage that it did not have.",
        on: Changed(AnyKind),
        check: |site| {
            let storage = places(site, &row(site)?.storage);
            if let Some(harm) = storage.iter().find_map(|storage| harm_to_storage(*storage)) {
                return hit(
                    harm,
                    format!(
                        "changes {} in its storage, so its operator refuses the change or starts on empty volumes",
                        movement(harm)
                    ),
                    format!("{}, or move the data to a new object", revert(harm)),
                );
            }
            let first = storage.into_iter().find_map(Pair::gained)?;
            graded(
                Medium,
                first,
                format!(
                    "gains `{}`, so its pods are recreated on new, empty volumes",
                    first.name
                ),
                "Export what it holds now, if that matters",
            )
        },
    },
    Rule {
        name: "managed-identity-changed",
        level: High,
        about: "A field by which an operator names what it makes is changed, so it makes another. Medium if that holds no data, nodes or traffic.",
        on: Changed(AnyKind),
        check: |site| {
            let row = row(site)?;
            let field = places(site, &row.identity)
                .into_iter()
                .find(|field| field.old.is_set())?;
            graded(
                if row.holds == Holds::Unknown || row.is_kept(site) {
                    Medium
                } else {
                    High
                },
                field,
                format!(
                    "changes {}, so what its operator made is left behind or deleted, and made anew",
                    movement(field)
                ),
                format!("{}, or move what depends on it first", revert(field)),
            )
        },
    },
    Rule {
        name: "fan-out-shrinks",
        level: High,
        about: "A list from which an operator makes one thing an entry, such as an ApplicationSet's elements, loses some. Medium for a lower count or another selector.",
        on: Changed(AnyKind),
        check: |site| {
            let row = row(site)?;
            let fields = places(site, &row.fan_out);
            let mut lists = fields.iter().map(|list| (list, lost_entries(site, *list)));
            if let Some((list, lost)) = lists.find(|(_, lost)| !lost.is_empty()) {
                let is_mild = row.holds == Holds::Unknown || row.is_kept(site);
                return graded(
                    if is_mild { Medium } else { High },
                    lost[0],
                    format!(
                        "loses {} from `{}`, so its operator deletes what it made for that",
                        some_of(&lost),
                        list.name
                    ),
                    format!("Keep it in `{}` until what it made can go", list.name),
                );
            }
            let is_selector = |field: &Pair| {
                !field.old.fields().is_empty()
                    || field.gained().is_some() && !field.new.fields().is_empty()
            };
            let fewer = fields
                .iter()
                .find_map(|count| count.moved(|old, new| new < old));
            let field = fewer.or(fields.into_iter().find(is_selector))?;
            graded(
                if field.new.is("0") { High } else { Medium },
                field,
                format!(
                    "changes {}, so its operator removes what no longer fits",
                    movement(field)
                ),
                revert(field),
            )
        },
    },
];

pub const SERVING_RULES: &[Rule] = &[
    Rule {
        name: "operator-object-removed",
        level: Medium,
        about: "An object of a kind that no other rule knows is removed or renamed. High if it holds nodes or traffic, and low if nothing that serves depends on it.",
        on: Removed(AnyKind),
        check: |site| {
            require(!is_rated_on_removal(site.kind()))?;
            let (level, effect) = match row(site).map(|row| row.holds).unwrap_or_default() {
                Holds::Data => return None,
                Holds::Nothing if site.successor.is_some() => return None,
                Holds::Nothing => (Low, "what it did stops"),
                Holds::Nodes => (High, "the nodes that depend on it are drained and ended"),
                Holds::Applications => (
                    High,
                    "the deletion can cascade to everything that it deployed",
                ),
                Holds::Traffic => (High, "the traffic that depends on it stops"),
                Holds::Unknown => (
                    Medium,
                    "whatever was made from it or refers to it may stop working",
                ),
            };
            let found = site.removal(effect, &site.save_first())?;
            Some(Hit {
                level: found.level.or(Some(level)),
                ..found
            })
        },
    },
    Rule {
        name: "load-balancer-replaced",
        level: Medium,
        about: "A load balancer's scheme, type, name, group or address changes, so its controller makes another.",
        on: Changed(AnyKind),
        check: |site| {
            let is_balanced = site.kind() != "Service"
                || site.at("spec.type").old.is("LoadBalancer")
                || !site.is_whole() && site.at("spec.type").became("LoadBalancer").is_none();
            require(is_balanced)?;
            let field = *places(site, &row(site)?.load_balancer).first()?;
            hit(
                field,
                format!(
                    "changes {}, so its load balancer may be deleted and made anew, at another address",
                    movement(field)
                ),
                format!("{}, or add a second one and move DNS first", revert(field)),
            )
        },
    },
    Rule {
        name: "nodes-replaced",
        level: Medium,
        about: "A node pool's requirements, image or class change, so its nodes are replaced.",
        on: Changed(AnyKind),
        check: |site| {
            let field = *places(site, &row(site)?.replaces).first()?;
            hit(
                field,
                format!(
                    "changes {}, so what no longer matches is drained and replaced",
                    movement(field)
                ),
                "Deploy at a quiet time, with a disruption budget that limits how much goes at once",
            )
        },
    },
];

/// Growth and new labels are all that a volume can take in place.
fn harm_to_storage(storage: Pair<'_>) -> Option<Pair<'_>> {
    const FIXED: [&str; 8] = [
        "name",
        "id",
        "type",
        "class",
        "storageClass",
        "storageClassName",
        "accessModes",
        "subPath",
    ];
    if matches!(storage.name, "labels" | "annotations") || !storage.old.is_set() {
        return None;
    }
    let is_size = ["size", "storage", "storageSize"].contains(&storage.name);
    let has_parts = !storage.old.fields().is_empty() || !storage.old.items().is_empty();
    if has_parts && !storage.new.is_set()
        || is_size && storage.moved(|old, new| new < old).is_some()
        || FIXED.contains(&storage.name) && storage.differs()
    {
        return Some(storage);
    }
    storage
        .fields()
        .chain(storage.items())
        .find_map(harm_to_storage)
}

/// An entry that is edited is still there, unless what it makes is named after the edited value.
fn lost_entries<'a>(site: &Site<'a>, list: Pair<'a>) -> Vec<&'a Node> {
    let template = site.root.new.at("spec.template.metadata.name").text();
    let identity = |entry: &'a Node| -> Vec<&'a str> {
        let names =
            |key: &str| ["name", "path", "secretKey"].contains(&key) || template.contains(key);
        let fields = entry.fields().iter().filter(|(key, _)| names(key));
        fields
            .map(|(_, value)| value.text())
            .chain([entry.text()])
            .collect()
    };
    let kept: std::collections::HashSet<_> = list.new.items().iter().map(identity).collect();
    let mut lost = list.removed_items();
    let is_shorter = list.new.items().len() < list.old.items().len();
    if !is_shorter || lost.iter().any(|entry| !kept.contains(&identity(entry))) {
        lost.retain(|entry| !kept.contains(&identity(entry)));
    }
    lost
}
