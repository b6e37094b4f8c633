//! Builds the syntax tree: text, conditions and tags. `expression` has the inside of a tag.

use std::borrow::Cow;

use super::lexer::{self, Kind, Lexer, Token};
use super::syntax::{Element, Expr, Name, Setting};
use super::{Damage, Delimiters, Fault, MAX_DEPTH, SyntaxError};

pub type Parsed<T> = Result<T, SyntaxError>;

pub struct Parser<'a> {
    text: &'a str,
    delimiters: Delimiters,
    lexer: Lexer<'a>,
    /// Every token read so far. They are read on demand, so a broken tag costs only its own length.
    tokens: Vec<Token>,
    next: usize,
    depth: usize,
    /// Inside a condition, parentheses group instead of printing.
    pub(super) in_condition: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, at: usize, delimiters: Delimiters) -> Self {
        Self {
            text,
            delimiters,
            lexer: Lexer::new(text, at, delimiters),
            tokens: Vec::new(),
            next: 0,
            depth: 0,
            in_condition: false,
        }
    }

    pub fn finish(self) -> (Vec<Token>, Vec<Damage>) {
        (self.tokens, self.lexer.damage)
    }

    pub fn whole_template(&mut self) -> Parsed<Vec<Element<'a>>> {
        let elements = self.elements()?;
        if self.peek(0) == Kind::End {
            return Ok(elements);
        }
        self.eat(Kind::Indent);
        Err(self.error(Fault::StrayBranch))
    }

    /// One tag by itself, with the byte after it. A branch is read without its body.
    pub fn lone_tag(&mut self) -> Parsed<(Option<Element<'a>>, usize)> {
        let element = match self.peek(1) {
            Kind::If | Kind::ElseIf => {
                Some(Element::If(vec![(self.branch_head()?, Vec::new())], None))
            }
            kind @ (Kind::Else | Kind::EndIf) => self.bare_tag(kind).map(|()| None)?,
            _ => Some(self.print()?),
        };
        Ok((element, self.previous_end()))
    }

    fn token(&mut self, ahead: usize) -> &Token {
        while self.tokens.len() <= self.next + ahead {
            self.tokens.push(self.lexer.next_token());
        }
        &self.tokens[self.next + ahead]
    }

    fn previous_end(&self) -> usize {
        let previous = self.tokens.get(self.next.saturating_sub(1));
        previous.map_or(0, |token| token.span.end)
    }

    pub(super) fn peek(&mut self, ahead: usize) -> Kind {
        self.token(ahead).kind
    }

    pub(super) fn position(&mut self) -> usize {
        self.token(0).span.start
    }

    pub(super) fn written(&mut self) -> &'a str {
        let span = self.token(0).span.clone();
        self.text.get(span).unwrap_or_default()
    }

    pub(super) fn take(&mut self) -> &'a str {
        let written = self.written();
        self.next += 1;
        written
    }

    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek(0) == kind;
        self.next += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, kind: Kind) -> Parsed<()> {
        if self.eat(kind) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    pub(super) fn name(&mut self) -> Parsed<Name<'a>> {
        let name = Name {
            at: self.position(),
            text: self.written(),
        };
        self.expect(Kind::Name).map(|()| name)
    }

    pub(super) fn error(&mut self, fault: Fault) -> SyntaxError {
        SyntaxError {
            at: self.position(),
            fault,
        }
    }

    pub(super) fn unexpected(&mut self) -> SyntaxError {
        let fault = match self.peek(0) {
            Kind::End => Fault::Unclosed,
            _ => Fault::Unexpected,
        };
        self.error(fault)
    }

    /// Runs `parse` one level down. Levels that it adds with `deepen` end with it.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    pub(super) fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            Err(self.error(Fault::TooDeep))
        } else {
            Ok(())
        }
    }

    /// Elements up to the end of the text, of a sub-template or of a branch.
    pub(super) fn elements(&mut self) -> Parsed<Vec<Element<'a>>> {
        let mut elements = Vec::new();
        loop {
            let indented = usize::from(self.peek(0) == Kind::Indent);
            let start = self.position();
            match self.peek(indented) {
                Kind::End | Kind::Mark('}') => return Ok(elements),
                Kind::Comment
                    if self.peek(indented + 1) == Kind::Newline
                        && lexer::starts_line(self.text, start) =>
                {
                    self.next += indented + 2;
                }
                Kind::Open
                    if matches!(
                        self.peek(indented + 1),
                        Kind::ElseIf | Kind::Else | Kind::EndIf
                    ) =>
                {
                    return Ok(elements);
                }
                Kind::Open if self.peek(indented + 1) == Kind::If => {
                    elements.push(self.nested(Self::conditional)?)
                }
                _ => elements.extend(self.single()?),
            }
        }
    }

    fn indent(&mut self) -> Option<&'a str> {
        (self.peek(0) == Kind::Indent).then(|| self.take())
    }

    fn single(&mut self) -> Parsed<Option<Element<'a>>> {
        let indent = self.indent();
        let element = match self.peek(0) {
            Kind::Open => self.print()?,
            Kind::Text => Element::Text(lexer::unescape_text(self.take(), self.delimiters)),
            Kind::Character(c) => {
                self.take();
                Element::Text(Cow::Owned(c.to_string()))
            }
            Kind::Newline => {
                self.take();
                Element::Newline
            }
            Kind::Comment => {
                self.take();
                return Ok(indent.map(|_| Element::Text(Cow::Borrowed(""))));
            }
            _ => return Err(self.unexpected()),
        };
        Ok(Some(indented(indent, element)))
    }

    fn print(&mut self) -> Parsed<Element<'a>> {
        self.expect(Kind::Open)?;
        let value = self.expression()?;
        let mut settings = Vec::new();
        if self.eat(Kind::Mark(';')) {
            settings = self.separated(Kind::Mark(','), Self::setting)?;
        }
        self.expect(Kind::Close)?;
        Ok(Element::Print(value, settings))
    }

    fn setting(&mut self) -> Parsed<Setting<'a>> {
        let name = self.name()?;
        let value = self
            .eat(Kind::Mark('='))
            .then(|| self.operand())
            .transpose()?;
        Ok(Setting { name, value })
    }

    pub(super) fn separated<T>(
        &mut self,
        by: Kind,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn conditional(&mut self) -> Parsed<Element<'a>> {
        let indent = self.indent();
        let start = self.position();
        let condition = self.branch_head()?;
        let indent = indent.filter(|_| self.peek(0) != Kind::Newline);
        let mut branches = vec![(condition, self.elements()?)];
        while self.branch_follows(Kind::ElseIf) {
            branches.push((self.branch_head()?, self.elements()?));
        }
        let mut otherwise = None;
        if self.branch_follows(Kind::Else) {
            self.bare_tag(Kind::Else)?;
            otherwise = Some(self.elements()?);
        }
        if !self.branch_follows(Kind::EndIf) {
            return Err(match self.peek(0) {
                Kind::Open => self.error(Fault::StrayBranch),
                _ => SyntaxError {
                    at: start,
                    fault: Fault::NoEndIf,
                },
            });
        }
        self.bare_tag(Kind::EndIf)?;
        let written = self
            .text
            .get(start..self.previous_end())
            .unwrap_or_default();
        if written.contains('\n') {
            self.eat(Kind::Newline);
        }
        Ok(indented(indent, Element::If(branches, otherwise)))
    }

    fn branch_follows(&mut self, keyword: Kind) -> bool {
        self.eat(Kind::Indent);
        self.peek(0) == Kind::Open && self.peek(1) == keyword
    }

    fn branch_head(&mut self) -> Parsed<Expr<'a>> {
        self.expect(Kind::Open)?;
        self.take();
        self.expect(Kind::Mark('('))?;
        let outer = std::mem::replace(&mut self.in_condition, true);
        let condition = self.condition()?;
        self.in_condition = outer;
        self.expect(Kind::Mark(')'))?;
        self.expect(Kind::Close)?;
        Ok(condition)
    }

    fn bare_tag(&mut self, keyword: Kind) -> Parsed<()> {
        [Kind::Open, keyword, Kind::Close]
            .into_iter()
            .try_for_each(|kind| self.expect(kind))
    }
}

fn indented<'a>(indent: Option<&'a str>, element: Element<'a>) -> Element<'a> {
    match indent {
        Some(indent) => Element::Indented(indent, Box::new(element)),
        None => element,
    }
}
