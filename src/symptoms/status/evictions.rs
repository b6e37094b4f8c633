//! Workloads whose pods the kubelet evicts. The replacement looks healthy until its turn comes.

use std::collections::BTreeMap;

use super::fault::{Fault, Faults, HOUR, MINUTE};
use super::owners::watched_parent;
use super::survey::Survey;
use crate::cluster::cache::{Kind, Object, Pod, Seconds, State};
use crate::incident::IncidentKind;

const RECENT: Seconds = 10 * MINUTE;

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    let mut by_top: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (object, pod) in survey
        .contents
        .pods()
        .filter(|(_, pod)| &*pod.reason == "Evicted")
    {
        if is_still_wanted(survey, object)
            && may_recur(survey, object, pod)
            && let Some(top) = survey.top(object)
        {
            by_top.entry(top).or_default().push((object, pod));
        }
    }
    for (top, evicted) in by_top {
        // One eviction to relieve a node is routine. One for the pod's own use of storage will happen again.
        if evicted.len() > 1 || evicted.iter().any(|(_, pod)| pod.message.contains("limit")) {
            for (object, pod) in evicted {
                faults.add(
                    top,
                    Fault::new(IncidentKind::Evicted, evicted_at(pod), &*pod.message)
                        .of_pod(object),
                );
            }
        }
    }
    from_events(survey, faults);
}

/// Whether its controller still makes pods like it. A Job answers for its own.
fn is_still_wanted(survey: &Survey<'_>, object: &Object) -> bool {
    let Some(owner) = object
        .owner
        .as_deref()
        .filter(|_| !object.is_owned_by(Kind::Job))
    else {
        return false;
    };
    let parent = watched_parent(survey.cache, survey.namespace, owner);
    let retired = parent.is_some_and(|parent| Some(parent.kind) != owner.watched)
        && survey.knows_all(Kind::ReplicaSet);
    !retired
        && parent
            .and_then(Object::workload)
            .is_some_and(|workload| workload.desired > 0)
}

/// Until a replacement has lived twice as long, it may meet the same end.
fn may_recur(survey: &Survey<'_>, object: &Object, pod: &Pod) -> bool {
    let at = evicted_at(pod);
    survey.moment.age(at) < (2 * (at - object.created) + 2 * MINUTE).min(HOUR)
}

fn evicted_at(pod: &Pod) -> Seconds {
    let exits = pod
        .containers
        .iter()
        .filter_map(|container| match &container.state {
            State::Exited(exit) => Some(exit.at),
            _ => None,
        });
    exits.fold(pod.ready_changed, Seconds::max)
}

/// StatefulSets and DaemonSets delete their evicted pods, which leaves only the events.
fn from_events<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    let mut by_prefix: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for warning in survey
        .all_warnings()
        .filter(|warning| &*warning.reason == "Evicted" && survey.moment.age(warning.last) < RECENT)
    {
        if let Some((prefix, _)) = warning.about_name.rsplit_once('-') {
            by_prefix.entry(prefix).or_default().push(warning);
        }
    }
    for (name, mut warnings) in by_prefix {
        warnings.retain(|warning| warning.message.contains("limit"));
        warnings.sort_by_key(|warning| warning.last);
        let found = [Kind::StatefulSet, Kind::DaemonSet]
            .into_iter()
            .find_map(|kind| survey.contents.get(kind, name));
        if let (Some(object), [first, .., last]) = (found, warnings.as_slice())
            && first.about_uid != last.about_uid
            && last.last >= object.edited
        {
            faults.add_under_top(
                survey,
                object,
                Fault::new(IncidentKind::Evicted, first.first, &*last.message),
            );
        }
    }
}
