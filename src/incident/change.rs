//! The closed list of things that Watchstand can do. One table feeds the prompt, the schema, policy and the executor.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{Display, EnumDiscriminants, EnumIter, EnumString, IntoEnumIterator};

use crate::text;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, EnumDiscriminants)]
#[serde(
    tag = "type",
    content = "arguments",
    rename_all = "snake_case",
    deny_unknown_fields
)]
#[strum_discriminants(
    name(ActionType),
    derive(
        Hash,
        PartialOrd,
        Ord,
        Serialize,
        Deserialize,
        Display,
        EnumString,
        EnumIter
    ),
    serde(rename_all = "snake_case"),
    strum(serialize_all = "snake_case", ascii_case_insensitive)
)]
pub enum Change {
    RestartPod {},
    RolloutRestart {},
    RollbackDeployment {
        revision: Option<i64>,
    },
    RollbackStatefulset {
        revision: Option<i64>,
    },
    RollbackDaemonset {
        revision: Option<i64>,
    },
    ScaleWorkload {
        replicas: u32,
    },
    SetResources {
        container: String,
        cpu_request: Option<String>,
        cpu_limit: Option<String>,
        memory_request: Option<String>,
        memory_limit: Option<String>,
    },
    SetImage {
        container: String,
        image: String,
    },
    SuspendCronjob {},
    DeleteJob {},
    CordonNode {},
    SilenceAlert {
        duration: String,
    },
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Low,
    Medium,
    #[default]
    High,
}

/// One row of the action table.
#[derive(Debug, Clone, Copy)]
pub struct ActionSpec {
    pub does: &'static str,
    /// The kinds that it can target. Empty means any.
    pub kinds: &'static [&'static str],
    pub arguments: &'static [Argument],
    /// How it is undone, if it can be.
    pub undo: Option<&'static str>,
    pub tier: Tier,
}

#[derive(Debug, Clone, Copy)]
pub struct Argument {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Integer,
    /// A container or image name.
    Name,
    Quantity,
    Duration,
}

const fn required(name: &'static str, shape: Shape) -> Argument {
    Argument {
        name,
        shape,
        required: true,
    }
}

const fn optional(name: &'static str, shape: Shape) -> Argument {
    Argument {
        name,
        shape,
        required: false,
    }
}

const WORKLOADS: &[&str] = &["Deployment", "StatefulSet", "DaemonSet"];
const TEMPLATED: &[&str] = &["Deployment", "StatefulSet", "DaemonSet", "CronJob"];
const REVISION: &[Argument] = &[optional("revision", Shape::Integer)];
const REPLICAS: &[Argument] = &[required("replicas", Shape::Integer)];
const IMAGE: &[Argument] = &[
    required("container", Shape::Name),
    required("image", Shape::Name),
];
const DURATION: &[Argument] = &[required("duration", Shape::Duration)];
const RESOURCES: &[Argument] = &[
    required("container", Shape::Name),
    optional("cpu_request", Shape::Quantity),
    optional("cpu_limit", Shape::Quantity),
    optional("memory_request", Shape::Quantity),
    optional("memory_limit", Shape::Quantity),
];

impl ActionType {
    pub fn spec(self) -> ActionSpec {
        use Tier::{High, Low, Medium};
        let row = |does, kinds, arguments, undo, tier| ActionSpec {
            does,
            kinds,
            arguments,
            undo,
            tier,
        };
        let rollback = |kinds| {
            let does = "return to an earlier revision, by default the previous one";
            row(
                does,
                kinds,
                REVISION,
                Some("restore the recorded template"),
                Low,
            )
        };
        match self {
            Self::RestartPod => row("replace one pod with a new one", &["Pod"], &[], None, Low),
            Self::RolloutRestart => row(
                "replace every pod, a few at a time",
                WORKLOADS,
                &[],
                None,
                Medium,
            ),
            Self::RollbackDeployment => rollback(&["Deployment"]),
            Self::RollbackStatefulset => rollback(&["StatefulSet"]),
            Self::RollbackDaemonset => rollback(&["DaemonSet"]),
            Self::ScaleWorkload => row(
                "set the replica count",
                &["Deployment", "StatefulSet"],
                REPLICAS,
                Some("restore the recorded count"),
                Low,
            ),
            Self::SetResources => row(
                "set a container's requests or limits",
                TEMPLATED,
                RESOURCES,
                Some("restore the recorded values"),
                Low,
            ),
            Self::SetImage => row(
                "set a container's image",
                TEMPLATED,
                IMAGE,
                Some("restore the recorded image"),
                Medium,
            ),
            Self::SuspendCronjob => row(
                "stop scheduling new runs",
                &["CronJob"],
                &[],
                Some("resume the CronJob"),
                Low,
            ),
            Self::DeleteJob => row("delete a Job and its pods", &["Job"], &[], None, High),
            Self::CordonNode => row(
                "keep new pods off a node",
                &["Node"],
                &[],
                Some("uncordon the node"),
                Medium,
            ),
            Self::SilenceAlert => row(
                "silence the incident's alerts",
                &[],
                DURATION,
                Some("expire the silence"),
                Medium,
            ),
        }
    }

    /// Whether it aims to make a workload healthy, as against containing the damage.
    pub fn is_cure(self) -> bool {
        !matches!(
            self,
            Self::SuspendCronjob | Self::DeleteJob | Self::CordonNode | Self::SilenceAlert
        )
    }

    pub fn is_restart(self) -> bool {
        matches!(self, Self::RestartPod | Self::RolloutRestart)
    }

