//! An address in a setting against the Services that exist. Many settings are unused defaults, so a name
//! that nothing has is a fault only beside what it was meant to be.

use std::collections::BTreeMap;

use crate::k8s::slim::{Dns, Service};
use crate::k8s::{Destination, Mount, Origin, Target};
use crate::logs::Address;
use crate::wording::near_miss;

/// By namespace and name. A namespace with none here may be one that was not read.
#[derive(Default)]
pub struct Services<'a>(BTreeMap<(&'a str, &'a str), &'a Service>);

#[derive(Debug, Clone, PartialEq)]
pub enum AddressFault {
    /// With those that it comes close to, which may be none.
    NoService {
        wanted: Target,
        meant: Vec<Target>,
    },
    NoPort {
        service: Target,
        offered: Vec<u16>,
    },
}

impl<'a> FromIterator<((&'a str, &'a str), &'a Service)> for Services<'a> {
    fn from_iter<I: IntoIterator<Item = ((&'a str, &'a str), &'a Service)>>(services: I) -> Self {
        Self(services.into_iter().collect())
    }
}

/// Those of a ConfigMap's addresses that a pod gets through this mount.
pub fn mounted_destinations<'d>(
    mount: &Mount,
    held: &'d [Destination],
) -> impl Iterator<Item = &'d Destination> {
    held.iter()
        .filter(|destination| match (&mount.key, &destination.origin) {
            (Some(used), Origin::Key { key, .. }) => used == key,
            _ => true,
        })
}

/// A file is full of examples, and of names that it defines itself, such as nginx's upstreams.
fn is_in_a_file(destination: &Destination) -> bool {
    matches!(&destination.origin, Origin::Key { key, port_key: None } if key.contains('.'))
}

impl<'a> Services<'a> {
    fn within(&self, namespace: &'a str) -> impl Iterator<Item = (&'a str, &'a Service)> {
        let from = self.0.range((namespace, "")..);
        from.take_while(move |((home, _), _)| *home == namespace)
            .map(|((_, name), service)| (*name, *service))
    }

    /// The namespace and name that an address means to a pod in `from`, if it is surely a Service's.
    pub fn resolve<'s>(
        &'s self,
        address: &'s Address,
        from: &'s str,
    ) -> Option<(&'s str, &'s str)> {
        let (name, home) = address.service(from)?;
        let services: &Services<'s> = self;
        let is_inside = !address.host.contains('.') || address.host.contains(".svc");
        // A pod of a StatefulSet, such as `db-0.db`, reads like a Service in another namespace.
        match services.0.contains_key(&(from, home))
            && !services.0.contains_key(&(home, name))
            && !is_inside
            && home != from
        {
            true => Some((from, home)),
            false => (is_inside || home == from || services.0.contains_key(&(home, name)))
                .then_some((home, name)),
        }
    }

    pub fn has(&self, namespace: &str, name: &str) -> bool {
        let services: &Services<'_> = self;
        services.0.contains_key(&(namespace, name))
    }

    /// `others` are all the addresses of the same workload. What it calls already is not what it meant here.
    pub fn fault(
        &self,
        destination: &Destination,
        from: &str,
        others: &[&Destination],
    ) -> Option<AddressFault> {
        let services: &Services<'_> = self;
        let address = &destination.address;
        let (home, name) = services.resolve(address, from)?;
        let target = |home: &str, name: &str| Target::new(home, "Service", name);
        let has_port = |service: &Service| {
            address
                .port
                .is_some_and(|port| service.ports.iter().any(|offered| offered.number == port))
        };
        if let Some(service) = services.0.get(&(home, name)) {
            // A headless Service's name leads straight to its pods, at any port.
            let is_wrong = address.port.is_some()
                && !has_port(service)
                && !service.headless
                && !service.external_name;
            let is_reached = others.iter().any(|other| {
                other.address.host == address.host
                    && service
                        .ports
                        .iter()
                        .any(|it| Some(it.number) == other.address.port)
            });
            let offered = service.ports.iter().map(|port| port.number).collect();
            return (is_wrong && !is_reached).then(|| AddressFault::NoPort {
                service: target(home, name),
                offered,
            });
        }
        let is_known = home == from || services.within(home).next().is_some();
        if !is_known || (address.port.is_none() && is_in_a_file(destination)) {
            return None;
        }
        let is_called = |home: &str, name: &str| {
            others
                .iter()
                .any(|other| services.resolve(&other.address, from) == Some((home, name)))
        };
        let is_close = |other: &str, service: &Service| match address.port {
            Some(_) => has_port(service) && near_miss(name, [other]).is_some(),
            None => name.len() > 3 && strsim::osa_distance(name, other) == 1,
        };
        let beside = services
            .within(home)
            .filter(|(other, service)| is_close(other, service) && !is_called(home, other));
        let mut meant: Vec<Target> = beside.map(|(other, _)| target(home, other)).collect();
        if meant.is_empty() && !is_in_a_file(destination) {
            let elsewhere = services
                .0
                .iter()
                .filter(|((_, other), service)| *other == name && has_port(service));
            meant.extend(elsewhere.map(|((home, _), _)| target(home, name)));
            // Namespaces that each have their own are copies of one another, and do not share it.
            meant.truncate(usize::from(meant.len() == 1));
        }
        Some(AddressFault::NoService {
            wanted: target(home, name),
            meant,
        })
    }

    /// Whether pods with these settings cannot look up this address of a Service that exists. Nothing
    /// where that rests on what a name server of their own knows.
    pub fn is_unresolvable(&self, dns: &Dns, address: &Address, from: &str) -> Option<bool> {
        let (home, name) = self.resolve(address, from)?;
        let is_short = !address.host.contains(".svc.");
        let cluster_dns = self
            .within("kube-system")
            .filter(|(_, it)| it.ports.iter().any(|port| port.number == 53));
        let servers: Vec<&str> = cluster_dns
            .map(|(_, service)| &*service.cluster_ip)
            .collect();
        match dns {
            _ if !self.has(home, name) => Some(false),
            Dns::Node | Dns::HostNetwork => is_short.then_some(true),
            Dns::Own { searches, .. }
                if is_short
                    && searches
                        .iter()
                        .all(|domain| !domain.contains("svc.") && !domain.contains("cluster.")) =>
            {
                Some(true)
            }
            Dns::Own { nameservers, .. } => nameservers
                .iter()
                .any(|server| servers.contains(&server.as_str()))
                .then_some(false),
        }
    }
}
