//! One source: the way to it, and how it last answered.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::Value;

use super::error::{Error, quote};
use super::http::Http;
use super::{Health, Source};
use crate::config::Endpoint;

/// After a timeout, queries fail at once for this long, so that an investigation waits only once.
const REST_AFTER_TIMEOUT: Duration = Duration::from_secs(10);

/// A `Retry-After` up to this long is waited out once. During a longer one, requests fail at once.
const SHORT_WAIT: Duration = Duration::from_secs(2);

/// Gets a path from the API server. A failure is its HTTP status, if any, and its message.
pub type Proxy =
    Arc<dyn Fn(String) -> BoxFuture<'static, Result<Value, (Option<u16>, String)>> + Send + Sync>;

enum Route {
    Direct(Box<Http>),
    Proxied { proxy: Proxy, base: String },
}

pub(super) struct Backend {
    pub(super) source: Source,
    route: Route,
    timeout: Duration,
    last_failure: Mutex<Option<(Instant, Error)>>,
}

impl Backend {
    pub(super) fn new(
        source: Source,
        endpoint: &Endpoint,
        timeout: Duration,
        proxy: &Proxy,
    ) -> Self {
        let route = match endpoint {
            Endpoint::Url(url, access) => {
                Route::Direct(Box::new(Http::new(source, url, access, timeout)))
            }
            Endpoint::Proxy(base) => Route::Proxied {
                proxy: proxy.clone(),
                base: base.clone(),
            },
        };
        let backend = Self {
            source,
            route,
            timeout,
            last_failure: Mutex::default(),
        };
        if let Route::Direct(http) = &backend.route {
            backend.record(http.unusable());
        }
        backend
    }

    pub(super) fn health(&self) -> Health {
        let problem = self
            .last_failure
            .lock()
            .as_ref()
            .map(|(_, error)| error.to_string());
        Health {
            source: self.source,
            problem,
        }
    }

    /// A request that is spared while the source is known to be slow.
    pub(super) async fn query(
        &self,
        path: &str,
        parameters: &[(&str, String)],
    ) -> Result<Value, Error> {
        let failure = self.last_failure.lock().clone();
        match failure {
            Some((at, error @ Error::TimedOut(..))) if at.elapsed() < REST_AFTER_TIMEOUT => {
                Err(error)
            }
            _ => self.request(path, parameters).await,
        }
    }

    pub(super) async fn request(
        &self,
        path: &str,
        parameters: &[(&str, String)],
    ) -> Result<Value, Error> {
        if let Some((at, Error::Busy(_, wait))) = *self.last_failure.lock()
            && let Some(left) = wait.checked_sub(at.elapsed())
        {
            return Err(Error::Busy(self.source, left));
        }
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .finish();
        let path = if query.is_empty() {
            path.to_owned()
        } else {
            format!("{path}?{query}")
        };
        let answer = match &self.route {
            Route::Direct(http) => match http.send(Method::GET, &path, None).await {
                Err(Error::Busy(_, wait)) if wait <= SHORT_WAIT => {
                    tokio::time::sleep(wait).await;
                    http.send(Method::GET, &path, None).await
                }
                answer => answer,
            },
            Route::Proxied { proxy, base } => {
                match tokio::time::timeout(self.timeout, proxy(format!("{base}{path}"))).await {
                    Ok(Ok(answer)) => Ok(answer),
                    Ok(Err((Some(status), said))) => {
                        Err(Error::Refused(self.source, status, quote(&said)))
                    }
                    Ok(Err((None, said))) => Err(Error::Unreachable(self.source, quote(&said))),
                    Err(_) => Err(Error::TimedOut(self.source, self.timeout)),
                }
            }
        };
        self.record(answer.as_ref().err().filter(|error| error.degrades()));
        answer
    }

    pub(super) fn record(&self, failure: Option<&Error>) {
        *self.last_failure.lock() = failure.map(|error| (Instant::now(), error.clone()));
    }
}
