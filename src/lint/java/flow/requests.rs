//! Follows what an HTTP request brings in, and the arguments of methods that nothing here calls.

use super::objects::property_name;
use super::value::Value;
use super::{Call, Machine};
use crate::lint::java::Origin;
use crate::lint::java::index::unqualified;
use crate::lint::java::source::{Class, Form, Method, Type, Variable};

const REQUEST_ANNOTATIONS: [&str; 9] = [
    "RequestParam",
    "RequestBody",
    "PathVariable",
    "RequestHeader",
    "RequestPart",
    "ModelAttribute",
    "CookieValue",
    "Payload",
    "Argument",
];
const REQUEST_TYPES: [&str; 4] = [
    "HttpServletRequest",
    "ServletRequest",
    "WebRequest",
    "ServerRequest",
];
/// Types that can hold whatever a user types. A number, a date or an enum cannot.
const FREE_TYPES: [&str; 10] = [
    "",
    "var",
    "String",
    "CharSequence",
    "Object",
    "Map",
    "JsonNode",
    "MultipartFile",
    "MultiValueMap",
    "T",
];
const CONTAINERS: [&str; 6] = ["List", "Set", "Collection", "Optional", "Mono", "Flux"];
const STEREOTYPES: [&str; 4] = ["Component", "Service", "Configuration", "RestController"];
const MEASURES: [&str; 9] = [
    "length", "size", "count", "isEmpty", "isBlank", "equals", "contains", "hashCode", "indexOf",
];

pub fn is_endpoint(method: &Method) -> bool {
    method
        .annotations
        .names()
        .any(|name| name.ends_with("Mapping"))
}

pub fn request_part<'p>(name: &Value<'p>) -> Value<'p> {
    Value::Outside(
        Origin::Request(name.constant().unwrap_or_else(|| "a parameter".to_owned())),
        None,
    )
}

/// Whether the route's pattern, as in `/{lang:en|fr}`, limits this parameter.
fn is_limited_by_route(parameter: &Variable, method: &Method) -> bool {
    let opening = format!("{{{}:", parameter.name);
    let routes = method
        .annotations
        .names()
        .flat_map(|name| method.annotations.strings(name));
    routes
        .filter_map(|route| route.split_once(&opening))
        .any(|(_, pattern)| !pattern.starts_with(['.', '*']))
}

