//! What an event is about, and when it happened.

use jiff::Timestamp;

use super::core::Event;
use super::text;

pub fn is_warning(event: &Event) -> bool {
    text(&event.type_) == "Warning"
}

/// When it last happened.
pub fn last_seen(event: &Event) -> Option<Timestamp> {
    let in_series = || Some(event.series.as_ref()?.last_observed_time.as_ref()?.0);
    in_series()
        .or(event.last_timestamp.as_ref().map(|time| time.0))
        .or(event.event_time.as_ref().map(|time| time.0))
        .or(event
            .metadata
            .creation_timestamp
            .as_ref()
            .map(|time| time.0))
}

/// `Kind/name`.
pub fn subject(event: &Event) -> String {
    let about = &event.involved_object;
    format!("{}/{}", text(&about.kind), text(&about.name))
}
