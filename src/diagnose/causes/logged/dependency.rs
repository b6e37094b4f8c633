//! Which of the things that a program calls an error is about.

use std::collections::BTreeSet;

use super::environment::{is_named_in, secrets};
use crate::diagnose::StepResult;
use crate::diagnose::diagnosis::Site;
use crate::diagnose::prelude::*;
use crate::graph::{Call, Graph, Relation};
use crate::k8s::Origin;
use crate::logs::{Address, Catalogue, Server};
use crate::tools::GetGraph;

const MOST: usize = 3;

/// A container's place in the graph.
pub struct Surroundings<'a> {
    cx: &'a ContainerContext<'a>,
    pub seen: StepResult<Graph>,
}

#[derive(Debug, Clone)]
pub struct Dependency {
    pub address: Address,
    /// The setting that holds the address, if one can be read.
    pub call: Option<Call>,
    /// It need not exist.
    pub service: Option<Target>,
    /// The workloads behind the Service.
    pub backends: Vec<Target>,
}

/// For a diagnosis whose suspects are changes to another workload.
pub fn site_of(workload: &Target) -> Site {
    Site {
        workload: Some(workload.clone()),
        ..Site::default()
    }
}

impl<'a> Surroundings<'a> {
    pub async fn of(cx: &'a ContainerContext<'a>) -> Self {
        Self {
            cx,
            seen: cx.inquiry.ask(GetGraph::in_namespace(cx.namespace())).await,
        }
    }

    pub fn graph(&self) -> &Graph {
        static UNREAD: std::sync::LazyLock<Graph> = std::sync::LazyLock::new(Graph::default);
        self.seen.value().unwrap_or(&UNREAD)
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        let own = self
            .graph()
            .workload(self.cx.workload.target)
            .into_iter()
            .flat_map(|it| &it.calls);
        own.filter(|call| match &call.destination.origin {
            Origin::Env { container, .. } | Origin::Command { container } => {
                **container == *self.cx.container.name()
            }
            Origin::Key { .. } => true,
        })
    }

    pub fn at(&self, address: &Address) -> Dependency {
        let service = self.graph().resolve(address, self.cx.namespace());
        let is_same = |call: &&Call| {
            call.destination.address.host == address.host
                || service.is_some() && call.service == service
        };
        let has_port = |call: &&Call| call.destination.address.port == address.port;
        let call = self
            .calls()
            .filter(is_same)
            .min_by_key(|call| !has_port(call));
        // Many clients leave the port out of their errors, or give the name as the address that it resolved to.
        let named = service.as_ref().filter(|_| address.is_ip());
        let host = named.map(|it| call.map_or(&it.name, |call| &call.destination.address.host));
        Dependency {
            address: Address {
                host: host.unwrap_or(&address.host).clone(),
                port: address
                    .port
                    .or(call.and_then(|call| call.destination.address.port)),
            },
            backends: service
                .iter()
                .flat_map(|it| self.graph().backends(it))
                .cloned()
                .collect(),
            call: call.cloned(),
            service,
        }
    }

    fn of_service(&self, service: &Target) -> Dependency {
        let host = match service.namespace == self.cx.namespace() {
            true => service.name.clone(),
            false => format!("{}.{}.svc", service.name, service.namespace),
        };
        self.at(&Address { host, port: None })
    }

    /// Everything that it is set to call, or that metrics show it to call.
    pub fn configured(&self) -> Vec<Dependency> {
        let graph = self.graph();
        let measured = graph
            .edges_from(self.cx.workload.target)
            .filter(|it| it.source == crate::graph::Source::Metric);
        let services = measured.filter_map(|call| match graph.ports(&call.to) {
            Some(_) => Some(&call.to),
            None => graph
                .edges_to(&call.to)
                .find(|it| it.relation == Relation::Selects)
                .map(|it| &it.from),
        });
        let set = self.calls().map(|call| self.at(&call.destination.address));
        self.distinct(set.chain(services.map(|service| self.of_service(service))))
    }

