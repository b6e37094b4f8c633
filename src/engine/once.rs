//! One look at the cluster, for the commands that look and leave.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::join_all;

use super::{Error, Session, lifecycle};
use crate::cluster::Watch;
use crate::incident::{Incident, IncidentId, IncidentKind, Signal, Target};
use crate::text::{self, Clean, Json};

pub struct Scan {
    /// Whether the workloads and pods in scope could all be read.
    pub complete: bool,
    /// One for each cause, worst first.
    pub incidents: Vec<Arc<Incident>>,
    pub warnings: Vec<String>,
}

/// What one pass of detection saw.
pub struct Survey {
    /// Those in which there is anything.
    pub namespaces: Vec<String>,
    seen: BTreeSet<IncidentId>,
    complete: bool,
    warnings: Vec<String>,
}

impl Session {
    /// Detects once, and opens, feeds and closes the stored incidents. It only reads the cluster.
    pub async fn survey(&self) -> Survey {
        self.survey_where(|_| true).await
    }

    async fn survey_where(&self, matters: impl Fn(&Target) -> bool) -> Survey {
        let watch = Watch::start(&self.cluster);
        let ((), polled, checked) = tokio::join!(
            watch.synced(),
            self.poll_alerts(),
            self.remedy.run_due_checks()
        );
        if let Err(error) = checked {
            tracing::debug!(%error, "the due checks could not be run");
        }
        self.ledger.refresh();
        let (health, knows_alerts) = (watch.health(), polled.is_some());
        let signals = self.signals(&watch, &self.with_posted_alerts(polled.unwrap_or_default()));
        let seen = signals
            .iter()
            .filter(|signal| matters(&signal.target))
            .map(|signal| self.absorb(signal))
            .collect();
        if health.complete {
            for incident in self
                .gone_quiet(&seen, knows_alerts)
                .iter()
                .filter(|incident| matters(&incident.signal.target))
            {
                self.recover(incident.id, self.cluster.now());
            }
        }
        self.tidy_store();
        let namespaces = watch.cache().namespace_names();
        Survey {
            seen,
            namespaces,
            complete: health.complete,
            warnings: health.warnings(),
        }
    }

    /// Investigates and plans for each `chosen` incident that the survey saw.
    pub async fn diagnose(&self, survey: &Survey, chosen: impl Fn(&Incident) -> bool) -> Scan {
        let in_order = || {
            let mut incidents: Vec<_> = survey
                .seen
                .iter()
                .filter_map(|id| self.ledger.get(*id))
                .filter(|incident| chosen(incident))
                .collect();
            let now = self.cluster.now();
            incidents.sort_by_cached_key(|incident| incident.rank(now));
            incidents
        };
        let mut due = in_order();
        due.retain(|incident| !lifecycle::keeps_its_evidence(incident));
        let results = join_all(
            due.iter()
                .map(|incident| self.investigate(incident.id, None)),
        )
        .await;

        let mut incidents = in_order();
        incidents.retain(|incident| {
            incident
                .parent
                .is_none_or(|parent| !survey.seen.contains(&parent))
        });
        self.finish(survey, incidents, results)
    }

    /// The same for one object, healthy or not. `hint` goes to the model.
    pub async fn investigate_once(
        &self,
        target: &Target,
        hint: Option<&str>,
    ) -> Result<Scan, Error> {
        let requested = self.requested(target).await?;
        let mut survey = self.survey_where(|seen| *seen == requested.target).await;
        if hint.is_some() && self.model.is_none() {
            survey.warnings.push("Only a model can take a question, and none is named; the rules looked at the object all the same.".into());
        }
        let id = self.incident_on_request(&requested);
        let mut results = Vec::new();
        match self.may_investigate(id) {
            Ok(()) => results.push(self.investigate(id, hint).await),
            Err(why) => survey.warnings.push(why.to_string()),
        }
        Ok(self.finish(&survey, vec![self.incident(id)?], results))
    }

    /// Fills in the namespace of an object that was named without one.
    pub fn locate(&self, target: &Target) -> Target {
        let namespace = match (target.namespace.as_str(), self.scope().as_slice()) {
            ("", [only]) => only.clone(),
            ("", _) => self.cluster.default_namespace().to_owned(),
            (given, _) => given.to_owned(),
        };
        Target::new(&namespace, &target.kind, &target.name)
    }

    /// A signal for the object's top controller, on the operator's word alone.
    pub(super) async fn requested(&self, target: &Target) -> Result<Signal, Error> {
        let reader = self.cluster.reader();
        let object = match reader
            .get(&target.kind, &target.namespace, &target.name)
            .await
        {
            Err(error) if error.is_not_found() => return Err(self.absent(target).await),
            found => found?,
        };
        let owners = reader.owner_chain(&object).await?;
        let top = owners.last().unwrap_or(&object);
        Ok(Signal {
            target: Target::new(
                top.text("/metadata/namespace"),
                top.text("/kind"),
                &text::clean(top.text("/metadata/name")),
            ),
            uid: top.text("/metadata/uid").to_owned(),
            kind: IncidentKind::Requested,
            since: self.cluster.now(),
            message: Clean::new(&format!("The operator asked about {target}")),
            generation: top.int("/metadata/generation").unwrap_or(0),
            pods: (object.text("/kind") == "Pod")
                .then(|| target.name.clone())
                .into_iter()
                .collect(),
            ..Signal::default()
        })
    }

    /// The open incident on that object, or else a new one, which leaves a finished one's record alone.
    pub(super) fn incident_on_request(&self, requested: &Signal) -> IncidentId {
        let incident = self.ledger.incident_for(requested, self.cluster.now());
        if incident.signal.kind == IncidentKind::Requested {
            self.ledger
                .change(incident.id, |incident| incident.signal = requested.clone());
        }
        incident.id
    }

    async fn absent(&self, target: &Target) -> Error {
        let namespace = Some(target.namespace.as_str()).filter(|name| !name.is_empty());
        let others = self
            .cluster
            .reader()
            .list(&target.kind, namespace, &Default::default())
            .await
            .unwrap_or_default();
        let advice = match text::near_miss(
            &target.name,
            others.iter().map(|other| other.text("/metadata/name")),
        ) {
            Some(name) => format!("did you mean {}/{}?", target.kind, text::clean(name)),
            None => "check the name, and the namespace with -n".to_owned(),
        };
        Error::Refused(format!("{} was not found; {advice}", target.qualified()))
    }

    fn finish(
        &self,
        survey: &Survey,
        incidents: Vec<Arc<Incident>>,
        results: Vec<Result<(), Error>>,
    ) -> Scan {
        let mut warnings = survey.warnings.clone();
        warnings.extend(self.warnings());
        warnings.extend(
            results
                .into_iter()
                .filter_map(Result::err)
                .map(|error| format!("A proposal could not be made: {error}")),
        );
        warnings.extend(
            incidents
                .iter()
                .flat_map(|incident| &incident.model)
                .flat_map(|model| model.notices.clone()),
        );
        let mut said = BTreeSet::new();
        warnings.retain(|warning| said.insert(warning.clone()));
        Scan {
            complete: survey.complete,
            incidents,
            warnings,
        }
    }
}
