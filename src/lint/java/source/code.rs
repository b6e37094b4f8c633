//! Reads Java's statements and expressions.

use tree_sitter::Node;

use super::Code;
use super::reader::{Reader, child, children};

impl<'t> Reader<'t> {
    pub fn code(&self, node: Option<Node<'t>>) -> Code {
        node.map_or(Some(Code::Null), |node| {
            self.nested(|| self.statement(node))
        })
        .unwrap_or(Code::Unknown)
    }

    pub fn arguments(&self, node: Node<'t>) -> Vec<Code> {
        self.all(node.child_by_field_name("arguments"))
    }

    fn all(&self, node: impl Into<Option<Node<'t>>>) -> Vec<Code> {
        children(node)
            .into_iter()
            .map(|child| self.code(Some(child)))
            .collect()
    }

    fn part(&self, node: Node<'t>, field: &str) -> Box<Code> {
        Box::new(self.code(node.child_by_field_name(field)))
    }

    fn first(&self, node: Node<'t>) -> Code {
        self.code(children(node).into_iter().next())
    }

    fn statement(&self, node: Node<'t>) -> Code {
        let part = |field| self.part(node, field);
        match node.kind() {
            "expression_statement" | "parenthesized_expression" | "yield_statement" => {
                self.first(node)
            }
            "block" | "constructor_body" | "switch_rule" | "switch_block_statement_group" => {
                let statements = children(node)
                    .into_iter()
                    .filter(|child| child.kind() != "break_statement");
                Code::Block(statements.map(|child| self.code(Some(child))).collect())
            }
            "local_variable_declaration" => {
                let declarators = children(node)
                    .into_iter()
                    .filter(|child| child.kind() == "variable_declarator");
                Code::Sequence(
                    declarators
                        .map(|declarator| self.declaration(node, declarator))
                        .collect(),
                )
            }
            "resource" => self.declaration(node, node),
            "return_statement" => Code::Return(Box::new(self.first(node))),
            "throw_statement" => Code::Block(vec![self.first(node), Code::Null]),
            "if_statement" | "ternary_expression" => Code::Choice(
                part("condition"),
                vec![*part("consequence"), *part("alternative")],
            ),
            "switch_expression" => self.switch(node),
            "while_statement" | "do_statement" => {
                Code::Choice(part("condition"), vec![*part("body")])
            }
            "for_statement" => Code::Block(vec![Code::Choice(part("init"), vec![*part("body")])]),
            "enhanced_for_statement" => {
                let item = Code::Declare(
                    self.name(node),
                    self.type_of(node.child_by_field_name("type")),
                    Box::new(Code::Unknown),
                );
                Code::Choice(part("value"), vec![Code::Block(vec![item, *part("body")])])
            }
            "catch_clause" => Code::Recovery(part("body")),
            "explicit_constructor_invocation" => Code::Delegate {
                to_super: self.text(node.child_by_field_name("constructor")) == "super",
                arguments: self.arguments(node),
                at: node.start_byte(),
            },
            "class_declaration"
            | "record_declaration"
            | "enum_declaration"
            | "interface_declaration" => Code::Unknown,
            _ => self.expression(node),
        }
    }

    fn declaration(&self, typed: Node<'t>, named: Node<'t>) -> Code {
        Code::Declare(
            self.name(named),
            self.type_of(typed.child_by_field_name("type")),
            self.part(named, "value"),
        )
    }

