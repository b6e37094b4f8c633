use super::only;
use crate::diagnose::prelude::*;
use crate::graph::Source;
use crate::tools::GetGraph;

cause! {
    id: "misnamed-by-caller",
    on: Absent,
    about: "An error names a Service that does not exist, and the address is in the settings of another workload, which passed its error on.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let service = &inquiry.subject;
    require(service.kind == "Service")?;
    let seen = inquiry
        .ask(GetGraph::in_namespace(&service.namespace))
        .await;
    let calls = seen
        .value()?
        .calls_to(service)
        .into_iter()
        .filter(|call| call.source == Source::Spec);
    // Nothing comes of following the workload whose own error led here.
    let why = inquiry.follow(only(calls.map(|call| &call.from))?).await?;
    (why.cause == super::wrong_address::CAUSE.id).then_some(why)
}
