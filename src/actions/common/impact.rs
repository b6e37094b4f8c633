//! Which pods a write disturbs, and which disruption budgets guard them.

use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use serde_json::Value;

use super::pod::Pod;
use super::state::{TargetState, uid};
use super::write::Write;
use crate::json::Json;
use crate::k8s::{Meta, fields, selector};

/// Counts of Ready pods.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Impact {
    pub ready: u32,
    /// Replaced or removed in all.
    pub disturbed: u32,
    /// Down at the same moment.
    pub at_once: u32,
}

/// How a write takes pods down.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Disruption {
    #[default]
    None,
    Rolls,
    Evicts,
    /// It evicts, and waits for the budgets itself.
    Drains,
    /// Nothing replaces them.
    Removes,
}

/// A PodDisruptionBudget that covers an affected pod.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Budget {
    pub name: String,
    pub disruptions_allowed: u32,
    /// The API server would refuse to evict even a pod that is not Ready.
    pub holds_unready: bool,
}

pub fn disruption(state: &TargetState, write: &Write) -> Disruption {
    match write {
        Write::Evict => Disruption::Evicts,
        Write::Drain(_) => Disruption::Drains,
        Write::Delete(_) => Disruption::Removes,
        _ if fields::touch_template(write.fields()) => Disruption::Rolls,
        _ if replicas(&write.result(&state.object)) < replicas(&state.object) => {
            Disruption::Removes
        }
        _ => Disruption::None,
    }
}

/// The pods that the write replaces or removes.
pub fn affected<'a>(state: &'a TargetState, write: &Write) -> Vec<&'a Pod> {
    let mut live: Vec<&Pod> = state.live_pods().collect();
    let (result, target_uid) = (write.result(&state.object), uid(&state.object));
    match (write, disruption(state, write)) {
        (Write::Evict, _) => {
            let all = state.pods.iter().flatten();
            return all.filter(|pod| pod.uid() == target_uid).collect();
        }
        (Write::Drain(evictees), _) => {
            live.retain(|pod| evictees.iter().any(|it| it.uid == pod.uid()))
        }
        (Write::Delete(_), _) => live.retain(|pod| {
            pod.controller()
                .is_some_and(|owner| *owner.uid == *target_uid)
        }),
        (_, Disruption::Rolls) => {
            // Rolling back a stuck rollout leaves the pods of the good revision alone.
            if let Some(kept) = state.revision_with(result.at("/spec/template")) {
                live.retain(|pod| !pod.is_of_revision(kept));
            }
        }
        (_, Disruption::Removes) => {
            if state.target.kind == "StatefulSet" {
                live.sort_by_key(|pod| (pod.name().len(), pod.name().to_owned()));
            } else {
                // A ReplicaSet gives up the pods that are not Ready first, and then the newest.
                live.sort_by_key(|pod| (!pod.is_serving(), pod.created()));
            }
            live.drain(..live.len().min(replicas(&result) as usize));
        }
        _ => live.clear(),
    }
    live
}

pub fn impact(state: &TargetState, how: Disruption, affected: &[&Pod]) -> Result<Impact, String> {
    if let Err(why) = &state.pods
        && how != Disruption::None
    {
        return Err(why.clone());
    }
    let ready = count_serving(state.live_pods());
    let disturbed = count_serving(affected.iter().copied());
    let at_once = match how {
        Disruption::Rolls => disturbed.min(rolling_dip(&state.object, ready)),
        Disruption::None | Disruption::Drains => 0,
        Disruption::Evicts | Disruption::Removes => disturbed,
    };
    Ok(Impact {
        ready,
        disturbed,
        at_once,
    })
}

fn count_serving<'a>(pods: impl Iterator<Item = &'a Pod>) -> u32 {
    pods.map(|pod| u32::from(pod.is_serving())).sum()
}

/// How many pods a workload wants.
pub fn replicas(workload: &Value) -> u32 {
    let wanted = workload
        .int("/spec/replicas")
        .or(workload.int("/status/desiredNumberScheduled"));
    wanted
        .and_then(|count| count.try_into().ok())
        .unwrap_or_default()
}

/// How many Ready pods a rollout takes down before their replacements are up.
fn rolling_dip(workload: &Value, ready: u32) -> u32 {
    let wanted = replicas(workload);
    let is_deployment = workload.text("/kind") == "Deployment";
    let strategy = workload.at(if is_deployment {
        "/spec/strategy"
    } else {
        "/spec/updateStrategy"
    });
    let share = |percent: u32| {
        let scaled = wanted.saturating_mul(percent);
        if is_deployment {
            scaled / 100
        } else {
            scaled.div_ceil(100)
        }
    };
    let unavailable = match (
        strategy.text("/type"),
        strategy.at("/rollingUpdate/maxUnavailable"),
    ) {
        ("Recreate", _) => return ready,
        ("OnDelete", _) => return 0,
        (_, Value::String(percent)) => share(percent.trim_end_matches('%').parse().unwrap_or(100)),
        (_, Value::Number(count)) => count
            .as_u64()
            .and_then(|count| count.try_into().ok())
            .unwrap_or(wanted),
        _ if is_deployment => share(25),
        _ => 1,
    };
    ready.saturating_sub(wanted.saturating_sub(unavailable))
}

/// Those of `budgets` that select any of the pods.
pub fn guarding(budgets: &[PodDisruptionBudget], affected: &[&Pod]) -> Vec<Budget> {
    let runs = affected.iter().any(|pod| pod.is_running());
    let guard = |budget: &PodDisruptionBudget| {
        let (spec, status) = (
            budget.spec.as_ref()?,
            budget.status.clone().unwrap_or_default(),
        );
        let selected = spec.selector.as_ref()?;
        let covers = affected
            .iter()
            .any(|pod| selector::selects(selected, pod.labels()));
        covers.then(|| Budget {
            name: budget.name().to_owned(),
            disruptions_allowed: status.disruptions_allowed.try_into().unwrap_or_default(),
            holds_unready: runs
                && spec.unhealthy_pod_eviction_policy.as_deref() != Some("AlwaysAllow")
                && status.current_healthy < status.desired_healthy,
        })
    };
    budgets.iter().filter_map(guard).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rollout_dips_by_its_strategy_less_what_is_already_down() {
        let dip = |kind: &str, strategy: Value, ready| {
            rolling_dip(
                &json!({"kind": kind, "spec": {"replicas": 6, "strategy": strategy, "updateStrategy": strategy}}),
                ready,
            )
        };
        let at_most = |count: Value| json!({"rollingUpdate": {"maxUnavailable": count}});
        assert_eq!(dip("Deployment", at_most("50%".into()), 6), 3);
        assert_eq!(dip("Deployment", at_most("50%".into()), 4), 1);
        assert_eq!(dip("Deployment", at_most(0.into()), 6), 0);
        assert_eq!(dip("Deployment", json!({"type": "Recreate"}), 5), 5);
        assert_eq!(dip("StatefulSet", json!({}), 6), 1);
        assert_eq!(dip("StatefulSet", json!({"type": "OnDelete"}), 6), 0);
    }
}
