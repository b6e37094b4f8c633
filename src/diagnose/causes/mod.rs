//! The registry. A cause is one file, and its name in its folder's `causes!`.

mod batch;
mod changed;
mod cluster;
mod containers;
mod logged;
mod measured;
mod pods;
mod probes;
mod wiring;

use super::cause::Cause;

/// Each with its heading in the manual.
pub const GROUPS: [(&str, &[Cause]); 9] = [
    ("Containers", containers::CAUSES),
    ("Probes", probes::CAUSES),
    ("Pods", pods::CAUSES),
    ("Admission, controllers, nodes and storage", cluster::CAUSES),
    ("Jobs", batch::CAUSES),
    ("Wiring and custom resources", wiring::CAUSES),
    ("Logs and dependencies", logged::CAUSES),
    ("Alerts and metrics", measured::CAUSES),
    ("Changes", changed::CAUSES),
];

/// The order decides only how steps are numbered: an alert's own expression comes first.
pub fn all() -> impl Iterator<Item = &'static Cause> {
    GROUPS.iter().rev().flat_map(|(_, causes)| *causes)
}
