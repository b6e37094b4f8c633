//! The time as the cluster sees it, which is what its objects' timestamps must be compared with.

use jiff::{SignedDuration, Timestamp};

/// An HTTP date has whole seconds and takes time to arrive, so a smaller difference means nothing.
const NOTABLE_SKEW: SignedDuration = SignedDuration::from_secs(15);

#[derive(Debug, Clone, Copy)]
pub(super) enum Clock {
    /// This machine's time plus an offset.
    Running(SignedDuration),
    Stopped(Timestamp),
}

impl Clock {
    pub fn running_from(start: Timestamp) -> Self {
        Self::Running(start.duration_since(Timestamp::now()))
    }

    /// Follows the server's `Date` header where this machine's clock is clearly off.
    pub fn of_server(date: Option<&str>) -> Self {
        match date.and_then(http_date) {
            Some(time) if time.duration_since(Timestamp::now()).abs() > NOTABLE_SKEW => {
                Self::running_from(time)
            }
            _ => Self::Running(SignedDuration::ZERO),
        }
    }

    pub fn now(self) -> Timestamp {
        match self {
            Self::Running(offset) => Timestamp::now()
                .checked_add(offset)
                .unwrap_or(Timestamp::MAX),
            Self::Stopped(time) => time,
        }
    }
}

pub(super) fn http_date(date: &str) -> Option<Timestamp> {
    let parser = jiff::fmt::rfc2822::DateTimeParser::new();
    parser.parse_timestamp(date).ok()
}