    pub fn is_rollback(self) -> bool {
        matches!(
            self,
            Self::RollbackDeployment | Self::RollbackStatefulset | Self::RollbackDaemonset
        )
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChangeError {
    #[error("`{0}` is not an action type; the types are {types}", types = type_names())]
    UnknownType(String),
    #[error("{0} has no argument `{1}`; it takes {names}", names = argument_names(*.0))]
    UnknownArgument(ActionType, String),
    #[error("{0} needs {1}")]
    Needs(ActionType, String),
}

fn type_names() -> String {
    ActionType::iter()
        .map(|kind| kind.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

fn argument_names(kind: ActionType) -> String {
    let names: Vec<_> = kind
        .spec()
        .arguments
        .iter()
        .map(|argument| argument.name)
        .collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}

impl Shape {
    /// Accepts numbers as text and text as numbers, since both people and models mix them up.
    fn read(self, value: &Value) -> Option<Value> {
        let typed = value
            .as_str()
            .map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        let valid = match self {
            Self::Integer => {
                return typed
                    .parse::<i32>()
                    .ok()
                    .filter(|n| *n >= 0)
                    .map(Value::from);
            }
            Self::Name => {
                (1..=512).contains(&typed.len())
                    && typed
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-._:/@".contains(c))
            }
            Self::Quantity => text::quantity(&typed).is_some_and(|amount| amount > 0.0),
            Self::Duration => text::parse_span(&typed).is_ok_and(|span| !span.is_zero()),
        };
        valid.then_some(Value::String(typed))
    }

    fn example(self) -> &'static str {
        match self {
            Self::Integer => "a whole number",
            Self::Name => "a name",
            Self::Quantity => "a quantity such as 250m or 512Mi",
            Self::Duration => "a duration such as 2h",
        }
    }
}

impl Change {
    /// Checks a type and its arguments, from a model or the operator, against the table. Null and empty values count as absent.
    pub fn parse(kind: &str, arguments: &Value) -> Result<Self, ChangeError> {
        let shown = |name: &str| text::clip(&text::clean(name), 60);
        let kind: ActionType = kind
            .trim()
            .replace('-', "_")
            .parse()
            .map_err(|_| ChangeError::UnknownType(shown(kind)))?;
        let table = kind.spec().arguments;
        let needs = |argument: &Argument| {
            ChangeError::Needs(
                kind,
                format!("`{}` as {}", argument.name, argument.shape.example()),
            )
        };

        let mut checked = Map::new();
        for (name, value) in arguments.as_object().into_iter().flatten() {
            if value.is_null() || value.as_str() == Some("") {
                continue;
            }
            let argument = table
                .iter()
                .find(|argument| argument.name == name)
                .ok_or_else(|| ChangeError::UnknownArgument(kind, shown(name)))?;
            checked.insert(
                name.clone(),
                argument.shape.read(value).ok_or_else(|| needs(argument))?,
            );
        }
        if let Some(absent) = table
            .iter()
            .find(|argument| argument.required && !checked.contains_key(argument.name))
        {
            return Err(needs(absent));
        }
        if kind == ActionType::SetResources && checked.len() < 2 {
            return Err(ChangeError::Needs(
                kind,
                "at least one request or limit".into(),
            ));
        }
        serde_json::from_value(serde_json::json!({"type": kind, "arguments": checked}))
            .map_err(|error| ChangeError::Needs(kind, error.to_string()))
    }

    pub fn kind(&self) -> ActionType {
        self.into()
    }

    /// The arguments that were given, as a JSON object.
    pub fn arguments(&self) -> Map<String, Value> {
        let mut tagged = serde_json::to_value(self).unwrap_or_default();
        match tagged.get_mut("arguments").map(Value::take) {
            Some(Value::Object(all)) => all
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .collect(),
            _ => Map::new(),
        }
    }

    /// The arguments as the operator types them: `container=app memory_limit=64Mi`.
    pub fn arguments_text(&self) -> String {
        let pair = |(name, value): (String, Value)| match value {
            Value::String(text) => format!("{name}={text}"),
            other => format!("{name}={other}"),
        };
        self.arguments()
            .into_iter()
            .map(pair)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Reads `name=value` words. A word with no `=` becomes a name that [`Change::parse`] refuses.
pub fn parse_arguments<'a>(words: impl IntoIterator<Item = &'a str>) -> Value {
    words
        .into_iter()
        .map(|word| word.split_once('=').unwrap_or((word, "?")))
        .map(|(name, value)| (name.trim(), value))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_row_of_the_table_makes_its_variant() {
        for kind in ActionType::iter() {
            let sample = |shape| if shape == Shape::Duration { "2h" } else { "2" };
            let arguments: Value = kind
                .spec()
                .arguments
                .iter()
                .map(|a| (a.name, sample(a.shape)))
                .collect();
            let change = Change::parse(&kind.to_string(), &arguments).unwrap();
            assert_eq!(change.kind(), kind);
            let typed = change.arguments_text();
            assert_eq!(
                Change::parse(
                    &kind.to_string(),
                    &parse_arguments(typed.split_whitespace())
                ),
                Ok(change)
            );
        }
    }

    #[test]
    fn what_is_not_in_the_table_is_refused_with_the_way_out() {
        let error = |kind, arguments| Change::parse(kind, &arguments).unwrap_err().to_string();
        assert!(error("delete_namespace", json!({})).contains("the types are restart_pod, "));
        assert_eq!(
            error("scale_workload", json!({"replicas": -1})),
            "scale_workload needs `replicas` as a whole number"
        );
        assert_eq!(
            error("restart_pod", json!({"force": true})),
            "restart_pod has no argument `force`; it takes none"
        );
        assert_eq!(
            error("set_resources", json!({"container": "app"})),
            "set_resources needs at least one request or limit"
        );
        assert_eq!(
            error("set_image", json!({"container": "app", "image": "a; rm"})),
            "set_image needs `image` as a name"
        );
    }
}
