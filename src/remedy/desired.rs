//! What each change makes of its target's spec, or why it cannot be made.

use jiff::Timestamp;
use serde_json::Value;

use super::fields;
use super::scene::{Scene, target_of, template_path};
use crate::actions;
use crate::cluster::Revision;
use crate::incident::{Change, FieldChange};
use crate::text::{self, Json};

const RESTARTED_AT: &str = "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt";

/// A restart is stamped with the time of its proposal, so that the write is exactly the preview.
pub fn changed_fields(
    change: &Change,
    scene: &Scene,
    proposed_at: Timestamp,
) -> Result<Vec<FieldChange>, String> {
    let object = &scene.object;
    let mut wanted = object.clone();
    let mut set = |path: &str, value: Value| _ = fields::set(&mut wanted, path, Some(&value));
    match change {
        Change::RolloutRestart(_) => set(RESTARTED_AT, format!("{proposed_at:.3}").into()),
        Change::RollbackDeployment(actions::Rollback { revision })
        | Change::RollbackStatefulset(actions::Rollback { revision })
        | Change::RollbackDaemonset(actions::Rollback { revision }) => {
            set(
                "/spec/template",
                rollback_revision(scene, *revision)?.template.clone(),
            );
        }
        Change::ScaleWorkload(actions::ScaleWorkload { replicas }) => {
            set("/spec/replicas", (*replicas).into())
        }
        Change::SetImage(actions::SetImage { container, image }) => set(
            &format!("{}/image", container_path(object, container)?),
            image.as_str().into(),
        ),
        Change::SetResources(actions::SetResources {
            container,
            cpu_request,
            cpu_limit,
            memory_request,
            memory_limit,
        }) => {
            let container = container_path(object, container)?;
            for (key, amount) in [
                ("requests/cpu", cpu_request),
                ("limits/cpu", cpu_limit),
                ("requests/memory", memory_request),
                ("limits/memory", memory_limit),
            ] {
                let path = format!("{container}/resources/{key}");
                let held =
                    fields::get(object, &path).and_then(|held| text::quantity(held.as_str()?));
                if let Some(amount) = amount
                    .as_deref()
                    .filter(|amount| text::quantity(amount) != held)
                {
                    set(&path, amount.into());
                }
            }
        }
        Change::SuspendCronjob(_) => set("/spec/suspend", true.into()),
        Change::CordonNode(_) => set("/spec/unschedulable", true.into()),
        other => {
            return Err(format!(
                "{} cannot be written by this version",
                other.kind()
            ));
        }
    }
    let changes = fields::between(object, &wanted);
    if changes.is_empty() {
        Err(format!(
            "{} is already as this would leave it, so there is nothing to do",
            target_of(object)
        ))
    } else if object.flag("/spec/paused") && fields::touch_template(&changes) {
        Err(
            "its rollouts are paused, so no pod would change; run `kubectl rollout resume` first"
                .into(),
        )
    } else {
        Ok(changes)
    }
}

/// The revision asked for or, by default, the latest that differs from what runs now.
pub fn rollback_revision(scene: &Scene, number: Option<i64>) -> Result<&Revision, String> {
    let revisions = scene
        .revisions
        .as_ref()
        .map_err(|why| format!("its revisions could not be read: {why}"))?;
    let current = scene.object.at("/spec/template");
    // Kubernetes takes revision 0 to mean the previous one.
    let Some(number) = number.filter(|number| *number != 0) else {
        let previous = revisions
            .iter()
            .rfind(|revision| !fields::same_template(&revision.template, current));
        return previous
            .ok_or_else(|| "it has no earlier revision; use set_image or set_resources".into());
    };
    revisions
        .iter()
        .find(|revision| revision.number == number)
        .ok_or_else(|| {
            let kept: Vec<String> = revisions
                .iter()
                .map(|revision| revision.number.to_string())
                .collect();
            format!(
                "it has no revision {number}; choose one of {}",
                kept.join(", ")
            )
        })
}

/// Each container of a pod template, init containers too, with the name of its list.
pub fn containers(template: &Value) -> impl Iterator<Item = (&'static str, &Value)> {
    ["containers", "initContainers"]
        .into_iter()
        .flat_map(|list| {
            template
                .list(&format!("/spec/{list}"))
                .iter()
                .map(move |container| (list, container))
        })
}

fn container_path(workload: &Value, name: &str) -> Result<String, String> {
    let template = template_path(workload);
    let all = || containers(workload.at(template));
    match all().find(|(_, container)| container.text("/name") == name) {
        Some((list, _)) => Ok(format!("{template}/spec/{list}/[{name}]")),
        None => {
            let names: Vec<&str> = all()
                .map(|(_, container)| container.text("/name"))
                .collect();
            Err(format!(
                "it has no container {name}; choose one of {}",
                names.join(", ")
            ))
        }
    }
}
