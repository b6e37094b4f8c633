//! StringTemplate 4.3.4, as Spring AI 2.0 drives it.

mod delimiters;
mod expression;
mod lexer;
mod parser;
mod reads;
mod render;
mod syntax;
#[cfg(test)]
mod tests;
mod validation;

use std::collections::BTreeSet;

pub use delimiters::Delimiters;
pub use lexer::{is_escapable, is_name_char};
use parser::Parser;
pub use reads::Read;
use reads::Reads;
pub use render::Value;
pub use syntax::{Element, Expr, Name};

use super::Engine;

/// How deep conditions, loops and expressions may nest.
pub const MAX_DEPTH: usize = 100;

/// Why the engine refuses a template, and at which byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault}")]
pub struct SyntaxError {
    pub at: usize,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the template is blank")]
    Blank,
    #[error("the template holds nothing but comments")]
    OnlyComments,
    #[error("the engine cannot read this as part of an expression")]
    Unexpected,
    #[error("an expression is never closed")]
    Unclosed,
    #[error("this `if` has no `endif`")]
    NoEndIf,
    #[error("this branch belongs to no open `if`")]
    StrayBranch,
    #[error("`i` and `i0` count a loop's rounds, and cannot name its item")]
    CounterAsParameter,
    #[error("the template nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

/// Something that the engine drops or garbles without throwing, and at which byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    pub at: usize,
    pub harm: Harm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Harm {
    #[error("the engine logs an error for this character, and skips it")]
    SkippedCharacter,
    #[error("this comment is never closed, so the rest of the prompt is dropped")]
    UnclosedComment,
    #[error("the engine knows no such escape, and drops it")]
    UnknownEscape,
    #[error("a carriage return with no line feed swallows the character after it")]
    LoneCarriageReturn,
    #[error("U+FFFF ends the template, so the rest of the prompt is dropped")]
    EndMark,
    #[error("doubled braces are dropped, and what they hold is printed as text")]
    DoubledBraces,
    #[error("the engine has no such function, so this prints nothing")]
    UnknownCall,
    #[error("this option is unknown or lacks its value, and is ignored")]
    BadOption,
    #[error("this sub-template does not name one item for each list that it loops over")]
    LoopParameters,
    #[error("`i` and `i0` print nothing outside a loop, even when they are fed")]
    CounterOutsideLoop,
}

/// A template that compiles.
pub struct Template<'a> {
    text: &'a str,
    elements: Vec<Element<'a>>,
    tokens: Vec<lexer::Token>,
    pub reads: Vec<Read<'a>>,
    pub damage: Vec<Damage>,
}

impl<'a> Template<'a> {
    pub fn compile(text: &'a str, delimiters: Delimiters) -> Result<Self, SyntaxError> {
        if text.trim().is_empty() {
            return Err(SyntaxError {
                at: 0,
                fault: Fault::Blank,
            });
        }
        let mut parser = Parser::new(text, 0, delimiters);
        let elements = parser.whole_template()?;
        if elements.is_empty() {
            return Err(SyntaxError {
                at: 0,
                fault: Fault::OnlyComments,
            });
        }
        Ok(Self::assemble(text, elements, parser))
    }

    /// The tag that starts at byte `at`, compiled by itself, and the byte after it.
    pub fn compile_tag(
        text: &'a str,
        at: usize,
        delimiters: Delimiters,
    ) -> Result<(Self, usize), SyntaxError> {
        let mut parser = Parser::new(text, at, delimiters);
        let (element, end) = parser.lone_tag()?;
        Ok((
            Self::assemble(text, element.into_iter().collect(), parser),
            end,
        ))
    }

    fn assemble(text: &'a str, elements: Vec<Element<'a>>, parser: Parser<'a>) -> Self {
        let (tokens, mut damage) = parser.finish();
        let found = Reads::of(&elements);
        damage.extend(found.damage);
        Self {
            text,
            elements,
            tokens,
            reads: found.reads,
            damage,
        }
    }

    pub fn elements(&self) -> &[Element<'a>] {
        &self.elements
    }

    pub fn variables(&self) -> BTreeSet<&'a str> {
        self.reads.iter().map(|read| read.name.text).collect()
    }

    /// Every mention of a name that Spring AI's validation wants a value for.
    pub fn demanded(&self, builtins_too: bool) -> Vec<Name<'a>> {
        validation::demanded(self.text, &self.tokens, builtins_too)
    }

    pub fn engine(&self) -> Engine {
        let variables = self.variables();
        if self
            .demanded(false)
            .iter()
            .any(|name| !variables.contains(name.text))
        {
            Engine::Throws
        } else if self.damage.is_empty() {
            Engine::Clean
        } else {
            Engine::Damaged
        }
    }

    /// `None` when its loops would print far more than any prompt holds.
    pub fn render<'v>(&'v self, values: Vec<(&'v str, Value<'v>)>) -> Option<String> {
        render::render(&self.elements, values)
    }
}
