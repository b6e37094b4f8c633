//! The only code that changes a cluster or an Alertmanager. Each request is sent once.

use futures::{StreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use super::events;
use crate::actions::common::state::uid;
use crate::actions::{Evictee, StepRecord, TargetState, Write};
use crate::cluster::{self, Cluster, Reader, WriteChannel};
use crate::incident::{Action, ActionState, Attempt, Intent, Target};
use crate::json::Json;
use crate::k8s::Conditions;
use crate::k8s::fields;
use crate::policy::Approved;
use crate::telemetry::{self, Silence, Silencer};
use crate::text;
use crate::wording;

pub const FIELD_MANAGER: &str = "watchstand";
const JSON: &str = "application/json";
const JSON_PATCH: &str = "application/json-patch+json";
const EVICTIONS_AT_ONCE: usize = 8;

/// The comment on an action's silences, by which they are found again, after a crash too.
pub fn silence_comment(action: &Action) -> String {
    format!(
        "Watchstand action {}, proposed at {}",
        action.id, action.proposed_at
    )
}

pub enum Sent {
    /// With the object as the server stored it, if it is one.
    Whole(Value),
    /// Disruption budgets hold the rest back. The leave covers sending that later.
    Part {
        approved: Approved,
        rest: Write,
        progress: String,
    },
}

#[derive(Clone)]
pub struct Writer {
    channel: WriteChannel,
    reader: Reader,
    silencer: Option<Silencer>,
}

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The target moved between our read and our write.
    Raced,
    /// The server will not take this change.
    Rejected,
    /// It was not made, and might be on another try.
    NotNow,
    /// A part of it was made, and the rest is not sent.
    Stopped,
    /// It may have been made.
    Unknown,
}

impl From<cluster::Error> for Failure {
    fn from(error: cluster::Error) -> Self {
        let kind = match error.status() {
            _ if error.outcome_unknown() => FailureKind::Unknown,
            Some(404 | 409) => FailureKind::Raced,
            Some(401 | 408 | 429) | None => FailureKind::NotNow,
            Some(_) => FailureKind::Rejected,
        };
        Self {
            kind,
            message: error.message(),
        }
    }
}

/// An action may need several silences, so any failure can leave some of them made.
impl From<telemetry::Error> for Failure {
    fn from(error: telemetry::Error) -> Self {
        Self {
            kind: FailureKind::Unknown,
            message: text::clean(&error.to_string()),
        }
    }
}

impl Writer {
    pub fn new(cluster: &Cluster, silencer: Option<Silencer>) -> Option<Self> {
        Some(Self {
            channel: cluster.write_channel()?,
            reader: cluster.reader(),
            silencer,
        })
    }

    fn silencer(&self) -> Result<&Silencer, telemetry::Error> {
        self.silencer
            .as_ref()
            .ok_or(telemetry::Error::NotConfigured(
                telemetry::Source::Alertmanager,
            ))
    }

    /// The silences that this action made.
    pub async fn silences_of(&self, action: &Action) -> Result<Vec<Silence>, Failure> {
        let comment = silence_comment(action);
        let mut silences = self.silencer()?.silences().await?;
        silences.retain(|silence| silence.comment == comment);
        Ok(silences)
    }

    /// Gives the object as the server would store it.
    pub async fn dry_run(
        &self,
        action: &Action,
        state: &TargetState,
        write: &Write,
    ) -> Result<Value, Failure> {
        match write {
            Write::Silence { .. } | Write::ExpireSilences => {
                self.silences_of(action).await.map(|_| Value::Null)
            }
            Write::Drain(pods) => self.evict_each(pods, true).await.map(|_| Value::Null),
            _ => Ok(self.send(&state.target, &state.object, write, true).await?),
        }
    }

    /// Writes `rest`, which is what is left of `whole`, on the condition that the target is still the very version that `object` is.
    pub async fn execute(
        &self,
        approved: Approved,
        action: &Action,
        target: &Target,
        object: &Value,
        rest: &Write,
        whole: &Write,
    ) -> Result<Sent, Failure> {
        let journalled = action
            .record
            .attempt
            .as_ref()
            .filter(|_| action.state == ActionState::Executing);
        let Some(Attempt { decision, .. }) =
            journalled.filter(|it| approved.covers(action.id, it.step, it.intent))
        else {
            return Err(Failure {
                kind: FailureKind::Rejected,
                message: "this is not the write that was approved and journalled".into(),
            });
        };
        match rest {
            Write::Silence { alerts, duration } => {
                let until = decision.at.saturating_add(*duration).unwrap_or(decision.at);
                for labels in alerts {
                    self.silencer()?
                        .create_silence(labels, until, &decision.by, &silence_comment(action))
                        .await?;
                }
            }
            Write::ExpireSilences => {
                for silence in self
                    .silences_of(action)
                    .await?
                    .iter()
                    .filter(|it| it.active)
                {
                    self.silencer()?.expire_silence(&silence.id).await?;
                }
            }
            Write::Drain(pods) => {
                let stopped = |failure: Failure| Failure {
                    kind: FailureKind::Stopped,
                    ..failure
                };
                let held = self.evict_each(pods, false).await.map_err(stopped)?;
                if let (Some(first), Write::Drain(all)) = (held.first(), whole) {
                    let progress = format!(
                        "Evicted {} of {}. {} waits for its disruption budget.",
                        all.len() - held.len(),
                        wording::count(all.len(), "pod"),
                        first.pod.qualified()
                    );
                    return Ok(Sent::Part {
                        approved,
                        rest: Write::Drain(held),
                        progress,
                    });
                }
            }
            _ => return Ok(Sent::Whole(self.send(target, object, rest, false).await?)),
        }
        Ok(Sent::Whole(Value::Null))
    }

