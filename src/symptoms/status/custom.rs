//! Custom resources whose status says that they are broken.

use std::collections::{BTreeMap, HashMap};

use super::fault::{Fault, Faults};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Custom, Seconds};
use crate::incident::IncidentKind;

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    let mut latest_runs: HashMap<_, Seconds> = HashMap::new();
    for run in survey.contents.custom().filter(|it| it.series.is_some()) {
        let latest = latest_runs.entry((&run.kind, &run.series)).or_default();
        *latest = run.created.max(*latest);
    }
    let is_superseded =
        |run: &Custom| latest_runs.get(&(&run.kind, &run.series)) > Some(&run.created);
    let broken: BTreeMap<_, _> = survey
        .contents
        .custom()
        .filter(|resource| !is_superseded(resource))
        .filter_map(|resource| {
            let sign = resource.reading.faults(survey.moment).next()?;
            Some(((&*resource.kind, &*resource.name), (resource, sign)))
        })
        .collect();
    for (resource, sign) in broken.values() {
        // A part of a broken whole, such as the Challenge of a Certificate, is that one's incident.
        let owner = resource.owner.as_ref();
        if owner.is_none_or(|owner| !broken.contains_key(&(&*owner.qualified_kind, &*owner.name))) {
            let fault = Fault::new(
                IncidentKind::ResourceUnhealthy,
                sign.since.min(survey.moment.now),
                sign.describe(),
            );
            faults.add(
                Top::custom(resource),
                fault.with_effect(resource.reading.effect),
            );
        }
    }
}