    fn expression(&self, node: Node<'t>) -> Code {
        let part = |field| self.part(node, field);
        let sum = || self.concatenation(node, |operand| self.code(operand));
        match node.kind() {
            "identifier" | "type_identifier" => Code::Name(self.text(node).to_owned()),
            "string_literal" => Code::Text(self.literal(node)),
            "character_literal" => self.character(node),
            "instanceof_expression" => Code::Is(
                part("left"),
                self.type_of(node.child_by_field_name("right")),
                Some(self.name(node)).filter(|name| !name.is_empty()),
            ),
            "null_literal" | "switch_label" => Code::Null,
            "true" | "false" | "decimal_integer_literal" | "decimal_floating_point_literal" => {
                Code::Scalar
            }
            "this" => Code::This,
            "super" => Code::Super,
            "class_literal" => Code::ClassLiteral(self.type_of(node.named_child(0))),
            "cast_expression" | "array_creation_expression" => *part("value"),
            "array_initializer" | "element_value_array_initializer" => Code::Array(self.all(node)),
            "field_access" => Code::Field(
                part("object"),
                self.text(node.child_by_field_name("field")).to_owned(),
            ),
            "method_invocation" => {
                let name = node.child_by_field_name("name");
                Code::Call {
                    receiver: node
                        .child_by_field_name("object")
                        .map(|object| Box::new(self.code(Some(object)))),
                    name: self.text(name).to_owned(),
                    arguments: self.arguments(node),
                    at: name.unwrap_or(node).start_byte(),
                }
            }
            "object_creation_expression" => self.creation(node),
            "lambda_expression" => {
                let names = self
                    .parameters(node)
                    .into_iter()
                    .map(|parameter| parameter.name);
                Code::Lambda(names.collect(), part("body"))
            }
            "method_reference" => {
                let name = self
                    .text(node)
                    .rsplit("::")
                    .next()
                    .unwrap_or_default()
                    .trim();
                Code::MethodReference(Box::new(self.first(node)), name.to_owned())
            }
            "assignment_expression" => match self.operator(node) {
                "+=" => Code::Assign(part("left"), Box::new(sum())),
                _ => Code::Assign(part("left"), part("right")),
            },
            "binary_expression" if self.operator(node) == "+" => sum(),
            _ => Code::Sequence(self.all(node)),
        }
    }

    fn switch(&self, node: Node<'t>) -> Code {
        let (subject, body) = (
            node.child_by_field_name("condition"),
            node.child_by_field_name("body"),
        );
        let is_allow_list = body.is_some_and(|body| self.rejects_others(body));
        let test = |label: Node<'t>| match (label.kind(), child(label, "type_pattern")) {
            (_, Some(pattern)) => {
                let parts = children(pattern);
                let name = parts.last().map(|name| self.text(*name).to_owned());
                Code::Is(
                    Box::new(self.code(subject)),
                    self.type_of(parts.first().copied()),
                    name,
                )
            }
            ("string_literal", _) if is_allow_list => Code::call(
                self.code(subject),
                "equals",
                vec![self.code(Some(label))],
                label.start_byte(),
            ),
            _ => Code::Unknown,
        };
        let case = |case: Node<'t>| {
            let labels = children(case)
                .into_iter()
                .filter(|part| part.kind() == "switch_label");
            Code::case(
                labels.flat_map(children).map(test).collect(),
                self.code(Some(case)),
            )
        };
        Code::Choice(
            Box::new(self.code(subject)),
            children(body).into_iter().map(case).collect(),
        )
    }

    fn creation(&self, node: Node<'t>) -> Code {
        let class = self.type_of(node.child_by_field_name("type"));
        let new = Code::New {
            class,
            arguments: self.arguments(node),
            at: node.start_byte(),
        };
        let body = children(node)
            .pop()
            .filter(|last| last.kind() == "class_body");
        match children(body).as_slice() {
            [] => new,
            // `new HashMap<>() {{ put(..); }}`: each call in the block is a call on the new object.
            [block] if block.kind() == "block" => {
                const NEW: &str = "new";
                let mut steps = vec![Code::Declare(
                    NEW.to_owned(),
                    super::Type::default(),
                    Box::new(new),
                )];
                for mut step in self.all(*block) {
                    let Code::Call { receiver, .. } = &mut step else {
                        return Code::Unknown;
                    };
                    receiver.get_or_insert_with(|| Box::new(Code::Name(NEW.to_owned())));
                    steps.push(step);
                }
                steps.push(Code::Name(NEW.to_owned()));
                Code::Block(steps)
            }
            // The methods of an anonymous class run at some later time, as lambdas do.
            members => {
                let later = |member: &Node<'t>| {
                    let names = self
                        .parameters(*member)
                        .into_iter()
                        .map(|parameter| parameter.name);
                    Code::Lambda(names.collect(), self.part(*member, "body"))
                };
                match members {
                    [only] if only.kind() == "method_declaration" => later(only),
                    _ => Code::Array(members.iter().map(later).collect()),
                }
            }
        }
    }
}
