//! A Service's ports against those of its pods. A port need not be declared to be served, so a number is
//! wrong only if all that is known points elsewhere.

use crate::k8s::slim::{Pod, Port, PortRef, Protocol, Service, ServicePort, Workload};

/// A port with one of these in its name carries no users' traffic.
const AUXILIARY: [&str; 8] = [
    "metric", "prom", "health", "admin", "debug", "probe", "manage", "monitor",
];
/// A port with one of these in its name is a stream.
const STREAMS: [&str; 8] = [
    "http", "grpc", "tcp", "web", "sql", "redis", "mongo", "amqp",
];
/// DNS, HTTP/3, syslog and StatsD: programs that take UDP on a port that they also answer probes on.
const DATAGRAM_PORTS: [u16; 7] = [53, 443, 514, 1053, 5353, 8125, 8443];

#[derive(Debug, Clone, PartialEq)]
pub struct PortFault {
    /// Its place among the Service's ports.
    pub index: usize,
    pub problem: PortProblem,
    /// What the pods serve to users.
    pub served: Vec<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PortProblem {
    UnknownName,
    WrongNumber,
    /// With the one that the pods use.
    WrongProtocol(Protocol),
}

/// A selected pod that does not serve a port that another selected pod does. The numbers are places in the lists.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stray {
    pub port: usize,
    pub server: usize,
    pub stray: usize,
}

pub fn is_auxiliary(name: &str) -> bool {
    AUXILIARY.iter().any(|word| name.contains(word))
}

fn main_ports(service: &Service) -> impl Iterator<Item = (usize, &ServicePort)> {
    let ports = service.ports.iter().enumerate();
    ports.filter(|(_, port)| !is_auxiliary(&port.name))
}

/// `workloads` are those of `pods`.
pub fn port_fault(
    name: &str,
    service: &Service,
    pods: &[&Pod],
    workloads: &[&Workload],
) -> Option<PortFault> {
    let known = || pods.iter().flat_map(|pod| pod.ports.iter());
    let is_declared = |port: &ServicePort| known().any(|known| port.target.names(known));
    let mut served: Vec<u16> = known()
        .filter(|port| !is_auxiliary(&port.name))
        .map(|port| port.number)
        .collect();
    if known().next().is_none() {
        served.extend(
            workloads
                .iter()
                .filter_map(|workload| workload.configured_port),
        );
    }
    served.sort_unstable();
    served.dedup();
    let problem = |port: &ServicePort| match &port.target {
        _ if is_declared(port) => {
            wrong_protocol(service, port, known()).map(PortProblem::WrongProtocol)
        }
        PortRef::Named(target) => (!is_auxiliary(target)).then_some(PortProblem::UnknownName),
        PortRef::Number(number) => {
            let is_mentioned = workloads
                .iter()
                .any(|workload| workload.mentioned_numbers.contains(number));
            let fits_elsewhere = main_ports(service).any(|(_, other)| is_declared(other));
            (!served.is_empty() && !fits_elsewhere && !is_mentioned && !is_auxiliary(name))
                .then_some(PortProblem::WrongNumber)
        }
    };
    let (index, problem) = main_ports(service)
        .filter(|_| !service.headless)
        .find_map(|(index, port)| Some((index, problem(port)?)))?;
    Some(PortFault {
        index,
        problem,
        served,
    })
}

/// TCP is what a container's port gets when nobody says, so by itself it shows nothing.
fn wrong_protocol<'a>(
    service: &Service,
    port: &ServicePort,
    known: impl Iterator<Item = &'a Port>,
) -> Option<Protocol> {
    let named: Vec<&Port> = known.filter(|known| port.target.names(known)).collect();
    let own = *named.first()?;
    let is_offered =
        |other: &ServicePort| other.protocol == own.protocol && other.target.names(own);
    let is_stream = |name: &str| {
        STREAMS.iter().any(|word| name.contains(word))
            && !name.contains("udp")
            && !name.contains("http3")
    };
    let is_meant = own.protocol != Protocol::Tcp
        || matches!(port.target, PortRef::Named(_))
        || is_stream(&port.name)
        || is_stream(&own.name)
        || (own.probed && !DATAGRAM_PORTS.contains(&own.number) && !port.name.contains("udp"));
    let agrees = named.iter().any(|known| known.protocol == port.protocol);
    (!agrees && is_meant && !service.ports.iter().any(is_offered)).then_some(own.protocol)
}

/// Each pod is given with its workload. A named port leaves such a pod out of the endpoints, and a number does not.
pub fn stray(service: &Service, pods: &[(&Pod, &Workload)]) -> Option<Stray> {
    main_ports(service)
        .filter(|_| !service.headless)
        .find_map(|(port, offered)| {
            let PortRef::Number(number) = offered.target else {
                return None;
            };
            let declares = |pod: &Pod| pod.ports.iter().any(|known| known.number == number);
            let server = pods.iter().position(|(pod, _)| declares(pod))?;
            let stray = pods.iter().position(|(pod, workload)| {
                !declares(pod)
                    && workload.program != pods[server].1.program
                    && !workload.mentioned_numbers.contains(&number)
            })?;
            Some(Stray {
                port,
                server,
                stray,
            })
        })
}
