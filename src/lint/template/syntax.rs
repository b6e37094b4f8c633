//! The syntax tree of a template.

use std::borrow::Cow;

#[derive(Debug)]
pub enum Element<'a> {
    Text(Cow<'a, str>),
    Newline,
    /// Leading white space, which the engine repeats on each line that the element prints.
    Indented(&'a str, Box<Element<'a>>),
    Print(Expr<'a>, Vec<Setting<'a>>),
    /// Each condition with its body, then the `else` body.
    If(Vec<(Expr<'a>, Vec<Element<'a>>)>, Option<Vec<Element<'a>>>),
}

/// A name, and the byte at which it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub text: &'a str,
    pub at: usize,
}

/// An option after `;`, such as `separator=", "`.
#[derive(Debug)]
pub struct Setting<'a> {
    pub name: Name<'a>,
    pub value: Option<Expr<'a>>,
}

#[derive(Debug)]
pub enum Expr<'a> {
    Null,
    Boolean(bool),
    Quoted(String),
    Variable(Name<'a>),
    List(Vec<Expr<'a>>),
    Subtemplate(Subtemplate<'a>),
    /// `owner.name`, or `owner.(key)`.
    Property(Box<Expr<'a>>, Box<Expr<'a>>),
    /// `(expr)`: the text that it prints.
    Printed(Box<Expr<'a>>),
    Function(Function, Box<Expr<'a>>),
    /// A call of another template. Spring AI defines none, so it prints nothing.
    Include {
        at: usize,
        operands: Vec<Expr<'a>>,
    },
    /// `lists : templates`.
    Loop {
        lists: Vec<Expr<'a>>,
        templates: Vec<Expr<'a>>,
    },
    Not(Box<Expr<'a>>),
    All(Vec<Expr<'a>>),
    Any(Vec<Expr<'a>>),
}

#[derive(Debug)]
pub struct Subtemplate<'a> {
    pub at: usize,
    pub parameters: Vec<&'a str>,
    pub body: Vec<Element<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Function {
    First,
    Last,
    Rest,
    Trunc,
    Strip,
    Trim,
    Length,
    Strlen,
    Reverse,
}

/// `i` and `i0` count the rounds of a loop, and can be nothing else.
pub fn is_counter(name: &str) -> bool {
    name == "i" || name == "i0"
}
