//! Why a request was not met.

use crate::incident::ChangeError;
use crate::{cluster, config, llm, remedy, store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Model(#[from] llm::Error),
    #[error(transparent)]
    Remedy(#[from] remedy::Error),
    #[error(transparent)]
    Change(#[from] ChangeError),
    /// The cause, and the next step.
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// The action's state or cluster rules the decision out. Nothing is broken.
    pub fn is_denial(&self) -> bool {
        matches!(
            self,
            Self::Remedy(
                remedy::Error::WrongState(_)
                    | remedy::Error::Store(
                        store::Error::OtherCluster { .. } | store::Error::Conflict(_)
                    )
            )
        )
    }
}
