//! `watchstand review`, `approve`, `refuse` and `rollback`

use anyhow::Result;

use super::{Exit, Invocation, output, show};
use crate::incident::{ActionId, ActionState, Intent};
use crate::policy::Approver;
use crate::remedy::{self, Decided};
use crate::store;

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
    /// Wait for the first verification result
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
    let (as_json, session) = (
        invocation.wants_json()?,
        invocation.session_on_actions().await?,
    );
    let review = session
        .remedy
        .review(
            args.action,
            if args.undo {
                Intent::Undo
            } else {
                Intent::Apply
            },
        )
        .await?;
    show::print_review(&review, as_json)?;
    Ok(Exit::Clean)
}

pub async fn approve(args: Approve, invocation: &Invocation) -> Result<Exit> {
    let (as_json, remedy) = (
        invocation.wants_json()?,
        invocation.session_on_actions().await?.remedy,
    );
    let mut decided = remedy.approve(args.action, Approver::Person).await;
    if let Ok(written) = &mut decided
        && args.wait
        && written.done
        && written.action.state == ActionState::Verifying
    {
        output::progress(format_args!(
            "{} Waiting for the first check.",
            written.message
        ));
        let action = remedy.first_check(args.action).await?;
        *written = Decided {
            done: action.state == ActionState::Verified,
            message: action.outcome.clone(),
            action,
        };
    }
    conclude(decided, as_json)
}

pub async fn refuse(args: Refuse, invocation: &Invocation) -> Result<Exit> {
    let (as_json, session) = (invocation.wants_json()?, invocation.saving_session().await?);
    show::print_action(&session.remedy.refuse(args.action, &args.reason)?, as_json)?;
    Ok(Exit::Clean)
}

pub async fn rollback(args: Rollback, invocation: &Invocation) -> Result<Exit> {
    let (as_json, session) = (
        invocation.wants_json()?,
        invocation.session_on_actions().await?,
    );
    conclude(
        session.remedy.undo(args.action, Approver::Person).await,
        as_json,
    )
}

fn conclude(decided: Result<Decided, remedy::Error>, as_json: bool) -> Result<Exit> {
    let refusal = match decided {
        Ok(Decided {
            action,
            done,
            message,
        }) => {
            show::print_action(&action, as_json)?;
            (!done).then_some(message)
        }
        Err(
            denial @ (remedy::Error::WrongState(_)
            | remedy::Error::Store(
                store::Error::OtherCluster { .. } | store::Error::Conflict(_),
            )),
        ) => Some(denial.to_string()),
        Err(error) => return Err(error.into()),
    };
    refusal.iter().for_each(output::progress);
    Ok(Exit::of(refusal.is_some(), true))
}
