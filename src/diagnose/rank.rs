//! The one place that chooses among causes, and says how sure the choice is.

use futures::future::join_all;

use super::diagnosis::{Diagnosis, Proof, Source};
use super::history::{self, History};
use super::inquiry::Inquiry;
use crate::incident::Symptom;

/// How many of the best candidates are compared with the change history.
const CONTENDERS: usize = 3;
/// A cause and its symptom count as simultaneous within this many seconds.
const NEAR: i64 = 300;
/// A lead of this much leaves no doubt about the runner-up.
const CLEAR_LEAD: f64 = 0.1;
/// Scores that differ by less are equal.
const ROUNDING: f64 = 1e-9;
/// The confidence that a dead heat costs.
const DEAD_HEAT: f64 = 0.15;

#[derive(Default)]
pub struct Verdict {
    pub winner: Diagnosis,
    pub history: History,
    pub confidence: f64,
    /// A close rival, and what ails the pod's other containers.
    pub others: Vec<Diagnosis>,
}

impl Proof {
    pub fn confidence(self) -> f64 {
        match self {
            Self::Guess => 0.2,
            Self::Weak => 0.4,
            Self::Plausible => 0.55,
            Self::Likely => 0.7,
            Self::Strong => 0.85,
            Self::Stated => 0.95,
        }
    }
}

/// The best candidate by its own evidence, for an object that was followed.
pub fn best(candidates: Vec<Diagnosis>, symptoms: &[&Symptom]) -> Option<Diagnosis> {
    ordered(candidates, symptoms).into_iter().next()
}

