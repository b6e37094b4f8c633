//! One cause is one incident: signals are grouped under the object that they are blamed on, which may be healthy or absent. Pure.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::observation::add_symptoms;
use crate::incident::{Category, Impact, IncidentKind, Investigation, Signal, Target};
use crate::text::Clean;

pub struct Group {
    /// The object to fix.
    pub root: Target,
    /// What the root shows itself.
    pub own: Option<Signal>,
    pub victims: Vec<Signal>,
}

/// `diagnosis` gives what the rules last made of a signal.
pub fn group<'a>(
    signals: BTreeMap<Target, Signal>,
    diagnosis: impl Fn(&Target) -> Option<&'a Investigation>,
) -> Vec<Group> {
    let mut blamed: BTreeMap<&Target, &Target> = BTreeMap::new();
    for signal in signals.values() {
        blamed.extend(
            diagnosis(&signal.target)
                .and_then(|found| blamed_by(found, &signals))
                .map(|root| (&signal.target, root)),
        );
    }
    // What detection itself blames, such as a dead node, comes before what the rules traced.
    for signal in signals.values() {
        blamed.extend(
            signal
                .dependents
                .iter()
                .map(|victim| (victim, &signal.target)),
        );
    }
    let roots: Vec<_> = signals
        .keys()
        .map(|target| root_of(target, &blamed, &signals).clone())
        .collect();

    let mut groups: BTreeMap<Target, Group> = BTreeMap::new();
    for (signal, root) in signals.into_values().zip(roots) {
        let group = groups.entry(root.clone()).or_insert(Group {
            root,
            own: None,
            victims: Vec::new(),
        });
        if signal.target == group.root {
            group.own = Some(signal);
        } else {
            group.victims.push(signal);
        }
    }
    for group in groups
        .values_mut()
        .filter(|group| !group.victims.is_empty())
    {
        // The operator's question is no symptom.
        group.own.take_if(|own| own.kind == IncidentKind::Requested);
    }
    groups.into_values().collect()
}

/// The root that the rules name, or else the deepest failing dependency that they passed.
fn blamed_by<'a>(
    found: &'a Investigation,
    signals: &BTreeMap<Target, Signal>,
) -> Option<&'a Target> {
    let is_failing = |target: &&Target| {
        signals
            .get(target)
            .is_some_and(|signal| signal.kind != IncidentKind::Requested)
    };
    found.root.as_ref().or_else(|| {
        found
            .primary()
            .filter(|finding| finding.category == Category::Dependency)?;
        found.traced.iter().rfind(is_failing)
    })
}

/// Follows the blame to its end. Of those that blame each other, the one with the most telling fault is the root.
fn root_of<'a>(
    target: &'a Target,
    blamed: &BTreeMap<&'a Target, &'a Target>,
    signals: &BTreeMap<Target, Signal>,
) -> &'a Target {
    let (mut last, mut path) = (target, vec![target]);
    while let Some(next) = blamed.get(last) {
        if let Some(start) = path.iter().position(|passed| passed == next) {
            let telling = |target: &&Target| {
                (
                    signals.get(*target).map(|signal| signal.kind.specificity()),
                    Reverse(Target::clone(target)),
                )
            };
            return path.drain(start..).max_by_key(telling).unwrap_or(last);
        }
        last = next;
        path.push(last);
    }
    last
}

impl Group {
    pub fn signals(&self) -> impl Iterator<Item = &Signal> {
        self.own.iter().chain(&self.victims)
    }

    /// The signal of the root's incident, whose symptoms are its own and its victims'.
    pub fn signal(&self) -> Signal {
        let mut signal = self.own.clone().unwrap_or_else(|| self.told_by_victims());
        for victim in &self.victims {
            add_symptoms(&mut signal, victim);
            signal.dependents.push(victim.target.clone());
            signal.dependents.extend_from_slice(&victim.dependents);
        }
        signal.dependents.retain(|victim| *victim != self.root);
        signal.dependents.sort();
        signal.dependents.dedup();
        signal
    }

    fn told_by_victims(&self) -> Signal {
        let by_gravity = |victim: &&Signal| (victim.effect, victim.kind.specificity());
        let worst = self
            .victims
            .iter()
            .rev()
            .max_by_key(by_gravity)
            .cloned()
            .unwrap_or_default();
        let others = match self.victims.len() {
            0 | 1 => String::new(),
            count => format!(" and {} more", count - 1),
        };
        let sum = |count: fn(&Impact) -> u32| {
            self.victims
                .iter()
                .map(|victim| count(&victim.impact))
                .fold(0, u32::saturating_add)
        };
        Signal {
            target: self.root.clone(),
            kind: worst.kind,
            since: worst.since,
            effect: worst.effect,
            message: Clean::new(&format!("{}{others}: {}", worst.target, worst.message)),
            impact: Impact {
                failing: sum(|it| it.failing),
                desired: sum(|it| it.desired),
                restarts: sum(|it| it.restarts),
            },
            ..Signal::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::incident::Effect;

    fn target(name: &str) -> Target {
        Target::new("shop", "Deployment", name)
    }

    /// Each failing workload with what it blames, to each root with its dependents.
    fn grouped(failing: &[(&str, Option<&str>)]) -> Vec<Signal> {
        let found: BTreeMap<_, _> = (failing.iter())
            .map(|(name, root)| {
                (
                    target(name),
                    Investigation {
                        root: root.map(target),
                        ..Investigation::default()
                    },
                )
            })
            .collect();
        let signal = |target: &Target| Signal {
            target: target.clone(),
            kind: IncidentKind::LogErrors,
            effect: if target.name == "web" {
                Effect::Down
            } else {
                Effect::Degraded
            },
            ..Signal::default()
        };
        let signals = found
            .keys()
            .map(|target| (target.clone(), signal(target)))
            .collect();
        group(signals, |target| found.get(target))
            .iter()
            .map(Group::signal)
            .collect()
    }

    #[test]
    fn victims_of_victims_are_one_incident_on_a_root_that_shows_nothing() {
        let roots = grouped(&[
            ("web", Some("api")),
            ("api", Some("db")),
            ("jobs", Some("db")),
            ("other", None),
        ]);
        assert_eq!(roots.len(), 2);
        assert_eq!(
            (&roots[0].target, roots[0].effect),
            (&target("db"), Effect::Down)
        );
        assert_eq!(roots[0].dependents, ["api", "jobs", "web"].map(target));
        assert!(roots[0].message.starts_with("Deployment/web and 2 more"));
    }

    #[test]
    fn of_those_that_blame_each_other_one_is_the_root() {
        let roots = grouped(&[
            ("a", Some("c")),
            ("b", Some("c")),
            ("c", Some("b")),
            ("self", Some("self")),
        ]);
        let told: Vec<_> = roots
            .iter()
            .map(|root| (root.target.name.as_str(), root.dependents.len()))
            .collect();
        assert_eq!(told, [("b", 2), ("self", 0)]);
    }
}
