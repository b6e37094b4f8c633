//! An Argo CD Application, a Flux Kustomization or a Flux HelmRelease: whether it applies Git, and when.

use std::time::Duration;

use serde_json::Value;

use crate::json::Json;
use crate::k8s::{FieldChange, Target};
use crate::wording;

/// The annotation in which a pause keeps what its resume needs, so that anyone can resume it.
pub const PAUSE_NOTE: &str = "/metadata/annotations/watchstand.dev~1paused";
pub const AUTOMATED: &str = "/spec/syncPolicy/automated";
pub const SUSPEND: &str = "/spec/suspend";
/// Whatever would undo a pause has done so by now.
pub const PAUSE_PROOF: Duration = Duration::from_secs(6);
/// A pass that began just before a pause has said so in its status by now.
pub const PASS_SHOWS: Duration = Duration::from_secs(1);
/// A pass that takes longer than this has applied its objects, and waits for their health.
pub const PASS_APPLIES: Duration = Duration::from_secs(20);
/// A sync that comes round less often than this leaves time to fix Git.
const SOON: Duration = Duration::from_hours(1);

pub fn is_argo(sync: &Value) -> bool {
    sync.text("/apiVersion").starts_with("argoproj.io/")
}

pub fn is_flux(sync: &Value) -> bool {
    sync.text("/apiVersion").contains(".toolkit.fluxcd.io/")
}

pub fn is_paused(sync: &Value) -> bool {
    if is_argo(sync) {
        !sync.at(AUTOMATED).is_object() || sync.at(AUTOMATED)["enabled"] == false
    } else {
        sync.flag(SUSPEND)
    }
}

/// Whether a pass is under way. A pause stops only the next one.
pub fn is_applying(sync: &Value) -> bool {
    let is_progressing = |it: &Value| {
        it["type"] == "Reconciling" && it["status"] == "True" && it["reason"] == "Progressing"
    };
    sync.at("/operation").is_object()
        || sync.text("/status/operationState/phase") == "Running"
        || sync.list("/status/conditions").iter().any(is_progressing)
}

/// The field that a pause writes.
pub fn pause_field(sync: &Value) -> &'static str {
    if is_argo(sync) { AUTOMATED } else { SUSPEND }
}

/// Whether these changes pause a sync.
pub fn pauses(changes: &[FieldChange]) -> bool {
    changes
        .iter()
        .any(|it| it.path == PAUSE_NOTE && it.after.is_some())
}

/// The revision that it last compared or applied.
pub fn revision(sync: &Value) -> &str {
    let places = [
        "/status/sync/revision",
        "/status/sync/revisions/0",
        "/status/lastAppliedRevision",
        "/status/lastAttemptedRevision",
    ];
    let mut revisions = places.into_iter().map(|place| sync.text(place));
    revisions.find(|it| !it.is_empty()).unwrap_or_default()
}

/// The Flux source that a Flux object is built from.
pub fn source_of(sync: &Value) -> Option<Target> {
    let references = [
        "/spec/sourceRef",
        "/spec/chartRef",
        "/spec/chart/spec/sourceRef",
    ];
    let reference = references
        .into_iter()
        .find_map(|place| sync.pointer(place))?;
    let namespace = reference["namespace"]
        .as_str()
        .unwrap_or(sync.text("/metadata/namespace"));
    let kind = format!("{}.source.toolkit.fluxcd.io", reference.text("/kind"));
    Some(Target::new(namespace, &kind, reference.text("/name")))
}

