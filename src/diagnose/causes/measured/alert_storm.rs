use std::collections::BTreeSet;

use super::calls::reaches;
use crate::diagnose::prelude::*;
use crate::incident::Signal;
use crate::tools::GetGraph;
use crate::wording;

cause! {
    id: "alert-storm",
    on: Signal,
    about: "Alerts that nothing explains began together, and share a rule or are joined by calls. They are one incident, on the deepest workload.",
}

const TOGETHER: u64 = 5 * 60;

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let own = &inquiry.case.signal;
    require(own.kind == IncidentKind::Alert && !own.target.namespace.is_empty())?;
    let mut rest: Vec<&Signal> = inquiry.case.others.iter().collect();
    rest.retain(|other| other.kind == IncidentKind::Alert && other.target != own.target);
    require(!rest.is_empty())?;
    let seen = inquiry
        .ask(GetGraph::in_namespace(&own.target.namespace))
        .await;
    let graph = seen.value()?;
    let calls = |from: &Signal, to: &Signal| reaches(graph, &from.target, &to.target);
    let are_joined = |one: &Signal, other: &Signal| {
        let names: BTreeSet<_> = one.alerts.iter().map(|alert| &alert.name).collect();
        one.since
            .duration_since(other.since)
            .as_secs()
            .unsigned_abs()
            <= TOGETHER
            && (other.alerts.iter().any(|alert| names.contains(&alert.name))
                || calls(one, other)
                || calls(other, one))
    };
    let (mut storm, mut next) = (Vec::new(), vec![own]);
    while let Some(member) = next.pop() {
        next.extend(rest.extract_if(.., |other| are_joined(member, other)));
        storm.push(member);
    }
    require(storm.len() > 1)?;
    storm.sort_by_key(|member| &member.target);
    // Every member must choose the same one.
    let depth = |member: &&&Signal| {
        let callers = storm.iter().filter(|caller| calls(caller, member)).count();
        (
            member.target.kind != "Alert",
            callers,
            member.effect,
            std::cmp::Reverse(member.since),
        )
    };
    let deepest = &storm.iter().max_by_key(depth)?.target;
    let claim = format!(
        "Alerts on {} began together, and no cause for them was found. Start at {deepest}.",
        listed(storm.iter().map(|member| &member.target.name))
    );
    let found = Diagnosis::new(Category::Unknown, Proof::Weak, claim)
        .brief(format!(
            "alerts on {} together",
            wording::count(storm.len(), "object")
        ))
        .citing([seen.cite(Field::Summary)])
        .advising("Look for what they share: a node, a dependency, or a change at that time.")
        .since(own.since);
    Some(found.rooted_at(deepest.clone()))
}
