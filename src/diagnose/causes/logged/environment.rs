//! A container's environment variables, with the values that ConfigMaps give them. Those from Secrets stay unknown.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::k8s::core::{ConfigMap, EnvVar};
use crate::wording;

const MOST_CONFIG_MAPS: usize = 6;

pub struct Environment {
    pub variables: Vec<Variable>,
    /// False if a whole Secret, or a ConfigMap that could not be read, adds variables.
    pub is_complete: bool,
}

pub struct Variable {
    pub name: String,
    /// Empty when it is unknown.
    pub value: String,
    /// None for a value in the manifest.
    pub source: Option<Target>,
    /// The ConfigMap that was read for it, and its key.
    held: Option<(StepResult<ConfigMap>, String)>,
}

/// The Secrets that the container's variables come from, each with the part of the spec that says so.
pub fn secrets<'a>(container: Container<'a>) -> Vec<(&'a str, Part<'a>)> {
    let single = items(&container.spec.env).iter().filter_map(|variable| {
        let secret = variable.value_from.as_ref()?.secret_key_ref.as_ref()?;
        Some((secret.name.as_str(), Part::Env(&variable.name)))
    });
    let whole = items(&container.spec.env_from)
        .iter()
        .filter_map(|it| it.secret_ref.as_ref());
    single
        .chain(whole.map(|it| (it.name.as_str(), Part::EnvFrom(&it.name))))
        .collect()
}

impl Environment {
    pub async fn read(cx: &ContainerContext<'_>) -> Self {
        let (listed, imported) = (
            items(&cx.container.spec.env),
            items(&cx.container.spec.env_from),
        );
        let single = listed
            .iter()
            .filter_map(|it| Some(&it.value_from.as_ref()?.config_map_key_ref.as_ref()?.name));
        let whole = imported
            .iter()
            .filter_map(|it| Some(&it.config_map_ref.as_ref()?.name));
        let names: BTreeSet<&String> = single.chain(whole).collect();
        let reads = names.iter().take(MOST_CONFIG_MAPS);
        let reads: Vec<_> = reads
            .map(|name| cx.inquiry.get::<ConfigMap>(cx.namespace(), name))
            .collect();
        let maps: BTreeMap<&String, _> = names.iter().copied().zip(join_all(reads).await).collect();
        let data = |map: &String| maps.get(map)?.value()?.data.as_ref();
        let from_map = |name: String, map: &String, key: &String| {
            let value = data(map).and_then(|data| data.get(key));
            Variable {
                name,
                value: value.cloned().unwrap_or_default(),
                source: Some(Target::new(cx.namespace(), "ConfigMap", map)),
                held: value
                    .and(maps.get(map))
                    .map(|seen| (seen.clone(), key.clone())),
            }
        };
        let own = |variable: &EnvVar| {
            let from = variable.value_from.as_ref();
            if let Some(key) = from.and_then(|it| it.config_map_key_ref.as_ref()) {
                return from_map(variable.name.clone(), &key.name, &key.key);
            }
            let secret = from.and_then(|it| it.secret_key_ref.as_ref());
            Variable {
                name: variable.name.clone(),
                value: or_empty(&variable.value).to_owned(),
                source: secret.map(|it| Target::new(cx.namespace(), "Secret", &it.name)),
                held: None,
            }
        };
        let mut variables: Vec<Variable> = listed.iter().map(own).collect();
        for (source, map) in imported
            .iter()
            .filter_map(|it| Some((it, &it.config_map_ref.as_ref()?.name)))
        {
            let keys = data(map).into_iter().flat_map(BTreeMap::keys);
            variables.extend(
                keys.map(|key| from_map(format!("{}{key}", or_empty(&source.prefix)), map, key)),
            );
        }
        let is_known = |map: &String| maps.get(map).is_some_and(|seen| seen.failure().is_none());
        Self {
            is_complete: imported.iter().all(|it| {
                it.config_map_ref
                    .as_ref()
                    .is_some_and(|map| is_known(&map.name))
            }),
            variables,
        }
    }

    /// The variable whose value the message repeats. A short value turns up by chance, unless the message sets it off.
    pub fn repeated_in(&self, message: &str) -> Option<&Variable> {
        self.variables.iter().find(|Variable { value, .. }| {
            let is_set_off = ['"', '\'', '`']
                .iter()
                .any(|mark| message.contains(&format!("{mark}{value}{mark}")));
            !value.is_empty() && (is_set_off || value.len() >= 4 && mentions(message, value))
        })
    }
}

/// `POOL_SIZE` is also `pool.size` and `--pool-size`. A name of one word must match exactly.
pub fn is_named_in(name: &str, message: &str) -> bool {
    let fold = |text: &str| text.to_lowercase().replace(['-', '.'], "_");
    let mut words = message.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    mentions(message, name)
        || name.contains('_') && words.any(|word| fold(word.trim_matches(['-', '.'])) == fold(name))
}

impl Variable {
    pub fn cite(&self, cx: &ContainerContext<'_>) -> Evidence {
        match &self.held {
            Some((map, key)) => map.cite(Field::Key(key)),
            None => cx.cite(Part::Env(&self.name)),
        }
    }

    /// `POOL_SIZE=2O (from ConfigMap settings)`
    pub fn describe(&self) -> String {
        let value = format!("={}", wording::clip(&self.value, 80));
        match &self.source {
            Some(source) if self.value.is_empty() => {
                format!("{} (from {} {})", self.name, source.kind, source.name)
            }
            Some(source) => format!(
                "{}{value} (from {} {})",
                self.name, source.kind, source.name
            ),
            None => format!("{}{value}", self.name),
        }
    }
}
