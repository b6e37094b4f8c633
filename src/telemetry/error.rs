//! What can go wrong with a telemetry source.

use std::net::SocketAddr;
use std::time::Duration;

use super::Source;
pub(super) use crate::text::quoted_words as quote;
use crate::wording;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0} is not configured; add it under [telemetry] in the config file")]
    NotConfigured(Source),
    #[error("the settings of {0} cannot be used: {1}")]
    Settings(Source, String),
    #[error("cannot reach {0}: {1}. Check its address under [telemetry]")]
    Unreachable(Source, String),
    #[error("{} did not answer within {:?}. Ask for less, or raise telemetry.timeout", .0, .1)]
    TimedOut(Source, Duration),
    #[error("{0} answered {1}: {2}")]
    Refused(Source, u16, String),
    #[error("{} is busy, and asked to be left alone for {}", .0, wording::span(*.1))]
    Busy(Source, Duration),
    #[error(
        "Prometheus holds several clusters ({0}), and this one's pods do not tell which it is. Name it in telemetry.alert_labels"
    )]
    SeveralClusters(String),
    #[error("the answer of {0} is larger than {1} MiB. Narrow the query")]
    TooLarge(Source, usize),
    #[error("the answer is not what {0} sends. Check its address under [telemetry]")]
    Malformed(Source),
    #[error(transparent)]
    Cluster(#[from] crate::cluster::Error),
    #[error("{0}")]
    BadRequest(&'static str),
    #[error("cannot listen on {0}: {1}. Choose another address with --listen")]
    Listen(SocketAddr, String),
    #[error(
        "{0} can be reached from other machines, so it needs a bearer token. Set {1}, or listen on 127.0.0.1"
    )]
    NeedsToken(SocketAddr, String),
}

impl Error {
    /// Whether the source is at fault, and not one query.
    pub(super) fn degrades(&self) -> bool {
        !matches!(
            self,
            Self::TooLarge(..) | Self::Refused(_, 400 | 404 | 422, _)
        )
    }
}
