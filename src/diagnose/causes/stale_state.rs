//! The program trips over a file that an earlier run left. The kind of volume decides whether a new pod is rid of it,
//! whatever the log advises.

use super::files::{Place, locate};
use crate::diagnose::container::{Container, Mount, Role};
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::{Complaint, Weight};
use crate::diagnose::reading::pattern;
use crate::diagnose::reading::trouble::Trouble;
use crate::incident::Category;

pub fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
    complaint: &Complaint,
) -> Option<Diagnosis> {
    let Place { path, mount } =
        locate(patient, complaint).filter(|_| complaint.weight != Weight::Warning)?;
    // A decoder does not name its file, and may as well be reading a reply: the lines before must name one.
    let is_undecodable = !path.is_empty()
        && mount.is_some()
        && pattern!(r"(?i-u)DecodeError|UnpicklingError|\bEOF(?:Error|Exception)|Zip(?:Exception|File)|unterminated string")
            .is_match(&complaint.message);
    let is_leftover = is_undecodable || Trouble::of(&complaint.message) == Some(Trouble::Leftover);
    let is_stated = !path.is_empty() && complaint.message.contains(&path);
    // A table can be locked and a row can exist already, and neither is on this pod's volumes.
    let is_of_database = pattern!(
        r#"(?i-u)\b(?:table|relation|column ["'`a-z_]\w*|row|constraint|migration|duplicate key|lease|change ?log|advisory|leader)\b"#
    )
    .is_match(&complaint.message);
    if !(is_leftover && (is_stated || !is_of_database) || is_stated && mount.is_some()) {
        return None;
    }
    let what = if path.is_empty() {
        "its stored state"
    } else {
        &path
    };
    let symptom = if patient.exits() {
        patient.symptom()
    } else {
        "fails".to_owned()
    };
    let opening = format!("{} {symptom} on {what}", patient.who());
    let said = format!("It logs {}.", quoted(&complaint.message));
    let found = |confidence: f64, whereabouts: String| {
        let confidence = if is_stated {
            confidence
        } else {
            confidence.min(LIKELY)
        };
        Diagnosis::new(
            Category::Application,
            confidence,
            format!("{opening}, {whereabouts} {said}"),
        )
        .citing([
            log.quote(complaint),
            mount.as_ref().and_then(|mount| patient.quote_mount(mount)),
        ])
    };
    Some(match &mount {
        None if !patient.exits() => return None,
        None => found(
            LIKELY,
            "which is on no volume: each start gets it afresh from the image or the command."
                .to_owned(),
        )
        .advising("Mend the image or the command. A new pod would meet the same file.")
        .suspecting([Suspect::Code]),
        Some(mount) if !mount.ends_with_pod() => {
            inquiry.rule_out(format!("Replacing the pod: {mount} outlives it."));
            found(
                STRONG,
                format!(
                    "which is on {mount}. That outlives the pod, so a new pod would meet it again."
                ),
            )
            .advising(format!(
                "Make sure that nothing else uses it, then repair or remove {what} on the volume."
            ))
            .suspecting(
                [Suspect::Named(mount.name().to_owned())]
                    .into_iter()
                    .chain((!is_leftover).then_some(Suspect::Code)),
            )
        }
        Some(mount) => match recurrence(patient, mount, &path, is_leftover) {
            Some(why) => found(
                LIKELY,
                format!("which is on {mount}. {why}, so a new pod would meet it again."),
            )
            .advising("Mend what writes that file when the pod starts.")
            .suspecting([Suspect::Code, Suspect::Input]),
            None => {
                inquiry.rule_out("Waiting: a container restart keeps an emptyDir, so each run meets the same file.");
                let reason = format!(
                    "The broken state is on {mount}, which a container restart keeps and a new pod does not."
                );
                found(
                    STRONG,
                    format!("which an earlier run left on {mount}. A new pod starts without it."),
                )
                .advising(format!(
                    "Remove {what}, and make the program recover from it at start."
                ))
                .curing(patient.replacement(reason))
            }
        },
    })
}

/// Why an empty volume would come to hold the same file again.
fn recurrence(
    patient: &Patient<'_>,
    mount: &Mount<'_>,
    path: &str,
    is_leftover: bool,
) -> Option<String> {
    if patient.has_worked() || patient.workload.has_ready_twin(patient.pod()) {
        return None;
    }
    let container = patient.container;
    if writes_before_reading(&container.command_line(), path) {
        return Some(
            "The container's own command writes it at each start, before anything reads it"
                .to_owned(),
        );
    }
    let writes_it = |other: &Container<'_>| {
        other.name() != container.name()
            && other.mounts().any(|theirs| theirs.name() == mount.name())
    };
    if let Some(writer) =
        Container::all_of(patient.pod()).find(|other| other.role == Role::Init && writes_it(other))
    {
        return Some(format!("{writer} fills that volume in every pod"));
    }
    let is_probed = container.spec.get("readinessProbe").is_some();
    let is_first_run = patient.exits() && container.restarts() == 0;
    (is_probed || is_first_run || !is_leftover).then(|| {
        "Nothing shows that this pod ever worked, though it began with that volume empty".to_owned()
    })
}

/// Whether a script's first use of the path is to write it, on no condition. A lock that is taken only if free does not count.
fn writes_before_reading(script: &str, path: &str) -> bool {
    let Some((before, after)) = script.split_once(path).filter(|_| !path.is_empty()) else {
        return false;
    };
    let is_write = pattern!(r#"(?:(?:^|\s)(?:touch|cp \S+) |>\s*|\sof=)["']?$"#).is_match(before);
    let is_conditional = pattern!(r"(?:^|[\s;])(?:if|case|test|\[)\s").is_match(before);
    is_write
        && !is_conditional
        && !after
            .split([';', '\n'])
            .next()
            .unwrap_or_default()
            .contains("||")
}
