//! Copies of the stock faults, for tests that cure them.

use crate::support::cluster::Namespace;
use crate::support::repository;

/// The stock fault's workload, still healthy.
pub fn deployed(fault: &str, name: &str) -> Namespace {
    let namespace = Namespace::new("stock");
    let manifests = std::fs::read_to_string(repository(&format!("tests/lab/faults/{fault}.yaml")));
    namespace.apply(&manifests.unwrap());
    namespace.kubectl(&[
        "rollout",
        "status",
        &format!("deployment/{name}"),
        "--timeout=240s",
    ]);
    namespace
}

/// A worker that was killed, and left its lock on an emptyDir.
pub fn stale_lock() -> Namespace {
    let namespace = deployed("orders", "worker");
    // The container dies under the command, so that may well fail.
    let _ = namespace.try_kubectl(
        &[
            "exec",
            "deployment/worker",
            "--",
            "killall",
            "-KILL",
            "httpd",
        ],
        "",
    );
    namespace
}
