//! What a rule looks at: one object, or a part of it, and the rest of the diff.

use super::{Hit, Neighbours, graded, hit, listed, mentions};
use crate::diff::{
    Level,
    format::{Detail, Entry, Tool, Verb},
    tree::{ABSENT, Node, Pair},
};
use crate::text::shell_word;

pub const WORKLOADS: &str = "Deployment StatefulSet DaemonSet ReplicaSet Rollout Job CronJob Pod";
pub const SERVERS: &str = "Deployment StatefulSet DaemonSet Rollout";

/// Charts name their hook Jobs after the moment or the chore.
const HOOK_WORDS: &str = "hook migrat admission certgen patch upgrade install pre- post- setup init bootstrap cleanup startupapicheck create test";

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub entry: &'a Entry<'a>,
    pub verb: Verb,
    pub root: Pair<'a>,
    /// Absent on both sides unless this is a workload.
    pub pod: Pair<'a>,
    /// The root, the pod spec or a container, as the rule's scope says.
    pub here: Pair<'a>,
    /// The name of the object that takes this one's place.
    pub successor: Option<&'a str>,
    pub others: &'a Neighbours<'a>,
}

pub fn pod_spec<'a>(kind: &str, root: Pair<'a>) -> Pair<'a> {
    let path = match kind {
        "Pod" => "spec",
        "CronJob" => "spec.jobTemplate.spec.template.spec",
        "ScaledJob" => "spec.jobTargetRef.template.spec",
        _ => "spec.template.spec",
    };
    let pod = root.at(path);
    let is_pod = listed(WORKLOADS, kind) || pod.latest().get("containers").is_some();
    if is_pod {
        pod
    } else {
        Pair::new(&ABSENT, &ABSENT)
    }
}

