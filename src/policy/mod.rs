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
pub use facts::{Budget, Facts, History, Impact, Nodes, Permission, Sighting, Subject};
pub use quarantine::quarantines;
pub use settings::{Mode, Settings};

use crate::incident::{Action, Gate, Intent, Ruling, Tier, Verdict};

/// All that policy may know.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub action: &'a Action,
    pub intent: Intent,
    pub facts: &'a Facts,
    pub history: &'a History,
    pub settings: &'a Settings,
}

/// Asks every gate, so that the operator sees all the reasons at once. The strictest answer stands.
pub fn judge(request: &Request) -> Ruling {
    let gates: Vec<Gate> = gates::for_intent(request.intent)
        .iter()
        .map(|(code, gate)| {
            let (verdict, message) = gate(request);
            Gate {
                code: (*code).to_owned(),
                verdict,
                message,
            }
        })
        .collect();
    let verdict = gates
        .iter()
        .map(|gate| gate.verdict)
        .max()
        .unwrap_or(Verdict::Deny);
    Ruling {
        verdict,
        tier: request.tier(),
        gates,
    }
}

impl Request<'_> {
    /// The action table's tier, raised by the settings and by the diff report.
    fn tier(&self) -> Tier {
        let kind = self.action.kind();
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
