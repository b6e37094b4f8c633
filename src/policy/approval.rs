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

/// Leave to write one action once. Its fields are private and it is not `Clone`, so only
/// [`approve`] makes one, and the executor uses it up.
#[derive(Debug)]
pub struct Approved {
    action: ActionId,
    intent: Intent,
}

impl Approved {
    pub fn covers(&self, action: ActionId, intent: Intent) -> bool {
        (self.action, self.intent) == (action, intent)
    }
}

/// Judges at the keystroke. `dry-run` mode never gives leave, whatever the ruling.
pub fn approve(request: &Request, approver: Approver) -> (Ruling, Option<Approved>) {
    let ruling = judge(request);
    let enough = match ruling.verdict {
        Verdict::Allow => true,
        Verdict::NeedsApproval => approver == Approver::Person,
        Verdict::Deny => false,
    };
    let may_write =
        request.settings.mode >= Mode::Approve && request.facts.permission == Permission::Granted;
    let approved = (enough && may_write).then_some(Approved {
        action: request.action.id,
        intent: request.intent,
    });
    (ruling, approved)
}
