//! The only code that changes a cluster or an Alertmanager. Each request is sent once.

use http::Method;
use serde_json::{Value, json};

use super::scene::uid;
use super::write::{Write, silence_comment};
use super::{events, fields};
use crate::cluster::{self, Cluster, Reader, WriteChannel};
use crate::incident::{Action, ActionState, Attempt, Intent};
use crate::policy::Approved;
use crate::telemetry::{self, Silence, Silencer};
use crate::text::{self, Json};

const JSON: &str = "application/json";
const JSON_PATCH: &str = "application/json-patch+json";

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

    /// Gives the object as the server would store it, for a patch.
    pub async fn dry_run(
        &self,
        action: &Action,
        object: &Value,
        write: &Write,
    ) -> Result<Value, Failure> {
        if let Write::Silence { .. } | Write::ExpireSilences = write {
            self.silences_of(action).await?;
            return Ok(Value::Null);
        }
        Ok(self.send(action, object, write, true).await?)
    }

    /// Writes on the condition that the target is still the very version that `object` is.
    pub async fn execute(
        &self,
        approved: Approved,
        action: &Action,
        object: &Value,
        write: &Write,
    ) -> Result<Value, Failure> {
        let journalled = action
            .record
            .attempt
            .as_ref()
            .filter(|_| action.state == ActionState::Executing);
        let Some(Attempt { decision, .. }) =
            journalled.filter(|attempt| approved.covers(action.id, attempt.intent))
        else {
            return Err(Failure {
                kind: FailureKind::Rejected,
                message: "this is not the write that was approved and journalled".into(),
            });
        };
        let comment = silence_comment(action);
        match write {
            Write::Silence { alerts, duration } => {
                let until = decision.at.saturating_add(*duration).unwrap_or(decision.at);
                for labels in alerts {
                    self.silencer()?
                        .create_silence(labels, until, &decision.by, &comment)
                        .await?;
                }
            }
            Write::ExpireSilences => {
                for silence in self
                    .silences_of(action)
                    .await?
                    .iter()
                    .filter(|silence| silence.active)
                {
                    self.silencer()?.expire_silence(&silence.id).await?;
                }
            }
            _ => return Ok(self.send(action, object, write, false).await?),
        }
        Ok(Value::Null)
    }

    async fn send(
        &self,
        action: &Action,
        object: &Value,
        write: &Write,
        dry_run: bool,
    ) -> Result<Value, cluster::Error> {
        let target = &action.proposal.target;
        let path = self
            .reader
            .resource(&target.kind)
            .await?
            .object_path(&target.namespace, &target.name)?;
        let query = if dry_run {
            "fieldManager=watchstand&dryRun=All"
        } else {
            "fieldManager=watchstand"
        };
        let version = object.at("/metadata/resourceVersion");
        let mut options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": uid(object)}});
        if dry_run {
            // The server reads a delete's options from its body alone. The query is for the audit log.
            options["dryRun"] = json!(["All"]);
        } else {
            options["preconditions"]["resourceVersion"] = version.clone();
        }
        match write {
            Write::Evict => {
                let eviction = json!({
                    "apiVersion": "policy/v1",
                    "kind": "Eviction",
                    "metadata": {"name": target.name, "namespace": target.namespace},
                    "deleteOptions": options,
                });
                self.channel
                    .send(
                        Method::POST,
                        &format!("{path}/eviction?{query}"),
                        JSON,
                        &eviction,
                    )
                    .await
            }
            Write::Delete => {
                options["propagationPolicy"] = "Background".into();
                self.channel
                    .send(Method::DELETE, &format!("{path}?{query}"), JSON, &options)
                    .await
            }
            _ => {
                let precondition = (!dry_run).then(|| json!({"op": "replace", "path": "/metadata/resourceVersion", "value": version}));
                let operations: Value = precondition
                    .into_iter()
                    .chain(fields::apply(object, write.fields()).1)
                    .collect();
                self.channel
                    .send(
                        Method::PATCH,
                        &format!("{path}?{query}"),
                        JSON_PATCH,
                        &operations,
                    )
                    .await
            }
        }
    }

    /// Posts the Event for a write that was made.
    pub async fn announce(&self, action: &Action, intent: Intent) -> Result<(), Failure> {
        let target = &action.proposal.target;
        let resource = self.reader.resource(&target.kind).await?;
        let Some(event) = events::event(action, intent, &resource.api_version) else {
            return Ok(());
        };
        let path = self
            .reader
            .resource("Event")
            .await?
            .collection_path(Some(events::namespace(target)))?;
        match self
            .channel
            .send(
                Method::POST,
                &format!("{path}?fieldManager=watchstand"),
                JSON,
                &event,
            )
            .await
        {
            Err(error) if !error.is_conflict() => Err(error.into()),
            _ => Ok(()),
        }
    }
}
