//! An alert in its author's words, with its links.

use super::answer::Brevity;
use super::queue::severity_role;
use super::words::labelled;
use crate::console::sheet::Row;
use crate::console::state::Item;
use crate::console::theme::Role;
use crate::handover;
use crate::incident::{Alert, Incident};
use crate::wording;

const MOST_NAMED: usize = 6;

pub fn rows(incident: &Incident, brevity: Brevity) -> Vec<Row> {
    let Some(gravest) = handover::gravest_alert(incident) else {
        return Vec::new();
    };
    // Its severity and its summary are in the pane's title.
    let description = gravest
        .annotations
        .get("description")
        .filter(|it| it.trim() != handover::headline(gravest));
    let others: Vec<_> = incident
        .signal
        .alerts
        .iter()
        .filter(|it| !std::ptr::eq(*it, gravest))
        .collect();
    let more = if others.is_empty() {
        String::new()
    } else {
        format!(" +{}", others.len())
    };
    let first = Row::blank().bold(Role::Text, &gravest.name).muted(more);
    let mut rows = vec![
        first
            .text(
                description
                    .map(|it| format!(" {}", it.trim()))
                    .unwrap_or_default(),
            )
            .cut_if(brevity > Brevity::Whole),
    ];
    let most_links = match brevity {
        Brevity::Whole | Brevity::Cut => usize::MAX,
        Brevity::Short => 1,
        Brevity::Least => 0,
    };
    rows.extend(
        links(gravest)
            .take(most_links)
            .map(|row| row.cut_if(brevity > Brevity::Whole)),
    );
    if brevity == Brevity::Whole {
        rows.extend(others.iter().take(MOST_NAMED).map(|alert| {
            let severity = alert
                .severity()
                .map(|it| Row::new(severity_role(it), format!("{it} ")));
            let summary = Some(handover::headline(alert))
                .filter(|it| *it != alert.name)
                .unwrap_or_default();
            severity
                .unwrap_or_default()
                .text(&alert.name)
                .muted(format!(" {summary}"))
                .cut()
        }));
        let rest = others.len().saturating_sub(MOST_NAMED);
        rows.extend((rest > 0).then(|| {
            Row::new(
                Role::Muted,
                format!("and {} more", wording::count(rest, "alert")),
            )
        }));
    }
    labelled("Alert", rows)
}

/// They are text, never terminal hyperlinks: whoever can post an alert wrote them.
fn links(alert: &Alert) -> impl Iterator<Item = Row> {
    let is_link = |value: &str| {
        (value.starts_with("https://") || value.starts_with("http://"))
            && !value.contains(char::is_whitespace)
    };
    let links = alert
        .annotations
        .iter()
        .filter(move |(_, value)| is_link(value));
    links.map(|(name, address)| {
        Row::new(Role::Muted, format!("{} ", name.trim_end_matches("_url")))
            .then(Role::Accent, address)
            .item(Item::Link(address.clone()))
    })
}
