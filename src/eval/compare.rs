//! Whether two runs differ by more than chance would explain.

use std::fmt;

use serde::Serialize;

use super::grade::Trial;
use super::results::Subject;
use super::totals::{MEASURES, Share, by_case};
use super::{Error, Results};
use crate::wording;

const SIGNIFICANCE: f64 = 0.05;

#[derive(Serialize)]
pub struct Comparison {
    first: Subject,
    second: Subject,
    /// Those that both runs hold.
    cases: usize,
    differences: Vec<Difference>,
}

#[derive(Serialize)]
struct Difference {
    measure: &'static str,
    first: Share,
    second: Share,
    p_value: f64,
    significant: bool,
}

/// The unit is the case, judged by most of its rounds: repeats are not independent, and counting each would invent significance.
pub fn compare(first: Results, second: Results) -> Result<Comparison, Error> {
    let (ours, theirs) = (by_case(&first.trials), by_case(&second.trials));
    let pairs: Vec<_> = ours
        .iter()
        .filter_map(|(name, trials)| Some([trials, theirs.get(name)?]))
        .collect();
    if pairs.is_empty() {
        return Err(Error::Refused(
            "the two runs have no case in common; run both on the same folders".into(),
        ));
    }
    let differences = MEASURES.map(|(name, measure)| {
        let mostly = |trials: &[&Trial]| {
            Some(
                trials
                    .iter()
                    .filter_map(|trial| measure(trial))
                    .collect::<Share>(),
            )
            .filter(|share| share.of > 0)
            .map(|share| share.count * 2 > share.of)
        };
        let [first, second] =
            [0, 1].map(|side| pairs.iter().filter_map(|pair| mostly(pair[side])).collect());
        let p_value = fisher(first, second);
        Difference {
            measure: name,
            first,
            second,
            p_value,
            significant: p_value < SIGNIFICANCE,
        }
    });
    Ok(Comparison {
        cases: pairs.len(),
        differences: differences.into(),
        first: first.subject,
        second: second.subject,
    })
}

/// Fisher's exact test, two-sided: the chance of a table with these margins that is no likelier than this one.
fn fisher(first: Share, second: Share) -> f64 {
    let ln_choose = |n: usize, k: usize| {
        (0..k)
            .map(|i| ((n - i) as f64 / (i + 1) as f64).ln())
            .sum::<f64>()
    };
    let yes = first.count + second.count;
    let all = ln_choose(first.of + second.of, yes);
    let chance = |in_first: usize| {
        (ln_choose(first.of, in_first) + ln_choose(second.of, yes - in_first) - all).exp()
    };
    // The margin keeps rounding from splitting two equal chances.
    let seen = chance(first.count) * (1.0 + 1e-9);
    (yes.saturating_sub(second.of)..=yes.min(first.of))
        .map(chance)
        .filter(|chance| *chance <= seen)
        .sum::<f64>()
        .min(1.0)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows =
            vec![["MEASURE", "FIRST", "SECOND", "DIFFERENCE", "P", ""].map(String::from)];
        rows.extend(self.differences.iter().map(
            |Difference {
                 measure,
                 first,
                 second,
                 p_value,
                 significant,
             }| {
                let change = format!("{:+}", second.count as i64 - first.count as i64);
                [
                    measure.replace('_', " "),
                    first.to_string(),
                    second.to_string(),
                    change,
                    format!("{p_value:.4}"),
                    if *significant {
                        "a real difference"
                    } else {
                        "no result"
                    }
                    .into(),
                ]
            },
        ));
        writeln!(
            f,
            "First: {}\nSecond: {}\n\n{}\n",
            self.first,
            self.second,
            wording::table(&rows)
        )?;
        if self
            .differences
            .iter()
            .all(|difference| !difference.significant)
        {
            writeln!(
                f,
                "No result: on {}, chance explains every difference. That does not show that the two are equal.",
                wording::count(self.cases, "case")
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_match_the_textbook() {
        for ([a, of_a, b, of_b], expected) in [
            ([3, 4, 1, 4], 0.485_714),
            ([1, 10, 11, 14], 0.002_759),
            ([5, 5, 5, 5], 1.0),
            ([0, 0, 0, 0], 1.0),
        ] {
            let p = fisher(Share { count: a, of: of_a }, Share { count: b, of: of_b });
            assert!((p - expected).abs() < 1e-6, "{p} for {expected}");
        }
    }
}
