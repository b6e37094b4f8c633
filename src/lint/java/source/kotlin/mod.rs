//! Reads Kotlin's declarations into the same small tree as Java's.

mod calls;
mod code;

use tree_sitter::Node;

use super::reader::{Reader, child, children};
use super::{Annotation, Annotations, Class, Code, Form, Method, Type, Unit, Variable};

/// Holds a file's top-level members, and stands around its classes so that they see them.
const TOP_LEVEL: &str = "<file>";

struct Kotlin<'r, 't>(&'r Reader<'t>);

pub fn unit<'t>(reader: &Reader<'t>, root: Node<'t>) -> Unit {
    let mut unit = Unit::default();
    let name_in = |node| reader.text(child(node, "qualified_identifier"));
    for node in children(root) {
        match node.kind() {
            "package_header" => unit.package = name_in(node).to_owned(),
            "import" if reader.text(node).trim_end().ends_with('*') => {
                unit.imports.push(format!("{}.*", name_in(node)))
            }
            "import" => unit.imports.push(name_in(node).to_owned()),
            _ => {}
        }
    }
    let kotlin = Kotlin(reader);
    let mut top = kotlin.empty_class(TOP_LEVEL, None);
    kotlin.members(Some(root), true, &mut top, &mut unit.classes);
    unit.classes.push(top);
    unit
}

fn has_token(node: Node<'_>, word: &str) -> bool {
    node.children(&mut node.walk())
        .any(|one| one.kind() == word)
}

