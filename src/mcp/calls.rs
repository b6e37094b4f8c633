//! The tools about incidents, changes and proposals.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Call, Caller, verdict};
use crate::engine::{Error, Scan};
use crate::incident::{IncidentId, ObjectChange, Origin, Target};
use crate::prompts;
use crate::wording;

/// What is broken now, worst first: one incident for each cause, with its victims, the change behind it, proof and any proposed fix.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListIncidents {
    /// Only those whose target or victims are in this namespace.
    namespace: Option<String>,
}

/// One incident in full, with its timeline and each step of its investigation.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetIncident {
    id: String,
}

/// Diagnoses one object, healthy or not, and follows a failure to its cause. Says what was and was not checked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Investigate {
    /// KIND/NAME, such as Deployment/web.
    target: String,
    namespace: Option<String>,
}

/// What changed in the cluster, newest first: when, by which tool, and each field before and after.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListChanges {
    /// How far back, such as 30m or 2d. The default is 1h.
    since: Option<String>,
    namespace: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProposeAction {
    /// The id of an open incident.
    incident: String,
    #[serde(rename = "type")]
    kind: String,
    /// KIND/NAME. The default is the incident's target.
    target: Option<String>,
    /// The default is the incident's.
    namespace: Option<String>,
    #[serde(default)]
    arguments: Map<String, Value>,
    /// Why, for the person who decides.
    reason: String,
}

fn refused(error: impl ToString) -> Error {
    Error::Refused(error.to_string())
}

fn incident_id(id: &str) -> Result<IncidentId, Error> {
    id.parse()
        .map_err(|_| refused("that is no incident's id; list_incidents gives them"))
}

fn listing(scan: &Scan) -> Value {
    let incidents: Vec<_> = scan
        .incidents
        .iter()
        .map(|incident| verdict::brief(incident))
        .collect();
    json!({"complete": scan.complete, "warnings": scan.warnings, "log_coverage": scan.logs, "ignored": scan.ignored.len(), "incidents": incidents})
}

async fn admit(caller: &Caller<'_>, namespace: Option<&str>) -> Result<(), Error> {
    let scope = caller.engine.cluster(None).await?.scope().clone();
    match namespace.filter(|name| !scope.contains(name)) {
        Some(namespace) => Err(refused(format!(
            "{namespace} is out of this server's scope, which is {scope}"
        ))),
        None => Ok(()),
    }
}

impl Call for ListIncidents {
    const NAME: &str = "list_incidents";

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        admit(caller, self.namespace.as_deref()).await?;
        let is_chosen = |target: &Target| {
            self.namespace
                .as_ref()
                .is_none_or(|name| *name == target.namespace)
        };
        Ok(listing(&caller.engine.catch_up_where(is_chosen).await?))
    }
}

impl Call for GetIncident {
    const NAME: &str = "get_incident";

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        Ok(verdict::full(
            &*caller
                .engine
                .incident_in_scope(incident_id(&self.id)?)
                .await?,
        ))
    }
}

impl Call for Investigate {
    const NAME: &str = "investigate";

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        let target =
            Target::parse(&self.target, &self.namespace.unwrap_or_default()).map_err(refused)?;
        Ok(listing(
            &caller.engine.investigate(None, &target, None).await?,
        ))
    }
}

impl Call for ListChanges {
    const NAME: &str = "list_changes";

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        admit(caller, self.namespace.as_deref()).await?;
        let within = wording::parse_span(self.since.as_deref().unwrap_or("1h")).map_err(refused)?;
        let found = caller.engine.changes(None, within).await?;
        let is_chosen = |change: &&ObjectChange| {
            self.namespace
                .as_ref()
                .is_none_or(|name| *name == change.target.namespace)
        };
        let changes: Vec<_> = found
            .changes
            .iter()
            .filter(is_chosen)
            .map(ObjectChange::to_json)
            .collect();
        Ok(
            json!({"complete": found.complete, "unread": found.unread, "gaps": found.gaps, "changes": changes}),
        )
    }
}

impl Call for ProposeAction {
    const NAME: &str = "propose_action";
    const IS_READ_ONLY: bool = false;

    fn description() -> Option<String> {
        let lead = "Puts a proposal before a person, who reviews it in Watchstand's console. It changes nothing by itself. Its target must be the \
            incident's or one that specs join to it, and its images and addresses must exist in the cluster or its history. The types:";
        Some(format!("{lead}\n{}", prompts::action_list()))
    }

    async fn run(self, caller: &Caller<'_>) -> Result<Value, Error> {
        let incident = caller
            .engine
            .incident_in_scope(incident_id(&self.incident)?)
            .await?;
        let own = &incident.signal.target;
        let namespace = self.namespace.as_ref().unwrap_or(&own.namespace);
        let target = self
            .target
            .map_or_else(|| Ok(own.clone()), |name| Target::parse(&name, namespace))
            .map_err(refused)?;
        admit(caller, Some(&target.namespace)).await?;
        let origin = Origin::Mcp {
            client: caller.name.clone(),
            reason: self.reason,
        };
        Ok(verdict::action(
            &caller
                .engine
                .suggest(
                    incident.id,
                    &self.kind,
                    target,
                    &self.arguments.into(),
                    origin,
                )
                .await?,
        ))
    }
}
