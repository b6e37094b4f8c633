//! Decides who answers a call: the project's own code, a known library, or nobody.

use std::rc::Rc;

use super::text::Text;
use super::value::{Id, Object, Value};
use super::{Call, Frame, Machine};
use crate::lint::java::Site;
use crate::lint::java::index::unqualified;
use crate::lint::java::source::{Class, Method, Type};

/// These only read what they are given.
const READERS: [&str; 13] = [
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "println",
    "printf",
    "writeValueAsString",
    "notNull",
    "notEmpty",
    "isEmpty",
    "hasText",
    "equals",
];
/// Other libraries' ways to fill in the text that they are given.
const FILLERS: [&str; 5] = [
    "replace",
    "replaceEach",
    "replacePlaceholders",
    "resolvePlaceholders",
    "resolveRequiredPlaceholders",
];
/// Their classes have the names of Spring AI's, and another syntax.
const OTHER_FRAMEWORKS: [&str; 2] = ["dev.langchain4j", "com.microsoft.semantickernel"];

impl<'p> Machine<'p> {
    pub(super) fn type_named(&self, name: &'p str, from: &'p Class) -> Value<'p> {
        if let Some(class) = self.index.class(name, from) {
            return Value::Class(class);
        }
        let is_known = |import: &str| {
            [
                "org.springframework.",
                "java.",
                "org.apache.",
                "com.google.",
            ]
            .iter()
            .any(|known| import.starts_with(known))
        };
        let is_rival = |import: &str| {
            OTHER_FRAMEWORKS
                .iter()
                .any(|other| import.starts_with(other))
        };
        let foreign = match self.index.import_of(name, from) {
            Some(import) => !is_known(import),
            None => {
                is_rival(name)
                    || self
                        .index
                        .imports(from)
                        .iter()
                        .any(|import| import.ends_with('*') && is_rival(import))
            }
        };
        if foreign && (name.contains("Prompt") || name.ends_with("Message") || name == "ChatClient")
        {
            return Value::Unknown;
        }
        Value::Library(unqualified(name))
    }

    pub(super) fn call(&mut self, receiver: &Value<'p>, call: &Call<'p, '_>) -> Value<'p> {
        self.trust_if_validated(receiver, call);
        let answer = match receiver {
            Value::Either(receivers) => Some(self.call_each(receivers, call)),
            Value::Injected(injection) => {
                let bean = self.resolve(*injection);
                Some(self.call(&bean, call))
            }
            Value::Object(object) => self.call_object(*object, call),
            Value::Class(class) => self
                .call_declared(&self.index.lineage(class), None, call)
                .or_else(|| self.lombok_builder(class, call)),
            Value::Library(class) => self.call_library(class, call),
            Value::Text(text) => self.call_string(text, call),
            Value::Buffer(buffer) => self.call_buffer(*buffer, call),
            Value::Outside(origin, declared) => Some(self.call_outside(origin, *declared, call)),
            Value::Map(map) => self.call_map(*map, call),
            Value::Lambda(_) | Value::MethodReference(..) => {
                Some(self.apply(receiver, call.arguments, call.site))
            }
            Value::Template(template) => self.call_template(*template, call),
            Value::Renderer(renderer) => self.call_renderer(*renderer, call),
            Value::Feeder(keys) => Some(self.call_feeder(keys, call)),
            Value::Message(role, text) => Some(self.call_message_builder(*role, text, call)),
            Value::Chat(chat) => Some(self.call_chat(*chat, call)),
            Value::Turn(chat, role) => Some(self.call_turn(*chat, *role, call)),
            Value::Converter(target) => self.call_converter(target, call),
            Value::Exchange(sightings) => Some(self.call_exchange(sightings, call)),
            _ => None,
        };
        answer
            .or_else(|| self.call_by_name(receiver, call))
            .unwrap_or_else(|| {
                if matches!(receiver, Value::List(_)) {
                    self.escape(receiver, call.site);
                }
                self.call_unknown(call)
            })
    }

    fn call_each(&mut self, receivers: &[Value<'p>], call: &Call<'p, '_>) -> Value<'p> {
        if !self.may_descend() {
            return self.call_unknown(call);
        }
        let outer = std::mem::replace(&mut self.doubtful, true);
        let value = receivers.iter().fold(Value::Null, |value, receiver| {
            value.or(self.call(receiver, call))
        });
        self.doubtful = outer;
        value
    }

    fn call_library(&mut self, class: &'p str, call: &Call<'p, '_>) -> Option<Value<'p>> {
        self.call_spring_class(class, call)
            .or_else(|| self.call_map_class(class, call))
            .or_else(|| self.call_string_class(class, call))
    }

    /// Methods that mean one thing whatever their receiver, which is often of a type that we cannot see.
    fn call_by_name(&mut self, receiver: &Value<'p>, call: &Call<'p, '_>) -> Option<Value<'p>> {
        match (call.name, call.arguments) {
            ("getResource" | "getResourceAsStream", [location]) => {
                Some(self.load(location, call.site))
            }
            ("getParameter" | "getHeader" | "queryParam" | "pathVariable", [name])
                if *receiver == Value::Library("request") =>
            {
                Some(super::requests::request_part(name))
            }
            // `StringUtils.replace(text, marker, value)`
            ("replace", [Value::Text(text), rest @ ..])
                if rest.len() == 2 && rest[0].constant().is_some_and(|marker| marker.len() > 2) =>
            {
                self.call_string(
                    text,
                    &Call {
                        arguments: rest,
                        ..*call
                    },
                )
            }
            (name, [Value::Text(text), ..]) if FILLERS.contains(&name) => {
                self.sight_rewrite(text);
                let mut filled = Text::clone(text);
                filled.altered = true;
                Some(filled.into())
            }
            ("readValue", [reply, target]) => {
                self.note_reply(reply, target, false);
                Some(Value::Unknown)
            }
            ("prompt", [] | [_]) if !matches!(receiver, Value::Object(_) | Value::Class(_)) => {
                let client = self.untraced_client();
                Some(self.call(&client, call))
            }
            ("call" | "stream", [_, ..]) => self.call_model(receiver, call),
            _ => None,
        }
    }

    pub(super) fn call_unknown(&mut self, call: &Call<'p, '_>) -> Value<'p> {
        if !READERS.contains(&call.name) {
            call.arguments
                .iter()
                .for_each(|argument| self.escape(argument, call.site));
        }
        Value::Unknown
    }

    /// Code that cannot be followed has the value now, and may feed it or run it.
    pub(super) fn escape(&mut self, value: &Value<'p>, site: Site) {
        match value {
            Value::Map(map) => self.heap.maps[*map].open = true,
            Value::Buffer(buffer) => self.heap.buffers[*buffer].altered = true,
            Value::Template(template) => self.heap.templates[*template].variables.open = true,
            Value::Renderer(renderer) => self.heap.renderers[*renderer] = None,
            Value::Turn(chat, role) => self.heap.chats[*chat].turn(*role).variables.open = true,
            Value::Chat(chat) => self.doubt_client(*chat),
            Value::Lambda(_) => drop(self.in_branch(|machine| machine.apply(value, &[], site))),
            Value::MethodReference(owner, _) => {
                self.escape(owner, site);
                self.apply(value, &[Value::Unknown], site);
            }
            Value::List(items) | Value::Either(items) if self.may_descend() => {
                self.fuel = self.fuel.saturating_sub(items.len());
                self.depth += 1;
                items.iter().for_each(|item| self.escape(item, site));
                self.depth -= 1;
            }
            _ => {}
        }
    }

    /// Calls a function value. Arguments that are left out are unknown.
    pub(super) fn apply(
        &mut self,
        function: &Value<'p>,
        arguments: &[Value<'p>],
        site: Site,
    ) -> Value<'p> {
        match function {
            Value::Lambda(closure) if self.may_descend() => {
                let closure = &self.heap.closures[*closure];
                let (parameters, body) = (closure.parameters, closure.body);
                let mut frame = Frame {
                    returned: Value::Null,
                    ..closure.frame.clone()
                };
                for (position, name) in parameters.iter().enumerate() {
                    self.bind(
                        name,
                        arguments.get(position).cloned().unwrap_or(Value::Unknown),
                        &mut frame,
                    );
                }
                let last = self.evaluate(body, &mut frame);
                if frame.returned == Value::Null {
                    last
                } else {
                    frame.returned
                }
            }
            Value::MethodReference(owner, name) if self.may_descend() => {
                self.depth += 1;
                let value = self.call(
                    owner,
                    &Call {
                        name,
                        arguments,
                        site,
                    },
                );
                self.depth -= 1;
                value
            }
            _ => self.call_unknown(&Call {
                name: "apply",
                arguments,
                site,
            }),
        }
    }

    pub(super) fn call_unqualified(&mut self, call: &Call<'p, '_>, frame: &Frame<'p>) -> Value<'p> {
        let own = frame
            .this
            .map_or(frame.class, |this| self.heap.objects[this].class);
        if let Some(value) = self.call_declared(&self.index.lineage(own), frame.this, call) {
            return value;
        }
        if let Some(value) = self.call_declared(
            &self.enclosing_and_imported(call.name, frame.class),
            None,
            call,
        ) {
            return value;
        }
        let imported = self
            .index
            .import_of(call.name, frame.class)
            .and_then(|import| import.rsplit('.').nth(1));
        let receiver = imported
            .map(Value::Library)
            .or(frame.this.map(Value::Object));
        self.call(&receiver.unwrap_or(Value::Unknown), call)
    }

    pub(super) fn call_inherited(&mut self, call: &Call<'p, '_>, frame: &Frame<'p>) -> Value<'p> {
        let lineage = self.index.lineage(frame.class);
        self.call_declared(lineage.get(1..).unwrap_or_default(), frame.this, call)
            .unwrap_or_else(|| self.call_unknown(call))
    }

    /// Calls the method as the first of `classes` declares it.
    pub(super) fn call_declared(
        &mut self,
        classes: &[&'p Class],
        this: Option<Id<Object<'p>>>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let (owner, method) = classes.iter().find_map(|&class| {
            let named = class
                .methods
                .iter()
                .filter(|method| method.name == call.name && method.body.is_some());
            Some((class, self.overload(named, call.arguments)?))
        })?;
        Some(self.invoke(owner, method, this.filter(|_| !method.is_static), call))
    }

    pub(super) fn overload(
        &self,
        methods: impl DoubleEndedIterator<Item = &'p Method>,
        arguments: &[Value<'p>],
    ) -> Option<&'p Method> {
        let takes = |method: &&Method| {
            method.parameters.len() == arguments.len()
                || method.variadic && method.parameters.len() <= arguments.len() + 1
        };
        let fit = |method: &&Method| {
            let pairs = method.parameters.iter().zip(arguments);
            let suited = pairs
                .filter(|(parameter, argument)| self.suits(&parameter.declared, argument))
                .count();
            (
                !self.stack.iter().any(|site| site.at == method.at),
                suited,
                !method.variadic,
            )
        };
        methods.rev().filter(takes).max_by_key(fit)
    }

    fn suits(&self, declared: &Type, argument: &Value<'p>) -> bool {
        let name = unqualified(&declared.name);
        match argument {
            Value::Text(text) if text.constant().is_none() && text.is_whole() => name == "Resource",
            Value::Text(_) | Value::Outside(_, None) => name == "String",
            Value::Outside(_, Some((actual, _))) => actual.name == declared.name,
            Value::Map(_) => name.ends_with("Map"),
            Value::Template(_) => name.ends_with("Template"),
            Value::ClassLiteral(..) => name == "Class",
            Value::Object(object) => self.heap.objects[*object].class.name == name,
            _ => false,
        }
    }

    pub(super) fn invoke(
        &mut self,
        owner: &'p Class,
        method: &'p Method,
        this: Option<Id<Object<'p>>>,
        call: &Call<'p, '_>,
    ) -> Value<'p> {
        let site = Site {
            file: owner.file,
            at: method.at,
        };
        if self.stack.contains(&site) || !self.may_descend() {
            return self.call_unknown(call);
        }
        if !super::requests::is_endpoint(method) {
            self.run.called.insert(site);
        }
        let mut arguments = call.arguments.to_vec();
        if method.variadic {
            let rest = arguments.split_off(
                method
                    .parameters
                    .len()
                    .saturating_sub(1)
                    .min(arguments.len()),
            );
            arguments.push(match rest.as_slice() {
                [array @ Value::List(_)] => array.clone(),
                _ => Value::List(Rc::from(rest)),
            });
        }
        self.enter(owner, method, this, &arguments)
    }

    pub(super) fn enter(
        &mut self,
        owner: &'p Class,
        method: &'p Method,
        this: Option<Id<Object<'p>>>,
        arguments: &[Value<'p>],
    ) -> Value<'p> {
        let Some(body) = &method.body else {
            return Value::Unknown;
        };
        let mut frame = Frame::new(owner, this);
        for (parameter, argument) in method.parameters.iter().zip(arguments) {
            let argument = self.as_declared(argument.clone(), &parameter.declared, owner);
            self.bind(&parameter.name, argument, &mut frame);
        }
        self.stack.push(frame.site(method.at));
        self.evaluate(body, &mut frame);
        self.stack.pop();
        frame.returned
    }
}
