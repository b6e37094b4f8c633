//! A program that comes back on its old volume, and can no longer use it.

use super::{
    Image, Rule, Scope::*, Site, When::*, graded, hit, listed, mentions, movement, require, revert,
    volumes::is_claim,
};
use crate::diff::{
    Level::*,
    tree::{Node, Pair},
};

pub const RULES: &[Rule] = &[
    Rule {
        name: "database-major-version",
        level: High,
        about: "A database server's image changes its release series, such as PostgreSQL 15 to 16 or MySQL 8.0 to 8.4.",
        on: Changed(Containers),
        check: |site| {
            let image = site.at("image");
            require(changes_series(site))?;
            hit(
                image,
                format!(
                    "goes from {} to {}; the data on its volume needs migrating, and may not go back",
                    image.old, image.new
                ),
                format!(
                    "Keep `{}` until you have a tested backup and have run the database's own upgrade",
                    image.old
                ),
            )
        },
    },
    Rule {
        name: "data-path-moved",
        level: Medium,
        about: "A variable or a flag that points into a claim is changed, or a data directory is first set. High if the new path is on no claim.",
        on: Changed(Containers),
        check: |site| {
            require(site.here.name == "containers")?;
            let mounts = |side| claim_mounts(site, side);
            let (before, after) = (mounts(site.here.old), mounts(site.here.new));
            let is_on = |mounts: &[&str], path: &str| {
                mounts
                    .iter()
                    .any(|mount| std::path::Path::new(path).starts_with(mount))
            };
            let (name, old, new) = settings(site.here).into_iter().find(|(name, old, new)| {
                let [old, new] = [old, new].map(|side| path_in(side));
                let name = name.to_lowercase();
                let names_data = mentions(
                    &name.replace(['-', '_', '.'], ""),
                    "pgdata datadir datapath pathdata datahome dbpath tsdbpath storagepath logdirs",
                );
                let was_on_claim =
                    is_on(&before, old) && !mentions(&name, "log tmp temp sock conf cert cache");
                let is_stateful = !before.is_empty() || !site.is_whole();
                let spells_default = old.is_empty() && before.contains(&new)
                    || new.is_empty() && after.contains(&old);
                old != new && !spells_default && (was_on_claim || names_data && is_stateful)
            })?;
            let path = path_in(new);
            let leaves = !path.is_empty() && site.is_whole() && !is_on(&after, path);
            let effect = match leaves {
                true => "which is on no claim, so it starts empty and loses what it writes",
                false => "so it finds that directory empty, and starts blank or refuses to start",
            };
            graded(
                if leaves { High } else { Medium },
                Pair::new(old, new),
                format!("changes `{name}` from {old} to {new}, {effect}"),
                format!("Keep `{name}` as it was, or move the files on the volume first"),
            )
        },
    },
    Rule {
        name: "data-layout-changed",
        level: High,
        about: "A database moves between Bitnami's image and another, which keep their data at different paths, and its mount stays.",
        on: Changed(Containers),
        check: |site| {
            let image = site
                .at("image")
                .replaced()
                .filter(|_| runs_database(site))?;
            let is_bitnami = |side: &Node| side.text().contains("bitnami");
            let mount = claim_mounts(site, site.here.new).into_iter().next()?;
            require(
                is_bitnami(image.old) == mount.starts_with("/bitnami")
                    && is_bitnami(image.old) != is_bitnami(image.new),
            )?;
            // A mirror of the same build keeps its tag, and a data directory that is spelled out holds for any image.
            let is_mirror = Image::parse(image.old.text()).tag
                == Image::parse(image.new.text()).tag
                && image.old.text().contains("-r");
            let is_told = settings(site.here)
                .iter()
                .any(|(_, _, new)| path_in(new).starts_with(mount));
            require(!is_mirror && !is_told)?;
            hit(
                image,
                format!(
                    "moves to {}, which does not keep its data under `{mount}`, so it starts empty and loses what it writes",
                    image.new
                ),
                "Mount the claim where the new image keeps its data, and move the files on it first",
            )
        },
    },
    Rule {
        name: "volume-owner-changed",
        level: Medium,
        about: "A container that mounts a claim runs as another user, or loses its `fsGroup`. Low if an `fsGroup` takes the files over and it is no database.",
        on: Changed(Containers),
        check: |site| {
            require(site.here.name == "containers" && keeps_data(site))?;
            let group = site.pod.at("securityContext.fsGroup");
            let user = site
                .in_effect("runAsUser")
                .changed()
                .filter(|user| !user.new.is("0"));
            let change = user.or(group.lost())?;
            graded(
                if group.new.is_set() && !runs_database(site) && group.differs() {
                    Low
                } else {
                    Medium
                },
                change,
                format!(
                    "changes {}, while the files on its volume keep their old owner, so it may be unable to read them",
                    movement(change)
                ),
                format!(
                    "{}, or change the files' owner in an init container",
                    revert(change)
                ),
            )
        },
    },
];

