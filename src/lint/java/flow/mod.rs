//! Runs the code on symbolic values.
//!
//! Every branch runs, once, on one heap, so a key counts as fed if any path feeds it. Whatever
//! is handed to code that cannot be followed is marked open. Both err away from a false BLOCK.

mod beans;
mod calls;
mod chat;
mod checks;
mod evaluate;
mod maps;
mod objects;
mod requests;
mod sightings;
mod strings;
mod templates;
mod text;
mod value;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::index::Index;
use super::resources::Resources;
use super::source::{Class, Form, Method};
use super::{Site, Source, Usage};
use crate::lint::project::FileId;
use value::{Heap, Id, Object, Value};

/// The steps that one method may take, with all that it calls, before calls are no longer followed.
const FUEL: usize = 20_000;
const MAX_DEPTH: usize = 400;

/// A text seen on its way to a model.
pub struct Sighting {
    pub source: Source,
    pub usage: Usage,
    /// The method that was run with guessed arguments; `None` during set-up.
    pub entry: Option<Site>,
}

#[derive(Default)]
pub struct Run {
    pub sightings: Vec<Sighting>,
    /// The methods that were entered from another.
    pub called: HashSet<Site>,
    pub missing: Vec<(Site, String)>,
}

#[derive(Clone)]
struct Local<'p> {
    name: &'p str,
    value: Value<'p>,
    /// The branch in which it was declared. An assignment in another only may happen.
    branch: usize,
}

#[derive(Clone)]
struct Frame<'p> {
    class: &'p Class,
    this: Option<Id<Object<'p>>>,
    locals: Vec<Local<'p>>,
    returned: Value<'p>,
}

impl<'p> Frame<'p> {
    fn new(class: &'p Class, this: Option<Id<Object<'p>>>) -> Self {
        Self {
            class,
            this,
            locals: Vec::new(),
            returned: Value::Null,
        }
    }

    fn site(&self, at: usize) -> Site {
        Site {
            file: self.class.file,
            at,
        }
    }
}

/// A call whose arguments have been evaluated.
struct Call<'p, 'a> {
    name: &'p str,
    arguments: &'a [Value<'p>],
    site: Site,
}

impl<'p> Call<'p, '_> {
    fn argument(&self, position: usize) -> &Value<'p> {
        self.arguments.get(position).unwrap_or(&Value::Null)
    }
}

struct Machine<'p> {
    index: &'p Index<'p>,
    resources: &'p Resources<'p>,
    heap: Heap<'p>,
    statics: HashMap<(*const Class, &'p str), Value<'p>>,
    /// Beans, by the class or the `@Bean` method that makes them.
    beans: HashMap<(FileId, &'p str), Value<'p>>,
    stack: Vec<Site>,
    depth: usize,
    fuel: usize,
    branch: usize,
    branches: usize,
    /// The call in hand is one of several that the code may make.
    doubtful: bool,
    /// A method changed a field, which the methods before it did not get to see.
    fields_changed: bool,
    checks: checks::Checks,
    /// The names of the variables that the running entry has had in hand.
    names: BTreeSet<&'p str>,
    entry: Option<Site>,
    run: Run,
}

/// Runs every method of the file's classes.
pub fn run<'p>(index: &'p Index<'p>, resources: &'p Resources<'p>, file: FileId) -> Run {
    let mut machine = Machine {
        index,
        resources,
        heap: Heap::default(),
        statics: HashMap::new(),
        beans: HashMap::new(),
        stack: Vec::new(),
        depth: 0,
        fuel: FUEL,
        branch: 0,
        branches: 0,
        doubtful: false,
        fields_changed: false,
        checks: Default::default(),
        names: BTreeSet::new(),
        entry: None,
        run: Run::default(),
    };
    for class in index
        .sources
        .unit(file)
        .iter()
        .flat_map(|unit| &unit.classes)
    {
        // An abstract class runs as part of each class that extends it.
        if class.form != Form::Abstract || index.subtypes(&class.name).is_empty() {
            machine.run_class(class);
        }
    }
    machine.run
}

impl<'p> Machine<'p> {
    fn run_class(&mut self, class: &'p Class) {
        self.fuel = FUEL;
        let this = self.bean_of(class);
        let mut methods: Vec<(&'p Class, &'p Method)> = Vec::new();
        for owner in self.index.lineage(class) {
            let overridden: HashSet<_> = methods
                .iter()
                .map(|(_, method)| (&method.name, method.parameters.len()))
                .collect();
            let inherited = owner
                .methods
                .iter()
                .filter(|method| !overridden.contains(&(&method.name, method.parameters.len())));
            methods.extend(inherited.map(|method| (owner, method)));
        }
        self.read_fields(class, this);
        let before = self.run.sightings.len();
        self.fields_changed = false;
        // Those that take fewer arguments leave less to guess, and often call the others.
        methods
            .sort_by_key(|(_, method)| (!requests::is_endpoint(method), method.parameters.len()));
        methods
            .iter()
            .for_each(|(owner, method)| self.run_entry(owner, method, this));
        if self.fields_changed {
            self.run
                .sightings
                .iter_mut()
                .skip(before)
                .for_each(Sighting::supersede);
            methods
                .iter()
                .for_each(|(owner, method)| self.run_entry(owner, method, this));
        }
    }

    fn run_entry(&mut self, owner: &'p Class, method: &'p Method, this: Option<Id<Object<'p>>>) {
        self.fuel = FUEL;
        let site = Site {
            file: owner.file,
            at: method.at,
        };
        if self.run.called.contains(&site) {
            return;
        }
        self.entry = Some(site);
        let arguments: Vec<_> = method
            .parameters
            .iter()
            .map(|parameter| self.guess_argument(parameter, method, owner))
            .collect();
        let returned = self.enter(owner, method, this, &arguments);
        if matches!(returned, Value::Lambda(_)) {
            self.escape(&returned, site);
        }
        self.entry = None;
        (self.checks, self.names) = Default::default();
    }
}
