//! The client for the login in force, renewed in place when it expires or is rejected.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Occasion, is_expiring, resolve, token_in};
use crate::cluster::error::Error;
use crate::cluster::kubeconfig::{self, Chosen, Options};
use crate::cluster::transport;

/// How long one request waits for a renewal, which goes on without it.
const RENEWAL_WAIT: Duration = Duration::from_secs(10);
/// Many requests fail together when a login expires, and they share one run of the plugin.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_secs(60);
const TOKEN_FILE_INTERVAL: Duration = Duration::from_secs(60);

pub(in crate::cluster) struct Session(Arc<Mutex<State>>);

struct State {
    /// How to log in again, and the key that the cluster must still have. A recording has neither.
    origin: Option<(Options, String)>,
    login: Login,
    /// The last renewal's outcome, and until when it stands.
    last_renewal: Option<(Instant, Result<(), Error>)>,
}

struct Login {
    client: Client,
    expires: Option<Timestamp>,
    token_file: Option<TokenFile>,
}

struct TokenFile {
    path: String,
    token: SecretString,
    read_at: Instant,
}

impl Session {
    pub async fn open(options: &Options, chosen: &Chosen) -> Result<Self, Error> {
        let pinned = Options {
            context: Some(chosen.context.clone()),
            ..options.clone()
        };
        let origin = (pinned, kubeconfig::key(&chosen.config));
        Ok(Self::of(
            Some(origin),
            Login::new(chosen, Occasion::Connecting).await?,
        ))
    }

    pub fn in_process(client: Client) -> Self {
        Self::of(
            None,
            Login {
                client,
                expires: None,
                token_file: None,
            },
        )
    }

    fn of(origin: Option<(Options, String)>, login: Login) -> Self {
        Self(Arc::new(Mutex::new(State {
            origin,
            login,
            last_renewal: None,
        })))
    }

    /// It can also open a WebSocket, as a port-forward needs.
    pub async fn client(&self) -> Result<Client, Error> {
        self.current(false).await
    }

    /// For when the server has rejected the credentials.
    pub async fn renew(&self) -> Result<(), Error> {
        self.current(true).await.map(drop)
    }

    async fn current(&self, was_rejected: bool) -> Result<Client, Error> {
        let current = async {
            let mut state = self.0.clone().lock_owned().await;
            if !was_rejected && !state.login.is_due() {
                return Some(Ok(state.login.client.clone()));
            }
            // In a task of its own, so that no request's deadline ends a login that the operator is in the middle of.
            let renewal = async move { state.renew().await.map(|()| state.login.client.clone()) };
            tokio::spawn(renewal).await.ok()
        };
        let in_time = tokio::time::timeout(RENEWAL_WAIT, current).await;
        in_time.ok().flatten().unwrap_or(Err(Error::LoginPending))
    }
}

impl State {
    /// Reads the kubeconfig again, since logging in from another terminal often rewrites it.
    async fn renew(&mut self) -> Result<(), Error> {
        let Some((options, key)) = &self.origin else {
            return Ok(());
        };
        if let Some((until, outcome)) = &self.last_renewal
            && Instant::now() < *until
        {
            return outcome.clone();
        }
        let began = Instant::now();
        let login = async {
            let chosen = kubeconfig::choose(options)?;
            if kubeconfig::key(&chosen.config) != *key {
                return Err(chosen.unusable(format!(
                    "the context {} now names another cluster",
                    chosen.context
                )));
            }
            Login::new(&chosen, Occasion::Renewing).await
        };
        let outcome = login.await.map(|login| self.login = login);
        // A slow plugin may open a browser each time, so the slower it was, the longer it rests.
        let rest = LONGEST_REST.min(RENEWAL_INTERVAL + 2 * began.elapsed());
        self.last_renewal = Some((Instant::now() + rest, outcome.clone()));
        outcome
    }
}

impl Login {
    async fn new(chosen: &Chosen, occasion: Occasion) -> Result<Self, Error> {
        let mut config = chosen.config.clone();
        let path = config.auth_info.token_file.clone();
        let expires;
        (config.auth_info, expires) = resolve(chosen, occasion).await?;
        let client = transport::client(&config, chosen.proxy.as_deref());
        let token_file = path
            .zip(config.auth_info.token)
            .map(|(path, token)| TokenFile {
                path,
                token,
                read_at: Instant::now(),
            });
        Ok(Self {
            client: client.map_err(|cause| chosen.unusable(cause))?,
            expires,
            token_file,
        })
    }

    fn is_due(&mut self) -> bool {
        is_expiring(self.expires) || self.token_file.as_mut().is_some_and(TokenFile::has_rotated)
    }
}

impl TokenFile {
    fn has_rotated(&mut self) -> bool {
        if self.read_at.elapsed() < TOKEN_FILE_INTERVAL {
            return false;
        }
        self.read_at = Instant::now();
        token_in(&self.path).is_ok_and(|token| token != self.token.expose_secret())
    }
}
