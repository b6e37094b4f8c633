//! How often, and when.

use std::time::Duration;

use jiff::Timestamp;

use super::{Answer, ask, deny, pass};
use crate::actions::common::pod::elapsed;
use crate::actions::{Class, Purpose, StepRecord, StepState};
use crate::incident::{Action, Origin};
use crate::policy::{Request, quarantines};
use crate::wording;

const HOUR: Duration = Duration::from_secs(3600);

/// The store's other actions. One must not trip its own cooldown.
fn others<'a>(request: &Request<'a>) -> impl Iterator<Item = &'a Action> {
    let id = request.action.id;
    request.history.iter().filter(move |other| other.id != id)
}

fn age(request: &Request, at: Timestamp) -> Duration {
    elapsed(at, request.facts.now)
}

pub fn cooldown(request: &Request) -> Answer {
    let Request {
        step,
        facts,
        settings,
        ..
    } = request;
    let (kind, workload) = (step.kind(), &step.workload);
    if !request.is_chosen() {
        return pass("it follows from another step");
    }
    let is_alike = |other: &StepRecord| {
        (other.kind(), &other.workload_uid, other.purpose)
            == (kind, &step.workload_uid, Purpose::Fix)
    };
    let was_tried = |other: &Action, alike: &StepRecord| {
        other.steps().len() == 1 || alike.state != StepState::Pending
    };
    let here = others(request)
        .filter(|other| {
            other
                .steps()
                .iter()
                .any(|it| is_alike(it) && was_tried(other, it))
        })
        .filter_map(|other| Some((other.executed_at?, other.decision.as_ref()?.by.as_str())));
    let sightings = facts.sightings.iter().flatten();
    let elsewhere = sightings
        .filter(|seen| seen.kind == kind)
        .map(|seen| (seen.at, seen.by.as_str()));
    // The evidence gate sees to it that there is a reason.
    let may_repeat = matches!(kind.spec().class, Class::Resize | Class::Edit)
        && matches!(request.action.origin, Origin::Operator { .. });
    let latest = here
        .chain(elsewhere)
        .max()
        .map(|(at, by)| (age(request, at), by));
    match (latest, &facts.sightings) {
        (Some((age, by)), _) if age < settings.cooldown && may_repeat => ask(format!(
            "{by} ran {kind} on {workload} {} ago, and you have given a reason to repeat it",
            wording::span(age)
        )),
        (Some((age, by)), _) if age < settings.cooldown => deny(format!(
            "{by} ran {kind} on {workload} {} ago; wait {}, or shorten policy.cooldown",
            wording::span(age),
            wording::span(settings.cooldown - age)
        )),
        (_, Err(why)) => ask(format!("other operators' actions could not be read: {why}")),
        _ => pass(format!(
            "no {kind} on {workload} in the last {}",
            wording::span(settings.cooldown)
        )),
    }
}

pub fn quarantine(request: &Request) -> Answer {
    let (action, now) = (request.action, request.facts.now);
    let on_workload = others(request)
        .chain([action])
        .filter(|other| other.workload_uid == request.step.workload_uid);
    let of_team = request
        .facts
        .team_quarantines
        .iter()
        .filter(|held| held.workload == request.step.workload && held.until > now);
    let Some(held) = quarantines(on_workload, request.settings, now)
        .into_iter()
        .chain(of_team.cloned())
        .max_by_key(|held| held.until)
    else {
        return pass("not in quarantine");
    };
    let workload = &held.workload;
    let namespace = match workload.namespace.as_str() {
        "" => String::new(),
        namespace => format!(" -n {namespace}"),
    };
    deny(format!(
        "{workload} is in quarantine for another {}: {}; `watchstand quarantine --lift {workload}{namespace}` ends that",
        wording::span(held.until.duration_since(now).unsigned_abs()),
        held.reason
    ))
}

pub fn budget(request: &Request) -> Answer {
    let settings = request.settings;
    let written = || others(request).filter_map(|other| Some((other.incident, other.executed_at?)));
    let on_incident = written()
        .filter(|(incident, _)| *incident == request.action.incident)
        .count();
    let this_hour = written().filter(|(_, at)| age(request, *at) < HOUR).count();
    let used = format!(
        "{on_incident} of {} actions for this incident, {this_hour} of {} this hour",
        settings.actions_per_incident, settings.actions_per_hour
    );
    if on_incident >= settings.actions_per_incident as usize
        || this_hour >= settings.actions_per_hour as usize
    {
        ask(format!("the budget is spent: {used}"))
    } else {
        pass(used)
    }
}

pub fn maintenance(request: &Request) -> Answer {
    match request
        .settings
        .maintenance
        .iter()
        .find_map(|window| window.open_until(request.facts.now))
    {
        Some(end) => ask(format!("a maintenance window is open until {end}")),
        None => pass("no maintenance window is open"),
    }
}
