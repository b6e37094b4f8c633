use super::services::Selection;
use crate::diagnose::prelude::*;
use crate::tools::GetGraph;

cause! {
    id: "backend-down",
    on: Object,
    about: "A Service has no ready endpoint because the workload behind it is down, which is then examined.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let selection = Selection::read(cx)
        .await
        .filter(|it| it.healthy().next().is_none())?;
    let workloads: Vec<Target> = match selection.members.first() {
        Some(member) => vec![member.workload()],
        None => {
            let graph = cx
                .inquiry
                .ask(GetGraph::in_namespace(&cx.target.namespace))
                .await;
            graph
                .value()?
                .backends(cx.target)
                .into_iter()
                .take(2)
                .cloned()
                .collect()
        }
    };
    let found = |sentence: String| {
        Diagnosis::new(
            Category::Dependency,
            Proof::Strong,
            format!("Service {} has no ready endpoint{sentence}", cx.target.name),
        )
        .brief("no ready endpoint")
        .citing([selection.seen.cite(Field::Status)])
    };
    for workload in &workloads {
        if let Some(why) = cx.inquiry.follow(workload).await {
            return Some(found(format!(", because {workload} is down.")).because(why));
        }
    }
    // A workload that is at zero on purpose, or only starting, is no fault until a caller suffers.
    let workload = workloads
        .into_iter()
        .next()
        .filter(|_| cx.inquiry.is_followed())?;
    Some(
        found(format!(", because {workload} is down."))
            .advising(format!(
                "Fix {workload}. Its callers should then recover by themselves."
            ))
            .rooted_at(workload),
    )
}
