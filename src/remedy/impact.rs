//! Which pods a write disturbs, and which disruption budgets guard them.

use jiff::Timestamp;
use serde_json::Value;

use super::scene::{Scene, uid};
use super::write::Write;
use super::{fields, pods};
use crate::cluster::controller_of;
use crate::policy::{Budget, Impact};
use crate::text::Json;

/// The pods that the write replaces or removes.
pub fn affected<'a>(scene: &'a Scene, write: &Write, now: Timestamp) -> Vec<&'a Value> {
    let mut live: Vec<&Value> = scene
        .pods
        .iter()
        .flatten()
        .filter(|pod| pods::is_live(pod))
        .collect();
    let result = write.result(&scene.object);
    match write {
        Write::Evict => return vec![&scene.object],
        Write::Delete => live.retain(|pod| {
            controller_of(pod).is_some_and(|owner| owner.text("/uid") == uid(&scene.object))
        }),
        Write::Patch(changes) if fields::touch_template(changes) => {
            // Rolling back a stuck rollout leaves the pods of the good revision alone.
            if let Some(kept) = scene.revision_with(result.at("/spec/template")) {
                live.retain(|pod| !pods::is_of_revision(pod, kept));
            }
        }
        _ if replicas(&result) < replicas(&scene.object) => {
            if scene.object.text("/kind") == "StatefulSet" {
                live.sort_by_key(|pod| (pods::name(pod).len(), pods::name(pod)));
            } else {
                // A ReplicaSet gives up the pods that are not Ready first, and then the newest.
                live.sort_by_key(|pod| {
                    (
                        !pods::is_serving(pod, now),
                        pod.time("/metadata/creationTimestamp"),
                    )
                });
            }
            live.drain(..live.len().min(replicas(&result) as usize));
        }
        _ => live.clear(),
    }
    live
}

pub fn impact(scene: &Scene, write: &Write, now: Timestamp) -> Result<Impact, String> {
    let rolls = fields::touch_template(write.fields());
    let shrinks = replicas(&write.result(&scene.object)) < replicas(&scene.object);
    let all = match &scene.pods {
        Ok(all) => all,
        Err(why) if rolls || shrinks || matches!(write, Write::Evict | Write::Delete) => {
            return Err(why.clone());
        }
        Err(_) => return Ok(Impact::default()),
    };
    let ready = count_serving(all, now);
    let disturbed = count_serving(affected(scene, write, now), now);
    let at_once = if rolls {
        disturbed.min(rolling_dip(&scene.object, ready))
    } else {
        disturbed
    };
    Ok(Impact {
        ready,
        disturbed,
        at_once,
    })
}

fn count_serving<'a>(all: impl IntoIterator<Item = &'a Value>, now: Timestamp) -> u32 {
    all.into_iter()
        .filter(|pod| pods::is_serving(pod, now))
        .map(|_| 1)
        .sum()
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
pub fn guarding(budgets: &[Value], affected: &[&Value]) -> Vec<Budget> {
    let covers = |budget: &&Value| {
        affected
            .iter()
            .any(|pod| selects(budget.at("/spec/selector"), pod.at("/metadata/labels")))
    };
    let runs = affected
        .iter()
        .any(|pod| pod.text("/status/phase") == "Running");
    let describe = |budget: &Value| Budget {
        name: budget.text("/metadata/name").to_owned(),
        disruptions_allowed: budget
            .int("/status/disruptionsAllowed")
            .and_then(|count| count.try_into().ok())
            .unwrap_or_default(),
        holds_unready: runs
            && budget.text("/spec/unhealthyPodEvictionPolicy") != "AlwaysAllow"
            && budget.int("/status/currentHealthy") < budget.int("/status/desiredHealthy"),
    };
    budgets.iter().filter(covers).map(describe).collect()
}

/// An absent selector selects nothing, and an empty one everything.
fn selects(selector: &Value, labels: &Value) -> bool {
    let mut equalities = selector
        .at("/matchLabels")
        .as_object()
        .into_iter()
        .flatten();
    selector.is_object()
        && equalities.all(|(key, value)| labels.get(key) == Some(value))
        && selector.list("/matchExpressions").iter().all(|expression| {
            let held = labels.get(expression.text("/key"));
            let listed = held.is_some_and(|held| expression.list("/values").contains(held));
            match expression.text("/operator") {
                "In" => listed,
                "NotIn" => !listed,
                "DoesNotExist" => held.is_none(),
                _ => held.is_some(),
            }
        })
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

    #[test]
    fn selectors_follow_kubernetes() {
        let labels = json!({"app": "web"});
        let expression = |operator| json!({"matchExpressions": [{"key": "app", "operator": operator, "values": ["web"]}]});
        for selector in [
            json!({}),
            json!({"matchLabels": labels}),
            expression("In"),
            expression("Exists"),
        ] {
            assert!(selects(&selector, &labels), "{selector}");
        }
        for selector in [
            Value::Null,
            json!({"matchLabels": {"app": "db"}}),
            expression("NotIn"),
            expression("DoesNotExist"),
        ] {
            assert!(!selects(&selector, &labels), "{selector}");
        }
    }
}
