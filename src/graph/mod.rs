//! Who owns, selects, mounts, routes to and calls whom. Each edge knows whether a spec, a log or a metric shows it.

mod build;
mod read;
mod route;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use jiff::Timestamp;
use strum::Display;

use crate::k8s::{Destination, Target};
use crate::logs::Address;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Relation {
    /// A workload calls a Service, or by a metric another workload.
    Calls,
    /// An Ingress or a route sends traffic to a Service, or an ExternalName stands for one.
    #[strum(serialize = "routes to")]
    RoutesTo,
    Selects,
    Mounts,
    Owns,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Spec,
    /// Anyone who can make a program print a line can forge it.
    Log,
    Metric,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Edge {
    pub from: Target,
    pub relation: Relation,
    /// It need not exist.
    pub to: Target,
    pub source: Source,
    /// What shows it, such as `env REDIS_URL`. Its text is raw.
    pub via: String,
}

/// An address that a workload is set to call, inside the cluster or not.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub destination: Destination,
    /// Where the setting is, if not in the workload's own spec.
    pub config_map: Option<Target>,
    /// It need not exist.
    pub service: Option<Target>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Workload {
    pub created: Option<Timestamp>,
    /// Whether any pod of it runs.
    pub is_running: bool,
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, Default)]
pub struct Graph {
    edges: Vec<Edge>,
    outgoing: HashMap<Target, Vec<usize>>,
    incoming: HashMap<Target, Vec<usize>>,
    workloads: BTreeMap<Target, Workload>,
    /// Each with its ports.
    services: BTreeMap<Target, Vec<i32>>,
    by_ip: HashMap<String, Target>,
    /// The namespace whose Services are all here.
    known: Option<String>,
    /// What could not be read, and why. An edge may then be missing.
    pub unread: Vec<(String, crate::cluster::Error)>,
}

impl Graph {
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn edges_from(&self, target: &Target) -> impl Iterator<Item = &Edge> + use<'_> {
        self.outgoing
            .get(target)
            .into_iter()
            .flatten()
            .map(|at| &self.edges[*at])
    }

    pub fn edges_to(&self, target: &Target) -> impl Iterator<Item = &Edge> + use<'_> {
        self.incoming
            .get(target)
            .into_iter()
            .flatten()
            .map(|at| &self.edges[*at])
    }

    pub fn workload(&self, target: &Target) -> Option<&Workload> {
        self.workloads.get(target)
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Target> {
        self.workloads.keys()
    }

    /// None if there is no such Service.
    pub fn ports(&self, service: &Target) -> Option<&[i32]> {
        self.services.get(service).map(Vec::as_slice)
    }

    /// Whether it is a Service that is known not to exist.
    pub fn is_absent(&self, target: &Target) -> bool {
        target.kind == "Service"
            && self.known.as_ref() == Some(&target.namespace)
            && !self.services.contains_key(target)
    }

    /// The workloads that a Service selects.
    pub fn backends(&self, service: &Target) -> Vec<&Target> {
        let edges = self
            .edges_from(service)
            .filter(|edge| edge.relation == Relation::Selects);
        edges.map(|edge| &edge.to).collect()
    }

    /// The workloads that this one calls.
    pub fn callees(&self, workload: &Target) -> BTreeSet<&Target> {
        let calls = self
            .edges_from(workload)
            .filter(|edge| edge.relation == Relation::Calls);
        let called = calls.flat_map(|call| match self.workloads.contains_key(&call.to) {
            true => vec![&call.to],
            false => self.backends(&call.to),
        });
        called.filter(|callee| *callee != workload).collect()
    }

    /// The calls that other workloads make to this workload or Service.
    pub fn calls_to(&self, target: &Target) -> Vec<&Edge> {
        let services = self
            .edges_to(target)
            .filter(|edge| edge.relation == Relation::Selects);
        let edges = services
            .flat_map(|edge| self.edges_to(&edge.from))
            .chain(self.edges_to(target));
        edges
            .filter(|edge| edge.relation == Relation::Calls && edge.from != *target)
            .collect()
    }

    /// The Service that an address means to a pod in `namespace`. A name in the forms of cluster DNS means one even if
    /// there is none.
    pub fn resolve(&self, address: &Address, namespace: &str) -> Option<Target> {
        if address.is_ip() {
            return self.by_ip.get(&address.host).cloned();
        }
        let (name, home) = address.service(namespace)?;
        let service = Target::new(home, "Service", name);
        // A pod of a StatefulSet, such as `db-0.db`, reads like a Service in another namespace.
        let headless = Target::new(namespace, "Service", home);
        let is_surely_inside =
            !address.host.contains('.') || address.host.contains(".svc") || home == namespace;
        match self.services.contains_key(&service) || is_surely_inside {
            true => Some(service),
            false => self.services.contains_key(&headless).then_some(headless),
        }
    }

    /// The workload of this name, or else the Service.
    pub fn named(&self, namespace: &str, name: &str) -> Option<Target> {
        let kinds = [
            "Deployment",
            "StatefulSet",
            "DaemonSet",
            "Rollout",
            "CronJob",
            "Job",
            "Service",
        ];
        let mut targets = kinds
            .into_iter()
            .map(|kind| Target::new(namespace, kind, name));
        targets.find(|it| self.workloads.contains_key(it) || self.services.contains_key(it))
    }

    /// Adds a call that a log or a metric shows, unless it is known.
    pub fn add_call(&mut self, from: &Target, to: &Target, source: Source, via: &str) {
        if from != to && !self.calls_to(to).iter().any(|edge| edge.from == *from) {
            self.add(from, Relation::Calls, to, source, via);
        }
    }

    fn add(&mut self, from: &Target, relation: Relation, to: &Target, source: Source, via: &str) {
        if self
            .edges_from(from)
            .any(|edge| edge.relation == relation && edge.to == *to)
        {
            return;
        }
        self.outgoing
            .entry(from.clone())
            .or_default()
            .push(self.edges.len());
        self.incoming
            .entry(to.clone())
            .or_default()
            .push(self.edges.len());
        self.edges.push(Edge {
            from: from.clone(),
            relation,
            to: to.clone(),
            source,
            via: via.to_owned(),
        });
    }

    /// Whether specs alone join `other` to `subject`: it is the subject, something that the subject calls, mounts or
    /// is selected by, directly or in turn, or another caller of what it calls directly.
    pub fn joined(&self, subject: &Target, other: &Target) -> bool {
        let is_spec = |edge: &&Edge| edge.source == Source::Spec;
        let reach = |calls_in_turn: bool| {
            let (mut reached, mut next) = (BTreeSet::from([subject]), VecDeque::from([subject]));
            while let Some(target) = next.pop_front() {
                let is_followed = |edge: &&Edge| {
                    calls_in_turn || edge.relation != Relation::Calls || target == subject
                };
                let onward = self.edges_from(target).filter(is_spec).filter(is_followed);
                next.extend(onward.map(|edge| &edge.to).filter(|to| reached.insert(*to)));
            }
            reached
        };
        let (reached, near) = (reach(true), reach(false));
        let is_beside = |target: &&Target| {
            let mut edges = self.edges_to(target).filter(is_spec);
            let mut calls = self.calls_to(target).into_iter().filter(is_spec);
            edges.any(|edge| {
                edge.from == *other && matches!(edge.relation, Relation::Selects | Relation::Owns)
            }) || *target != subject
                && near.contains(target)
                && calls.any(|edge| edge.from == *other)
        };
        reached.contains(other) || reached.iter().any(is_beside)
    }
}
