//! Finds out which of our changes something else has since taken back, so that no handover calls them live.

use futures::StreamExt;
use jiff::SignedDuration;

use super::Error;
use super::session::Session;
use crate::actions::{StepRecord, StepState, Write};
use crate::cluster::{self, Reader};
use crate::incident::Action;
use crate::k8s::fields;

const LOOK_BACK: SignedDuration = SignedDuration::from_hours(30 * 24);
const MOST_ACTIONS: usize = 200;
const SIDE_BY_SIDE: usize = 16;

/// It only reads the cluster. An action that cannot be looked at keeps what was last known of it.
pub async fn look(session: &Session) -> Result<(), Error> {
    let mut written = session
        .store
        .actions_executed_since(session.cluster.now() - LOOK_BACK)?;
    written.retain(|action| {
        action.can_undo()
            && session
                .cluster
                .scope()
                .contains(&action.proposal.target.namespace)
    });
    let reader = &session.cluster.reader().sharing();
    let newest: Vec<_> = written
        .into_iter()
        .rev()
        .take(MOST_ACTIONS)
        .map(|action| note(session, reader, action))
        .collect();
    let looked: Vec<_> = futures::stream::iter(newest)
        .buffer_unordered(SIDE_BY_SIDE)
        .collect()
        .await;
    looked.into_iter().collect()
}

async fn note(session: &Session, reader: &Reader, action: Action) -> Result<(), Error> {
    let mut is_live = false;
    for step in action
        .steps()
        .iter()
        .filter(|step| step.state == StepState::Written)
    {
        is_live = is_live || holds(reader, step).await?;
    }
    if session
        .incident(action.incident)?
        .overwritten
        .contains(&action.id)
        == is_live
    {
        session
            .store
            .change_incident(action.incident, |incident| match is_live {
                true => incident.overwritten.retain(|id| *id != action.id),
                false => incident.overwritten.push(action.id),
            })?;
    }
    Ok(())
}

/// Whether any of what the step wrote is still there.
async fn holds(reader: &Reader, step: &StepRecord) -> Result<bool, cluster::Error> {
    let Some(write) = step
        .write
        .as_ref()
        .filter(|write| !write.goes_to_alertmanager())
    else {
        return Ok(true);
    };
    let target = write.object(&step.target);
    let object = match reader
        .get(&target.api_kind(), &target.namespace, &target.name)
        .await
    {
        Err(error) if error.is_not_found() => None,
        found => Some(found?),
    };
    let written = write.essential_fields();
    Ok(match write {
        Write::Patch(_) => {
            object.is_some_and(|object| fields::drifted(&object, &written).len() < written.len())
        }
        Write::Create(_) => object.is_some(),
        Write::Delete(_) => object.is_none(),
        Write::Evict | Write::Drain(_) | Write::Silence { .. } | Write::ExpireSilences => false,
    })
}
