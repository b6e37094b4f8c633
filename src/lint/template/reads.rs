//! Which variables a template reads from outside, and what it loses whatever their values.

use super::syntax::{Element, Expr, Name, Setting, Subtemplate, is_counter};
use super::{Damage, Harm};

/// One mention of a variable that comes from outside.
#[derive(Clone, Copy, Debug)]
pub struct Read<'a> {
    pub name: Name<'a>,
    /// A property of it is read: `{user.name}`.
    pub dotted: bool,
}

#[derive(Default)]
pub struct Reads<'a> {
    pub reads: Vec<Read<'a>>,
    pub damage: Vec<Damage>,
    locals: Vec<&'a str>,
}

impl<'a> Reads<'a> {
    pub fn of(elements: &[Element<'a>]) -> Self {
        let mut found = Self::default();
        found.elements(elements);
        found
    }

    fn harm(&mut self, harm: Harm, at: usize) {
        self.damage.push(Damage { harm, at });
    }

    fn elements(&mut self, elements: &[Element<'a>]) {
        elements.iter().for_each(|element| self.element(element));
    }

    fn element(&mut self, element: &Element<'a>) {
        match element {
            Element::Text(_) | Element::Newline => {}
            Element::Indented(_, inner) => self.element(inner),
            Element::Print(value, settings) => {
                if let Expr::Subtemplate(bare) = value {
                    self.harm(Harm::DoubledBraces, bare.at);
                }
                self.expr(value);
                settings.iter().for_each(|setting| self.setting(setting));
            }
            Element::If(branches, otherwise) => {
                for (condition, body) in branches {
                    self.expr(condition);
                    self.elements(body);
                }
                self.elements(otherwise.as_deref().unwrap_or_default());
            }
        }
    }

    fn setting(&mut self, setting: &Setting<'a>) {
        let valid = match setting.name.text {
            "anchor" | "wrap" => true,
            "separator" | "null" | "format" => setting.value.is_some(),
            _ => false,
        };
        if !valid {
            self.harm(Harm::BadOption, setting.name.at);
        }
        setting.value.iter().for_each(|value| self.expr(value));
    }

    fn variable(&mut self, name: Name<'a>, dotted: bool) {
        if self.locals.contains(&name.text) {
            return;
        }
        if is_counter(name.text) {
            self.harm(Harm::CounterOutsideLoop, name.at);
        }
        self.reads.push(Read { name, dotted });
    }

    fn exprs(&mut self, exprs: &[Expr<'a>]) {
        exprs.iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &Expr<'a>) {
        match expr {
            Expr::Null | Expr::Boolean(_) | Expr::Quoted(_) => {}
            Expr::Variable(name) => self.variable(*name, false),
            Expr::Property(owner, key) => {
                match owner.as_ref() {
                    Expr::Variable(name) => self.variable(*name, true),
                    owner => self.expr(owner),
                }
                self.expr(key);
            }
            Expr::List(items) | Expr::All(items) | Expr::Any(items) => self.exprs(items),
            Expr::Printed(inner) | Expr::Function(_, inner) | Expr::Not(inner) => self.expr(inner),
            Expr::Subtemplate(subtemplate) => self.subtemplate(subtemplate, 0),
            Expr::Include { at, operands } => {
                self.harm(Harm::UnknownCall, *at);
                self.exprs(operands);
            }
            Expr::Loop { lists, templates } => {
                self.exprs(lists);
                for template in templates {
                    match template {
                        Expr::Subtemplate(subtemplate) => {
                            self.subtemplate(subtemplate, lists.len())
                        }
                        include => self.expr(include),
                    }
                }
            }
        }
    }

    fn subtemplate(&mut self, subtemplate: &Subtemplate<'a>, lists: usize) {
        if subtemplate.parameters.len() != lists {
            self.harm(Harm::LoopParameters, subtemplate.at);
        }
        let outer = self.locals.len();
        self.locals
            .extend(subtemplate.parameters.iter().chain(&["i", "i0"]));
        self.elements(&subtemplate.body);
        self.locals.truncate(outer);
    }
}
