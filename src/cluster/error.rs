//! What can go wrong between us and an API server. Each message names the cause and the next step.

use std::time::Duration;

use prost::Message;
use serde::Deserialize;

use super::transport::NotConnected;
use crate::text;
use crate::wording;

/// A server's or a plugin's own words are quoted up to this length.
const QUOTE_CHARS: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(
        "no kubeconfig found at {searched}. Set KUBECONFIG or pass --kubeconfig FILE, or try it without a cluster: `watchstand demo`"
    )]
    NoKubeconfig { searched: String },
    #[error("the kubeconfig {path} cannot be used: {cause}. Check it with `kubectl config view`")]
    BadKubeconfig { path: String, cause: String },
    #[error("{problem}. Pick one with --context: {known}")]
    NoContext { problem: String, known: String },
    #[error("the namespace {name} does not exist. {advice}")]
    NoNamespace { name: String, advice: String },
    #[error("cannot reach the API server at {server}: {cause}. {advice}")]
    Unreachable {
        server: String,
        cause: String,
        advice: &'static str,
    },
    #[error(
        "the login plugin `{command}` {problem}. Your login may have expired: log in again, then retry"
    )]
    LoginPlugin { command: String, problem: String },
    #[error(
        "waiting for the login plugin. It may have opened a browser, where you can finish logging in"
    )]
    LoginPending,
    #[error(
        "the API server rejected your credentials (401 Unauthorized): the login has expired or is invalid. Log in again, or renew the token or certificate in your kubeconfig"
    )]
    Unauthorized,
    #[error(
        "forbidden: {message}. Ask a cluster administrator for that permission, or choose a namespace that you may use with -n"
    )]
    Forbidden { message: String },
    #[error("{message}")]
    Refused { status: u16, message: String },
    #[error("the API server did not answer within {}. Check the network and the control plane's health", wording::span(*.0))]
    TimedOut(Duration),
    #[error("the connection to the API server broke: {0}")]
    Interrupted(String),
    #[error("the server's answer is not what a Kubernetes API server sends: {0}")]
    Malformed(String),
    #[error("the answer is larger than {0}. Narrow the request with a namespace or a selector")]
    TooLarge(String),
    #[error("Watchstand never reads Secrets")]
    Secret,
    #[error("this cluster has no kind named {kind}{hint}")]
    UnknownKind { kind: String, hint: String },
    #[error("{0}")]
    BadRequest(String),
    #[error("the container runtime no longer has this log")]
    LogGone,
    #[error("cannot use the recording {name}: {cause}")]
    Recording { name: String, cause: String },
}

impl Error {
    /// The HTTP status, if the server answered.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Unauthorized => Some(401),
            Self::Forbidden { .. } => Some(403),
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.status() == Some(404)
    }

    pub fn is_forbidden(&self) -> bool {
        self.status() == Some(403)
    }

    pub fn is_conflict(&self) -> bool {
        self.status() == Some(409)
    }

    /// Whether a write that ended in this error may have been applied all the same.
    /// Otherwise it was never sent, or the server turned it down.
    pub fn outcome_unknown(&self) -> bool {
        match self {
            Self::TimedOut(_) | Self::Interrupted(_) | Self::Malformed(_) | Self::TooLarge(_) => {
                true
            }
            Self::Refused { status, .. } => *status >= 500,
            _ => false,
        }
    }

    /// The server's own words where it gave any, without our advice.
    pub fn message(&self) -> String {
        match self {
            Self::Forbidden { message } => message.clone(),
            other => other.to_string(),
        }
    }

    pub(super) fn from_answer(status: u16, body: &[u8]) -> Self {
        let message = match (status_message(body), str::from_utf8(body)) {
            (Some(message), _) => quote(&message),
            (None, Ok(words)) if !words.contains('\0') => quote(&format!("HTTP {status} {words}")),
            (None, _) => format!("HTTP {status}"),
        };
        match status {
            401 => Self::Unauthorized,
            403 => Self::Forbidden { message },
            _ => Self::Refused { status, message },
        }
    }

    pub(super) fn from_transport(server: &str, error: &kube::Error) -> Self {
        let causes: Vec<String> =
            std::iter::successors(Some(error as &dyn std::error::Error), |error| {
                error.source()
            })
            .map(ToString::to_string)
            .collect();
        let cause = match causes.last().map_or("", String::as_str) {
            "deadline has elapsed" => "no answer in time".to_owned(),
            cause => quote(cause),
        };
        let all = causes.join(": ");
        if matches!(error, kube::Error::Auth(_)) || all.contains("OIDC") {
            return Self::LoginPlugin {
                command: "auth-provider".into(),
                problem: format!("failed: {cause}"),
            };
        }
        if !matches!(error, kube::Error::Service(error) if error.is::<NotConnected>()) {
            return Self::Interrupted(cause);
        }
        let advice = if all.to_lowercase().contains("certificate") {
            "Check the certificate authority and the server's name in your kubeconfig"
        } else if all.contains("tunnel error") || all.contains("SOCKS error") {
            "The way there is through a proxy: check proxy-url in your kubeconfig, or HTTPS_PROXY and NO_PROXY"
        } else {
            NETWORK_ADVICE
        };
        Self::Unreachable {
            server: server.to_owned(),
            cause,
            advice,
        }
    }
}

/// A server refuses in the encoding that it was asked for.
fn status_message(body: &[u8]) -> Option<String> {
    #[derive(Message)]
    struct Envelope {
        #[prost(message, optional, tag = "2")]
        status: Option<Status>,
    }
    #[derive(Message, Deserialize)]
    struct Status {
        #[prost(string, tag = "3")]
        message: String,
    }
    let status = match body.strip_prefix(b"k8s\0") {
        Some(protobuf) => Envelope::decode(protobuf).ok()?.status?,
        None => serde_json::from_slice::<Status>(body).ok()?,
    };
    Some(status.message).filter(|message| !message.is_empty())
}

pub(super) const NETWORK_ADVICE: &str =
    "Check your network or VPN and that the cluster is running, or choose another with --context";

/// Someone else's words, made safe and short enough for a message of ours.
pub(super) fn quote(words: &str) -> String {
    wording::clip(text::clean(words).trim(), QUOTE_CHARS)
}
