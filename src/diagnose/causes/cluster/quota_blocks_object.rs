//! An object that is needed does not exist, and a quota would refuse it.

use crate::diagnose::prelude::*;
use crate::k8s::core::ResourceQuota;

cause! {
    id: "quota-blocks-object",
    on: Absent,
    about: "A Service, claim, ConfigMap or Secret that is needed does not exist, while a ResourceQuota on its kind is used up or limits its storage. A refused creation leaves no event.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let absent = &inquiry.subject;
    let counted = format!("{}s", absent.kind.to_lowercase());
    let seen = inquiry.list::<ResourceQuota>(&absent.namespace).await;
    let limits = seen.items().iter().flat_map(|quota| {
        let hard = quota
            .status
            .iter()
            .flat_map(|status| status.hard.iter().flatten());
        hard.filter_map(move |(resource, hard)| {
            Some((
                quota,
                resource,
                hard,
                quota.status.as_ref()?.used.as_ref()?.get(resource)?,
            ))
        })
    });
    let rated = limits.filter_map(|(quota, resource, hard, used)| {
        let is_full = k8s::amount(used)? >= k8s::amount(hard)?;
        let is_storage =
            absent.kind == "PersistentVolumeClaim" && resource.ends_with("requests.storage");
        let is_count = resource.rsplit('/').next() == Some(&counted);
        (is_storage || is_count && is_full).then_some((is_full, quota, resource, hard, used))
    });
    let (is_full, quota, resource, hard, used) = rated.max_by_key(|(is_full, ..)| *is_full)?;
    let (name, state) = (
        quota.name(),
        format!("{resource}: {} used of {}", used.0, hard.0),
    );
    let diagnosis = match is_full {
        true => Diagnosis::new(Category::ResourceLimit, Proof::Likely, format!("The ResourceQuota {name} is used up ({state}), so {absent} cannot be created."))
            .brief(format!("quota {name} leaves no room for {absent}"))
            .advising(format!("Raise the quota or free some of it, then create {absent} again."))
            .rooted_at(quota.target()),
        // How much the claim asked for went with it.
        false => Diagnosis::new(Category::ResourceLimit, Proof::Plausible, format!("The ResourceQuota {name} limits storage ({state}), and refuses a claim that asks for more than is left."))
            .advising(format!("Create {absent} again. If the quota refuses it, raise the quota or ask for less.")),
    };
    Some(diagnosis.citing([seen.cite_of(&quota.metadata, Field::Key(resource))]))
}
