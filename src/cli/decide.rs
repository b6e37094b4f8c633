//! `watchstand review`, `approve`, `refuse` and `rollback`

use anyhow::Result;

use super::{Exit, Invocation, output, show};
use crate::engine;
use crate::incident::{ActionId, ActionState, Intent};
use crate::remedy::Decided;

/// Show what an action would change, with the server's dry run and each policy gate
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand review 12")]
pub struct Review {
    action: ActionId,
    /// Review its undo instead
    #[arg(long)]
    undo: bool,
}

/// Run policy again, then apply an action; exit 2 if it is denied, stale or failed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand approve 12 --wait")]
pub struct Approve {
    action: ActionId,
    /// Wait for the verdict; exit 0 only if it worked and the incident's symptoms are gone
    #[arg(long)]
    wait: bool,
}

/// Refuse an action, so that it is not proposed again for the same evidence
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand refuse 12 --reason 'a fix is rolling out'")]
pub struct Refuse {
    action: ActionId,
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    reason: String,
}

/// Undo an action from its recorded prior state; exit 2 if that is refused
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand rollback 12")]
pub struct Rollback {
    action: ActionId,
}

pub async fn review(args: Review, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (
        invocation.wants_json()?,
        invocation.engine_on_store().await?,
    );
    let intent = if args.undo {
        Intent::Undo
    } else {
        Intent::Apply
    };
    show::print_review(&engine.review(args.action, intent).await?, as_json)?;
    Ok(Exit::Clean)
}

pub async fn approve(args: Approve, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (
        invocation.wants_json()?,
        invocation.engine_on_store().await?,
    );
    let mut decided = tokio::select! {
        decided = engine.commit(args.action, Intent::Apply) => decided,
        never = show_progress(&engine, args.action) => match never {},
    };
    if let Ok(written) = &mut decided
        && args.wait
        && written.done
        && written.action.state == ActionState::Verifying
    {
        output::progress(format_args!("{} Waiting for the verdict.", written.message));
        let lost = |error| {
            anyhow::anyhow!(
                "{} was written, but its checks could not go on: {error}",
                written.action.title()
            )
        };
        let action = engine.verdict(args.action).await.map_err(lost)?;
        *written = Decided {
            done: action.state == ActionState::Verified,
            message: action.outcome.clone(),
            action,
        };
    }
    conclude(decided, as_json)
}

/// For a write that takes long, such as a drain.
async fn show_progress(engine: &engine::Engine, id: ActionId) -> std::convert::Infallible {
    let mut shown = String::new();
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        if let Ok(action) = engine.action(id).await
            && action.state == ActionState::Executing
            && action.outcome != shown
        {
            output::progress(&action.outcome);
            shown = action.outcome;
        }
    }
}

pub async fn refuse(args: Refuse, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (
        invocation.wants_json()?,
        invocation.engine_on_store().await?,
    );
    let refused = engine.refuse(args.action, &args.reason).await?;
    show::print_action(&refused, as_json)?;
    let (incident, failures) = engine.finished(refused.incident).await?;
    failures.iter().for_each(output::warn);
    for action in incident
        .actions
        .iter()
        .filter(|action| action.id > refused.id && action.is_open())
    {
        output::progress(format_args!(
            "Now proposed: action {}, {}",
            action.id,
            action.title()
        ));
    }
    Ok(Exit::Clean)
}

pub async fn rollback(args: Rollback, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (
        invocation.wants_json()?,
        invocation.engine_on_store().await?,
    );
    conclude(engine.commit(args.action, Intent::Undo).await, as_json)
}

fn conclude(decided: Result<Decided, engine::Error>, as_json: bool) -> Result<Exit> {
    let refusal = match decided {
        Ok(Decided {
            action,
            done,
            message,
        }) => {
            show::print_action(&action, as_json)?;
            (!done).then_some(message)
        }
        Err(denial) if denial.is_denial() => Some(denial.to_string()),
        Err(error) => return Err(error.into()),
    };
    refusal.iter().for_each(output::progress);
    Ok(Exit::of(refusal.is_some(), true))
}
