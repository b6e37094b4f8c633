//! In format 1 an action was one write. From format 2 it is a list of steps.

use rusqlite::{Connection, params};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Error;
use crate::actions::{Change, Intent, Purpose, StepRecord, StepState, Write};
use crate::incident::{Alert, Target};
use crate::json::Json;
use crate::wording;

/// A record that cannot be read is left as it is, and is set aside when it is next loaded.
pub fn migrate(connection: &Connection) -> Result<(), Error> {
    let mut select = connection
        .prepare("SELECT id, body FROM actions WHERE json_valid(body) AND typeof(body) = 'text'")?;
    let rows = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    for (id, body) in rows.collect::<Result<Vec<(i64, String)>, _>>()? {
        if let Some(action) = serde_json::from_str(&body).ok().and_then(with_step) {
            connection.execute(
                "UPDATE actions SET body = ?2 WHERE id = ?1",
                params![id, action.to_string()],
            )?;
        }
    }
    Ok(())
}

fn with_step(mut action: Value) -> Option<Value> {
    fn read<T: for<'a> Deserialize<'a>>(action: &Value, pointer: &str) -> Option<T> {
        T::deserialize(action.at(pointer)).ok()
    }
    let change: Change = read(&action, "/proposal/change")?;
    let target: Target = read(&action, "/proposal/target")?;
    let labels: Vec<_> = read(&action, "/record/grounds/alerts").unwrap_or_default();
    let write = match &change {
        Change::RestartPod(_) => Write::Evict,
        Change::DeleteJob(_) => Write::Delete(None),
        Change::SilenceAlert(silence) => Write::Silence {
            alerts: labels.clone(),
            duration: wording::parse_span(&silence.duration).ok()?,
        },
        _ => Write::Patch(read(&action, "/record/fields").unwrap_or_default()),
    };
    let intent: Option<Intent> = read(&action, "/record/attempt/intent");
    let state = if action["state"] == "rolled_back" {
        StepState::Undone
    } else if action["executed_at"].is_null() || intent == Some(Intent::Apply) {
        StepState::Pending
    } else {
        StepState::Written
    };
    let attempted = match intent {
        Some(Intent::Undo) => Some(write.reversed()?),
        Some(Intent::Apply) => Some(write.clone()),
        None => None,
    };
    let step = StepRecord {
        state,
        baseline: read(&action, "/baseline")?,
        workload: read(&action, "/workload")?,
        workload_uid: read(&action, "/workload_uid")?,
        write: Some(write),
        template: read(&action, "/record/template").unwrap_or_default(),
        restarts: read(&action, "/record/restarts").unwrap_or_default(),
        unannounced: read(&action, "/record/unannounced").unwrap_or_default(),
        ..StepRecord::new(change, target, Purpose::Fix)
    };
    let alert = |labels: std::collections::BTreeMap<String, String>| Alert {
        name: labels.get("alertname").cloned().unwrap_or_default(),
        firing: true,
        labels,
        ..Alert::default()
    };

    action.as_object_mut()?.remove("baseline");
    let record = action.get_mut("record")?.as_object_mut()?;
    record.retain(|key, _| {
        !matches!(
            key.as_str(),
            "fields" | "template" | "restarts" | "unannounced"
        )
    });
    record.insert("steps".into(), json!([step]));
    if let Some(Value::Object(grounds)) = record.get_mut("grounds") {
        grounds.insert(
            "alerts".into(),
            json!(labels.into_iter().map(alert).collect::<Vec<_>>()),
        );
    }
    if let (Some(Value::Object(attempt)), Some(write)) = (record.get_mut("attempt"), attempted) {
        attempt.extend([("step".into(), json!(0)), ("write".into(), json!(write))]);
    }
    Some(action)
}
