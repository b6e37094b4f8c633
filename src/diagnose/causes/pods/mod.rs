//! A pod that is not scheduled, not set up, or ended from outside.

pub mod absent;
mod scheduler;

crate::diagnose::cause::causes! {
    absent_node,
    device_claim,
    disrupted,
    evicted,
    multi_attach,
    mount_failure,
    never_scheduled,
    node_down,
    pod_deadline,
    refused_by_node,
    resize_pending,
    sandbox,
    slow_ownership,
    slow_pull,
    stale_ordinal,
    unbound_claim,
    unschedulable,
}
