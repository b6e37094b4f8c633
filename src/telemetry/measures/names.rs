//! From the name that a series gives to the object that it means.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::queries::WHO;
use crate::k8s::Target;
use crate::telemetry::Labels;

/// A pod's name: its workload's, perhaps a template's hash, and a suffix or an ordinal. Kubernetes generates no vowels.
pub(super) const POD_NAME: &str =
    "(.+?)(?:-[b-df-hj-np-tv-z2-9]{6,10})?-(?:[b-df-hj-np-tv-z2-9]{5}|[0-9]+)";

/// What a label's value is the name of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Workload,
    Pod,
    Service,
    /// OpenTelemetry's `[namespace/]name`.
    Job,
    Node,
}

/// The objects of one namespace, and the nodes, by every name that metrics use for them.
#[derive(Debug, Clone, Default)]
pub struct Names {
    pub workloads: BTreeMap<String, Target>,
    /// The workload behind each Service.
    pub services: BTreeMap<String, Target>,
    /// By name and by each address.
    pub nodes: BTreeMap<String, Target>,
}

impl Names {
    pub(super) fn resolve(&self, naming: Naming, namespace: &str, of: &Labels) -> Option<Target> {
        let name = || of.get(WHO).map(String::as_str);
        let workload_first = |name: &str| self.workloads.get(name).or(self.services.get(name));
        let found = match naming {
            Naming::Pod => self.workloads.get(name()?),
            Naming::Workload => workload_first(name()?),
            Naming::Service => self.services.get(name()?),
            Naming::Job => match name()?.split_once('/') {
                Some((own, name)) => workload_first(name).filter(|_| own == namespace),
                None => workload_first(name()?),
            },
            Naming::Node => ["node", "instance"].iter().find_map(|label| {
                let address = of.get(*label)?;
                let host = address
                    .rsplit_once(':')
                    .map_or(&**address, |(host, _)| host);
                self.nodes.get(host.trim_matches(['[', ']']))
            }),
        };
        found.cloned()
    }
}

/// The name of a pod's workload, as far as the pod's own name tells.
pub(in crate::telemetry) fn workload_of(pod: &str) -> &str {
    static WHOLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{POD_NAME}$")).expect("the pattern is valid"));
    let found = WHOLE.captures(pod).and_then(|parts| parts.get(1));
    found.map_or(pod, |name| name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_named_after_its_workload() {
        for (pod, workload) in [
            ("cart-api-7d9f8b6c5d-x2x4z", "cart-api"),
            ("node-agent-q7w8r", "node-agent"),
            ("db-main-12", "db-main"),
            ("debug-shell", "debug-shell"),
        ] {
            assert_eq!(workload_of(pod), workload);
        }
    }
}
