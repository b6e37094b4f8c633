use super::edit;
use super::services::Selection;
use crate::diagnose::prelude::*;
use crate::k8s::wiring::PortProblem;

cause! {
    id: "wrong-protocol",
    on: Object,
    about: "A Service's port is UDP where its pods serve TCP, or the reverse. It is set to the pods' protocol.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let selection = Selection::read(cx).await?;
    let name = &cx.target.name;
    let fault = selection.port_fault(name)?;
    let PortProblem::WrongProtocol(used) = fault.problem else {
        return None;
    };
    let port = selection.service.ports.get(fault.index)?;
    let (number, offered) = (port.number, port.protocol);
    let cure = edit(
        cx.target,
        [(
            format!("spec.ports[{}].protocol", fault.index),
            used.to_string(),
        )],
        format!("Its pods serve that port over {used} only."),
        format!("{used} connections to port {number} of Service {name} reach its pods."),
    );
    let hypothesis = format!(
        "Service {name} offers port {number} over {offered} only, but its pods serve it over {used}, so no connection reaches them."
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
            .brief(format!("port {number} is {offered}, not {used}"))
            .citing([
                selection.seen.cite(Field::Port(number.into())),
                selection.cite_pod(selection.healthy().next()?),
            ])
            .curing(cure)
            .advising(format!(
                "Set the port's protocol to {used}. The pods need no change."
            )),
    )
}
