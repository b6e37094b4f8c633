//! What is stale, stopped, forbidden, paused or quarantined: a line under the header, and a page with all of it.

use super::words;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::Role;
use crate::engine::{Link, Status};
use crate::wording;

/// The gravest first.
pub fn all(state: &State) -> Vec<(Role, String)> {
    let mut all: Vec<(Role, String)> = Vec::new();
    for status in &state.clusters {
        let named = |(role, text)| match state.has_several_clusters() {
            true => (role, format!("{}: {text}", status.context)),
            false => (role, text),
        };
        all.extend(of_cluster(state, status).into_iter().map(named));
    }
    all.sort_by_key(|(role, _)| *role != Role::Danger);
    all
}

fn of_cluster(state: &State, status: &Status) -> Vec<(Role, String)> {
    let mut all = Vec::new();
    if let (Link::Failed(cause), true) = (&status.link, state.has_several_clusters()) {
        all.push((Role::Danger, format!("No cluster. {cause}")));
    }
    if let Link::Stale { cause, .. } = &status.link {
        all.push((
            Role::Danger,
            format!("Reconnecting; approval is locked. {cause}"),
        ));
    }
    if status.stopped {
        let by = status
            .stopped_by
            .as_ref()
            .map(|who| format!(" by {who}"))
            .unwrap_or_default();
        all.push((
            Role::Danger,
            format!("All acting is stopped{by}. Type :arm to enable it again."),
        ));
    }
    all.extend(status.paused.iter().map(|paused| {
        let (name, since) = (paused.sync.qualified(), words::time(state, paused.since));
        (Role::Warning, format!("Sync of {name} is paused since {since}, by {}; :act resume_sync {name} resumes it.", paused.by))
    }));
    all.extend(status.quarantines.iter().map(|quarantine| {
        let (name, until) = (
            quarantine.workload.qualified(),
            words::time(state, quarantine.until),
        );
        (
            Role::Warning,
            format!(
                "{name} is quarantined until {until}; :lift ends that. {}",
                quarantine.reason
            ),
        )
    }));
    all.extend(
        status
            .warnings
            .iter()
            .map(|warning| (Role::Warning, warning.clone())),
    );
    all
}

fn facts(state: &State, status: &Status) -> Vec<Row> {
    let scope = if status.scope.is_empty() {
        "all".into()
    } else {
        status.scope.join(", ")
    };
    let link = match &status.link {
        Link::Connecting => "connecting".into(),
        Link::Loading => format!("loading, {} so far", wording::count(status.pods, "pod")),
        Link::Live => format!("live, {}", wording::count(status.pods, "pod")),
        Link::Recording => "a recording, so nothing here reaches a cluster".into(),
        Link::Stale { since, .. } => format!("as it was {} ago", words::age(state, *since)),
        Link::Failed(cause) => cause.clone(),
    };
    let facts = [
        (
            "Context",
            format!(
                "{}{}",
                status.context,
                if status.production {
                    " (production)"
                } else {
                    ""
                }
            ),
        ),
        ("Namespaces", scope),
        ("Data", link),
        ("Logs", status.logs.to_string()),
        ("Mode", status.mode.to_string()),
        (
            "Model",
            status
                .model
                .clone()
                .unwrap_or("none, so the rules alone investigate".into()),
        ),
    ];
    facts
        .map(|(name, value)| Row::lead(Role::Muted, format!("{name:12}")).text(value))
        .into()
}

pub fn page(state: &State) -> Vec<Row> {
    let each: Vec<_> = state
        .clusters
        .iter()
        .map(|status| facts(state, status))
        .collect();
    let mut rows = each.join(&Row::blank());
    let mut warnings: Vec<Row> = all(state)
        .into_iter()
        .map(|(role, text)| Row::lead(role, "▲ ").text(text))
        .collect();
    if warnings.is_empty() {
        warnings.push(Row::new(Role::Muted, "None."));
    }
    words::section(&mut rows, "Warnings", warnings);
    rows
}
