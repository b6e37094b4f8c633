//! The grammar of what stands between the delimiters.

use super::lexer::{self, Kind, Kind::Mark};
use super::parser::{Parsed, Parser};
use super::syntax::{Expr, Function, Subtemplate, is_counter};
use super::{Fault, SyntaxError};

impl<'a> Parser<'a> {
    /// `a`, `a:t`, `a:t,u:v`, or `a,b:t`.
    pub(super) fn expression(&mut self) -> Parsed<Expr<'a>> {
        self.nested(|parser| {
            let mut lists = parser.separated(Mark(','), Self::member)?;
            let zipped = lists.len() > 1;
            if zipped && parser.peek(0) != Mark(':') {
                return Err(parser.unexpected());
            }
            while parser.eat(Mark(':')) {
                parser.deepen()?;
                let templates = if zipped {
                    vec![parser.applied_template()?]
                } else {
                    parser.separated(Mark(','), Self::applied_template)?
                };
                lists = vec![Expr::Loop { lists, templates }];
            }
            Ok(lists.pop().unwrap_or(Expr::Null))
        })
    }

    /// An expression in a place where a comma ends it.
    pub(super) fn operand(&mut self) -> Parsed<Expr<'a>> {
        self.nested(|parser| {
            let value = parser.member()?;
            if !parser.eat(Mark(':')) {
                return Ok(value);
            }
            Ok(Expr::Loop {
                lists: vec![value],
                templates: vec![parser.applied_template()?],
            })
        })
    }

    pub(super) fn condition(&mut self) -> Parsed<Expr<'a>> {
        let all = |parser: &mut Self| parser.separated(Kind::And, Self::negation).map(Expr::All);
        self.nested(|parser| parser.separated(Kind::Or, all).map(Expr::Any))
    }

    fn negation(&mut self) -> Parsed<Expr<'a>> {
        self.nested(|parser| {
            if parser.eat(Mark('!')) {
                Ok(Expr::Not(Box::new(parser.negation()?)))
            } else {
                parser.member()
            }
        })
    }

    fn applied_template(&mut self) -> Parsed<Expr<'a>> {
        match self.peek(0) {
            Mark('{') => self.subtemplate(),
            Mark('(') => {
                let at = self.position();
                let name = self.parenthesised()?;
                self.indirect_include(at, name)
            }
            _ => self.include(),
        }
    }

    fn member(&mut self) -> Parsed<Expr<'a>> {
        let mut owner = self.call_or_primary()?;
        while self.eat(Mark('.')) {
            self.deepen()?;
            let key = match self.peek(0) {
                Mark('(') => self.parenthesised()?,
                _ => Expr::Quoted(self.name()?.text.to_owned()),
            };
            owner = Expr::Property(Box::new(owner), Box::new(key));
        }
        Ok(owner)
    }

    fn call_or_primary(&mut self) -> Parsed<Expr<'a>> {
        let at = self.position();
        match self.peek(0) {
            Kind::Name => match (self.peek(1), self.written().parse()) {
                (Mark('('), Ok(function)) => self.function(function),
                (Mark('(' | '/'), _) => self.include(),
                _ => self.name().map(Expr::Variable),
            },
            Mark('/') => self.include(),
            Kind::Super => {
                self.take();
                self.expect(Mark('.'))?;
                self.include()
            }
            Mark('@') => self.region(),
            Kind::Quoted => Ok(Expr::Quoted(lexer::unquote(self.take()))),
            Kind::Boolean(value) => {
                self.take();
                Ok(Expr::Boolean(value))
            }
            Mark('{') => self.subtemplate(),
            Mark('[') => self.list(),
            Mark('(') if self.in_condition => {
                self.take();
                let condition = self.condition()?;
                self.expect(Mark(')')).map(|()| condition)
            }
            Mark('(') => {
                let inner = self.parenthesised()?;
                match self.peek(0) {
                    Mark('(') => self.indirect_include(at, inner),
                    _ => Ok(Expr::Printed(Box::new(inner))),
                }
            }
            _ => Err(self.unexpected()),
        }
    }

    fn parenthesised(&mut self) -> Parsed<Expr<'a>> {
        self.expect(Mark('('))?;
        let inner = self.expression()?;
        self.expect(Mark(')')).map(|()| inner)
    }

    fn function(&mut self, function: Function) -> Parsed<Expr<'a>> {
        self.take();
        let argument = if self.peek(1) == Mark(')') {
            self.take();
            self.take();
            Expr::Null
        } else {
            self.parenthesised()?
        };
        Ok(Expr::Function(function, Box::new(argument)))
    }

    fn include(&mut self) -> Parsed<Expr<'a>> {
        let at = self.position();
        self.eat(Mark('/'));
        self.separated(Mark('/'), Self::name)?;
        self.expect(Mark('('))?;
        let operands = if self.peek(0) == Kind::Ellipsis
            || self.peek(0) == Kind::Name && self.peek(1) == Mark('=')
        {
            self.named_arguments()?
        } else {
            self.arguments()?
        };
        self.expect(Mark(')'))
            .map(|()| Expr::Include { at, operands })
    }

    fn indirect_include(&mut self, at: usize, name: Expr<'a>) -> Parsed<Expr<'a>> {
        self.expect(Mark('('))?;
        let mut operands = self.arguments()?;
        operands.push(name);
        self.expect(Mark(')'))
            .map(|()| Expr::Include { at, operands })
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr<'a>>> {
        match self.peek(0) {
            Mark(')') => Ok(Vec::new()),
            _ => self.separated(Mark(','), Self::operand),
        }
    }

    fn named_arguments(&mut self) -> Parsed<Vec<Expr<'a>>> {
        let mut values = Vec::new();
        while !self.eat(Kind::Ellipsis) {
            self.name()?;
            self.expect(Mark('='))?;
            values.push(self.operand()?);
            if !self.eat(Mark(',')) {
                break;
            }
        }
        Ok(values)
    }

    /// `@name()` or `@super.name()`.
    fn region(&mut self) -> Parsed<Expr<'a>> {
        let at = self.position();
        self.take();
        if self.eat(Kind::Super) {
            self.expect(Mark('.'))?;
        }
        self.name()?;
        self.expect(Mark('('))?;
        self.expect(Mark(')')).map(|()| Expr::Include {
            at,
            operands: Vec::new(),
        })
    }

    fn list(&mut self) -> Parsed<Expr<'a>> {
        self.take();
        if self.eat(Mark(']')) {
            return Ok(Expr::List(Vec::new()));
        }
        let items = self.separated(Mark(','), |parser| match parser.peek(0) {
            Mark(',' | ']') => Ok(Expr::Null),
            _ => parser.operand(),
        })?;
        self.expect(Mark(']')).map(|()| Expr::List(items))
    }

    fn subtemplate(&mut self) -> Parsed<Expr<'a>> {
        let at = self.position();
        self.take();
        let mut parameters = Vec::new();
        if self.peek(0) == Kind::Name {
            let names = self.separated(Mark(','), Self::name)?;
            if let Some(counter) = names.iter().find(|name| is_counter(name.text)) {
                return Err(SyntaxError {
                    at: counter.at,
                    fault: Fault::CounterAsParameter,
                });
            }
            parameters = names.iter().map(|name| name.text).collect();
            self.expect(Mark('|'))?;
        }
        let body = self.elements()?;
        self.eat(Kind::Indent);
        self.expect(Mark('}'))?;
        Ok(Expr::Subtemplate(Subtemplate {
            at,
            parameters,
            body,
        }))
    }
}
