//! `watchstand changes`

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{Exit, Invocation, output};
use crate::history::words;
use crate::incident::{ChangeId, Changes, ObjectChange};
use crate::wording;

/// List what changed, newest first, or show one change field by field
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  watchstand changes -n shop --since 6h\n  watchstand changes 41"
)]
pub struct Args {
    id: Option<ChangeId>,
    /// How far back to look
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = wording::parse_span, conflicts_with = "id")]
    since: Duration,
}

pub async fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (invocation.wants_json()?, invocation.engine_on_one()?);
    let found = match args.id {
        Some(id) => Changes {
            changes: engine.change(id).await?,
            ..Changes::default()
        },
        None => engine.changes(None, args.since).await?,
    };
    found.unread.iter().for_each(output::warn);
    if as_json {
        let changes: Vec<Value> = found.changes.iter().map(ObjectChange::to_json).collect();
        output::print_json(
            &json!({"changes": changes, "gaps": found.gaps, "unread": found.unread, "complete": found.complete}),
        )?;
    } else if args.id.is_some() {
        output::print(
            &found
                .changes
                .iter()
                .map(in_full)
                .collect::<Vec<_>>()
                .join("\n\n"),
        )?;
    } else {
        output::print(&listing(&found, args.since))?;
    }
    Ok(Exit::of(false, found.complete || args.id.is_some()))
}

fn clock(at: Timestamp) -> String {
    at.to_zoned(TimeZone::system())
        .strftime("%b %d %H:%M:%S")
        .to_string()
}

fn when(change: &ObjectChange) -> String {
    format!(
        "{}{}",
        if change.is_undated { "after " } else { "" },
        clock(change.at)
    )
}

fn listing(found: &Changes, since: Duration) -> String {
    let mut rows =
        vec![["ID", "TIME", "SOURCE", "BY", "OBJECT", "RISK", "CHANGE"].map(String::from)];
    let mut last = None;
    for change in &found.changes {
        let mut row = [
            change.id.to_string(),
            when(change),
            change.source.to_string(),
            change.author().to_owned(),
            change.target.qualified(),
            change
                .risks
                .first()
                .map(|risk| risk.level.to_string())
                .unwrap_or_default(),
            change.summary.clone(),
        ];
        // The further objects of one upgrade or sync.
        if last.replace(change.id) == Some(change.id) && change.id != 0 {
            row[..4].fill(String::new());
        }
        rows.push(row);
    }
    let mut lines = vec![match found.changes.len() {
        0 => format!("No change is known in the last {}.", wording::span(since)),
        _ => wording::table(&rows),
    }];
    lines.extend(found.gaps.iter().map(|gap| {
        format!(
            "Gap: nothing was watching from {} to {}.",
            clock(gap.from),
            clock(gap.until)
        )
    }));
    if !found.gaps.is_empty() {
        lines.push("Changes in a gap are inferred. Deletions, and edits that were overwritten, leave no trace.".into());
    }
    lines.join("\n")
}

fn in_full(change: &ObjectChange) -> String {
    let by = Some(change.author())
        .filter(|author| !author.is_empty())
        .map(|author| format!(" by {author}"));
    let basis = Some(&change.basis)
        .filter(|basis| !basis.is_empty())
        .map(|basis| format!(" from {basis}"));
    let mut lines = vec![format!(
        "{} at {}{}, {}{}",
        change.target.qualified(),
        when(change),
        by.unwrap_or_default(),
        change.source,
        basis.unwrap_or_default()
    )];
    lines.extend(
        change
            .fields
            .iter()
            .map(|field| format!("  {}", words::line(field, !change.is_before_unknown))),
    );
    lines.extend(
        change
            .risks
            .iter()
            .map(|risk| format!("  Risk, {}: {}", risk.level, risk.description)),
    );
    if change.can_revert {
        let place = Some(&change.target.namespace)
            .filter(|name| !name.is_empty())
            .map(|name| format!(" -n {name}"));
        lines.push(format!(
            "  To revert: watchstand act revert_change {}{} --arg change={} --reason TEXT",
            change.target,
            place.unwrap_or_default(),
            change.id
        ));
    }
    lines.join("\n")
}
