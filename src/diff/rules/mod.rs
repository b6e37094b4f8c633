//! The catalogue of risks. A rule is one row: its name, level, explanation and check.

mod access;
mod api_versions;
mod best_practice;
mod confinement;
mod credentials;
mod data_loss;
mod exposure;
mod image;
mod immutable;
mod interfaces;
mod invalid;
mod kinds;
#[cfg(test)]
mod manual;
mod neighbours;
mod operators;
mod performance;
mod pod_health;
mod ports;
mod routing;
mod series;
mod serving;
mod settings;
mod site;
mod stateful;
mod volumes;

pub use image::Image;
pub use kinds::KindRow;
pub use neighbours::Neighbours;
pub use site::{Site, containers, pod_spec};

use super::{
    Category, Level, Origin, Risk,
    format::Verb,
    report::RiskDetail,
    tree::{Node, Pair},
};
use crate::text;

const CATALOGUE: [(Category, &[Rule]); 20] = [
    (Category::DataLoss, data_loss::RULES),
    (Category::DataLoss, volumes::RULES),
    (Category::DataLoss, stateful::RULES),
    (Category::DataLoss, operators::DATA_RULES),
    (Category::Security, confinement::RULES),
    (Category::Security, access::RULES),
    (Category::Security, exposure::RULES),
    (Category::Security, credentials::RULES),
    (Category::BreakingChange, immutable::RULES),
    (Category::BreakingChange, invalid::RULES),
    (Category::BreakingChange, api_versions::RULES),
    (Category::BreakingChange, interfaces::RULES),
    (Category::BreakingChange, settings::RULES),
    (Category::Downtime, serving::RULES),
    (Category::Downtime, routing::RULES),
    (Category::Downtime, ports::RULES),
    (Category::Downtime, operators::SERVING_RULES),
    (Category::Downtime, pod_health::RULES),
    (Category::Performance, performance::RULES),
    (Category::BestPractice, best_practice::RULES),
];

struct Rule {
    name: &'static str,
    /// Its usual level. A hit may say otherwise, and `about` tells when.
    level: Level,
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "the manual is generated from it")
    )]
    about: &'static str,
    on: When,
    check: fn(&Site<'_>) -> Option<Hit>,
}

#[derive(Clone, Copy)]
enum When {
    Added(Scope),
    Changed(Scope),
    /// Added or changed.
    Written(Scope),
    /// Or renamed, which deletes it just the same.
    Removed(Scope),
    Adopted,
}

