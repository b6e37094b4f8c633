//! Whether a volume that ends with its pod holds data that cannot be made again.

use super::core::{Container, Volume, VolumeMount};
use super::{items, text};
use crate::logs::pattern;

/// The usual ports of PostgreSQL, MySQL, MongoDB, SQL Server, Oracle, Cassandra, CockroachDB, Elasticsearch,
/// Kafka, RabbitMQ, ZooKeeper, etcd, ClickHouse, InfluxDB, Neo4j and CouchDB.
const STORE_PORTS: [u16; 16] = [
    5432, 3306, 27017, 1433, 1521, 9042, 26257, 9200, 9092, 5672, 2181, 2379, 8123, 8086, 7687,
    5984,
];

/// Whether a new pod gets an empty one.
pub fn ends_with_pod(volume: &Volume) -> bool {
    volume.empty_dir.is_some() || volume.ephemeral.is_some()
}

/// Whether its name or its path says that nothing in it needs keeping.
pub fn is_scratch(mount: &VolumeMount) -> bool {
    pattern!(r"(?i-u)\b(?:tmp|temp|scratch|cache|run|sockets?|shm|logs?|conf|config|etc|certs?)\b")
        .is_match(&place(mount))
}

/// Any one sign is enough: the program is a data store, or the volume is named or configured as the place of its data.
pub fn holds_data(container: &Container, mount: &VolumeMount, ports: &[u16]) -> bool {
    let keeps = pattern!(concat!(
        r"(?i-u)postgres|pgdata|mysql|mariadb|mongo|mssql|cassandra|cockroach|elasticsearch|opensearch|kafka|rabbitmq",
        r"|zookeeper|etcd|clickhouse|influx|neo4j|couch|minio|redis|valkey|sqlite|\b(?:db|database|uploads?|backups?|ledger)\b",
    ));
    let mut words = items(&container.command)
        .iter()
        .chain(items(&container.args));
    let programs = [
        text(&container.image).rsplit('/').next(),
        words.next().and_then(|first| first.split(' ').next()),
    ];
    let is_store = programs.into_iter().flatten().any(|it| keeps.is_match(it))
        || ports.iter().any(|port| STORE_PORTS.contains(port));
    let is_data_path = items(&container.env).iter().any(|variable| {
        let value = text(&variable.value);
        value.contains(&mount.mount_path)
            && (keeps.is_match(&variable.name.replace('_', " ")) || value.ends_with(".db"))
    });
    mount.read_only != Some(true)
        && (is_data_path || !is_scratch(mount) && (is_store || keeps.is_match(&place(mount))))
}

fn place(mount: &VolumeMount) -> String {
    format!("{} {}", mount.name, mount.mount_path)
}
