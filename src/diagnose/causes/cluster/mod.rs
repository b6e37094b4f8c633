//! Admission, controllers, nodes and storage.

pub mod refusal;

crate::diagnose::cause::causes! {
    absent_prerequisite,
    admission_denied,
    blocked_drain,
    claim_pending,
    controller_down,
    failing_user,
    limit_range,
    no_matching_node,
    node_condition,
    pod_security,
    preempted,
    quota_blocks_object,
    quota_exceeded,
    replaced_after_eviction,
    rollout_paused,
    rollout_stalled,
    webhook_down,
}
