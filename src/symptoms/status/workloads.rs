//! Controllers whose verdict is a fault, where no pod may show it.

use super::fault::Faults;
use super::survey::{Survey, keeps_replicas};
use crate::cluster::cache::Kind;
use crate::k8s::health::{self, Failure};

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    // Until the pods are in, their more telling faults may still come.
    if survey.is_loading(Kind::Pod) {
        return;
    }
    for (object, workload) in survey.contents.workloads() {
        if (workload.is_unfinished() || workload.ignored)
            && keeps_replicas(object)
            && let Some(top) = survey.top(object)
            && let Some(fault) = health::judge_controller(
                object,
                workload,
                survey.pods_under(top),
                &survey.warnings(object),
                survey.moment,
            )
        {
            let says_little = faults.has(top) || survey.is_loading(Kind::Event);
            if !(fault.failure == Failure::NotReady && says_little) {
                faults.add(top, fault.into());
            }
        }
    }
}
