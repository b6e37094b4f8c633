//! The scheduler's account of why no node takes a pod.

use super::{capture, pattern};

/// In the order in which the scheduler applies its filters, so a later one rejected nodes that passed the earlier.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Cordoned,
    Taint(String),
    NodeLabels,
    HostPort,
    Insufficient(String),
    Volume,
    Topology,
    PodAffinity,
    PodAntiAffinity,
}

/// The obstacle on the nodes that came closest to taking the pod.
pub fn closest_obstacle(message: &str) -> Option<Obstacle> {
    filtering(message).split(", ").filter_map(obstacle).max()
}

/// The message without its second half, which is about preemption.
pub fn filtering(message: &str) -> &str {
    let end = pattern!(r"\.? (?:no new claims to deallocate|preemption:)").find(message);
    end.and_then(|end| message.get(..end.start()))
        .unwrap_or(message)
}

fn obstacle(part: &str) -> Option<Obstacle> {
    let has = |phrase: &str| part.contains(phrase);
    Some(
        if let Some(resource) = capture(pattern!(r"Insufficient (\S*[^\s.])|Too many (pods)"), part)
        {
            Obstacle::Insufficient(resource.to_owned())
        } else if has("taint") {
            Obstacle::Taint(
                capture(pattern!(r"\{([^}:]+)"), part)
                    .unwrap_or_default()
                    .to_owned(),
            )
        } else if part.to_ascii_lowercase().contains("volume") {
            Obstacle::Volume
        } else if has("node affinity") || has("node selector") {
            Obstacle::NodeLabels
        } else if has("free ports") {
            Obstacle::HostPort
        } else if has("topology spread") {
            Obstacle::Topology
        } else if has("anti-affinity") {
            Obstacle::PodAntiAffinity
        } else if has("pod affinity") {
            Obstacle::PodAffinity
        } else if has("unschedulable") {
            Obstacle::Cordoned
        } else {
            return None;
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_filter_that_rejected_a_node_decides() {
        let cases = [
            (
                "3 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 2 Insufficient nvidia.com/gpu.",
                Obstacle::Insufficient("nvidia.com/gpu".into()),
            ),
            (
                "5 node(s) had untolerated taint {dedicated: batch}.",
                Obstacle::Taint("dedicated".into()),
            ),
            (
                "1 node(s) were unschedulable, 4 node(s) didn't match Pod's node affinity/selector.",
                Obstacle::NodeLabels,
            ),
            (
                "5 node(s) had volume node affinity conflict.",
                Obstacle::Volume,
            ),
            (
                "5 node(s) didn't match pod anti-affinity rules.",
                Obstacle::PodAntiAffinity,
            ),
        ];
        for (reasons, expected) in cases {
            let message = format!(
                "0/5 nodes are available: {reasons} preemption: 0/5 nodes are available: 5 Insufficient cpu."
            );
            assert_eq!(closest_obstacle(&message), Some(expected), "{reasons}");
        }
    }
}
