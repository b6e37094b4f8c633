//! Writes a tree as YAML in one fixed style, so that a line diff of two trees shows only meaning.

use super::{INDEX, Node, Value};

pub fn emit(node: &Node) -> String {
    let mut out = String::new();
    if node.is_set() {
        block(node, 0, false, &mut out);
    }
    out
}

/// With `begun`, the first line already holds its indentation and a dash.
fn block(node: &Node, column: usize, mut begun: bool, out: &mut String) {
    let mut indent = |out: &mut String| {
        if !std::mem::take(&mut begun) {
            out.extend(std::iter::repeat_n(' ', column));
        }
    };
    for item in node.items() {
        indent(out);
        out.push_str("- ");
        match inline(item, column + 2) {
            Some(text) => out.extend([&text, "\n"]),
            None => block(item, column + 2, true, out),
        }
    }
    let mut fields: Vec<_> = node.fields().iter().collect();
    fields.sort_by_key(|(key, _)| !matches!(&**key, INDEX | "name"));
    for (key, child) in fields {
        indent(out);
        out.push_str(&scalar(key));
        match inline(child, column + 2) {
            Some(text) => out.extend([": ", &text, "\n"]),
            None => {
                out.push_str(":\n");
                block(
                    child,
                    if child.items().is_empty() {
                        column + 2
                    } else {
                        column
                    },
                    false,
                    out,
                );
            }
        }
    }
}

fn inline(node: &Node, column: usize) -> Option<String> {
    Some(match &node.value {
        Value::Null => "null".into(),
        Value::List(items) if items.is_empty() => "[]".into(),
        Value::Map(fields) if fields.is_empty() => "{}".into(),
        Value::List(_) | Value::Map(_) => return None,
        Value::Text(text) if fits_a_literal_block(text) => {
            let head = if text.ends_with('\n') { "|" } else { "|-" };
            let indent = format!("\n{:column$}", "");
            std::iter::once(head)
                .chain(text.lines())
                .collect::<Vec<_>>()
                .join(&indent)
        }
        Value::Text(text) => scalar(text),
    })
}

fn fits_a_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text
            .chars()
            .any(|c| c.is_control() && !matches!(c, '\n' | '\t'))
}

fn scalar(text: &str) -> String {
    let starts_plainly = text
        .starts_with(|c: char| c.is_ascii_alphanumeric() || "/._($".contains(c))
        || text.starts_with("--") && !text.starts_with("---");
    let plain = starts_plainly
        && text != "null"
        && !text.starts_with("...")
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.chars().any(char::is_control);
    if plain {
        text.into()
    } else {
        serde_json::Value::from(text).to_string()
    }
}
