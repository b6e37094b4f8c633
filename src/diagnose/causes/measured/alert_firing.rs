use super::alerts::{self, Reading};
use crate::diagnose::prelude::*;

cause! {
    id: "alert-firing",
    on: Signal,
    about: "An alert's own series is quoted. That is a symptom, and is the answer only when no cause is found.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let mut all: Vec<_> = alerts::read(inquiry).await.iter().map(describe).collect();
    all.sort_by_key(|one| one.evidence.is_empty());
    for shown in all.iter().filter(|one| !one.evidence.is_empty()) {
        inquiry.note(shown.clone());
    }
    // Without a quote, what was seen of the object says more.
    let first = all.into_iter().next()?;
    if first.evidence.is_empty() {
        inquiry.not_checked(first.hypothesis.trim_end_matches('.'));
        require(inquiry.subject.kind == "Alert")?;
    }
    require(!inquiry.has_status_symptom())?;
    Some(first.since(inquiry.case.signal.since))
}

fn describe(reading: &Reading<'_>) -> Diagnosis {
    let (name, condition) = (&reading.alert.name, reading.condition());
    let advice = match reading.alert.annotations.get("runbook_url") {
        Some(runbook) => format!("Follow the alert's runbook: {runbook}"),
        None => "Look at what feeds the alert's metric, and at what changed when it began.".into(),
    };
    let unknown = |what: String| {
        let found = Diagnosis::new(Category::Unknown, Proof::Weak, format!("{name} {what}."));
        found.brief(format!("{name} is firing")).advising(&advice)
    };
    let Some(seen) = &reading.seen else {
        let lacking = match reading.expression {
            Some(_) => "there is no Prometheus to ask",
            None => "its expression is not known",
        };
        return unknown(format!(
            "is firing, and its metric cannot be checked because {lacking}"
        ));
    };
    let Some(answer) = seen.value() else {
        let failure = quoted(seen.failure().unwrap_or_default());
        return unknown(format!(
            "is firing, and its metric could not be read: {failure}"
        ));
    };
    let series = reading.series();
    match series.filter(|(series, _)| series.current || !answer.is_partial) {
        Some((series, quote)) if series.current => unknown(format!(
            "fires because {condition} holds: the value {}",
            series.course
        ))
        .citing([quote]),
        Some((series, quote)) => {
            let found = unknown(format!(
                "is clearing: the last value of {condition} {}",
                series.course
            ));
            found.citing([quote]).clearing()
        }
        None if answer.is_partial => unknown(format!(
            "is firing, and Prometheus answered only in part for {condition}"
        ))
        .citing([seen.cite(Field::Summary)]),
        None => unknown(format!(
            "is firing, but Prometheus has no series of it for {condition}"
        ))
        .citing([seen.cite(Field::Summary)]),
    }
}
