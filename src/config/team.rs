//! The sections about working beyond one terminal.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Team {
    /// Where the team's ConfigMap and the watcher in the cluster are.
    #[serde(deserialize_with = "namespace")]
    pub namespace: String,
}

impl Default for Team {
    fn default() -> Self {
        Self {
            namespace: "watchstand".into(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Queue {
    /// The contexts that share one queue, unless a flag names others.
    pub contexts: Vec<String>,
}

fn namespace<'de, D: serde::Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let name = String::deserialize(input)?;
    let is_label = (1..64).contains(&name.len())
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    is_label.then_some(name).ok_or_else(|| {
        serde::de::Error::custom("a namespace has up to 63 lower-case letters, digits and hyphens")
    })
}
