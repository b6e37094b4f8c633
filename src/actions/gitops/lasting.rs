//! The change to make at the source, so that the next deploy keeps the fix.

use serde_json::{Value, json};

use super::Manager;
use crate::actions::common::diff::{cleaned, redacted, yaml};
use crate::actions::{StepRecord, TargetState, Write};
use crate::k8s::fields;
use crate::text::shell_word;

/// A command or a patch to copy, if Helm or GitOps owns the step's target.
pub fn lasting_fix(
    step: &StepRecord,
    state: &TargetState,
    write: &Write,
    context: &str,
) -> Option<String> {
    let act = step.change.act();
    let mut managers = step
        .managers
        .iter()
        .filter(|_| act.changes_what_is_declared());
    let Manager {
        name,
        origin,
        helm_release,
        ..
    } = managers.find(|it| it.applies_git || it.helm_release.is_some())?;
    if let Some(release) = helm_release.as_ref().filter(|_| act.goes_back()) {
        let place = ["--kube-context", context, "-n", &release.namespace]
            .map(shell_word)
            .join(" ");
        let release = shell_word(&release.name);
        return Some(format!(
            "# If its last upgrade caused this (`helm history {release}` has the time):\nhelm {place} rollback {release}"
        ));
    }
    let source = if origin.is_empty() { name } else { origin };
    let (target, changes) = (
        &state.target,
        redacted(&state.object, &write.essential_fields()),
    );
    Some(match write {
        Write::Patch(_) if helm_release.is_some() => {
            let line = |it: fields::FieldChange| {
                format!(
                    "{}: {}",
                    fields::label(&it.path),
                    it.after.unwrap_or_default()
                )
            };
            let lines: Vec<String> = fields::itemised(&changes).into_iter().map(line).collect();
            format!(
                "# Set the values of {name} so that {target} has:\n{}",
                lines.join("\n")
            )
        }
        Write::Patch(_) => {
            let operations = Value::from(fields::apply(&state.object, &changes).1);
            let patch = json!({"patches": [{"target": {"kind": target.kind, "name": target.name}, "patch": yaml(&operations)}]});
            let revert = if act.goes_back() {
                "revert the commit, or "
            } else {
                ""
            };
            format!(
                "# In {source}, {revert}make this change. As a kustomize patch:\n{}",
                yaml(&patch).trim_end()
            )
        }
        Write::Create(manifest) => format!(
            "# Add this to {source}:\n{}",
            yaml(&cleaned(manifest)).trim_end()
        ),
        _ => format!("# Remove {target} from {source}."),
    })
}
