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
    let (named, session) = (
        invocation.target(&args.target)?,
        invocation.session().await?,
    );
    let target = session.locate(&named);
    let scan = session
        .investigate_once(&target, args.ask.as_deref())
        .await?;
    Listing::of(&scan, &session.incidents()).print(as_json, Detail::Steps)?;
    Ok(Exit::Clean)
}