    /// What the line names: by address, by its variable, by the kind of server, by name, or in the lines before.
    pub fn named_in(&self, line: &ErrorLine) -> Vec<Dependency> {
        let message = &line.message;
        let by_variable = || {
            let is_named = |call: &&Call| match &call.destination.origin {
                Origin::Env { name, .. } | Origin::Key { key: name, .. } => {
                    is_named_in(name, message)
                }
                Origin::Command { .. } => false,
            };
            self.calls()
                .filter(is_named)
                .map(|call| self.at(&call.destination.address))
                .collect()
        };
        let by_kind = || {
            let lines = [message].into_iter().chain(line.context.iter().take(3));
            let server = lines
                .into_iter()
                .find_map(|line| Catalogue::get().server(line));
            server
                .map(|server| self.of_kind(server))
                .unwrap_or_default()
        };
        let by_name = || {
            let words: BTreeSet<&str> = message
                .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
                .collect();
            let services = words
                .into_iter()
                .map(|word| Target::new(self.cx.namespace(), "Service", word));
            services
                .filter(|it| self.graph().ports(it).is_some())
                .map(|it| self.of_service(&it))
                .collect()
        };
        let by_context = || {
            let is_about_calling = pattern!(
                r"(?i-u)connect|dial|call|fetch|request|wait|reach|resolve|\bGET\b|\bPOST\b"
            );
            let before = line
                .context
                .iter()
                .take(3)
                .filter(|it| is_about_calling.is_match(it));
            before
                .map(|it| self.in_line(it))
                .find(|found| !found.is_empty())
                .unwrap_or_default()
        };
        let ways: [&dyn Fn() -> Vec<Dependency>; 5] = [
            &|| self.in_line(message),
            &by_variable,
            &by_kind,
            &by_name,
            &by_context,
        ];
        let mut found = ways
            .into_iter()
            .map(|way| self.distinct(way()))
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        found.truncate(MOST);
        found
    }

    /// Whether it imports a whole Secret, which may hold any number of addresses.
    pub fn has_hidden_settings(&self) -> bool {
        secrets(self.cx.container)
            .iter()
            .any(|(_, part)| matches!(part, Part::EnvFrom(_)))
    }

    /// The one server that the line can be about.
    pub fn server_in(&self, line: &ErrorLine) -> Option<Dependency> {
        let named = self.named_in(line);
        if !named.is_empty() {
            return named.into_iter().next();
        }
        // A kind of server that none of its settings names is somewhere that cannot be seen.
        let is_kind_known = Catalogue::get().server(&line.message).is_some();
        require(
            !self.has_hidden_settings()
                && (!is_kind_known || secrets(self.cx.container).is_empty()),
        )?;
        <[Dependency; 1]>::try_from(self.configured())
            .ok()
            .map(|[only]| only)
    }

    /// The workload that it calls and whose own setting this address is, when it only passes that one's error on.
    pub fn relayed_from(&self, dependency: &Dependency) -> Option<(&Target, &Call)> {
        let graph = self.graph();
        let is_it = |call: &&Call| {
            call.destination.address.host == dependency.address.host
                || call.service.is_some() && call.service == dependency.service
        };
        let direct = graph.callees(self.cx.workload.target);
        let further = direct.iter().flat_map(|callee| graph.callees(callee));
        let mut callees = direct
            .iter()
            .copied()
            .chain(further)
            .filter(|_| dependency.call.is_none());
        callees.find_map(|callee| Some((callee, graph.workload(callee)?.calls.iter().find(is_it)?)))
    }

    /// Whether the error is this workload's own refusal of a caller, and not something that it was told.
    pub fn is_the_server(&self, line: &ErrorLine) -> bool {
        let own = self
            .graph()
            .edges_to(self.cx.workload.target)
            .filter(|it| it.relation == Relation::Selects);
        let mut ports = own
            .filter_map(|edge| self.graph().ports(&edge.from))
            .flatten()
            .peekable();
        let is_told = !self.in_line(&line.message).is_empty();
        match Catalogue::get().server(&line.message) {
            Some(server) => {
                !is_told
                    && (ports.any(|port| is_port_of(server, *port))
                        || server.is_named_in(self.cx.container.image()))
            }
            None => !is_told && ports.peek().is_some() && self.cx.is_serving(),
        }
    }

    pub fn in_line(&self, line: &str) -> Vec<Dependency> {
        let is_own = |address: &Address| {
            address.is_local()
                && self
                    .cx
                    .container
                    .declared_ports()
                    .any(|port| Some(port) == address.port)
        };
        let addresses = Address::all_in(line)
            .into_iter()
            .filter(|it| !is_own(it) && Address::listened_on(line).is_none());
        self.distinct(addresses.map(|address| self.at(&address)))
    }

