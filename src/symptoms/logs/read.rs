//! The last minutes of one container's log, from the kubelet or else from Loki.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;

use super::View;
use super::series::seconds;
use crate::cluster::{Error, LogQuery, Reader};
use crate::logs::{Line, Log};
use crate::telemetry::{Source, Telemetry, Window};
use crate::text;

pub const WINDOW: Duration = Duration::from_secs(600);
pub const TAIL: u32 = 400;
/// For a log so busy with errors that the first look spans too little time to judge.
const LONG_TAIL: u32 = 4_000;
/// The fewest lines that a recording keeps of a log.
const RECORDED_TAIL: usize = 100;
const PROXIES: [&str; 4] = [
    "istio-proxy",
    "linkerd-proxy",
    "kuma-sidecar",
    "consul-dataplane",
];

#[derive(Debug, Clone)]
pub struct Recent {
    pub log: Log,
    pub view: View,
    pub bytes: usize,
    pub requests: usize,
}

impl View {
    /// For a log that gave `lines` when asked for `tail`. Blank ones may have been dropped since.
    pub fn of(reader: &Reader, lines: usize, tail: u32, hold: Duration) -> Self {
        let most = if reader.recorded().is_some() {
            RECORDED_TAIL.min(tail as usize)
        } else {
            tail as usize
        };
        Self {
            now: reader.now(),
            hold,
            is_cut: lines >= most * 9 / 10,
        }
    }
}

/// A mesh's proxy repeats what the program and its callers log.
pub fn is_proxy(container: &str) -> bool {
    PROXIES.contains(&container)
}

pub async fn read(
    reader: &Reader,
    telemetry: Option<&Telemetry>,
    [namespace, pod, container]: [&str; 3],
    hold: Duration,
) -> Result<Recent, Error> {
    let look = async |tail: u32| {
        let query = LogQuery {
            container: Some(container.to_owned()),
            previous: false,
            tail: Some(tail),
            since: Some(WINDOW),
            timestamps: true,
        };
        let raw = reader.logs(namespace, pod, &query).await?;
        Ok::<_, Error>(Recent {
            log: Log::parse(&text::clean(&raw)),
            view: View::of(reader, raw.lines().count(), tail, hold),
            bytes: raw.len(),
            requests: 1,
        })
    };
    let first = match look(TAIL).await {
        Ok(first) => first,
        Err(error) => {
            let (Some(telemetry), now) = (telemetry, reader.now()) else {
                return Err(error);
            };
            let lines = from_loki(telemetry, [namespace, pod, container], now)
                .await
                .ok_or(error)?;
            return Ok(Recent {
                bytes: lines.iter().map(|line| line.text.len()).sum(),
                view: View {
                    now,
                    hold,
                    is_cut: lines.len() >= TAIL as usize,
                },
                log: Log::of(lines),
                requests: 2,
            });
        }
    };
    let began = first.log.lines.first().and_then(|line| line.at);
    let is_brief =
        began.is_some_and(|began| seconds(began, first.view.now) < 2.0 * hold.as_secs_f64());
    if !(first.view.is_cut && is_brief && reader.recorded().is_none())
        || super::failures(&first.log, first.view).is_empty()
    {
        return Ok(first);
    }
    let second = look(LONG_TAIL).await?;
    Ok(Recent {
        bytes: first.bytes + second.bytes,
        requests: 2,
        ..second
    })
}

/// For when the kubelet gives no log.
pub async fn from_loki(
    telemetry: &Telemetry,
    [namespace, pod, container]: [&str; 3],
    now: Timestamp,
) -> Option<Vec<Line>> {
    if !telemetry.has(Source::Loki) {
        return None;
    }
    let window = Window::ending(now, WINDOW);
    let answer = telemetry
        .container_logs(namespace, Some(pod), window, TAIL as usize)
        .await
        .ok()?;
    let own = answer
        .found
        .iter()
        .filter(|entry| entry.container().is_none_or(|name| name == container));
    let lines: Vec<Line> = own
        .map(|entry| Line {
            at: Some(entry.at),
            text: entry.line.clone(),
        })
        .collect();
    // Loki's silence does not tell a quiet pod from one whose logs it is not sent.
    (answer.partial.is_none() && !lines.is_empty()).then_some(lines)
}

/// By namespace and name. It only orders the reading, so a failure costs nothing but time.
pub async fn pods_with_errors(telemetry: &Telemetry, now: Timestamp) -> HashSet<(String, String)> {
    let query = r#"{namespace=~".+"} |~ `(?i)error|exception|fatal|" 5\d\d `"#;
    if !telemetry.has(Source::Loki) {
        return HashSet::new();
    }
    let window = Window::ending(now, Duration::from_secs(60));
    let entries = telemetry
        .query_logs(query, window, 1_000)
        .await
        .map(|answer| answer.found)
        .unwrap_or_default();
    let pods = entries.iter().filter_map(|entry| {
        Some((
            entry.stream.get("namespace")?.clone(),
            entry.pod()?.to_owned(),
        ))
    });
    pods.collect()
}
