//! Whether an action may run: a pure function of the action, facts, history and settings.

mod approval;
mod facts;
mod gates;
mod quarantine;
mod settings;
#[cfg(test)]
mod tests;
mod window;

pub use approval::{Approved, Approver, approve};
pub use facts::{Facts, Nodes, Permission, Sighting, Subject};
pub use quarantine::quarantines;
pub use settings::{Mode, Settings};

use crate::actions::{Purpose, StepRecord};
use crate::incident::{Action, Gate, Intent, Ruling, Tier, Verdict};

/// All that policy may know of one step.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub action: &'a Action,
    pub step: &'a StepRecord,
    pub intent: Intent,
    pub facts: &'a Facts,
    /// The store's recent actions. The one being judged may be among them.
    pub history: &'a [Action],
    pub settings: &'a Settings,
}

/// Asks every gate about every step, so that the operator sees all the reasons at once. The strictest answer stands.
pub fn judge(steps: &[Request]) -> Ruling {
    let Some(first) = steps.first() else {
        return Ruling::default();
    };
    let strictest = |(code, gate): &gates::Named| {
        let answers = steps.iter().rev().map(|request| (gate(request), request));
        let ((verdict, message), request) =
            answers.max_by_key(|((verdict, _), request)| (*verdict, request.is_main()))?;
        Some(Gate {
            code: (*code).to_owned(),
            verdict,
            message: match request.is_main() {
                true => message,
                false => format!(
                    "step {}, {} {}: {message}",
                    request.step.number + 1,
                    request.step.kind(),
                    request.step.target
                ),
            },
        })
    };
    let gates: Vec<Gate> = gates::for_intent(first.intent)
        .iter()
        .filter_map(strictest)
        .collect();
    Ruling {
        verdict: gates
            .iter()
            .map(|gate| gate.verdict)
            .max()
            .unwrap_or(Verdict::Deny),
        tier: steps.iter().map(Request::tier).max().unwrap_or_default(),
        gates,
    }
}

impl Request<'_> {
    /// Whether the step is the proposal itself.
    fn is_main(&self) -> bool {
        self.is_chosen() && self.step.target == self.action.proposal.target
    }

    /// Whether the proposer asked for the step, as against its following from another.
    fn is_chosen(&self) -> bool {
        self.step.purpose == Purpose::Fix
    }

    /// The action table's tier, raised by the settings and by the diff report.
    fn tier(&self) -> Tier {
        let kind = self.step.kind();
        let configured = self.settings.risk.get(&kind).copied();
        let previewed = self
            .facts
            .subject
            .as_ref()
            .map_or(Tier::High, |subject| subject.diff_risk);
        kind.spec()
            .tier
            .max(configured.unwrap_or(Tier::Low))
            .max(previewed)
    }
}
