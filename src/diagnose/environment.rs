//! A container's environment variables, with the values that ConfigMaps give them. Those from Secrets stay unknown.

use serde_json::Value;

use super::inquiry::{Inquiry, Seen};
use super::objects::entries;
use super::patient::Patient;
use super::reading::address::Address;
use super::reading::{mentions, pattern};
use crate::incident::Evidence;
use crate::text::Json;

const MOST_CONFIG_MAPS: usize = 4;

pub struct Environment {
    variables: Vec<Variable>,
    /// False if a whole Secret, or a ConfigMap that could not be read, adds variables.
    pub is_complete: bool,
}

pub struct Variable {
    pub name: String,
    /// Empty when it is unknown.
    pub value: String,
    /// Such as `ConfigMap settings`. Empty for a value in the manifest.
    pub source: String,
    pub proof: Option<Evidence>,
}

impl Environment {
    pub async fn read(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Self {
        let (listed, imported) = (
            patient.container.spec.list("/env"),
            patient.container.spec.list("/envFrom"),
        );
        let names = imported
            .iter()
            .map(|source| source.text("/configMapRef/name"));
        let names = names.chain(
            listed
                .iter()
                .map(|variable| variable.text("/valueFrom/configMapKeyRef/name")),
        );
        let mut maps: Vec<(&str, Seen)> = Vec::new();
        for name in names.filter(|name| !name.is_empty()).collect::<Vec<_>>() {
            if maps.len() < MOST_CONFIG_MAPS && maps.iter().all(|(known, _)| *known != name) {
                maps.push((
                    name,
                    inquiry.object("ConfigMap", patient.namespace(), name).await,
                ));
            }
        }
        let map = |wanted: &str| {
            maps.iter()
                .find(|(name, seen)| *name == wanted && seen.failure().is_none())
                .map(|(_, seen)| seen)
        };
        let from_map = |name: String, map_name: &str, key: &str| Variable {
            name,
            value: map(map_name)
                .and_then(|seen| seen.data().at("/data").get(key)?.as_str())
                .unwrap_or_default()
                .to_owned(),
            source: format!("ConfigMap {map_name}"),
            proof: map(map_name).and_then(|seen| seen.quote(&[key])),
        };
        let own = |variable: &Value| {
            let (name, reference) = (
                variable.text("/name").to_owned(),
                variable.at("/valueFrom/configMapKeyRef"),
            );
            if reference.is_object() {
                return from_map(name, reference.text("/name"), reference.text("/key"));
            }
            let source = variable
                .pointer("/valueFrom/secretKeyRef")
                .map(|secret| format!("Secret {}", secret.text("/name")));
            let proof = patient.quote(&["env", &name]);
            Variable {
                name,
                value: variable.text("/value").to_owned(),
                source: source.unwrap_or_default(),
                proof,
            }
        };
        let mut variables: Vec<Variable> = listed.iter().map(own).collect();
        for source in imported {
            let (name, prefix) = (source.text("/configMapRef/name"), source.text("/prefix"));
            let keys = map(name)
                .into_iter()
                .flat_map(|seen| entries(seen.data().at("/data")));
            variables.extend(keys.map(|(key, _)| from_map(format!("{prefix}{key}"), name, key)));
        }
        Self {
            variables,
            is_complete: imported
                .iter()
                .all(|source| map(source.text("/configMapRef/name")).is_some()),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter()
    }
}

impl Variable {
    /// `POOL_SIZE` is also `pool.size` and `--pool-size`. A name of one word must match exactly.
    pub fn is_named_in(&self, message: &str) -> bool {
        let fold = |text: &str| text.to_lowercase().replace(['-', '.'], "_");
        let spellings = |word: &str| fold(word.trim_matches(['-', '.'])) == fold(&self.name);
        mentions(message, &self.name)
            || self.name.contains('_')
                && message
                    .split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))
                    .any(spellings)
    }

    pub fn address(&self) -> Option<Address> {
        let names_a_host =
            pattern!(r"(?:^|_)(?:HOST|HOSTNAME|SERVER|ADDR|ADDRESS|SERVICE|UPSTREAM|BACKEND)$")
                .is_match(&self.name);
        let is_bare_host = names_a_host && pattern!(r"^[a-z0-9][a-z0-9.-]*$").is_match(&self.value);
        Address::all_in(&self.value).into_iter().next().or_else(|| {
            is_bare_host.then(|| Address {
                host: self.value.clone(),
                port: None,
            })
        })
    }

    /// `POOL_SIZE=2O (from ConfigMap settings)`
    pub fn describe(&self) -> String {
        let value = if self.value.is_empty() && !self.source.is_empty() {
            String::new()
        } else {
            format!("={}", crate::text::clip(&self.value, 80))
        };
        let source = if self.source.is_empty() {
            String::new()
        } else {
            format!(" (from {})", self.source)
        };
        format!("{}{value}{source}", self.name)
    }
}
