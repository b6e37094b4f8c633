//! The keys of ConfigMaps, and the variables and flags of containers.

use super::{Rule, Scope::*, When::*, graded, hit, listed, require, some_of, stateful::settings};
use crate::diff::{
    Level::*,
    tree::{HIDDEN, Node, Pair},
};
use crate::text::holds_secret;

pub const RULES: &[Rule] = &[
    Rule {
        name: "config-key-removed",
        level: Medium,
        about: "A ConfigMap loses keys, or renames one. High if a workload still refers to one.",
        on: Changed(Kinds("ConfigMap")),
        check: |site| {
            let keys = || {
                site.at("data")
                    .fields()
                    .filter(|key| !key.name.starts_with(HIDDEN))
            };
            let (needed, others): (Vec<Pair>, Vec<Pair>) = keys()
                .filter(|key| key.old.exists() && !key.new.exists())
                .partition(|key| site.others.is_needed(site.entry, key.name));
            let lost = [needed.as_slice(), &others].concat();
            let first = *lost.first()?;
            let renamed =
                keys().find(|other| !other.old.exists() && other.new.text() == first.old.text());
            let what = match (renamed, needed.is_empty()) {
                (Some(other), _) if lost.len() == 1 => {
                    format!(
                        "renames the key `{}` to `{}`, so readers of the old name get nothing",
                        first.name, other.name
                    )
                }
                (_, false) => format!(
                    "loses {}; a workload still needs {}, so its pods cannot start",
                    key_names(&lost),
                    key_names(&needed)
                ),
                (_, true) => format!("loses {}, so readers get nothing", key_names(&lost)),
            };
            let level = if needed.is_empty() { Medium } else { High };
            graded(level, first, what, "Keep a key until nothing reads it")
                .map(|hit| hit.losing(&lost))
        },
    },
    Rule {
        name: "setting-changed",
        level: Low,
        about: "A one-line value in a ConfigMap changes.",
        on: Changed(Kinds("ConfigMap")),
        check: |site| {
            let is_plain = |key: &Pair| {
                let is_shown = |side: &Node| {
                    !side.text().trim().contains('\n')
                        && side.text().len() <= 80
                        && !holds_secret(key.name, side.text())
                };
                !key.name.starts_with(HIDDEN)
                    && is_shown(key.old)
                    && is_shown(key.new)
                    && !key.new.text().is_empty()
            };
            let changed: Vec<_> = site
                .at("data")
                .fields()
                .filter_map(Pair::replaced)
                .filter(is_plain)
                .collect();
            let moves: Vec<_> = changed.iter().map(|key| super::movement(*key)).collect();
            hit(
                *changed.first()?,
                format!("changes {}", some_of(&moves)),
                "Check what relies on the old value",
            )
        },
    },
    Rule {
        name: "switch-flipped",
        level: Low,
        about: "A container's variable or flag goes from on to off, or the other way.",
        on: Changed(Containers),
        check: |site| {
            require(
                site.at("env").differs()
                    || site.at("args").differs()
                    || site.at("command").differs(),
            )?;
            let state =
                |setting: &Node| match setting.text().rsplit('=').next()?.to_lowercase().as_str() {
                    word if listed("true yes on enabled", word) => Some("on"),
                    word if listed("false no off disabled", word) => Some("off"),
                    _ => None,
                };
            let flipped: Vec<_> = settings(site.here)
                .into_iter()
                .filter_map(|(name, old, new)| {
                    let now = state(new)?;
                    require(state(old)? != now)?;
                    Some((new, format!("`{name}` {now}")))
                })
                .collect();
            let names: Vec<_> = flipped.iter().map(|(_, name)| name).collect();
            hit(
                flipped.first()?.0,
                format!("turns {}", some_of(&names)),
                "Check what relies on the old value",
            )
        },
    },
];

/// ``the key `a` `` or ``5 keys (`a`, …)``.
pub fn key_names(keys: &[Pair<'_>]) -> String {
    let names: Vec<_> = keys.iter().map(|key| format!("`{}`", key.name)).collect();
    match names.as_slice() {
        [only] => format!("the key {only}"),
        all => format!("{} keys ({})", all.len(), some_of(all)),
    }
}
