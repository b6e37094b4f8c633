//! Reads whole YAML documents, within limits on depth and on what aliases may expand to.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle};

use super::{Field, MAX_DEPTH, Node, Value};
use crate::diff::Error;

/// How much the aliases of one document may copy, counting a node as `NODE_BYTES` and its text.
const MAX_ALIAS_BYTES: usize = 4 << 20;
const NODE_BYTES: usize = 64;

/// Every document in `text`. `line_of` turns a line of `text`, counted from 1, into a diff's line.
pub fn documents(text: &str, line_of: impl Fn(usize) -> u32) -> Result<Vec<Node>, Error> {
    let options = granit_parser::options! { emit_comments: false };
    let mut builder = Builder::default();
    for step in Parser::new_from_str_with_options(text, options) {
        let (event, span) = step.map_err(|error| match error.to_string() {
            cause if cause.contains("recursion limit") => Error::TooDeep,
            cause => Error::Yaml(cause),
        })?;
        builder.take(event, line_of(span.start.line()))?;
    }
    Ok(builder.documents)
}

#[derive(Default)]
struct Builder {
    documents: Vec<Node>,
    unfinished: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

struct Collection {
    line: u32,
    anchor: usize,
    is_map: bool,
    items: Vec<Node>,
    fields: Vec<Field>,
    key: Option<Node>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, line: u32) -> Result<(), Error> {
        match event {
            Event::Scalar(text, style, anchor, _) => {
                let is_null = style == ScalarStyle::Plain && matches!(&*text, "" | "~" | "null");
                let value = if is_null {
                    Value::Null
                } else {
                    Value::Text(text.into())
                };
                self.add(Node::new(line, value), anchor)
            }
            Event::SequenceStart(_, anchor, _) => self.begin(line, anchor, false),
            Event::MappingStart(_, anchor, _) => self.begin(line, anchor, true),
            Event::SequenceEnd | Event::MappingEnd => match self.unfinished.pop() {
                Some(done) if done.is_map => {
                    self.add(Node::new(done.line, merged(done.fields)), done.anchor)
                }
                Some(done) => self.add(Node::new(done.line, Value::List(done.items)), done.anchor),
                None => Ok(()),
            },
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.charge(&node)?;
                self.add(node, 0)
            }
            Event::DocumentEnd => {
                self.anchors.clear();
                self.copied = 0;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn begin(&mut self, line: u32, anchor: usize, is_map: bool) -> Result<(), Error> {
        if self.unfinished.len() >= MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        self.unfinished.push(Collection {
            line,
            anchor,
            is_map,
            items: Vec::new(),
            fields: Vec::new(),
            key: None,
        });
        Ok(())
    }

    fn charge(&mut self, copy: &Node) -> Result<(), Error> {
        copy.walk("", &mut |key, node| {
            self.copied += NODE_BYTES + key.len() + node.text().len()
        });
        if self.copied > MAX_ALIAS_BYTES {
            Err(Error::TooManyAliases)
        } else if self.unfinished.len() + depth(copy) > MAX_DEPTH {
            Err(Error::TooDeep)
        } else {
            Ok(())
        }
    }

    fn add(&mut self, mut node: Node, anchor: usize) -> Result<(), Error> {
        if anchor != 0 {
            self.charge(&node)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.unfinished.last_mut() {
            None => self.documents.push(node),
            Some(list) if !list.is_map => list.items.push(node),
            Some(map) => match map.key.take() {
                None => map.key = Some(node),
                Some(key) => {
                    node.line = key.line;
                    let name = if let Value::Text(name) = key.value {
                        name
                    } else {
                        "null".into()
                    };
                    map.fields.push((name, node));
                }
            },
        }
        Ok(())
    }
}

fn depth(node: &Node) -> usize {
    let children = node
        .items()
        .iter()
        .chain(node.fields().iter().map(|(_, child)| child));
    children.map(|child| 1 + depth(child)).max().unwrap_or(0)
}

/// Applies `<<` merge keys. A map's own keys win, and then the earlier of its sources.
fn merged(mut fields: Vec<Field>) -> Value {
    if let Some(index) = fields.iter().position(|(key, _)| &**key == "<<") {
        let (_, source) = fields.remove(index);
        let sources = source.items().iter().rev().chain([&source]);
        fields.splice(0..0, sources.flat_map(Node::fields).cloned());
    }
    Value::map(fields)
}