impl<'p> Machine<'p> {
    pub(super) fn guess_argument(
        &mut self,
        parameter: &'p Variable,
        method: &'p Method,
        owner: &'p Class,
    ) -> Value<'p> {
        let declared = unqualified(&parameter.declared.name);
        let from_request = parameter.annotations.has(&REQUEST_ANNOTATIONS)
            || is_endpoint(method)
                && declared == "String"
                && parameter
                    .annotations
                    .names()
                    .all(|name| !name.ends_with("Attribute") && !name.ends_with("Principal"));
        let origin =
            if parameter.annotations.has(&["Pattern"]) || is_limited_by_route(parameter, method) {
                return Value::Scalar;
            } else if REQUEST_TYPES.contains(&declared) {
                return Value::Library("request");
            } else if method.annotations.has(&["Bean", "Autowired"])
                || parameter.annotations.has(&["Value"])
                || declared.starts_with("ChatClient")
            {
                return self.guess_bean(parameter, owner);
            } else if from_request {
                Origin::Request(parameter.name.clone())
            } else {
                Origin::Argument(parameter.name.clone())
            };
        let value = self.outside(origin, &parameter.declared, owner);
        self.run_constructor_checks(&value);
        value
    }

    fn guess_bean(&mut self, parameter: &'p Variable, owner: &'p Class) -> Value<'p> {
        let bean = self.inject(parameter, owner);
        self.own_copy(bean)
    }

    fn outside(&self, origin: Origin, declared: &'p Type, owner: &'p Class) -> Value<'p> {
        let name = unqualified(&declared.name);
        if let Some(item) = declared
            .arguments
            .first()
            .filter(|_| CONTAINERS.contains(&name))
        {
            return match self.outside(origin, item, owner) {
                Value::Outside(origin, _) => {
                    self.checks
                        .strings
                        .borrow_mut()
                        .retain(|string| *string != origin);
                    Value::Outside(origin, None)
                }
                other => other,
            };
        }
        if FREE_TYPES.contains(&name) {
            let mut strings = self.checks.strings.borrow_mut();
            if name == "String" && !strings.contains(&origin) {
                strings.push(origin.clone());
            }
            return Value::Outside(origin, None);
        }
        match self.index.class(&declared.name, owner) {
            Some(class) if class.form != Form::Enum => {
                Value::Outside(origin, Some((declared, owner)))
            }
            _ => Value::Unknown,
        }
    }

    /// A declared type can show that a value is harmless, or that it is a record.
    pub(super) fn as_declared(
        &self,
        value: Value<'p>,
        declared: &'p Type,
        owner: &'p Class,
    ) -> Value<'p> {
        match value {
            Value::Outside(origin, None) => self.outside(origin, declared, owner),
            Value::Unknown if declared.name.ends_with("ChatModel") => Value::Library("ChatModel"),
            other => other,
        }
    }

    pub(super) fn call_outside(
        &mut self,
        origin: &Origin,
        declared: Option<(&'p Type, &'p Class)>,
        call: &Call<'p, '_>,
    ) -> Value<'p> {
        if MEASURES.contains(&call.name) {
            return Value::Scalar;
        }
        if let Some(value) = self.call_own_method(origin, declared, call) {
            return value;
        }
        let whole = Value::Outside(origin.clone(), None);
        match call.arguments {
            [] if declared.is_some() => self.part_of(origin, declared, &property_name(call.name)),
            [function @ (Value::Lambda(_) | Value::MethodReference(..))]
                if matches!(call.name, "map" | "flatMap" | "flatMapMany" | "ifPresent") =>
            {
                self.apply(function, &[whole], call.site)
            }
            _ if declared.is_some() => self.call_unknown(call),
            [test] if call.name == "filter" => {
                self.apply(test, std::slice::from_ref(&whole), call.site);
                whole
            }
            // Each entry of a body is checked by itself.
            [key, ..]
                if let (Origin::Request(body), Some(key)) = (origin, key.constant())
                    && matches!(call.name, "get" | "getOrDefault" | "getFirst" | "path") =>
            {
                Value::Outside(Origin::Request(format!("{body}.{key}")), None)
            }
            _ => {
                self.call_unknown(call);
                whole
            }
        }
    }

    /// A method that the value's class writes itself, such as `toMap()`, runs on a stand-in.
    fn call_own_method(
        &mut self,
        origin: &Origin,
        declared: Option<(&'p Type, &'p Class)>,
        call: &Call<'p, '_>,
    ) -> Option<Value<'p>> {
        let class =
            declared.and_then(|(declared, owner)| self.index.class(&declared.name, owner))?;
        // A bean is no mere data: a stand-in would lack its set-up.
        let is_data = class.form == Form::Record
            || class.form == Form::Class
                && class
                    .annotations
                    .names()
                    .all(|name| !STEREOTYPES.contains(&name));
        if !is_data || class.methods.iter().all(|method| method.name != call.name) {
            return None;
        }
        let stand_in = self.allocate(class, false);
        // A map that starts empty is filled from outside all the same.
        let is_given =
            |field: &&Variable| field.value.is_none() || field.declared.name.ends_with("Map");
        for field in class
            .fields
            .iter()
            .filter(is_given)
            .filter(|field| !field.is_static)
        {
            let value = self.part_of(origin, declared, &field.name);
            self.heap.objects[stand_in]
                .fields
                .insert(&field.name, value);
        }
        self.call_declared(&[class], Some(stand_in), call)
    }

    /// A field of a request's body, or of an argument.
    pub(super) fn part_of(
        &self,
        origin: &Origin,
        declared: Option<(&'p Type, &'p Class)>,
        name: &str,
    ) -> Value<'p> {
        let class = declared.and_then(|(declared, owner)| self.index.class(&declared.name, owner));
        let Some((owner, field)) = class.and_then(|class| self.declared_field(class, name)) else {
            return Value::Unknown;
        };
        let origin = match origin {
            _ if field.annotations.has(&["Pattern"]) => return Value::Scalar,
            Origin::Request(whole) => Origin::Request(format!("{whole}.{name}")),
            _ => Origin::Argument(name.to_owned()),
        };
        self.outside(origin, &field.declared, owner)
    }
}
