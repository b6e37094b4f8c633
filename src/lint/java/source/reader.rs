//! Parses a file with tree-sitter, and holds what reading Java and Kotlin have in common.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::{Code, Literal, Unit, kotlin};
use crate::lint::java::Site;
use crate::lint::project::{File, FileId};

/// Deeper code is left untraced, which keeps every walk of it within the stack.
const MAX_NESTING: usize = 200;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// `None` when the file cannot be read, has a syntax error, or nests too deep.
pub fn parse(id: FileId, file: &File) -> Option<Unit> {
    let (text, is_kotlin) = (file.text().ok()?, file.name().ends_with(".kt"));
    let grammar = match is_kotlin {
        true => tree_sitter_kotlin_ng::LANGUAGE,
        false => tree_sitter_java::LANGUAGE,
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(&grammar.into()).ok()?;
        parser.parse(text, None)
    })?;
    let root = Some(tree.root_node()).filter(|root| !root.has_error())?;
    let reader = Reader {
        file: id,
        text,
        depth: Cell::new(0),
        too_deep: Cell::new(false),
    };
    let unit = match is_kotlin {
        true => kotlin::unit(&reader, root),
        false => reader.unit(root),
    };
    (!reader.too_deep.get()).then_some(unit)
}

pub(super) fn children<'t>(node: impl Into<Option<Node<'t>>>) -> Vec<Node<'t>> {
    let Some(node) = node.into() else {
        return Vec::new();
    };
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra())
        .collect()
}

pub(super) fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    children(node)
        .into_iter()
        .find(|child| child.kind() == kind)
}

pub(super) struct Reader<'t> {
    pub file: FileId,
    text: &'t str,
    depth: Cell<usize>,
    too_deep: Cell<bool>,
}

impl<'t> Reader<'t> {
    pub fn slice(&self, range: Range<usize>) -> &'t str {
        self.text.get(range).unwrap_or_default()
    }

    pub fn text(&self, node: impl Into<Option<Node<'t>>>) -> &'t str {
        node.into().map_or("", |node| self.slice(node.byte_range()))
    }

    pub fn name(&self, node: Node<'t>) -> String {
        self.text(node.child_by_field_name("name")).to_owned()
    }

    pub fn operator(&self, node: Node<'t>) -> &'t str {
        self.text(node.child_by_field_name("operator"))
    }

    pub fn nested<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= MAX_NESTING {
            self.too_deep.set(true);
            return None;
        }
        self.depth.update(|depth| depth + 1);
        let result = read();
        self.depth.update(|depth| depth - 1);
        Some(result)
    }

    pub fn literal(&self, node: Node<'t>) -> Literal {
        let (file, at) = (self.file, node.start_byte());
        Literal::new(self.text(node), Site { file, at })
    }

    pub fn character(&self, node: Node<'t>) -> Code {
        let first = self.literal(node).text.chars().next();
        first.map_or(Code::Unknown, Code::Char)
    }

    /// Whether the last case of a `switch` or a `when` throws, which makes the others an allow-list.
    pub fn rejects_others(&self, cases: Node<'t>) -> bool {
        self.text(children(cases).pop()).contains("throw ")
    }

    /// A long prompt is hundreds of `+`, which the tree nests to the left.
    pub fn concatenation(
        &self,
        mut node: Node<'t>,
        read: impl Fn(Option<Node<'t>>) -> Code,
    ) -> Code {
        let operand =
            |node: Option<Node<'t>>| (node.map_or(0, |node| node.start_byte()), read(node));
        let mut operands = Vec::new();
        loop {
            operands.push(operand(node.child_by_field_name("right")));
            match node.child_by_field_name("left") {
                Some(left) if left.kind() == "binary_expression" && self.operator(left) == "+" => {
                    node = left
                }
                left => {
                    operands.push(operand(left));
                    operands.reverse();
                    return Code::Concat(operands);
                }
            }
        }
    }
}
