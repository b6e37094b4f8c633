//! Probes and readiness.

pub mod probe;

crate::diagnose::cause::causes! {
    flapping,
    misdirected,
    never_passes,
    readiness_gate,
    too_impatient,
}