/// The answer to the incident, with the change history heard.
pub async fn choose(inquiry: &Inquiry<'_>, candidates: Vec<Diagnosis>) -> Option<Verdict> {
    let symptoms: Vec<&Symptom> = inquiry.case.signal.symptoms.iter().collect();
    let candidates = ordered(candidates, &symptoms);
    let top = score(candidates.first()?, false, &symptoms);
    let reviews = candidates.iter().enumerate().map(async |(place, one)| {
        if place < CONTENDERS && score(one, true, &symptoms) >= top {
            history::review(inquiry, one).await
        } else {
            History::default()
        }
    });
    let histories = join_all(reviews.collect::<Vec<_>>()).await;
    let mut scored: Vec<_> = std::iter::zip(candidates, histories)
        .map(|(one, history)| {
            let score = score(&one, history.culprit.is_some(), &symptoms);
            (score, one, history)
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut scored = scored.into_iter();
    let (top, winner, history) = scored.next()?;
    let mut lead = CLEAR_LEAD;
    let mut others: Vec<Diagnosis> = Vec::new();
    for (score, other, _) in scored.filter(|(_, other, _)| other.is_explained()) {
        let is_new_site = |known: &Diagnosis| {
            !other.site.container.is_empty() && known.site.container != other.site.container
        };
        if others.iter().chain([&winner]).all(is_new_site) && other.proof >= Proof::Plausible {
            others.push(other);
        } else if top - score < lead - ROUNDING && !agree(&winner, &other) {
            lead = top - score;
            others.push(other);
        }
    }
    let has_gaps = !winner.unexplained.is_empty()
        || coverage(&winner, &symptoms) < 1.0
        || !inquiry.failed_reads().is_empty();
    Some(Verdict {
        confidence: confidence(&winner, history.culprit.is_some(), lead, has_gaps),
        winner,
        history,
        others,
    })
}

/// Best first. A tie goes to the one with more proof, and never depends on the registry's order.
fn ordered(mut candidates: Vec<Diagnosis>, symptoms: &[&Symptom]) -> Vec<Diagnosis> {
    candidates.sort_by(|a, b| {
        score(b, false, symptoms)
            .total_cmp(&score(a, false, symptoms))
            .then(b.cure.is_some().cmp(&a.cure.is_some()))
            .then(b.evidence.len().cmp(&a.evidence.len()))
            .then(a.cause.cmp(b.cause))
    });
    candidates
}

fn score(one: &Diagnosis, has_change: bool, symptoms: &[&Symptom]) -> f64 {
    let weight = |holds: bool, weight: f64| if holds { weight } else { 0.0 };
    let factor = |holds: bool, factor: f64| if holds { factor } else { 1.0 };
    let merit = one.proof.confidence()
        + weight(has_change, 0.1)
        + weight(one.root.is_some(), 0.05)
        + timing(one, symptoms)
        - 0.1 * one.site.lines_before.min(2) as f64
        - weight(!one.unexplained.is_empty(), 0.05)
        - 0.2 * (1.0 - coverage(one, symptoms));
    merit
        * factor(one.is_descriptive || !one.is_explained(), 0.4)
        * factor(!one.is_explained(), 0.5)
        * factor(one.is_past, 0.35)
}

/// A cause that began with the first symptom gains, and one that began well after it loses.
fn timing(one: &Diagnosis, symptoms: &[&Symptom]) -> f64 {
    let onset = symptoms.iter().map(|symptom| symptom.onset).min();
    match one.since.zip(onset) {
        Some((began, onset)) => match began.duration_since(onset).as_secs() {
            late if late > NEAR => -0.15,
            late if late >= -NEAR => 0.05,
            _ => 0.0,
        },
        None => 0.0,
    }
}

/// The share of the symptoms that it accounts for.
fn coverage(one: &Diagnosis, symptoms: &[&Symptom]) -> f64 {
    let Some(sources) = one.explains.as_ref().filter(|_| !symptoms.is_empty()) else {
        return 1.0;
    };
    let explained = symptoms
        .iter()
        .filter(|symptom| sources.contains(&Source::of(&symptom.observed)));
    explained.count() as f64 / symptoms.len() as f64
}

/// Two answers that send the operator to the same place corroborate each other.
fn agree(winner: &Diagnosis, other: &Diagnosis) -> bool {
    let is_on_the_way = |root| winner.traced.contains(root);
    other.is_descriptive
        || other.root.as_ref().is_some_and(is_on_the_way)
        || winner.category == other.category && winner.root == other.root
}

fn confidence(winner: &Diagnosis, has_change: bool, lead: f64, has_gaps: bool) -> f64 {
    let (mut confidence, strong) = (winner.proof.confidence(), Proof::Strong.confidence());
    // A change that explains a failure is a second witness.
    if has_change {
        confidence = (confidence + 0.2).min(strong).max(confidence);
    }
    if has_gaps {
        confidence = confidence.min(strong);
    }
    confidence -= DEAD_HEAT * (1.0 - lead / CLEAR_LEAD);
    (confidence * 100.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::incident::{Category, IncidentKind, Observed, Target};

    fn found(cause: &'static str, proof: Proof) -> Diagnosis {
        Diagnosis {
            cause,
            ..Diagnosis::new(Category::Config, proof, cause)
        }
    }

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn evidence_decides_and_order_does_not() {
        let symptom = Symptom {
            subject: Target::default(),
            kind: IncidentKind::NotReady,
            onset: at(10_000),
            message: Default::default(),
            observed: Observed::Status { pod: None },
        };
        let loser = |proof| found("a-loser", proof);
        let cases = [
            (Proof::Strong, loser(Proof::Likely)),
            (Proof::Plausible, loser(Proof::Strong).descriptive()),
            (Proof::Plausible, loser(Proof::Stated).past()),
            (Proof::Likely, loser(Proof::Likely).since(at(11_000))),
            (Proof::Likely, loser(Proof::Likely).leaving("an error")),
            (
                Proof::Likely,
                loser(Proof::Strong).explaining(&[Source::Log]),
            ),
        ];
        for (proof, loser) in cases {
            let winner = found("winner", proof);
            for both in [[winner.clone(), loser.clone()], [loser, winner]] {
                assert_eq!(best(both.to_vec(), &[&symptom]).unwrap().cause, "winner");
            }
        }
    }

    #[test]
    fn confidence_falls_with_the_lead_and_with_what_is_unexplained() {
        let stated = found("a", Proof::Stated);
        assert_eq!(confidence(&stated, false, CLEAR_LEAD, false), 0.95);
        assert_eq!(confidence(&stated, false, CLEAR_LEAD, true), 0.85);
        assert_eq!(confidence(&stated, false, 0.0, false), 0.8);
        let weak = found("a", Proof::Weak);
        assert_eq!(confidence(&weak, true, CLEAR_LEAD, false), 0.6);
    }
}
