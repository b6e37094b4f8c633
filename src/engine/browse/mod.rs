//! What only the console asks of a cluster: lists to browse, logs to follow, and charts to draw. All text is clean.

mod map;
mod pods;
mod streams;
mod tail;
mod workloads;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

pub use self::map::{Map, MapEntry};
pub use self::pods::{ContainerRow, PodRow};
pub use self::streams::{LogLine, Stream};
pub use self::tail::{Tail, TailRequest};
pub use self::workloads::{Condition, WorkloadRow};
use super::runtime::ClusterRuntime;
use super::{Engine, Error};
use crate::actions::Form;
use crate::graph::Graph;
use crate::incident::{ActionType, IncidentId, ObjectChange, Series, Target};
use crate::k8s::health::Moment;
use crate::text;

/// An object, and the context that it is in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub target: Target,
    pub context: String,
}

/// An alert's own series, up to now.
#[derive(Debug, Clone, PartialEq)]
pub struct AlertChart {
    pub series: Series,
    /// When the incident's objects were changed.
    pub changes: Vec<Timestamp>,
}

/// One cluster, to be looked at.
pub struct Browser(Arc<ClusterRuntime>);

impl Engine {
    /// Of that context, or the first.
    pub async fn browser(&self, context: Option<&str>) -> Result<Browser, Error> {
        self.fleet.named(context).await.map(Browser)
    }

    /// One for each cluster that is connected.
    pub fn browsers(&self) -> Vec<Browser> {
        self.fleet.connected().into_iter().map(Browser).collect()
    }
}

impl Browser {
    pub fn context(&self) -> &str {
        self.0.session.cluster.context()
    }

    pub fn now(&self) -> Timestamp {
        self.0.session.cluster.now()
    }

    fn moment(&self) -> Moment {
        let session = &self.0.session;
        session.cluster.reader().moment()
    }

    /// From the watch's cache, with no request.
    pub fn workloads(&self) -> Vec<WorkloadRow> {
        workloads::list(
            &self.0.sources().watch.cache(),
            self.context(),
            self.moment(),
        )
    }

    /// From the watch's cache, the failing ones first.
    pub fn pods(&self, target: &Target) -> Vec<PodRow> {
        pods::rows(&self.0.sources().watch.cache(), target, self.moment())
    }

    pub fn last_change(&self, target: &Target) -> Option<ObjectChange> {
        let changes = self
            .0
            .session
            .store
            .changes_since(Timestamp::UNIX_EPOCH, Some(target));
        changes.ok()?.into_iter().next()
    }

    pub async fn graph(&self, namespace: &str) -> Graph {
        let cluster = &self.0.session.cluster;
        let admits = |other: &str| cluster.scope().contains(other);
        Graph::read_within(&cluster.reader().sharing(), namespace, &admits).await
    }

    /// Empty without metrics. A Prometheus that fails shows in the status.
    pub async fn error_ratios(&self, namespace: &str) -> BTreeMap<Target, f64> {
        let session = &self.0.session;
        let reader = session.cluster.reader().sharing();
        let ratios = session.telemetry.error_ratios(&reader, namespace).await;
        ratios.unwrap_or_default()
    }

    pub async fn form(&self, kind: ActionType, target: &Target) -> Option<Form> {
        let target = super::requested::locate(&self.0.session, target);
        self.0.session.remedy.form(kind, &target).await
    }

    /// Of the incident's gravest alert. `None` if there is no alert, or no Prometheus to ask.
    pub async fn alert_chart(&self, id: IncidentId) -> Option<Result<AlertChart, String>> {
        let session = &self.0.session;
        let incident = session.incidents.get(id)?;
        let signal = &incident.signal;
        let alert = signal.alerts.iter().rev().max_by_key(|it| it.severity())?;
        if !session.telemetry.has(crate::telemetry::Source::Prometheus) {
            return None;
        }
        let drawn = session.telemetry.alert_chart(alert, session.cluster.now());
        let series = match drawn.await {
            Ok(series) => series?,
            Err(error) => return Some(Err(text::clean(&error.to_string()))),
        };
        let start = Timestamp::from_second(series.points.first()?.0).ok()?;
        let traced = incident.rules.iter().flat_map(|rules| &rules.traced);
        let objects: Vec<_> = traced
            .chain(&signal.dependents)
            .chain([&signal.target])
            .collect();
        let recorded = session.store.changes_since(start, None).unwrap_or_default();
        let changes = recorded
            .iter()
            .filter(|it| !it.is_undated && objects.contains(&&it.target));
        Some(Ok(AlertChart {
            series,
            changes: changes.map(|change| change.at).collect(),
        }))
    }

    /// Tells of a log until it ends, or until this is dropped.
    pub async fn tail(&self, request: &TailRequest, tell: impl Fn(Tail) + Sync) {
        let ending = tail::run(self, request, &tell).await;
        tell(Tail::Ended(text::clean(&ending)));
    }
}
