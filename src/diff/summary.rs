//! The report's headline: what really changes, and what that amounts to.

use super::{
    Level, Report,
    format::{Detail, Verb},
    rules::{Image, Site, containers},
    tree::{HIDDEN, INDEX, Pair},
};
use crate::text::clean;
use crate::wording::count;

const NAMED: usize = 2;
const DETAILS: usize = 3;

const NOISE: [&str; 16] = [
    "helm.sh/chart",
    "chart",
    "app.kubernetes.io/version",
    "generation",
    "resourceVersion",
    "uid",
    "creationTimestamp",
    "managedFields",
    "status",
    "caBundle",
    "description",
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/revision",
    "argocd.argoproj.io/tracking-id",
    "controller-gen.kubebuilder.io/version",
    "deprecated.daemonset.template.generation",
];

/// Below these the keys are the user's own, and say less than the parent does.
const SUMMED_UP: [&str; 20] = [
    "labels",
    "annotations",
    "selector",
    "data",
    "stringData",
    "env",
    "args",
    "command",
    "resources",
    "rules",
    "ports",
    "schema",
    "volumes",
    "volumeMounts",
    "volumeClaimTemplates",
    "affinity",
    "tolerations",
    "nodeSelector",
    "subjects",
    "roleRef",
];

#[derive(Default)]
pub struct Changes {
    removed: Vec<String>,
    renamed: Vec<String>,
    changed: Vec<String>,
    added: Vec<String>,
    cosmetic: usize,
}

impl Changes {
    pub fn note(&mut self, site: &Site<'_>) {
        let resource = site.entry.resource();
        match (site.verb, site.successor) {
            (_, Some(next)) => self.renamed.push(format!("{resource} with {next}")),
            (Verb::Removed, _) => self.removed.push(resource),
            (Verb::Added, _) => self.added.push(resource),
            (Verb::Adopted, _) => self.changed.push(format!("{resource} (ownership)")),
            _ if !matches!(site.entry.detail, Detail::Lines | Detail::Fields) => {
                self.changed.push(resource)
            }
            _ => match details(site).join(", ") {
                details if details.is_empty() => self.cosmetic += 1,
                // A workload's change is what a reader looks for first.
                details if site.pod.new.exists() || site.at("spec.replicas").differs() => {
                    let position = self.changed.len().min(usize::from(
                        self.changed
                            .first()
                            .is_some_and(|first| first.contains('→')),
                    ));
                    self.changed
                        .insert(position, format!("{resource} ({details})"));
                }
                details => self.changed.push(format!("{resource} ({details})")),
            },
        }
    }

    /// Empty if the diff has no entry.
    pub fn sentence(&self) -> String {
        let groups = [
            ("removes", &self.removed),
            ("replaces", &self.renamed),
            ("changes", &self.changed),
            ("adds", &self.added),
        ];
        let mut clauses: Vec<String> = groups
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(verb, names)| format!("{verb} {}", some_of(names)))
            .collect();
        if self.cosmetic > 0 {
            let objects = count(
                self.cosmetic,
                if clauses.is_empty() {
                    "object"
                } else {
                    "other object"
                },
            );
            clauses.push(format!(
                "only version labels, formatting or bookkeeping differ in {objects}"
            ));
        }
        let mut sentence = clean(&clauses.join("; "));
        if let Some(first) = sentence.get_mut(..1) {
            first.make_ascii_uppercase();
            sentence.push('.');
        }
        sentence
    }
}

fn some_of(names: &[String]) -> String {
    match names.len() {
        0..=NAMED => names.join(" and "),
        all => format!("{} and {} more", names[..NAMED].join(", "), all - NAMED),
    }
}

fn details(site: &Site<'_>) -> Vec<String> {
    let mut details = Vec::new();
    for image in containers(site.pod)
        .into_iter()
        .filter_map(|container| container.key("image").replaced())
    {
        let [old, new] = [image.old, image.new].map(|side| Image::parse(side.text()));
        add(
            &mut details,
            match (old.repository == new.repository, old.tag == new.tag) {
                (true, true) => format!("{} image digest", new.program()),
                (true, false) => format!(
                    "{} {} → {}",
                    new.program(),
                    old.tag,
                    if new.tag.is_empty() {
                        "untagged"
                    } else {
                        new.tag
                    }
                ),
                (false, _) => format!("image → {}", new.repository),
            },
        );
    }
    collect(site.root, &mut details);
    if details.len() > DETAILS {
        details.truncate(DETAILS);
        details.push("…".into());
    }
    details
}