/// Jobs and init containers use the same images as clients.
pub fn runs_database(site: &Site<'_>) -> bool {
    let is_server = site.here.name == "containers" && !listed("Job CronJob", site.kind());
    is_server && Image::parse(site.at("image").old.text()).series().is_some()
}

pub fn changes_series(site: &Site<'_>) -> bool {
    let image = site.at("image");
    let [old, new] = [image.old, image.new].map(|side| Image::parse(side.text()));
    let step = || {
        Some(
            old.series()
                .and(new.series())?
                .is_one_way(&old.version()?, &new.version()?),
        )
    };
    runs_database(site) && step() == Some(true)
}

/// Whether the container has a claim, or behind a gap is likely to.
pub fn keeps_data(site: &Site<'_>) -> bool {
    !claim_mounts(site, site.here.new).is_empty()
        || !site.is_whole() && site.kind() == "StatefulSet"
}

fn claim_mounts<'a>(site: &Site<'a>, container: &'a Node) -> Vec<&'a str> {
    let mounts = container.key("volumeMounts").items().iter();
    let claims = mounts.filter(|mount| is_claim(site, mount).is_some());
    let paths = claims.map(|mount| mount.key("mountPath").text().trim_end_matches('/'));
    paths.filter(|path| !path.is_empty()).collect()
}

/// Each variable and flag of a container, with its node on either side.
pub fn settings(container: Pair<'_>) -> Vec<(&str, &Node, &Node)> {
    fn flags(side: &Node) -> Vec<(&str, &Node)> {
        let words: Vec<&Node> = side
            .all("command")
            .into_iter()
            .chain(side.all("args"))
            .collect();
        let flag = |(index, word): (usize, &&'_ Node)| {
            require(word.text().starts_with('-'))?;
            let next = words
                .get(index + 1)
                .filter(|next| !next.text().starts_with('-'));
            Some((
                index,
                next.filter(|_| !word.text().contains('='))
                    .map_or(index, |_| index + 1),
            ))
        };
        let found = words.iter().enumerate().filter_map(flag);
        found
            .map(|(name, value)| {
                (
                    words[name].text().split('=').next().unwrap_or_default(),
                    words[value],
                )
            })
            .collect()
    }
    let mut by_name = std::collections::BTreeMap::new();
    let absent = &crate::diff::tree::ABSENT;
    for (side, node) in [container.old, container.new].into_iter().enumerate() {
        let variables = node
            .all("env")
            .into_iter()
            .filter_map(|entry| Some((entry.get("name")?.text(), entry.key("value"))));
        for (name, value) in variables.chain(flags(node)) {
            by_name.entry(name).or_insert([absent; 2])[side] = value;
        }
    }
    by_name
        .into_iter()
        .map(|(name, [old, new])| (name, old, new))
        .collect()
}

/// The absolute path that a value or a `--flag=value` gives, or nothing.
fn path_in(setting: &Node) -> &str {
    let value = setting.text().rsplit('=').next().unwrap_or_default();
    if value.starts_with('/') {
        value.trim_end_matches('/')
    } else {
        ""
    }
}
