//! What the operator sees before committing.

use futures::future::join_all;

use super::assess::{Assessed, Occasion, assess};
use super::standing::unavailable;
use super::writer::silence_comment;
use super::{Error, Remedy, reading};
use crate::actions::common::{diff, impact};
use crate::actions::{ActionType, Form, Kubectl, Purpose, Reads, TargetState, Write, gitops};
use crate::incident::{ActionId, Intent, Review, Target, Verdict};
use crate::k8s::Meta;
use crate::text;

impl Remedy {
    /// Asks policy afresh and, unless it denies, the server for a dry run. Nothing is saved.
    pub async fn review(&self, id: ActionId, intent: Intent) -> Result<Review, Error> {
        let action = self.store.action(id)?;
        if let Some(why) = unavailable(&action, intent) {
            return Err(Error::WrongState(why));
        }
        let assessment = assess(self, &action, Occasion::Keystroke(intent), Vec::new()).await?;
        let (ruling, context) = (
            assessment.ruling(&action, &self.settings),
            self.cluster.context(),
        );
        let planned: Vec<(&Assessed, &TargetState, &Write)> = (assessment.steps.iter())
            .filter_map(|it| {
                it.plan
                    .as_ref()
                    .ok()
                    .map(|(state, write)| (it, state, write))
            })
            .collect();

        let comment = silence_comment(&action);
        let (mut lines, mut commands, mut pods, mut lasting) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (at, &(Assessed { step, .. }, state, write)) in planned.iter().enumerate() {
            if action.steps().len() > 1 {
                let undo = if intent == Intent::Undo { "undo " } else { "" };
                lines.push(format!(
                    "  Step {} of {}: {undo}{}",
                    at + 1,
                    planned.len(),
                    step.kind()
                ));
            }
            lines.extend(diff::lines(state, write));
            let kubectl = Kubectl {
                context,
                state,
                write,
                comment: &comment,
            };
            commands.push(
                match intent == Intent::Apply || step.purpose == Purpose::Refresh {
                    true => step.change.act().command(&kubectl),
                    false => kubectl.literal(),
                },
            );
            let affected = impact::affected(state, write).into_iter();
            pods.extend(
                affected.map(|pod| text::clean(&format!("{} ({})", pod.name(), pod.standing()))),
            );
            if (intent, step.purpose) == (Intent::Apply, Purpose::Fix) {
                lasting.extend(
                    gitops::lasting_fix(step, state, write, context)
                        .filter(|it| !lasting.contains(it)),
                );
            }
        }
        let mut risks: Vec<_> = assessment
            .steps
            .iter()
            .flat_map(|it| it.risks.clone())
            .collect();
        risks.sort_by_key(|risk| std::cmp::Reverse(risk.level));
        risks.dedup();

        let dry_run = match &self.writer {
            _ if ruling.verdict == Verdict::Deny || planned.len() < assessment.steps.len() => {
                Err("not tried, since policy denies it".into())
            }
            None => Err("a snapshot has no server to ask".into()),
            Some(writer) => {
                let runs = planned
                    .iter()
                    .map(|(_, state, write)| writer.dry_run(&action, state, write));
                let failure = join_all(runs).await.into_iter().find_map(Result::err);
                failure.map_or_else(
                    || Ok(accepted(planned.iter().map(|it| it.2)).into()),
                    |it| Err(it.message),
                )
            }
        };
        Ok(Review {
            ruling,
            intent,
            context: context.to_owned(),
            diff: text::clean(&lines.join("\n")),
            risks,
            dry_run,
            can_write: self.writer.is_some(),
            pods,
            command: text::clean(&commands.join("\n")),
            lasting_fix: Some(text::clean(&lasting.join("\n"))).filter(|it| !it.is_empty()),
            action,
        })
    }

    /// The form for an operator's own action, filled in. It is `None` if the target gives nothing to go by.
    pub async fn form(&self, kind: ActionType, target: &Target) -> Option<Form> {
        let reads = Reads {
            may_be_absent: true,
            ..Reads::of(target)
        };
        let mut state = reading::state(self, &self.cluster.reader(), target, &[], &reads)
            .await
            .ok()?;
        if let Ok(Some(latest)) = self.store.latest_change(&state.target) {
            state.recorded = reading::recorded(self, latest.id, &state.target);
        }
        kind.form(&state)
    }
}

pub fn accepted<'a>(mut writes: impl Iterator<Item = &'a Write>) -> &'static str {
    if writes.all(Write::goes_to_alertmanager) {
        "Alertmanager answers; it has no dry run"
    } else {
        "the server accepts it"
    }
}
