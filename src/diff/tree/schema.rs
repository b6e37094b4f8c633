//! The places that an object of each kind can have, expanded from `schema.txt`.

use std::{
    collections::HashMap,
    sync::{LazyLock, OnceLock},
};

use super::HIDDEN;

const COMMON_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata:Meta", "status:*"];
const FREE_MAPS: [&str; 7] = [
    "Labels",
    "Selector",
    "Annotations",
    "NodeLabels",
    "Amounts",
    "Data",
    "Spec",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// With the name of what it usually holds, if it is in a list.
    Scalar(&'static str),
    Record,
    /// A map whose keys are the user's, with the name of its type.
    Free(&'static str),
    List,
    Anything,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Key(&'static str),
    Item,
    /// A key of a free map that the diff does not show.
    Unknown,
}

impl Step {
    /// The key to file a node under. `hunk` keeps the unknown keys of different hunks apart.
    pub fn key(self, hunk: u32) -> Option<String> {
        match self {
            Self::Key(key) => Some(key.into()),
            Self::Unknown => Some(format!("{HIDDEN}{hunk}")),
            Self::Item => None,
        }
    }
}

#[derive(Debug)]
pub struct Place {
    pub step: Step,
    pub shape: Shape,
    /// From the root down to this place itself.
    pub path: Vec<usize>,
    pub children: Vec<usize>,
    /// Where its keys or dashes stand when kubectl prints it.
    pub column: usize,
    /// How many lists it is or lies in. A chart may indent each by two more.
    pub lists: usize,
}

/// The root is the first place.
#[derive(Debug)]
pub struct Schema(pub Vec<Place>);

struct Type {
    fields: Vec<&'static str>,
    as_root: OnceLock<Schema>,
}

static TYPES: LazyLock<HashMap<&str, Type>> = LazyLock::new(|| {
    let mut definitions: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in include_str!("schema.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        if let Some((names, fields)) = line.split_once(" = ") {
            definitions.push((names, fields.split_whitespace().collect()));
        } else if let Some((_, fields)) = definitions.last_mut() {
            fields.extend(line.split_whitespace());
        }
    }
    let named = |(names, fields): (&'static str, Vec<&'static str>)| {
        names.split(' ').map(move |name| {
            (
                name,
                Type {
                    fields: fields.clone(),
                    as_root: OnceLock::new(),
                },
            )
        })
    };
    definitions.into_iter().flat_map(named).collect()
});

impl Schema {
    pub fn of(kind: &str, group: &str) -> &'static Self {
        let is_built_in = !group.contains('.') || group.ends_with(".k8s.io");
        let is_known_custom = matches!(
            kind,
            "Rollout" | "ScaledObject" | "Application" | "PeerAuthentication"
        );
        let own = TYPES.get(kind).filter(|_| is_built_in || is_known_custom);
        let root = own.unwrap_or_else(|| &TYPES["Other"]);
        root.as_root.get_or_init(|| {
            let top = Place {
                step: Step::Item,
                shape: Shape::Record,
                path: vec![0],
                children: Vec::new(),
                column: 0,
                lists: 0,
            };
            let mut schema = Self(vec![top]);
            // `status` comes last, so that it never wins a tie.
            let (common, status) = COMMON_FIELDS.split_at(3);
            schema.add_fields(0, &[common, &root.fields, status].concat());
            schema
        })
    }

    pub fn child(&self, parent: usize, key: &str) -> Option<usize> {
        let named = |child: &usize| matches!(self.0[*child].step, Step::Key(own) if own == key);
        self.0[parent].children.iter().copied().find(named)
    }

    fn add_fields(&mut self, parent: usize, fields: &[&'static str]) {
        for field in fields {
            let (key, type_name) = field.split_once(':').unwrap_or((field, ""));
            self.add(parent, Step::Key(key), type_name);
        }
    }

    fn add(&mut self, parent: usize, step: Step, type_name: &'static str) {
        let item_type = type_name
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        let shape = match type_name {
            _ if item_type.is_some() => Shape::List,
            "*" => Shape::Anything,
            _ if FREE_MAPS.contains(&type_name) => Shape::Free(type_name),
            _ if TYPES.contains_key(type_name) => Shape::Record,
            _ => Shape::Scalar(type_name),
        };
        let id = self.0.len();
        let above = &mut self.0[parent];
        above.children.push(id);
        let is_list = shape == Shape::List;
        let place = Place {
            step,
            shape,
            path: [above.path.as_slice(), &[id]].concat(),
            children: Vec::new(),
            column: above.column + if is_list { 0 } else { 2 },
            lists: above.lists + usize::from(is_list),
        };
        self.0.push(place);
        match shape {
            Shape::List => self.add(id, Step::Item, item_type.unwrap_or_default()),
            Shape::Record => self.add_fields(id, &TYPES[type_name].fields),
            Shape::Free("Data" | "Annotations" | "Spec") => self.add(id, Step::Unknown, "*"),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_that_a_field_names_is_defined() {
        let scalars = [
            "*", "Word", "Argument", "Verb", "Resource", "ApiGroup", "Granted", "Dropped", "Mode",
            "Range",
        ];
        for field in TYPES.values().flat_map(|definition| &definition.fields) {
            if let Some((_, name)) = field.split_once(':') {
                let name = name.trim_matches(['[', ']']);
                assert!(
                    TYPES.contains_key(name)
                        || FREE_MAPS.contains(&name)
                        || scalars.contains(&name),
                    "{field}"
                );
            }
        }
    }
}
