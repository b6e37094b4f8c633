//! What the code's own tests of a value show: that it is on an allow-list, or of some type.

use super::value::{Id, Value, Variables};
use super::{Call, Machine};
use crate::lint::java::Origin;
use crate::lint::java::index::unqualified;
use crate::lint::java::source::{COMPACT_CONSTRUCTOR, Class, Type};

const STRING_TYPES: [&str; 5] = [
    "String",
    "CharSequence",
    "Object",
    "Comparable",
    "Serializable",
];

/// What the running entry has learnt about its inputs.
#[derive(Default)]
pub struct Checks {
    /// Checked against a list or a pattern.
    pub validated: Vec<Origin>,
    compared: Vec<(Origin, String)>,
    /// Declared as `String`.
    pub strings: std::cell::RefCell<Vec<Origin>>,
}

impl<'p> Machine<'p> {
    /// A value that the code checks against a list or a pattern is no longer the user's free text.
    pub(super) fn trust_if_validated(&mut self, receiver: &Value<'p>, call: &Call<'p, '_>) {
        let checked = match (call.name, receiver) {
            ("matches", _) if call.arguments.len() == 1 => Some(receiver),
            // A search of other input, or of a cache, limits nothing.
            ("contains", Value::Outside(..)) => None,
            ("containsKey", Value::Map(map)) if self.is_cache(*map) => None,
            ("contains" | "containsKey" | "matcher" | "matches", _) => call.arguments.last(),
            ("equals" | "equalsIgnoreCase", _) => return self.note_comparison(receiver, call),
            _ => None,
        };
        for value in checked.into_iter().flat_map(Value::alternatives) {
            if let Value::Outside(origin, None) = value {
                self.checks.validated.push(origin.clone());
            }
        }
    }

    /// One comparison picks out a special case. A chain of them is an allow-list.
    fn note_comparison(&mut self, receiver: &Value<'p>, call: &Call<'p, '_>) {
        let sides = || call.arguments.iter().chain([receiver]);
        let constant = sides()
            .find_map(Value::constant)
            .filter(|word| !word.is_empty());
        let input = sides().find_map(|side| match side {
            Value::Outside(origin, None) => Some(origin.clone()),
            _ => None,
        });
        if let Some((origin, word)) = input.zip(constant) {
            let checks = &mut self.checks;
            if checks
                .compared
                .iter()
                .any(|(other, known)| *other == origin && *known != word)
            {
                checks.validated.push(origin.clone());
            }
            checks.compared.push((origin, word));
        }
    }

    fn is_cache(&self, map: Id<Variables<'p>>) -> bool {
        // One that was filled in a way that could not be followed may well be an allow-list.
        let Variables { entries, open } = &self.heap.maps[map];
        entries.is_empty() && !open
    }

    /// A request's body has passed through its class's constructor, with any checks in it.
    pub(super) fn run_constructor_checks(&mut self, body: &Value<'p>) {
        let Value::Outside(origin, Some((declared, owner))) = body else {
            return;
        };
        let Some(class): Option<&'p Class> = self.index.class(&declared.name, owner) else {
            return;
        };
        let compact = class
            .methods
            .iter()
            .filter(|method| method.name == COMPACT_CONSTRUCTOR);
        for constructor in compact.chain(&class.constructors) {
            let parameters = constructor.parameters.iter();
            let fields: Vec<_> = parameters
                .map(|field| self.part_of(origin, Some((declared, owner)), &field.name))
                .collect();
            let stand_in = self.allocate(class, false);
            self.enter(class, constructor, Some(stand_in), &fields);
        }
    }

    /// `None` unless the value is known to be a string.
    pub(super) fn is_of_type(&self, value: &Value<'p>, tested: &Type) -> Option<bool> {
        let is_string = match value {
            Value::Outside(origin, None) => self.checks.strings.borrow().contains(origin),
            // A whole file may still be a `Resource`.
            Value::Text(text) => text.constant().is_some() || !text.is_whole(),
            _ => false,
        };
        is_string.then(|| STRING_TYPES.contains(&unqualified(&tested.name)))
    }
}