/// The containers that the new side has.
pub fn containers(pod: Pair<'_>) -> Vec<Pair<'_>> {
    let lists = ["containers", "initContainers", "ephemeralContainers"].into_iter();
    let all = lists.flat_map(|name| {
        pod.key(name)
            .items()
            .into_iter()
            .map(move |item| Pair { name, ..item })
    });
    all.filter(|container| container.new.exists()).collect()
}

impl<'a> Site<'a> {
    pub fn kind(&self) -> &'a str {
        &self.entry.kind
    }

    pub fn name(&self) -> &'a str {
        &self.entry.name
    }

    pub fn at(&self, path: &'a str) -> Pair<'a> {
        self.here.at(path)
    }

    pub fn is_new(&self) -> bool {
        self.verb == Verb::Added
    }

    /// Nothing of the object is hidden, so what it lacks is really missing.
    pub fn is_whole(&self) -> bool {
        self.entry.detail == Detail::Lines && !self.root.new.open
    }

    /// False for what merely seems to change because a hunk's items were matched wrongly.
    pub fn is_written(&self, node: &Node) -> bool {
        self.is_whole() || self.entry.is_edited(node.line)
    }

    /// The value at `path`, if the change sets it to `value`.
    pub fn sets(&self, path: &'a str, value: &str) -> Option<Pair<'a>> {
        self.at(path)
            .became(value)
            .filter(|pair| self.is_written(pair.new))
    }

    /// A setting of this container's `securityContext`, or else of the pod's.
    pub fn in_effect(&self, key: &'a str) -> Pair<'a> {
        let [own, shared] = [self.here, self.pod].map(|it| it.key("securityContext").at(key));
        let either = |own: &'a Node, shared| if own.exists() { own } else { shared };
        Pair {
            old: either(own.old, shared.old),
            new: either(own.new, shared.new),
            ..own
        }
    }

    /// Every label and annotation of the object. Behind a gap the two cannot be told apart.
    pub fn marks(&self) -> impl Iterator<Item = Pair<'a>> + use<'a> {
        let metadata = self.root.key("metadata");
        metadata
            .key("annotations")
            .fields()
            .chain(metadata.key("labels").fields())
    }

    pub fn mark(&self, key: &'a str) -> Pair<'a> {
        let absent = Pair {
            name: key,
            old: &ABSENT,
            new: &ABSENT,
        };
        self.marks().find(|mark| mark.name == key).unwrap_or(absent)
    }

    pub fn is_hook(&self) -> bool {
        ["helm.sh/hook", "argocd.argoproj.io/hook"]
            .iter()
            .any(|key| self.mark(key).latest().is_set())
    }

    /// A gap hides the annotation that would make it a Helm hook.
    pub fn may_be_a_hook(&self) -> bool {
        let metadata = self.root.new.key("metadata");
        self.entry.tool == Tool::Helm && (!metadata.exists() || metadata.open)
    }

    /// It may be a hook, and its name or its template says that it is.
    pub fn seems_a_hook(&self) -> bool {
        let names = [self.name(), self.entry.template().unwrap_or_default()];
        self.may_be_a_hook() && names.iter().any(|name| mentions(name, HOOK_WORDS))
    }

    /// The tool deletes and recreates it instead of updating it, so that no field is immutable.
    pub fn is_recreated(&self) -> bool {
        self.is_hook()
            || self.successor.is_some()
            || self
                .mark("argocd.argoproj.io/sync-options")
                .new
                .text()
                .contains("Force=true")
    }

    /// Its tool stops managing it, and leaves it in the cluster.
    fn is_kept(&self) -> bool {
        self.verb == Verb::Removed
            && match self.entry.tool {
                Tool::Helm => self.mark("helm.sh/resource-policy").old.is("keep"),
                Tool::Argo => self
                    .mark("argocd.argoproj.io/sync-options")
                    .old
                    .text()
                    .contains("Prune=false"),
                Tool::Kubectl => false,
            }
    }

    /// The container's name, if the diff shows it together with this line.
    pub fn container_name(&self, line: u32) -> Option<&'a str> {
        let name = self.here.latest().get("name")?;
        self.entry.in_one_hunk(name.line, line).then(|| name.text())
    }

    /// ` -n shop`, or nothing.
    pub fn namespace_flag(&self) -> String {
        match self.entry.namespace.as_str() {
            "" => String::new(),
            namespace => format!(" -n {}", shell_word(namespace)),
        }
    }

    /// A command on this object, in backticks: `kubectl VERB KIND/NAME -n NS REST`.
    pub fn kubectl(&self, verb: &str, rest: &str) -> String {
        let target = shell_word(&format!("{}/{}", self.kind().to_lowercase(), self.name()));
        let command = format!("kubectl {verb} {target}{} {rest}", self.namespace_flag());
        format!("`{}`", command.trim_end())
    }

    /// How to stop this tool from deleting the object.
    pub fn way_to_keep(&self) -> String {
        match self.entry.tool {
            Tool::Helm => format!(
                "Put it back in the chart, or first run {} so that Helm leaves it",
                self.kubectl("annotate", "helm.sh/resource-policy=keep")
            ),
            Tool::Argo => format!(
                "Put it back in Git, or first run {} so that the sync leaves it",
                self.kubectl("annotate", "argocd.argoproj.io/sync-options=Prune=false")
            ),
            Tool::Kubectl => "Put it back in the manifests, or apply without `--prune`".into(),
        }
    }

    /// The hit for a deletion that has this effect, or a remark if nothing is really deleted.
    pub(super) fn removal(&self, effect: &str, otherwise: &str) -> Option<Hit> {
        let (header, name) = (self.entry.header, self.name());
        if self.is_kept() || self.is_hook() {
            let why = if self.is_kept() {
                "is marked to be kept"
            } else {
                "is a hook"
            };
            let what = format!(
                "is dropped from the manifests, but {why}, so this deploy does not delete it"
            );
            return graded(
                Level::Low,
                header,
                what,
                format!(
                    "Once nothing needs it, run {}",
                    self.kubectl("delete", "--ignore-not-found")
                ),
            );
        }
        match self.successor {
            Some(next) => {
                let keep = match next.ends_with(&format!("/{name}")) {
                    true => format!("it in the namespace {}", self.entry.namespace),
                    false => format!("the name {name} (`fullnameOverride` pins it in most charts)"),
                };
                hit(
                    header,
                    format!("is deleted and created anew as {next}, so {effect}"),
                    format!("Keep {keep}. If the move is meant, {otherwise}"),
                )
            }
            None => hit(
                header,
                format!("is deleted, so {effect}"),
                format!("{}. If it is meant to go, {otherwise}", self.way_to_keep()),
            ),
        }
    }

    /// As [`Self::removal`], for a kind that loses nothing by being renamed.
    pub(super) fn loss(&self, effect: &str, otherwise: &str) -> Option<Hit> {
        self.successor
            .is_none()
            .then(|| self.removal(effect, otherwise))?
    }

    /// Advice to save the object before it goes.
    pub fn save_first(&self) -> String {
        format!("save it first with {}", self.kubectl("get", "-o yaml"))
    }
}
