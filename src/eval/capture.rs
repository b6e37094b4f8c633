//! Turns a real incident into a case.

use std::path::Path;

use super::Error;
use super::key::{COLUMNS, Key};
use super::suite::{KEY_FILE, SNAPSHOT_FILE};
use crate::engine::Engine;
use crate::incident::{Incident, IncidentId};

/// The operator's own answer. What is left out is taken from the standing diagnosis.
#[derive(Debug, Default)]
pub struct Answer {
    pub categories: Option<String>,
    pub matches: Option<String>,
    pub actions: Option<String>,
}

/// Records the incident's namespaces into `folder`, beside an answer key, and gives the key's text.
pub async fn capture(
    engine: &Engine,
    id: IncidentId,
    folder: &Path,
    answer: Answer,
) -> Result<String, Error> {
    let (key_path, snapshot_path) = (folder.join(KEY_FILE), folder.join(SNAPSHOT_FILE));
    if key_path.exists() || snapshot_path.exists() {
        return Err(Error::file(
            folder,
            "it holds a case already; name a new folder",
        ));
    }
    engine.cluster(None).await?;
    let incident = engine
        .incidents()
        .into_iter()
        .find(|incident| incident.id == id && !incident.state.is_over());
    let incident = incident.ok_or_else(|| Error::Refused(format!("incident {id} is not open on this cluster; a case can be captured only while the fault is there")))?;
    let key = key_text(&incident, answer)?;

    let target = &incident.signal.target;
    let traced = incident
        .rules
        .iter()
        .flat_map(|rules| &rules.traced)
        .chain(&incident.signal.dependents);
    let namespaces: Vec<_> = traced
        .chain([target])
        .map(|target| target.namespace.clone())
        .filter(|name| !name.is_empty())
        .collect();
    let captured = engine.snapshot(&namespaces).await?;
    std::fs::create_dir_all(folder).map_err(|error| Error::file(folder, error))?;
    std::fs::write(&snapshot_path, captured.bytes)
        .map_err(|error| Error::file(&snapshot_path, error))?;
    std::fs::write(&key_path, &key).map_err(|error| Error::file(&key_path, error))?;
    Ok(key)
}

fn key_text(incident: &Incident, answer: Answer) -> Result<String, Error> {
    let standing = incident.standing().cloned().unwrap_or_default();
    let proposed: Vec<_> = standing
        .plan
        .proposals
        .iter()
        .map(|proposal| proposal.change.kind().to_string())
        .collect();
    let or = |given: String, otherwise: &str| {
        if given.is_empty() {
            otherwise.to_owned()
        } else {
            given
        }
    };
    let row = [
        or(incident.signal.target.namespace.clone(), "-"),
        incident.signal.target.to_string(),
        answer.categories.unwrap_or_else(|| {
            standing
                .primary()
                .map(|primary| primary.category)
                .unwrap_or_default()
                .to_string()
        }),
        or(answer.matches.unwrap_or_default(), "-"),
        answer
            .actions
            .unwrap_or_else(|| or(proposed.join("|"), "none")),
    ];
    let cells = row.each_ref().map(String::as_str);
    Key::from_cells(cells).map_err(Error::Refused)?;
    let mut writer = csv::WriterBuilder::new()
        .delimiter(b'\t')
        .from_writer(Vec::new());
    writer
        .write_record(COLUMNS)
        .and_then(|()| writer.write_record(cells))
        .map_err(|error| Error::Refused(error.to_string()))?;
    Ok(String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned())
}
