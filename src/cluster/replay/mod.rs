//! An API server in this process that answers from a recording, so that all other code runs unchanged.

mod logs;
mod objects;
mod outcomes;
mod repeats;
mod selectors;
mod writes;

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use http::{Method, Request, Response};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use self::objects::{Key, Objects};
use self::repeats::Repeat;
use super::clock::Clock;
use super::recording::{Log, Outcome, Recording, Unread};
use super::{Resource, Scope, connection};

/// A status code and a message, sent as a Kubernetes `Status`.
type Refusal = (u16, String);
type Answer = Result<Body, Refusal>;
type Query = HashMap<String, String>;

pub(super) struct Server {
    clock: Clock,
    recorded_at: Timestamp,
    scope: Scope,
    paths: BTreeMap<String, Value>,
    outcomes: Vec<Outcome>,
    pub state: Mutex<State>,
}

pub(super) struct State {
    pub objects: Objects,
    pub logs: Vec<Log>,
    repeats: Vec<Repeat>,
    pub unread: Vec<Unread>,
    /// The outcome that each namespace last went to, by its index.
    reached: HashMap<String, usize>,
    #[cfg(test)]
    pub requests: Vec<String>,
}

/// The parts of a path that names objects.
struct Route {
    resource: Resource,
    namespace: String,
    name: String,
    subresource: String,
}

impl Route {
    fn key(&self) -> Key {
        (
            self.resource.plural_with_group(),
            self.namespace.clone(),
            self.name.clone(),
        )
    }
}

impl Server {
    pub fn new(recording: Recording, clock: Clock) -> Arc<Self> {
        let ongoing = recording
            .logs
            .iter()
            .filter(|_| !recording.outcomes.is_empty());
        let repeats = ongoing
            .filter_map(|log| Repeat::of(log, recording.recorded_at))
            .collect();
        Arc::new(Self {
            clock,
            recorded_at: recording.recorded_at,
            scope: Scope::of(&recording.namespaces),
            paths: recording.paths,
            outcomes: recording.outcomes,
            state: Mutex::new(State {
                objects: Objects::new(recording.objects),
                logs: recording.logs,
                repeats,
                unread: recording.unread,
                reached: HashMap::new(),
                #[cfg(test)]
                requests: Vec::new(),
            }),
        })
    }

    pub fn client(self: Arc<Self>) -> kube::Client {
        let service = tower::service_fn(move |request: Request<kube::client::Body>| {
            let server = self.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = connection::collect(body)
                    .await
                    .and_then(|bytes| connection::parse(&bytes));
                let answer = server.answer(&head.method, &head.uri, &body.unwrap_or_default());
                Ok::<_, Infallible>(answer.map_or_else(refusal, Response::new))
            }
        });
        kube::Client::new(service, "default")
    }

    fn answer(self: &Arc<Self>, method: &Method, uri: &http::Uri, body: &Value) -> Answer {
        #[cfg(test)]
        self.state.lock().requests.push(format!("{method} {uri}"));
        let query: Query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect();
        match uri.path() {
            "/apis" => return Ok(json_body(&self.state.lock().objects.discovery())),
            path if path.ends_with("/selfsubjectaccessreviews") => {
                return Ok(json_body(&json!({"status": {"allowed": true}})));
            }
            path if let Some(recorded) = self.paths.get(path) => return Ok(json_body(recorded)),
            _ => {}
        }
        let route = self.route(uri.path()).ok_or_else(not_recorded)?;
        self.check_recorded(&route)?;
        if method != Method::GET {
            return self
                .write(method, &route, &query, body)
                .map(|written| json_body(&written));
        }
        let state = self.state.lock();
        match (route.name.as_str(), route.subresource.as_str()) {
            ("", _) if query.contains_key("watch") => {
                Ok(self.watch(route, &query, state.objects.subscribe()))
            }
            ("", _) => state.objects.list(&route, &query).map(Body::from),
            (_, "") => state.objects.get(&route).map(|object| json_body(&object)),
            (_, "log") => {
                let now = self.clock.now();
                let own = state.logs.iter().filter(|log| log.pod == route.name);
                let logs: Vec<_> = own
                    .map(|log| {
                        state
                            .repeats
                            .iter()
                            .find_map(|it| it.continued(log, now))
                            .unwrap_or_else(|| log.clone())
                    })
                    .collect();
                logs::read(&logs, &state.objects.get(&route)?, &query, now).map(Body::from)
            }
            _ => Err(not_recorded()),
        }
    }

    fn route(&self, path: &str) -> Option<Route> {
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        let (group, rest) = match segments.as_slice() {
            ["api", _, rest @ ..] => ("", rest),
            ["apis", group, _, rest @ ..] => (*group, rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            _ => ("", rest),
        };
        let part = |index: usize| rest.get(index).copied().unwrap_or_default().to_owned();
        Some(Route {
            resource: self.state.lock().objects.resource(group, rest.first()?)?,
            namespace: namespace.to_owned(),
            name: part(1),
            subresource: part(2),
        })
    }

    /// What was not recorded is refused, since an empty answer would be a claim about the cluster.
    fn check_recorded(&self, route: &Route) -> Result<(), Refusal> {
        let across_all = route.resource.namespaced && route.namespace.is_empty();
        if !self.scope.contains(&route.namespace) || (across_all && self.scope != Scope::All) {
            return Err((403, format!("this recording holds only {}", self.scope)));
        }
        let state = self.state.lock();
        let unread = state.unread.iter().find(|unread| {
            unread.kind == route.resource.kind
                && (unread.namespace.is_empty() || unread.namespace == route.namespace)
        });
        unread.map_or(Ok(()), |unread| Err((403, unread.reason.clone())))
    }

    fn watch(self: &Arc<Self>, route: Route, query: &Query, changes: watch::Receiver<()>) -> Body {
        let seen: u64 = query
            .get("resourceVersion")
            .and_then(|version| version.parse().ok())
            .unwrap_or(0);
        let start = (self.clone(), route, seen, changes);
        Body::from_stream(futures::stream::unfold(
            start,
            |(server, route, seen, mut changes)| async move {
                loop {
                    let (events, seen) = server.state.lock().objects.events_after(seen, &route);
                    if !events.is_empty() {
                        return Some((Ok::<_, Infallible>(events), (server, route, seen, changes)));
                    }
                    changes.changed().await.ok()?;
                }
            },
        ))
    }
}

fn not_recorded() -> Refusal {
    (404, "this is not part of the recording".into())
}

fn json_body(value: &Value) -> Body {
    Body::from(value.to_string())
}

fn refusal((code, message): Refusal) -> Response<Body> {
    let mut response = Response::new(json_body(
        &json!({"kind": "Status", "code": code, "message": message}),
    ));
    *response.status_mut() =
        http::StatusCode::from_u16(code).unwrap_or(http::StatusCode::BAD_REQUEST);
    response
}
