//! Tells whether helm-diff's output was cut off. Unlike the other formats it has no counts and no end mark.

use super::{
    format::{Detail, Entry, Line, Sign, Tool, Verb},
    rules::pod_spec,
    tree::{Node, Rebuilt, split_key},
};

const KINDS_WITH_SPEC: [&str; 13] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "CronJob",
    "Pod",
    "Service",
    "Ingress",
    "PersistentVolumeClaim",
    "PersistentVolume",
    "PodDisruptionBudget",
    "HorizontalPodAutoscaler",
    "NetworkPolicy",
];

/// Charts do leave these empty, even on a document's last line.
const OFTEN_EMPTY: [&str; 12] = [
    "annotations",
    "labels",
    "data",
    "resources",
    "volumes",
    "volumeMounts",
    "env",
    "nodeSelector",
    "affinity",
    "tolerations",
    "securityContext",
    "imagePullSecrets",
];

/// `input` is all of the text, if this entry runs up to its end.
pub fn problem(entry: &Entry<'_>, trees: &Rebuilt, input: Option<&str>) -> Option<String> {
    let (resource, line) = (entry.resource(), entry.last_line());
    if entry.kind == "Template" {
        return Some(format!(
            "the diff of {} does not show its kind; run it with full context",
            entry.name
        ));
    }
    if trees.malformed && entry.lines.iter().any(|line| line.text.starts_with('{')) {
        return Some(format!(
            "{resource} is neither valid JSON nor valid YAML, so it was not reviewed"
        ));
    }
    let input = input.filter(|_| entry.tool == Tool::Helm && entry.verb != Verb::Adopted)?;
    let is_cut = match entry.detail {
        Detail::Lines => is_cut(entry, trees, input),
        Detail::Suppressed => entry.lines.is_empty() && input.trim_end().ends_with(':'),
        _ => false,
    };
    is_cut.then(|| {
        format!("the diff of {resource} seems cut short at line {line}, where the input ends")
    })
}

fn is_cut(entry: &Entry<'_>, trees: &Rebuilt, input: &str) -> bool {
    let shown = || {
        entry
            .lines
            .iter()
            .filter(|line| line.sign != Sign::Both || !line.text.trim().is_empty())
    };
    let Some(last) = shown().next_back() else {
        return true;
    };
    if !shown().any(|line| line.is_edit() && !line.text.is_empty()) {
        return true;
    }
    // helmfile ends each release with a blank line, and a removal ends with a lone `+`.
    let is_closed =
        input.ends_with("\n\n") || entry.verb == Verb::Removed && last.sign == Sign::New;
    if last.sign == Sign::Gap || is_closed {
        return false;
    }
    // Something typed by hand as an example owes us no complete object.
    let is_tools_own = entry.template().is_some()
        || entry.has_gaps()
        || entry.lines[0].text.is_empty()
        || !input.ends_with('\n');
    let is_unfinished = match entry.verb {
        Verb::Removed => entry.kind != "Secret",
        _ if entry.has_gaps() => ends_too_early(entry, trees),
        _ => lacks_essentials(entry, trees),
    };
    let is_bare_key = |(key, value): (&str, &str)| value.is_empty() && !OFTEN_EMPTY.contains(&key);
    let dangles = entry.kind != "ConfigMap"
        && split_key(last.text.trim_start_matches([' ', '-'])).is_some_and(is_bare_key);
    dangles
        || is_tools_own && is_unfinished
        || !input.ends_with('\n') && !is_whole_line(last, input)
}

/// An object with a spec never ends in its metadata, nor a workload before its pod spec.
fn ends_too_early(entry: &Entry<'_>, trees: &Rebuilt) -> bool {
    let ending: &[&str] = &trees.ending;
    let spec = trees.new.get("spec");
    let is_early = spec.is_some_and(|spec| spec.line != 0 && !spec.is_set())
        || matches!(
            ending,
            ["metadata" | "kind" | "apiVersion", ..]
                | ["spec", "selector", "matchLabels"]
                | ["spec", "template", "metadata", ..]
                | ["spec", "replicas"]
        );
    let selects_last = matches!(
        entry.kind.as_str(),
        "PodDisruptionBudget" | "PersistentVolumeClaim"
    ) && ending.first() == Some(&"spec");
    is_early && !selects_last && KINDS_WITH_SPEC.contains(&entry.kind.as_str())
}

fn lacks_essentials(entry: &Entry<'_>, trees: &Rebuilt) -> bool {
    let (object, pod) = (&trees.new, pod_spec(&entry.kind, trees.pair()).new);
    if !object.exists() {
        return entry.verb == Verb::Changed;
    }
    let containers = pod.key("containers").items();
    let runs_nothing = containers.is_empty()
        || containers
            .iter()
            .any(|container: &Node| container.get("image").is_none());
    let has_pods = KINDS_WITH_SPEC[..6].contains(&entry.kind.as_str());
    !object.key("metadata").is_set()
        || KINDS_WITH_SPEC.contains(&entry.kind.as_str()) && !object.key("spec").is_set()
        || has_pods && runs_nothing
}

/// With no newline after it, the last line counts only if its value shows that it is all there.
fn is_whole_line(last: &Line<'_>, input: &str) -> bool {
    let text = last.text.trim().trim_start_matches("- ");
    let Some(value) = split_key(text)
        .map(|(_, value)| value)
        .or((text.len() < last.text.trim().len()).then_some(text))
    else {
        return false;
    };
    let wraps = |(open, close): &(char, char)| {
        value.len() > 1 && value.starts_with(*open) && value.ends_with(*close)
    };
    let recurs = !value.is_empty()
        && [" ", ","]
            .iter()
            .any(|end| input.contains(&format!(", {value}{end}")))
        || input.contains(&format!(" {value}\n"));
    [('"', '"'), ('\'', '\''), ('{', '}'), ('[', ']')]
        .iter()
        .any(wraps)
        || ["true", "false", "Mi", "Gi", "TCP"]
            .iter()
            .any(|end| value.ends_with(end))
        || !value.is_empty() && recurs
}
