//! The symbolic values that the trace computes with.

use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use super::Frame;
use super::text::Text;
use crate::lint::Role;
use crate::lint::java::source::{Class, Code, Type, Variable};
use crate::lint::java::{Origin, Renderer};

/// Past this many possibilities a value is as good as unknown.
const MAX_ALTERNATIVES: usize = 16;

#[derive(Clone, PartialEq)]
pub enum Value<'p> {
    Unknown,
    Null,
    /// A number, a boolean, or a setting: nothing that a user wrote.
    Scalar,
    Char(char),
    /// A string, or a resource, stream or path that leads to one.
    Text(Rc<Text<'p>>),
    /// A `StringBuilder`.
    Buffer(Id<Text<'p>>),
    /// Data from outside, with its declared type and the class that declares it.
    Outside(Origin, Option<(&'p Type, &'p Class)>),
    Map(Id<Variables<'p>>),
    /// A list, an array or a map's entry, and whatever only wraps its arguments.
    List(Rc<[Value<'p>]>),
    /// One of the project's classes, as the owner of static members.
    Class(&'p Class),
    /// A class or constant of a library.
    Library(&'p str),
    ClassLiteral(&'p Type, &'p Class),
    Object(Id<Object<'p>>),
    /// A bean that Spring injects. It is looked up when it is used, since most never are.
    Injected(Injection<'p>),
    Lambda(Id<Closure<'p>>),
    MethodReference(Rc<Value<'p>>, &'p str),
    /// A `PromptTemplate` or its builder.
    Template(Id<Template<'p>>),
    /// A `TemplateRenderer` or its builder; `None` if its settings could not be followed.
    Renderer(Id<Option<Renderer>>),
    /// A `ChatClient`, its builder, or a request.
    Chat(Id<Chat<'p>>),
    /// The `u` of `.user(u -> ..)`.
    Turn(Id<Chat<'p>>, Role),
    /// The builder of a `SystemMessage` or its like, with its text so far.
    Message(Role, Rc<Value<'p>>),
    /// The builder of a class of Spring AI that feeds a template itself, with the keys that it feeds.
    Feeder(&'static [&'static str]),
    /// A `BeanOutputConverter`, with its target.
    Converter(Rc<Value<'p>>),
    /// A prompt, or anything that came of sending it, with the sightings of its texts.
    Exchange(Rc<[usize]>),
    Either(Rc<[Value<'p>]>),
}

impl<'p> Value<'p> {
    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::Either(values) => values,
            single => std::slice::from_ref(single),
        }
    }

    /// A value that may be either. Null and "" are placeholders for the other, not rivals.
    pub fn or(self, other: Self) -> Self {
        let mut values: Vec<Self> = Vec::new();
        for value in self.alternatives().iter().chain(other.alternatives()) {
            let is_placeholder =
                *value == Self::Null || matches!(value, Self::Text(text) if text.is_empty());
            if !is_placeholder && !values.contains(value) {
                values.push(value.clone());
            }
        }
        match values.len() {
            0 | 1 => values.pop().unwrap_or(Self::Null),
            2..=MAX_ALTERNATIVES => Self::Either(values.into()),
            _ => Self::Unknown,
        }
    }

    pub fn constant(&self) -> Option<String> {
        match self {
            Self::Text(text) => text.constant(),
            Self::Char(c) => Some(c.to_string()),
            _ => None,
        }
    }
}

impl<'p> From<Text<'p>> for Value<'p> {
    fn from(text: Text<'p>) -> Self {
        Self::Text(Rc::new(text))
    }
}

#[derive(Clone, Copy)]
pub struct Injection<'p> {
    pub target: &'p Variable,
    pub owner: &'p Class,
}

impl PartialEq for Injection<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.target, other.target)
    }
}

#[derive(Clone, Default)]
pub struct Variables<'p> {
    pub entries: BTreeMap<String, Value<'p>>,
    /// There may be more entries.
    pub open: bool,
}

impl<'p> Variables<'p> {
    pub fn put(&mut self, key: &Value<'p>, value: Value<'p>) {
        match key.constant() {
            Some(key) => drop(self.entries.insert(key, value)),
            None => self.open = true,
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.open |= other.open;
    }
}

pub struct Object<'p> {
    pub class: &'p Class,
    /// Those that were assigned or read so far.
    pub fields: HashMap<&'p str, Value<'p>>,
    /// Spring made it, so its fields are injected.
    pub is_bean: bool,
    /// The prefix of the properties that are bound to its fields.
    pub prefix: Option<String>,
}

pub struct Closure<'p> {
    pub parameters: &'p [String],
    pub body: &'p Code,
    pub frame: Frame<'p>,
}

#[derive(Clone)]
pub struct Template<'p> {
    pub role: Role,
    pub text: Value<'p>,
    pub variables: Variables<'p>,
    pub renderer: Option<Renderer>,
}

#[derive(Clone)]
pub struct Turn<'p> {
    pub text: Value<'p>,
    pub variables: Variables<'p>,
    /// A `ChatClient` renders a text only if its role has params.
    pub has_params: bool,
}

#[derive(Clone)]
pub struct Chat<'p> {
    pub system: Turn<'p>,
    pub user: Turn<'p>,
    pub renderer: Option<Renderer>,
    /// The sightings of messages that were added ready-made.
    pub messages: Vec<usize>,
    /// The branch of the code in which it was made.
    pub branch: usize,
}

impl<'p> Chat<'p> {
    pub fn turn(&mut self, role: Role) -> &mut Turn<'p> {
        if role == Role::System {
            &mut self.system
        } else {
            &mut self.user
        }
    }
}

/// Java's objects are shared and mutable, so values hold their numbers.
pub struct Arena<T>(Vec<T>);

pub struct Id<T>(usize, PhantomData<T>);

impl<T> Arena<T> {
    pub fn add(&mut self, item: T) -> Id<T> {
        self.0.push(item);
        Id(self.0.len() - 1, PhantomData)
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.0[id.0]
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.0[id.0]
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[derive(Default)]
pub struct Heap<'p> {
    pub buffers: Arena<Text<'p>>,
    pub maps: Arena<Variables<'p>>,
    pub objects: Arena<Object<'p>>,
    pub closures: Arena<Closure<'p>>,
    pub templates: Arena<Template<'p>>,
    pub renderers: Arena<Option<Renderer>>,
    pub chats: Arena<Chat<'p>>,
}
