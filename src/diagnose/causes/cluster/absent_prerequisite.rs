//! The pods name an object that admission needs, and that does not exist.

use super::refusal::Refusal;
use crate::diagnose::prelude::*;
use crate::tools::ListObjects;
use crate::wording;

cause! {
    id: "absent-prerequisite",
    on: Workload,
    about: "The pods name a ServiceAccount, PriorityClass or RuntimeClass that does not exist. A near miss is named.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let refusal = Refusal::of(cx)?;
    let kinds = [
        (
            "ServiceAccount",
            pattern!(r#"serviceaccount "([^"]+)" not found"#),
            cx.target.namespace.as_str(),
        ),
        (
            "PriorityClass",
            pattern!(r"no PriorityClass with name (\S+) was found"),
            "",
        ),
        (
            "RuntimeClass",
            pattern!(r#"RuntimeClass "([^"]+)" not found"#),
            "",
        ),
    ];
    let (kind, wanted, namespace) = kinds.into_iter().find_map(|(kind, pattern, namespace)| {
        Some((kind, capture(pattern, &refusal.reason)?, namespace))
    })?;
    let seen = cx.inquiry.ask(ListObjects::new(kind, namespace)).await;
    let others: Vec<k8s::meta::ObjectMeta> = seen
        .items()
        .iter()
        .filter_map(|one| k8s::typed(one.get("metadata")?))
        .collect();
    let names = || others.iter().map(|one| or_empty(&one.name));
    // The rest of the same apply has arrived since, and the controller has yet to try again.
    require(names().all(|name| name != wanted))?;
    let near = wording::near_miss(wanted, names());
    let meant = others.iter().find(|one| one.name.as_deref() == near);
    Some(
        refusal
            .finding(
                cx,
                Category::Config,
                &format!("they name the {kind} {wanted}, which does not exist"),
            )
            .brief(format!("{kind} {wanted} does not exist"))
            .suggesting(kind, near)
            .citing(meant.map(|one| seen.cite_of(one, Field::Summary)))
            .advising(format!(
                "Create the {kind}, or correct its name in the pod template."
            ))
            .suspecting([Suspect::Named(wanted.to_owned())]),
    )
}
