//! Durations, read and written.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration; write it like 90s, 15m, 1h30m or 2d, up to 10 years")]
pub struct SpanError(String);

/// Small enough to add to any clock without overflow.
const LONGEST_SPAN: Duration = Duration::from_hours(3650 * 24);

/// A duration in its largest unit, rounded down: `45s`, `6m`, `2h`, `3d`.
pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Reads `250ms`, `90s`, `1h30m`, `1.5h`, `2d` or `1w`.
pub fn parse_span(text: &str) -> Result<Duration, SpanError> {
    let read = || {
        let span: Span = if text.trim() == "0" {
            Span::new()
        } else {
            text.trim().parse().ok()?
        };
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Duration::try_from(duration)
            .ok()
            .filter(|span| *span <= LONGEST_SPAN)
    };
    read().ok_or_else(|| SpanError(super::clip(text, 40)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans() {
        assert_eq!(parse_span("1h30m"), Ok(Duration::from_secs(5400)));
        assert_eq!(parse_span(" 1.5s"), Ok(Duration::from_millis(1500)));
        for bad in [
            "",
            "5",
            "m",
            "-1s",
            "1x",
            "1h30",
            "99999999999999999999d",
            "é",
        ] {
            assert!(parse_span(bad).is_err(), "{bad}");
        }
        let shown = [59, 360, 7200, 259_200].map(|s| span(Duration::from_secs(s)));
        assert_eq!(shown, ["59s", "6m", "2h", "3d"]);
    }
}
