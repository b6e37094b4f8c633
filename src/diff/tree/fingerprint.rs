//! Equality of meaning: two nodes with one fingerprint are the same to the API server.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Node, Value};

/// The fingerprint of what says nothing: absent, null, `{}`, `[]`, or a default written out.
const NOTHING: u64 = 0;

const ORDERED: [&str; 3] = ["args", "command", "initContainers"];

/// Here `{}` says something.
const MEANINGFUL_WHEN_EMPTY: [&str; 3] = ["emptyDir", "podSelector", "namespaceSelector"];

const DEFAULTS: [(&str, &str); 21] = [
    ("allowVolumeExpansion", "false"),
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("attachRequired", "true"),
    ("completionMode", "NonIndexed"),
    ("dnsPolicy", "ClusterFirst"),
    ("hostIPC", "false"),
    ("hostNetwork", "false"),
    ("hostPID", "false"),
    ("immutable", "false"),
    ("podManagementPolicy", "OrderedReady"),
    ("preemptionPolicy", "PreemptLowerPriority"),
    ("privileged", "false"),
    ("protocol", "TCP"),
    ("readOnly", "false"),
    ("reclaimPolicy", "Delete"),
    ("schedulerName", "default-scheduler"),
    ("sessionAffinity", "None"),
    ("type", "ClusterIP"),
    ("type", "Opaque"),
    ("volumeBindingMode", "Immediate"),
    ("volumeMode", "Filesystem"),
];

/// What the server fills in, even inside a claim template.
const SERVER_FIELDS: [(&str, &str); 3] = [
    ("apiVersion", "v1"),
    ("kind", "PersistentVolumeClaim"),
    ("phase", "Pending"),
];

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() | 1
}

fn is_quantity(key: &str) -> bool {
    ["cpu", "memory", "storage", "sizeLimit"]
        .iter()
        .any(|resource| key.ends_with(resource))
}

impl Node {
    /// `key` is the node's own, which decides its default and whether order matters.
    pub fn fingerprint(&self, key: &str) -> u64 {
        match &self.value {
            Value::Null => NOTHING,
            Value::Text(text) => {
                let mut defaults = DEFAULTS.iter().chain(&SERVER_FIELDS);
                if text.is_empty()
                    || defaults.any(|(name, value)| *name == key && **text == **value)
                {
                    return NOTHING;
                }
                match is_quantity(key).then(|| self.number()).flatten() {
                    Some(amount) => hash((amount * 1e3).round().to_bits()),
                    None if text.contains('\n') => hash(
                        text.trim_end()
                            .lines()
                            .map(str::trim_end)
                            .collect::<Vec<_>>(),
                    ),
                    None => hash([text.trim_end()].as_slice()),
                }
            }
            Value::List(items) => {
                let ordered = ORDERED.contains(&key);
                let item = |(index, item): (usize, &Node)| {
                    hash((ordered.then_some(index), item.fingerprint("")))
                };
                items
                    .iter()
                    .enumerate()
                    .map(item)
                    .fold(NOTHING, u64::wrapping_add)
            }
            Value::Map(fields) => {
                let start = u64::from(MEANINGFUL_WHEN_EMPTY.contains(&key));
                let said = fields
                    .iter()
                    .map(|(name, child)| (name, child.fingerprint(name)));
                said.filter(|(_, print)| *print != NOTHING)
                    .map(hash)
                    .fold(start, u64::wrapping_add)
            }
        }
    }
}
