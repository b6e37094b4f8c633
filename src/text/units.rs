//! Durations and Kubernetes quantities, read and written.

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

/// A Kubernetes quantity in base units: `500m` is 0.5 and `1Ki` is 1024.
pub fn quantity(text: &str) -> Option<f64> {
    let text = text.trim();
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let value: f64 = number.parse().ok()?;
    let scaled = match &text[number.len()..] {
        "" => value,
        "n" => value / 1e9,
        "u" => value / 1e6,
        "m" => value / 1e3,
        suffix => {
            let power_in = |units: [&str; 6]| Some(1 + units.iter().position(|u| *u == suffix)?);
            match power_in(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
                Some(power) => value * 1024_f64.powi(power as i32),
                None => value * 1000_f64.powi(power_in(["k", "M", "G", "T", "P", "E"])? as i32),
            }
        }
    };
    scaled.is_finite().then_some(scaled)
}

/// Bytes as a valid quantity with no fraction: `48Mi`, `2Gi`, `1536Mi`.
pub fn bytes_quantity(bytes: f64) -> String {
    for (power, unit) in [(4, "Ti"), (3, "Gi"), (2, "Mi"), (1, "Ki")] {
        let scaled = bytes / 1024_f64.powi(power);
        if scaled >= 10.0 || (scaled >= 1.0 && scaled.fract() == 0.0) {
            return format!("{scaled:.0}{unit}");
        }
    }
    format!("{bytes:.0}")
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

    #[test]
    fn quantities() {
        let read = ["500m", "1Ki", "2", "1e3", "1.5G"].map(quantity);
        assert_eq!(read, [0.5, 1024.0, 2.0, 1000.0, 1.5e9].map(Some));
        assert_eq!(["", "Mi", "1MB", "inf", "1e999"].map(quantity), [None; 5]);
        for text in ["48Mi", "2Gi", "1536Mi", "512"] {
            assert_eq!(bytes_quantity(quantity(text).unwrap()), text);
        }
    }
}
