//! Reads a run of YAML lines that may begin and end anywhere, which no YAML parser accepts.
//! It goes by indentation alone and never fails on syntax.

use super::{MAX_DEPTH, Node, Value, yaml};
use crate::diff::{Error, format::Line};

/// Siblings whose parent lies before the first line.
#[derive(Debug)]
pub struct Orphans {
    /// Of their keys or dashes.
    pub column: usize,
    pub node: Node,
}

/// With `cut`, a gap follows the last line.
pub fn outline<'a>(
    lines: impl Iterator<Item = &'a Line<'a>>,
    cut: bool,
) -> Result<Vec<Orphans>, Error> {
    let rows = lines.filter_map(|line| {
        let text = line.text.trim_start_matches(' ');
        let row = Row {
            line: line.number,
            column: line.text.len() - text.len(),
            text: text.trim_end(),
        };
        (!row.text.is_empty() && line.text.trim_end() != "---").then_some(row)
    });
    let mut reader = Reader {
        rows: rows.collect(),
        next: 0,
        cut,
    };
    let mut groups = Vec::new();
    while let Some(row) = reader.peek() {
        groups.push(Orphans {
            column: row.column,
            node: reader.block(row, 0)?,
        });
    }
    Ok(groups)
}

#[derive(Clone, Copy)]
struct Row<'a> {
    line: u32,
    column: usize,
    text: &'a str,
}

impl Row<'_> {
    fn is_item(&self) -> bool {
        self.text == "-" || self.text.starts_with("- ")
    }
}

struct Reader<'a> {
    rows: Vec<Row<'a>>,
    next: usize,
    cut: bool,
}

impl<'a> Reader<'a> {
    fn peek(&mut self) -> Option<Row<'a>> {
        while self.rows.get(self.next)?.text.starts_with('#') {
            self.next += 1;
        }
        self.rows.get(self.next).copied()
    }

    fn finish(&mut self, line: u32, value: Value) -> Node {
        let open = self.cut && self.peek().is_none();
        Node { line, open, value }
    }

    /// Reads the list, map or text that begins with `first`, the next row.
    fn block(&mut self, first: Row<'a>, depth: usize) -> Result<Node, Error> {
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        let (mut items, mut fields) = (Vec::new(), Vec::new());
        while let Some(row) = self.peek().filter(|row| row.column == first.column) {
            if row.is_item() && first.is_item() {
                items.push(self.item(row, depth)?);
            } else if let Some((key, rest)) = split_key(row.text).filter(|_| !first.is_item()) {
                self.next += 1;
                fields.push((key.into(), self.value(row, rest, depth)?));
            } else {
                break;
            }
        }
        match (items.is_empty(), fields.is_empty()) {
            (false, _) => Ok(self.finish(first.line, Value::List(items))),
            (_, false) => Ok(self.finish(first.line, Value::map(fields))),
            _ => {
                self.next += 1;
                self.scalar(first, first.text)
            }
        }
    }

    fn item(&mut self, dash: Row<'a>, depth: usize) -> Result<Node, Error> {
        let text = dash.text[1..].trim_start();
        let inner = Row {
            text,
            column: dash.column + dash.text.len() - text.len(),
            ..dash
        };
        if inner.is_item() || split_key(text).is_some() {
            self.rows[self.next] = inner;
            self.block(inner, depth + 1)
        } else {
            self.next += 1;
            self.value(dash, text, depth)
        }
    }

    /// What follows the key or dash of `owner`: `rest` on its own line, and the rows under it.
    fn value(&mut self, owner: Row<'a>, rest: &'a str, depth: usize) -> Result<Node, Error> {
        let is_anchor = rest.starts_with('&') && !rest.contains(' ');
        if !(rest.is_empty() || rest.starts_with('#') || is_anchor) {
            return self.scalar(owner, rest);
        }
        let level_list =
            |row: &Row| row.column == owner.column && row.is_item() && !owner.is_item();
        match self
            .peek()
            .filter(|row| row.column > owner.column || level_list(row))
        {
            Some(row) => Ok(Node {
                line: owner.line,
                ..self.block(row, depth + 1)?
            }),
            None => Ok(self.finish(owner.line, Value::Null)),
        }
    }

    fn scalar(&mut self, owner: Row<'a>, head: &str) -> Result<Node, Error> {
        let under = self.rows[self.next..]
            .iter()
            .take_while(|row| row.column > owner.column);
        let mut lines: Vec<&str> = under.map(|row| row.text).collect();
        self.next += lines.len();
        let text = |text: &str| Node::new(owner.line, Value::Text(text.into()));
        if head.starts_with(['|', '>']) {
            return Ok(Node {
                open: self.cut && self.next == self.rows.len(),
                ..text(&lines.join("\n"))
            });
        }
        lines.retain(|line| !line.starts_with('#'));
        lines.insert(0, head);
        if head.starts_with(['"', '\'', '[', '{', '&', '!']) {
            match yaml::documents(&lines.join("\n"), |_| owner.line) {
                Ok(mut parsed) if parsed.len() == 1 => return Ok(parsed.remove(0)),
                Ok(_) | Err(Error::Yaml(_)) => {}
                Err(limit) => return Err(limit),
            }
        }
        lines[0] = head.split(" #").next().unwrap_or(head).trim_end();
        Ok(match lines[..] {
            ["null" | "~"] => Node::new(owner.line, Value::Null),
            _ => text(&lines.join(" ")),
        })
    }
}

/// The key of a `key: value` line, unquoted, and what follows the colon.
pub fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = match text.chars().next()? {
        quote @ ('"' | '\'') => {
            let (key, rest) = text[1..].split_once(quote)?;
            (key, rest.trim_start().strip_prefix(':')?)
        }
        '{' | '[' | '|' | '>' | '#' => return None,
        _ => {
            let end = text
                .find(": ")
                .or_else(|| text.strip_suffix(':').map(str::len))?;
            let key = text[..end].trim_end();
            (key, text.get(end + 1..).filter(|_| !key.contains(' '))?)
        }
    };
    Some((key, rest.trim()))
}
