//! `watchstand team`

use anyhow::{Context, Result};
use serde_json::json;

use super::{Exit, Invocation, output};
use crate::team;
use crate::wording;

/// List what you and your teammates have decided and done on this cluster
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  watchstand team --manifest | kubectl apply -f -\n  watchstand team"
)]
pub struct Args {
    /// Print the manifest that sets a cluster up for sharing
    #[arg(long)]
    manifest: bool,
}

pub async fn run(args: &Args, invocation: &Invocation) -> Result<Exit> {
    if args.manifest {
        let namespace = invocation.config()?.team.namespace;
        output::print(&team::MANIFEST.replace(": watchstand\n", &format!(": \"{namespace}\"\n")))?;
        return Ok(Exit::Clean);
    }
    let as_json = invocation.wants_json()?;
    let (limits, entries) = invocation.engine_on_one()?.team(None).await?.context(
        "this cluster has no team, or you may not read it; `watchstand team --manifest | kubectl apply -f -` sets one up",
    )?;
    if as_json {
        output::print_json(
            &json!({"stopped_by": limits.stopped_by, "quarantines": limits.quarantines, "entries": entries}),
        )?;
        return Ok(Exit::Clean);
    }
    if let Some(by) = limits.stopped_by {
        output::print(&format!("All acting is stopped, by {by}."))?;
    }
    let mut rows = vec![["WHEN", "WHO", "TARGET", "WHAT"].map(String::from)];
    rows.extend(entries.iter().map(|entry| {
        [
            entry.at.strftime("%F %RZ").to_string(),
            entry.by.clone(),
            entry.target.qualified(),
            entry.words(),
        ]
    }));
    output::print(&if entries.is_empty() {
        "Nothing has been shared yet.".into()
    } else {
        wording::table(&rows)
    })?;
    Ok(Exit::Clean)
}
