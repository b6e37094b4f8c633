//! Maintenance windows: times at which nothing runs without a person.

use jiff::Timestamp;
use jiff::civil::{Time, Weekday};
use jiff::tz::TimeZone;
use serde::Deserialize;

const DAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
    ("sunday", Weekday::Sunday),
];

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(try_from = "Written")]
pub enum Window {
    Once {
        from: Timestamp,
        to: Timestamp,
    },
    /// Opens on each of `days`, or daily if there are none, and may run past midnight.
    Weekly {
        days: Vec<Weekday>,
        from: Time,
        to: Time,
        zone: TimeZone,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    from: String,
    to: String,
    #[serde(default)]
    days: Vec<String>,
    time_zone: Option<String>,
}

impl Window {
    /// When the window closes, in words, if it is open at `now`.
    pub(super) fn open_until(&self, now: Timestamp) -> Option<String> {
        match self {
            Self::Once { from, to } => (*from..*to).contains(&now).then(|| to.to_string()),
            Self::Weekly {
                days,
                from,
                to,
                zone,
            } => {
                let local = now.to_zoned(zone.clone());
                let (day, time) = (local.weekday(), local.time());
                let opens_on = |day| days.is_empty() || days.contains(&day);
                let open = if from < to {
                    opens_on(day) && (*from..*to).contains(&time)
                } else {
                    (opens_on(day) && time >= *from) || (opens_on(day.previous()) && time < *to)
                };
                let zone = zone.iana_name().unwrap_or("UTC");
                open.then(|| format!("{} {zone}", to.strftime("%H:%M")))
            }
        }
    }
}

impl TryFrom<Written> for Window {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        if let (Ok(from), Ok(to)) = (written.from.parse(), written.to.parse()) {
            if !written.days.is_empty() || written.time_zone.is_some() {
                return Err("a window between two dates takes no `days` or `time_zone`".into());
            }
            if from >= to {
                return Err("this window ends before it starts".into());
            }
            return Ok(Self::Once { from, to });
        }
        let (from, to) = (time_of_day(&written.from)?, time_of_day(&written.to)?);
        if from == to {
            return Err("this window is empty: `from` and `to` are the same".into());
        }
        let zone = match &written.time_zone {
            Some(name) => TimeZone::get(name).map_err(|_| {
                format!("{name:?} is not a known time zone: use a name such as \"Europe/Paris\"")
            })?,
            None => TimeZone::UTC,
        };
        let days = written.days.iter().map(|day| weekday(day));
        Ok(Self::Weekly {
            days: days.collect::<Result<_, _>>()?,
            from,
            to,
            zone,
        })
    }
}

fn time_of_day(written: &str) -> Result<Time, String> {
    Time::strptime("%H:%M", written).map_err(|_| {
        format!(
            "{written:?} is not a time: write both ends as \"22:00\", or both as \"2026-03-01T22:00:00Z\""
        )
    })
}

fn weekday(written: &str) -> Result<Weekday, String> {
    let lower = written.to_lowercase();
    DAYS.into_iter()
        .find(|(name, _)| lower.len() >= 3 && name.starts_with(&lower))
        .map(|(_, day)| day)
        .ok_or_else(|| format!("{written:?} is not a day: use mon, tue, wed, thu, fri, sat or sun"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_open(window: &str, at: &str) -> bool {
        let window: Window = toml::from_str(window).unwrap();
        window.open_until(at.parse().unwrap()).is_some()
    }

    #[test]
    fn a_weekly_window_runs_past_midnight_into_the_next_day() {
        let saturday_night = "days = ['Sat']\nfrom = '22:00'\nto = '02:00'";
        for (at, open) in [
            ("2026-03-07T01:00:00Z", false),
            ("2026-03-07T21:59:59Z", false),
            ("2026-03-07T22:00:00Z", true),
            ("2026-03-08T01:59:59Z", true),
            ("2026-03-08T02:00:00Z", false),
            ("2026-03-08T23:00:00Z", false),
        ] {
            assert_eq!(is_open(saturday_night, at), open, "{at}");
        }
    }

    #[test]
    fn a_dated_window_opens_once() {
        let freeze = "from = '2026-03-01T00:00:00+01:00'\nto = '2026-03-02T00:00:00Z'";
        assert!(is_open(freeze, "2026-02-28T23:30:00Z"));
        assert!(!is_open(freeze, "2026-03-08T12:00:00Z"));
    }
}
