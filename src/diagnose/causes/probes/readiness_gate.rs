//! Every container is ready, and a condition that some controller should set is not.

use crate::diagnose::prelude::*;

cause! {
    id: "readiness-gate",
    on: Pod,
    about: "The containers are ready, and a readiness gate, such as a load balancer's, is not met.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.pod.holds("ContainersReady"))?;
    let mut gates = items(&cx.spec.readiness_gates)
        .iter()
        .map(|gate| gate.condition_type.as_str());
    let gate = gates.find(|gate| !cx.pod.holds(gate))?;
    let said = cx
        .pod
        .condition(gate)
        .filter(|state| !state.message.is_empty());
    Some(
        Diagnosis::new(
            Category::Config,
            Proof::Strong,
            format!(
                "The containers of {} are ready, and its readiness gate {gate} is not met.",
                cx.target
            ),
        )
        .brief(format!("readiness gate {gate} is not met"))
        .adding(said.map(|state| format!("Its controller says {}.", quoted(&state.message))))
        .citing([cx.cite(Field::Path("spec.readinessGates"))])
        .advising("Check the controller that sets that condition, or remove the gate.")
        .suspecting([Suspect::Field("readinessGates")]),
    )
}
