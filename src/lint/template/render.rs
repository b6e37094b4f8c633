//! Prints a template with its values, with the engine's rules for indentation and empty lines.

use std::borrow::Cow;

use super::syntax::{Element, Expr, Function, Setting, Subtemplate};

/// Loops multiply, so a short template could otherwise print without end.
const MAX_WORK: usize = 64 << 20;
const WORK_PER_VALUE: usize = 64;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Boolean(bool),
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    /// A sub-template with its parameters bound; it is printed later, in the scope of that time.
    Bound(&'a Subtemplate<'a>, Vec<(&'a str, Value<'a>)>),
}

impl<'a> Value<'a> {
    fn number(number: usize) -> Self {
        Self::Text(number.to_string().into())
    }

    fn is_true(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Boolean(value) => *value,
            Self::List(items) => !items.is_empty(),
            Self::Text(_) | Self::Bound(..) => true,
        }
    }

    fn into_items(self) -> Vec<Self> {
        match self {
            Self::Null => Vec::new(),
            Self::List(items) => items,
            single => vec![single],
        }
    }
}

/// `None` when the template takes more work than any prompt needs.
pub fn render<'a>(
    elements: &'a [Element<'a>],
    values: Vec<(&'a str, Value<'a>)>,
) -> Option<String> {
    let mut printer = Printer {
        scope: values,
        page: Page::default(),
        line_has_text: false,
        written: 0,
        work: 0,
    };
    printer.elements(elements, &mut true);
    (printer.work <= MAX_WORK).then_some(printer.page.text)
}

#[derive(Default)]
struct Page<'a> {
    text: String,
    indents: Vec<&'a str>,
}

impl Page<'_> {
    fn write(&mut self, text: &str) {
        for c in text.chars().filter(|&c| c != '\r') {
            if c != '\n' && (self.text.is_empty() || self.text.ends_with('\n')) {
                self.text.extend(self.indents.iter().copied());
            }
            self.text.push(c);
        }
    }
}

#[derive(Default)]
struct Options {
    separator: Option<String>,
    null: Option<String>,
}

struct Printer<'a> {
    scope: Vec<(&'a str, Value<'a>)>,
    page: Page<'a>,
    line_has_text: bool,
    /// Bytes of text and values, without the line ends of the template itself.
    written: usize,
    work: usize,
}

impl<'a> Printer<'a> {
    fn spend(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_add(work);
        self.work <= MAX_WORK
    }

