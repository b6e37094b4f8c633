//! `watchstand check`

use anyhow::Result;
use serde_json::json;

use super::{Exit, Invocation, output};
use crate::config::Config;
use crate::console;
use crate::engine::{self, Checkup, Grade};
use crate::wording;

/// Test the config, cluster, permissions, model, telemetry, prompts and store, and say how to fix each
#[derive(clap::Args)]
#[command(
    after_help = "It exits 1 if anything fails, and 0 with only warnings.\n\nExample:\n  watchstand check --context prod --llm-model NAME"
)]
pub struct Args {}

pub async fn run(invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    // The other parts are still worth testing under a config that cannot be read.
    let (config, of_config) = match invocation.config() {
        Ok(config) => (config, None),
        Err(error) => (
            Config::default(),
            Some(Checkup::new(
                "config",
                Grade::Failed,
                output::explain(&error),
            )),
        ),
    };
    let of_console = console::faults(&config.console, config.theme_folder().as_deref());
    let mut checkups = engine::check(&invocation.queue_setup_with(config)).await;
    let warning = |fault| Checkup::new("console", Grade::Warning, fault);
    checkups.extend(of_console.into_iter().map(warning));
    if let Some(failure) = of_config {
        checkups.retain(|checkup| checkup.part != failure.part);
        checkups.insert(0, failure);
    }

    let is_sound = checkups
        .iter()
        .all(|checkup| checkup.grade != Grade::Failed);
    if as_json {
        output::print_json(&json!({"ok": is_sound, "checks": checkups}))?;
    } else {
        let rows: Vec<_> = checkups
            .into_iter()
            .map(|checkup| {
                [
                    checkup.grade.to_string(),
                    checkup.part.to_owned(),
                    checkup.detail,
                ]
            })
            .collect();
        output::print(&wording::table(&rows))?;
    }
    Ok(Exit::of(false, is_sound))
}