    /// Gives the pods that their budgets hold back. One that is gone, or was replaced, needs no eviction.
    async fn evict_each(&self, pods: &[Evictee], dry_run: bool) -> Result<Vec<Evictee>, Failure> {
        let evict = async |evictee: Evictee| {
            let pod = json!({"metadata": {"uid": evictee.uid}});
            match self.send(&evictee.pod, &pod, &Write::Evict, dry_run).await {
                Err(error) if error.status() == Some(429) => Ok(Some(evictee)),
                Err(error) if !error.is_not_found() && !error.is_conflict() => {
                    Err(Failure::from(error))
                }
                _ => Ok(None),
            }
        };
        let evictions: Vec<_> = pods.iter().cloned().map(evict).collect();
        let answers: Vec<_> = stream::iter(evictions)
            .buffered(EVICTIONS_AT_ONCE)
            .collect()
            .await;
        answers.into_iter().filter_map(Result::transpose).collect()
    }

    async fn send(
        &self,
        target: &Target,
        object: &Value,
        write: &Write,
        dry_run: bool,
    ) -> Result<Value, cluster::Error> {
        let target = write.object(target);
        let resource = self.reader.resource(&target.api_kind()).await?;
        let path = resource.object_path(&target.namespace, &target.name)?;
        let version = object
            .pointer("/metadata/resourceVersion")
            .filter(|_| !dry_run);
        let mut options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": uid(object)}});
        if let Some(version) = version {
            options["preconditions"]["resourceVersion"] = version.clone();
        }
        if dry_run {
            // The server reads a delete's options from its body alone. The query is for the audit log.
            options["dryRun"] = json!(["All"]);
        }
        let (method, path, body) = match write {
            Write::Evict => {
                let metadata = json!({"name": target.name, "namespace": target.namespace});
                let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options});
                (Method::POST, format!("{path}/eviction"), eviction)
            }
            Write::Delete(_) => {
                options["propagationPolicy"] = "Background".into();
                (Method::DELETE, path, options)
            }
            Write::Create(manifest) => (
                Method::POST,
                resource.collection_path(Some(&target.namespace))?,
                manifest.clone(),
            ),
            _ => {
                let precondition = version.map(
                    |it| json!({"op": "replace", "path": "/metadata/resourceVersion", "value": it}),
                );
                let operations = precondition
                    .into_iter()
                    .chain(fields::apply(object, write.fields()).1);
                let subresource = if write.is_to_status() { "/status" } else { "" };
                (
                    Method::PATCH,
                    format!("{path}{subresource}"),
                    operations.collect(),
                )
            }
        };
        let content_type = if method == Method::PATCH {
            JSON_PATCH
        } else {
            JSON
        };
        let path = format!(
            "{path}?fieldManager={FIELD_MANAGER}{}",
            if dry_run { "&dryRun=All" } else { "" }
        );
        match self.channel.send(method, &path, content_type, &body).await {
            Err(error)
                if error.status() == Some(409) && *write == Write::Evict && version.is_some() =>
            {
                self.finish_eviction(&target, object, error).await
            }
            answer => answer,
        }
    }

    /// An eviction marks the pod and then deletes it. A status update between the two leaves it marked for good.
    async fn finish_eviction(
        &self,
        target: &Target,
        pod: &Value,
        conflict: cluster::Error,
    ) -> Result<Value, cluster::Error> {
        let is_half_evicted = |now: &Value| {
            let mark = now
                .condition("DisruptionTarget")
                .filter(|it| it.holds == Some(true));
            uid(now) == uid(pod)
                && now.at("/metadata/deletionTimestamp").is_null()
                && mark.is_some_and(|it| &*it.reason == "EvictionByEvictionAPI")
        };
        if !self
            .reader
            .get("Pod", &target.namespace, &target.name)
            .await
            .is_ok_and(|now| is_half_evicted(&now))
        {
            return Err(conflict);
        }
        let by_uid = json!({"metadata": {"uid": uid(pod)}});
        Box::pin(self.send(target, &by_uid, &Write::Evict, false)).await
    }

    /// Changes nothing but who owns which field.
    pub async fn patch_owners(
        &self,
        target: &Target,
        operations: Vec<Value>,
    ) -> Result<(), Failure> {
        let resource = self
            .reader
            .resource(&target.api_kind())
            .await
            .map_err(Failure::from)?;
        let path = format!(
            "{}?fieldManager={FIELD_MANAGER}-owners",
            resource.object_path(&target.namespace, &target.name)?
        );
        self.channel
            .send(Method::PATCH, &path, JSON_PATCH, &operations.into())
            .await?;
        Ok(())
    }

    /// Posts the Event for a write that was made.
    pub async fn announce(
        &self,
        action: &Action,
        step: &StepRecord,
        intent: Intent,
    ) -> Result<(), Failure> {
        let resource = self.reader.resource(&step.target.api_kind()).await?;
        let Some(event) = events::event(action, step, intent, &resource.api_version) else {
            return Ok(());
        };
        match self.post_event(&event, FIELD_MANAGER).await {
            Err(error) if !error.is_conflict() => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub async fn post_turn(&self, event: &Value) -> Result<(), Failure> {
        match self
            .post_event(event, &format!("{FIELD_MANAGER}-turns"))
            .await
        {
            Err(error) if error.is_not_found() => Ok(()),
            posted => Ok(posted?),
        }
    }

    async fn post_event(&self, event: &Value, manager: &str) -> Result<(), cluster::Error> {
        let resource = self.reader.resource("Event").await?;
        let path = format!(
            "{}?fieldManager={manager}",
            resource.collection_path(Some(event.text("/metadata/namespace")))?
        );
        self.channel
            .send(Method::POST, &path, JSON, event)
            .await
            .map(drop)
    }
}
