//! Objects as trees that remember their lines in the diff, and where a gap hides part of them.

mod emit;
mod fingerprint;
mod fragments;
mod json;
mod outline;
mod pair;
mod placement;
mod resemblance;
mod schema;
mod yaml;

use std::fmt;

pub use emit::emit;
pub use fragments::{Rebuilt, rebuild, rebuild_otherwise};
pub use outline::split_key;
pub use pair::Pair;
pub use yaml::documents;

/// Real objects stay far below this; the deepest CRD schemas reach about 45.
pub const MAX_DEPTH: usize = 100;

/// Begins a key that stands for one hidden by a gap.
pub const HIDDEN: char = '…';

/// Names a list item that is known only by its position.
pub const INDEX: &str = "(index)";

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// The line of its key or dash, in the diff.
    pub line: u32,
    /// A gap may hide more of it, so nothing follows from what it lacks.
    pub open: bool,
    pub value: Value,
}

/// Scalars have no type: quoting is noise, and the API server knows what each field is.
#[derive(Debug, Clone, Default)]
pub enum Value {
    #[default]
    Null,
    Text(Box<str>),
    List(Vec<Node>),
    /// Sorted by key.
    Map(Vec<Field>),
}

pub type Field = (Box<str>, Node);

pub static ABSENT: Node = Node {
    line: 0,
    open: false,
    value: Value::Null,
};

impl Value {
    /// Of two equal keys the later one stays, as it does in the API server.
    pub fn map(mut fields: Vec<Field>) -> Self {
        fields.reverse();
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        fields.dedup_by(|next, kept| next.0 == kept.0);
        Self::Map(fields)
    }
}

impl Node {
    pub fn new(line: u32, value: Value) -> Self {
        Self {
            line,
            open: false,
            value,
        }
    }

    pub fn fields(&self) -> &[Field] {
        match &self.value {
            Value::Map(fields) => fields,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless it is a scalar.
    pub fn text(&self) -> &str {
        match &self.value {
            Value::Text(text) => text,
            _ => "",
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let fields = self.fields();
        let found = fields
            .binary_search_by(|(name, _)| (**name).cmp(key))
            .ok()?;
        Some(&fields[found].1)
    }

    pub fn key(&self, key: &str) -> &Node {
        self.get(key).unwrap_or(&ABSENT)
    }

    /// Follows a dotted path of keys.
    pub fn at(&self, path: &str) -> &Node {
        path.split('.').fold(self, Self::key)
    }

    /// Every node on a dotted path, passing through the items of any list on the way or at its end.
    pub fn all(&self, path: &str) -> Vec<&Node> {
        path.split('.').fold(vec![self], |nodes, key| {
            let children = nodes.into_iter().filter_map(|node| node.get(key));
            children
                .flat_map(|child| match &child.value {
                    Value::List(items) => items.as_slice(),
                    _ => std::slice::from_ref(child),
                })
                .collect()
        })
    }

    /// Calls `visit` with every node below this one and its key. An item has the key of its list.
    pub fn walk<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a Node)) {
        visit(key, self);
        for item in self.items() {
            item.walk(key, visit);
        }
        for (name, child) in self.fields() {
            child.walk(name, visit);
        }
    }

    /// Every node of this key, at any depth.
    pub fn find(&self, wanted: &str) -> Vec<&Node> {
        let mut found = Vec::new();
        self.walk("", &mut |_, node| found.extend(node.get(wanted)));
        found
    }

    /// Written out, even if only as `{}`.
    pub fn exists(&self) -> bool {
        self.open || !matches!(self.value, Value::Null)
    }

    /// Holds something, or may do so behind a gap.
    pub fn is_set(&self) -> bool {
        self.open
            || !(self.text().is_empty() && self.items().is_empty() && self.fields().is_empty())
    }

    /// Kubernetes reads YAML 1.1, where `yes` and `on` are booleans too.
    pub fn is(&self, value: &str) -> bool {
        let spellings: &[&str] = match value {
            "true" => &["true", "yes", "on"],
            "false" => &["false", "no", "off"],
            _ => &[value],
        };
        spellings
            .iter()
            .any(|spelling| self.text().eq_ignore_ascii_case(spelling))
    }

    /// Whether this is a list that holds the scalar.
    pub fn has(&self, value: &str) -> bool {
        self.items().iter().any(|item| item.is(value))
    }

    pub fn number(&self) -> Option<f64> {
        crate::k8s::quantity(self.text())
    }

    /// The child of this key, made if need be. Whatever is not a map becomes one.
    pub fn entry(&mut self, key: &str) -> &mut Node {
        if !matches!(self.value, Value::Map(_)) {
            self.value = Value::Map(Vec::new());
        }
        let Value::Map(fields) = &mut self.value else {
            unreachable!("it was just made a map")
        };
        let index = fields
            .binary_search_by(|(name, _)| (**name).cmp(key))
            .unwrap_or_else(|index| {
                fields.insert(index, (key.into(), Node::default()));
                index
            });
        &mut fields[index].1
    }

    /// The items, to add to. Whatever is not a list becomes one.
    pub fn list(&mut self) -> &mut Vec<Node> {
        if !matches!(self.value, Value::List(_)) {
            self.value = Value::List(Vec::new());
        }
        let Value::List(items) = &mut self.value else {
            unreachable!("it was just made a list")
        };
        items
    }

    fn each_mut(&mut self, change: &impl Fn(&mut Node)) {
        change(self);
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.each_mut(change)),
            Value::Map(fields) => fields
                .iter_mut()
                .for_each(|(_, child)| child.each_mut(change)),
            _ => {}
        }
    }

    fn flow(&self) -> String {
        const SHOWN: usize = 6;
        match &self.value {
            Value::Null => "unset".into(),
            Value::Text(text) if text.is_empty() => "\"\"".into(),
            Value::Text(text) => text.lines().next().unwrap_or_default().into(),
            Value::List(items) => {
                let items: Vec<_> = items.iter().take(SHOWN).map(Self::flow).collect();
                format!("[{}]", items.join(", "))
            }
            Value::Map(fields) => {
                let field = |(key, child): &Field| format!("{key}: {}", child.flow());
                let fields: Vec<_> = fields.iter().take(SHOWN).map(field).collect();
                format!("{{{}}}", fields.join(", "))
            }
        }
    }
}

/// One short line, for a sentence. It is redacted before it is cut, while a secret is still whole.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&crate::wording::clip(
            &crate::text::clean(&self.flow()),
            200,
        ))
    }
}
