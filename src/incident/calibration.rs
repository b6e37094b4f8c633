//! How well stated confidence has matched the operators' feedback.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Category, Feedback};

/// With fewer judgements than this, a score would be noise.
pub const ENOUGH_FEEDBACK: usize = 10;
/// How far mean confidence must exceed the share judged right to earn a warning.
const OVERCONFIDENT_BY: f64 = 0.15;
const BINS: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Calibration {
    /// For each investigator, its total and then each category.
    pub scores: Vec<Score>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    pub investigator: String,
    /// `None` for all categories together.
    pub category: Option<Category>,
    #[serde(flatten)]
    pub overall: Bin,
    /// The mean squared error of its confidence: 0 is perfect, 0.25 a coin. `None` with too little feedback.
    pub brier: Option<f64>,
    pub overconfident: bool,
    /// The reliability chart: each fifth of the confidence scale that has feedback.
    pub bins: Vec<Bin>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Bin {
    pub count: usize,
    pub mean_confidence: f64,
    pub share_right: f64,
}

fn mean(judged: &[&Feedback], value: impl Fn(&Feedback) -> f64) -> f64 {
    judged.iter().map(|one| value(one)).sum::<f64>() / judged.len() as f64
}

impl Bin {
    fn of(judged: &[&Feedback]) -> Self {
        Self {
            count: judged.len(),
            mean_confidence: mean(judged, |one| one.confidence),
            share_right: mean(judged, |one| f64::from(one.right)),
        }
    }
}

impl Score {
    fn of(investigator: &str, category: Option<Category>, judged: &[&Feedback]) -> Self {
        let overall = Bin::of(judged);
        let enough = judged.len() >= ENOUGH_FEEDBACK;
        let mut bins = BTreeMap::<usize, Vec<&Feedback>>::new();
        for one in judged {
            bins.entry(((one.confidence * BINS as f64) as usize).min(BINS - 1))
                .or_default()
                .push(one);
        }
        Self {
            investigator: investigator.to_owned(),
            category,
            overall,
            brier: enough.then(|| {
                mean(judged, |one| {
                    (one.confidence - f64::from(one.right)).powi(2)
                })
            }),
            overconfident: enough
                && overall.mean_confidence - overall.share_right > OVERCONFIDENT_BY,
            bins: bins.values().map(|judged| Bin::of(judged)).collect(),
        }
    }
}

impl Calibration {
    pub fn of(feedback: &[Feedback]) -> Self {
        let mut groups = BTreeMap::<_, Vec<&Feedback>>::new();
        for one in feedback {
            for category in [None, Some(one.category)] {
                groups
                    .entry((one.investigator.as_str(), category))
                    .or_default()
                    .push(one);
            }
        }
        Self {
            scores: groups
                .iter()
                .map(|((name, category), judged)| Score::of(name, *category, judged))
                .collect(),
        }
    }

    /// What to show beside a finding whose investigator has proved overconfident, in this category or else overall.
    pub fn warning(&self, investigator: &str, category: Category) -> Option<String> {
        let scored = |category| {
            self.scores.iter().find(|score| {
                score.investigator == investigator
                    && score.category == category
                    && score.brier.is_some()
            })
        };
        let score = scored(Some(category))
            .or_else(|| scored(None))
            .filter(|score| score.overconfident)?;
        let Bin {
            count,
            mean_confidence,
            share_right,
        } = score.overall;
        Some(format!(
            "{investigator} has been overconfident: {:.0}% right in {count} judged, at a mean confidence of {mean_confidence:.2}",
            share_right * 100.0
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(count: usize, right: usize, confidence: f64) -> Vec<Feedback> {
        (0..count)
            .map(|n| Feedback {
                right: n < right,
                investigator: "m".into(),
                category: Category::Image,
                confidence,
                ..Feedback::default()
            })
            .collect()
    }

    #[test]
    fn half_right_at_nine_tenths_is_overconfident() {
        let calibration = Calibration::of(&judged(10, 5, 0.9));
        assert!((calibration.scores[0].brier.unwrap() - 0.41).abs() < 1e-9);
        assert!(
            calibration
                .warning("m", Category::Config)
                .unwrap()
                .contains("50% right in 10")
        );
        assert_eq!(calibration.warning("rules", Category::Image), None);
        assert_eq!(
            Calibration::of(&judged(10, 9, 0.9)).warning("m", Category::Image),
            None
        );
    }

    #[test]
    fn too_little_feedback_scores_nothing() {
        let calibration = Calibration::of(&judged(9, 0, 1.0));
        assert_eq!(calibration.scores[0].brier, None);
        assert_eq!(calibration.warning("m", Category::Image), None);
    }
}
