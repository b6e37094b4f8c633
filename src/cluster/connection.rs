//! The one place where requests leave: deadlines, retries of reads, and renewal of the login.

use std::time::Duration;

use bytes::Bytes;
use http::header::ACCEPT;
use http::{Request, Response};
use http_body_util::BodyExt;
use jiff::{SignedDuration, Timestamp};
use kube::Client;
use kube::client::Body;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::error::{Error, quote};
use super::kubeconfig::{self, Chosen, Options};
use super::pace::Pace;
use super::{login, path};

pub(super) const JSON: &str = "application/json";
pub(super) const READ_DEADLINE: Duration = Duration::from_secs(15);
const MAX_BODY_BYTES: usize = 64 << 20;
const READ_RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(600)];
/// How much of a read's deadline may go on pauses that the server asks for.
const PAUSE_PATIENCE: Duration = Duration::from_secs(10);
const FIRST_LOGIN_PATIENCE: Duration = Duration::from_secs(4);
const RENEWAL_PATIENCE: Duration = Duration::from_secs(10);
/// Many requests fail together when a login expires, and they share one run of the plugin.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(2);
const EXPIRY_MARGIN: SignedDuration = SignedDuration::from_secs(10);

pub(super) struct Connection {
    pub server: String,
    /// How to log in again, and the identity that the cluster must still have. A recording has neither.
    origin: Option<(Options, String)>,
    login: Mutex<Login>,
    pub pace: Pace,
}

struct Login {
    client: Client,
    expires: Option<Timestamp>,
    /// The last renewal's outcome, and until when it stands.
    last_renewal: Option<(Instant, Result<(), Error>)>,
}

impl Connection {
    pub async fn open(options: &Options, chosen: &Chosen) -> Result<Self, Error> {
        let pinned = Options {
            context: Some(chosen.context.clone()),
            ..options.clone()
        };
        Ok(Self {
            server: quote(chosen.config.cluster_url.to_string().trim_end_matches('/')),
            origin: Some((pinned, kubeconfig::identity(&chosen.config))),
            login: Mutex::new(log_in(chosen, FIRST_LOGIN_PATIENCE).await?),
            pace: Pace::capped(),
        })
    }

    pub fn in_process(client: Client) -> Self {
        Self {
            server: "the recording".into(),
            origin: None,
            pace: Pace::uncapped(),
            login: Mutex::new(Login {
                client,
                expires: None,
                last_renewal: None,
            }),
        }
    }

    /// Sends a request exactly once. A status other than success is an error.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>, Error> {
        path::refuse_secrets(request.uri().path())?;
        let path = request.uri().path().to_owned();
        let client = self.client().await?;
        self.pace.turn().await;
        let sent = client.send(request).await;
        let response = sent.map_err(|error| Error::from_transport(&self.server, &error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let error = Error::from_answer(status.as_u16(), &collect(body).await.unwrap_or_default());
        self.pace.note_refusal(&path, &head.headers, &error);
        Err(error)
    }

    /// Begins a GET, asking again where that is likely to help. The caller sets the deadline.
    pub async fn begin_get(&self, path: &str, accept: &str) -> Result<Response<Body>, Error> {
        let mut pauses = READ_RETRY_PAUSES.into_iter();
        let mut renewed = false;
        let patient_until = Instant::now() + PAUSE_PATIENCE;
        loop {
            self.pace.resume(path, patient_until).await?;
            let request = Request::get(path)
                .header(ACCEPT, accept)
                .body(Body::empty());
            let error = match self.send(request.map_err(|_| path::invalid(path))?).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            if error == Error::Unauthorized && !renewed {
                renewed = true;
                self.renew(&mut *self.login.lock().await).await?;
                continue;
            }
            let passing = matches!(error, Error::Interrupted(_)) || error.status() == Some(429);
            match pauses.next() {
                Some(_) if self.pace.is_paused(path) => {}
                Some(pause) if passing => tokio::time::sleep(pause).await,
                _ => return Err(error),
            }
        }
    }

    pub async fn get_bytes(&self, path: &str, accept: &str) -> Result<Vec<u8>, Error> {
        within(READ_DEADLINE, async {
            collect(self.begin_get(path, accept).await?.into_body()).await
        })
        .await
    }

    pub async fn get_json(&self, path: &str) -> Result<Value, Error> {
        parse(&self.get_bytes(path, JSON).await?)
    }

    async fn client(&self) -> Result<Client, Error> {
        let mut login = self.login.lock().await;
        if login
            .expires
            .is_some_and(|at| at.duration_since(Timestamp::now()) < EXPIRY_MARGIN)
        {
            self.renew(&mut login).await?;
        }
        Ok(login.client.clone())
    }

    /// Reads the kubeconfig again, since logging in from another terminal often rewrites it.
    async fn renew(&self, login: &mut Login) -> Result<(), Error> {
        let Some((options, identity)) = &self.origin else {
            return Ok(());
        };
        if let Some((until, outcome)) = &login.last_renewal
            && Instant::now() < *until
        {
            return outcome.clone();
        }
        let began = Instant::now();
        let outcome = async {
            let chosen = kubeconfig::choose(options).await?;
            if kubeconfig::identity(&chosen.config) != *identity {
                let cause = format!(
                    "the context {} now names another cluster",
                    quote(&chosen.context)
                );
                return Err(Error::BadKubeconfig {
                    path: chosen.files,
                    cause,
                });
            }
            *login = log_in(&chosen, RENEWAL_PATIENCE).await?;
            Ok(())
        }
        .await;
        // A plugin that hangs may open a browser each time, so the slower it was, the longer it rests.
        let rest = RENEWAL_INTERVAL + 2 * began.elapsed();
        login.last_renewal = Some((Instant::now() + rest, outcome.clone()));
        outcome
    }
}

async fn log_in(chosen: &Chosen, patience: Duration) -> Result<Login, Error> {
    let mut config = chosen.config.clone();
    let expires = login::resolve(&mut config.auth_info, patience).await?;
    let client = Client::try_from(config).map_err(|error| Error::BadKubeconfig {
        path: chosen.files.clone(),
        cause: quote(&error.to_string()),
    })?;
    Ok(Login {
        client,
        expires,
        last_renewal: None,
    })
}

pub(super) async fn within<T>(
    deadline: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::time::timeout(deadline, work)
        .await
        .unwrap_or(Err(Error::TimedOut(deadline)))
}

/// The next piece of a body, or `None` at its end.
pub(super) async fn next_chunk(body: &mut Body) -> Result<Option<Bytes>, Error> {
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Error::from_transport("", &error))?;
        if let Ok(chunk) = frame.into_data() {
            return Ok(Some(chunk));
        }
    }
    Ok(None)
}

pub(super) async fn collect(mut body: Body) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    while let Some(chunk) = next_chunk(&mut body).await? {
        if bytes.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(Error::TooLarge(format!("{} MiB", MAX_BODY_BYTES >> 20)));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub(super) fn parse(bytes: &[u8]) -> Result<Value, Error> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(bytes).map_err(|error| Error::Malformed(error.to_string()))
}
