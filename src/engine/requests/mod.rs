//! What a client can ask. Each request finds its cluster, and is passed to the code that has the rules.
//!
//! Ids are unique across clusters. An object is named with the context that it is in, where `None` means the first.

mod acting;

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use super::fleet::{self, Fleet};
use super::outbox::Outbox;
use super::runtime::ClusterRuntime;
use super::session::Session;
use super::{Archive, Error, Events, Listener, Scan, Setup, Triage};
use super::{decisions, opinion, overwritten, proposals, requested, scan, webhook};
use crate::cluster::{Captured, Cluster};
use crate::history::History;
use crate::incident::{
    Action, ActionId, Change, ChangeId, Changes, Feedback, FollowUp, Incident, IncidentId, Intent,
    ObjectChange, Origin, Quarantine, Review, Target, TeamEntry, TeamLimits,
};
use crate::remedy::Decided;
use crate::store::Store;
use crate::team;
use crate::telemetry::Webhook;
use crate::text::Clean;
use crate::tools::{Outcome, ToolSpec, browse};

const EVENTS_IN_FLIGHT: usize = 256;
const MAX_EARLIER: u32 = 6;

/// Clones share their clusters. Dropping the last one ends every task but a write that has begun.
#[derive(Clone)]
pub struct Engine {
    pub(super) fleet: Arc<Fleet>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Document {
    Describe(Target),
    Yaml(Target),
    Events(Target),
    /// Exactly what the model is told for this incident.
    Prompts(IncidentId),
}

impl Engine {
    /// Watches the clusters, keeps their incidents current, and takes alerts from `webhook`.
    pub fn start(setup: Setup, webhook: Option<Webhook>) -> (Self, Events) {
        let (sender, events) = mpsc::channel(EVENTS_IN_FLIGHT);
        let outbox = Arc::new(Outbox::default());
        let pushed = outbox.clone();
        tokio::spawn(async move { outbox.deliver(sender).await });
        let fleet = Fleet::new(setup, Arc::new(move |event| pushed.push(event)), true);
        webhook.map(|webhook| tokio::spawn(webhook::serve(webhook, fleet.members())));
        (
            Self {
                fleet: fleet.into(),
            },
            events,
        )
    }

    /// Connects, and then does only what it is asked.
    pub fn on_demand(setup: Setup, listener: Listener) -> Self {
        Self {
            fleet: Fleet::new(setup, listener, false).into(),
        }
    }

    /// The same, on a cluster and a store that are already open.
    pub fn on(setup: &Setup, cluster: Cluster, store: &Store) -> Result<Self, Error> {
        Ok(Self {
            fleet: Fleet::of(setup, cluster, store)?.into(),
        })
    }

    pub async fn cluster(&self, context: Option<&str>) -> Result<Cluster, Error> {
        Ok(self.fleet.named(context).await?.session.cluster.clone())
    }

    /// Records these namespaces of the first cluster, or with none its whole scope.
    pub async fn snapshot(&self, namespaces: &[String]) -> Result<Captured, Error> {
        let session = &self.fleet.named(None).await?.session;
        Ok(session
            .telemetry
            .snapshot(&session.cluster.with_namespaces(namespaces))
            .await?)
    }

    /// One context, or several for one queue.
    pub fn switch_contexts(&self, names: Vec<String>) -> Result<(), Error> {
        self.fleet.switch(|setup| {
            let known = fleet::known_contexts(setup);
            if let Some(name) = names.iter().find(|name| !known.contains(name)) {
                let choices = match known.as_slice() {
                    [] => "there are none here".to_owned(),
                    known => format!("choose from {}", known.join(", ")),
                };
                return Err(Error::Refused(format!(
                    "there is no context {name}; {choices}"
                )));
            }
            setup.contexts = names;
            setup.options.namespaces.clear();
            Ok(())
        })
    }

    /// Empty means every namespace.
    pub fn switch_namespaces(&self, names: Vec<String>) -> Result<(), Error> {
        self.fleet.switch(|setup| {
            setup.options.namespaces = names;
            Ok(())
        })
    }

    /// What is wrong with the store.
    pub async fn store_warnings(&self) -> Vec<String> {
        let any = self.fleet.holding(|_| true).await;
        any.map(|runtime| runtime.session.store.warnings())
            .unwrap_or_default()
    }

    /// Detects, diagnoses and plans once, in every cluster.
    pub async fn scan(&self) -> Result<Scan, Error> {
        self.scan_where(|_| true).await
    }

    /// The same for the objects that are `chosen`, with their causes and victims.
    pub async fn scan_where(&self, chosen: impl Fn(&Target) -> bool + Sync) -> Result<Scan, Error> {
        scan::all(self.fleet.members(), &chosen, true).await
    }

