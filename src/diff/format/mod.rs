//! Splits the output of a diff tool into one entry for each object, borrowing its lines.

mod helm;
mod log;
mod patch;
mod prepare;
mod structured;
mod write;

pub use prepare::prepare;
pub use write::{header, write_entry};

/// Kinds that have no namespace. helm-diff prints the release's for them all the same.
const CLUSTER_SCOPED: &str = "APIService CSIDriver CustomResourceDefinition FlowSchema GatewayClass IngressClass \
    MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass \
    PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy \
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeSnapshotClass VolumeSnapshotContent";

pub fn is_cluster_scoped(kind: &str) -> bool {
    kind.starts_with("Cluster") && kind != "Cluster"
        || CLUSTER_SCOPED.split(' ').any(|own| own == kind)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Helm,
    Kubectl,
    Argo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Added,
    Removed,
    Changed,
    /// Helm takes it over from another release.
    Adopted,
}

/// How much of the change the entry shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Lines,
    /// The changed fields and their parents, and nothing beside them.
    Fields,
    /// The format has only headers.
    Listed,
    Suppressed,
    /// The API server refused the change, and the lines are its reasons.
    Rejected,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Both,
    Old,
    New,
    Gap,
}

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    pub sign: Sign,
    pub number: u32,
    /// Without the diff's prefix.
    pub text: &'a str,
}

impl Line<'_> {
    pub fn is_on(&self, side: Sign) -> bool {
        self.sign == side || self.sign == Sign::Both
    }

    pub fn is_edit(&self) -> bool {
        matches!(self.sign, Sign::Old | Sign::New)
    }

    pub fn is_content(&self) -> bool {
        let text = self.text.trim();
        !(text.is_empty() || text.starts_with('#') || text == "---")
    }

    pub fn column(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }
}

#[derive(Debug, Clone)]
pub struct Entry<'a> {
    pub tool: Tool,
    pub verb: Verb,
    pub detail: Detail,
    pub kind: String,
    /// Empty for the core group.
    pub group: String,
    pub name: String,
    pub namespace: String,
    /// Of the helmfile release, if that is known.
    pub release_namespace: &'a str,
    /// The line of the header.
    pub header: u32,
    pub lines: Vec<Line<'a>>,
}

impl<'a> Entry<'a> {
    pub fn new(tool: Tool, header: u32, [group, kind, namespace, name]: [&str; 4]) -> Self {
        Self {
            tool,
            verb: Verb::Changed,
            detail: Detail::Lines,
            kind: kind.into(),
            group: if group == "v1" { "" } else { group }.into(),
            name: name.into(),
            namespace: if is_cluster_scoped(kind) {
                ""
            } else {
                namespace
            }
            .into(),
            release_namespace: "",
            header,
            lines: Vec::new(),
        }
    }

    /// `Kind/name`.
    pub fn resource(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub fn last_line(&self) -> u32 {
        self.lines.last().map_or(self.header, |line| line.number)
    }

    pub fn side(&self, side: Sign) -> impl Iterator<Item = &Line<'a>> {
        self.lines.iter().filter(move |line| line.is_on(side))
    }

    pub fn has_gaps(&self) -> bool {
        self.lines.iter().any(|line| line.sign == Sign::Gap)
    }

    /// False for an excerpt that someone cut out without marking it.
    pub fn starts_at_the_top(&self) -> bool {
        self.lines
            .iter()
            .find(|line| line.is_content())
            .is_none_or(|line| {
                line.column() == 0
                    || ["apiVersion:", "kind:", "{"]
                        .iter()
                        .any(|key| line.text.trim_start().starts_with(key))
            })
    }

    /// The lines from this number on.
    pub fn lines_from(&self, number: u32) -> &[Line<'a>] {
        &self.lines[self.lines.partition_point(|line| line.number < number)..]
    }

    pub fn is_edited(&self, number: u32) -> bool {
        self.lines_from(number)
            .iter()
            .take_while(|line| line.number == number)
            .any(Line::is_edit)
    }

    pub fn in_one_hunk(&self, a: u32, b: u32) -> bool {
        let mut between = self
            .lines_from(a.min(b))
            .iter()
            .take_while(|line| line.number <= a.max(b));
        between.all(|line| line.sign != Sign::Gap)
    }

    /// The chart template that it was rendered from.
    pub fn template(&self) -> Option<&'a str> {
        self.lines
            .iter()
            .take(4)
            .find_map(|line| line.text.strip_prefix("# Source: "))
    }
}

/// Everything that was found in the input.
#[derive(Debug, Default)]
pub struct Document<'a> {
    pub entries: Vec<Entry<'a>>,
    pub releases: Vec<&'a str>,
    /// Why the input does not show the whole change.
    pub problems: Vec<String>,
    /// Something in it came from a diff tool, even if only to say that nothing differs.
    pub recognised: bool,
    /// The last entry runs up to the end of the input.
    pub ends_in_entry: bool,
}

pub fn parse(text: &str) -> Document<'_> {
    let mut document = Document::default();
    let mut log = log::Log::default();
    let mut lines = Lines {
        rest: text.lines().peekable(),
        number: 0,
    };
    while let Some(line) = lines.next() {
        let mut reading = Reading {
            lines: &mut lines,
            document: &mut document,
            log: &mut log,
        };
        match helm::read(line, &mut reading).or_else(|| patch::read(line, &mut reading)) {
            Some(mut entry) => {
                entry.lines.shrink_to_fit();
                entry.release_namespace = log.release_namespace;
                document.entries.push(entry);
                document.ends_in_entry = lines.peek().is_none();
            }
            None => log.read(line, lines.number, &mut document),
        }
    }
    if !document.entries.is_empty()
        && !text.ends_with('\n')
        && text.lines().next_back().is_some_and(helm::is_half_a_header)
    {
        document.problems.push(format!(
            "the input ends in the middle of line {}",
            lines.number
        ));
    }
    log.finish(&mut document);
    document.recognised |= !document.entries.is_empty();
    document
}

struct Lines<'a> {
    rest: std::iter::Peekable<std::str::Lines<'a>>,
    /// Of the line last taken.
    number: u32,
}

impl<'a> Lines<'a> {
    fn peek(&mut self) -> Option<&'a str> {
        self.rest.peek().copied()
    }

    fn next(&mut self) -> Option<&'a str> {
        let line = self.rest.next()?;
        self.number += 1;
        Some(line)
    }
}

/// What a format's reader works on.
struct Reading<'r, 'a> {
    lines: &'r mut Lines<'a>,
    document: &'r mut Document<'a>,
    log: &'r mut log::Log<'a>,
}

impl<'a> Reading<'_, 'a> {
    /// Takes the next line into an entry.
    fn take(&mut self, sign: Sign, text: &'a str) -> Line<'a> {
        self.lines.next();
        Line {
            sign,
            number: self.lines.number,
            text,
        }
    }

    /// Passes over the next line if it is one that stderr dropped into the middle of an entry.
    fn skip_interruption(&mut self) -> bool {
        let Some(line) = self.lines.peek() else {
            return false;
        };
        if log::ends_entry(line) || helm::is_header(line) || patch::is_header(line) {
            return false;
        }
        self.lines.next();
        self.log.read(line, self.lines.number, self.document);
        true
    }
}
