//! The scheduler's account of why no node takes a pod.

use crate::logs::{capture, pattern};

/// The filters that depend on what runs on a node, in the order in which the scheduler applies them. A later one
/// rejected nodes that passed the earlier.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    HostPort,
    Insufficient(String),
    VolumeInUse,
    VolumeCount,
    Topology { lacks_label: bool },
    PodAffinity,
    PodAntiAffinity,
    OthersAntiAffinity,
}

/// The one that rejected the nodes that came closest to taking the pod.
pub fn last_filter(message: &str) -> Option<Filter> {
    filtering(message).split(", ").filter_map(filter).max()
}

/// The message without its second half, which is about preemption.
pub fn filtering(message: &str) -> &str {
    let end = pattern!(r"\.? (?:no new claims to deallocate|still not schedulable|preemption:)")
        .find(message);
    end.and_then(|end| message.get(..end.start()))
        .unwrap_or(message)
}

fn filter(part: &str) -> Option<Filter> {
    if let Some(resource) = capture(pattern!(r"Insufficient (\S*[^\s.])|Too many (pods)"), part) {
        return Some(Filter::Insufficient(resource.to_owned()));
    }
    let lacks_label = part.contains("missing required label");
    let phrases = [
        ("free ports", Filter::HostPort),
        ("ReadWriteOncePod", Filter::VolumeInUse),
        ("max volume count", Filter::VolumeCount),
        ("topology spread", Filter::Topology { lacks_label }),
        ("existing pods anti-affinity", Filter::OthersAntiAffinity),
        ("anti-affinity", Filter::PodAntiAffinity),
        ("pod affinity", Filter::PodAffinity),
    ];
    let (_, filter) = phrases
        .into_iter()
        .find(|(phrase, _)| part.contains(phrase))?;
    Some(filter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_filter_that_rejected_a_node_decides() {
        let cases = [
            (
                "3 node(s) had untolerated taint {a: }, 2 Insufficient nvidia.com/gpu.",
                Some(Filter::Insufficient("nvidia.com/gpu".into())),
            ),
            (
                "1 Insufficient cpu, 4 node(s) didn't match pod anti-affinity rules.",
                Some(Filter::PodAntiAffinity),
            ),
            ("5 node(s) had untolerated taint {dedicated: batch}.", None),
        ];
        for (reasons, expected) in cases {
            let message = format!(
                "0/5 nodes are available: {reasons} preemption: 0/5 nodes are available: 5 Insufficient cpu."
            );
            assert_eq!(last_filter(&message), expected, "{reasons}");
        }
    }
}
