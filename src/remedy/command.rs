//! The same change as a command that the operator could run.

use serde_json::{Value, json};

use super::scene::Scene;
use super::write::{Write, silence_comment};
use super::{desired, fields, preview};
use crate::actions;
use crate::incident::{Action, Change, Intent};
use crate::text::{self, shell_word};

pub fn command(
    action: &Action,
    intent: Intent,
    scene: &Scene,
    write: &Write,
    context: &str,
) -> String {
    let target = &action.proposal.target;
    let mut kubectl = format!("kubectl --context {}", shell_word(context));
    if !target.namespace.is_empty() {
        kubectl += &format!(" -n {}", shell_word(&target.namespace));
    }
    let name = shell_word(&target.name);
    let object = shell_word(&format!("{}/{}", target.kind.to_lowercase(), target.name)).to_string();
    let comment = shell_word(&silence_comment(action)).to_string();
    match (&action.proposal.change, intent) {
        (Change::SilenceAlert(actions::SilenceAlert { .. }), Intent::Undo) => {
            format!(
                "amtool silence query | grep -F {comment} | cut -d' ' -f1 | xargs amtool silence expire"
            )
        }
        (Change::SilenceAlert(actions::SilenceAlert { duration }), _) => {
            let add = |matchers: String| {
                format!(
                    "amtool silence add --duration {} --comment {comment} {matchers}",
                    shell_word(duration)
                )
            };
            let matchers = action.record.grounds.alerts.iter().map(|labels| {
                let words = labels.iter().map(|(name, value)| {
                    shell_word(&format!("{name}={}", json!(value))).to_string()
                });
                words.collect::<Vec<_>>().join(" ")
            });
            matchers.map(add).collect::<Vec<_>>().join("\n")
        }
        (Change::CordonNode(_), Intent::Apply) => format!("{kubectl} cordon {name}"),
        (Change::CordonNode(_), Intent::Undo) => format!("{kubectl} uncordon {name}"),
        (Change::ScaleWorkload(actions::ScaleWorkload { .. }), _) => format!(
            "{kubectl} scale {object} --replicas={}",
            write.result(&scene.object)["spec"]["replicas"]
        ),
        (Change::SuspendCronjob(_), _) | (_, Intent::Undo) => {
            patch(&format!("{kubectl} patch {object}"), &scene.object, write)
        }
        (Change::RestartPod(_), _) => {
            let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": target.name}});
            let path = format!(
                "/api/v1/namespaces/{}/pods/{}/eviction",
                target.namespace, target.name
            );
            format!(
                "echo {} | {kubectl} create --raw {} -f -",
                shell_word(&eviction.to_string()),
                shell_word(&path)
            )
        }
        (Change::RolloutRestart(_), _) => format!("{kubectl} rollout restart {object}"),
        (
            Change::RollbackDeployment(actions::Rollback { revision })
            | Change::RollbackStatefulset(actions::Rollback { revision })
            | Change::RollbackDaemonset(actions::Rollback { revision }),
            _,
        ) => {
            let number =
                desired::rollback_revision(scene, *revision).map_or(0, |revision| revision.number);
            format!("{kubectl} rollout undo {object} --to-revision={number}")
        }
        (Change::SetImage(actions::SetImage { container, image }), _) => format!(
            "{kubectl} set image {object} {}",
            shell_word(&format!("{container}={image}"))
        ),
        (
            Change::SetResources(actions::SetResources {
                container,
                cpu_request,
                cpu_limit,
                memory_request,
                memory_limit,
            }),
            _,
        ) => format!(
            "{kubectl} set resources {object} -c {}{}{}",
            shell_word(container),
            amounts("requests", cpu_request, memory_request),
            amounts("limits", cpu_limit, memory_limit)
        ),
        (_, _) => format!("{kubectl} delete {object}"),
    }
}

fn amounts(flag: &str, cpu: &Option<String>, memory: &Option<String>) -> String {
    let given = [("cpu", cpu), ("memory", memory)]
        .into_iter()
        .filter_map(|(name, amount)| Some(format!("{name}={}", amount.as_ref()?)));
    match given.collect::<Vec<_>>().join(",").as_str() {
        "" => String::new(),
        list => format!(" --{flag}={}", shell_word(list)),
    }
}

/// A command that would write our mask over a secret is commented out.
fn patch(command: &str, object: &Value, write: &Write) -> String {
    let shown = preview::redacted(object, write.fields());
    let operations = Value::from(fields::apply(object, &shown).1).to_string();
    let command = format!("{command} --type=json -p {}", shell_word(&operations));
    if operations.contains(text::MASK) {
        format!("# Put the redacted values back first: {command}")
    } else {
        command
    }
}
