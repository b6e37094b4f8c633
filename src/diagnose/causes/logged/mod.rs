//! What logs show of a program and of what it calls.

mod dependency;
mod environment;
mod neighbour;
mod network_policy;
mod silent_server;
mod upstream;
mod wording;

crate::diagnose::cause::causes! {
    api_forbidden,
    certificate,
    credentials,
    disk_full,
    dns_loop,
    failing_requests,
    lock_held,
    loopback_only,
    node_routing,
    out_of_resources,
    pool_exhausted,
    rejected_call,
    rejected_setting,
    request_error,
    runs_as_root,
    server_exhausted,
    server_read_only,
    silent_wait,
    slow_dependency,
    stale_address,
    unreachable,
    unseen_dependency,
    volume_full,
}
