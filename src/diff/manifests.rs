//! Compares whole objects, by writing their differences as a diff and rating that.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;

use super::{
    Error, MAX_BYTES, Options, Report,
    assess::{Provenance, assess},
    format::{Detail, Entry, Tool, Verb, header, write_entry},
    source::read_file,
    tree::{ABSENT, Node, Pair, Value, documents},
};

const CONTEXT_LINES: usize = 3;
const SERVER_METADATA: [&str; 5] = [
    "managedFields",
    "resourceVersion",
    "generation",
    "uid",
    "creationTimestamp",
];

/// By kind, name, namespace and API group.
type Objects = BTreeMap<[String; 4], Node>;

/// Rates the change from one Kubernetes object to another. `Value::Null` stands for an absent side.
/// The report's diff has three lines of context.
pub fn compare_objects(old: &serde_json::Value, new: &serde_json::Value) -> Report {
    let [old, new] = [old, new].map(|side| as_written(Node::deserialize(side).unwrap_or_default()));
    let mut text = String::new();
    write_change(&old, &new, &mut text);
    assess(
        &text,
        &Provenance::Manifests(Vec::new()),
        &Options::default(),
    )
    .map_or_else(|error| Report::unreadable(&error), condensed)
}

/// Each path is a file, or a folder of `.yaml`, `.yml` and `.json` files.
pub fn compare_paths(old: &Path, new: &Path, options: &Options) -> Result<Report, Error> {
    let (old, mut new) = (load(old)?, load(new)?);
    let exact: Vec<Option<Node>> = old.keys().map(|key| new.remove(key)).collect();
    let mut text = String::new();
    let mut unchanged = Vec::new();
    for ((key, before), after) in old.into_iter().zip(exact) {
        let after = after.or_else(|| take_in_implied_namespace(&mut new, &key));
        let written = text.len();
        write_change(&before, after.as_ref().unwrap_or(&ABSENT), &mut text);
        if text.len() == written {
            let [kind, name, namespace, group] = &key;
            unchanged.push((
                Entry::new(Tool::Helm, 0, [group, kind, namespace, name]),
                before,
            ));
        }
    }
    for after in new.values() {
        write_change(&ABSENT, after, &mut text);
    }
    assess(&text, &Provenance::Manifests(unchanged), options).map(condensed)
}

/// A chart that starts or stops writing the release's namespace out does not move its objects.
fn take_in_implied_namespace(objects: &mut Objects, wanted: &[String; 4]) -> Option<Node> {
    let [kind, name, namespace, group] = wanted;
    let from = [kind.as_str(), name, "", ""].map(String::from);
    let namesakes = objects.range(from..).map(|(key, _)| key);
    let key = namesakes
        .take_while(|other| {
            other[..2] == wanted[..2] && (namespace.is_empty() || other[2].is_empty())
        })
        .find(|other| other[3] == *group)?
        .clone();
    objects.remove(&key)
}

pub fn files(path: &Path) -> impl Iterator<Item = Result<ignore::DirEntry, ignore::Error>> {
    let is_manifest = |file: &ignore::DirEntry| {
        file.path()
            .extension()
            .is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
    };
    let walk = ignore::WalkBuilder::new(path)
        .standard_filters(false)
        .hidden(true)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .build();
    walk.filter(move |file| {
        file.as_ref().map_or(true, |file| {
            !file.path().is_dir() && (file.depth() == 0 || is_manifest(file))
        })
    })
}