fn add(details: &mut Vec<String>, detail: String) {
    if !details.contains(&detail) {
        details.push(detail);
    }
}

fn collect(parent: Pair<'_>, details: &mut Vec<String>) {
    let items = parent.items().into_iter().map(|item| Pair {
        name: parent.name,
        ..item
    });
    for pair in parent.fields().chain(items) {
        if details.len() > DETAILS {
            return;
        }
        let is_leaf = [pair.old, pair.new]
            .iter()
            .all(|side| side.fields().is_empty() && side.items().is_empty());
        let is_one_sided = !pair.old.exists() || !pair.new.exists();
        let is_whole = is_one_sided && !matches!(pair.name, "metadata" | "annotations" | "labels");
        let name = if pair.name.starts_with(HIDDEN) {
            parent.name
        } else {
            pair.name
        };
        match name {
            _ if is_leaf && !pair.differs() || is_noise(pair, parent) => {}
            "image" | INDEX if pair.replaced().is_some() => {}
            "replicas" | "storage" if is_leaf => {
                add(details, format!("{name} {} → {}", pair.old, pair.new))
            }
            "annotations" if is_restart(pair) => add(details, "pod restart".into()),
            _ if is_leaf
                || is_whole
                || SUMMED_UP.contains(&name)
                || pair.name.starts_with(HIDDEN) =>
            {
                if matters(pair) {
                    add(details, name.into());
                }
            }
            _ => collect(pair, details),
        }
    }
}

fn is_noise(pair: Pair<'_>, parent: Pair<'_>) -> bool {
    NOISE.contains(&pair.name) && !matches!(parent.name, "matchLabels" | "selector" | "data")
}

fn is_restart(annotations: Pair<'_>) -> bool {
    let restarts =
        |key: &str| key.starts_with("checksum") || key.ends_with("restartedAt") || key == "rollme";
    annotations.differs()
        && annotations
            .fields()
            .all(|mark| restarts(mark.name) || !mark.differs())
}

/// Whether anything but noise differs.
fn matters(pair: Pair<'_>) -> bool {
    if pair.name == "volumeClaimTemplates"
        || pair.old.fields().is_empty() && pair.new.fields().is_empty()
    {
        return pair.differs();
    }
    pair.fields()
        .any(|field| !is_noise(field, pair) && matters(field))
        || pair.name == "emptyDir" && pair.differs()
}

/// Both sentences.
pub fn headline(report: &Report) -> String {
    let live = || report.risks.iter().filter(|risk| risk.waived.is_none());
    let unread = report
        .risks
        .iter()
        .filter(|risk| risk.rule == "not-reviewed")
        .count();
    let tally = [Level::High, Level::Medium, Level::Low]
        .map(|level| (live().filter(|risk| risk.level == level).count(), level));
    let mut parts: Vec<String> = tally
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, level)| format!("{number} {level}"))
        .collect();
    let waived = report.risks.len() - live().count();
    parts.extend((waived > 0).then(|| format!("{waived} waived")));
    let risks = format!(
        "{}: {}",
        count(report.risks.len(), "risk"),
        parts.join(", ")
    );
    let verdict = match (report.complete, parts.is_empty()) {
        (true, true) if report.changes.is_empty() => return "No changes.".into(),
        (true, true) => "No risks found.".into(),
        (true, false) if unread > 0 => format!(
            "{risks}; {} could not be reviewed.",
            count(unread, "object")
        ),
        (true, false) => format!("{risks}."),
        (false, true) => "The diff is incomplete, so the deploy cannot be rated.".into(),
        (false, false) => format!("{risks}; the diff is incomplete, so there may be more."),
    };
    format!("{} {verdict}", report.changes).trim_start().into()
}
