use super::disturbance;
use crate::diagnose::prelude::*;
use crate::symptoms::metrics::Mechanism;
use crate::telemetry::Measure;

cause! {
    id: "source-of-errors",
    on: Signal,
    about: "Failed requests are followed down the calls to the deepest workload whose share of errors rose.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let found = disturbance::find(inquiry, &[Mechanism::Failing]).await?;
    let (target, errors) = (found.target(), found.own(Measure::ErrorRatio)?);
    let claim = format!(
        "The errors start at {target}: its share of failed requests rose {}, and nothing that it is known to call fails with it.",
        errors.course()
    );
    let diagnosis = Diagnosis::new(Category::Application, Proof::Plausible, claim)
        .brief(format!(
            "fails {} of requests",
            errors.measure.show(errors.during)
        ))
        .citing([found.cite(Some(errors))])
        .advising(format!(
            "Read the log of {target}, and see what changed in it."
        ))
        .suspecting([Suspect::Code, Suspect::Input]);
    Some(found.conclude(inquiry, diagnosis).await)
}
