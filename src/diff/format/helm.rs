//! helm-diff's default and `simple` output.

use super::{Detail, Entry, Reading, Sign, Tool, Verb};
use crate::diff::tree::split_key;

/// Ends the header of an entry that we wrote from `structured` output.
const FIELDS_CHANGED: &str = " has changed in these fields:";

pub const ENDINGS: [(&str, Verb, Detail); 10] = [
    (" has been added:", Verb::Added, Detail::Lines),
    (" has been removed:", Verb::Removed, Detail::Lines),
    (" has changed:", Verb::Changed, Detail::Lines),
    (" changed ownership:", Verb::Adopted, Detail::Lines),
    (
        " has changed, but diff is empty after suppression.",
        Verb::Changed,
        Detail::Suppressed,
    ),
    (FIELDS_CHANGED, Verb::Changed, Detail::Fields),
    (" to be added.", Verb::Added, Detail::Listed),
    (" to be removed.", Verb::Removed, Detail::Listed),
    (" to be changed.", Verb::Changed, Detail::Listed),
    (" to change ownership.", Verb::Adopted, Detail::Listed),
];

pub fn is_header(line: &str) -> bool {
    header(line, 0).is_some()
}

pub fn has_header_ending(line: &str) -> bool {
    ENDINGS
        .iter()
        .any(|(ending, ..)| line.trim_end().ends_with(ending))
}

/// Whether the line begins as a header or helmfile's line for a release does, and stops short.
pub fn is_half_a_header(line: &str) -> bool {
    let namespace = line.split(',').next().unwrap_or_default();
    let is_label = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let begins_so = line.starts_with(char::is_alphabetic) && namespace.bytes().all(is_label);
    begins_so && !is_header(line) || line.starts_with("Compar") && !line.contains(", chart=")
}

fn header<'a>(line: &str, number: u32) -> Option<Entry<'a>> {
    if line.starts_with([' ', '\t', '+', '-']) {
        return None;
    }
    let line = line.trim_end();
    let (key, verb, detail) = ENDINGS
        .iter()
        .find_map(|(ending, verb, detail)| Some((line.strip_suffix(ending)?, *verb, *detail)))?;
    let identity =
        object_key(key).or_else(|| is_template_path(key).then_some(["", "Template", "", key]))?;
    Some(Entry {
        verb,
        detail,
        ..Entry::new(Tool::Helm, number, identity)
    })
}

/// `NAMESPACE, NAME, KIND (API)`.
pub fn object_key(key: &str) -> Option<[&str; 4]> {
    let (rest, group) = key.strip_suffix(')')?.rsplit_once(" (")?;
    let (namespace, rest) = rest.split_once(", ")?;
    let (name, kind) = rest.rsplit_once(", ")?;
    let group = group.split('/').next().unwrap_or(group);
    (!namespace.contains([' ', '\t']) && !kind.contains(' '))
        .then_some([group, kind, namespace, name])
}

/// `helm diff release` names the template instead, and numbers its further objects.
fn is_template_path(key: &str) -> bool {
    let path = key
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .trim_end();
    path.contains('/') && !path.contains(' ')
}

pub(super) fn read<'a>(line: &'a str, reading: &mut Reading<'_, 'a>) -> Option<Entry<'a>> {
    let mut entry = header(line, reading.lines.number)?;
    if matches!(entry.detail, Detail::Lines | Detail::Fields) {
        read_body(&mut entry, reading);
    }
    if entry.kind == "Template" {
        identify_from_body(&mut entry);
    }
    let says = |start: &str| {
        entry
            .lines
            .iter()
            .take(3)
            .any(|line| line.is_edit() && line.text.starts_with(start))
    };
    let is_masked = says("Changes suppressed on sensitive content")
        || says("Error parsing old secret")
        || says("Error parsing new secret");
    if entry.detail == Detail::Lines
        && (is_masked
            || entry
                .lines
                .iter()
                .all(|line| line.text.is_empty() && line.sign != Sign::Gap))
    {
        entry.detail = Detail::Suppressed;
    }
    Some(entry)
}

fn read_body<'a>(entry: &mut Entry<'a>, reading: &mut Reading<'_, 'a>) {
    while let Some(line) = reading.lines.peek() {
        let unprefixed = || {
            line.get(1..)
                .map_or("", |rest| rest.strip_prefix(' ').unwrap_or(rest))
        };
        let (sign, text) = match line.as_bytes() {
            _ if line.trim_end() == "..." => (Sign::Gap, ""),
            [b'+'] | [b'+', b' ', ..] => (Sign::New, unprefixed()),
            [b'-'] | [b'-', b' ', ..] => (Sign::Old, unprefixed()),
            [] | [b' '] | [b' ', b' ', ..] if super::log::release_outcome(line).is_none() => {
                (Sign::Both, unprefixed())
            }
            _ if reading.skip_interruption() => continue,
            _ => break,
        };
        entry.lines.push(reading.take(sign, text));
    }
}

fn identify_from_body(entry: &mut Entry<'_>) {
    let mut in_metadata = false;
    let (mut group, mut kind, mut namespace, mut name) = ("", None, "", None);
    for line in entry.side(if entry.verb == Verb::Added {
        Sign::New
    } else {
        Sign::Old
    }) {
        let Some((key, value)) = split_key(line.text.trim_start()) else {
            continue;
        };
        let value = value.trim_matches(['"', '\'']);
        match (line.column(), key) {
            (0, "apiVersion") => group = value.split('/').next().unwrap_or(value),
            (0, "kind") => kind = Some(value),
            (1..=4, "name") if in_metadata => name = name.or(Some(value)),
            (1..=4, "namespace") if in_metadata => namespace = value,
            _ => {}
        }
        if line.column() == 0 {
            in_metadata = key == "metadata";
        }
    }
    let Some(kind) = kind.or_else(|| kind_from_path(&entry.name)) else {
        return;
    };
    let found = Entry::new(
        Tool::Helm,
        entry.header,
        [group, kind, namespace, name.unwrap_or(&entry.name)],
    );
    (entry.group, entry.kind, entry.namespace, entry.name) =
        (found.group, found.kind, found.namespace, found.name);
}

/// When a gap hides `kind`, the template's file name usually holds it.
fn kind_from_path(path: &str) -> Option<&'static str> {
    const KINDS: [&str; 15] = [
        "Deployment",
        "StatefulSet",
        "DaemonSet",
        "CronJob",
        "Job",
        "ConfigMap",
        "Secret",
        "ServiceAccount",
        "Service",
        "ClusterRoleBinding",
        "RoleBinding",
        "ClusterRole",
        "Role",
        "NetworkPolicy",
        "Ingress",
    ];
    let file = path
        .rsplit('/')
        .next()?
        .to_lowercase()
        .replace(['-', '_'], "");
    let short = [
        ("pvc", "PersistentVolumeClaim"),
        ("svc", "Service"),
        ("pdb", "PodDisruptionBudget"),
    ];
    let by_short = short
        .into_iter()
        .find(|(name, _)| file.contains(name))
        .map(|(_, kind)| kind);
    KINDS
        .into_iter()
        .find(|kind| file.contains(&kind.to_lowercase()))
        .or(by_short)
}
