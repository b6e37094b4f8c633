//! A proposal's life until someone decides on it, and quarantines. Nothing here sends more than GETs.

use std::time::Duration;

use super::assess::{Assessment, Occasion, assess, recent_actions};
use super::{Chore, Error, Remedy, grounds, planning, sending, unless_raced};
use crate::actions::Purpose;
use crate::incident::{
    Action, ActionId, ActionState, Decision, Incident, Origin, Proposal, Quarantine, Ruling,
    Target, Verdict,
};
use crate::policy;
use crate::text;
use crate::wording;

const RECONSIDER_EVERY: Duration = Duration::from_secs(20);

impl Remedy {
    /// Takes the target's baseline, asks policy, and saves the result, whatever it is.
    pub async fn propose(
        &self,
        incident: &Incident,
        mut proposal: Proposal,
        mut origin: Origin,
    ) -> Result<Action, Error> {
        let steady = format!(
            "Ready, with no restart, for {}",
            wording::span(self.settings.stable_for)
        );
        proposal.predicted_effect = match proposal.predicted_effect.trim() {
            "" => proposal.change.act().expected(&proposal.target, &steady),
            predicted => text::clean(predicted),
        };
        if let Origin::Operator { reason } | Origin::Mcp { reason, .. } = &mut origin {
            *reason = text::clean(reason);
        }
        let mut action = Action::new(incident.id, proposal, origin, self.now());
        action.record.grounds = grounds::of(incident, &action.origin);
        let read = planning::steps(self, &self.proposing, &action).await;
        action.record.steps = read.iter().map(|(step, _)| step.clone()).collect();
        let chosen = || {
            action
                .record
                .steps
                .iter()
                .filter(|step| step.purpose == Purpose::Fix)
        };
        let main = chosen()
            .find(|step| step.target == action.proposal.target)
            .or(chosen().next());
        if let Some(main) = main.cloned() {
            (action.proposal.target, action.workload, action.workload_uid) =
                (main.target, main.workload, main.workload_uid);
        }
        grounds::widen_reach(&self.proposing, incident, &mut action).await;
        action.ruling = assess(self, &action, Occasion::Proposal, read)
            .await?
            .ruling(&action, &self.settings);
        (action.state, action.outcome) = standing(&action.ruling);
        Ok(self.store.add_action(action, self.now())?)
    }

    /// Judges an open proposal again, since denials lift and targets change. It saves only news.
    pub async fn reconsider(&self, id: ActionId) -> Result<Action, Error> {
        let action = self.store.action(id)?;
        if !action.is_open() || action.record.attempt.is_some() {
            return Ok(action);
        }
        let assessment = assess(self, &action, Occasion::Proposal, Vec::new()).await?;
        let ruling = assessment.ruling(&action, &self.settings);
        let verdicts = |ruling: &Ruling| {
            ruling
                .gates
                .iter()
                .map(|gate| gate.verdict)
                .collect::<Vec<_>>()
        };
        if assessment.void().is_none() && verdicts(&ruling) == verdicts(&action.ruling) {
            return Ok(action);
        }
        let saved = unless_raced(self.record_ruling(action, ruling, &assessment).map(Some))?;
        saved.map_or_else(|| Ok(self.store.action(id)?), Ok)
    }

    /// Judges a denied proposal again, now and then. A denial that only an approval can find, such as RBAC's, stands.
    pub async fn reconsider_denial(&self, action: &Action) -> Result<(), Error> {
        let may_lift = action.state == ActionState::Denied
            && action
                .ruling
                .reasons()
                .all(|gate| gate.code != "permission");
        if may_lift && self.is_due(Chore::Reconsider(action.id), RECONSIDER_EVERY) {
            self.reconsider(action.id).await?;
        }
        Ok(())
    }

