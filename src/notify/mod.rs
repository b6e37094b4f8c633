//! Tells people of incidents, once: Slack, PagerDuty, a webhook or a command.
//!
//! [`pages`] decides what to tell, and [`outbox`] keeps it in the store until a sink has taken it. Both change in one
//! transaction, so neither a restart nor a second copy tells anything twice.

mod command;
mod message;
mod outbox;
mod pagerduty;
mod pages;
mod sink;
mod slack;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;

use self::message::Message;
use self::outbox::Outbox;
use self::sink::Sink;
use crate::config::Notify;
use crate::config::credentials::Variables;
use crate::incident::Incident;
use crate::store::{self, Store};
use crate::text;

const TICK: Duration = Duration::from_millis(500);

pub struct Notifier {
    store: Store,
    /// The same on every machine, so that all give a page the same key.
    cluster_id: String,
    sinks: Vec<Route>,
}

struct Route {
    settings: Notify,
    /// Names its record in the store, whatever its place in the config.
    key: String,
    sink: Result<Sink, String>,
    problem: Mutex<Option<String>>,
}

fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

impl Notifier {
    pub fn new(settings: &[Notify], store: Store, cluster_id: &str) -> Self {
        Self::with_variables(settings, store, cluster_id, &environment)
    }

    fn with_variables(
        all: &[Notify],
        store: Store,
        cluster_id: &str,
        variables: Variables,
    ) -> Self {
        let route = |settings: &Notify| Route {
            key: sink::key(settings),
            sink: Sink::new(&settings.sink, variables),
            settings: settings.clone(),
            problem: Mutex::default(),
        };
        Self {
            store,
            cluster_id: cluster_id.to_owned(),
            sinks: all.iter().map(route).collect(),
        }
    }

    /// One for each sink that fails.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |route: &Route| {
            let unusable = route.sink.as_ref().err().cloned();
            let problem = unusable.or_else(|| route.problem.lock().clone())?;
            Some(format!(
                "Notifying {} fails: {problem}",
                route.settings.name
            ))
        };
        self.sinks.iter().filter_map(warning).collect()
    }

    /// Runs until dropped. `incidents` gives the cluster's time and its incidents, open and lately over.
    pub async fn run(&self, incidents: impl Fn() -> (Timestamp, Vec<Arc<Incident>>) + Sync) {
        let incidents = &incidents;
        let each = self.sinks.iter().map(|route| async move {
            loop {
                let (now, all) = incidents();
                self.turn(route, all, now).await;
                tokio::time::sleep(TICK).await;
            }
        });
        join_all(each.collect::<Vec<_>>()).await;
    }

    /// Notes what there is to tell one sink, and sends the oldest message if it is due.
    async fn turn(&self, route: &Route, incidents: Vec<Arc<Incident>>, now: Timestamp) {
        // A copy that lacks the secret leaves the telling to one that has it.
        let Ok(sink) = &route.sink else { return };
        let problem = self.tell(route, sink, incidents, now).await;
        *route.problem.lock() = problem.unwrap_or_else(|error| Some(error.to_string()));
    }

    async fn tell(
        &self,
        route: &Route,
        sink: &Sink,
        mut incidents: Vec<Arc<Incident>>,
        now: Timestamp,
    ) -> Result<Option<String>, store::Error> {
        let (store, key) = (&self.store, route.key.as_str());
        // An incident that this copy does not hold may be open in another scope.
        for id in store.change_outbox(key, |outbox: &mut Outbox| {
            outbox.pages.absent_from(&incidents)
        })? {
            match store.incident(id) {
                Ok(incident) => incidents.push(Arc::new(incident)),
                Err(store::Error::NoIncident(_) | store::Error::Damaged { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let (claimed, problem) = store.change_outbox(key, |outbox: &mut Outbox| {
            let news = outbox
                .pages
                .update(&incidents, &route.settings, &self.cluster_id, now);
            outbox.add(news, now);
            (outbox.claim(now), outbox.problem())
        })?;
        let Some(message) = claimed else {
            return Ok(problem);
        };
        let began = std::time::Instant::now();
        let outcome = sink.send(&message).await;
        let ended = now + began.elapsed();
        store.change_outbox(key, |outbox: &mut Outbox| {
            outbox.settle(&message, &outcome, sink.pace(), ended);
            outbox.problem()
        })
    }
}

/// Sends each sink a test that pages nobody. It gives the sink's name, and why it failed if it did.
pub async fn check(all: &[Notify]) -> Vec<(String, Result<(), String>)> {
    let test = async |settings: &Notify| {
        let sent = async {
            let sink = Sink::new(&settings.sink, &environment)?;
            let outcome = sink.send(&Message::test(Timestamp::now())).await;
            outcome.map_err(|failure| failure.why)
        };
        (text::clean(&settings.name), sent.await)
    };
    join_all(all.iter().map(test).collect::<Vec<_>>()).await
}
