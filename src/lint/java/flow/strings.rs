//! Strings, and the many ways to read a resource into one.

use super::text::{Part, Text, least_trusted};
use super::value::{Id, Value};
use super::{Call, Machine};
use crate::lint::java::source::{Class, Form};
use crate::lint::java::{Origin, Site, Splice};

/// Methods whose result holds the same text as their receiver.
const SAME_TEXT: [&str; 22] = [
    "getContentAsString",
    "getContentAsByteArray",
    "getInputStream",
    "readAllBytes",
    "getBytes",
    "getFile",
    "toPath",
    "toFile",
    "getURI",
    "getURL",
    "toURI",
    "openStream",
    "lines",
    "collect",
    "toString",
    "trim",
    "strip",
    "stripIndent",
    "stripTrailing",
    "stripLeading",
    "indent",
    "intern",
];
/// Static methods and constructors whose result holds the text of their first argument.
const READS_ARGUMENT: [&str; 11] = [
    "copyToString",
    "copyToByteArray",
    "readString",
    "readAllBytes",
    "readAllLines",
    "readFileToString",
    "toString",
    "valueOf",
    "requireNonNull",
    "newBufferedReader",
    "newInputStream",
];
const WRAPPERS: [&str; 6] = [
    "String",
    "InputStreamReader",
    "BufferedReader",
    "ByteArrayResource",
    "InputStreamResource",
    "EncodedResource",
];
const LOCATORS: [&str; 7] = [
    "ClassPathResource",
    "FileSystemResource",
    "PathResource",
    "UrlResource",
    "File",
    "FileReader",
    "FileInputStream",
];

impl<'p> Machine<'p> {
    pub(super) fn text_of(&self, value: &Value<'p>, site: Site) -> Text<'p> {
        match value {
            Value::Text(text) => Text::clone(text),
            Value::Buffer(buffer) => self.heap.buffers[*buffer].clone(),
            Value::Char(c) => Text::of(Part::Computed(c.to_string())),
            Value::Null => Text::default(),
            other => Text::of(Part::Gap(self.origin_of(other), site)),
        }
    }

    pub(super) fn origin_of(&self, value: &Value<'p>) -> Origin {
        match value {
            Value::Null | Value::Scalar | Value::Char(_) => Origin::Fixed,
            Value::Text(text) if text.constant().is_some_and(|known| is_secret(&known)) => {
                Origin::Secret
            }
            Value::Text(text) => text.origin(),
            Value::Buffer(buffer) => self.heap.buffers[*buffer].origin(),
            Value::Outside(origin, None) if self.checks.validated.contains(origin) => Origin::Fixed,
            Value::Outside(origin, None) => origin.clone(),
            Value::Outside(_, Some((declared, owner))) => {
                match self.index.class(&declared.name, owner) {
                    Some(class) => record_or_unknown(class),
                    None => Origin::Unknown,
                }
            }
            Value::Object(object) => record_or_unknown(self.heap.objects[*object].class),
            Value::Either(values) => {
                least_trusted(values.iter().map(|value| self.origin_of(value)))
            }
            _ => Origin::Unknown,
        }
    }

    pub(super) fn load(&mut self, location: &Value<'p>, site: Site) -> Value<'p> {
        let load = |location: &Value<'p>| match (location.constant(), location) {
            (Some(location), _) => self.load_location(&location, site),
            // `Path.of(resource.getURI())`
            (None, Value::Text(text)) if text.is_whole() => location.clone(),
            _ => Value::Unknown,
        };
        location
            .alternatives()
            .iter()
            .map(load)
            .fold(Value::Null, Value::or)
    }

    pub(super) fn load_location(&mut self, location: &str, site: Site) -> Value<'p> {
        if let Some(file) = self.resources.file(location, site.file) {
            return Text::of(Part::File(file)).into();
        }
        let on_classpath = location.starts_with("classpath:") || !location.contains(':');
        if on_classpath && location.ends_with(".st") && !location.contains('*') {
            self.run.missing.push((site, location.to_owned()));
        }
        Value::Unknown
    }

