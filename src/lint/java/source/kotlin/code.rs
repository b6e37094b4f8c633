//! Kotlin's statements and expressions.

use tree_sitter::Node;

use super::super::reader::{child, children};
use super::super::{Code, Literal};
use super::{Kotlin, has_token};
use crate::lint::java::Site;

/// Properties of Spring's classes that the trace knows by their getters.
const GETTERS: [(&str, &str); 6] = [
    ("format", "getFormat"),
    ("jsonSchema", "getJsonSchema"),
    ("inputStream", "getInputStream"),
    ("contentAsByteArray", "getContentAsByteArray"),
    ("result", "getResult"),
    ("output", "getOutput"),
];

impl<'t> Kotlin<'_, 't> {
    pub(super) fn code(&self, node: Option<Node<'t>>) -> Code {
        node.map_or(Some(Code::Null), |node| self.0.nested(|| self.read(node)))
            .unwrap_or(Code::Unknown)
    }

    pub(super) fn all(&self, nodes: &[Node<'t>]) -> Vec<Code> {
        nodes.iter().map(|node| self.code(Some(*node))).collect()
    }

    fn read(&self, node: Node<'t>) -> Code {
        let parts = children(node);
        let nth = |index: usize| self.code(parts.get(index).copied());
        let last = || self.code(parts.last().copied());
        let (text, at) = (self.0.text(node), node.start_byte());
        let operator = self.0.text(node.child_by_field_name("operator"));
        match node.kind() {
            "identifier" => match text {
                "null" => Code::Null,
                "true" | "false" => Code::Scalar,
                name => Code::Name(name.to_owned()),
            },
            "number_literal" | "float_literal" => Code::Scalar,
            "character_literal" => self.0.character(node),
            "string_literal" => self.string(node, 1),
            "multiline_string_literal" => self.string(node, 3),
            "this_expression" => Code::This,
            "super_expression" => Code::Super,
            "block" => Code::Block(self.all(&parts)),
            "parenthesized_expression" | "as_expression" | "spread_expression" => nth(0),
            "unary_expression" if operator == "!!" => nth(0),
            "annotated_expression" | "labeled_expression" => last(),
            "collection_literal" => Code::Array(self.all(&parts)),
            "property_declaration" => {
                let variable =
                    self.variable(child(node, "variable_declaration").unwrap_or(node), None);
                let value = self.value_of(node).unwrap_or(Code::Null);
                Code::Declare(variable.name, variable.declared, Box::new(value))
            }
            "return_expression" => Code::Return(Box::new(last())),
            "throw_expression" => Code::Block(vec![last(), Code::Null]),
            "if_expression" => Code::Choice(Box::new(nth(0)), vec![nth(1), nth(2)]),
            "when_expression" => self.when(node),
            "while_statement" => Code::Choice(Box::new(nth(0)), vec![nth(1)]),
            "for_statement" if parts.len() == 3 => {
                let item = self.variable(parts[0], None);
                let item = Code::Declare(item.name, item.declared, Box::new(Code::Unknown));
                Code::Choice(Box::new(nth(1)), vec![Code::Block(vec![item, nth(2)])])
            }
            // Its value is that of its first block.
            "try_expression" => Code::Choice(Box::new(Code::Null), self.all(&parts)),
            "catch_block" => Code::Recovery(Box::new(last())),
            "finally_block" => Code::Block(vec![last(), Code::Null]),
            "is_expression" if has_token(node, "is") => {
                Code::Is(Box::new(nth(0)), self.type_in(node), None)
            }
            "in_expression" => Code::call(nth(1), "contains", vec![nth(0)], at),
            "index_expression" => Code::call(nth(0), "get", vec![nth(1)], at),
            "infix_expression" if self.0.text(parts.get(1).copied()) == "to" => {
                Code::call(Code::Name("Map".into()), "entry", vec![nth(0), nth(2)], at)
            }
            "binary_expression" => match operator {
                "+" => self.0.concatenation(node, |operand| self.code(operand)),
                "?:" => Code::Choice(Box::new(Code::Null), self.all(&parts)),
                "==" | "!=" => Code::call(nth(0), "equals", vec![nth(1)], at),
                _ => Code::Sequence(self.all(&parts)),
            },
            "assignment" => match (
                parts.first().map(|left| children(*left)).as_deref(),
                operator,
            ) {
                (Some([map, key]), "=") if parts[0].kind() == "index_expression" => {
                    let arguments = vec![self.code(Some(*key)), nth(1)];
                    Code::call(self.code(Some(*map)), "put", arguments, at)
                }
                (_, "+=") => {
                    let sum = self.0.concatenation(node, |operand| self.code(operand));
                    Code::Assign(Box::new(nth(0)), Box::new(sum))
                }
                _ => Code::Assign(Box::new(nth(0)), Box::new(nth(1))),
            },
            "navigation_expression" => self.member(node, &parts),
            "callable_reference" => {
                let name = self.0.text(parts.last().copied()).to_owned();
                Code::MethodReference(Box::new(Code::This), name)
            }
            "call_expression" => self.call(node),
            "lambda_literal" | "annotated_lambda" => {
                let (parameters, body) = self.lambda(node);
                Code::Lambda(parameters, Box::new(body))
            }
            "class_declaration" | "function_declaration" | "object_literal" => Code::Unknown,
            _ => Code::Sequence(self.all(&parts)),
        }
    }

    fn member(&self, node: Node<'t>, parts: &[Node<'t>]) -> Code {
        let text = self.0.text(node);
        if let Some(class) = text.trim_end_matches(".java").strip_suffix("::class") {
            return Code::ClassLiteral(super::Type::named(class));
        }
        let owner = self.code(parts.first().copied());
        let name = self.0.text(parts.last().copied());
        match GETTERS.iter().find(|(property, _)| *property == name) {
            _ if has_token(node, "::") => Code::MethodReference(Box::new(owner), name.to_owned()),
            Some((_, getter)) => Code::call(owner, getter, Vec::new(), node.start_byte()),
            None => Code::Field(Box::new(owner), name.to_owned()),
        }
    }

    fn when(&self, node: Node<'t>) -> Code {
        let subject = children(child(node, "when_subject")).pop();
        let entries = children(node)
            .into_iter()
            .filter(|one| one.kind() == "when_entry");
        let cases = entries.map(|entry| {
            let mut tests = children(entry);
            let body = self.code(tests.pop());
            let test = |test: &Node<'t>| match (test.kind(), subject) {
                ("type_test", _) if has_token(*test, "is") => {
                    Code::Is(Box::new(self.code(subject)), self.type_in(*test), None)
                }
                ("string_literal", Some(_)) if self.0.rejects_others(node) => Code::call(
                    self.code(subject),
                    "equals",
                    self.all(&[*test]),
                    test.start_byte(),
                ),
                _ => self.code(Some(*test)),
            };
            Code::case(tests.iter().map(test).collect(), body)
        });
        Code::Choice(Box::new(self.code(subject)), cases.collect())
    }

    /// A literal whose `$name` and `${..}` are joined in, as `+` would.
    fn string(&self, node: Node<'t>, quotes: usize) -> Code {
        let (mut from, end) = (
            node.start_byte() + quotes,
            node.end_byte().saturating_sub(quotes),
        );
        let mut operands = Vec::new();
        let holes = children(node)
            .into_iter()
            .filter(|one| one.kind() == "interpolation");
        for hole in holes.map(Some).chain([None]) {
            let until = hole.map_or(end, |hole| hole.start_byte());
            let mut rest = self.0.slice(from..until);
            loop {
                // The grammar misses a bare `$name` in a one-line string.
                let (plain, name) = split_at_name(rest, quotes == 1);
                let site = Site {
                    file: self.0.file,
                    at: from,
                };
                operands.push((
                    from,
                    Code::Text(Literal::unquoted(plain, site, quotes == 1)),
                ));
                if name.is_empty() {
                    break;
                }
                operands.push((from + plain.len(), Code::Name(name.to_owned())));
                from += plain.len() + 1 + name.len();
                rest = self.0.slice(from..until);
            }
            if let Some(hole) = hole {
                operands.push((until, self.code(children(hole).pop())));
                from = hole.end_byte();
            }
        }
        match operands.len() {
            1 => operands.remove(0).1,
            _ => Code::Concat(operands),
        }
    }
}

/// The text before the first `$name`, and that name.
fn split_at_name(text: &str, has_escapes: bool) -> (&str, &str) {
    let names = text.match_indices('$').find_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let length = after.find(|c: char| !c.is_alphanumeric() && c != '_');
        let is_name = after.starts_with(|c: char| c.is_alphabetic() || c == '_');
        (is_name && !(has_escapes && before.ends_with('\\')))
            .then(|| (before, &after[..length.unwrap_or(after.len())]))
    });
    names.unwrap_or((text, ""))
}
