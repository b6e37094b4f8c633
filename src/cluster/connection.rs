//! The one place where requests leave: their pace, their deadlines, and retries of reads.

use std::time::Duration;

use bytes::Bytes;
use http::header::ACCEPT;
use http::{Request, Response};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use serde_json::Value;
use tokio::time::Instant;

use super::error::{Error, quote};
use super::kubeconfig::{Chosen, Options};
use super::login::Session;
use super::pace::Pace;
use super::path;

pub(super) const JSON: &str = "application/json";
pub(super) const READ_DEADLINE: Duration = Duration::from_secs(15);
const MAX_BODY_BYTES: usize = 64 << 20;
const READ_RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(600)];
/// How much of a read's deadline may go on pauses that the server asks for.
const PAUSE_PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Connection {
    pub server: String,
    pub session: Session,
    pub pace: Pace,
}

impl Connection {
    pub async fn open(options: &Options, chosen: &Chosen) -> Result<Self, Error> {
        Ok(Self {
            server: quote(chosen.config.cluster_url.to_string().trim_end_matches('/')),
            session: Session::open(options, chosen).await?,
            pace: Pace::capped(),
        })
    }

    pub fn in_process(client: Client) -> Self {
        Self {
            server: "the recording".into(),
            session: Session::in_process(client),
            pace: Pace::uncapped(),
        }
    }

    /// Sends a request exactly once. A status other than success is an error.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>, Error> {
        self.send_within(request, Duration::MAX).await
    }

    /// The deadline is the server's alone: it covers no wait for a login or for our own pace.
    async fn send_within(
        &self,
        request: Request<Body>,
        deadline: Duration,
    ) -> Result<Response<Body>, Error> {
        let path = request.uri().path().to_owned();
        path::refuse_secrets(&path)?;
        let client = self.session.client().await?;
        self.pace.turn().await;
        within(deadline, async {
            let sent = client.send(request).await;
            let response = sent.map_err(|error| Error::from_transport(&self.server, &error))?;
            if response.status().is_success() {
                return Ok(response);
            }
            let (head, body) = response.into_parts();
            let body = collect(body).await.unwrap_or_default();
            let error = Error::from_answer(head.status.as_u16(), &body);
            self.pace.note_refusal(&path, &head.headers, &error);
            Err(error)
        })
        .await
    }

    /// Begins a GET, asking again where that is likely to help. The caller sets the deadline.
    pub async fn begin_get(&self, path: &str, accept: &str) -> Result<Response<Body>, Error> {
        self.begin_get_within(path, accept, Duration::MAX).await
    }

    /// With a deadline for each attempt.
    pub async fn begin_get_within(
        &self,
        path: &str,
        accept: &str,
        deadline: Duration,
    ) -> Result<Response<Body>, Error> {
        let mut pauses = READ_RETRY_PAUSES.into_iter();
        let mut renewed = false;
        let patient_until = Instant::now() + PAUSE_PATIENCE;
        loop {
            self.pace.resume(path, patient_until).await?;
            let request = Request::get(path)
                .header(ACCEPT, accept)
                .body(Body::empty());
            let request = request.map_err(|_| path::invalid(path))?;
            let error = match self.send_within(request, deadline).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            if error == Error::Unauthorized && !renewed {
                renewed = true;
                self.session.renew().await?;
                continue;
            }
            let is_temporary =
                matches!(error, Error::Interrupted(_)) || error.status() == Some(429);
            match pauses.next() {
                Some(_) if self.pace.is_paused(path) => {}
                Some(pause) if is_temporary => tokio::time::sleep(pause).await,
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