    fn of_kind(&self, server: &Server) -> Vec<Dependency> {
        let graph = self.graph();
        let serves = |service: &Target| {
            graph
                .ports(service)
                .unwrap_or_default()
                .iter()
                .any(|port| is_port_of(server, *port))
        };
        let mut set = self.configured();
        set.retain(|it| {
            it.address
                .port
                .is_some_and(|port| server.ports.contains(&port))
                || it.service.as_ref().is_some_and(serves)
                || server.is_named_in(&it.address.host)
                || it
                    .call
                    .as_ref()
                    .is_some_and(|call| server.is_named_in(&call.place()))
        });
        if !set.is_empty() || secrets(self.cx.container).is_empty() {
            return set;
        }
        // Its address is in a Secret. Of several such servers, it is the one that no readable setting accounts for.
        let edges = graph.edges().iter().filter(|it| {
            it.relation == Relation::Selects && it.from.namespace == self.cx.namespace()
        });
        let mut servers: Vec<_> = edges.filter(|edge| serves(&edge.from)).collect();
        servers.sort_by_key(|edge| &edge.to);
        servers.dedup_by_key(|edge| &edge.to);
        if servers.len() > 1 {
            servers.retain(|edge| graph.calls_to(&edge.to).is_empty());
        }
        // The objects of one release begin with its name.
        let names = || secrets(self.cx.container).into_iter().map(|(name, _)| name);
        let shared = |server: &Target| {
            names()
                .map(|name| {
                    name.bytes()
                        .zip(server.name.bytes())
                        .take_while(|(a, b)| a == b)
                        .count()
                })
                .max()
        };
        let most = servers
            .iter()
            .filter_map(|edge| shared(&edge.to))
            .max()
            .filter(|most| *most >= 2);
        servers.retain(|edge| most.is_none() || shared(&edge.to) == most);
        match servers[..] {
            [only] => vec![self.of_service(&only.from)],
            _ => Vec::new(),
        }
    }

    /// Without the workload's own Services, and each once.
    fn distinct(&self, all: impl IntoIterator<Item = Dependency>) -> Vec<Dependency> {
        let mut found: Vec<Dependency> = Vec::new();
        for one in all {
            let is_known = found.iter().any(|it| {
                it.address.host == one.address.host
                    || it.service.is_some() && it.service == one.service
            });
            // A member of a cluster may well fail on another member.
            let is_own =
                one.backends.contains(self.cx.workload.target) && !one.address.host.contains('.');
            if !is_known && !is_own {
                found.push(one);
            }
        }
        found
    }

    /// The edge by which `caller` calls `server`.
    pub fn cite_call(&self, caller: &Target, server: &Target) -> Option<Evidence> {
        let edge = self
            .graph()
            .calls_to(server)
            .into_iter()
            .find(|edge| edge.from == *caller)?;
        let at = self.graph().edges().iter().position(|it| it == edge)?;
        Some(self.seen.cite(Field::Item(at)))
    }
}

fn is_port_of(server: &Server, port: i32) -> bool {
    server.ports.iter().any(|own| i32::from(*own) == port)
}

impl Dependency {
    /// The workload behind it, if there is just one.
    pub fn backend(&self) -> Option<&Target> {
        self.backends.first().filter(|_| self.backends.len() == 1)
    }

    /// `StatefulSet/db`, or else the address.
    pub fn name(&self) -> String {
        self.backend()
            .map_or_else(|| self.address.to_string(), Target::to_string)
    }

    /// `db:5432 (from PGHOST)`
    pub fn describe(&self) -> String {
        match self.variable() {
            Some(name) => format!("{} (from {name})", self.address),
            None => self.address.to_string(),
        }
    }

    pub fn variable(&self) -> Option<&str> {
        match &self.call.as_ref()?.destination.origin {
            Origin::Env { name, .. } | Origin::Key { key: name, .. } => Some(name),
            Origin::Command { .. } => None,
        }
    }

    /// Makes the server behind it the thing to fix, and the one whose changes are suspected.
    pub fn blame(&self, diagnosis: Diagnosis) -> Diagnosis {
        match (self.service.clone(), self.backend()) {
            (Some(service), Some(server)) => Diagnosis {
                site: site_of(server),
                ..diagnosis
            }
            .through(service)
            .rooted_at(server.clone()),
            _ => Diagnosis {
                suspects: Vec::new(),
                ..diagnosis
            },
        }
    }
}