#[derive(Clone, Copy)]
enum Scope {
    AnyKind,
    /// Separated by spaces.
    Kinds(&'static str),
    /// The pod spec of any workload.
    Pods,
    /// Each container of one, init containers included.
    Containers,
}

/// What a check found.
struct Hit {
    level: Option<Level>,
    line: u32,
    /// Continues a sentence that begins with the object's or the container's name.
    what: String,
    fix: String,
    /// The keys that go, for asking the cluster who reads them.
    lost_keys: Vec<String>,
}

impl Hit {
    fn losing(self, keys: &[Pair<'_>]) -> Self {
        let lost_keys = keys.iter().map(|key| key.name.to_owned()).collect();
        Self { lost_keys, ..self }
    }
}

trait Located {
    fn line(self) -> u32;
}

impl Located for u32 {
    fn line(self) -> u32 {
        self
    }
}

impl Located for &Node {
    fn line(self) -> u32 {
        self.line
    }
}

impl Located for Pair<'_> {
    fn line(self) -> u32 {
        self.first_difference().latest().line
    }
}

fn hit(at: impl Located, what: impl Into<String>, fix: impl Into<String>) -> Option<Hit> {
    Some(Hit {
        level: None,
        line: at.line(),
        what: what.into(),
        fix: fix.into(),
        lost_keys: Vec::new(),
    })
}

/// A hit whose level depends on the case.
fn graded(
    level: Level,
    at: impl Located,
    what: impl Into<String>,
    fix: impl Into<String>,
) -> Option<Hit> {
    hit(at, what, fix).map(|hit| Hit {
        level: Some(level),
        ..hit
    })
}

/// Turns a condition into something that `?` can leave on.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Whether a list separated by spaces holds the word.
fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

/// Whether the text contains any word of a list separated by spaces.
fn mentions(text: &str, list: &str) -> bool {
    list.split(' ').any(|word| text.contains(word))
}

/// `a, b and c`. Past twenty, the rest are counted.
pub fn some_of(all: &[impl std::fmt::Display]) -> String {
    const NAMED: usize = 20;
    let mut names: Vec<_> = all.iter().take(NAMED).map(ToString::to_string).collect();
    names.extend((all.len() > NAMED).then(|| format!("{} more", all.len() - NAMED)));
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// Whether some rule is about the removal of this very kind.
fn is_rated_on_removal(kind: &str) -> bool {
    let mut rules = CATALOGUE.iter().flat_map(|(_, rules)| rules.iter());
    rules.any(|rule| matches!(rule.on, When::Removed(Scope::Kinds(kinds)) if listed(kinds, kind)))
}

/// `replicas from 3 to 0`, for the place where two sides first differ.
fn movement(pair: Pair<'_>) -> String {
    let Pair { name, old, new } = pair.first_difference();
    format!("`{name}` from {old} to {new}")
}

/// The edit that takes a change back.
fn revert(pair: Pair<'_>) -> String {
    match pair.first_difference() {
        Pair { name, old, .. } if old.exists() => format!("Set `{name}` back to `{old}`"),
        Pair { name, new, .. } => format!("Remove `{name}: {new}`"),
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    CATALOGUE
        .iter()
        .flat_map(|(_, rules)| rules.iter())
        .map(|rule| rule.name)
}

/// Runs every rule that applies to one object.
pub fn check(site: &Site<'_>, risks: &mut Vec<Risk>) {
    let pod_containers = containers(site.pod);
    for (category, rules) in CATALOGUE {
        for rule in rules {
            let places = match rule.scope_for(site) {
                Some(Scope::AnyKind) => std::slice::from_ref(&site.root),
                Some(Scope::Kinds(kinds)) if listed(kinds, site.kind()) => {
                    std::slice::from_ref(&site.root)
                }
                Some(Scope::Pods) if site.pod.new.exists() => std::slice::from_ref(&site.pod),
                Some(Scope::Containers) => pod_containers.as_slice(),
                _ => continue,
            };
            for here in places {
                let needs_past = matches!(rule.on, When::Changed(Scope::Containers));
                if (here.old.exists() || !needs_past)
                    && let Some(hit) = (rule.check)(&Site {
                        here: *here,
                        ..*site
                    })
                {
                    risks.push(rule.risk(
                        category,
                        &Site {
                            here: *here,
                            ..*site
                        },
                        &hit,
                    ));
                }
            }
        }
    }
}

impl Rule {
    fn scope_for(&self, site: &Site<'_>) -> Option<Scope> {
        match (self.on, site.verb) {
            (When::Added(scope) | When::Written(scope), Verb::Added)
            | (When::Changed(scope) | When::Written(scope), Verb::Changed)
            | (When::Removed(scope), Verb::Removed) => Some(scope),
            (When::Removed(scope), Verb::Changed) => site.successor.map(|_| scope),
            (When::Adopted, Verb::Adopted) => Some(Scope::AnyKind),
            _ => None,
        }
    }

    fn risk(&self, category: Category, site: &Site<'_>, hit: &Hit) -> Risk {
        let line = if hit.line == 0 {
            site.entry.header
        } else {
            hit.line
        };
        let resource = site.entry.resource();
        let is_of_container = matches!(self.scope_for(site), Some(Scope::Containers));
        let subject = match site.container_name(line) {
            _ if !is_of_container => resource.clone(),
            Some(name) => format!("Container {name} of {resource}"),
            None => format!("A container of {resource}"),
        };
        Risk {
            level: hit.level.unwrap_or(self.level),
            category,
            description: text::clean(&format!("{subject} {}.", hit.what)),
            suggestion: text::clean(&format!("{}.", hit.fix)),
            resource,
            namespace: site.entry.namespace.clone(),
            line: line as usize,
            rule: self.name.into(),
            source: Origin::Rules,
            waived: None,
            also: Vec::new(),
            detail: RiskDetail {
                same_as: is_of_container.then(|| hit.what.clone()),
                is_removal: matches!(self.on, When::Removed(_)),
                lost_keys: hit.lost_keys.clone(),
            },
        }
    }
}
