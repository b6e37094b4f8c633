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

pub(super) struct Pool {
    http1: HttpClient,
    http2_connector: Connector,
    /// One connection each. Every open stream holds a reference to its own.
    http2: Mutex<Vec<Arc<HttpClient>>>,
    has_http2: Arc<AtomicBool>,
}

impl Pool {
    /// `either` offers both versions in its handshake. Without it, only HTTP/1.1 is spoken.
    pub fn new(http1: Connector, either: Option<Connector>) -> Self {
        let has_http2 = Arc::new(AtomicBool::new(either.is_some()));
        let (either, flag) = (
            in_time(either.unwrap_or_else(|| http1.clone())),
            has_http2.clone(),
        );
        let http2_connector = tower::service_fn(move |url| {
            let (either, has_http2) = (either.clone(), flag.clone());
            async move {
                if has_http2.load(Ordering::Relaxed) {
                    let stream = either.oneshot(url).await?;
                    if stream.connected().is_negotiated_h2() {
                        return Ok(stream);
                    }
                    has_http2.store(false, Ordering::Relaxed);
                }
                Err(BoxError::from("the server has no HTTP/2"))
            }
        });
        Self {
            http1: Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .build(in_time(http1)),
            http2_connector: Connector::new(http2_connector),
            http2: Mutex::default(),
            has_http2,
        }
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Box<DynBody>>, BoxError> {
        let (head, body) = request.into_parts();
        // A WebSocket, such as a port-forward, takes a connection of its own.
        if self.has_http2.load(Ordering::Relaxed)
            && !head.headers.contains_key(UPGRADE)
            && let Some(copy) = body.try_clone()
        {
            let client = self.with_room();
            match client
                .request(Request::from_parts(head.clone(), copy))
                .await
            {
                // Nothing was sent, so even a write may go the other way.
                Err(error) if error.is_connect() && !self.has_http2.load(Ordering::Relaxed) => {}
                answer => return Ok(answer?.map(|body| holding(body, client))),
            }
        }
        let answer = self.http1.request(Request::from_parts(head, body)).await?;
        Ok(answer.map(|body| holding(body, ())))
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
