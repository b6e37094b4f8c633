//! Writes a request with each schema's properties in the order of its `required` list.
//!
//! Servers that enforce a schema make the model write the fields in the order sent. Sorted by
//! name, an action's arguments would come before its type, and a verdict before its reason.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::json::Json;

pub(super) struct InRequiredOrder<'a> {
    value: &'a Value,
    first: &'a [Value],
}

impl<'a> InRequiredOrder<'a> {
    pub fn new(value: &'a Value) -> Self {
        Self { value, first: &[] }
    }
}

impl Serialize for InRequiredOrder<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let object = match self.value {
            Value::Object(object) => object,
            Value::Array(items) => {
                return output.collect_seq(items.iter().map(InRequiredOrder::new));
            }
            scalar => return scalar.serialize(output),
        };
        let mut fields: Vec<_> = object.iter().collect();
        fields.sort_by_key(|(name, _)| {
            self.first
                .iter()
                .position(|first| first == *name)
                .unwrap_or(usize::MAX)
        });
        let mut map = output.serialize_map(Some(fields.len()))?;
        for (name, value) in fields {
            let first = if name == "properties" {
                self.value.list("/required")
            } else {
                &[]
            };
            map.serialize_entry(name, &InRequiredOrder { value, first })?;
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn required_properties_lead_in_their_own_order() {
        let written = r#"[{"properties":{"z":1,"b":2,"a":3},"required":["z","b"]}]"#;
        let schema = serde_json::from_str(written).unwrap();
        assert_eq!(
            serde_json::to_string(&InRequiredOrder::new(&schema)).unwrap(),
            written
        );
    }
}