    pub(super) fn call_string_class(
        &mut self,
        class: &str,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let first = call.argument(0);
        Some(match (class, call.name) {
            (_, "new") if WRAPPERS.contains(&class) => first.clone(),
            (_, "new") if LOCATORS.contains(&class) => self.load(first, call.site),
            ("Path", "of") | ("Paths", "get") | ("ResourceUtils", "getFile" | "getText")
                if call.arguments.len() == 1 =>
            {
                self.load(first, call.site)
            }
            ("StringBuilder" | "StringBuffer", "new") => {
                let start = if *first == Value::Scalar {
                    Text::default()
                } else {
                    self.text_of(first, call.site)
                };
                Value::Buffer(self.heap.buffers.add(start))
            }
            ("String", "format") => {
                let skipped = usize::from(matches!(first, Value::Library(_)));
                let arguments = call.arguments.get(skipped + 1..).unwrap_or_default();
                self.call(
                    call.argument(skipped),
                    &Call {
                        name: "formatted",
                        arguments,
                        site: call.site,
                    },
                )
            }
            ("String", "join") => self.join(first, call.arguments.get(1..)?, call.site).into(),
            (_, name) if READS_ARGUMENT.contains(&name) && !call.arguments.is_empty() => {
                first.clone()
            }
            _ => return None,
        })
    }

    fn join(&self, separator: &Value<'p>, arguments: &[Value<'p>], site: Site) -> Text<'p> {
        let items = match arguments {
            [Value::List(items)] => items,
            items => items,
        };
        let mut text = Text::default();
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                text.append(self.text_of(separator, site));
            }
            text.append(self.text_of(item, site));
        }
        text
    }

    pub(super) fn call_string(
        &mut self,
        text: &Text<'p>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let mut result = text.clone();
        match (call.name, text.constant()) {
            (name, _) if SAME_TEXT.contains(&name) => {}
            ("toLowerCase", Some(known)) => result = Text::of(Part::Computed(known.to_lowercase())),
            ("concat", _) => result.append(self.text_of(call.argument(0), call.site)),
            ("formatted", _) => {
                let arguments: Vec<_> = call
                    .arguments
                    .iter()
                    .map(|argument| self.text_of(argument, call.site))
                    .collect();
                result = text.formatted(&arguments, |file| self.index.sources.project.text(file));
            }
            ("replace" | "replaceAll" | "replaceFirst", _) => {
                self.sight_rewrite(text);
                let marker = call.argument(0).constant().map(|marker| {
                    if call.name == "replace" {
                        marker
                    } else {
                        marker.replace('\\', "")
                    }
                });
                match marker.filter(|marker| {
                    marker.contains(char::is_alphanumeric) && !marker.contains(['[', '(', '*'])
                }) {
                    Some(marker) => result.splices.push(Splice {
                        marker,
                        origin: self.origin_of(call.argument(1)),
                    }),
                    None => result.altered = true,
                }
            }
            ("substring" | "toLowerCase" | "toUpperCase", _) => result.altered = true,
            _ => return None,
        }
        Some(result.into())
    }

    pub(super) fn call_buffer(
        &mut self,
        buffer: Id<Text<'p>>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        match call.name {
            "toString" => return Some(self.heap.buffers[buffer].clone().into()),
            "length" | "isEmpty" => return None,
            "append" => {
                let addition = self.text_of(call.argument(0), call.site);
                self.heap.buffers[buffer].append(addition);
            }
            _ => self.heap.buffers[buffer].altered = true,
        }
        Some(Value::Buffer(buffer))
    }
}

/// Whether the whole value is a secret by its shape, as a vendor's key is.
fn is_secret(value: &str) -> bool {
    (20..1000).contains(&value.len())
        && !value.contains(' ')
        && crate::text::find_secrets(value).first() == Some(&(0..value.len()))
}

fn record_or_unknown(class: &Class) -> Origin {
    let has_getters = class
        .methods
        .iter()
        .any(|method| method.name.starts_with("get") || method.name.starts_with("is"));
    match class.form {
        Form::Record
            if !has_getters
                && class
                    .annotations
                    .names()
                    .all(|name| name.starts_with("Json")) =>
        {
            Origin::Record(class.name.clone())
        }
        Form::Enum => Origin::Fixed,
        _ => Origin::Unknown,
    }
}
