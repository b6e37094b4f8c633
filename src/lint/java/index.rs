//! Finds classes and beans by name. Only files that can matter are ever parsed.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem;
use rayon::prelude::*;

use super::source::{self, Class, Method, Unit};
use crate::lint::project::{FileId, Kind, Project};

/// A file that holds none of these does not itself call Spring AI.
const MARKERS: [&str; 7] = [
    "springframework.ai",
    "ChatClient",
    "ChatModel",
    "PromptTemplate",
    "SystemMessage",
    "UserMessage",
    "TemplateRenderer",
];
/// How many layers of callers, such as a facade and its controller, are followed from there.
const CALLER_LAYERS: usize = 3;
const MAX_SUPERTYPES: usize = 16;

/// Every source file, parsed when it is first asked for.
pub struct Sources<'p> {
    pub project: &'p Project,
    units: Vec<OnceLock<Option<Unit>>>,
    by_stem: HashMap<&'p str, Vec<FileId>>,
}

impl<'p> Sources<'p> {
    pub fn new(project: &'p Project) -> Self {
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for (id, file) in project.of_kind(Kind::Code) {
            by_stem
                .entry(file.name().split('.').next().unwrap_or_default())
                .or_default()
                .push(id);
        }
        Self {
            project,
            units: project.files.iter().map(|_| OnceLock::new()).collect(),
            by_stem,
        }
    }

    pub fn unit(&self, file: FileId) -> Option<&Unit> {
        let parse = || source::parse(file, &self.project.files[file]);
        self.units[file].get_or_init(parse).as_ref()
    }

    /// The files that were needed and could not be parsed.
    pub fn broken(&self) -> impl Iterator<Item = FileId> {
        let units = self.units.iter().enumerate();
        units
            .filter(|(_, unit)| matches!(unit.get(), Some(None)))
            .map(|(file, _)| file)
    }

    fn classes(&self, file: FileId) -> &[Class] {
        self.unit(file).map_or(&[], |unit| &unit.classes)
    }

    /// The files that call Spring AI, and the files that call those.
    fn relevant(&self) -> Vec<FileId> {
        let mut rest: Vec<_> = self.project.of_kind(Kind::Code).map(|(id, _)| id).collect();
        let mut names = BTreeSet::from(MARKERS);
        let mut relevant = Vec::new();
        for layer in 0..=CALLER_LAYERS {
            let Ok(search) = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(&names)
            else {
                break;
            };
            let mentions = |&file: &FileId| {
                let Ok(text) = self.project.files[file].text() else {
                    return true;
                };
                let found = search
                    .find_iter(text)
                    .any(|hit| layer == 0 || is_whole_word(text, hit.range()));
                if found {
                    self.unit(file);
                }
                found
            };
            let found: Vec<_>;
            (found, rest) = rest.into_par_iter().partition(mentions);
            let classes = found.iter().flat_map(|&file| self.classes(file));
            let known_as = classes.flat_map(|class| {
                class
                    .supertypes
                    .iter()
                    .map(|parent| &parent.name)
                    .chain([&class.name])
            });
            names = known_as
                .map(String::as_str)
                .filter(|name| self.by_stem.contains_key(name))
                .collect();
            relevant.extend(found);
            if names.is_empty() {
                break;
            }
        }
        relevant
    }
}

fn is_whole_word(text: &str, hit: std::ops::Range<usize>) -> bool {
    let neighbours = [hit.start.checked_sub(1), Some(hit.end)];
    !neighbours
        .into_iter()
        .filter_map(|at| text.as_bytes().get(at?))
        .any(u8::is_ascii_alphanumeric)
}

/// `org.example.ChatClient.Builder` without its package.
pub fn unqualified(name: &str) -> &str {
    let mut rest = name;
    while let Some((_, after)) = rest
        .split_once('.')
        .filter(|_| rest.starts_with(char::is_lowercase))
    {
        rest = after;
    }
    rest
}

/// What some `ChatClient` in the project is set up with. A client that cannot be traced may have it too.
#[derive(Clone, Copy, Default)]
pub struct ClientDefaults {
    pub params: bool,
    pub renderer: bool,
    /// An advisor of the project's own may render or fill in the request's text.
    pub rendering_advisor: bool,
}

pub struct Index<'p> {
    pub sources: &'p Sources<'p>,
    pub relevant: Vec<FileId>,
    pub client_defaults: ClientDefaults,
    beans: HashMap<&'p str, Vec<(&'p Class, &'p Method)>>,
    subtypes: HashMap<&'p str, Vec<&'p Class>>,
    /// For classes that do not give their file its name.
    by_name: HashMap<&'p str, Vec<FileId>>,
}

