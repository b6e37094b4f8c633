//! The one way to get leave to write.

use super::{Mode, Permission, Request, judge};
use crate::incident::{ActionId, Intent, Ruling, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approver {
    /// Someone pressed the key, or ran the command.
    Person,
    /// `auto` mode, with nobody looking.
    Policy,
}

/// Leave to write one step once. Its fields are private and it is not `Clone`, so only
/// [`approve`] makes one, and the executor uses it up.
#[derive(Debug)]
pub struct Approved {
    action: ActionId,
    step: usize,
    intent: Intent,
}

impl Approved {
    pub fn covers(&self, action: ActionId, step: usize, intent: Intent) -> bool {
        (self.action, self.step, self.intent) == (action, step, intent)
    }
}

/// Judges at the keystroke, and gives leave for every step or for none. `dry-run` mode never gives any.
pub fn approve(steps: &[Request], approver: Approver) -> (Ruling, Option<Vec<Approved>>) {
    let ruling = judge(steps);
    let enough = match ruling.verdict {
        Verdict::Allow => true,
        Verdict::NeedsApproval => approver == Approver::Person,
        Verdict::Deny => false,
    };
    let leave = |request: &Request| {
        let may_write = request.settings.mode >= Mode::Approve
            && request.facts.permission == Permission::Granted;
        may_write.then_some(Approved {
            action: request.action.id,
            step: request.step.number,
            intent: request.intent,
        })
    };
    let approved = steps.iter().map(leave).collect::<Option<_>>();
    (ruling, approved.filter(|_| enough))
}
