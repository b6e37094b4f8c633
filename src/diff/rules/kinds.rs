//! The table of what operators' objects stand for: ours, after the user's own rows.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::Site;
use crate::diff::tree::{ABSENT, Pair};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KindRow {
    pub kinds: Vec<String>,
    /// The end of the API group. Empty means any.
    pub group: String,
    pub holds: Holds,
    /// The database whose release series `version` follows.
    pub engine: String,
    pub version: Vec<String>,
    pub identity: Vec<String>,
    pub storage: Vec<String>,
    pub fan_out: Vec<String>,
    pub load_balancer: Vec<String>,
    /// A change to these makes the operator replace what it runs.
    pub replaces: Vec<String>,
    /// `path=value`: with any of these, what the object made outlives it.
    pub kept_by: Vec<String>,
}

/// What goes when the object does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Holds {
    Data,
    Nodes,
    Applications,
    Traffic,
    Nothing,
    #[default]
    Unknown,
}

static BUILT_IN: LazyLock<Vec<KindRow>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        kinds: Vec<KindRow>,
    }
    let table: Table = toml::from_str(include_str!("operators.toml")).expect("the table is valid");
    table.kinds
});

pub fn row<'a>(site: &Site<'a>) -> Option<&'a KindRow> {
    site.others.kinds.iter().chain(BUILT_IN.iter()).find(|row| {
        row.kinds.iter().any(|kind| kind == site.kind()) && site.entry.group.ends_with(&row.group)
    })
}

/// Each place on these paths. A path passes through lists; `..key` is that key at any depth, and
/// `@key` a label or an annotation.
pub fn places<'a>(site: &Site<'a>, paths: &'a [String]) -> Vec<Pair<'a>> {
    let mut found = Vec::new();
    for path in paths {
        if let Some(key) = path.strip_prefix('@') {
            found.push(site.mark(key));
        } else if let Some(key) = path.strip_prefix("..") {
            below(site.root.key("spec"), key, &mut found);
        } else {
            found.extend(path.split('.').fold(vec![site.root], |parents, key| {
                let parents = parents.into_iter().flat_map(kept_items);
                parents.map(|parent| parent.key(key)).collect()
            }));
        }
    }
    found.retain(|place| place.differs());
    found
}

/// The items that both sides of a list have, or else the place itself.
fn kept_items(place: Pair<'_>) -> Vec<Pair<'_>> {
    let mut items = place.items();
    if items.is_empty() {
        return vec![place];
    }
    items.retain(|item| item.old.exists() && item.new.exists());
    items
}

fn below<'a>(parent: Pair<'a>, key: &str, found: &mut Vec<Pair<'a>>) {
    let is_leaf =
        |pair: Pair| pair.latest().fields().is_empty() && pair.latest().items().is_empty();
    for child in kept_items(parent).into_iter().flat_map(Pair::fields) {
        if child.name == key {
            found.push(child);
        } else if !is_leaf(child) && !std::ptr::eq(child.new, &ABSENT) {
            below(child, key, found);
        }
    }
}

impl KindRow {
    pub fn is_kept(&self, site: &Site<'_>) -> bool {
        let mut settings = self
            .kept_by
            .iter()
            .filter_map(|setting| setting.split_once('='));
        settings.any(|(path, value)| site.root.latest().at(path).is(value))
    }
}
