//! Names the cluster behind a configuration, the same for every user and context of it.

use kube::Config;
use sha2::{Digest, Sha256};

/// The address, and whatever else picks one of the clusters behind a gateway such as Teleport.
pub(in crate::cluster) fn key(config: &Config) -> String {
    let mut hash = address(config);
    for route in config
        .tls_server_name
        .iter()
        .cloned()
        .chain(plugin_routes(config))
    {
        hash.update([0]);
        hash.update(route);
    }
    format!("{:.16x}", hash.finalize())
}

/// What stores of format 1 knew the cluster by.
pub(in crate::cluster) fn former_key(config: &Config) -> String {
    format!("{:.16x}", address(config).finalize())
}

fn address(config: &Config) -> Sha256 {
    let url = &config.cluster_url;
    let mut hash = Sha256::new();
    hash.update(url.host().unwrap_or_default());
    hash.update(url.path().trim_end_matches('/'));
    match &config.root_cert {
        // Local clusters and tunnels change ports, and are told apart by their certificate authority.
        Some(authorities) => authorities
            .iter()
            .for_each(|authority| hash.update(authority)),
        None => hash.update(url.port_u16().unwrap_or(443).to_be_bytes()),
    }
    hash
}

/// The login plugin's options that end in "cluster", such as `--kube-cluster=prod`, however they are spelt and ordered.
fn plugin_routes(config: &Config) -> Vec<String> {
    let plugin = config.auth_info.exec.as_ref();
    let arguments = plugin
        .and_then(|plugin| plugin.args.as_deref())
        .unwrap_or_default();
    let mut routes = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        let next = arguments.get(index + 1).map_or("", String::as_str);
        let (name, value) = argument.split_once('=').unwrap_or((argument, next));
        if name.starts_with('-') && name.ends_with("cluster") {
            routes.push(format!("{name}={value}"));
        }
    }
    routes.sort();
    routes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(server: &str, arguments: &str) -> Config {
        let mut config = Config::new(server.parse().unwrap());
        let arguments: Vec<&str> = arguments.split(' ').collect();
        let plugin = serde_json::json!({"command": "login", "args": arguments});
        config.auth_info.exec = serde_json::from_value(plugin).unwrap();
        config
    }

    #[test]
    fn clusters_behind_one_gateway_are_told_apart() {
        let behind = |arguments| config("https://gateway.example", arguments);
        let prod = behind("--kube-cluster=prod --teleport-cluster=eu --user=kim");
        let mut by_name = prod.clone();
        by_name.tls_server_name = Some("staging.gateway.example".into());
        for other in [
            behind("--kube-cluster=staging --teleport-cluster=eu --user=kim"),
            behind("--kube-cluster=prod --teleport-cluster=us --user=kim"),
            by_name,
        ] {
            assert_ne!(key(&prod), key(&other));
            assert_eq!(former_key(&prod), former_key(&other));
        }
        let colleague = behind("--user lee --teleport-cluster eu --kube-cluster prod");
        assert_eq!(key(&prod), key(&colleague));
        let by_path = |path| key(&config(&format!("https://gateway.example/k8s/{path}"), ""));
        assert_ne!(by_path("c-1"), by_path("c-2"));
    }

    #[test]
    fn a_cluster_with_its_own_address_keeps_the_key_that_stores_know() {
        let config = config("https://api.example", "eks get-token --cluster-name prod");
        assert_eq!(key(&config), "12483e9cb2e90efe");
        assert_eq!(former_key(&config), key(&config));
    }
}