    /// The same, but a stored diagnosis stands while nothing that it rests on has changed.
    pub async fn catch_up_where(
        &self,
        chosen: impl Fn(&Target) -> bool + Sync,
    ) -> Result<Scan, Error> {
        scan::all(self.fleet.members(), &chosen, false).await
    }

    /// Investigates one object, healthy or not, and answers with the incident of its cause. `hint` goes to the model.
    pub async fn investigate(
        &self,
        context: Option<&str>,
        target: &Target,
        hint: Option<&str>,
    ) -> Result<Scan, Error> {
        let runtime = self.fleet.named(context).await?;
        scan::investigate(&runtime, &requested::locate(&runtime.session, target), hint).await
    }

    /// In a running engine, opens the object's incident and answers at once. The investigation follows in events.
    pub async fn open(&self, context: Option<&str>, target: &Target) -> Result<IncidentId, Error> {
        let session = &self.fleet.named(context).await?.session;
        Ok(requested::incident(
            session,
            &requested::signal(
                session,
                &session.cluster.reader(),
                &requested::locate(session, target),
            )
            .await?,
        ))
    }

    /// In a running engine, has it investigated again.
    pub async fn rerun(&self, id: IncidentId) -> Result<(), Error> {
        let runtime = self.of_incident(id).await?;
        let incident = runtime.session.own_incident(id)?;
        requested::may_investigate(&incident)?;
        runtime.work.cancel(id);
        runtime.demand(&incident);
        Ok(())
    }

    pub async fn cancel(&self, id: IncidentId) -> Result<(), Error> {
        self.of_incident(id)
            .await
            .map(|runtime| runtime.work.cancel(id))
    }

    /// Puts a question to the model, after whatever is already at work on the incident. `None` if it is cancelled.
    pub async fn ask(&self, id: IncidentId, question: &str) -> Result<Option<FollowUp>, Error> {
        let runtime = self.of_incident(id).await?;
        runtime
            .work
            .in_turn(id, opinion::ask(&runtime.session, id, question))
            .await
            .transpose()
    }

    /// Waits for the work on it, such as a new plan after a refusal, and gives what came of it with why any of it failed.
    pub async fn finished(&self, id: IncidentId) -> Result<(Arc<Incident>, Vec<String>), Error> {
        let runtime = self.of_incident(id).await?;
        runtime.work.wait_for([id]).await;
        Ok((
            runtime.session.incident(id)?,
            runtime.take_failures().into_iter().collect(),
        ))
    }

    /// Those that are open or lately over, victims too, in the clusters that are connected.
    pub fn incidents(&self) -> Vec<Arc<Incident>> {
        self.fleet
            .connected()
            .iter()
            .flat_map(|runtime| runtime.session.incidents.all())
            .collect()
    }

    pub async fn incident(&self, id: IncidentId) -> Result<Arc<Incident>, Error> {
        self.of_incident(id).await?.session.incident(id)
    }

    /// Refuses one of another cluster or namespace, for a client that is held to its scope.
    pub async fn incident_in_scope(&self, id: IncidentId) -> Result<Arc<Incident>, Error> {
        let session = &self.of_incident(id).await?.session;
        session.incidents.refresh();
        let incident = session.own_incident(id)?;
        let out_of_scope = || Error::Refused(format!("incident {id} is out of scope"));
        session
            .incidents
            .is_in_scope(&incident)
            .then_some(incident)
            .ok_or_else(out_of_scope)
    }

    /// The read-only tools that investigators call.
    pub async fn tools(&self, context: Option<&str>) -> Result<Vec<ToolSpec>, Error> {
        Ok(self.fleet.named(context).await?.session.tools.specs())
    }

    pub async fn call_tool(
        &self,
        context: Option<&str>,
        name: &str,
        arguments: &Value,
    ) -> Result<String, Error> {
        let result = self
            .fleet
            .named(context)
            .await?
            .session
            .tools
            .call(name, arguments)
            .await;
        match result.outcome {
            Outcome::Found | Outcome::Absent => Ok(result.text.to_string()),
            Outcome::Forbidden | Outcome::Failed => Err(Error::Refused(result.text.to_string())),
        }
    }

    /// The operator is looking at this incident. The answer is the others on its target, newest first.
    pub async fn select(&self, id: IncidentId) -> Result<Vec<Arc<Incident>>, Error> {
        let runtime = self.of_incident(id).await?;
        for other in self.fleet.connected() {
            other.selected.send_replace(Some(id));
        }
        let on_target = runtime
            .session
            .store
            .incidents_on(&runtime.session.incident(id)?.signal.target, MAX_EARLIER)?;
        Ok(on_target
            .into_iter()
            .filter(|other| other.id != id)
            .map(Arc::new)
            .collect())
    }

