//! Reads Java's classes, fields and methods.

use tree_sitter::Node;

use super::reader::{Reader, child, children};
use super::{
    Annotation, Annotations, COMPACT_CONSTRUCTOR, Class, Form, Method, Type, Unit, Variable,
};

impl<'t> Reader<'t> {
    pub fn unit(&self, root: Node<'t>) -> Unit {
        let mut unit = Unit::default();
        for node in children(root) {
            match node.kind() {
                "package_declaration" => unit.package = self.text(children(node).pop()).to_owned(),
                "import_declaration" => {
                    let parts: Vec<_> = children(node)
                        .into_iter()
                        .map(|part| self.text(part))
                        .collect();
                    unit.imports.push(parts.join("."));
                }
                _ => self.class(node, None, &mut unit.classes),
            }
        }
        unit
    }

    fn class(&self, node: Node<'t>, outer: Option<&str>, classes: &mut Vec<Class>) {
        let form = match node.kind() {
            "class_declaration" if !self.has_modifier(node, "abstract") => Form::Class,
            "class_declaration" | "interface_declaration" => Form::Abstract,
            "record_declaration" => Form::Record,
            "enum_declaration" => Form::Enum,
            _ => return,
        };
        let mut class = Class {
            file: self.file,
            name: self.name(node),
            outer: outer.map(str::to_owned),
            form,
            annotations: self.annotations(node),
            supertypes: self.supertypes(node),
            fields: self.parameters(node),
            constructors: Vec::new(),
            methods: Vec::new(),
            static_blocks: Vec::new(),
        };
        self.nested(|| self.members(node.child_by_field_name("body"), &mut class, classes));
        classes.push(class);
    }

    fn members(&self, body: Option<Node<'t>>, class: &mut Class, classes: &mut Vec<Class>) {
        for member in children(body) {
            match member.kind() {
                "field_declaration" | "constant_declaration" => {
                    class.fields.extend(self.fields(member))
                }
                "method_declaration" => class.methods.push(self.method(member)),
                "constructor_declaration" => class.constructors.push(self.method(member)),
                "compact_constructor_declaration" => class.methods.push(Method {
                    name: COMPACT_CONSTRUCTOR.to_owned(),
                    parameters: body
                        .and_then(|body| body.parent())
                        .map_or(Vec::new(), |record| self.parameters(record)),
                    ..self.method(member)
                }),
                "static_initializer" => class.static_blocks.push(self.code(child(member, "block"))),
                "enum_body_declarations" => self.members(Some(member), class, classes),
                "enum_constant" => class.fields.push(Variable::enum_constant(
                    &self.name(member),
                    &class.name,
                    self.arguments(member),
                    member.start_byte(),
                )),
                _ => self.class(member, Some(&class.name), classes),
            }
        }
    }

    fn supertypes(&self, node: Node<'t>) -> Vec<Type> {
        let lists = ["super_interfaces", "extends_interfaces"].map(|kind| child(node, kind));
        let interfaces = lists.into_iter().flat_map(children).flat_map(children);
        let all = children(node.child_by_field_name("superclass"))
            .into_iter()
            .chain(interfaces);
        all.map(|supertype| self.type_of(Some(supertype))).collect()
    }

    fn fields(&self, node: Node<'t>) -> Vec<Variable> {
        let field = |declarator: Node<'t>| Variable {
            name: self.name(declarator),
            declared: self.type_of(node.child_by_field_name("type")),
            annotations: self.annotations(node),
            is_static: node.kind() == "constant_declaration" || self.has_modifier(node, "static"),
            value: declarator
                .child_by_field_name("value")
                .map(|value| self.code(Some(value))),
        };
        node.children_by_field_name("declarator", &mut node.walk())
            .map(field)
            .collect()
    }

    fn method(&self, node: Node<'t>) -> Method {
        let last = children(node.child_by_field_name("parameters")).pop();
        Method {
            name: self.name(node),
            at: node.start_byte(),
            returns: self.type_of(node.child_by_field_name("type")),
            annotations: self.annotations(node),
            is_static: self.has_modifier(node, "static"),
            parameters: self.parameters(node),
            variadic: last.is_some_and(|last| last.kind() == "spread_parameter"),
            body: node
                .child_by_field_name("body")
                .map(|body| self.code(Some(body))),
        }
    }

    pub fn parameters(&self, node: Node<'t>) -> Vec<Variable> {
        let parameter = |node: Node<'t>| Variable {
            name: match node.kind() {
                "identifier" => self.text(node).to_owned(),
                "spread_parameter" => self.name(child(node, "variable_declarator").unwrap_or(node)),
                _ => self.name(node),
            },
            declared: self.type_of(node.child_by_field_name("type")),
            annotations: self.annotations(node),
            ..Variable::default()
        };
        match node.child_by_field_name("parameters") {
            Some(lone) if lone.kind() == "identifier" => vec![parameter(lone)],
            list => children(list).into_iter().map(parameter).collect(),
        }
    }

    pub fn type_of(&self, node: Option<Node<'t>>) -> Type {
        let Some(node) = node else {
            return Type::default();
        };
        let types = |nodes: Vec<Node<'t>>| {
            let read = || {
                nodes
                    .into_iter()
                    .map(|node| self.type_of(Some(node)))
                    .collect()
            };
            self.nested(read).unwrap_or_default()
        };
        match node.kind() {
            "generic_type" => Type {
                name: self.text(node.named_child(0)).to_owned(),
                arguments: types(children(child(node, "type_arguments"))),
            },
            "array_type" => Type {
                name: "List".to_owned(),
                arguments: types(node.child_by_field_name("element").into_iter().collect()),
            },
            _ => Type::named(self.text(node)),
        }
    }

    fn modifiers(node: Node<'t>) -> Option<Node<'t>> {
        node.child(0).filter(|first| first.kind() == "modifiers")
    }

    fn has_modifier(&self, node: Node<'t>, word: &str) -> bool {
        Self::modifiers(node)
            .is_some_and(|all| all.children(&mut all.walk()).any(|one| one.kind() == word))
    }

    fn annotations(&self, node: Node<'t>) -> Annotations {
        let argument = |node: Node<'t>| match node.child_by_field_name("key") {
            Some(key) => (
                self.text(key).to_owned(),
                self.code(node.child_by_field_name("value")),
            ),
            None => ("value".to_owned(), self.code(Some(node))),
        };
        let annotation = |node: Node<'t>| Annotation {
            name: self
                .name(node)
                .rsplit('.')
                .next()
                .unwrap_or_default()
                .to_owned(),
            arguments: children(node.child_by_field_name("arguments"))
                .into_iter()
                .map(argument)
                .collect(),
        };
        Annotations(
            children(Self::modifiers(node))
                .into_iter()
                .map(annotation)
                .collect(),
        )
    }
}
