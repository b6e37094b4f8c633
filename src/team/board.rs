//! What the team's ConfigMap holds. Pure. Anyone who may write it can write anything, so its text is cleaned like a log's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::incident::{Deed, Quarantine, Target, TeamEntry, TeamLimits};
use crate::text;
use crate::wording;

/// Its value is the name of whoever stopped all acting.
const STOP: &str = "stop";
const ENTRY_PREFIX: &str = "entry.";
const KEEP_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A quarter of what a ConfigMap holds, since every teammate reads it every few seconds. The oldest entries give way.
const MAX_BYTES: usize = 256 << 10;
const MAX_TEXT_CHARS: usize = 2000;

#[derive(Debug, Default)]
pub struct Board {
    data: BTreeMap<String, String>,
    /// Oldest first.
    by_target: HashMap<Target, Vec<TeamEntry>>,
}

/// The same for an action in each of its states, so that the newer replaces the older.
pub fn key_of(entry: &TeamEntry) -> String {
    let what = match &entry.deed {
        Deed::Acted { title, .. } => title.clone(),
        _ => entry.words(),
    };
    let digest = Sha256::digest(format!(
        "{} {} {}",
        entry.at,
        entry.target.qualified(),
        one_line(&what)
    ));
    format!("{ENTRY_PREFIX}{}.{digest:.12x}", entry.at.as_second())
}

impl Board {
    /// An entry that cannot be read, such as a later release's, is passed over and left in place.
    pub fn parse(data: BTreeMap<String, String>) -> Self {
        let mut entries: Vec<TeamEntry> = (data.iter())
            .filter(|(key, _)| key.starts_with(ENTRY_PREFIX))
            .filter_map(|(_, value)| {
                serde_json::from_value(cleaned(serde_json::from_str(value).ok()?)).ok()
            })
            .collect();
        entries.sort_by_key(|entry| entry.at);
        let mut by_target: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries {
            by_target
                .entry(entry.target.clone())
                .or_default()
                .push(entry);
        }
        Self { data, by_target }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.data == other.data
    }

    /// Oldest first.
    pub fn about(&self, target: &Target) -> &[TeamEntry] {
        self.by_target.get(target).map_or(&[], Vec::as_slice)
    }

    /// Newest first.
    pub fn entries(&self) -> Vec<TeamEntry> {
        let mut all: Vec<_> = self.by_target.values().flatten().cloned().collect();
        all.sort_by_key(|entry| Reverse(entry.at));
        all
    }

    pub fn is_lifted(&self, workload: &Target, since: Timestamp) -> bool {
        self.about(workload)
            .iter()
            .any(|entry| entry.deed == Deed::LiftedQuarantine && entry.at >= since)
    }

    pub fn limits(&self, now: Timestamp) -> TeamLimits {
        let quarantines = self
            .entries()
            .into_iter()
            .filter_map(|entry| match entry.deed {
                Deed::Quarantined { until, reason }
                    if until > now && !self.is_lifted(&entry.target, entry.at) =>
                {
                    Some(Quarantine {
                        workload: entry.target,
                        until,
                        reason: format!("{reason}, for {}", entry.by),
                    })
                }
                _ => None,
            });
        TeamLimits {
            stopped_by: self.data.get(STOP).map(|by| one_line(by)),
            quarantines: quarantines.collect(),
        }
    }

    /// The patch that stops all acting in someone's name, or allows it again.
    pub fn stop_patch(by: Option<&str>) -> Map<String, Value> {
        Map::from_iter([(STOP.to_owned(), by.into())])
    }

