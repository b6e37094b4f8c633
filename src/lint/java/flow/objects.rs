//! Instances of the project's own classes, and their fields. A field is evaluated when it is first read.

use std::collections::HashMap;

use super::text::{Part, Text};
use super::value::{Id, Object, Value};
use super::{Call, Frame, Machine};
use crate::lint::java::source::{Class, Code, Form, Type, Variable};

/// Under this name an enum's constant keeps its own name.
const CONSTANT_NAME: &str = "name()";

impl<'p> Machine<'p> {
    pub(super) fn allocate(&mut self, class: &'p Class, is_bean: bool) -> Id<Object<'p>> {
        self.heap.objects.add(Object {
            class,
            fields: HashMap::new(),
            is_bean,
            prefix: None,
        })
    }

    pub(super) fn create(
        &mut self,
        named: &'p Type,
        call: &Call<'p, '_>,
        from: &'p Class,
    ) -> Value<'p> {
        match self.type_named(&named.name, from) {
            Value::Class(class) => {
                let object = self.allocate(class, false);
                self.construct(class, object, call);
                Value::Object(object)
            }
            Value::Library("ParameterizedTypeReference" | "TypeReference") => {
                Value::ClassLiteral(named, from)
            }
            class => self.call(&class, call),
        }
    }

    fn construct(&mut self, class: &'p Class, object: Id<Object<'p>>, call: &Call<'p, '_>) {
        match self.overload(class.constructors.iter(), call.arguments) {
            Some(constructor) => {
                let changed = self.fields_changed;
                self.invoke(class, constructor, Some(object), call);
                self.fields_changed = changed;
            }
            // A record's constructor, or one that Lombok writes.
            None => {
                let fields = class
                    .fields
                    .iter()
                    .filter(|field| !field.is_static && field.value.is_none());
                let given = fields
                    .map(|field| field.name.as_str())
                    .zip(call.arguments.iter().cloned());
                self.heap.objects[object].fields.extend(given);
            }
        }
    }

    pub(super) fn delegate(&mut self, to_super: bool, call: &Call<'p, '_>, frame: &Frame<'p>) {
        let class = self
            .index
            .lineage(frame.class)
            .get(usize::from(to_super))
            .copied();
        match class.zip(frame.this) {
            Some((class, this)) => self.construct(class, this, call),
            None => drop(self.call_unknown(call)),
        }
    }

