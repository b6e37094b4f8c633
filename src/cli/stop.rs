//! `watchstand stop`, `arm` and `quarantine`

use anyhow::Result;
use serde_json::json;

use super::{Exit, Invocation, output};
use crate::wording;

/// List the quarantined workloads, or lift a quarantine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand quarantine --lift deploy/web -n shop")]
pub struct Quarantine {
    #[arg(long, value_name = "KIND/NAME")]
    lift: Option<String>,
}

pub async fn set_stopped(stopped: bool, invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    // A slip in the config must not keep anyone from stopping.
    let config = invocation
        .config()
        .inspect_err(|error| output::warn(output::explain(error)));
    let engine = invocation.engine_with(invocation.queue_setup_with(config.unwrap_or_default()));
    let shared = match engine.set_stopped(stopped)?.await {
        Err(error) if stopped => {
            output::warn(error);
            Vec::new()
        }
        shared => shared?,
    };
    let team = if shared.is_empty() {
        String::new()
    } else {
        format!(
            " That holds for your teammates on {} too.",
            shared.join(", ")
        )
    };
    match (as_json, stopped) {
        (true, _) => output::print_json(&json!({"stopped": stopped, "shared_on": shared}))?,
        (false, true) => output::print(&format!(
            "All acting is stopped, until `watchstand arm`.{team}"
        ))?,
        (false, false) => output::print(&format!("Actions are enabled.{team}"))?,
    }
    Ok(Exit::Clean)
}

pub async fn quarantine(args: Quarantine, invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    let lifted = args.lift.map(|name| invocation.target(&name)).transpose()?;
    let engine = invocation.engine_on_one()?;
    engine.store_warnings().await.iter().for_each(output::warn);
    if let Some(workload) = lifted {
        engine.lift_quarantine(None, &workload).await?;
    }
    let quarantines = engine.quarantines(None).await?;
    let mut rows = vec![["WORKLOAD", "UNTIL", "REASON"].map(String::from)];
    rows.extend(quarantines.iter().map(|it| {
        [
            it.workload.qualified(),
            it.until.strftime("%F %RZ").to_string(),
            it.reason.clone(),
        ]
    }));
    match (as_json, quarantines.is_empty()) {
        (true, _) => output::print_json(&json!({"quarantines": quarantines}))?,
        (false, true) => output::print("Nothing is quarantined.")?,
        (false, false) => output::print(&wording::table(&rows))?,
    }
    Ok(Exit::Clean)
}
