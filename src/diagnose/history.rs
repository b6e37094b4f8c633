//! What changed, and whether that explains the failure.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::container::is_steady;
use super::diagnosis::{Cure, Diagnosis, Suspect};
use super::inquiry::{Inquiry, Seen};
use super::objects::{is_deleted, revision_hash, scalar};
use super::patient::Workload;
use super::reading::{capture, mentions, pattern};
use crate::incident::{Change, Evidence, ObjectChange, Rollout, Target};
use crate::text::{self, Json};

/// How many earlier revisions are compared with the current one.
const REVISIONS_BACK: usize = 4;

#[derive(Default)]
pub struct History {
    pub last_change: Option<Rollout>,
    pub culprit: Option<Culprit>,
    pub ruled_out: Vec<String>,
}

/// The change with which the failure began.
pub struct Culprit {
    /// When it began, as a sentence.
    pub began: String,
    pub change: Option<ObjectChange>,
    /// Taking it back. None where that is unsafe, or would not help.
    pub cure: Option<Cure>,
    /// Why it is not taken back, as a sentence.
    pub caution: Option<String>,
    pub summary: String,
    pub evidence: Vec<Evidence>,
    /// Neither the image nor the command is among what changed.
    pub is_settings_only: bool,
}

pub async fn review(inquiry: &Inquiry<'_>, diagnosis: &Diagnosis) -> History {
    let target = diagnosis.site.workload.as_ref().unwrap_or(&inquiry.subject);
    if !matches!(
        target.kind.as_str(),
        "Deployment" | "StatefulSet" | "DaemonSet" | "Rollout"
    ) {
        return History::default();
    }
    let revisions = inquiry.about("get_rollout_history", target).await;
    let [earlier @ .., current] = revisions.items() else {
        return History::default();
    };
    let Some(previous) = earlier.last() else {
        return History {
            ruled_out: vec!["A bad rollout: there is only one revision.".to_owned()],
            ..History::default()
        };
    };
    let latest = changes(inquiry, target, previous, current).await;
    let last_change = Rollout {
        at: rolled_out_at(inquiry, target, current).await,
        revision: number(current),
        summary: summary(latest.data().list("/changes")),
    };
    let site = &diagnosis.site;
    let acquittal = if !current.text("/name").ends_with(&site.revision_hash) {
        Some("the failing pod is of an earlier revision")
    } else if site.ran_well {
        Some("the pod ran well on it at first")
    } else {
        None
    };
    let culprit = match acquittal {
        Some(_) => None,
        None => culprit(inquiry, target, diagnosis, earlier, current).await,
    };
    let mut ruled_out = Vec::new();
    if culprit.is_none() && diagnosis.is_explained() {
        let why = acquittal.unwrap_or("that does not explain this failure");
        ruled_out.push(format!(
            "A bad rollout: revision {} changed {}, and {why}.",
            last_change.revision, last_change.summary
        ));
    }
    History {
        last_change: Some(last_change),
        culprit,
        ruled_out,
    }
}

/// Looks first at a revision that still serves. Then goes back, past those that failed too or that differ in nothing
/// that matters, such as a restart.
async fn culprit(
    inquiry: &Inquiry<'_>,
    target: &Target,
    diagnosis: &Diagnosis,
    earlier: &[Value],
    current: &Value,
) -> Option<Culprit> {
    let workload = Workload::read(inquiry, target).await;
    let record = |revision: &Value| record_of(&workload, revision, inquiry.case.now);
    let serving = earlier
        .iter()
        .rfind(|revision| record(revision) == Record::Serving);
    let others = earlier
        .iter()
        .rev()
        .take(REVISIONS_BACK)
        .filter(|revision| record(revision) != Record::Failed);
    for revision in serving.into_iter().chain(others) {
        let seen = changes(inquiry, target, revision, current).await;
        let all = seen.data().list("/changes");
        let guilty: Vec<&Value> = all
            .iter()
            .filter(|change| explains(change, diagnosis))
            .collect();
        if !guilty.is_empty() {
            let quotes = guilty
                .iter()
                .filter_map(|change| seen.quote_message(change.text("/line")));
            let (good, summary) = (number(revision), summary(guilty.iter().copied()));
            return Some(Culprit {
                began: format!("It began with the rollout after revision {good}, which changed {summary}."),
                change: None,
                cure: Change::rollback(&target.kind, Some(good)).map(|change| Cure {
                    change,
                    target: target.clone(),
                    reason: format!("The failure began with a change to {summary}, which revision {good} does not have."),
                    predicted_effect: format!("Every pod of {target} runs the template of revision {good}, is Ready and stays so."),
                }),
                caution: None,
                summary,
                evidence: quotes.take(3).collect(),
                is_settings_only: !guilty.iter().any(|change| is_code(change.text("/path"))),
            });
        }
        if !all
            .iter()
            .all(|change| change.text("/path").starts_with("metadata"))
        {
            break;
        }
    }
    None
}

/// How an earlier revision has fared.
#[derive(PartialEq)]
enum Record {
    Serving,
    Failed,
    Unknown,
}

