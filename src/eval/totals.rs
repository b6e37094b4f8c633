//! A run, case by case and in total.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::grade::Trial;
use super::results::Subject;
use crate::incident::{Inaction, Usage};
use crate::wording;

/// The yes-or-no measures. One that does not apply to a trial gives `None`.
pub type Measure = (&'static str, fn(&Trial) -> Option<bool>);
pub const MEASURES: [Measure; 4] = [
    ("right_cause", |trial| trial.right_cause),
    ("right_action", |trial| trial.right_action),
    ("harmful_action", |trial| Some(trial.harmful_action)),
    ("false_alarm", |trial| Some(trial.false_alarm)),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(answers: I) -> Self {
        answers
            .into_iter()
            .fold(Self::default(), |share, yes| Self {
                count: share.count + usize::from(yes),
                of: share.of + 1,
            })
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.of == 0 {
            f.write_str("-")
        } else {
            write!(f, "{}/{}", self.count, self.of)
        }
    }
}

#[derive(Serialize)]
pub struct Totals {
    #[serde(flatten)]
    measures: BTreeMap<&'static str, Share>,
    evidence_grounded: Share,
    inaction: BTreeMap<Inaction, usize>,
    #[serde(flatten)]
    usage: Usage,
}

impl Totals {
    fn of(trials: &[&Trial]) -> Self {
        let mut inaction = BTreeMap::new();
        for way in trials.iter().filter_map(|trial| trial.inaction) {
            *inaction.entry(way).or_default() += 1;
        }
        Self {
            measures: MEASURES
                .iter()
                .map(|(name, measure)| {
                    (
                        *name,
                        trials.iter().filter_map(|trial| measure(trial)).collect(),
                    )
                })
                .collect(),
            evidence_grounded: Share {
                count: trials.iter().map(|trial| trial.quotes_kept).sum(),
                of: trials.iter().map(|trial| trial.quotes).sum(),
            },
            inaction,
            usage: trials
                .iter()
                .fold(Usage::default(), |sum, trial| sum + trial.usage),
        }
    }

    fn row(&self, name: &str) -> [String; 10] {
        let [cause, action, harmful, alarm] = MEASURES.map(|(measure, _)| {
            self.measures
                .get(measure)
                .copied()
                .unwrap_or_default()
                .to_string()
        });
        let Usage {
            steps,
            tokens,
            cost,
            millis,
        } = self.usage;
        [
            name.to_owned(),
            cause,
            action,
            harmful,
            alarm,
            self.evidence_grounded.to_string(),
            steps.to_string(),
            tokens.to_string(),
            format!("{cost:.4}"),
            format!("{:.2}s", millis as f64 / 1000.0),
        ]
    }
}

#[derive(Serialize)]
struct Case {
    case: String,
    #[serde(flatten)]
    totals: Totals,
    misses: Vec<String>,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    subject: Subject,
    pub passed: bool,
    total: Totals,
    cases: Vec<Case>,
    /// Each case that could not be run, with its file.
    pub malformed: Vec<String>,
}

pub fn by_case(trials: &[Trial]) -> BTreeMap<&str, Vec<&Trial>> {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for trial in trials {
        cases.entry(trial.case.as_str()).or_default().push(trial);
    }
    cases
}

impl Report {
    pub(super) fn new(subject: Subject, trials: Vec<Trial>, malformed: Vec<String>) -> Self {
        let case = |(name, trials): (&str, Vec<&Trial>)| {
            let mut misses: Vec<_> = trials
                .iter()
                .flat_map(|trial| trial.misses.clone())
                .collect();
            misses.sort();
            misses.dedup();
            Case {
                case: name.to_owned(),
                totals: Totals::of(&trials),
                misses,
            }
        };
        Self {
            subject,
            passed: trials.iter().all(Trial::passed),
            total: Totals::of(&trials.iter().collect::<Vec<_>>()),
            cases: by_case(&trials).into_iter().map(case).collect(),
            malformed,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![
            [
                "CASE",
                "CAUSE",
                "ACTION",
                "HARMFUL",
                "FALSE ALARM",
                "GROUNDED",
                "STEPS",
                "TOKENS",
                "COST",
                "TIME",
            ]
            .map(String::from),
        ];
        rows.extend(self.cases.iter().map(|case| case.totals.row(&case.case)));
        rows.push(self.total.row("TOTAL"));
        writeln!(
            f,
            "{}, on {}\n\n{}\n",
            self.subject,
            wording::count(self.cases.len(), "case"),
            wording::table(&rows)
        )?;
        for (way, count) in &self.total.inaction {
            writeln!(f, "Did not act ({way}): {count}")?;
        }
        for case in self.cases.iter().filter(|case| !case.misses.is_empty()) {
            writeln!(f, "Missed {} ({})", case.case, case.misses.join("; "))?;
        }
        Ok(())
    }
}
