//! `watchstand scan`

use anyhow::Result;
use serde_json::json;

use super::show::{Detail, Listing};
use super::{Exit, Invocation, output};

/// Detect, investigate and plan once, reading only; exit 2 if there are incidents
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  watchstand scan -n shop\n  watchstand scan -o json | jq '.incidents[].summary'"
)]
pub struct Args {}

pub async fn run(invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    let scan = match async { Ok(invocation.engine()?.scan().await?) }.await {
        Err(error) if as_json => {
            output::print_json(
                &json!({"complete": false, "incidents": [], "error": output::explain(&error)}),
            )?;
            return Err(error);
        }
        scan => scan?,
    };
    Listing::of(&scan).print(as_json, Detail::Findings)?;
    Ok(Exit::of(!scan.incidents.is_empty(), scan.complete))
}
