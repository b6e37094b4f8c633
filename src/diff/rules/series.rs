//! Which steps between a database's versions rewrite its data for good.

use super::listed;

#[derive(Debug, Clone, Copy)]
pub struct Series {
    /// How many numbers of a version name its series, below and from the major version in `until`.
    numbers: [usize; 2],
    until: u32,
    /// Not even a minor release can be taken back.
    never_goes_back: bool,
}

const TWO_NUMBERS: Series = Series {
    numbers: [2, 2],
    ..Series::MAJOR
};

/// By the last part of the image's name.
const DATABASES: [(&str, Series); 4] = [
    (
        "postgres postgresql postgis postgresql-repmgr pgvector timescaledb timescaledb-ha",
        Series {
            numbers: [2, 1],
            until: 10,
            ..Series::MAJOR
        },
    ),
    (
        "mysql mysql-server mariadb mariadb-galera percona percona-server percona-xtradb-cluster mongo mongodb \
         mongodb-community-server mongodb-sharded percona-server-mongodb cockroach",
        TWO_NUMBERS,
    ),
    (
        "elasticsearch elasticsearch-oss opensearch",
        Series {
            never_goes_back: true,
            ..Series::MAJOR
        },
    ),
    (
        "cassandra scylla neo4j influxdb couchdb solr",
        Series::MAJOR,
    ),
];

impl Series {
    pub const MAJOR: Self = Self {
        numbers: [1, 1],
        until: 0,
        never_goes_back: false,
    };

    pub fn of(program: &str) -> Option<Self> {
        let row = DATABASES
            .iter()
            .find(|(programs, _)| listed(programs, program));
        row.map(|(_, series)| *series)
    }

    pub fn is_one_way(self, old: &[u32], new: &[u32]) -> bool {
        let numbers = self.numbers[usize::from(old.first() >= Some(&self.until))];
        let first_change = old.iter().zip(new).position(|(old, new)| old != new);
        first_change.is_some_and(|at| at < numbers || self.never_goes_back && new[at] < old[at])
    }
}
