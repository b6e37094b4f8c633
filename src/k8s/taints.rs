//! Which of a node's taints people chose.

/// Whether Kubernetes itself sets and lifts this taint, after the node's conditions or its cordon.
pub fn mirrors_status(key: &str) -> bool {
    key.strip_prefix("node.kubernetes.io/")
        .is_some_and(|name| name != "out-of-service")
}