impl<'p> Index<'p> {
    pub fn new(sources: &'p Sources<'p>) -> Self {
        let mut index = Self {
            sources,
            relevant: sources.relevant(),
            client_defaults: ClientDefaults::default(),
            beans: HashMap::new(),
            subtypes: HashMap::new(),
            by_name: HashMap::new(),
        };
        for &file in &index.relevant {
            let holds = |word: &str| {
                memmem::find(sources.project.text(file).as_bytes(), word.as_bytes()).is_some()
            };
            index.client_defaults.params |=
                (holds("defaultSystem") || holds("defaultUser")) && holds(".param");
            index.client_defaults.renderer |= holds("defaultTemplateRenderer");
            for class in sources.classes(file) {
                index.by_name.entry(&class.name).or_default().push(file);
                for supertype in &class.supertypes {
                    index.client_defaults.rendering_advisor |= supertype.name.ends_with("Advisor")
                        && ["PromptTemplate", "TemplateRenderer", ".replace"]
                            .into_iter()
                            .any(holds);
                    index
                        .subtypes
                        .entry(unqualified(&supertype.name))
                        .or_default()
                        .push(class);
                }
                for method in class
                    .methods
                    .iter()
                    .filter(|method| method.annotations.has(&["Bean"]))
                {
                    index
                        .beans
                        .entry(unqualified(&method.returns.name))
                        .or_default()
                        .push((class, method));
                }
            }
        }
        index
    }

    /// The `@Bean` methods that return this type.
    pub fn beans(&self, type_name: &str) -> &[(&'p Class, &'p Method)] {
        self.beans.get(type_name).map_or(&[], Vec::as_slice)
    }

    pub fn subtypes(&self, type_name: &str) -> &[&'p Class] {
        self.subtypes.get(type_name).map_or(&[], Vec::as_slice)
    }

    pub fn imports(&self, class: &Class) -> &'p [String] {
        self.sources
            .unit(class.file)
            .map_or(&[], |unit| &unit.imports)
    }

    pub fn import_of(&self, name: &str, from: &Class) -> Option<&'p str> {
        let imports_name = |import: &&String| {
            import
                .strip_suffix(name)
                .is_some_and(|rest| rest.ends_with('.'))
        };
        self.imports(from)
            .iter()
            .find(imports_name)
            .map(String::as_str)
    }

    pub fn in_file(&self, file: FileId, name: &str) -> Option<&'p Class> {
        self.sources
            .classes(file)
            .iter()
            .find(|class| class.name == name)
    }

    /// The project's class that `name` means inside `from`.
    pub fn class(&self, name: &str, from: &Class) -> Option<&'p Class> {
        let last = name.rsplit('.').next()?;
        let first = name.split('.').next()?;
        if self.in_file(from.file, first).is_some() {
            return self.in_file(from.file, last);
        }
        let written = self.import_of(first, from).unwrap_or(name);
        let top = unqualified(written).split('.').next()?;
        let package = written
            .strip_suffix(unqualified(written))?
            .trim_end_matches('.');
        let own = self.sources.unit(from.file)?;
        let is_visible = |file: &FileId| {
            self.sources.unit(*file).is_some_and(|unit| match package {
                "" => {
                    let wholly = |import: &String| import.strip_suffix(".*") == Some(&unit.package);
                    unit.package == own.package
                        || own.imports.is_empty()
                        || own.imports.iter().any(wholly)
                }
                _ => unit.package == package,
            })
        };
        let files = self
            .sources
            .by_stem
            .get(top)
            .or_else(|| self.by_name.get(top))?;
        let project = self.sources.project;
        // The nearest is nearly always the one, which spares parsing its namesakes.
        let nearest = project
            .nearest(files.iter().copied(), from.file)
            .filter(is_visible);
        let file = nearest
            .or_else(|| project.nearest(files.iter().copied().filter(is_visible), from.file))?;
        self.in_file(file, last)
    }

    /// The class, then the project's classes and interfaces that it inherits from.
    pub fn lineage(&self, class: &'p Class) -> Vec<&'p Class> {
        let mut lineage = vec![class];
        for next in 0..MAX_SUPERTYPES {
            let Some(&heir) = lineage.get(next) else {
                break;
            };
            for parent in heir
                .supertypes
                .iter()
                .filter_map(|parent| self.class(&parent.name, heir))
            {
                if !lineage.contains(&parent) {
                    lineage.push(parent);
                }
            }
        }
        lineage
    }
}
