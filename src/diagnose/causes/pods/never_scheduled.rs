//! No scheduler has looked at the pod.

use crate::diagnose::prelude::*;
use crate::wording;

cause! {
    id: "never-scheduled",
    on: Pod,
    about: "The pod waits at a scheduling gate, names a scheduler that does not run, or kube-scheduler is down. The last is one incident for all its victims.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_unscheduled())?;
    let (gates, target) = (items(&cx.spec.scheduling_gates), cx.target);
    let is_judged = cx
        .pod
        .condition("PodScheduled")
        .is_some_and(|state| !state.message.is_empty());
    let diagnosis = match or_empty(&cx.spec.scheduler_name) {
        _ if !gates.is_empty() => {
            let gates = listed(gates.iter().map(|gate| &gate.name));
            Diagnosis::new(Category::Scheduling, Proof::Stated, format!("A pod of {target} is held back by its scheduling gate {gates}, which nothing has removed."))
                .brief(format!("held by the scheduling gate {gates}"))
                .citing([cx.cite(Field::Path("spec.schedulingGates"))])
                .advising("Check the controller that should remove the gate.")
                .suspecting([Suspect::Field("schedulingGates")])
        }
        _ if is_judged => return None,
        "" | "default-scheduler" => {
            let waited = wording::span(cx.inquiry.now().duration_since(cx.pod.created()?).unsigned_abs());
            Diagnosis::new(Category::Infrastructure, Proof::Likely, format!("The scheduler has not looked at a pod of {target} in {waited}, so kube-scheduler is down or far behind."))
                .brief("kube-scheduler is not scheduling")
                .rooted_at(Target::new("", "Component", "kube-scheduler"))
                .advising("Check that kube-scheduler runs on the control plane, and holds its lease.")
        }
        other => Diagnosis::new(Category::Scheduling, Proof::Strong, format!("A pod of {target} has the schedulerName {other}, and no scheduler of that name has looked at it."))
            .brief(format!("no scheduler {other}"))
            .citing([cx.cite(Field::Path("spec.schedulerName"))])
            .advising("Start that scheduler, or remove schedulerName.")
            .suspecting([Suspect::Field("schedulerName")]),
    };
    Some(diagnosis.citing([cx.cite(Field::Summary)]))
}
