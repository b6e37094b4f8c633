//! Teammates meet in one ConfigMap, so the API server decides who may read and write it. A cluster that has none shares nothing.
//!
//! Each entry has a key of its own, and is written by a merge patch, so two machines never overwrite each other.

mod board;
pub mod watcher;

use http::Method;
use serde_json::{Map, Value, json};

pub use self::board::{Board, key_of};
use crate::cluster::{self, Cluster, Reader, WriteChannel};
use crate::k8s::core::ConfigMap;

pub const NAME: &str = "watchstand-team";
/// Makes the ConfigMap, and the roles to read and write it.
pub const MANIFEST: &str = include_str!("../../assets/team.yaml");

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this mode writes nothing to the cluster")]
    ReadOnly,
    #[error("you may not patch ConfigMap {0}/{NAME}; ask for the Role watchstand-team-write")]
    Forbidden(String),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
}

/// It can write that one ConfigMap, and nothing else.
pub struct Team {
    namespace: String,
    reader: Reader,
    channel: Option<WriteChannel>,
}

impl Team {
    pub fn new(cluster: &Cluster, namespace: &str, may_write: bool) -> Self {
        Self {
            namespace: namespace.to_owned(),
            reader: cluster.reader(),
            channel: cluster.write_channel().filter(|_| may_write),
        }
    }

    /// `None` if there is no team.
    pub async fn read(&self) -> Result<Option<Board>, cluster::Error> {
        match self.reader.get_as::<ConfigMap>(&self.namespace, NAME).await {
            Ok(map) => Ok(Some(Board::parse(map.data.clone().unwrap_or_default()))),
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Applies a patch that [`Board`] made, and gives the board as it then is.
    pub async fn write(&self, patch: Map<String, Value>) -> Result<Board, Error> {
        let channel = self.channel.as_ref().ok_or(Error::ReadOnly)?;
        let path = format!(
            "/api/v1/namespaces/{}/configmaps/{NAME}?fieldManager=watchstand",
            self.namespace
        );
        match channel
            .send(
                Method::PATCH,
                &path,
                "application/merge-patch+json",
                &json!({"data": patch}),
            )
            .await
        {
            Ok(mut map) => Ok(Board::parse(
                serde_json::from_value(map["data"].take()).unwrap_or_default(),
            )),
            Err(error) if error.is_forbidden() => Err(Error::Forbidden(self.namespace.clone())),
            Err(error) => Err(error.into()),
        }
    }
}
