//! The engine's reply to each command, as a message for the screen.

use super::{Answer, Command, Tell};
use crate::console::update::Msg;
use crate::engine::{Engine, Error, Notice, Triage};
use crate::handover;
use crate::incident::{Action, ActionState, Intent, Review};
use crate::text;

const MAX_FOUND: usize = 100;

pub async fn answer(
    engine: &Engine,
    context: Option<&str>,
    command: Command,
    tell: &Tell,
) -> Result<Option<Msg>, Error> {
    let done = |message: &str| Some(Notice::Done(text::clean(message)).into());
    Ok(match command {
        Command::Review(id, intent) => reviewed(engine.review(id, intent).await),
        Command::Edit { action, arguments } => {
            review_new(engine, engine.edit(action, &arguments).await).await
        }
        Command::Propose {
            kind,
            target,
            arguments,
            reason,
        } => {
            review_new(
                engine,
                engine
                    .propose(context, &kind, &target, &arguments, &reason)
                    .await,
            )
            .await
        }
        Command::Commit(id, intent) => match engine.commit(id, intent).await? {
            decided if decided.done => done(&decided.message),
            decided => Some(Notice::failed(decided.message).into()),
        },
        Command::Refuse { action, reason } => match engine.refuse(action, &reason).await? {
            refused if refused.state == ActionState::Refused => {
                done("Refused. Nothing was changed.")
            }
            _ => done("It is being stopped. What it has done so far stands."),
        },
        Command::LiftQuarantine(workload) => {
            engine.lift_quarantine(context, &workload).await?;
            done(&format!("The quarantine of {workload} is lifted."))
        }
        Command::Investigate(target) => {
            let id = engine.open(context, &target).await?;
            tell(Answer::Focus(id).into());
            engine.rerun(id).await.map(|()| None)?
        }
        Command::Rerun(id) => engine.rerun(id).await.map(|()| None)?,
        Command::Cancel(id) => engine
            .cancel(id)
            .await
            .map(|()| done("The investigation is cancelled."))?,
        Command::Ask { incident, question } => {
            let asked = engine.ask(incident, &question).await;
            tell(Answer::Asked(incident, question).into());
            asked.map(|_| None)?
        }
        Command::Acknowledge(id) => engine.triage(id, Triage::Acknowledge).await.map(|_| None)?,
        Command::Snooze(id, span) => engine
            .triage(id, Triage::Snooze(span))
            .await
            .map(|_| None)?,
        Command::Form(kind, target) => {
            let form = engine.browser(context).await?.form(kind, &target).await;
            form.map(|form| Answer::Form(kind, target, form).into())
        }
        Command::Note(id, note) => engine
            .triage(id, Triage::Note(note))
            .await
            .map(|_| done("The note is on the timeline."))?,
        Command::Close(id, why) => engine.triage(id, Triage::Close(why)).await.map(|_| None)?,
        Command::Feedback {
            incident,
            right,
            note,
        } => {
            engine.judge(incident, right, &note)?;
            done(if right {
                "The diagnosis is marked right."
            } else {
                "The diagnosis is marked wrong."
            })
        }
        Command::WriteReport(id) => {
            let (incident, now) = (
                engine.incident(id).await?,
                engine
                    .browsers()
                    .first()
                    .map_or_else(jiff::Timestamp::now, |it| it.now()),
            );
            match handover::save(&incident, now) {
                Ok(path) => done(&format!("The report is in {}", path.display())),
                Err(error) => Some(Notice::failed(error).into()),
            }
        }
        Command::Search(query) => {
            Some(Answer::Found(engine.search(&query)?.into_iter().take(MAX_FOUND).collect()).into())
        }
        Command::Fetch(document) => {
            let text = engine.document(context, &document).await;
            Some(
                Answer::Document(
                    document,
                    text.map_err(|error| text::clean(&error.to_string())),
                )
                .into(),
            )
        }
        other => {
            tracing::debug!(?other, "not a request for the engine");
            None
        }
    })
}

async fn review_new(engine: &Engine, made: Result<Action, Error>) -> Option<Msg> {
    reviewed(async { engine.review(made?.id, Intent::Apply).await }.await)
}

fn reviewed(review: Result<Review, Error>) -> Option<Msg> {
    Some(
        Answer::Review(
            review
                .map(Box::new)
                .map_err(|error| text::clean(&error.to_string())),
        )
        .into(),
    )
}
