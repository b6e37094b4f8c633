//! The names that Spring AI demands a value for. It scans tokens, not the syntax tree, so they
//! differ from the variables that the template reads.

use super::lexer::{Kind, Token};
use super::syntax::{Function, Name};

/// `builtins_too` is the renderer's `validateStFunctions()`.
pub fn demanded<'a>(text: &'a str, tokens: &[Token], builtins_too: bool) -> Vec<Name<'a>> {
    let kind = |index: usize| tokens.get(index).map(|token| token.kind);
    let name = |index: usize| {
        let token = tokens.get(index).filter(|token| token.kind == Kind::Name)?;
        let text = text.get(token.span.clone())?;
        let exempt = !builtins_too && text.parse::<Function>().is_ok();
        (!exempt).then_some(Name {
            text,
            at: token.span.start,
        })
    };
    let mut names = Vec::new();
    let mut in_loop_head = false;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Open if kind(index + 2) == Some(Kind::Mark(':')) => {
                if let Some(list) = name(index + 1) {
                    names.push(list);
                    in_loop_head = true;
                }
            }
            Kind::Close => in_loop_head = false,
            Kind::Name if !in_loop_head => {
                let called = kind(index + 1) == Some(Kind::Mark('('));
                let property = index.checked_sub(1).and_then(kind) == Some(Kind::Mark('.'));
                names.extend(name(index).filter(|_| !called && !property));
            }
            _ => {}
        }
    }
    names
}