/// The child that follows `=`.
fn initialiser(node: Node<'_>) -> Option<Node<'_>> {
    let all: Vec<_> = node.children(&mut node.walk()).collect();
    let after = all.into_iter().skip_while(|one| one.kind() != "=");
    after.skip(1).find(|one| !one.is_extra())
}

fn set_field(name: &str, value: Code) -> Code {
    let field = Code::Field(Box::new(Code::This), name.to_owned());
    Code::Assign(Box::new(field), Box::new(value))
}

impl<'t> Kotlin<'_, 't> {
    fn empty_class(&self, name: &str, outer: Option<&str>) -> Class {
        Class {
            file: self.0.file,
            name: name.to_owned(),
            outer: outer.map(str::to_owned),
            form: Form::Class,
            annotations: Annotations::default(),
            supertypes: Vec::new(),
            fields: Vec::new(),
            constructors: Vec::new(),
            methods: Vec::new(),
            static_blocks: Vec::new(),
        }
    }

    fn class(&self, node: Node<'t>, outer: &str, classes: &mut Vec<Class>) {
        let mut class = self.empty_class(&self.0.name(node), Some(outer));
        let modifiers = children(child(node, "modifiers"));
        let has = |word| modifiers.iter().any(|one| self.0.text(*one) == word);
        if has("enum") {
            class.form = Form::Enum;
        } else if has("abstract") || has_token(node, "interface") {
            class.form = Form::Abstract;
        }
        class.annotations = self.annotations(child(node, "modifiers"));
        let parents = children(child(node, "delegation_specifiers")).into_iter();
        class.supertypes = parents
            .map(|parent| self.type_in(child(parent, "constructor_invocation").unwrap_or(parent)))
            .collect();

        let primary = child(node, "primary_constructor");
        let parameters = children(primary.and_then(|it| child(it, "class_parameters")));
        let variable = |node: &Node<'t>| self.variable(*node, child(*node, "modifiers"));
        let is_property = |node: &&Node<'t>| has_token(**node, "val") || has_token(**node, "var");
        class.fields = parameters
            .iter()
            .filter(is_property)
            .map(variable)
            .collect();
        let assign = |field: &Variable| set_field(&field.name, Code::Name(field.name.clone()));
        let mut steps: Vec<_> = class.fields.iter().map(assign).collect();

        let body = child(node, "class_body").or(child(node, "enum_class_body"));
        let is_object = node.kind() == "object_declaration";
        let members = self
            .0
            .nested(|| self.members(body, is_object, &mut class, classes));
        steps.extend(members.unwrap_or_default());
        // With no constructor at all, Spring fills the fields.
        if !steps.is_empty() || !parameters.is_empty() {
            class.constructors.push(Method {
                parameters: parameters.iter().map(variable).collect(),
                body: Some(Code::Block(steps)),
                ..self.method(primary.unwrap_or(node), false)
            });
        }
        classes.push(class);
    }

    /// Returns what the primary constructor runs: the properties' initialisers and the `init` blocks.
    fn members(
        &self,
        body: Option<Node<'t>>,
        is_static: bool,
        class: &mut Class,
        classes: &mut Vec<Class>,
    ) -> Vec<Code> {
        let mut steps = Vec::new();
        for member in children(body) {
            match member.kind() {
                "property_declaration" => {
                    let declaration = child(member, "variable_declaration").unwrap_or(member);
                    let mut field = self.variable(declaration, child(member, "modifiers"));
                    field.is_static = is_static;
                    match self.value_of(member) {
                        Some(value) if !is_static && field.annotations.0.is_empty() => {
                            steps.push(set_field(&field.name, value))
                        }
                        value => field.value = value,
                    }
                    class.fields.push(field);
                }
                "function_declaration" => class.methods.push(self.method(member, is_static)),
                "secondary_constructor" => class.constructors.push(self.method(member, false)),
                "anonymous_initializer" => steps.push(self.code(child(member, "block"))),
                "companion_object" => {
                    let body = child(member, "class_body");
                    let blocks = self.0.nested(|| self.members(body, true, class, classes));
                    class.static_blocks.extend(blocks.unwrap_or_default());
                }
                "enum_entry" => class.fields.push(Variable::enum_constant(
                    self.0.text(child(member, "identifier")),
                    &class.name,
                    self.arguments(child(member, "value_arguments")),
                    member.start_byte(),
                )),
                "class_declaration" | "object_declaration" => {
                    self.class(member, &class.name, classes)
                }
                _ => {}
            }
        }
        steps
    }

    /// What a property holds: its initialiser, the body of `by lazy`, or its getter's.
    fn value_of(&self, property: Node<'t>) -> Option<Code> {
        let lazy = child(property, "property_delegate").map(|delegate| {
            let call = child(delegate, "call_expression");
            let lambda = call.and_then(|call| child(call, "annotated_lambda"));
            lambda.map_or(Code::Unknown, |lambda| self.lambda(lambda).1)
        });
        let getter = child(property, "getter").and_then(|getter| child(getter, "function_body"));
        lazy.or_else(|| Some(self.code(Some(initialiser(getter.unwrap_or(property))?))))
    }

    fn method(&self, node: Node<'t>, is_static: bool) -> Method {
        let mut parameters = Vec::new();
        let (mut modifiers, mut variadic) = (None, false);
        for part in children(child(node, "function_value_parameters")) {
            match part.kind() {
                "parameter_modifiers" => modifiers = Some(part),
                "parameter" => {
                    variadic = self.0.text(modifiers).contains("vararg");
                    parameters.push(self.variable(part, modifiers.take()));
                }
                _ => {}
            }
        }
        let body = child(node, "function_body").unwrap_or(node);
        let expression =
            initialiser(body).map(|value| Code::Return(Box::new(self.code(Some(value)))));
        Method {
            name: self.0.name(node),
            at: node.start_byte(),
            returns: self.type_in(node),
            annotations: self.annotations(child(node, "modifiers")),
            is_static,
            parameters,
            variadic,
            body: expression.or_else(|| Some(self.code(Some(child(body, "block")?)))),
        }
    }

    fn variable(&self, node: Node<'t>, modifiers: Option<Node<'t>>) -> Variable {
        Variable {
            name: self.0.text(child(node, "identifier")).to_owned(),
            declared: self.type_in(node),
            annotations: self.annotations(modifiers),
            ..Variable::default()
        }
    }

    /// The type that is written among a node's children.
    fn type_in(&self, node: Node<'t>) -> Type {
        let holder = child(node, "nullable_type").unwrap_or(node);
        let Some(written) = child(holder, "user_type") else {
            return Type::default();
        };
        let name = self.0.text(written).split('<').next().unwrap_or_default();
        let arguments = children(child(written, "type_arguments")).into_iter();
        Type {
            name: match name {
                "Any" => "Object",
                name => name.strip_prefix("Mutable").unwrap_or(name),
            }
            .to_owned(),
            arguments: self
                .0
                .nested(|| arguments.map(|argument| self.type_in(argument)).collect())
                .unwrap_or_default(),
        }
    }

    fn annotations(&self, modifiers: Option<Node<'t>>) -> Annotations {
        let argument = |node: Node<'t>| match children(node).as_slice() {
            [key, value] => (self.0.text(*key).to_owned(), self.code(Some(*value))),
            value => ("value".to_owned(), self.code(value.first().copied())),
        };
        let annotation = |node: Node<'t>| {
            let call = child(node, "constructor_invocation").unwrap_or(node);
            let name = self.type_in(call).name;
            Annotation {
                name: name.rsplit('.').next().unwrap_or_default().to_owned(),
                arguments: children(child(call, "value_arguments"))
                    .into_iter()
                    .map(argument)
                    .collect(),
            }
        };
        let written = children(modifiers)
            .into_iter()
            .filter(|one| one.kind() == "annotation");
        Annotations(written.map(annotation).collect())
    }
}
