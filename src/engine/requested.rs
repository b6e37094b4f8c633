//! Incidents on objects that the operator names, healthy or not.

use serde_json::json;

use super::session::Session;
use super::{Error, lifecycle};
use crate::actions::Reads;
use crate::cluster::Reader;
use crate::incident::{Effect, Incident, IncidentId, IncidentKind, Signal, Target};
use crate::json::Json;
use crate::text::{self, Clean};
use crate::wording;

/// Fills in the namespace of an object that was named without one.
pub fn locate(session: &Session, target: &Target) -> Target {
    let namespace = match (target.namespace.as_str(), session.scope().as_slice()) {
        ("", [only]) => only.clone(),
        ("", _) => session.cluster.default_namespace().to_owned(),
        (given, _) => given.to_owned(),
    };
    Target::new(&namespace, &target.api_kind(), &target.name)
}

/// A signal for the object's top controller, on the operator's word alone.
pub async fn signal(session: &Session, reader: &Reader, target: &Target) -> Result<Signal, Error> {
    let namespace = &target.namespace;
    if !session.cluster.scope().contains(namespace) {
        return Err(Error::Refused(format!(
            "{namespace} is out of scope; switch to it with `:ns {namespace}`, or pass it with -n"
        )));
    }
    let object = match reader
        .get(&target.api_kind(), namespace, &target.name)
        .await
    {
        // Its deletion can still be reverted.
        Err(error) if error.is_not_found() && was_deleted(session, target) => {
            json!({"kind": target.api_kind(), "metadata": {"namespace": namespace, "name": target.name}})
        }
        Err(error) if error.is_not_found() => return Err(absent(session, target).await),
        found => found?,
    };
    let owners = reader.owner_chain(&object).await?;
    let top = owners.last().unwrap_or(&object);
    Ok(Signal {
        target: Target::of(top),
        uid: top.text("/metadata/uid").to_owned(),
        kind: IncidentKind::Requested,
        effect: Effect::None,
        since: session.cluster.now(),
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
pub fn incident(session: &Session, requested: &Signal) -> IncidentId {
    let incident = session
        .incidents
        .incident_for(requested, session.cluster.now(), |_| {});
    if incident.signal.kind == IncidentKind::Requested {
        session.incidents.change(incident.id, |incident| {
            (incident.signal, incident.only_victims) = (requested.clone(), false);
            incident.opened_at = incident
                .actions
                .first()
                .map_or(requested.since, |_| incident.opened_at);
        });
    }
    incident.id
}

/// Says why not, if a new investigation would replace the evidence behind an action.
pub fn may_investigate(incident: &Incident) -> Result<(), Error> {
    let way_out = match incident.state {
        _ if !lifecycle::keeps_its_evidence(incident) => return Ok(()),
        state if state.is_over() => "investigate its workload for a fresh look",
        _ => "look again once its action has been checked",
    };
    Err(Error::Refused(format!(
        "incident {} is {}, so its evidence stays as it is; {way_out}",
        incident.id, incident.state
    )))
}

fn was_deleted(session: &Session, target: &Target) -> bool {
    let latest = session.store.latest_change(target).ok().flatten();
    !Reads::of(target).pods && latest.is_some_and(|change| change.is_deletion())
}

async fn absent(session: &Session, target: &Target) -> Error {
    let namespace = Some(target.namespace.as_str()).filter(|name| !name.is_empty());
    let others = session
        .cluster
        .reader()
        .list(&target.api_kind(), namespace, &Default::default())
        .await
        .unwrap_or_default();
    let advice = match wording::near_miss(
        &target.name,
        others.iter().map(|other| other.text("/metadata/name")),
    ) {
        Some(name) => format!("did you mean {}/{}?", target.kind, text::clean(name)),
        None => "check the name, and the namespace with -n".to_owned(),
    };
    Error::Refused(format!("{} was not found; {advice}", target.qualified()))
}
