//! What the change could break, and what could break the change.

use super::{Answer, ask, deny, pass, with_subject};
use crate::actions::common::impact::Disruption;
use crate::incident::Tier;
use crate::policy::{Nodes, Request};
use crate::wording;

pub fn blast_radius(request: &Request) -> Answer {
    with_subject(request, |subject| {
        let impact = match &subject.impact {
            Ok(impact) => impact,
            Err(why) => {
                return deny(format!(
                    "the pods could not be counted; try again once they can be listed: {why}"
                ));
            }
        };
        let limit = request.settings.max_ready_pods;
        let disturbed = wording::count(impact.disturbed as usize, "Ready pod");
        if impact.disturbed > limit && subject.disruption == Disruption::Drains {
            ask(format!(
                "it evicts {disturbed}, as fast as their budgets allow"
            ))
        } else if impact.disturbed > limit {
            deny(format!(
                "it disturbs {disturbed}, over the limit of {limit}; raise policy.max_ready_pods to allow that"
            ))
        } else if subject.disruption == Disruption::Evicts
            && impact.disturbed > 0
            && impact.ready <= 1
        {
            deny("this is the last Ready replica; scale up first, or use rollout_restart")
        } else {
            pass(format!("it disturbs {disturbed} of {}", impact.ready))
        }
    })
}

pub fn disruption_budget(request: &Request) -> Answer {
    with_subject(request, |subject| {
        let at_once = subject.impact.as_ref().map_or(0, |impact| impact.at_once);
        let evicts = subject.disruption == Disruption::Evicts;
        if subject.disruption == Disruption::Drains {
            return pass("each eviction waits until its disruption budget allows it");
        }
        if at_once == 0 && !evicts {
            return pass("it takes no Ready pod down");
        }
        let budgets = match &subject.budgets {
            Ok(budgets) => budgets,
            Err(why) => return ask(format!("disruption budgets could not be read: {why}")),
        };
        match budgets
            .iter()
            .find(|budget| at_once > budget.disruptions_allowed || (evicts && budget.holds_unready))
        {
            Some(budget) => deny(format!(
                "PodDisruptionBudget/{} allows {}, and this needs {}; wait for more pods to be Ready, or relax the budget",
                budget.name,
                wording::count(budget.disruptions_allowed as usize, "disruption"),
                at_once.max(1)
            )),
            None if budgets.is_empty() => pass("no disruption budget covers these pods"),
            None => pass("within the disruption budget"),
        }
    })
}

pub fn rollout_in_flight(request: &Request) -> Answer {
    with_subject(request, |subject| match &subject.rollout {
        Some(progress) => deny(format!(
            "a rollout is making progress ({progress}); wait until it finishes or stalls"
        )),
        None => pass("no rollout is making progress"),
    })
}

pub fn risk_tier(request: &Request) -> Answer {
    match request.tier() {
        Tier::Low => pass("low risk"),
        tier => ask(format!("{tier} risk: only low risk runs without a person")),
    }
}

pub fn irreversible(request: &Request) -> Answer {
    match request.step.undo() {
        Some(undo) => pass(format!("to undo it: {undo}")),
        None => ask("it cannot be undone, so it always needs a person"),
    }
}

pub fn wide_outage(request: &Request) -> Answer {
    let Nodes { total, not_ready } = match &request.facts.nodes {
        Ok(nodes) => *nodes,
        Err(why) => {
            return ask(format!(
                "nodes could not be read, so a wide outage is not ruled out: {why}"
            ));
        }
    };
    let settings = request.settings;
    let is_wide = not_ready > 0
        && total >= settings.outage_min_nodes
        && u64::from(not_ready) * 100 >= u64::from(total) * u64::from(settings.outage_percent);
    let seen = format!(
        "{not_ready} of {} NotReady",
        wording::count(total as usize, "node")
    );
    if is_wide {
        ask(format!("{seen}: the cause may be wider than this workload"))
    } else {
        pass(seen)
    }
}

pub fn another_owner(request: &Request) -> Answer {
    with_subject(request, |subject| match &subject.other_owners {
        Ok(owners) if owners.is_empty() => pass("nothing else is seen to manage this"),
        Ok(owners) => ask(format!(
            "{}; make the lasting change there",
            owners.join(", and ")
        )),
        Err(why) => ask(format!(
            "an autoscaler may revert this; they could not be read: {why}"
        )),
    })
}
