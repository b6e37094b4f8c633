//! How often, and when.

use std::time::Duration;

use jiff::Timestamp;

use super::{Answer, ask, deny, pass};
use crate::incident::Action;
use crate::policy::{Request, quarantines};
use crate::text;

const HOUR: Duration = Duration::from_secs(3600);

/// The store's other actions. One must not trip its own cooldown.
fn others<'a>(request: &Request<'a>) -> impl Iterator<Item = &'a Action> {
    let id = request.action.id;
    request
        .history
        .actions
        .iter()
        .filter(move |other| other.id != id)
}

/// Another machine's clock may run ahead, which counts as just now.
fn age(request: &Request, at: Timestamp) -> Duration {
    request
        .facts
        .now
        .duration_since(at)
        .try_into()
        .unwrap_or_default()
}

pub fn cooldown(request: &Request) -> Answer {
    let Request {
        action,
        history,
        settings,
        ..
    } = request;
    let (kind, workload) = (action.kind(), &action.workload);
    let here = others(request)
        .filter(|other| other.kind() == kind && other.workload_uid == action.workload_uid)
        .filter_map(|other| Some((other.executed_at?, other.decision.as_ref()?.by.as_str())));
    let elsewhere = history
        .sightings
        .iter()
        .flatten()
        .filter(|seen| seen.kind == kind)
        .map(|seen| (seen.at, seen.by.as_str()));
    let latest = here
        .chain(elsewhere)
        .max()
        .map(|(at, by)| (age(request, at), by));
    match (latest, &history.sightings) {
        (Some((age, by)), _) if age < settings.cooldown => deny(format!(
            "{by} ran {kind} on {workload} {} ago; wait {}, or shorten policy.cooldown",
            text::span(age),
            text::span(settings.cooldown - age)
        )),
        (_, Err(why)) => ask(format!("other operators' actions could not be read: {why}")),
        _ => pass(format!(
            "no {kind} on {workload} in the last {}",
            text::span(settings.cooldown)
        )),
    }
}

pub fn quarantine(request: &Request) -> Answer {
    let (action, now) = (request.action, request.facts.now);
    let on_workload = others(request)
        .chain([action])
        .filter(|other| other.workload_uid == action.workload_uid);
    let Some(held) = quarantines(on_workload, request.settings, now)
        .into_iter()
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
        text::span(held.until.duration_since(now).unsigned_abs()),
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
