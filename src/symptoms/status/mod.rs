//! From the watch cache to signals: one for each cause, and none for what only looks broken.
//!
//! Everything here is a pure function of the cache and the time. Hold times are measured from the objects'
//! own timestamps, so that a one-off scan agrees with a console that has run for hours.

mod addresses;
mod autoscalers;
mod claims;
mod cron;
mod custom;
mod empty_services;
mod evictions;
mod exposure;
pub(super) mod fault;
mod finalizers;
mod ingresses;
mod jobs;
mod nodes;
mod pods;
mod presence;
mod services;
mod survey;
#[cfg(test)]
mod tests;
mod usage;
mod workloads;

use std::time::Duration;

use jiff::Timestamp;

use self::fault::{Faults, Moment};
use self::nodes::Nodes;
pub use self::presence::{is_starting, presence, was_read};
use self::survey::Survey;
use self::usage::Usage;
use crate::cluster::Cache;
pub(super) use crate::cluster::cache::owners;
use crate::incident::Signal;

/// What is wrong right now. A condition that may be an ordinary start must have lasted for `hold`.
pub fn signals(cache: &Cache, now: Timestamp, hold: Duration) -> Vec<Signal> {
    survey_all(cache, Moment::new(now, hold), &Usage::new(cache, false))
}

fn survey_all<'a>(cache: &'a Cache, moment: Moment, usage: &'a Usage<'a>) -> Vec<Signal> {
    let mut nodes = Nodes::new(cache, moment);
    let mut signals = Vec::new();
    for (namespace, contents) in cache.namespaces() {
        let survey = Survey::new(cache, namespace, contents, moment, usage);
        let mut faults = Faults::default();
        finalizers::check(&survey, &mut faults);
        if let Some(deleted) = survey.deleted_namespace() {
            signals.extend(finalizers::of_namespace(&survey, deleted, faults));
            continue;
        }
        pods::check(&survey, &mut faults);
        evictions::check(&survey, &mut faults);
        workloads::check(&survey, &mut faults);
        jobs::check(&survey, &mut faults);
        autoscalers::check(&survey, &mut faults);
        services::check(&survey, &mut faults);
        ingresses::check(&survey, &mut faults);
        claims::check(&survey, &mut faults);
        custom::check(&survey, &mut faults);
        ingresses::check_routes(&survey, &mut faults);
        addresses::check(&survey, &mut faults);
        nodes.take_the_blame(&survey, &mut faults);
        signals.extend(faults.into_signals(&survey));
    }
    signals.extend(finalizers::of_empty_namespaces(cache, moment));
    signals.extend(nodes.into_signals());
    signals
}
