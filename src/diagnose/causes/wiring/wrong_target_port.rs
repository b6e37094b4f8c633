use super::services::Selection;
use super::{edit, only};
use crate::diagnose::prelude::*;
use crate::k8s::slim::PortRef;
use crate::k8s::wiring::{PortProblem, is_auxiliary};
use crate::logs::Address;
use crate::tools::GetLogs;

cause! {
    id: "wrong-target-port",
    on: Object,
    about: "A Service sends traffic to a port that its pods do not serve, by their spec and by what their log announces. If they serve one other port, the Service is set to it.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let selection = Selection::read(cx)
        .await
        .filter(|it| !it.service.headless)?;
    let (service, name) = (&selection.service, &cx.target.name);
    let fault = selection
        .port_fault(name)
        .filter(|fault| !matches!(fault.problem, PortProblem::WrongProtocol(_)));
    let member = selection.healthy().next()?;
    let (pod, _) = member.slim()?;
    let is_declared = |target: &PortRef| {
        let mut pods = selection.members.iter().filter_map(|member| member.slim());
        pods.any(|(pod, _)| pod.ports.iter().any(|known| target.names(known)))
    };
    // A caller that is refused makes a port that nothing declares worth a look at the log.
    let doubted = || {
        service
            .ports
            .iter()
            .position(|port| !is_auxiliary(&port.name) && !is_declared(&port.target))
    };
    let index = fault
        .as_ref()
        .map(|fault| fault.index)
        .or_else(|| doubted().filter(|_| cx.inquiry.is_followed()))?;
    let port = service.ports.get(index)?;

    // A port need not be declared to be served, so the program has the last word.
    let log = cx
        .inquiry
        .ask(GetLogs::new(member.pod.namespace(), member.pod.name()))
        .await;
    let lines = log.value().into_iter().flat_map(|log| &log.lines);
    let announced: Vec<(u16, &String)> = lines
        .filter_map(|line| Some((Address::listened_on(line)?.port?, line)))
        .collect();
    if announced
        .iter()
        .any(|(number, _)| port.target == PortRef::Number(*number))
    {
        cx.inquiry.rule_out(format!(
            "A wrong targetPort: the program says that it listens on {}.",
            port.target
        ));
        return None;
    }
    let mut served = fault.map(|fault| fault.served).unwrap_or_default();
    if served.is_empty() {
        served.extend(announced.iter().map(|(number, _)| *number));
    }
    let (target, what) = match &port.target {
        PortRef::Number(number) => (
            number.to_string(),
            served
                .first()
                .map(|_| format!("serve {}", listed(&served)))?,
        ),
        PortRef::Named(target) => {
            let names = pod
                .ports
                .iter()
                .map(|port| &port.name)
                .filter(|name| !name.is_empty());
            (
                target.to_string(),
                format!(
                    "have no port of that name (their port names: {})",
                    listed(names)
                ),
            )
        }
    };
    let is_taken = |number: &u16| {
        let known = || pod.ports.iter().filter(|known| known.number == *number);
        service
            .ports
            .iter()
            .any(|other| known().any(|known| other.target.names(known)))
    };
    let cure = only(served.iter().filter(|number| !is_taken(number))).and_then(|right| {
        edit(
            cx.target,
            [(format!("spec.ports[{index}].targetPort"), *right)],
            format!("{right} is the only port that its pods serve and that it does not reach."),
            format!(
                "Connections to port {} of Service {name} reach its pods.",
                port.number
            ),
        )
    });
    let hypothesis = format!(
        "Service {name} sends port {} to targetPort {target}, but its pods {what}.",
        port.number
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
            .brief(format!("targetPort {target} is not served"))
            .citing([
                selection.seen.cite(Field::Port(port.number.into())),
                selection.cite_pod(member),
            ])
            .citing(
                announced
                    .first()
                    .map(|(_, line)| log.cite(Field::Log(line))),
            )
            .curing(cure)
            .advising("Correct the Service's targetPort. The pods need no change."),
    )
}
