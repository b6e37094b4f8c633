//! `watchstand act` and `edit`: the operator's own proposals.

use anyhow::Result;
use serde_json::Value;

use super::{Exit, Invocation, show};
use crate::incident::{Action, ActionId, Verdict, parse_arguments};

/// Propose an action of your own, for `approve`; exit 2 if policy denies it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  watchstand act scale_workload deploy/web -n shop --arg replicas=4 --reason 'the sale starts'"
)]
pub struct Act {
    /// Such as rollout_restart, scale_workload or set_image
    #[arg(value_name = "TYPE")]
    kind: String,
    #[arg(value_name = "KIND/NAME")]
    target: String,
    #[command(flatten)]
    arguments: Arguments,
    /// Why; it stands in for findings
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

/// Replace a proposal with one that has other arguments; exit 2 if policy denies it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand edit 12 --arg memory_limit=256Mi")]
pub struct Edit {
    action: ActionId,
    #[command(flatten)]
    arguments: Arguments,
}

#[derive(clap::Args)]
struct Arguments {
    /// One of the action's arguments; repeatable
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    pairs: Vec<String>,
}

impl Arguments {
    fn parsed(&self) -> Value {
        parse_arguments(self.pairs.iter().map(String::as_str))
    }
}

pub async fn act(args: Act, invocation: &Invocation) -> Result<Exit> {
    let (as_json, target) = (invocation.wants_json()?, invocation.target(&args.target)?);
    let (engine, arguments) = (invocation.engine_on_one()?, args.arguments.parsed());
    engine
        .store_warnings()
        .await
        .iter()
        .for_each(super::output::warn);
    print(
        &engine
            .propose(None, &args.kind, &target, &arguments, &args.reason)
            .await?,
        as_json,
    )
}

pub async fn edit(args: Edit, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (
        invocation.wants_json()?,
        invocation.engine_on_store().await?,
    );
    print(
        &engine.edit(args.action, &args.arguments.parsed()).await?,
        as_json,
    )
}

fn print(action: &Action, as_json: bool) -> Result<Exit> {
    show::print_action(action, as_json)?;
    Ok(Exit::of(action.ruling.verdict == Verdict::Deny, true))
}
