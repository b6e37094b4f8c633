//! What is known of particular kinds: the built-in table, with the user's entries before it.

use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::{PATIENCE, Sign, Wait, conditions, phases, status_time};
use crate::json::Json;
use crate::k8s::health::Effect;
use crate::k8s::slim::{Seconds, seconds};
use crate::k8s::{Resource, group_of};
use crate::wording;

#[derive(Deserialize)]
struct Table {
    resources: Vec<Rule>,
}

/// A test reads the table, so a mistake in it cannot ship.
static BUILT_IN: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    toml::from_str::<Table>(include_str!("../../../assets/resources.toml"))
        .map_or_else(|_| Vec::new(), |table| table.resources)
});
static UNKNOWN: LazyLock<Rule> = LazyLock::new(Rule::default);

/// The user's entries, each of which replaces the built-in one for its kind.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Catalog(Vec<Rule>);

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `Kind.group`, or `*.group` for all of a group's kinds.
    #[serde(deserialize_with = "grouped_kind")]
    kind: String,
    /// It is not listed, and not judged.
    #[serde(default)]
    pub skip: bool,
    #[serde(default)]
    pub(super) broken: Vec<Test>,
    #[serde(default)]
    pub(super) suspended: Vec<Test>,
    /// Conditions that are never a fault.
    #[serde(default)]
    pub(super) harmless: Vec<String>,
    /// Only `broken` counts, and not the general reading.
    #[serde(default)]
    pub(super) only_listed: bool,
    #[serde(default, deserialize_with = "span")]
    patience: Option<Seconds>,
    pub(super) impact: Option<Effect>,
    /// The fields that may name the Secret that it makes. The first that is set does.
    #[serde(default)]
    secret: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "a test: { condition, is, reason }, { field, is }, { field, is_not } or { field, past }"
)]
pub(super) enum Test {
    Condition {
        condition: String,
        is: String,
        #[serde(default)]
        reason: Vec<String>,
    },
    Is {
        field: String,
        is: Vec<Value>,
    },
    /// It is set, and to none of these.
    IsNot {
        field: String,
        is_not: Vec<Value>,
    },
    /// It is a time at least this long ago.
    Past {
        field: String,
        #[serde(deserialize_with = "span")]
        past: Option<Seconds>,
    },
}

fn span<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Seconds>, D::Error> {
    let span =
        wording::parse_span(&String::deserialize(deserializer)?).map_err(de::Error::custom)?;
    Ok(span.as_secs().try_into().ok())
}

fn grouped_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let kind = String::deserialize(deserializer)?;
    match kind.contains('.') {
        true => Ok(kind),
        false => Err(de::Error::custom(
            "write the kind with its API group, as in Rollout.argoproj.io",
        )),
    }
}

/// Many custom groups end in `k8s.io` too.
fn is_own_group(group: &str) -> bool {
    const OWN: [&str; 9] = [
        "admissionregistration",
        "apiextensions",
        "certificates",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "resource",
        "storage",
        "storagemigration",
    ];
    group
        .strip_suffix(".k8s.io")
        .is_some_and(|name| OWN.contains(&name))
}

/// A dotted path. The keys of labels and annotations hold dots of their own.
fn field_of<'a>(object: &'a Value, path: &str) -> &'a Value {
    let mut here = object;
    let mut rest = path;
    while let Some((key, after)) = rest.split_once('.').filter(|_| here.get(rest).is_none()) {
        (here, rest) = (&here[key], after);
    }
    &here[rest]
}

impl Test {
    pub(super) fn sign(&self, object: &Value) -> Option<Sign> {
        let of_field = |path: &str, since, wait| {
            let value = field_of(object, path);
            let holder = field_of(object, path.rsplit_once('.').unwrap_or_default().0);
            Sign {
                path: path.to_owned(),
                what: format!(
                    "{path} is {}",
                    value.as_str().map_or(value.to_string(), str::to_owned)
                ),
                message: phases::explanation(holder).to_owned(),
                since,
                wait,
            }
        };
        let held = |path| of_field(path, status_time(object), Wait::Hold);
        match self {
            Self::Condition {
                condition,
                is,
                reason,
            } => {
                let entries = conditions::entries(object);
                let found = entries.iter().find(|entry| {
                    *entry.condition.name == **condition
                        && entry.status() == is
                        && (reason.is_empty()
                            || reason.iter().any(|it| **it == *entry.condition.reason))
                });
                Some(found?.sign(Wait::Hold))
            }
            Self::Is { field, is } => is.contains(field_of(object, field)).then(|| held(field)),
            Self::IsNot { field, is_not } => {
                let value = field_of(object, field);
                (!value.is_null() && *value != "" && !is_not.contains(value)).then(|| held(field))
            }
            Self::Past { field, past } => {
                let sign = of_field(
                    field,
                    seconds(field_of(object, field), "")?,
                    Wait::For((*past)?),
                );
                Some(Sign {
                    what: format!("{}, which has passed", sign.what),
                    ..sign
                })
            }
        }
    }
}

impl Rule {
    pub(super) fn patience(&self) -> Seconds {
        self.patience.unwrap_or(PATIENCE)
    }

    /// `Kind.group`
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The name of the Secret that an object of this kind makes.
    pub fn secret_of<'a>(&self, object: &'a Value) -> Option<&'a str> {
        self.secret
            .iter()
            .find_map(|path| field_of(object, path).as_str())
    }
}

impl Catalog {
    fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().chain(BUILT_IN.iter())
    }

    fn rule(&self, kind: &str, group: &str) -> Option<&Rule> {
        self.rules().find(|rule| {
            let (own_kind, own_group) = rule.kind.split_once('.').unwrap_or_default();
            own_group == group && (own_kind == kind || own_kind == "*")
        })
    }

    pub fn rule_of(&self, object: &Value) -> &Rule {
        self.rule(object.text("/kind"), group_of(object.text("/apiVersion")))
            .unwrap_or(&UNKNOWN)
    }

    pub fn knows(&self, resource: &Resource) -> bool {
        self.rule(&resource.kind, resource.group()).is_some()
    }

    /// Whether objects of this kind are listed and judged: those in the catalogue, and any that has a
    /// status and is not Kubernetes' own.
    pub fn covers(&self, resource: &Resource) -> bool {
        let group = resource.group();
        match self.rule(&resource.kind, group) {
            Some(rule) => !rule.skip,
            None => resource.has_status && group.contains('.') && !is_own_group(group),
        }
    }

    /// The kinds that make Secrets.
    pub fn secret_makers(&self) -> impl Iterator<Item = &Rule> {
        self.rules().filter(|rule| !rule.secret.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_table_is_well_formed() {
        let table: Table = toml::from_str(include_str!("../../../assets/resources.toml")).unwrap();
        assert_eq!(table.resources.len(), BUILT_IN.len());
    }
}
