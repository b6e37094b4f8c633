//! What Spring injects: `@Value`, bound properties, and other beans.

use super::text::{Part, Text};
use super::value::{Id, Injection, Object, Value};
use super::{Call, Frame, Machine};
use crate::lint::java::index::unqualified;
use crate::lint::java::source::{Annotations, Class, Code, Form, Method, Variable};
use crate::lint::java::{Origin, Site};

/// A library's bean that is known by its type alone.
const MODEL: &str = "ChatModel";

/// `${stripe.api-key}`, but not `${prompts.reset-password}`.
fn names_a_secret(placeholder: &str) -> bool {
    let name = placeholder
        .strip_prefix("${")
        .and_then(|rest| rest.split([':', '}']).next());
    let last = name
        .and_then(|name| name.rsplit('.').next())
        .unwrap_or_default();
    let bare = last.replace(['-', '_'], "").to_lowercase();
    matches!(bare.as_str(), "password" | "secret" | "token")
        || [
            "apikey",
            "secretkey",
            "accesskey",
            "privatekey",
            "clientsecret",
            "apitoken",
            "accesstoken",
            "dbpassword",
        ]
        .iter()
        .any(|end| bare.ends_with(end))
}

impl<'p> Machine<'p> {
    /// The instance on which a class's methods run.
    pub(super) fn bean_of(&mut self, class: &'p Class) -> Option<Id<Object<'p>>> {
        let key = (class.file, class.name.as_str());
        if let Some(Value::Object(bean)) = self.beans.get(&key) {
            return Some(*bean);
        }
        if let [(owner, method)] = self.index.beans(&class.name)
            && let Value::Object(bean) = self.run_bean_method(owner, method)
        {
            self.beans.insert(key, Value::Object(bean));
            return Some(bean);
        }
        let bean = self.allocate(class, true);
        self.heap.objects[bean].prefix = class
            .annotations
            .strings("ConfigurationProperties")
            .first()
            .map(|&prefix| prefix.to_owned());
        self.beans.insert(key, Value::Object(bean));
        self.once_for_all(|machine| machine.initialise(class, bean));
        Some(bean)
    }

    fn initialise(&mut self, class: &'p Class, bean: Id<Object<'p>>) {
        let wanted = |constructor: &&Method| {
            (
                constructor.annotations.has(&["Autowired", "Inject"]),
                constructor.parameters.len(),
            )
        };
        let constructor = class
            .constructors
            .iter()
            .max_by_key(wanted)
            .filter(|_| self.heap.objects[bean].prefix.is_none());
        let mut steps: Vec<_> = constructor
            .map(|constructor| (class, constructor))
            .into_iter()
            .collect();
        let methods = || {
            self.index
                .lineage(class)
                .into_iter()
                .flat_map(|owner| owner.methods.iter().map(move |method| (owner, method)))
        };
        steps.extend(
            methods()
                .filter(|(_, method)| method.annotations.has(&["Autowired", "Inject", "Value"])),
        );
        steps.extend(methods().filter(|(_, method)| {
            method.annotations.has(&["PostConstruct"]) || method.name == "afterPropertiesSet"
        }));
        for (owner, method) in steps {
            self.invoke_injected(owner, method, Some(bean));
        }
    }

    fn invoke_injected(
        &mut self,
        owner: &'p Class,
        method: &'p Method,
        this: Option<Id<Object<'p>>>,
    ) -> Value<'p> {
        let argument = |parameter: &'p Variable| {
            let of_setter = self.annotated_value(&method.annotations, parameter, owner);
            of_setter.unwrap_or_else(|| self.inject(parameter, owner))
        };
        let arguments: Vec<_> = method.parameters.iter().map(argument).collect();
        let site = Site {
            file: owner.file,
            at: method.at,
        };
        self.invoke(
            owner,
            method,
            this,
            &Call {
                name: &method.name,
                arguments: &arguments,
                site,
            },
        )
    }

    pub(super) fn injected_field(
        &mut self,
        object: Id<Object<'p>>,
        field: &'p Variable,
        owner: &'p Class,
    ) -> Option<Value<'p>> {
        if let Some(prefix) = &self.heap.objects[object].prefix {
            let name = format!("{prefix}.{}", field.name);
            return self.bound_property(name, field, owner);
        }
        let is_asked_for = field
            .annotations
            .has(&["Value", "Autowired", "Inject", "Resource"]);
        // Lombok writes the constructor that takes the other fields.
        let is_left_to_spring = self.heap.objects[object].is_bean
            && field.value.is_none()
            && owner.constructors.is_empty();
        (is_asked_for || is_left_to_spring).then(|| self.inject(field, owner))
    }

    fn bound_property(
        &mut self,
        name: String,
        field: &'p Variable,
        owner: &'p Class,
    ) -> Option<Value<'p>> {
        if let Some(group) = self.index.class(&field.declared.name, owner) {
            let object = self.allocate(group, false);
            self.heap.objects[object].prefix = Some(name);
            return Some(Value::Object(object));
        }
        if field.declared.name.ends_with("Map") {
            return Some(Value::Unknown);
        }
        let value = self
            .resources
            .expand(self.resources.property(&name, owner.file)?, owner.file)?;
        Some(self.convert(value, field, owner, None))
    }

    pub(super) fn inject(&mut self, target: &'p Variable, owner: &'p Class) -> Value<'p> {
        if let Some(value) = self.annotated_value(&target.annotations, target, owner) {
            return value;
        }
        let injection = Injection { target, owner };
        match unqualified(&target.declared.name) {
            "ChatClient" | "ChatClient.Builder" | "Builder" | "String" | "Resource" => {
                self.resolve(injection)
            }
            name if name.ends_with("PromptTemplate") || name.ends_with("TemplateRenderer") => {
                self.resolve(injection)
            }
            _ => Value::Injected(injection),
        }
    }

    fn annotated_value(
        &mut self,
        annotations: &'p Annotations,
        target: &'p Variable,
        owner: &'p Class,
    ) -> Option<Value<'p>> {
        let code = annotations.argument("Value")?;
        let site = match code {
            Code::Text(literal) => literal.anchors.first().map(|(_, site)| *site),
            _ => None,
        };
        let written = self.evaluate(code, &mut Frame::new(owner, None)).constant();
        if target.declared.name == "String" && written.as_deref().is_some_and(names_a_secret) {
            return Some(Value::Outside(Origin::Secret, None));
        }
        let value = written.and_then(|written| self.resources.expand(&written, owner.file));
        Some(value.map_or(Value::Unknown, |value| {
            self.convert(value, target, owner, site)
        }))
    }

    fn convert(
        &mut self,
        value: String,
        target: &Variable,
        owner: &Class,
        site: Option<Site>,
    ) -> Value<'p> {
        if !target.declared.name.ends_with("Resource") {
            return Text::of(match self.resources.written(&value, owner.file) {
                Some(literal) => Part::Written(literal, 0..literal.text.len()),
                None => Part::Computed(value),
            })
            .into();
        }
        match site {
            Some(site) => self.load_location(&value, site),
            None => self
                .resources
                .file(&value, owner.file)
                .map_or(Value::Unknown, |file| Text::of(Part::File(file)).into()),
        }
    }

    pub(super) fn resolve(&mut self, injection: Injection<'p>) -> Value<'p> {
        let Injection { target, owner } = injection;
        let name = match self.index.import_of(&target.declared.name, owner) {
            Some(import) => unqualified(import),
            None => unqualified(&target.declared.name),
        };
        if let Some((class, method)) = self.bean_method(name, injection) {
            let bean = self.run_bean_method(class, method);
            if !matches!(bean, Value::Unknown | Value::Injected(_)) {
                return self.own_copy(bean);
            }
        }
        match (name, self.index.class(&target.declared.name, owner)) {
            (_, Some(class)) => self
                .implementation(class)
                .and_then(|class| self.bean_of(class))
                .map_or(Value::Unknown, Value::Object),
            ("ChatClient.Builder", _) if !self.has_customizer() => self.new_client(),
            ("ChatClient" | "ChatClient.Builder", _) => self.untraced_client(),
            _ if name.ends_with(MODEL) => Value::Library(MODEL),
            _ => Value::Unknown,
        }
    }

    fn has_customizer(&self) -> bool {
        let customizers = ["ChatClientCustomizer", "ChatClientBuilderCustomizer"];
        customizers
            .iter()
            .any(|name| !self.index.beans(name).is_empty() || !self.index.subtypes(name).is_empty())
    }

    fn implementation(&self, class: &'p Class) -> Option<&'p Class> {
        match self.index.subtypes(&class.name) {
            _ if class.form != Form::Abstract => Some(class),
            [only] => Some(only),
            _ => None,
        }
    }

    /// As Spring chooses: by qualifier, the only one, the primary one, then by name.
    fn bean_method(
        &mut self,
        type_name: &str,
        injection: Injection<'p>,
    ) -> Option<(&'p Class, &'p Method)> {
        let Injection { target, owner } = injection;
        let project = self.index.sources.project;
        let module = |class: &Class| {
            project.files[class.file]
                .full_path
                .rsplit_once("/src/main/")
                .map(|(module, _)| module)
        };
        let types: &[&str] = match type_name {
            "PromptTemplate" => &["PromptTemplate", "SystemPromptTemplate"],
            "TemplateRenderer" => &[
                "TemplateRenderer",
                "StTemplateRenderer",
                "NoOpTemplateRenderer",
            ],
            _ => &[type_name],
        };
        // Sibling modules are most often separate applications.
        let all = types
            .iter()
            .flat_map(|name| self.index.beans(name))
            .copied();
        let candidates: Vec<_> = all
            .filter(|(class, _)| module(class) == module(owner))
            .collect();
        let qualifier = ["Qualifier", "Named", "Resource"]
            .iter()
            .find_map(|name| self.annotation_text(&target.annotations, name, owner));
        if qualifier.is_none() {
            let primary = candidates
                .iter()
                .find(|(_, method)| method.annotations.has(&["Primary"]));
            if let Some(chosen) = primary.or(candidates.first().filter(|_| candidates.len() == 1)) {
                return Some(*chosen);
            }
        }
        let wanted = qualifier.as_ref().unwrap_or(&target.name);
        candidates.into_iter().find(|&(class, method)| {
            let mut names = ["Bean", "Qualifier"]
                .iter()
                .filter_map(|name| self.annotation_text(&method.annotations, name, class));
            method.name == *wanted || names.any(|name| name == *wanted)
        })
    }

    fn annotation_text(
        &mut self,
        annotations: &'p Annotations,
        name: &str,
        owner: &'p Class,
    ) -> Option<String> {
        self.evaluate(annotations.argument(name)?, &mut Frame::new(owner, None))
            .constant()
    }

    fn run_bean_method(&mut self, owner: &'p Class, method: &'p Method) -> Value<'p> {
        let key = (owner.file, method.name.as_str());
        if let Some(bean) = self.beans.get(&key) {
            return bean.clone();
        }
        if !self.may_descend() {
            return Value::Unknown;
        }
        self.beans.insert(key, Value::Unknown);
        self.depth += 1;
        let configuration = self.bean_of(owner);
        // It may be running already, as an entry, and must not be taken for recursion.
        let stack = std::mem::take(&mut self.stack);
        let bean =
            self.once_for_all(|machine| machine.invoke_injected(owner, method, configuration));
        self.stack = stack;
        self.depth -= 1;
        self.beans.insert(key, bean.clone());
        bean
    }
}
