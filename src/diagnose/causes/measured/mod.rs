//! Alerts and metrics.

crate::diagnose::cause::causes! {}
