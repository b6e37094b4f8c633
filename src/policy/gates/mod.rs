//! The gates. Each gives a verdict and a sentence: what it saw and, if it denies, what lifts that.

mod authority;
mod harm;
mod pace;

use super::{Request, Subject};
use crate::incident::{Intent, Verdict};

type Answer = (Verdict, String);
pub type Named = (&'static str, fn(&Request) -> Answer);

const APPLY: &[Named] = &[
    ("mode", authority::mode),
    ("scope", authority::scope),
    ("evidence", authority::evidence),
    ("target", authority::target),
    ("drift", authority::drift),
    ("permission", authority::permission),
    ("origin", authority::origin),
    ("blast_radius", harm::blast_radius),
    ("disruption_budget", harm::disruption_budget),
    ("rollout_in_flight", harm::rollout_in_flight),
    ("cooldown", pace::cooldown),
    ("quarantine", pace::quarantine),
    ("budget", pace::budget),
    ("risk_tier", harm::risk_tier),
    ("irreversible", harm::irreversible),
    ("wide_outage", harm::wide_outage),
    ("maintenance", pace::maintenance),
    ("another_owner", harm::another_owner),
];

/// A way back must stay open, so an undo skips cooldowns, budgets and the like.
const UNDO: &[Named] = &[
    ("mode", authority::mode),
    ("scope", authority::scope),
    ("drift", authority::drift),
    ("permission", authority::permission),
];

pub fn for_intent(intent: Intent) -> &'static [Named] {
    match intent {
        Intent::Apply => APPLY,
        Intent::Undo => UNDO,
    }
}

fn pass(message: impl Into<String>) -> Answer {
    (Verdict::Allow, message.into())
}

fn ask(message: impl Into<String>) -> Answer {
    (Verdict::NeedsApproval, message.into())
}

fn deny(message: impl Into<String>) -> Answer {
    (Verdict::Deny, message.into())
}

/// For a gate that cannot judge without the target. The denial itself is another gate's to give.
fn with_subject(request: &Request, gate: impl FnOnce(&Subject) -> Answer) -> Answer {
    request.facts.subject.as_ref().map_or_else(
        |_| ask("not checked, since the target could not be read"),
        gate,
    )
}
