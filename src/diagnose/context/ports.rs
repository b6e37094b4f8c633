//! The ports that a container's spec says its program serves.

use super::container::Container;
use crate::k8s::core::Probe;
use crate::k8s::{IntOrString, items};
use crate::logs::pattern;

/// Nothing for a probe that runs a command.
pub fn probe_port(probe: &Probe) -> Option<IntOrString> {
    let http = probe.http_get.as_ref().map(|get| &get.port);
    let tcp = probe.tcp_socket.as_ref().map(|socket| &socket.port);
    let grpc = probe.grpc.as_ref().map(|grpc| IntOrString::Int(grpc.port));
    http.or(tcp).cloned().or(grpc)
}

impl<'a> Container<'a> {
    pub fn declared_ports(&self) -> impl Iterator<Item = u16> + use<'a> {
        let ports = items(&self.spec.ports).iter();
        ports.filter_map(|port| port.container_port.try_into().ok())
    }

    /// Those that the program is told to listen on, by its arguments or its environment.
    pub fn configured_ports(&self) -> Vec<u16> {
        let command = self.command_line();
        let flags = pattern!(
            r"(?:^|\s)(?:-p|--?(?:http-|listen-|server\.)?port|--?listen|--?addr|--?bind)[ =](?:[0-9.]*:)?([0-9]{2,5})(?:\s|;|$)"
        );
        let in_command = flags
            .captures_iter(&command)
            .filter_map(|found| found.get(1)?.as_str().parse().ok());
        let names = [
            "PORT",
            "HTTP_PORT",
            "LISTEN_PORT",
            "SERVER_PORT",
            "APP_PORT",
        ];
        let in_env = self.env().filter(|(name, _)| names.contains(name));
        in_command
            .chain(in_env.filter_map(|(_, value)| value.parse().ok()))
            .collect()
    }

    /// Those that it is told to listen on, that it declares, and that its probes ask.
    pub fn known_ports(&self) -> Vec<u16> {
        let probed = self.probes().filter_map(|probe| self.probed_port(probe));
        let configured = self.configured_ports().into_iter();
        configured
            .chain(self.declared_ports())
            .chain(probed)
            .collect()
    }

    pub fn probes(&self) -> impl Iterator<Item = &'a Probe> + use<'a> {
        let spec = self.spec;
        [
            &spec.readiness_probe,
            &spec.liveness_probe,
            &spec.startup_probe,
        ]
        .into_iter()
        .flatten()
    }

    pub fn probed_port(&self, probe: &Probe) -> Option<u16> {
        self.port_number(&probe_port(probe)?)
    }

    /// The number of a port that is given by number or by name.
    pub fn port_number(&self, port: &IntOrString) -> Option<u16> {
        let number = match port {
            IntOrString::Int(number) => *number,
            IntOrString::String(name) => {
                let mut declared = items(&self.spec.ports).iter();
                let named = declared.find(|port| port.name.as_ref() == Some(name));
                name.parse()
                    .ok()
                    .or(named.map(|port| port.container_port))?
            }
        };
        number.try_into().ok()
    }
}