fn load(path: &Path) -> Result<Objects, Error> {
    let fault = |path: &Path, cause: &dyn ToString| Error::Manifests {
        path: path.display().to_string(),
        cause: cause.to_string(),
    };
    let mut objects = Objects::new();
    let mut bytes = 0;
    let paths: Result<Vec<_>, _> = if path.is_dir() {
        files(path)
            .map(|file| file.map(ignore::DirEntry::into_path))
            .collect()
    } else {
        Ok(vec![path.into()])
    };
    for file in paths.map_err(|cause| fault(path, &cause))? {
        let text = read_file(&file)?;
        bytes += text.len();
        if bytes > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        for document in
            documents(&text, |line| line as u32).map_err(|cause| fault(&file, &cause))?
        {
            let is_list =
                document.key("kind").text().ends_with("List") && document.get("items").is_some();
            let items = if is_list {
                document.key("items").items().to_vec()
            } else {
                vec![document]
            };
            for object in items
                .into_iter()
                .filter(|object| object.is_set() && !is_tool_notice(object))
            {
                let [version, kind, namespace, name] = identity(&object);
                if kind.is_empty() || version.is_empty() {
                    return Err(fault(
                        &file,
                        &format!(
                            "the document at line {} has no `apiVersion` and `kind`; give rendered manifests, such as the output of `helm template`",
                            object.line
                        ),
                    ));
                }
                let group = version.rsplit_once('/').map_or("", |(group, _)| group);
                objects.insert(
                    [kind, name, namespace, group].map(String::from),
                    as_written(object),
                );
            }
        }
    }
    Ok(objects)
}

/// Helm prints this above the manifests of a chart from a registry.
fn is_tool_notice(document: &Node) -> bool {
    document.get("Pulled").is_some()
}

fn identity(object: &Node) -> [&str; 4] {
    let name = object
        .key("metadata")
        .get("name")
        .unwrap_or(object.at("metadata.generateName"));
    [
        object.key("apiVersion"),
        object.key("kind"),
        object.at("metadata.namespace"),
        name,
    ]
    .map(Node::text)
}

/// Without what the server adds to a live object.
fn as_written(mut object: Node) -> Node {
    let drop = |node: &mut Node, keys: &[&str]| {
        if let Value::Map(fields) = &mut node.value {
            fields.retain(|(key, _)| !keys.contains(&&**key));
        }
    };
    drop(&mut object, &["status"]);
    if object.at("metadata.annotations").is_set() {
        drop(
            object.entry("metadata").entry("annotations"),
            &["kubectl.kubernetes.io/last-applied-configuration"],
        );
    }
    if object.key("metadata").is_set() {
        drop(object.entry("metadata"), &SERVER_METADATA);
    }
    object
}

fn write_change(old: &Node, new: &Node, out: &mut String) {
    let pair = Pair::new(old, new);
    let verb = match (old.is_set(), new.is_set()) {
        _ if !pair.differs() => return,
        (false, _) => Verb::Added,
        (_, false) => Verb::Removed,
        _ => Verb::Changed,
    };
    out.push_str(&header(identity(pair.latest()), verb, Detail::Lines));
    write_entry(old, new, out);
}

/// Replaces the lines far from any change or risk with `...`, once the rules have read them.
fn condensed(mut report: Report) -> Report {
    let lines: Vec<&str> = report.diff.lines().collect();
    let mut is_kept: Vec<bool> = lines.iter().map(|line| !line.starts_with("  ")).collect();
    for section in &report.sections {
        let body = section.lines.start..section.lines.end - 1;
        for edit in body
            .clone()
            .filter(|index| lines[*index].starts_with(['+', '-']))
        {
            is_kept[edit.saturating_sub(CONTEXT_LINES).max(body.start)
                ..(edit + CONTEXT_LINES + 1).min(body.end)]
                .fill(true);
        }
    }
    report
        .risks
        .iter()
        .for_each(|risk| is_kept[risk.line - 1] = true);
    let mut diff = String::new();
    let mut written = 0;
    let mut new_numbers = vec![0];
    for (index, line) in lines.iter().enumerate() {
        if is_kept[index] || is_kept[index.saturating_sub(1)] {
            diff.extend([if is_kept[index] { line } else { "..." }, "\n"]);
            written += 1;
        }
        new_numbers.push(written);
    }
    report
        .risks
        .iter_mut()
        .for_each(|risk| risk.line = new_numbers[risk.line]);
    for section in &mut report.sections {
        section.lines = new_numbers[section.lines.start]..new_numbers[section.lines.end - 1] + 1;
    }
    Report { diff, ..report }
}
