//! In the demo, a log that was still being written repeats its last seconds, or its errors would seem to have stopped.

use jiff::{SignedDuration, Timestamp};

use crate::cluster::recording::{Log, split_timestamp};

const PERIOD: SignedDuration = SignedDuration::from_secs(10);
/// Taking a snapshot takes a while, so a busy log may end this long before it.
const STILL_WRITTEN: SignedDuration = SignedDuration::from_secs(30);
const LEAST_LINES: usize = 3;
const MOST_PERIODS: i32 = 60;

/// The last period of one container's log.
pub(super) struct Repeat {
    pub namespace: String,
    pod: String,
    container: String,
    /// Each with how long before `end` it was written.
    lines: Vec<(SignedDuration, String)>,
    pub end: Timestamp,
}

impl Repeat {
    /// `None` for a log that had gone quiet, or that only printed a burst as it started.
    pub fn of(log: &Log, recorded_at: Timestamp) -> Option<Self> {
        let timed = log
            .text
            .lines()
            .map(split_timestamp)
            .filter_map(|(at, text)| Some((at?, text)));
        let timed: Vec<_> = timed.collect();
        let (start, end) = (timed.first()?.0, timed.last()?.0);
        let lines = timed
            .iter()
            .map(|(at, text)| (end.duration_since(*at), (*text).to_owned()));
        let lines: Vec<_> = lines.filter(|(before, _)| *before < PERIOD).collect();
        let is_steady = lines.len() >= LEAST_LINES
            && lines[0].0 > PERIOD / 2
            && end.duration_since(start) > PERIOD;
        (is_steady && !log.previous && recorded_at.duration_since(end) < STILL_WRITTEN).then(|| {
            Self {
                namespace: log.namespace.clone(),
                pod: log.pod.clone(),
                container: log.container.clone(),
                lines,
                end,
            }
        })
    }

    /// The log as it would stand now, if it is this one's.
    pub fn continued(&self, log: &Log, now: Timestamp) -> Option<Log> {
        if (&log.namespace, &log.pod, &log.container, log.previous)
            != (&self.namespace, &self.pod, &self.container, false)
        {
            return None;
        }
        let last =
            i32::try_from(now.duration_since(self.end).as_secs() / PERIOD.as_secs() + 1).ok()?;
        let mut log = log.clone();
        for period in (last - MOST_PERIODS).max(1)..=last {
            for (before, text) in &self.lines {
                let at = self.end.checked_add(PERIOD * period - *before).ok()?;
                if at <= now {
                    let gap = if log.text.ends_with('\n') { "" } else { "\n" };
                    log.text += &format!("{gap}{at} {text}\n");
                }
            }
        }
        Some(log)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn log(seconds: impl Iterator<Item = i64>) -> Log {
        Log {
            namespace: "shop".into(),
            pod: "cart".into(),
            container: "app".into(),
            previous: false,
            text: seconds
                .map(|second| format!("{} line {second}\n", at(second)))
                .collect(),
            refused_with: None,
        }
    }

    #[test]
    fn a_busy_log_goes_on_and_a_quiet_one_does_not() {
        let busy = log(0..=60);
        let continued = Repeat::of(&busy, at(61))
            .unwrap()
            .continued(&busy, at(3603))
            .unwrap();
        assert!(continued.text.ends_with(&format!("{} line 53\n", at(3603))));
        assert!(Repeat::of(&busy, at(200)).is_none());
        assert!(Repeat::of(&log([0, 60, 60, 60].into_iter()), at(61)).is_none());
    }
}
