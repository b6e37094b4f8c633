//! Java and Kotlin, reduced to what can carry a prompt or its variables.

mod code;
mod declarations;
mod kotlin;
mod literal;
mod reader;

pub use literal::Literal;
pub use reader::parse;

use crate::lint::project::FileId;

/// The name under which a record's `Name { .. }` stands among its methods.
pub const COMPACT_CONSTRUCTOR: &str = "<init>";

#[derive(Debug, Default)]
pub struct Unit {
    pub package: String,
    /// As written, static ones too: `a.b.C`, `a.b.C.NAME`, `a.b.*`.
    pub imports: Vec<String>,
    /// Nested classes are listed beside their outer class.
    pub classes: Vec<Class>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Class,
    /// An abstract class or an interface.
    Abstract,
    Record,
    Enum,
}

#[derive(Debug)]
pub struct Class {
    pub file: FileId,
    pub name: String,
    pub outer: Option<String>,
    pub form: Form,
    pub annotations: Annotations,
    pub supertypes: Vec<Type>,
    /// A record's components and an enum's constants are among them.
    pub fields: Vec<Variable>,
    pub constructors: Vec<Method>,
    pub methods: Vec<Method>,
    pub static_blocks: Vec<Code>,
}

/// Every class is parsed once, so its address is its identity.
impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// A field or a parameter.
#[derive(Debug, Default)]
pub struct Variable {
    pub name: String,
    pub declared: Type,
    pub annotations: Annotations,
    pub is_static: bool,
    pub value: Option<Code>,
}

impl Variable {
    fn enum_constant(name: &str, class: &str, arguments: Vec<Code>, at: usize) -> Self {
        Self {
            name: name.to_owned(),
            declared: Type::named(class),
            is_static: true,
            value: Some(Code::New {
                class: Type::named(class),
                arguments,
                at,
            }),
            ..Self::default()
        }
    }
}

#[derive(Debug)]
pub struct Method {
    pub name: String,
    pub at: usize,
    pub returns: Type,
    pub annotations: Annotations,
    pub is_static: bool,
    pub parameters: Vec<Variable>,
    /// The last parameter takes any number of arguments.
    pub variadic: bool,
    pub body: Option<Code>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Type {
    /// As written: `Resource`, `ChatClient.Builder`, `java.util.Map`.
    pub name: String,
    pub arguments: Vec<Type>,
}

impl Type {
    fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            arguments: Vec::new(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Annotations(Vec<Annotation>);

#[derive(Debug)]
pub struct Annotation {
    name: String,
    /// A lone argument has the key `value`.
    arguments: Vec<(String, Code)>,
}

impl Annotations {
    pub fn has(&self, names: &[&str]) -> bool {
        self.names().any(|name| names.contains(&name))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|annotation| annotation.name.as_str())
    }

    /// The annotation's main argument, under whichever of its usual keys.
    pub fn argument(&self, name: &str) -> Option<&Code> {
        let annotation = self.0.iter().find(|annotation| annotation.name == name)?;
        let mut arguments = annotation.arguments.iter();
        arguments
            .find(|(key, _)| matches!(key.as_str(), "value" | "name" | "prefix"))
            .map(|(_, code)| code)
    }

    /// The same, where it is one or more plain strings.
    pub fn strings(&self, name: &str) -> Vec<&str> {
        let items = match self.argument(name) {
            Some(Code::Array(items)) => items.as_slice(),
            argument => argument.map_or(&[][..], std::slice::from_ref),
        };
        let texts = items.iter().map(|item| match item {
            Code::Text(literal) => Some(literal.text.as_str()),
            _ => None,
        });
        texts.flatten().collect()
    }
}

/// A statement or an expression.
#[derive(Debug)]
pub enum Code {
    Unknown,
    Null,
    /// A number or a boolean.
    Scalar,
    Char(char),
    Text(Literal),
    Name(String),
    This,
    Super,
    ClassLiteral(Type),
    Field(Box<Code>, String),
    Call {
        receiver: Option<Box<Code>>,
        name: String,
        arguments: Vec<Code>,
        at: usize,
    },
    New {
        class: Type,
        arguments: Vec<Code>,
        at: usize,
    },
    /// `this(..)` or `super(..)`.
    Delegate {
        to_super: bool,
        arguments: Vec<Code>,
        at: usize,
    },
    /// The operands of `+`, each with its place.
    Concat(Vec<(usize, Code)>),
    Array(Vec<Code>),
    Lambda(Vec<String>, Box<Code>),
    MethodReference(Box<Code>, String),
    Declare(String, Type, Box<Code>),
    Assign(Box<Code>, Box<Code>),
    Block(Vec<Code>),
    /// Parts that run in order, in the scope around them, and whose values do not matter.
    Sequence(Vec<Code>),
    /// Branches of which any may run: `if`, `?:`, `switch`, or the body of a loop.
    Choice(Box<Code>, Vec<Code>),
    /// A `catch` block, whose fallback values are not what the method usually gives.
    Recovery(Box<Code>),
    Return(Box<Code>),
    /// `instanceof`, with the name that it gives the value.
    Is(Box<Code>, Type, Option<String>),
}

impl Code {
    fn call(receiver: Self, name: &str, arguments: Vec<Self>, at: usize) -> Self {
        Self::Call {
            receiver: Some(Box::new(receiver)),
            name: name.to_owned(),
            arguments,
            at,
        }
    }

    /// One case of a `switch` or a `when`.
    fn case(mut tests: Vec<Self>, body: Self) -> Self {
        let test = if tests.len() == 1 {
            tests.remove(0)
        } else {
            Self::Sequence(tests)
        };
        Self::Choice(Box::new(test), vec![body])
    }
}
