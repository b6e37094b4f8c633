//! What the operator sees before committing.

use jiff::Timestamp;
use serde_json::Value;

use super::assess::Occasion;
use super::scene::{Scene, target_of};
use super::write::Write;
use super::{Error, Remedy, command, fields, impact, pods};
use crate::diff;
use crate::incident::{Action, ActionId, FieldChange, Intent, PreviewRisk, Review, Tier, Verdict};
use crate::text::{self, Json};

impl Remedy {
    /// Asks policy afresh and, unless it denies, the server for a dry run. Nothing is saved.
    pub async fn review(&self, id: ActionId, intent: Intent) -> Result<Review, Error> {
        let action = self.store.action(id)?;
        if let Some(why) = self.unavailable(&action, intent) {
            return Err(Error::WrongState(why));
        }
        let assessment = self
            .assess(
                &action,
                self.read_scene(&action).await,
                Occasion::Keystroke(intent),
            )
            .await?;
        let mut review = Review {
            ruling: assessment.ruling(&action, &self.settings),
            action,
            intent,
            context: self.cluster.context().to_owned(),
            diff: String::new(),
            risks: assessment.risks,
            dry_run: Err("not tried, since policy denies it".into()),
            can_write: self.writer.is_some(),
            pods: Vec::new(),
            command: String::new(),
            lasting_fix: None,
        };
        let Ok((scene, write)) = &assessment.plan else {
            return Ok(review);
        };
        let (action, now) = (&review.action, self.now());
        review.diff = text::clean(&field_diff(action, scene, write));
        review.command = text::clean(&command::command(
            action,
            intent,
            scene,
            write,
            &review.context,
        ));
        review.pods = impact::affected(scene, write, now)
            .into_iter()
            .map(|pod| pod_line(pod, now))
            .collect();
        if review.ruling.verdict != Verdict::Deny {
            review.dry_run = match &self.writer {
                Some(writer) => writer
                    .dry_run(action, &scene.object, write)
                    .await
                    .map(|_| accepted(write).into())
                    .map_err(|failure| failure.message),
                None => Err("a snapshot has no server to ask".into()),
            };
        }
        Ok(review)
    }
}

pub fn accepted(write: &Write) -> &'static str {
    match write {
        Write::Silence { .. } | Write::ExpireSilences => "Alertmanager answers; it has no dry run",
        _ => "the server accepts it",
    }
}

fn pod_line(pod: &Value, now: Timestamp) -> String {
    let state = if pods::ready_for(pod, now).is_some() {
        "Ready"
    } else {
        pods::holdup(pod)
    };
    text::clean(&format!("{} ({state})", pods::name(pod)))
}

/// The diff engine's report, and what only the live workload can show. Worst first.
pub fn risks(scene: &Scene, write: &Write, now: Timestamp) -> Vec<PreviewRisk> {
    if !matches!(write, Write::Patch(_) | Write::Delete) {
        return Vec::new();
    }
    let mut report = diff::compare_objects(&scene.object, &write.result(&scene.object));
    let unread = std::mem::take(&mut report.problems)
        .into_iter()
        .map(|problem| PreviewRisk {
            level: Tier::Medium,
            description: text::clean(&format!("Part of the change could not be rated: {problem}")),
            suggestion: "Read the field diff yourself.".into(),
        });
    let rated = report.preview_risks().into_iter();
    let mut risks: Vec<PreviewRisk> = rated
        .chain(unread)
        .chain(stall(scene, write, now))
        .collect();
    risks.sort_by_key(|risk| std::cmp::Reverse(risk.level));
    risks
}

/// Two kinds of controller take a new template and then leave the old pods where they are.
fn stall(scene: &Scene, write: &Write, now: Timestamp) -> Option<PreviewRisk> {
    let object = &scene.object;
    if !fields::touch_template(write.fields()) {
        return None;
    }
    let description = if object.text("/spec/updateStrategy/type") == "OnDelete" {
        "Its update strategy is OnDelete, so no pod changes until it is replaced.".to_owned()
    } else if object.text("/spec/podManagementPolicy") == "OrderedReady" {
        let broken = impact::affected(scene, write, now)
            .into_iter()
            .find(|pod| !pods::is_serving(pod, now))?;
        text::clean(&format!(
            "A StatefulSet waits for {} to be Ready before it replaces any pod, that one included.",
            pods::name(broken)
        ))
    } else {
        return None;
    };
    Some(PreviewRisk {
        level: Tier::Medium,
        description,
        suggestion: "Follow this with restart_pod.".into(),
    })
}

fn field_diff(action: &Action, scene: &Scene, write: &Write) -> String {
    let target = &action.proposal.target;
    let silences = |sign: char, suffix: &str| -> Vec<String> {
        action
            .record
            .grounds
            .alerts
            .iter()
            .map(|labels| format!("{sign} silence {labels:?}{suffix}"))
            .collect()
    };
    let lines = match write {
        Write::Evict => vec![
            format!("- {target}"),
            format!("+ a new pod from {}", target_of(scene.workload())),
        ],
        Write::Delete => vec![format!("- {target}, with its pods and their logs")],
        Write::Silence { duration, .. } => {
            silences('+', &format!(" for {}", text::span(*duration)))
        }
        Write::ExpireSilences => silences('-', ""),
        Write::Patch(changes) => {
            let mut lines = vec![format!("  {target}")];
            for change in redacted(&scene.object, changes) {
                let label = fields::label(&change.path);
                for (sign, value) in [('-', &change.before), ('+', &change.after)] {
                    lines.extend(
                        value
                            .iter()
                            .flat_map(|value| field_lines(&label, value))
                            .map(|line| format!("{sign} {line}")),
                    );
                }
            }
            lines
        }
    };
    lines.join("\n")
}

fn field_lines(label: &str, value: &Value) -> Vec<String> {
    let block = match value {
        Value::String(text) if text.contains('\n') => text.clone(),
        Value::Array(_) | Value::Object(_) => {
            serde_saphyr::to_string(value).unwrap_or_else(|_| value.to_string())
        }
        Value::String(text) if !text.is_empty() => return vec![format!("{label}: {text}")],
        scalar => return vec![format!("{label}: {scalar}")],
    };
    std::iter::once(format!("{label}:"))
        .chain(block.lines().map(|line| format!("  {line}")))
        .collect()
}

/// The changes with their secrets masked. Each value is cleaned in its place in the object, since
/// only its surroundings may show that it is one.
pub fn redacted(object: &Value, changes: &[FieldChange]) -> Vec<FieldChange> {
    let [before, after] = [fields::reversed(changes), changes.to_vec()].map(|side| {
        let mut version = fields::apply(object, &side).0;
        text::clean_object(&mut version);
        version
    });
    let shown = |change: &FieldChange| FieldChange {
        path: change.path.clone(),
        before: fields::get(&before, &change.path).cloned(),
        after: fields::get(&after, &change.path).cloned(),
    };
    changes.iter().map(shown).collect()
}

/// `spec.replicas from 3 to 5`, for each field that no longer holds what we wrote.
pub fn drift_in_words(object: &Value, drifted: &[FieldChange]) -> String {
    let word = |value: Option<Value>| {
        value.map_or_else(
            || "absent".to_owned(),
            |value| text::clip(&value.to_string(), 80),
        )
    };
    let phrase = |change: FieldChange| {
        format!(
            "{} from {} to {}",
            fields::label(&change.path),
            word(change.before),
            word(change.after)
        )
    };
    redacted(object, drifted)
        .into_iter()
        .map(phrase)
        .collect::<Vec<_>>()
        .join(", ")
}