/// Its repository, path and revision, as far as they are known.
pub fn origin(sync: &Value, source: Option<&Value>) -> String {
    let argo = sync
        .pointer("/spec/source")
        .unwrap_or(sync.at("/spec/sources/0"));
    let repository = source.map_or(argo.text("/repoURL"), |source| source.text("/spec/url"));
    let places = [
        argo.text("/path"),
        argo.text("/chart"),
        sync.text("/spec/path"),
        sync.text("/spec/chart/spec/chart"),
    ];
    let at = Some(revision(sync))
        .filter(|it| !it.is_empty())
        .map(|it| format!("at {it}"));
    let parts = [repository].into_iter().chain(places).chain(at.as_deref());
    parts
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// How many objects it manages, and how many of those are syncs in their turn.
pub fn reach(sync: &Value) -> (usize, usize) {
    let entries = [
        sync.list("/status/resources"),
        sync.list("/status/inventory/entries"),
    ]
    .concat();
    let is_sync = |entry: &&Value| {
        let kind = entry["kind"]
            .as_str()
            .or(entry.text("/id").rsplit('_').next());
        kind.is_some_and(|kind| crate::actions::spec::SYNCED.contains(&kind))
    };
    (entries.len(), entries.iter().filter(is_sync).count())
}

pub fn lists(application: &Value, object: &Value) -> bool {
    application.list("/status/resources").iter().any(|entry| {
        entry["kind"] == object["kind"]
            && entry.text("/name") == object.text("/metadata/name")
            && entry.text("/namespace") == object.text("/metadata/namespace")
    })
}

/// When a sync puts back what was changed by hand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reverts {
    /// Within minutes, and it can be paused.
    Soon(String),
    Later(String),
    /// At once, and nothing that we write stops it.
    Regardless(String),
}

/// When `sync` would revert these fields of `object`. With no fields, the object is created or deleted.
pub fn reverts(sync: &Value, object: &Value, paths: &[&str]) -> Reverts {
    let later = |when: &str| Reverts::Later(when.into());
    let ignores = |rules: &str| {
        let applies = |rule: &&Value| {
            let fits =
                |key: &str, has: &Value| rule.get(key).is_none_or(|it| it == has || it == "*");
            fits("kind", &object["kind"]) && fits("name", object.at("/metadata/name"))
        };
        let pointers: Vec<&Value> = (sync.list(rules).iter().filter(applies))
            .flat_map(|rule| rule.list("/jsonPointers"))
            .collect();
        let is_ignored = |path: &&str| {
            pointers
                .iter()
                .any(|it| format!("{path}/").starts_with(&format!("{}/", it.text(""))))
        };
        !paths.is_empty() && paths.iter().all(is_ignored)
    };
    let interval = wording::parse_span(sync.text("/spec/interval")).unwrap_or_default();
    let in_its_interval = || match format!("within {}", wording::span(interval)) {
        when if interval <= SOON => Reverts::Soon(when),
        when => Reverts::Later(when),
    };
    match sync.text("/kind") {
        "ApplicationSet" if ignores("/spec/ignoreApplicationDifferences")
            || matches!(sync.text("/spec/syncPolicy/applicationsSync"), "create-only" | "create-delete") => later("if it is told to"),
        "ApplicationSet" => Reverts::Regardless(
            "within seconds, until its spec has `ignoreApplicationDifferences: [{jsonPointers: [/spec/syncPolicy]}]`".into(),
        ),
        "Application" if is_paused(sync) => later("at its next manual sync"),
        "Application" if sync.at(AUTOMATED).flag("/selfHeal") && !ignores("/spec/ignoreDifferences") => Reverts::Soon("within seconds".into()),
        "Application" => later("at the next commit"),
        _ if is_paused(sync) => later("when it is resumed"),
        "HelmRelease" if sync.text("/spec/driftDetection/mode") == "enabled" => in_its_interval(),
        "HelmRelease" => later("at its next upgrade"),
        _ if object.text("/metadata/annotations/kustomize.toolkit.fluxcd.io~1reconcile") == "disabled" => {
            later("when reconciling it is enabled again")
        }
        _ if paths == [SUSPEND] && !git_states_suspend(object) => later("if Git comes to state `suspend`"),
        _ => in_its_interval(),
    }
}

fn git_states_suspend(object: &Value) -> bool {
    let mut writers = object.list("/metadata/managedFields").iter();
    writers.any(|it| {
        it["manager"] == "kustomize-controller"
            && it.pointer("/fieldsV1/f:spec/f:suspend").is_some()
    })
}