    /// Searches every stored incident of these clusters, newest first.
    pub fn search(&self, words: &str) -> Result<Vec<Arc<Incident>>, Error> {
        let mut found = Vec::new();
        for runtime in self.fleet.connected() {
            found.extend(Archive::of(runtime.session.store.clone()).search(words)?);
        }
        found.sort_by_key(|incident| std::cmp::Reverse(incident.id));
        Ok(found)
    }

    /// What changed in scope in this long, newest first: what was observed, and what can be inferred by listing each kind.
    pub async fn changes(&self, context: Option<&str>, within: Duration) -> Result<Changes, Error> {
        let runtime = self.fleet.named(context).await?;
        let Session { cluster, store, .. } = &runtime.session;
        let since = cluster.now().checked_sub(within).unwrap_or_default();
        runtime.watcher.catch_up(&runtime.session, since).await;
        let mut found = History::new(store.clone())
            .in_scope(&cluster.reader().sharing(), cluster.scope(), since)
            .await;
        found.unread.extend(runtime.watcher.warning());
        Ok(found)
    }

    /// The same as far as it is stored, with no request.
    pub async fn recorded_changes(
        &self,
        context: Option<&str>,
        within: Duration,
    ) -> Result<Changes, Error> {
        let Session { cluster, store, .. } = &self.fleet.named(context).await?.session;
        let since = cluster.now().checked_sub(within).unwrap_or_default();
        Ok(History::new(store.clone()).recorded(cluster.scope(), since, cluster.now()))
    }

    /// Serves the first cluster's history to other machines' consoles.
    pub fn serve_changes(
        &self,
        listener: TcpListener,
    ) -> impl Future<Output = std::io::Result<()>> + use<> {
        let first = self.fleet.members().into_iter().next();
        team::watcher::serve(listener, move || {
            Some(first.as_ref()?.connected()?.session.store.clone())
        })
    }

    /// Notes which of our changes have since been taken back.
    pub async fn look_for_overwritten(&self) -> Result<(), Error> {
        let each =
            self.fleet.members().into_iter().map(|member| async move {
                overwritten::look(&member.runtime().await?.session).await
            });
        join_all(each).await.into_iter().collect()
    }

    /// What one change did to each of its objects.
    pub async fn change(&self, id: ChangeId) -> Result<Vec<ObjectChange>, Error> {
        let holds = |session: &Session| {
            session
                .store
                .change(id)
                .is_ok_and(|parts| !parts.is_empty())
        };
        let parts = self.fleet.holding(holds).await?.session.store.change(id)?;
        let absent = || {
            Error::Refused(format!(
                "there is no change {id} in this cluster's history; `watchstand changes` lists them"
            ))
        };
        Some(parts)
            .filter(|parts| !parts.is_empty())
            .ok_or_else(absent)
    }

    pub async fn triage(&self, id: IncidentId, triage: Triage) -> Result<Arc<Incident>, Error> {
        decisions::triage(&*self.of_incident(id).await?, id, triage).await
    }

    pub fn judge(&self, id: IncidentId, right: bool, note: &str) -> Result<Feedback, Error> {
        let feedback = Archive::of(self.fleet.store()?).judge(id, right, note);
        self.show_changes();
        feedback
    }

    pub async fn document(
        &self,
        context: Option<&str>,
        document: &Document,
    ) -> Result<Clean, Error> {
        let reader = async { self.cluster(context).await.map(|cluster| cluster.reader()) };
        Ok(match document {
            Document::Describe(target) => browse::describe(&reader.await?, target).await,
            Document::Yaml(target) => browse::yaml(&reader.await?, target).await,
            Document::Events(target) => browse::events(&reader.await?, target).await,
            Document::Prompts(id) => {
                let session = &self.of_incident(*id).await?.session;
                Clean::new(&opinion::what_the_model_is_told(
                    session,
                    &*session.incident(*id)?,
                ))
            }
        })
    }

    fn show_changes(&self) {
        self.fleet
            .connected()
            .iter()
            .for_each(|runtime| runtime.show_changes());
    }

    async fn of_incident(&self, id: IncidentId) -> Result<Arc<ClusterRuntime>, Error> {
        self.fleet
            .holding(|session| session.own_incident(id).is_ok())
            .await
    }

    async fn of_action(&self, id: ActionId) -> Result<Arc<ClusterRuntime>, Error> {
        self.fleet
            .holding(|session| session.store.action(id).is_ok())
            .await
    }
}
