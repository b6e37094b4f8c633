//! Which logs are recorded, and how much of each.

use serde_json::Value;

use super::{Log, split_timestamp};
use crate::cluster::{LogQuery, Reader};
use crate::json::Json;
use crate::text;

const MAX_LOG_BYTES: usize = 256 << 10;
const TROUBLED_TAIL: u32 = 1_000;
const HEALTHY_TAIL: u32 = 400;

/// Each with whether its pod shows any trouble.
pub(super) fn logs_of(pod: &Value) -> Vec<(bool, Log)> {
    let statuses = || {
        ["/status/initContainerStatuses", "/status/containerStatuses"]
            .into_iter()
            .flat_map(|list| pod.list(list))
    };
    let restarted = |status: &Value| status.int("/restartCount") > Some(0);
    let troubled = pod.text("/status/phase") != "Succeeded"
        && statuses().any(|status| !status.flag("/ready") || restarted(status));
    let runs = statuses().flat_map(|status| {
        let previous = restarted(status).then_some((status, true));
        std::iter::once((status, false)).chain(previous)
    });
    runs.map(|(status, previous)| {
        let log = Log {
            namespace: pod.text("/metadata/namespace").into(),
            pod: pod.text("/metadata/name").into(),
            container: status.text("/name").into(),
            previous,
            ..Log::default()
        };
        (troubled, log)
    })
    .collect()
}

/// The text is not yet redacted.
pub(super) async fn fetch_log(reader: &Reader, log: Log, troubled: bool) -> Log {
    let query = LogQuery {
        container: Some(log.container.clone()),
        previous: log.previous,
        tail: Some(if troubled {
            TROUBLED_TAIL
        } else {
            HEALTHY_TAIL
        }),
        since: None,
        timestamps: true,
    };
    match reader.logs(&log.namespace, &log.pod, &query).await {
        Ok(mut text) => {
            // All logs are held until the end. Twice what is kept leaves redaction the start of any secret.
            let cut = text.floor_char_boundary(text.len().saturating_sub(2 * MAX_LOG_BYTES));
            let start = text.get(..cut).and_then(|dropped| dropped.rfind('\n'));
            text = text.split_off(start.map_or(0, |at| at + 1));
            Log { text, ..log }
        }
        Err(error) => Log {
            text: error.message(),
            refused_with: Some(error.status().unwrap_or(400)),
            ..log
        },
    }
}

/// Timestamps are set aside while redacting, since they would break up a secret that spans lines.
pub(super) fn redacted_tail(raw: &str) -> String {
    let sanitised: Vec<_> = raw
        .lines()
        .map(split_timestamp)
        .map(|(time, line)| (time, text::sanitize(line).replace('\n', " ")))
        .collect();
    let joined: String = sanitised
        .iter()
        .flat_map(|(_, line)| [line.as_str(), "\n"])
        .collect();
    let redacted = text::redact(&joined).text;
    let mut room = MAX_LOG_BYTES;
    let lines: Vec<String> = sanitised
        .iter()
        .zip(redacted.lines())
        .map(|((time, _), line)| {
            time.map_or_else(|| format!("{line}\n"), |time| format!("{time} {line}\n"))
        })
        .collect();
    let fitting = lines.iter().rev().take_while(|line| {
        room.checked_sub(line.len())
            .map(|left| room = left)
            .is_some()
    });
    let dropped = lines.len() - fitting.count();
    let mark = (dropped > 0).then(|| format!("[{dropped} earlier lines were not recorded]\n"));
    mark.into_iter()
        .chain(lines.into_iter().skip(dropped))
        .collect()
}
