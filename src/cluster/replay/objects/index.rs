//! Finds the objects that a selector may match, so that a list does not parse every object of its kind.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{Key, within};
use crate::json::Json;
use crate::k8s::selector::Expression;

/// For a collection and the place of a label or field: the objects that have each value. Each is made when first asked for.
#[derive(Default)]
pub(super) struct Index(HashMap<(Key, String), HashMap<String, Vec<Key>>>);

impl Index {
    /// Those that meet the most selective of the equalities, in order. `None` if there is no equality.
    pub fn narrow(
        &mut self,
        stored: &BTreeMap<Key, Box<str>>,
        collection: &Key,
        labels: &[Expression],
        fields: &[Expression],
    ) -> Option<&[Key]> {
        let equality = |wanted: &Expression, pointer: fn(&str) -> String| match wanted {
            Expression::Equal(key, value) => {
                Some(((collection.clone(), pointer(key)), value.clone()))
            }
            _ => None,
        };
        let of_labels = labels.iter().filter_map(|wanted| {
            equality(wanted, |key| {
                format!("/metadata/labels/{}", key.replace('/', "~1"))
            })
        });
        let of_fields = fields
            .iter()
            .filter_map(|wanted| equality(wanted, |key| format!("/{}", key.replace('.', "/"))));
        let equalities: Vec<_> = of_labels.chain(of_fields).collect();
        for (place, _) in &equalities {
            self.0.entry(place.clone()).or_insert_with(|| {
                let mut by_value: HashMap<_, Vec<_>> = HashMap::new();
                for (key, json) in stored
                    .range(collection..)
                    .take_while(|(key, _)| within(key, collection))
                {
                    let object: Value = serde_json::from_str(json).unwrap_or_default();
                    by_value
                        .entry(object.text(&place.1).to_owned())
                        .or_default()
                        .push(key.clone());
                }
                by_value
            });
        }
        let meeting = equalities.iter().map(|(place, value)| {
            self.0
                .get(place)
                .and_then(|by_value| by_value.get(value))
                .map_or(&[][..], Vec::as_slice)
        });
        meeting.min_by_key(|keys| keys.len())
    }
}
