//! Which namespaces we look at, settled by the first requests to the server.

use std::fmt;
use std::time::Duration;

use futures::future::try_join_all;
use http::header::DATE;
use serde_json::Value;

use super::clock::Clock;
use super::connection::{self, Connection, JSON};
use super::error::{Error, NETWORK_ADVICE, quote};
use super::path;
use crate::json::Json;
use crate::text;
use crate::wording;

const FIRST_ANSWER_DEADLINE: Duration = Duration::from_millis(4_300);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    All,
    Namespaces(Vec<String>),
}

impl Scope {
    pub(super) fn of(namespaces: &[String]) -> Self {
        let mut names = namespaces.to_vec();
        names.sort();
        names.dedup();
        if names.is_empty() {
            Self::All
        } else {
            Self::Namespaces(names)
        }
    }

    /// An object without a namespace, such as a node, is within every scope.
    pub fn contains(&self, namespace: &str) -> bool {
        match self {
            Self::All => true,
            Self::Namespaces(names) => {
                namespace.is_empty() || names.iter().any(|name| name == namespace)
            }
        }
    }

    /// What to pass to each list call that together cover the scope.
    pub fn parts(&self) -> Vec<Option<&str>> {
        match self {
            Self::All => vec![None],
            Self::Namespaces(names) => names.iter().map(|name| Some(name.as_str())).collect(),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => formatter.write_str("all namespaces"),
            Self::Namespaces(names) => formatter.write_str(&text::sanitize(&names.join(", "))),
        }
    }
}

/// What the first round trip tells.
pub(super) struct Greeting {
    pub scope: Scope,
    pub clock: Clock,
    /// The uid of `kube-system`, which lasts as long as the cluster.
    pub uid: Option<String>,
}

/// Proves that the server answers and takes our login, and narrows the scope to what we may list.
pub(super) async fn settle(
    connection: &Connection,
    wanted: Scope,
    home: &str,
) -> Result<Greeting, Error> {
    let probes = wanted
        .parts()
        .into_iter()
        .map(|namespace| probe(connection, namespace));
    let uid = async {
        let namespace = greet(connection, "/api/v1/namespaces/kube-system")
            .await
            .ok();
        let uid = namespace.map(|(_, object)| object.text("/metadata/uid").to_owned());
        // It becomes part of a file's name.
        let is_plain = |uid: &String| {
            uid.chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        };
        Ok(uid.filter(|uid| (1..=64).contains(&uid.len()) && is_plain(uid)))
    };
    let (clocks, uid) = tokio::try_join!(try_join_all(probes), uid)?;
    let clock = clocks.into_iter().flatten().next();
    let scope = match (wanted, clock) {
        (Scope::All, None) => Scope::of(&[home.to_owned()]),
        (wanted, _) => wanted,
    };
    let clock = clock.unwrap_or(Clock::of_server(None));
    Ok(Greeting { scope, clock, uid })
}

/// The server's clock, or `None` if the request is forbidden.
async fn probe(connection: &Connection, namespace: Option<&str>) -> Result<Option<Clock>, Error> {
    let path = match namespace {
        Some(name) => format!("/api/v1/namespaces/{}", path::segment(name)?),
        None => "/api/v1/pods?limit=1".to_owned(),
    };
    match (greet(connection, &path).await, namespace) {
        (Ok((clock, _)), _) => Ok(Some(clock)),
        (Err(Error::Forbidden { .. }), _) => Ok(None),
        (
            Err(Error::Refused {
                status: 404,
                message,
            }),
            Some(name),
        ) if message.starts_with("namespaces ") => Err(no_namespace(connection, name).await),
        (Err(error), _) => Err(unreachable(connection, error)),
    }
}

async fn greet(connection: &Connection, path: &str) -> Result<(Clock, Value), Error> {
    let response = loop {
        match connection
            .begin_get_within(path, JSON, FIRST_ANSWER_DEADLINE)
            .await
        {
            Err(Error::LoginPending) => {}
            answer => break answer?,
        }
    };
    let date = response.headers().get(DATE);
    let clock = Clock::of_server(date.and_then(|date| date.to_str().ok()));
    let body = connection::within(
        FIRST_ANSWER_DEADLINE,
        connection::collect(response.into_body()),
    );
    Ok((clock, connection::parse(&body.await?)?))
}

/// At the first request, any odd answer means that the address leads to no working API server.
fn unreachable(connection: &Connection, error: Error) -> Error {
    let cause = match error {
        Error::TimedOut(deadline) => format!("no answer within {} s", deadline.as_secs()),
        Error::Interrupted(_) | Error::Malformed(_) | Error::Refused { .. } => error.to_string(),
        other => return other,
    };
    Error::Unreachable {
        server: connection.server.clone(),
        cause,
        advice: NETWORK_ADVICE,
    }
}

async fn no_namespace(connection: &Connection, name: &str) -> Error {
    let list = connection
        .get_json("/api/v1/namespaces?limit=2000")
        .await
        .unwrap_or_default();
    let names: Vec<&str> = list
        .list("/items")
        .iter()
        .map(|item| item.text("/metadata/name"))
        .collect();
    let advice = match wording::near_miss(name, names) {
        Some(near) => format!("Did you mean {}?", quote(near)),
        None => "`kubectl get namespaces` lists them".to_owned(),
    };
    Error::NoNamespace {
        name: quote(name),
        advice,
    }
}
