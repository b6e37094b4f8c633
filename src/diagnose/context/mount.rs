//! A container's mounts, each with the volume behind it.

use std::fmt;

use super::container::Container;
use crate::diagnose::context::paths::is_under;
use crate::k8s::core::{Volume, VolumeMount};
use crate::k8s::{items, text};
use crate::logs::pattern;

/// The usual ports of PostgreSQL, MySQL, MongoDB, SQL Server, Oracle, Cassandra, CockroachDB, Elasticsearch,
/// Kafka, RabbitMQ, ZooKeeper, etcd, ClickHouse, InfluxDB, Neo4j and CouchDB.
const STORE_PORTS: [u16; 16] = [
    5432, 3306, 27017, 1433, 1521, 9042, 26257, 9200, 9092, 5672, 2181, 2379, 8123, 8086, 7687,
    5984,
];

#[derive(Clone, Copy)]
pub struct Mount<'a> {
    pub mount: &'a VolumeMount,
    pub volume: &'a Volume,
}

impl<'a> Container<'a> {
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'a>> + use<'a> {
        let volumes = self
            .pod
            .spec
            .as_ref()
            .map_or(&[][..], |spec| items(&spec.volumes));
        let own = items(&self.spec.volume_mounts).iter();
        own.filter(|mount| !mount.name.starts_with("kube-api-access-"))
            .filter_map(move |mount| {
                let volume = volumes.iter().find(|volume| volume.name == mount.name)?;
                Some(Mount { mount, volume })
            })
    }

    /// The innermost mount that holds the path.
    pub fn mount_of(&self, path: &str) -> Option<Mount<'a>> {
        self.mounts()
            .filter(|mount| is_under(path, mount.path()))
            .max_by_key(|mount| mount.path().len())
    }
}

impl<'a> Mount<'a> {
    pub fn name(&self) -> &'a str {
        &self.mount.name
    }

    pub fn path(&self) -> &'a str {
        &self.mount.mount_path
    }

    /// Whether a new pod gets an empty one.
    pub fn ends_with_pod(&self) -> bool {
        self.volume.empty_dir.is_some() || self.volume.ephemeral.is_some()
    }

    /// Whether its files come from API objects, and not from the program.
    pub fn is_configuration(&self) -> bool {
        let volume = self.volume;
        volume.config_map.is_some()
            || volume.secret.is_some()
            || volume.projected.is_some()
            || volume.downward_api.is_some()
    }

    pub fn is_read_only(&self) -> bool {
        let claim = self.volume.persistent_volume_claim.as_ref();
        self.is_configuration()
            || self.mount.read_only == Some(true)
            || claim.is_some_and(|claim| claim.read_only == Some(true))
    }

    /// Whether it ends with the pod and may hold what cannot be made again. Any one sign is enough: the program
    /// is a data store, or the volume is named or configured as the place of its data.
    pub fn may_hold_data(&self, container: &Container<'_>) -> bool {
        let place = format!("{} {}", self.name(), self.path());
        let is_scratch = pattern!(
            r"(?i-u)\b(?:tmp|temp|scratch|cache|run|sockets?|shm|logs?|conf|config|etc|certs?)\b"
        );
        let keeps = pattern!(concat!(
            r"(?i-u)postgres|pgdata|mysql|mariadb|mongo|mssql|cassandra|cockroach|elasticsearch|opensearch|kafka|rabbitmq",
            r"|zookeeper|etcd|clickhouse|influx|neo4j|couch|minio|redis|valkey|sqlite|\b(?:db|database|uploads?|backups?|ledger)\b",
        ));
        let command = container.command_line();
        let program = container.image().rsplit('/').next().unwrap_or_default();
        let is_store = keeps.is_match(program)
            || keeps.is_match(command.split(' ').next().unwrap_or_default())
            || container
                .known_ports()
                .iter()
                .any(|port| STORE_PORTS.contains(port));
        let is_data_path = |(name, value): (&str, &str)| {
            value.contains(self.path())
                && (keeps.is_match(&name.replace('_', " ")) || value.ends_with(".db"))
        };
        self.ends_with_pod()
            && !self.is_read_only()
            && (container.env().any(is_data_path)
                || !is_scratch.is_match(&place) && (is_store || keeps.is_match(&place)))
    }
}

impl fmt::Display for Mount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let volume = self.volume;
        if let Some(claim) = &volume.persistent_volume_claim {
            write!(f, "PersistentVolumeClaim {}", claim.claim_name)
        } else if let Some(map) = &volume.config_map {
            write!(f, "ConfigMap {}", map.name)
        } else if let Some(secret) = &volume.secret {
            write!(f, "Secret {}", text(&secret.secret_name))
        } else if let Some(host) = &volume.host_path {
            write!(f, "the node's hostPath {}", host.path)
        } else if volume.empty_dir.is_some() {
            write!(f, "the emptyDir volume {}", volume.name)
        } else {
            write!(f, "the volume {}", volume.name)
        }
    }
}
