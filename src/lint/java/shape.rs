//! The JSON keys that Jackson binds to a record or class.

use super::index::{Index, unqualified};
use super::source::{Class, Form, Type, Variable};
use super::{Key, Shape};

const MAX_DEPTH: usize = 3;
const WRAPPERS: [&str; 6] = [
    "List",
    "Set",
    "Collection",
    "Optional",
    "ParameterizedTypeReference",
    "TypeReference",
];

pub fn shape_of(index: &Index<'_>, declared: &Type, from: &Class) -> Option<Shape> {
    shape_at(index, declared, from, 0)
}

fn shape_at(index: &Index<'_>, declared: &Type, from: &Class, depth: usize) -> Option<Shape> {
    if WRAPPERS.contains(&unqualified(&declared.name)) {
        return shape_at(index, declared.arguments.first()?, from, depth);
    }
    let class = index
        .class(&declared.name, from)
        .filter(|_| depth < MAX_DEPTH)?;
    let custom = class.annotations.has(&["JsonDeserialize", "JsonTypeInfo"])
        || class
            .methods
            .iter()
            .chain(&class.constructors)
            .any(|method| {
                method
                    .annotations
                    .names()
                    .any(|name| name.starts_with("Json"))
            });
    if custom || !matches!(class.form, Form::Record | Form::Class) {
        return None;
    }
    let key = |owner: &Class, field: &Variable| {
        let name = field
            .annotations
            .strings("JsonProperty")
            .first()
            .copied()
            .unwrap_or(&field.name);
        let names = [name]
            .into_iter()
            .chain(field.annotations.strings("JsonAlias"));
        Key {
            names: names.map(str::to_owned).collect(),
            shape: shape_at(index, &field.declared, owner, depth + 1),
        }
    };
    let is_bound = |field: &&Variable| !field.is_static && !field.annotations.has(&["JsonIgnore"]);
    let lineage = index.lineage(class).into_iter();
    let keys: Vec<_> = lineage
        .flat_map(|owner| {
            owner
                .fields
                .iter()
                .filter(is_bound)
                .map(move |field| key(owner, field))
        })
        .collect();
    (!keys.is_empty()).then(|| Shape {
        name: class.name.clone(),
        keys,
        any_case: class.annotations.has(&["JsonNaming"]),
    })
}
