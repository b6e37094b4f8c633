//! Kubernetes' cron dialect, on top of a parser that speaks Quartz's.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use jiff_cron::Schedule;

use crate::cluster::cache::Seconds;
use crate::wording;

const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

pub(super) enum Cron {
    Every(Seconds),
    /// It fires when any of them does.
    Calendar(Vec<Schedule>, TimeZone),
}

impl Cron {
    /// Nothing for a schedule that we cannot be sure of, which is then not judged.
    pub fn parse(expression: &str, time_zone: &str) -> Option<Self> {
        let zoned = expression
            .strip_prefix("CRON_TZ=")
            .or(expression.strip_prefix("TZ="));
        let (time_zone, expression) = zoned
            .and_then(|rest| rest.split_once(' '))
            .unwrap_or((time_zone, expression));
        if let Some(span) = expression.strip_prefix("@every ") {
            return Some(Self::Every(
                i32::try_from(wording::parse_span(span).ok()?.as_secs())
                    .ok()?
                    .into(),
            ));
        }
        let fields = match expression.trim() {
            "@hourly" => "0 * * * *",
            "@daily" | "@midnight" => "0 0 * * *",
            "@weekly" => "0 0 * * 0",
            "@monthly" => "0 0 1 * *",
            "@yearly" | "@annually" => "0 0 1 1 *",
            fields => fields,
        };
        let fields = fields.replace('?', "*").to_lowercase();
        let &[minute, hour, day, month, weekday] =
            fields.split_whitespace().collect::<Vec<_>>().as_slice()
        else {
            return None;
        };
        let weekdays = weekday_names(weekday)?;
        // Where both are given, a day of the month or a day of the week is enough.
        let days = if day == "*" || weekday == "*" {
            vec![(day, weekdays.as_str())]
        } else {
            vec![(day, "*"), ("*", &weekdays)]
        };
        let schedules = days.iter().map(|(day, weekday)| {
            format!("0 {minute} {hour} {day} {month} {weekday}")
                .parse()
                .ok()
        });
        let zone = if time_zone.is_empty() {
            TimeZone::UTC
        } else {
            TimeZone::get(time_zone).ok()?
        };
        Some(Self::Calendar(schedules.collect::<Option<_>>()?, zone))
    }

    pub fn next_after(&self, time: Seconds) -> Option<Seconds> {
        match self {
            Self::Every(interval) => Some(time + interval),
            Self::Calendar(schedules, zone) => {
                let start = Timestamp::from_second(time).ok()?.to_zoned(zone.clone());
                let firings = schedules
                    .iter()
                    .filter_map(|schedule| schedule.after(start.clone()).next());
                firings.map(|firing| firing.timestamp().as_second()).min()
            }
        }
    }

    pub fn fires_at(&self, time: Seconds) -> bool {
        matches!(self, Self::Every(_)) || self.next_after(time - 1) == Some(time)
    }
}

/// Kubernetes counts Sunday as 0 and the parser as 1, so the days are spelled out.
fn weekday_names(field: &str) -> Option<String> {
    let day = |text: &str| {
        DAYS.iter()
            .position(|name| *name == text)
            .or(text.parse().ok())
            .filter(|day| *day < DAYS.len())
    };
    let mut names = Vec::new();
    for term in field.split(',') {
        let (range, step) = term
            .split_once('/')
            .map_or((term, None), |(range, step)| (range, Some(step)));
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (0, 6),
            Some((first, last)) => (day(first)?, day(last)?),
            None => (day(range)?, if step.is_some() { 6 } else { day(range)? }),
        };
        let step = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0))?;
        names.extend(DAYS.get(first..=last)?.iter().step_by(step).copied());
    }
    Some(names.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_fire_when_kubernetes_would_run_them() {
        let thursday: Timestamp = "2026-01-01T12:00:00Z".parse().unwrap();
        for (expression, zone, expected) in [
            ("*/15 * * * *", "", "2026-01-01T12:15:00Z"),
            ("0 3 * * 0", "", "2026-01-04T03:00:00Z"),
            ("0 3 ? * 1-2,SAT", "", "2026-01-03T03:00:00Z"),
            ("0 3 20 * 1", "", "2026-01-05T03:00:00Z"),
            ("30 4 1 Feb *", "", "2026-02-01T04:30:00Z"),
            ("@daily", "UTC", "2026-01-02T00:00:00Z"),
            ("@every 90m", "", "2026-01-01T13:30:00Z"),
        ] {
            let next = Cron::parse(expression, zone)
                .unwrap()
                .next_after(thursday.as_second())
                .unwrap();
            assert_eq!(
                Timestamp::from_second(next).unwrap().to_string(),
                expected,
                "{expression}"
            );
        }
        for unreadable in [
            "",
            "* * *",
            "0 0 * * 9",
            "0 0 * * 5-1/0",
            "0 0 * * 4-2",
            "TZ=Nowhere/Land 0 0 * * *",
        ] {
            assert!(Cron::parse(unreadable, "").is_none(), "{unreadable}");
        }
    }
}
