//! Statements and expressions.

use std::rc::Rc;

use super::text::{Part, Text};
use super::value::{Closure, Value};
use super::{Call, Frame, Local, MAX_DEPTH, Machine};
use crate::lint::java::source::{COMPACT_CONSTRUCTOR, Code};

impl<'p> Machine<'p> {
    pub(super) fn evaluate(&mut self, code: &'p Code, frame: &mut Frame<'p>) -> Value<'p> {
        self.fuel = self.fuel.saturating_sub(1);
        self.depth += 1;
        let value = self.step(code, frame);
        self.depth -= 1;
        value
    }

    /// Whether there is room to enter another body.
    pub(super) fn may_descend(&self) -> bool {
        self.fuel > 0 && self.depth < MAX_DEPTH
    }

    fn evaluate_all(&mut self, codes: &'p [Code], frame: &mut Frame<'p>) -> Vec<Value<'p>> {
        codes
            .iter()
            .map(|code| self.evaluate(code, frame))
            .collect()
    }

    fn step(&mut self, code: &'p Code, frame: &mut Frame<'p>) -> Value<'p> {
        match code {
            Code::Unknown => Value::Unknown,
            Code::Null => Value::Null,
            Code::Scalar => Value::Scalar,
            Code::Char(c) => Value::Char(*c),
            Code::Text(literal) => Text::of(Part::Written(literal, 0..literal.text.len())).into(),
            Code::Name(name) => self.look_up(name, frame),
            Code::This | Code::Super => frame.this.map_or(Value::Unknown, Value::Object),
            Code::ClassLiteral(named) => Value::ClassLiteral(named, frame.class),
            Code::Field(owner, name) => {
                let owner = self.evaluate(owner, frame);
                self.member(&owner, name)
            }
            Code::Call {
                receiver,
                name,
                arguments,
                at,
            } => self.call_written(receiver.as_deref(), name, arguments, *at, frame),
            Code::New {
                class,
                arguments,
                at,
            } => {
                let arguments = self.evaluate_all(arguments, frame);
                let call = Call {
                    name: "new",
                    arguments: &arguments,
                    site: frame.site(*at),
                };
                let value = self.create(class, &call, frame.class);
                if let Value::Object(object) = value {
                    let (class, name) = (self.heap.objects[object].class, COMPACT_CONSTRUCTOR);
                    self.call_declared(&[class], Some(object), &Call { name, ..call });
                }
                value
            }
            Code::Delegate {
                to_super,
                arguments,
                at,
            } => {
                let arguments = self.evaluate_all(arguments, frame);
                self.delegate(
                    *to_super,
                    &Call {
                        name: "new",
                        arguments: &arguments,
                        site: frame.site(*at),
                    },
                    frame,
                );
                Value::Null
            }
            Code::Concat(operands) => {
                let mut text = Text::default();
                for (at, operand) in operands {
                    let value = self.evaluate(operand, frame);
                    text.append(self.text_of(&value, frame.site(*at)));
                }
                self.fuel = self.fuel.saturating_sub(text.parts.len());
                text.into()
            }
            Code::Array(items) => Value::List(self.evaluate_all(items, frame).into()),
            Code::Lambda(parameters, body) => Value::Lambda(self.heap.closures.add(Closure {
                parameters,
                body,
                frame: frame.clone(),
            })),
            Code::MethodReference(owner, name) => {
                Value::MethodReference(Rc::new(self.evaluate(owner, frame)), name)
            }
            Code::Declare(name, declared, value) => {
                let value = self.evaluate(value, frame);
                let value = self.as_declared(value, declared, frame.class);
                self.bind(name, value, frame);
                Value::Null
            }
            Code::Assign(target, value) => {
                let value = self.evaluate(value, frame);
                self.assign(target, value.clone(), frame);
                value
            }
            Code::Block(steps) => {
                let outer = frame.locals.len();
                let last = self.evaluate_all(steps, frame).pop();
                frame.locals.truncate(outer);
                last.unwrap_or(Value::Null)
            }
            Code::Sequence(steps) => {
                self.evaluate_all(steps, frame);
                Value::Unknown
            }
            Code::Choice(condition, branches) => {
                let taken = match self.test(condition, frame) {
                    Some(true) => branches.get(..1),
                    Some(false) => branches.get(1..),
                    None => None,
                };
                taken
                    .unwrap_or(branches)
                    .iter()
                    .fold(Value::Null, |value, branch| {
                        value.or(self.in_branch(|machine| machine.evaluate(branch, frame)))
                    })
            }
            Code::Is(..) => {
                self.test(code, frame);
                Value::Scalar
            }
            Code::Recovery(body) => {
                self.in_branch(|machine| machine.evaluate(body, &mut frame.clone()));
                Value::Null
            }
            Code::Return(value) => {
                let value = self.evaluate(value, frame);
                frame.returned = frame.returned.clone().or(value);
                Value::Null
            }
        }
    }

    /// Runs a condition, and says how it comes out if that is known.
    fn test(&mut self, condition: &'p Code, frame: &mut Frame<'p>) -> Option<bool> {
        let Code::Is(value, tested, name) = condition else {
            self.evaluate(condition, frame);
            return None;
        };
        let value = self.evaluate(value, frame);
        let holds = self.is_of_type(&value, tested);
        if let Some(name) = name {
            self.bind(name, value, frame);
        }
        holds
    }

    pub(super) fn in_branch(&mut self, run: impl FnOnce(&mut Self) -> Value<'p>) -> Value<'p> {
        self.branches += 1;
        let outer = std::mem::replace(&mut self.branch, self.branches);
        let value = run(self);
        self.branch = outer;
        value
    }

    pub(super) fn bind(&mut self, name: &'p str, value: Value<'p>, frame: &mut Frame<'p>) {
        self.names.insert(name);
        if let Value::Outside(_, Some((declared, owner))) = &value {
            let class = self.index.class(&declared.name, owner);
            self.names.extend(
                class
                    .iter()
                    .flat_map(|class| &class.fields)
                    .map(|field| field.name.as_str()),
            );
        }
        frame.locals.push(Local {
            name,
            value,
            branch: self.branch,
        });
    }

    fn look_up(&mut self, name: &'p str, frame: &Frame<'p>) -> Value<'p> {
        if let Some(local) = frame.locals.iter().rfind(|local| local.name == name) {
            return local.value.clone();
        }
        let field = frame.this.and_then(|this| self.field(this, name));
        // What one method sets on a builder in a field is not meant for the next.
        let field = field.map(|value| {
            if self.entry.is_some() {
                self.own_copy(value)
            } else {
                value
            }
        });
        field
            .or_else(|| self.visible_static(name, frame.class))
            .unwrap_or_else(|| self.type_named(name, frame.class))
    }

    fn assign(&mut self, target: &'p Code, value: Value<'p>, frame: &mut Frame<'p>) {
        match target {
            Code::Name(name) => match frame.locals.iter_mut().rfind(|local| local.name == name) {
                Some(local) if local.branch == self.branch => local.value = value,
                Some(local) => local.value = local.value.clone().or(value),
                None => self.assign_member(frame.this, frame.class, name, value),
            },
            Code::Field(owner, name) => match self.evaluate(owner, frame) {
                Value::Object(object) => {
                    self.assign_member(Some(object), self.heap.objects[object].class, name, value)
                }
                Value::Class(class) => self.assign_member(None, class, name, value),
                _ => self.escape(&value, frame.site(0)),
            },
            _ => self.escape(&value, frame.site(0)),
        }
    }

    fn call_written(
        &mut self,
        receiver: Option<&'p Code>,
        name: &'p str,
        written: &'p [Code],
        at: usize,
        frame: &mut Frame<'p>,
    ) -> Value<'p> {
        let owner = receiver.map(|receiver| self.evaluate(receiver, frame));
        let arguments = self.evaluate_all(written, frame);
        let call = Call {
            name,
            arguments: &arguments,
            site: frame.site(at),
        };
        let value = match (receiver, &owner) {
            (Some(Code::Super), _) => self.call_inherited(&call, frame),
            (_, Some(owner)) => self.call(owner, &call),
            (_, None) => self.call_unqualified(&call, frame),
        };
        let on_field = match receiver {
            Some(Code::Name(name)) => frame.locals.iter().all(|local| local.name != name),
            Some(Code::Field(..)) => true,
            _ => false,
        };
        self.fields_changed |= on_field && matches!(name, "put" | "putAll" | "putIfAbsent" | "add");
        value
    }
}
