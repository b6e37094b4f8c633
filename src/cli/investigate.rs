//! `watchstand investigate`

use anyhow::Result;

use super::show::{Detail, Listing};
use super::{Exit, Invocation};

/// Investigate one object, healthy or not
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  watchstand investigate deploy/web -n shop --ask 'why is checkout slow?'"
)]
pub struct Args {
    #[arg(value_name = "KIND/NAME")]
    target: String,
    /// A question or a hint for the model
    #[arg(long, value_name = "TEXT")]
    ask: Option<String>,
}

pub async fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let as_json = invocation.wants_json()?;
    let (target, engine) = (
        invocation.target(&args.target)?,
        invocation.engine_on_one()?,
    );
    let scan = engine
        .investigate(None, &target, args.ask.as_deref())
        .await?;
    Listing::of(&scan).print(as_json, Detail::Steps)?;
    Ok(Exit::Clean)
}
