//! The value of a string literal or a text block, and where each part of it is written.

use crate::lint::java::Site;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Literal {
    pub text: String,
    /// Where each run of `text` is written, in order.
    pub anchors: Vec<(usize, Site)>,
}

impl Literal {
    /// `written` has its quotes, and starts at `site`.
    pub fn new(written: &str, site: Site) -> Self {
        let mut literal = Self::default();
        let shifted = |by: usize| Site {
            at: site.at + by,
            ..site
        };
        match written
            .strip_prefix("\"\"\"")
            .and_then(|rest| rest.strip_suffix("\"\"\""))
        {
            Some(block) => literal.push_block(block, shifted(3)),
            None => {
                let inside = written.get(1..written.len().saturating_sub(1));
                literal.push_line(inside.unwrap_or_default(), shifted(1));
            }
        }
        literal
    }

    /// Text that is written at `site` with nothing around it.
    pub fn unquoted(written: &str, site: Site, has_escapes: bool) -> Self {
        let mut literal = Self::default();
        match has_escapes {
            true => drop(literal.push_line(written, site)),
            false => (literal.text, literal.anchors) = (written.to_owned(), vec![(0, site)]),
        }
        literal
    }

    fn push_block(&mut self, block: &str, site: Site) {
        let Some((opening, body)) = block.split_once('\n') else {
            return;
        };
        let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let closing = body.rsplit('\n').next().unwrap_or_default();
        let filled = body.lines().filter(|line| !line.trim().is_empty());
        let indent = filled.chain([closing]).map(indent_of).min().unwrap_or(0);
        let mut at = site.at + opening.len() + 1;
        for line in body.split_inclusive('\n') {
            let content = line.get(indent..).unwrap_or_default().trim_end();
            let continues = self.push_line(
                content,
                Site {
                    at: at + indent.min(line.len() - 1),
                    ..site
                },
            );
            if line.ends_with('\n') && !continues {
                self.text.push('\n');
            }
            at += line.len();
        }
    }

    /// Returns whether the line ends in a backslash, which joins it to the next.
    fn push_line(&mut self, line: &str, site: Site) -> bool {
        let mut rest = line;
        loop {
            self.anchors.push((
                self.text.len(),
                Site {
                    at: site.at + line.len() - rest.len(),
                    ..site
                },
            ));
            let Some((plain, escape)) = rest.split_once('\\') else {
                self.text.push_str(rest);
                return false;
            };
            self.text.push_str(plain);
            let Some((c, after)) = unescape(escape) else {
                return true;
            };
            self.text.push(c);
            rest = after;
        }
    }
}

/// The character that an escape stands for, given what follows its backslash, and the text after it.
fn unescape(escape: &str) -> Option<(char, &str)> {
    let mut chars = escape.chars();
    let c = match chars.next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        's' | 'b' | 'f' => ' ',
        'u' => {
            let (digits, after) = chars.as_str().split_at_checked(4)?;
            let code = u32::from_str_radix(digits, 16)
                .ok()
                .and_then(char::from_u32);
            return Some((code.unwrap_or(char::REPLACEMENT_CHARACTER), after));
        }
        other => other,
    };
    Some((c, chars.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_indentation_are_resolved_as_java_does() {
        for (written, value) in [
            (r#""a\n\\{b\u00e9\"""#, "a\n\\{bé\""),
            (
                "\"\"\"\n    one  \n      two\n\n    \"\"\"",
                "one\n  two\n\n",
            ),
            ("\"\"\"\r\n    one \\\r\n    two\"\"\"", "one two"),
            ("\"\"\"\n    one\n  \"\"\"", "  one\n"),
        ] {
            assert_eq!(Literal::new(written, Site { file: 0, at: 0 }).text, value);
        }
    }
}
