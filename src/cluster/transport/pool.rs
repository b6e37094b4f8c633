//! Carries requests over one HTTP/2 connection, and over HTTP/1.1 where it must.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::header::UPGRADE;
use http::{Request, Response, Uri};
use http_body_util::BodyExt;
use hyper_rustls::MaybeHttpsStream;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::Connection;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::client::{Body, DynBody};
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// The API server allows 100. Past that a request would wait for a watch to end.
const STREAMS_A_CONNECTION: usize = 96;
const PING_AFTER_SILENCE: Duration = Duration::from_secs(10);
const PING_TIMEOUT: Duration = Duration::from_secs(8);
const STREAM_WINDOW: u32 = 2 << 20;
/// Room for many streams that nobody is reading, so that they do not stall the rest.
const CONNECTION_WINDOW: u32 = 64 << 20;

/// Up to two layers of TLS: a proxy's, and the server's.
type Stream = MaybeHttpsStream<MaybeHttpsStream<TokioIo<TcpStream>>>;
pub(super) type Connector = BoxCloneSyncService<Uri, Stream, BoxError>;
type HttpClient = Client<Connector, Body>;

/// The request was never sent.
#[derive(Debug, Clone, thiserror::Error)]
#[error("no connection")]
pub(in crate::cluster) struct NotConnected(#[source] Arc<dyn std::error::Error + Send + Sync>);

pub(super) struct Pool {
    http1: HttpClient,
    http2_connector: Connector,
    /// One connection each. Every open stream holds a reference to its own.
    http2: Mutex<Vec<Arc<HttpClient>>>,
    attempts: Arc<Attempts>,
}

/// How connecting over HTTP/2 has gone. hyper tells only the request that made the attempt, not those that waited for it.
struct Attempts {
    has_http2: AtomicBool,
    failures: watch::Sender<Option<NotConnected>>,
}

impl Attempts {
    fn has_http2(&self) -> bool {
        self.has_http2.load(Ordering::Relaxed)
    }

    async fn connect(self: Arc<Self>, connector: Connector, url: Uri) -> Result<Stream, BoxError> {
        match connector.oneshot(url).await {
            Ok(stream) if stream.connected().is_negotiated_h2() => return Ok(stream),
            Ok(_) => self.has_http2.store(false, Ordering::Relaxed),
            Err(error) => drop(self.failures.send_replace(Some(NotConnected(error.into())))),
        }
        Err("no HTTP/2 connection".into())
    }
}

impl Pool {
    /// `either` offers both versions in its handshake. Without it, only HTTP/1.1 is spoken.
    pub fn new(http1: Connector, either: Option<Connector>) -> Self {
        let attempts = Arc::new(Attempts {
            has_http2: AtomicBool::new(either.is_some()),
            failures: watch::Sender::new(None),
        });
        let (either, shared) = (
            in_time(either.unwrap_or_else(|| http1.clone())),
            attempts.clone(),
        );
        let http2_connector =
            tower::service_fn(move |url| shared.clone().connect(either.clone(), url));
        Self {
            http1: Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .build(in_time(http1)),
            http2_connector: Connector::new(http2_connector),
            http2: Mutex::default(),
            attempts,
        }
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Box<DynBody>>, BoxError> {
        let (head, body) = request.into_parts();
        let failures = self.attempts.failures.subscribe();
        // A WebSocket, such as a port-forward, takes a connection of its own.
        while self.attempts.has_http2()
            && !head.headers.contains_key(UPGRADE)
            && let Some(copy) = body.try_clone()
        {
            let client = self.with_room();
            match client
                .request(Request::from_parts(head.clone(), copy))
                .await
            {
                Err(error) if error.is_connect() => {}
                answer => return Ok(answer?.map(|body| holding(body, client))),
            }
            // Without a failure, the server has no HTTP/2 or the request that was connecting was dropped.
            // Nothing was sent, so even a write may go on.
            if failures.has_changed()?
                && let Some(failure) = failures.borrow().clone()
            {
                return Err(failure.into());
            }
        }
        match self.http1.request(Request::from_parts(head, body)).await {
            Err(error) if error.is_connect() => Err(NotConnected(Arc::new(error)).into()),
            answer => Ok(answer?.map(|body| holding(body, ()))),
        }
    }

    fn with_room(&self) -> Arc<HttpClient> {
        let mut clients = self.http2.lock();
        let has_room =
            |client: &&Arc<HttpClient>| Arc::strong_count(client) <= STREAMS_A_CONNECTION;
        if let Some(client) = clients.iter().find(has_room) {
            return client.clone();
        }
        // Unless it knows the version beforehand, hyper connects once for each request that is waiting.
        let client = Client::builder(TokioExecutor::new())
            .http2_only(true)
            .timer(TokioTimer::new())
            .pool_idle_timeout(None)
            .http2_keep_alive_interval(PING_AFTER_SILENCE)
            .http2_keep_alive_timeout(PING_TIMEOUT)
            .http2_keep_alive_while_idle(true)
            .http2_initial_stream_window_size(STREAM_WINDOW)
            .http2_initial_connection_window_size(CONNECTION_WINDOW)
            .build(self.http2_connector.clone());
        let client = Arc::new(client);
        clients.push(client.clone());
        client
    }
}

fn in_time(connector: Connector) -> Connector {
    Connector::new(connector.map_future(|connecting| async {
        tokio::time::timeout(CONNECT_TIMEOUT, connecting).await?
    }))
}

/// The body, with something that must live as long as it does.
fn holding(body: hyper::body::Incoming, held: impl Send + 'static) -> Box<DynBody> {
    Box::new(body.map_err(move |error| {
        let _held = &held;
        BoxError::from(error)
    }))
}
