//! `watchstand ack`, `note` and `close`

use anyhow::Result;

use super::show::{Detail, Listing};
use super::{Exit, Invocation};
use crate::engine::Triage;
use crate::incident::IncidentId;

/// Say that you are working on an incident
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand ack 7")]
pub struct Ack {
    pub incident: IncidentId,
}

/// Add a note to an incident's timeline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand note 7 'The database team is paged'")]
pub struct Note {
    pub incident: IncidentId,
    pub text: String,
}

/// Close an incident by hand, until its symptom has gone and returned
#[derive(clap::Args)]
#[command(after_help = "Example:\n  watchstand close 7 --reason 'this service is being retired'")]
pub struct Close {
    pub incident: IncidentId,
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
}

pub async fn run(id: IncidentId, triage: Triage, invocation: &Invocation) -> Result<Exit> {
    let (as_json, engine) = (
        invocation.wants_json()?,
        invocation.engine_on_store().await?,
    );
    Listing::stored(&[engine.triage(id, triage).await?]).print(as_json, Detail::Line)?;
    Ok(Exit::Clean)
}
