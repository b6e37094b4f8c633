//! The question that both investigators answer.

use jiff::Timestamp;

use crate::incident::{Action, Signal};

/// What an investigator is asked about.
#[derive(Debug, Clone, Default)]
pub struct Case {
    /// Its kind is `Requested` when the operator named an object in which detection sees nothing wrong.
    pub signal: Signal,
    /// The cluster's time.
    pub now: Timestamp,
    pub context: String,
    /// The namespaces in scope. Empty means all.
    pub scope: Vec<String>,
    pub protected: Vec<String>,
    /// This incident's earlier actions, refused and failed ones included.
    pub tried: Vec<Action>,
    /// For an alert, the signals of the other open incidents in its namespace.
    pub others: Vec<Signal>,
}
