//! What is stale, stopped, forbidden or quarantined: a line under the header, and a page with all of it.

use super::words;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::Role;
use crate::engine::Link;
use crate::text;

/// The gravest first.
pub fn all(state: &State) -> Vec<(Role, String)> {
    let status = &state.status;
    let mut all = Vec::new();
    if let Link::Stale { cause, .. } = &status.link {
        all.push((
            Role::Danger,
            format!("Reconnecting; approval is locked. {cause}"),
        ));
    }
    if status.stopped {
        all.push((
            Role::Danger,
            "All acting is stopped. Type :arm to allow it again.".into(),
        ));
    }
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

pub fn page(state: &State) -> Vec<Row> {
    let status = &state.status;
    let scope = if status.scope.is_empty() {
        "all".into()
    } else {
        status.scope.join(", ")
    };
    let link = match &status.link {
        Link::Connecting => "connecting".into(),
        Link::Loading => format!("loading, {} so far", text::count(status.pods, "pod")),
        Link::Live => format!("live, {}", text::count(status.pods, "pod")),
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
        ("Mode", status.mode.to_string()),
        (
            "Model",
            status
                .model
                .clone()
                .unwrap_or("none, so the rules alone investigate".into()),
        ),
    ];
    let mut rows: Vec<Row> = facts
        .map(|(name, value)| Row::lead(Role::Muted, format!("{name:12}")).text(value))
        .into();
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
