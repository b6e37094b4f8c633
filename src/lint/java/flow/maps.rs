//! Maps, which carry a template's variables.

use super::text::{Part, Text};
use super::value::{Id, Value, Variables};
use super::{Call, Machine};

impl<'p> Machine<'p> {
    /// The entries of a value that the code uses as a map.
    pub(super) fn variables_of(&self, value: &Value<'p>) -> Variables<'p> {
        let mut variables = Variables::default();
        for alternative in value.alternatives() {
            match alternative {
                Value::Map(map) => variables.extend(self.heap.maps[*map].clone()),
                _ => variables.open = true,
            }
        }
        variables
    }

    pub(super) fn call_map_class(&mut self, class: &str, call: &Call<'p, '_>) -> Option<Value<'p>> {
        let mut variables = Variables::default();
        match (class, call.name, call.arguments) {
            ("Map" | "ImmutableMap", "of", pairs)
            | ("Collections", "singletonMap" | "emptyMap", pairs) => {
                pairs
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|[key, value]| variables.put(key, value.clone()));
            }
            ("Map", "ofEntries", entries) => {
                for entry in entries {
                    match entry {
                        Value::List(pair) if let [key, value] = pair.as_ref() => {
                            variables.put(key, value.clone())
                        }
                        _ => variables.open = true,
                    }
                }
            }
            ("Map", "entry", items)
            | ("List", "of", items)
            | ("Arrays", "asList", items)
            | ("SimpleEntry" | "AbstractMap.SimpleEntry", "new", items) => {
                return Some(Value::List(items.into()));
            }
            ("Collections", "unmodifiableMap" | "synchronizedMap", [map]) => {
                return Some(map.clone());
            }
            (
                "Maps" | "HashMap" | "ImmutableMap",
                "newHashMap" | "newLinkedHashMap" | "builder",
                [] | [Value::Scalar],
            ) => {}
            (_, "new", [] | [Value::Scalar, ..]) if class.ends_with("Map") => {}
            (_, "new" | "copyOf", [original]) if class.ends_with("Map") => {
                variables = self.variables_of(original)
            }
            _ => return None,
        }
        Some(Value::Map(self.heap.maps.add(variables)))
    }

    pub(super) fn call_map(
        &mut self,
        map: Id<Variables<'p>>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let key = call.argument(0);
        let held = key
            .constant()
            .and_then(|key| self.heap.maps[map].entries.get(&key).cloned());
        match call.name {
            "put" | "putIfAbsent" | "merge" => {
                self.heap.maps[map].put(key, call.argument(1).clone())
            }
            "putAll" => {
                let more = self.variables_of(key);
                self.heap.maps[map].extend(more);
            }
            "computeIfAbsent" | "compute" => {
                let value = self.apply(call.argument(1), std::slice::from_ref(key), call.site);
                self.heap.maps[map].put(key, value.clone());
                return Some(value);
            }
            // A cache that misses gives null, and the code then loads the real thing.
            "get" if key.constant().is_some() && !self.heap.maps[map].open => {
                return held.or(Some(Value::Null));
            }
            "get" | "getOrDefault" => return held,
            "forEach" => {
                let Variables { entries, open } = self.heap.maps[map].clone();
                for (key, value) in entries {
                    let key = Text::of(Part::Computed(key)).into();
                    self.apply(call.argument(0), &[key, value], call.site);
                }
                if open {
                    self.escape(call.argument(0), call.site);
                }
            }
            "build" => {}
            _ => return None,
        }
        Some(Value::Map(map))
    }
}