    pub(super) fn record_ruling(
        &self,
        mut action: Action,
        ruling: Ruling,
        assessment: &Assessment,
    ) -> Result<Action, Error> {
        let (state, outcome) = match assessment.void() {
            Some(why) => (
                ActionState::Expired,
                format!("Stale: {why}. Investigate again for a fresh proposal."),
            ),
            None => standing(&ruling),
        };
        action.ruling = ruling;
        self.record(action, state, &outcome)
    }

    /// Ends an open proposal that events have overtaken. Any other action is left as it is.
    pub fn withdraw(&self, id: ActionId, why: &str) -> Result<Action, Error> {
        let action = self.store.action(id)?;
        if action.is_open() {
            self.record(action, ActionState::Expired, why)
        } else {
            Ok(action)
        }
    }

    /// It also stops a write that is still going on, such as a drain.
    pub fn refuse(&self, id: ActionId, reason: &str) -> Result<Action, Error> {
        if let Some(halted) = sending::halt(self, id)? {
            return Ok(halted);
        }
        let mut action = self.store.action(id)?;
        if action.state == ActionState::Refused {
            return Ok(action);
        }
        if !action.is_open() && action.state != ActionState::Expired {
            return Err(Error::WrongState(format!(
                "action {id} is {}, so it is too late to refuse it",
                action.state
            )));
        }
        // Asking the cluster who we are is a POST, and a refusal must send nothing.
        let by = text::clean(&std::env::var("USER").unwrap_or_else(|_| "the operator".into()));
        let reason = text::clean(reason.trim());
        let outcome = if reason.is_empty() {
            format!("Refused by {by}.")
        } else {
            format!("Refused by {by}: {reason}")
        };
        action.decision = Some(Decision {
            at: self.now(),
            by,
            automatic: false,
            reason,
        });
        self.record(action, ActionState::Refused, &outcome)
    }

    /// Ends the proposal if it has outlived its time.
    pub(super) fn expire_if_old(&self, action: &Action) -> Result<Option<Action>, Error> {
        let lifetime = self.settings.proposal_lifetime;
        if !action.is_open() || self.since(action.proposed_at) < lifetime {
            return Ok(None);
        }
        let outcome = format!(
            "Expired: it was proposed over {} ago. Investigate again for a fresh proposal.",
            wording::span(lifetime)
        );
        self.record(action.clone(), ActionState::Expired, &outcome)
            .map(Some)
    }

    pub fn quarantines(&self) -> Result<Vec<Quarantine>, Error> {
        Ok(policy::quarantines(
            &recent_actions(self)?,
            &self.settings,
            self.now(),
        ))
    }

    /// Ends a workload's quarantine, and says whether it was in one. Its earlier actions no longer count towards the next.
    pub fn lift(&self, workload: &Target) -> Result<bool, Error> {
        if !self
            .quarantines()?
            .iter()
            .any(|held| held.workload == *workload)
        {
            return Ok(false);
        }
        let mut counted = recent_actions(self)?;
        counted.retain(|action| {
            action.workload == *workload && action.executed_at.is_some() && !action.record.pardoned
        });
        for mut action in counted {
            action.record.pardoned = true;
            action.outcome = format!("{} Its quarantine was lifted.", action.outcome);
            self.save(action)?;
        }
        Ok(true)
    }
}

/// The state in which a ruling leaves a proposal, and the journal's words for it.
fn standing(ruling: &Ruling) -> (ActionState, String) {
    match ruling.verdict {
        Verdict::Allow => (ActionState::Proposed, "Proposed. Policy allows it.".into()),
        Verdict::NeedsApproval => (ActionState::Proposed, "Proposed. It needs approval.".into()),
        Verdict::Deny => (
            ActionState::Denied,
            format!("Denied: {}", objections(ruling)),
        ),
    }
}

/// The gates that decided the verdict, as sentences.
pub fn objections(ruling: &Ruling) -> String {
    let deciding = ruling
        .reasons()
        .filter(|gate| gate.verdict == ruling.verdict);
    deciding
        .map(|gate| format!("{}.", gate.message.trim_end_matches('.')))
        .collect::<Vec<_>>()
        .join(" Also, ")
}
