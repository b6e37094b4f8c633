//! Everything that belongs to one cluster, put together.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::ledger::Ledger;
use super::{Event, Listener, Setup};
use crate::cluster::{self, Cluster};
use crate::config::{self, Config, Context};
use crate::incident::{ChangeError, Incident, IncidentId};
use crate::investigate::model::Investigator;
use crate::prompts::Prompts;
use crate::remedy::{self, Remedy};
use crate::store::{self, Store};
use crate::telemetry::{Silencer, Telemetry};
use crate::tools::{self, Toolbox};
use crate::{llm, text};

const RULES_AT_ONCE: usize = 6;
const MODELS_AT_ONCE: usize = 2;
/// A storm of incidents must not become a storm of requests.
pub(super) const MODEL_QUEUE: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Model(#[from] llm::Error),
    #[error(transparent)]
    Remedy(#[from] remedy::Error),
    #[error(transparent)]
    Change(#[from] ChangeError),
    #[error("{0}")]
    Refused(String),
}

pub struct Session {
    pub cluster: Cluster,
    pub store: Store,
    pub remedy: Remedy,
    pub(super) config: Arc<Config>,
    pub(super) settings: Context,
    pub telemetry: Telemetry,
    pub(super) tools: Toolbox,
    pub(super) prompts: Arc<Prompts>,
    pub(super) model: Option<Investigator>,
    pub(super) ledger: Ledger,
    pub(super) listener: Listener,
    pub(super) rules_turns: Semaphore,
    pub(super) model_turns: Semaphore,
    pub(super) model_queue: Semaphore,
    /// Held while incidents are hung under their causes, so that two cannot hang under each other.
    pub(super) folding: Mutex<()>,
}

impl Session {
    pub async fn open(setup: &Setup, listener: Listener) -> Result<Self, Error> {
        let cluster = setup.connect().await?;
        Self::on(setup, cluster, &setup.open_store()?, listener)
    }

    /// With a cluster and a store that are already open.
    pub fn on(
        setup: &Setup,
        cluster: Cluster,
        store: &Store,
        listener: Listener,
    ) -> Result<Self, Error> {
        let store = store.identify(&store::Identity {
            key: cluster.key(),
            previous_key: cluster.key(),
            uid: None,
            context: cluster.context(),
        })?;
        let settings = setup.settings(cluster.context());
        let telemetry = Telemetry::connect(&settings.telemetry, &cluster);
        let prompts = Arc::new(setup.prompts(cluster.context()));
        let llm = setup.llm(cluster.context());
        tracing::debug!(context = cluster.context(), scope = %cluster.scope(), mode = %settings.policy.mode, "connected");
        Ok(Self {
            remedy: Remedy::new(
                cluster.clone(),
                store.clone(),
                settings.policy.clone(),
                Silencer::new(&settings.telemetry),
            ),
            tools: Toolbox::new(&cluster, telemetry.clone()),
            model: llm
                .is_enabled()
                .then(|| Investigator::new(&llm, prompts.clone()))
                .transpose()?,
            ledger: Ledger::load(store.clone(), cluster.clone(), listener.clone())?,
            config: setup.config.clone(),
            rules_turns: Semaphore::new(RULES_AT_ONCE),
            model_turns: Semaphore::new(MODELS_AT_ONCE),
            model_queue: Semaphore::new(MODEL_QUEUE),
            folding: Mutex::new(()),
            cluster,
            store,
            settings,
            telemetry,
            prompts,
            listener,
        })
    }

    /// The incidents that are open or lately over.
    pub fn incidents(&self) -> Vec<Arc<Incident>> {
        self.ledger.all()
    }

    pub(super) fn incident(&self, id: IncidentId) -> Result<Arc<Incident>, Error> {
        Ok(self
            .ledger
            .get(id)
            .map_or_else(|| self.store.incident(id).map(Arc::new), Ok)?)
    }

    pub(super) fn tell(&self, event: Event) {
        (self.listener)(event);
    }

    pub(super) fn scope(&self) -> Vec<String> {
        self.cluster
            .scope()
            .parts()
            .into_iter()
            .flatten()
            .map(text::clean)
            .collect()
    }

    /// What is degraded, besides the watch.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = self.store.warnings();
        warnings.extend(
            self.ledger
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
        if self.model.is_some() {
            warnings.extend_from_slice(self.prompts.warnings());
        }
        warnings
    }

    /// Lets go of what is past the retention setting.
    pub(super) fn tidy_store(&self) {
        let confirmed =
            (self.cluster.source() == cluster::Source::Live).then(|| self.cluster.now());
        let forgotten = self
            .store
            .trusted_time(jiff::Timestamp::now(), confirmed)
            .and_then(|now| {
                self.store
                    .forget(self.config.store.retention, now, |_| false)
            });
        tracing::debug!(?forgotten, "applied the retention");
    }
}