/// By its pods, or by their events once they are gone.
fn record_of(workload: &Workload, revision: &Value, now: Timestamp) -> Record {
    let name = revision.text("/name");
    let is_own = |pod: &&Value| {
        !is_deleted(pod) && !revision_hash(pod).is_empty() && name.ends_with(revision_hash(pod))
    };
    let mut pods = workload.pods().iter().filter(is_own).peekable();
    if pods.peek().is_some() {
        return if pods.any(|pod| is_steady(pod, now)) {
            Record::Serving
        } else {
            Record::Failed
        };
    }
    let happened = |reason: &str| {
        let is_about_it = |event: &Value| {
            event
                .text("/involvedObject/name")
                .rsplit_once('-')
                .is_some_and(|(parent, _)| parent == name)
        };
        workload
            .events
            .items()
            .iter()
            .any(|event| event.text("/reason") == reason && is_about_it(event))
    };
    // Only a container that is running is killed, so one that was not was still backing off when it was replaced.
    if happened("Failed") && !happened("Started") || happened("BackOff") && !happened("Killing") {
        Record::Failed
    } else {
        Record::Unknown
    }
}

async fn changes(inquiry: &Inquiry<'_>, target: &Target, from: &Value, to: &Value) -> Seen {
    let arguments = json!({"namespace": target.namespace, "workload": target.to_string(), "from": number(from), "to": number(to)});
    inquiry.call("get_changes", arguments).await
}

/// A revision that was returned to keeps its first date, so its oldest pod dates the rollout better.
async fn rolled_out_at(inquiry: &Inquiry<'_>, target: &Target, revision: &Value) -> Timestamp {
    let history = inquiry.about("get_rollout_history", target).await;
    let created = revision.time("/created").unwrap_or_default();
    if history
        .items()
        .iter()
        .all(|other| other.time("/created") <= Some(created))
    {
        return created;
    }
    let pods = inquiry.about("list_pods", target).await;
    let own = pods
        .items()
        .iter()
        .filter(|pod| revision.text("/name").ends_with(revision_hash(pod)));
    own.filter_map(|pod| pod.time("/metadata/creationTimestamp"))
        .min()
        .unwrap_or(created)
}

fn number(revision: &Value) -> i64 {
    revision.int("/number").unwrap_or(0)
}

fn explains(change: &Value, diagnosis: &Diagnosis) -> bool {
    let path = change.text("/path");
    let (old, new) = (scalar(change.at("/old")), scalar(change.at("/new")));
    let container = capture(pattern!(r"ontainers\[([^\]]+)\]"), path);
    // An init container can prepare what another container fails on.
    let is_elsewhere = container.is_some_and(|container| container != diagnosis.site.container)
        && !diagnosis.site.container.is_empty()
        && !path.contains("initContainers");
    let moved = |field: &str, direction| {
        let (old, new) = (text::quantity(&old), text::quantity(&new));
        path.contains(field)
            && new.is_some()
            && (old.is_none() || new.partial_cmp(&old) == Some(direction))
    };
    !is_elsewhere
        && diagnosis.suspects.iter().any(|suspect| match suspect {
            Suspect::Field(field) => path.contains(field),
            Suspect::Lowered(field) => moved(field, std::cmp::Ordering::Less),
            Suspect::Raised(field) => moved(field, std::cmp::Ordering::Greater),
            Suspect::Named(name) => {
                !path.starts_with("metadata")
                    && (mentions(path, name) || mentions(&old, name) != mentions(&new, name))
            }
            Suspect::Readdressed(host) => {
                !old.is_empty()
                    && mentions(&new, host)
                    && !mentions(&old, host)
                    && !path.starts_with("metadata")
            }
            Suspect::Code => is_code(path),
            Suspect::Input => is_input(path),
        })
}

fn is_code(path: &str) -> bool {
    path.ends_with(".image") || path.contains(".command")
}

/// A setting of how the program reports, or of who owns it, does not make it fail.
fn is_input(path: &str) -> bool {
    let is_cosmetic = pattern!(r"env\[(?:[A-Z_]*_)?(?:LOG|LOGGING|LOGLEVEL|VERBOSE|OTEL|TRACING|TZ|TEAM|OWNER)(?:_[A-Z_]*)?\]").is_match(path);
    !is_cosmetic
        && [".args", ".env", ".volume", ".workingDir"]
            .iter()
            .any(|field| path.contains(field))
}

fn summary<'a>(changes: impl IntoIterator<Item = &'a Value>) -> String {
    const SHOWN: usize = 3;
    let told: Vec<String> = changes.into_iter().map(tell).collect();
    match told.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ if told.is_empty() => "nothing".to_owned(),
        _ => told.join(", "),
    }
}

fn tell(change: &Value) -> String {
    let path = change.text("/path");
    let field = path
        .split_once("ontainers[")
        .and_then(|(_, rest)| rest.split_once("]."))
        .map_or(path, |(_, field)| field);
    let field = field.trim_start_matches("spec.").trim_end_matches(".value");
    let (old, new) = (scalar(change.at("/old")), scalar(change.at("/new")));
    match (old.as_str(), new.as_str()) {
        _ if [&old, &new]
            .iter()
            .any(|value| value.len() > 100 || value.contains('\n')) =>
        {
            field.to_owned()
        }
        ("", new) => format!("{field} (added: {new})"),
        (old, "") => format!("{field} (removed: {old})"),
        (old, new) => format!("{field} from {old} to {new}"),
    }
}