    pub(super) fn member(&mut self, owner: &Value<'p>, name: &'p str) -> Value<'p> {
        let found = match owner {
            Value::Object(object) => self.field(*object, name),
            Value::Class(class) => {
                let nested = self.index.in_file(class.file, name).map(Value::Class);
                self.static_of(&self.index.lineage(class), name).or(nested)
            }
            Value::Injected(injection) => {
                let bean = self.resolve(*injection);
                Some(self.member(&bean, name))
            }
            Value::Outside(origin, declared) => Some(self.part_of(origin, *declared, name)),
            Value::Library(_) => Some(Value::Library(name)),
            _ => None,
        };
        found.unwrap_or(Value::Unknown)
    }

    pub(super) fn declared_field(
        &self,
        class: &'p Class,
        name: &str,
    ) -> Option<(&'p Class, &'p Variable)> {
        let declared =
            |owner: &'p Class| Some((owner, owner.fields.iter().find(|field| field.name == name)?));
        declared(class).or_else(|| self.index.lineage(class).into_iter().find_map(declared))
    }

    pub(super) fn field(&mut self, object: Id<Object<'p>>, name: &str) -> Option<Value<'p>> {
        if let Some(value) = self.heap.objects[object].fields.get(name) {
            return Some(value.clone());
        }
        let (owner, field) = self.declared_field(self.heap.objects[object].class, name)?;
        if field.is_static {
            return self.static_of(&[owner], &field.name);
        }
        // A field that reads itself finds this.
        self.heap.objects[object]
            .fields
            .insert(&field.name, Value::Unknown);
        let injected = self.injected_field(object, field, owner);
        let value =
            injected.unwrap_or_else(|| self.initial_value(field, Frame::new(owner, Some(object))));
        self.heap.objects[object]
            .fields
            .insert(&field.name, value.clone());
        Some(value)
    }

    /// Fields are otherwise lazy, but one that no method reads may still set up a prompt.
    pub(super) fn read_fields(&mut self, class: &'p Class, this: Option<Id<Object<'p>>>) {
        for field in class
            .fields
            .iter()
            .filter(|field| field.value.is_some() || field.annotations.has(&["Value"]))
        {
            this.and_then(|this| self.field(this, &field.name));
        }
    }

    fn initial_value(&mut self, field: &'p Variable, mut frame: Frame<'p>) -> Value<'p> {
        let Some(code) = field.value.as_ref().filter(|_| self.may_descend()) else {
            return Value::Unknown;
        };
        let value = self.once_for_all(|machine| machine.evaluate(code, &mut frame));
        self.as_declared(value, &field.declared, frame.class)
    }

    /// Runs set-up that does not depend on the method which happened to need it first.
    pub(super) fn once_for_all<T>(&mut self, set_up: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (
            self.entry.take(),
            std::mem::take(&mut self.doubtful),
            self.fields_changed,
        );
        let result = set_up(self);
        (self.entry, self.doubtful, self.fields_changed) = outer;
        result
    }

    pub(super) fn visible_static(&mut self, name: &'p str, from: &'p Class) -> Option<Value<'p>> {
        self.static_of(&self.index.lineage(from), name)
            .or_else(|| self.static_of(&self.enclosing_and_imported(name, from), name))
    }

    /// The classes, other than its ancestors, whose static member `from` can name as `name`.
    pub(super) fn enclosing_and_imported(&self, name: &str, from: &'p Class) -> Vec<&'p Class> {
        let outer = |class: &&'p Class| {
            self.index.in_file(
                class.file,
                class.outer.as_ref().filter(|outer| **outer != class.name)?,
            )
        };
        let enclosing = std::iter::successors(outer(&from), outer).take(8);
        let imported = self.index.imports(from).iter().filter_map(|import| {
            let (owner, member) = import.rsplit_once('.')?;
            let is_class = || {
                owner
                    .rsplit('.')
                    .next()
                    .is_some_and(|last| last.starts_with(char::is_uppercase))
            };
            ((member == name || member == "*") && is_class())
                .then(|| self.index.class(owner, from))?
        });
        enclosing.chain(imported).collect()
    }

    fn static_of(&mut self, classes: &[&'p Class], name: &'p str) -> Option<Value<'p>> {
        let declared = |&class: &&'p Class| {
            Some((
                class,
                class
                    .fields
                    .iter()
                    .find(|field| field.is_static && field.name == name)?,
            ))
        };
        let (class, field) = classes.iter().find_map(declared)?;
        let key = (std::ptr::from_ref(class), name);
        if !self.statics.contains_key(&key) {
            self.statics.insert(key, Value::Unknown);
            let value = self.initial_value(field, Frame::new(class, None));
            if let (Value::Object(constant), Form::Enum, Some(Code::New { .. })) =
                (&value, class.form, &field.value)
            {
                self.heap.objects[*constant].fields.insert(
                    CONSTANT_NAME,
                    Text::of(Part::Computed(name.to_owned())).into(),
                );
            }
            self.statics.insert(key, value);
            self.run_static_blocks(class);
        }
        self.statics.get(&key).cloned()
    }

    fn run_static_blocks(&mut self, class: &'p Class) {
        if self
            .statics
            .insert((std::ptr::from_ref(class), "static"), Value::Null)
            .is_none()
        {
            for block in &class.static_blocks {
                self.once_for_all(|machine| machine.evaluate(block, &mut Frame::new(class, None)));
            }
        }
    }

    /// A field keeps every value that it is given, since methods run in any order.
    pub(super) fn assign_member(
        &mut self,
        this: Option<Id<Object<'p>>>,
        class: &'p Class,
        name: &'p str,
        value: Value<'p>,
    ) {
        let Some((owner, field)) = self.declared_field(class, name) else {
            return;
        };
        let held = match this.filter(|_| !field.is_static) {
            Some(this) => self.heap.objects[this]
                .fields
                .entry(name)
                .or_insert(Value::Null),
            None => self
                .statics
                .entry((std::ptr::from_ref(owner), name))
                .or_insert(Value::Null),
        };
        *held = if *held == Value::Unknown {
            value
        } else {
            held.clone().or(value)
        };
        self.fields_changed = true;
    }

    pub(super) fn call_object(
        &mut self,
        object: Id<Object<'p>>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let class = self.heap.objects[object].class;
        if let Some(value) = self.call_declared(&self.index.lineage(class), Some(object), call) {
            return Some(value);
        }
        match (call.name, call.arguments) {
            ("name" | "toString", []) if class.form == Form::Enum => {
                self.field(object, CONSTANT_NAME)
            }
            ("build", []) => Some(Value::Object(object)),
            (accessor, []) => self.field(object, &property_name(accessor)),
            (setter, [value]) => {
                let (_, field) = self.declared_field(class, &property_name(setter))?;
                self.heap.objects[object]
                    .fields
                    .insert(&field.name, value.clone());
                Some(Value::Object(object))
            }
            _ => None,
        }
    }

    /// The object stands in for its own builder: its fields are set by name.
    pub(super) fn lombok_builder(
        &mut self,
        class: &'p Class,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        (call.name == "builder").then(|| Value::Object(self.allocate(class, false)))
    }
}

/// `getTopic`, `setTopic` and `topic` all mean `topic`.
pub fn property_name(accessor: &str) -> String {
    let bare = ["get", "set"].iter().find_map(|prefix| {
        accessor
            .strip_prefix(prefix)
            .filter(|rest| rest.starts_with(char::is_uppercase))
    });
    let mut chars = bare.unwrap_or(accessor).chars();
    chars
        .next()
        .into_iter()
        .flat_map(char::to_lowercase)
        .chain(chars)
        .collect()
}