    /// A line whose tags all print nothing vanishes. `blank` says that the line has had no tag yet.
    fn elements(&mut self, elements: &'a [Element<'a>], blank: &mut bool) {
        elements
            .iter()
            .for_each(|element| self.element(element, blank));
    }

    fn element(&mut self, element: &'a Element<'a>, blank: &mut bool) {
        match element {
            Element::Newline => {
                if *blank || self.line_has_text {
                    self.page.write("\n");
                }
                (*blank, self.line_has_text) = (true, false);
            }
            Element::Text(text) => {
                self.write(text);
                *blank = false;
            }
            Element::Indented(indent, inner) => {
                self.page.indents.push(indent);
                self.element(inner, &mut true);
                self.page.indents.pop();
                *blank = false;
            }
            Element::Print(expr, settings) => {
                let value = self.evaluate(expr);
                let options = self.options(settings);
                let before = self.written;
                self.print(value, &options);
                self.line_has_text |= self.written > before;
                *blank = false;
            }
            Element::If(branches, otherwise) => {
                *blank = false;
                let taken = branches
                    .iter()
                    .position(|(condition, _)| self.evaluate(condition).is_true());
                let body = taken
                    .and_then(|index| branches.get(index))
                    .map(|(_, body)| body);
                self.elements(
                    body.or(otherwise.as_ref()).map_or(&[], Vec::as_slice),
                    blank,
                );
                let jumps_to_end =
                    taken.is_some_and(|index| otherwise.is_some() || index + 1 < branches.len());
                *blank &= !jumps_to_end;
            }
        }
    }

    fn write(&mut self, text: &str) {
        if self.spend(text.len()) {
            self.page.write(text);
            self.written += text.len();
            self.line_has_text |= !text.is_empty();
        }
    }

    fn options(&mut self, settings: &'a [Setting<'a>]) -> Options {
        let mut options = Options::default();
        for setting in settings {
            let value = setting.value.as_ref().and_then(|value| self.printed(value));
            match setting.name.text {
                "separator" => options.separator = value,
                "null" => options.null = value,
                _ => {}
            }
        }
        options
    }

    fn print(&mut self, value: Value<'a>, options: &Options) {
        match value {
            Value::Null => self.write(options.null.as_deref().unwrap_or_default()),
            Value::Boolean(value) => self.write(&value.to_string()),
            Value::Text(text) => self.write(&text),
            Value::List(items) => {
                let start = self.written;
                for item in items {
                    let prints = !matches!(item, Value::Null) || options.null.is_some();
                    if prints && self.written > start {
                        self.write(options.separator.as_deref().unwrap_or_default());
                    }
                    self.print(item, options);
                }
            }
            Value::Bound(subtemplate, bindings) => {
                let outer = self.scope.len();
                self.scope.extend(bindings);
                if self.spend(WORK_PER_VALUE) {
                    self.elements(&subtemplate.body, &mut false);
                }
                self.scope.truncate(outer);
            }
        }
    }

    fn printed(&mut self, expr: &'a Expr<'a>) -> Option<String> {
        let value = Some(self.evaluate(expr)).filter(|value| !matches!(value, Value::Null))?;
        let page = std::mem::take(&mut self.page);
        let line_has_text = self.line_has_text;
        self.print(value, &Options::default());
        self.line_has_text = line_has_text;
        Some(std::mem::replace(&mut self.page, page).text)
    }

    fn evaluate(&mut self, expr: &'a Expr<'a>) -> Value<'a> {
        if !self.spend(WORK_PER_VALUE) {
            return Value::Null;
        }
        match expr {
            // Our values are plain text, which has no properties.
            Expr::Null | Expr::Include { .. } | Expr::Property(..) => Value::Null,
            Expr::Boolean(value) => Value::Boolean(*value),
            Expr::Quoted(text) => Value::Text(Cow::Borrowed(text)),
            Expr::Variable(name) => {
                let binding = self
                    .scope
                    .iter()
                    .rev()
                    .find(|(bound, _)| *bound == name.text);
                binding.map_or(Value::Null, |(_, value)| value.clone())
            }
            Expr::List(items) => Value::List(
                items
                    .iter()
                    .flat_map(|item| self.list_items(item))
                    .collect(),
            ),
            Expr::Subtemplate(subtemplate) => Value::Bound(subtemplate, Vec::new()),
            Expr::Printed(inner) => self
                .printed(inner)
                .map_or(Value::Null, |text| Value::Text(text.into())),
            Expr::Function(function, argument) => apply(*function, self.evaluate(argument)),
            Expr::Loop { lists, templates } => self.repeat(lists, templates),
            Expr::Not(inner) => Value::Boolean(!self.evaluate(inner).is_true()),
            Expr::All(terms) => {
                Value::Boolean(terms.iter().all(|term| self.evaluate(term).is_true()))
            }
            Expr::Any(terms) => {
                Value::Boolean(terms.iter().any(|term| self.evaluate(term).is_true()))
            }
        }
    }

    fn list_items(&mut self, expr: &'a Expr<'a>) -> Vec<Value<'a>> {
        let items = match self.evaluate(expr) {
            Value::List(items) => items,
            single => vec![single],
        };
        self.spend(items.len() * WORK_PER_VALUE);
        items
    }

    fn repeat(&mut self, lists: &'a [Expr<'a>], templates: &'a [Expr<'a>]) -> Value<'a> {
        let mut lists: Vec<_> = lists
            .iter()
            .map(|list| self.evaluate(list).into_items().into_iter())
            .collect();
        let mut rounds = Vec::new();
        for (round, template) in templates.iter().cycle().enumerate() {
            let items: Vec<_> = lists.iter_mut().map(Iterator::next).collect();
            if items.iter().all(Option::is_none) {
                break;
            }
            let skipped = matches!(items.as_slice(), [Some(Value::Null)]);
            rounds.push(match template {
                Expr::Subtemplate(subtemplate) if !skipped => {
                    let items = items.into_iter().map(|item| item.unwrap_or(Value::Null));
                    let counters = [
                        ("i0", Value::number(round)),
                        ("i", Value::number(round + 1)),
                    ];
                    let parameters = subtemplate.parameters.iter().copied().zip(items);
                    Value::Bound(subtemplate, parameters.chain(counters).collect())
                }
                _ => Value::Null,
            });
        }
        if rounds.is_empty() {
            Value::Null
        } else {
            Value::List(rounds)
        }
    }
}

fn apply(function: Function, value: Value<'_>) -> Value<'_> {
    match (function, value) {
        (Function::Length, value) => Value::number(value.into_items().len()),
        (Function::Strlen, Value::Text(text)) => Value::number(text.encode_utf16().count()),
        (Function::Strlen, _) => Value::number(0),
        (Function::Trim, Value::Text(text)) => {
            Value::Text(text.trim_matches(|c| c <= ' ').to_owned().into())
        }
        (Function::First, Value::List(items)) => items.into_iter().next().unwrap_or(Value::Null),
        (Function::Last, Value::List(mut items)) => items.pop().unwrap_or(Value::Null),
        (Function::Rest, value) => Value::List(value.into_items().into_iter().skip(1).collect()),
        (Function::Trunc, value) => {
            let mut items = value.into_items();
            items.pop();
            Value::List(items)
        }
        (Function::Reverse, Value::List(items)) => Value::List(items.into_iter().rev().collect()),
        (Function::Strip, Value::List(mut items)) => {
            items.retain(|item| !matches!(item, Value::Null));
            Value::List(items)
        }
        (_, value) => value,
    }
}
