//! One place in an object, before and after. Rules ask it about transitions.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::{ABSENT, INDEX, Node};

#[derive(Debug, Clone, Copy)]
pub struct Pair<'a> {
    pub name: &'a str,
    pub old: &'a Node,
    pub new: &'a Node,
}

impl<'a> Pair<'a> {
    pub fn new(old: &'a Node, new: &'a Node) -> Self {
        Self { name: "", old, new }
    }

    pub fn key(self, name: &'a str) -> Self {
        Self {
            name,
            old: self.old.key(name),
            new: self.new.key(name),
        }
    }

    pub fn at(self, path: &'a str) -> Self {
        path.split('.').fold(self, Self::key)
    }

    /// The new side, or the old one where there is no new.
    pub fn latest(self) -> &'a Node {
        if self.new.exists() {
            self.new
        } else {
            self.old
        }
    }

    pub fn differs(self) -> bool {
        self.old.fingerprint(self.name) != self.new.fingerprint(self.name)
    }

    pub fn changed(self) -> Option<Self> {
        self.differs().then_some(self)
    }

    /// Set on both sides, and different.
    pub fn replaced(self) -> Option<Self> {
        (self.old.is_set() && self.new.is_set() && self.differs()).then_some(self)
    }

    pub fn gained(self) -> Option<Self> {
        (!self.old.is_set() && self.new.is_set()).then_some(self)
    }

    pub fn lost(self) -> Option<Self> {
        (self.old.is_set() && !self.new.is_set()).then_some(self)
    }

    pub fn became(self, value: &str) -> Option<Self> {
        (self.new.is(value) && !self.old.is(value)).then_some(self)
    }

    pub fn ceased(self, value: &str) -> Option<Self> {
        (self.old.is(value) && !self.new.is(value)).then_some(self)
    }

    /// Both sides as quantities, if `test` holds of them.
    pub fn moved(self, test: impl Fn(f64, f64) -> bool) -> Option<Self> {
        test(self.old.number()?, self.new.number()?).then_some(self)
    }

    /// The pair for each key of either side.
    pub fn fields(self) -> impl Iterator<Item = Self> {
        let added = self
            .new
            .fields()
            .iter()
            .filter(move |(name, _)| self.old.get(name).is_none());
        self.old
            .fields()
            .iter()
            .chain(added)
            .map(move |(name, _)| self.key(name))
    }

    /// The items that only the new list has, whatever the order.
    pub fn added_items(self) -> Vec<&'a Node> {
        let mut before: Vec<u64> = self
            .old
            .items()
            .iter()
            .map(|item| item.fingerprint(""))
            .collect();
        before.sort_unstable();
        let is_new = |item: &&Node| before.binary_search(&item.fingerprint("")).is_err();
        self.new.items().iter().filter(is_new).collect()
    }

    pub fn removed_items(self) -> Vec<&'a Node> {
        Self::new(self.new, self.old).added_items()
    }

    /// The items of both lists, each with its counterpart or with nothing.
    pub fn items(self) -> Vec<Self> {
        let mut matching = Matching {
            old: self.old.items().iter().map(Some).collect(),
            pairs: self.new.items().iter().map(|new| (None, new)).collect(),
        };
        let name = |item: &'a Node| item.get(INDEX).or(item.get("name")).map(Node::text);
        let nameless = |item: &'a Node| name(item).is_none();
        matching.by(name);
        matching.by(|item| (nameless(item) && !item.open).then(|| item.fingerprint("")));
        matching.by(|item| nameless(item).then_some(item.line));
        matching.by(|item| nameless(item).then_some(()));
        matching.by(|item| Some(item.line));
        if self.name.ends_with("ontainers") {
            // A renamed container is still the one that runs that image.
            matching.by(|item| {
                item.get("image")
                    .and_then(|image| image.text().split([':', '@']).next())
            });
            matching.by(|item| {
                (item.open || self.old.items().len() + self.new.items().len() == 2).then_some(())
            });
        }
        let kept = matching
            .pairs
            .into_iter()
            .map(|(old, new)| Self::new(old.unwrap_or(&ABSENT), new));
        kept.chain(
            matching
                .old
                .into_iter()
                .flatten()
                .map(|old| Self::new(old, &ABSENT)),
        )
        .collect()
    }

    /// The innermost place where the sides first differ.
    pub fn first_difference(self) -> Self {
        if !(self.old.is_set() && self.new.is_set()) {
            return self;
        }
        let children = self.fields().chain(self.items());
        let first = children
            .filter(|child| child.differs())
            .min_by_key(|child| child.latest().line);
        first.map_or(self, |child| {
            let name = if child.name.is_empty() {
                self.name
            } else {
                child.name
            };
            Self { name, ..child }.first_difference()
        })
    }
}

struct Matching<'a> {
    old: Vec<Option<&'a Node>>,
    pairs: Vec<(Option<&'a Node>, &'a Node)>,
}

impl<'a> Matching<'a> {
    /// Joins, in order, the items still single that have the same identity.
    fn by<K: Hash + Eq>(&mut self, identity: impl Fn(&'a Node) -> Option<K>) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, old) in self.old.iter().enumerate() {
            if let Some(key) = old.and_then(&identity) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        if waiting.is_empty() {
            return;
        }
        for (old, new) in self.pairs.iter_mut().filter(|(old, _)| old.is_none()) {
            let index = identity(new).and_then(|key| waiting.get_mut(&key)?.pop_front());
            *old = index.and_then(|index| self.old[index].take());
        }
    }
}
