//! Kotlin's calls, with its standard library spelled as the Java that the trace knows.

use tree_sitter::Node;

use super::super::reader::{child, children};
use super::super::{Code, Type};
use super::Kotlin;

/// The receiver inside `apply` and its kin.
const RECEIVER: &str = "this@";

impl<'t> Kotlin<'_, 't> {
    /// Its parameters and its body.
    pub(super) fn lambda(&self, node: Node<'t>) -> (Vec<String>, Code) {
        let mut parts = children(child(node, "lambda_literal").unwrap_or(node));
        let parameters = match parts.first() {
            Some(first) if first.kind() == "lambda_parameters" => {
                let declared = children(parts.remove(0)).into_iter();
                declared.map(|one| self.variable(one, None).name).collect()
            }
            _ => vec!["it".to_owned()],
        };
        (parameters, Code::Block(self.all(&parts)))
    }

    /// A named argument may be out of order, so among several it stands for anything.
    pub(super) fn arguments(&self, list: Option<Node<'t>>) -> Vec<Code> {
        let written = children(list);
        let argument = |node: &Node<'t>| match children(*node).as_slice() {
            [_, value] if written.len() > 1 => Code::call(
                Code::Unknown,
                "named",
                self.all(&[*value]),
                node.start_byte(),
            ),
            parts => self.code(parts.last().copied()),
        };
        written.iter().map(argument).collect()
    }

    pub(super) fn call(&self, node: Node<'t>) -> Code {
        let lambda = child(node, "annotated_lambda").map(|lambda| self.lambda(lambda));
        // `f(a) { .. }` is one call, which the grammar nests.
        let inner = node
            .named_child(0)
            .filter(|inner| inner.kind() == "call_expression");
        let node = inner
            .filter(|_| child(node, "value_arguments").is_none())
            .unwrap_or(node);
        let Some(callee) = node.named_child(0) else {
            return Code::Unknown;
        };
        let (receiver, named) = match (callee.kind(), children(callee).as_slice()) {
            ("navigation_expression", [owner, name]) => (Some(self.code(Some(*owner))), *name),
            _ => (None, callee),
        };
        let (name, at) = (self.0.text(named), named.start_byte());
        let mut arguments = self.arguments(child(node, "value_arguments"));
        let new = |class: &str, arguments| Code::New {
            class: Type::named(class),
            arguments,
            at,
        };
        let of_map = |entries| Code::call(Code::Name("Map".into()), "ofEntries", entries, at);

        let (receiver, lambda) = match (name, receiver, lambda) {
            ("let" | "use" | "also" | "apply" | "run", Some(owner), Some(lambda)) => {
                return scoped(name, owner, lambda);
            }
            ("with", None, Some(lambda)) => {
                return scoped("run", arguments.pop().unwrap_or(Code::Unknown), lambda);
            }
            ("buildMap", None, Some(lambda)) => return scoped("apply", of_map(Vec::new()), lambda),
            ("buildString", None, Some(lambda)) => {
                let filled = scoped("apply", new("StringBuilder", Vec::new()), lambda);
                return Code::call(filled, "toString", Vec::new(), at);
            }
            (_, receiver, lambda) => (receiver, lambda),
        };
        arguments.extend(lambda.map(|(parameters, body)| Code::Lambda(parameters, Box::new(body))));
        if let Some(target) = children(child(node, "type_arguments"))
            .pop()
            .filter(|_| name == "entity")
        {
            arguments.push(Code::ClassLiteral(self.type_in(target)));
        }
        match (name, receiver) {
            ("mapOf" | "mutableMapOf" | "hashMapOf" | "linkedMapOf" | "emptyMap", None) => {
                of_map(arguments)
            }
            ("listOf" | "mutableListOf" | "arrayOf" | "setOf", None) => Code::Array(arguments),
            (_, _) if name.starts_with(char::is_uppercase) => new(self.0.text(callee), arguments),
            ("format", Some(text)) if !matches!(&text, Code::Name(class) if class == "String") => {
                Code::call(text, "formatted", arguments, at)
            }
            (_, receiver) => Code::Call {
                receiver: receiver.map(Box::new),
                name: match name {
                    "trimIndent" | "trimMargin" | "readText" | "bufferedReader" | "reader"
                    | "orEmpty" => "toString",
                    "appendLine" => "append",
                    name => name,
                }
                .to_owned(),
                arguments,
                at,
            },
        }
    }
}

/// A scope function runs its lambda at once, on its receiver.
fn scoped(function: &str, owner: Code, (mut parameters, mut body): (Vec<String>, Code)) -> Code {
    let name = match function {
        "apply" | "run" => RECEIVER.to_owned(),
        _ => parameters.pop().unwrap_or_default(),
    };
    if name == RECEIVER {
        aim_at_receiver(&mut body);
    }
    let mut steps = vec![
        Code::Declare(name.clone(), Type::default(), Box::new(owner)),
        body,
    ];
    steps.extend(matches!(function, "also" | "apply").then_some(Code::Name(name)));
    Code::Block(steps)
}

/// A statement that begins with a bare call is a call on the receiver.
fn aim_at_receiver(code: &mut Code) {
    match code {
        Code::Call {
            receiver: Some(inner),
            ..
        } => aim_at_receiver(inner),
        Code::Call { receiver, .. } => *receiver = Some(Box::new(Code::Name(RECEIVER.to_owned()))),
        Code::Block(steps) | Code::Choice(_, steps) => steps.iter_mut().for_each(aim_at_receiver),
        _ => {}
    }
}
