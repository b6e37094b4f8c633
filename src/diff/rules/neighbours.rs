//! The other objects in the diff, parsed only when a rule asks for them.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

use super::{listed, pod_spec, site::WORKLOADS};
use crate::diff::{
    format::{Entry, Verb},
    tree::{Node, Pair, Rebuilt, rebuild},
};

/// A namespace, a kind, a name, and a key in that object or nothing.
type Reference = [String; 4];

pub struct Neighbours<'a> {
    entries: &'a [Entry<'a>],
    trees: Vec<OnceCell<Rebuilt>>,
    /// Positions by namespace and kind.
    index: HashMap<(&'a str, &'a str), Vec<usize>>,
    references: OnceCell<HashSet<Reference>>,
    /// We wrote the diff ourselves, from manifests, so no log holds it.
    pub is_our_own: bool,
}

impl<'a> Neighbours<'a> {
    pub fn new(entries: &'a [Entry<'a>], is_our_own: bool) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            index
                .entry((entry.namespace.as_str(), entry.kind.as_str()))
                .or_default()
                .push(position);
        }
        let trees = entries.iter().map(|_| OnceCell::new()).collect();
        Self {
            entries,
            trees,
            index,
            references: OnceCell::new(),
            is_our_own,
        }
    }

    pub fn entries(&self) -> &'a [Entry<'a>] {
        self.entries
    }

    /// The objects of these kinds in a namespace. One that cannot be parsed is reported in its own turn.
    pub fn of(
        &'a self,
        namespace: &'a str,
        kinds: &'a str,
    ) -> impl Iterator<Item = (&'a Entry<'a>, Pair<'a>)> {
        let positions = kinds
            .split(' ')
            .filter_map(move |kind| self.index.get(&(namespace, kind)))
            .flatten();
        positions.map(|position| {
            let entry = &self.entries[*position];
            (
                entry,
                self.trees[*position]
                    .get_or_init(|| rebuild(entry).unwrap_or_default())
                    .pair(),
            )
        })
    }

    /// Whether a workload in the diff still needs this object, or this key of it, after the change.
    pub fn is_needed(&self, entry: &Entry<'_>, key: &str) -> bool {
        let references = self.references.get_or_init(|| {
            let mut found = HashSet::new();
            let remaining =
                |entry: &&Entry| entry.verb != Verb::Removed && listed(WORKLOADS, &entry.kind);
            for workload in self.entries.iter().filter(remaining) {
                let trees = rebuild(workload).unwrap_or_default();
                let needs = needs(pod_spec(&workload.kind, trees.pair()).new);
                found.extend(needs.into_iter().map(|[kind, name, key]| {
                    [&workload.namespace, kind, name, key].map(String::from)
                }));
            }
            found
        });
        references.contains(&[&entry.namespace, &entry.kind, &entry.name, key].map(String::from))
    }
}

fn needs(pod: &Node) -> Vec<[&str; 3]> {
    let mut needs = vec![["ServiceAccount", pod.key("serviceAccountName").text(), ""]];
    let references = ["configMap", "configMapRef", "configMapKeyRef"]
        .into_iter()
        .flat_map(|key| pod.find(key));
    for reference in references.filter(|reference| !reference.key("optional").is("true")) {
        let keys = reference
            .find("key")
            .into_iter()
            .map(Node::text)
            .chain([""]);
        needs.extend(keys.map(|key| ["ConfigMap", reference.key("name").text(), key]));
    }
    needs
}
