//! Which pods a selector that matches none was meant for.

use super::is_auxiliary;
use crate::k8s::slim::{Labels, Pod, Service};
use crate::wording::near_miss;

/// Labels that a controller adds to its pods, so that no template has them.
const ADDED_LABELS: [&str; 5] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
    "rollouts-pod-template-hash",
];

/// Whether the Service would select pods made from a template with these labels.
pub fn selects_template(service: &Service, labels: &Labels) -> bool {
    let mut wanted = service
        .selector
        .iter()
        .filter(|(key, _)| !ADDED_LABELS.contains(&&**key));
    wanted.all(|pair| labels.contains(pair))
}

/// The higher, the more the labels look like what the Service called `name` selects. Below 2 is chance.
pub fn closeness(name: &str, service: &Service, labels: &Labels) -> usize {
    let has_value = |wanted: &str| labels.iter().any(|(_, value)| **value == *wanted);
    let of_pairs = service.selector.iter().map(|(key, wanted)| {
        match labels
            .iter()
            .find(|(own, _)| own == key)
            .map(|(_, value)| &**value)
        {
            Some(value) if *value == **wanted => 4,
            Some(value) if near_miss(wanted, [value]).is_some() => 3,
            _ if has_value(wanted) => 2,
            _ => 0,
        }
    });
    of_pairs.sum::<usize>() + 2 * usize::from(has_value(name))
}

/// Whether the Service is likelier to have lost this pod than to be a leftover. `is_taken` says whether
/// another Service selects the pod.
pub fn could_be_meant(
    name: &str,
    service: &Service,
    pod: &Pod,
    is_taken: impl FnOnce() -> bool,
) -> bool {
    let has_port = service
        .ports
        .iter()
        .any(|port| pod.ports.iter().any(|known| port.target.names(known)));
    if !has_port && pod.ports.iter().any(|port| !is_auxiliary(&port.name)) {
        return false;
    }
    let is_namesake = pod.labels.iter().any(|(_, value)| **value == *name);
    // `web-old` beside `web` is more often a leftover than a slip, so a pod that is served already needs a closer likeness.
    let is_misspelt = service.selector.iter().any(|(key, wanted)| {
        pod.labels.iter().any(|(own, value)| {
            (own == key) != (value == wanted)
                && strsim::osa_distance(value, wanted) <= 1
                && !differs_in_a_digit(value, wanted)
        })
    });
    let resembles = || {
        pod.labels.iter().any(|(_, value)| {
            service
                .selector
                .iter()
                .any(|(_, wanted)| near_miss(wanted, [&**value]).is_some())
        })
    };
    is_namesake || is_misspelt || ((has_port || resembles()) && !is_taken())
}

fn differs_in_a_digit(one: &str, other: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    one != other && letters(one) == letters(other)
}
