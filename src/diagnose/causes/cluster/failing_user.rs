//! An object has no status of its own to fail in, and a workload that uses it fails on it.

use futures::future::join_all;

use crate::diagnose::prelude::*;
use crate::k8s::apps::{DaemonSet, Deployment, StatefulSet};
use crate::k8s::core::PodTemplateSpec;

cause! {
    id: "failing-user",
    on: Object,
    about: "A ConfigMap, ServiceAccount, ResourceQuota or LimitRange was asked about, and the diagnosis of a workload that uses it names it.",
}

const MOST_USERS: usize = 6;

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    let binds_all = matches!(target.kind.as_str(), "ResourceQuota" | "LimitRange");
    require(
        !inquiry.is_followed()
            && (binds_all || matches!(target.kind.as_str(), "ConfigMap" | "ServiceAccount")),
    )?;
    let namespace = &target.namespace;
    let (deployments, sets, daemons) = tokio::join!(
        inquiry.list::<Deployment>(namespace),
        inquiry.list::<StatefulSet>(namespace),
        inquiry.list::<DaemonSet>(namespace),
    );
    let uses = |template: &PodTemplateSpec| {
        template.spec.as_ref().is_some_and(|spec| {
            let mounts = k8s::References::of(spec).mounts;
            binds_all
                || mounts
                    .iter()
                    .any(|mount| mount.kind == target.kind && *mount.name == target.name)
        })
    };
    // Those that are short of pods first, since only a few are examined.
    macro_rules! users {
        ($seen:expr, $ready:ident) => {
            $seen
                .items()
                .iter()
                .filter(|one| one.spec.as_ref().is_some_and(|spec| uses(&spec.template)))
                .map(|one| {
                    let ready: Option<i32> =
                        one.status.as_ref().and_then(|status| status.$ready.into());
                    (ready.unwrap_or(0), one.target())
                })
        };
    }
    let mut users: Vec<_> = users!(deployments, ready_replicas)
        .chain(users!(sets, ready_replicas))
        .chain(users!(daemons, number_ready))
        .collect();
    users.sort();
    for (_, user) in users.split_off(users.len().min(MOST_USERS)) {
        inquiry.not_checked(format!(
            "{user}, which uses it: only {MOST_USERS} workloads are examined"
        ));
    }
    let answers = join_all(
        users
            .iter()
            .map(|(_, user)| inquiry.follow(user))
            .collect::<Vec<_>>(),
    )
    .await;
    for ((_, user), answer) in users.iter().zip(answers) {
        match answer {
            Some(found)
                if found
                    .hypothesis
                    .contains(&format!("{} {}", target.kind, target.name)) =>
            {
                let opening = Diagnosis::new(
                    found.category,
                    found.proof,
                    format!("{user} fails on {target}:"),
                );
                return Some(Diagnosis {
                    root: None,
                    ..opening.because(found)
                });
            }
            Some(found) => inquiry.note(found),
            None => inquiry.checked(format!("{user}, which uses it")),
        }
    }
    None
}
