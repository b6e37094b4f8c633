//! The other objects in the diff or beside it, parsed only when a rule asks for them.

use std::{
    cell::OnceCell,
    collections::{BTreeSet, HashMap, HashSet},
};

use super::{
    KindRow, listed, pod_spec,
    site::{SERVERS, WORKLOADS},
};
use crate::diff::{
    format::{Entry, Verb},
    tree::{Node, Pair, Rebuilt, rebuild},
};

/// A namespace, a kind, a name, and a key in that object or nothing.
type Reference = [String; 4];

pub struct Neighbours<'a> {
    entries: &'a [Entry<'a>],
    trees: Vec<OnceCell<Rebuilt>>,
    /// Known only when whole manifests are compared. Their positions follow the entries'.
    unchanged: &'a [(Entry<'a>, Node)],
    /// Positions by namespace and kind.
    index: HashMap<(&'a str, &'a str), Vec<usize>>,
    changed_servers: Vec<&'a Entry<'a>>,
    removed: HashSet<[&'a str; 3]>,
    /// The positions of servers by namespace, label and value, on either side. Those with hidden labels are under no label.
    labelled: OnceCell<HashMap<[String; 3], Vec<usize>>>,
    references: OnceCell<HashSet<Reference>>,
    /// We wrote the diff ourselves, from manifests, so no log holds it and no object is left out.
    pub is_our_own: bool,
    pub kinds: &'a [KindRow],
}

impl<'a> Neighbours<'a> {
    pub fn new(
        entries: &'a [Entry<'a>],
        unchanged: Option<&'a [(Entry<'a>, Node)]>,
        kinds: &'a [KindRow],
    ) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        let others = unchanged.into_iter().flatten().map(|(entry, _)| entry);
        for (position, entry) in entries.iter().chain(others).enumerate() {
            index
                .entry((entry.namespace.as_str(), entry.kind.as_str()))
                .or_default()
                .push(position);
        }
        let removed = entries.iter().filter(|entry| entry.verb == Verb::Removed);
        Self {
            entries,
            trees: entries.iter().map(|_| OnceCell::new()).collect(),
            unchanged: unchanged.unwrap_or_default(),
            index,
            changed_servers: (entries.iter())
                .filter(|entry| entry.verb == Verb::Changed && listed(SERVERS, &entry.kind))
                .collect(),
            removed: removed
                .map(|entry| [&*entry.namespace, &entry.kind, &entry.name])
                .collect(),
            labelled: OnceCell::new(),
            references: OnceCell::new(),
            is_our_own: unchanged.is_some(),
            kinds,
        }
    }

    pub fn changed_servers(&self) -> &[&'a Entry<'a>] {
        &self.changed_servers
    }

    /// By namespace, kind and name.
    pub fn is_removed(&self, object: [&'a str; 3]) -> bool {
        self.removed.contains(&object)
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
        positions.map(|position| self.at(*position))
    }

    /// The servers that a selector may match, before the change or after. Trying each would take the square of their number.
    pub fn selectable(
        &'a self,
        namespace: &'a str,
        selector: &Node,
    ) -> Vec<(&'a Entry<'a>, Pair<'a>)> {
        let labelled = self.labelled.get_or_init(|| {
            let mut found: HashMap<_, Vec<_>> = HashMap::new();
            let servers = self
                .index
                .iter()
                .filter(|((_, kind), _)| listed(SERVERS, kind));
            for position in servers.flat_map(|(_, positions)| positions) {
                let (entry, root) = self.at(*position);
                let labels = root.at("spec.template.metadata.labels");
                for side in [labels.old, labels.new] {
                    let shown = side
                        .fields()
                        .iter()
                        .map(|(key, value)| (&key[..], value.text()));
                    let hidden = (side.open || !labels.new.exists()).then_some(("", ""));
                    for (key, value) in shown.chain(hidden) {
                        let label = [&entry.namespace, key, value].map(String::from);
                        found.entry(label).or_default().push(*position);
                    }
                }
            }
            found
        });
        let with = |key: &str, value: &str| {
            let label = [namespace, key, value].map(String::from);
            labelled.get(&label).map_or(&[][..], Vec::as_slice)
        };
        let each = selector
            .fields()
            .iter()
            .map(|(key, value)| with(key, value.text()));
        let Some(fewest) = each.min_by_key(|positions| positions.len()) else {
            return self.of(namespace, SERVERS).collect();
        };
        let positions: BTreeSet<_> = fewest.iter().chain(with("", "")).collect();
        positions.into_iter().map(|it| self.at(*it)).collect()
    }

    fn at(&'a self, position: usize) -> (&'a Entry<'a>, Pair<'a>) {
        match self.entries.get(position) {
            Some(entry) => {
                let trees = self.trees[position].get_or_init(|| rebuild(entry).unwrap_or_default());
                (entry, trees.pair())
            }
            None => {
                let (entry, object) = &self.unchanged[position - self.entries.len()];
                (entry, Pair::new(object, object))
            }
        }
    }

    /// Whether a workload still needs this object, or this key of it, after the change.
    pub fn is_needed(&self, entry: &Entry<'_>, key: &str) -> bool {
        let references = self.references.get_or_init(|| {
            let mut found = HashSet::new();
            let mut add = |workload: &Entry, root: Pair| {
                let needs = needs(pod_spec(&workload.kind, root).new);
                found.extend(needs.into_iter().map(|[kind, name, key]| {
                    [&workload.namespace, kind, name, key].map(String::from)
                }));
            };
            let remaining =
                |entry: &&Entry| entry.verb != Verb::Removed && listed(WORKLOADS, &entry.kind);
            for workload in self.entries.iter().filter(remaining) {
                add(workload, rebuild(workload).unwrap_or_default().pair());
            }
            for (workload, object) in self.unchanged {
                add(workload, Pair::new(object, object));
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