    /// The patch that adds `own` and drops what is too old. It is empty if all of them are there, or have had to give way.
    pub fn patch_for(&self, own: &[TeamEntry], now: Timestamp) -> Map<String, Value> {
        let is_entry = |(key, _): &(&String, &String)| key.starts_with(ENTRY_PREFIX);
        let mut wanted: BTreeMap<_, _> = self
            .data
            .iter()
            .filter(is_entry)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        wanted.extend(
            own.iter()
                .filter_map(|entry| Some((key_of(entry), serde_json::to_string(entry).ok()?))),
        );

        let oldest = format!("{ENTRY_PREFIX}{}", (now - KEEP_FOR).as_second());
        let (mut patch, mut bytes) = (Map::new(), 0);
        for (key, value) in wanted.into_iter().rev() {
            bytes += key.len() + value.len();
            match (key >= oldest && bytes <= MAX_BYTES, self.data.get(&key)) {
                (true, there) if there != Some(&value) => patch.insert(key, value.into()),
                (false, Some(_)) => patch.insert(key, Value::Null),
                _ => None,
            };
        }
        if patch.values().all(Value::is_null) {
            Map::new()
        } else {
            patch
        }
    }
}

fn one_line(outside: &str) -> String {
    wording::clip(&text::clean(outside).replace('\n', " "), MAX_TEXT_CHARS)
}

fn cleaned(value: Value) -> Value {
    crate::json::map_text(value, &one_line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(hour: i64) -> Timestamp {
        "2027-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(hour)
    }

    fn entry(hour: i64, deed: Deed) -> TeamEntry {
        TeamEntry {
            at: at(hour),
            by: "first".into(),
            target: Target::new("shop", "Deployment", "web"),
            deed,
        }
    }

    fn patched(board: &Board, own: &[TeamEntry], now: Timestamp) -> Board {
        let mut data = serde_json::to_value(&board.data).unwrap();
        json_patch::merge(&mut data, &board.patch_for(own, now).into());
        Board::parse(serde_json::from_value(data).unwrap())
    }

    #[test]
    fn it_stays_bounded_and_what_gave_way_is_not_written_again() {
        let notes: Vec<_> = (0..400)
            .map(|hour| {
                entry(
                    hour,
                    Deed::Noted {
                        text: "word ".repeat(390),
                    },
                )
            })
            .collect();
        let board = patched(&Board::default(), &notes, at(400));
        assert!(board.data.values().map(String::len).sum::<usize>() <= MAX_BYTES);
        assert_eq!(board.entries()[0].at, at(399));
        assert!(board.patch_for(&notes, at(400)).is_empty());
        let next_week = entry(600, Deed::Acknowledged);
        assert_eq!(
            patched(&board, std::slice::from_ref(&next_week), at(600)).entries(),
            [next_week]
        );
    }

    #[test]
    fn a_quarantine_holds_until_it_ends_or_anyone_lifts_it() {
        let held = entry(
            1,
            Deed::Quarantined {
                until: at(25),
                reason: "it did not last".into(),
            },
        );
        let board = patched(
            &Board::default(),
            &[entry(0, Deed::LiftedQuarantine), held],
            at(2),
        );
        assert_eq!(
            [2, 26].map(|hour| board.limits(at(hour)).quarantines.len()),
            [1, 0]
        );
        assert_eq!(
            patched(&board, &[entry(3, Deed::LiftedQuarantine)], at(3))
                .limits(at(3))
                .quarantines,
            []
        );
    }

    #[test]
    fn its_text_stays_text_and_an_unreadable_entry_hides_no_other() {
        let note = entry(
            1,
            Deed::Noted {
                text: "a\x1b[2J\npassword=hunter2hunter2".into(),
            },
        );
        let data = [
            ("entry.1", "{".into()),
            ("entry.2", serde_json::to_string(&note).unwrap()),
            (STOP, String::new()),
        ];
        let board = Board::parse(data.map(|(key, value)| (key.to_owned(), value)).into());
        let said = board.entries()[0].words();
        assert!(
            !said.contains(['\x1b', '\n']) && !said.contains("hunter2"),
            "{said}"
        );
        assert!(board.limits(at(1)).stopped_by.is_some());
    }
}
