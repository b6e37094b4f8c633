//! Everything that belongs to one cluster, put together.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::incidents::IncidentCache;
use super::{Error, Event, Listener, Setup};
use crate::cluster::{self, Cluster, Reader};
use crate::config::{Config, Context};
use crate::history::History;
use crate::incident::{Incident, IncidentId};
use crate::investigate::model::Investigator;
use crate::notify::Notifier;
use crate::policy::Mode;
use crate::prompts::Prompts;
use crate::remedy::Remedy;
use crate::store::{self, Store};
use crate::telemetry::{Silencer, Telemetry};
use crate::text;
use crate::tools::Toolbox;

/// The connection paces their requests, so this only bounds memory.
const RULES_AT_ONCE: usize = 32;
const MODELS_AT_ONCE: usize = 2;
/// A storm of incidents must not become a storm of requests.
pub const MODEL_QUEUE: usize = 32;

pub struct Session {
    pub cluster: Cluster,
    pub store: Store,
    pub remedy: Remedy,
    pub config: Arc<Config>,
    pub settings: Context,
    pub telemetry: Telemetry,
    pub tools: Toolbox,
    /// That of the latest pass that diagnosed anything. The rules' proposals read through it, and so ask nothing twice.
    pub pass_reader: Mutex<Reader>,
    pub notifier: Notifier,
    pub prompts: Arc<Prompts>,
    pub model: Option<Investigator>,
    pub incidents: IncidentCache,
    pub listener: Listener,
    pub rules_turns: Semaphore,
    pub model_turns: Semaphore,
    pub model_queue: Semaphore,
}

impl Session {
    pub fn new(
        setup: &Setup,
        cluster: Cluster,
        store: &Store,
        listener: Listener,
    ) -> Result<Self, Error> {
        let store = store.identify(&store::Identity {
            key: cluster.key(),
            former_key: cluster.former_key(),
            uid: cluster.uid(),
            context: cluster.context(),
        })?;
        let settings = setup.settings(cluster.context());
        let cluster = cluster.judged_by(&setup.config.detection);
        let telemetry = Telemetry::connect(&settings.telemetry, &cluster);
        // Nobody is paged for a recording.
        let is_live = cluster.source() == cluster::Source::Live;
        let sinks = if is_live {
            setup.config.notify.as_slice()
        } else {
            &[]
        };
        let notifier = Notifier::new(sinks, store.clone(), cluster.uid().unwrap_or(cluster.key()));
        let prompts = Arc::new(setup.prompts(cluster.context()));
        let llm = setup.llm(cluster.context());
        tracing::debug!(context = cluster.context(), scope = %cluster.scope(), mode = %settings.policy.mode, "connected");
        Ok(Self {
            remedy: Remedy::new(
                cluster.clone(),
                store.clone(),
                settings.policy.clone(),
                Silencer::new(&settings.telemetry),
            )
            .with_telemetry(telemetry.clone()),
            pass_reader: cluster.reader().into(),
            tools: Toolbox::new(&cluster, telemetry.clone())
                .with_history(History::new(store.clone())),
            model: llm
                .is_enabled()
                .then(|| Investigator::new(&llm, prompts.clone()))
                .transpose()?,
            incidents: IncidentCache::load(store.clone(), cluster.clone(), listener.clone())?,
            notifier,
            config: setup.config.clone(),
            rules_turns: Semaphore::new(RULES_AT_ONCE),
            model_turns: Semaphore::new(MODELS_AT_ONCE),
            model_queue: Semaphore::new(MODEL_QUEUE),
            cluster,
            store,
            settings,
            telemetry,
            prompts,
            listener,
        })
    }

    pub fn incident(&self, id: IncidentId) -> Result<Arc<Incident>, Error> {
        Ok(self
            .incidents
            .get(id)
            .map_or_else(|| self.store.incident(id).map(Arc::new), Ok)?)
    }

    /// Refuses an incident of another cluster.
    pub fn own_incident(&self, id: IncidentId) -> Result<Arc<Incident>, Error> {
        let incident = self.incident(id)?;
        if self.incidents.get(id).is_some() || self.store.has_incident(id)? {
            return Ok(incident);
        }
        let context = &incident.context;
        Err(Error::Refused(format!(
            "incident {id} belongs to another cluster, that of context {context}; pass --context {context}"
        )))
    }

    /// Who is deciding. Asking the cluster is a POST, which `observe` mode never sends.
    pub async fn user(&self) -> String {
        if self.settings.policy.mode != Mode::Observe
            && self.cluster.source() == cluster::Source::Live
        {
            return self.cluster.user().await;
        }
        text::clean(&std::env::var("USER").unwrap_or_else(|_| "the operator".into()))
    }

    /// For a request whose whole effect is in the store.
    pub fn ensure_saving(&self) -> Result<(), Error> {
        match self.store.fault() {
            Some(_) => Err(Error::Refused(
                "it cannot be saved, so nothing was done".into(),
            )),
            None => Ok(()),
        }
    }

    pub fn tell(&self, event: Event) {
        (self.listener)(event);
    }

    pub fn scope(&self) -> Vec<String> {
        self.cluster
            .scope()
            .parts()
            .into_iter()
            .flatten()
            .map(text::clean)
            .collect()
    }

    /// What is degraded, besides the watch.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.store.warnings();
        warnings.extend(
            self.incidents
                .fault()
                .map(|why| format!("Incidents are not being saved: {why}")),
        );
        let sources = self.telemetry.health().into_iter();
        warnings.extend(sources.filter_map(|health| {
            Some(format!(
                "{} is degraded: {}",
                health.source, health.problem?
            ))
        }));
        if let Some(model) = &self.model {
            warnings.extend(model.warnings());
            warnings.extend_from_slice(self.prompts.warnings());
        }
        warnings
    }

    /// Lets go of what is past the retention setting.
    pub fn tidy_store(&self, in_use: impl Fn(&Incident) -> bool) {
        let confirmed =
            (self.cluster.source() == cluster::Source::Live).then(|| self.cluster.now());
        let forgotten = self
            .store
            .trusted_time(jiff::Timestamp::now(), confirmed)
            .and_then(|now| {
                self.store.forget(self.config.store.retention, now, |id| {
                    self.incidents
                        .get(id)
                        .is_some_and(|incident| in_use(&incident))
                })
            });
        tracing::debug!(?forgotten, "applied the retention");
    }
}
