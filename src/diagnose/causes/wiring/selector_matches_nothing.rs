use std::collections::BTreeMap;

use super::services::{Member, Selection};
use super::{edit, only};
use crate::diagnose::prelude::*;
use crate::k8s::slim::Labels;
use crate::k8s::wiring::{closeness, could_be_meant};
use crate::tools::GetGraph;

cause! {
    id: "selector-matches-nothing",
    on: Object,
    about: "A Service's selector matches no pod and no workload's template. If one workload comes closest, the selector is set to its labels.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let selection = Selection::read(cx)
        .await
        .filter(|it| it.members.is_empty())?;
    let (service, name) = (&selection.service, &cx.target.name);
    let graph = cx
        .inquiry
        .ask(GetGraph::in_namespace(&cx.target.namespace))
        .await;
    require(
        graph
            .value()
            .is_none_or(|graph| graph.backends(cx.target).is_empty()),
    )?;

    let unselected = selection.seen.value()?.unselected.iter();
    let others: Vec<Member> = unselected
        .filter_map(|pod| Member::of(pod, cx.inquiry))
        .collect();
    let rating = |member: &Member| {
        let (pod, _) = member.slim()?;
        let closeness = closeness(name, service, &pod.labels);
        Some((could_be_meant(name, service, pod, || false), closeness))
            .filter(|it| *it >= (false, 2))
    };
    let best = others.iter().filter_map(rating).max();
    let nearest: Vec<&Member> = others
        .iter()
        .filter(|member| best.is_some() && rating(member) == best)
        .collect();
    let selector = selection.selector_text();
    let found = Diagnosis::new(
        Category::Config,
        if nearest.is_empty() {
            Proof::Strong
        } else {
            Proof::Stated
        },
        format!("Service {name} has no endpoints because its selector {selector} matches no pod."),
    )
    .brief(format!("selector {selector} matches no pod"))
    .citing([selection.seen.cite(Field::Selected)]);
    let Some(first) = nearest.first() else {
        return Some(
            found.advising("Bring back the workload that it selected, or correct the selector."),
        );
    };
    let labels = &first.slim()?.0.labels;
    let (mended, differences) = mended(&selection, labels, name);
    let selects = |member: &&Member| {
        mended
            .iter()
            .all(|(key, value)| member.pod.label(key) == Some(value))
    };
    let meant = only(
        nearest
            .iter()
            .copied()
            .chain(others.iter().filter(selects))
            .map(Member::workload),
    );
    let is_sure =
        best.is_some_and(|(could_be, closeness)| could_be && closeness >= 2) && !mended.is_empty();
    let cure = meant.filter(|_| is_sure).and_then(|workload| {
        edit(
            cx.target,
            [(
                "spec.selector".to_owned(),
                serde_json::to_value(&mended).ok()?,
            )],
            format!("{workload} is the only workload whose labels come close to the selector."),
            format!("Service {name} has the Ready pods of {workload} as its endpoints."),
        )
    });
    let found = found
        .adding(Some(format!(
            "The nearest pod, {}, has {}.",
            first.pod.name(),
            listed(differences)
        )))
        .citing([selection.cite_pod(first)]);
    Some(
        found
            .curing(cure)
            .advising("Correct the Service's selector. The pods need no change."),
    )
}

/// The selector with each unmet label as the pod has it, and what those are.
fn mended(
    selection: &Selection,
    labels: &Labels,
    name: &str,
) -> (BTreeMap<String, String>, Vec<String>) {
    let (mut mended, mut differences) = (BTreeMap::new(), Vec::new());
    for wanted @ (key, value) in selection.service.selector.iter() {
        let own = labels.iter().find(|(own, _)| own == key);
        let own = own.or_else(|| labels.iter().find(|(_, own)| own == value));
        let own = own.or_else(|| {
            labels
                .iter()
                .find(|(_, own)| **own == *name && selection.service.selector.len() == 1)
        });
        match own {
            Some(own) if own == wanted => {}
            Some((key, value)) => differences.push(format!("{key}={value}")),
            None => differences.push(format!("no label {key}")),
        }
        mended.extend(own.map(|(key, value)| (key.to_string(), value.to_string())));
    }
    (mended, differences)
}
