//! The program trips over a file that an earlier run left. The kind of volume decides whether a new pod is rid of it,
//! whatever the log advises.

use super::place::Place;
use crate::diagnose::prelude::*;

cause! {
    id: "stale-state",
    on: ErrorLine,
    about: "A lock or a damaged file stops the program. A new pod is proposed only if the file is on an emptyDir that an earlier run wrote, with no data of worth.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let (line, class) = (cx.line, cx.line.class());
    require(line.weight != Weight::Warning && !cx.is_serving())?;
    let Place {
        path,
        mount,
        is_stated,
    } = Place::of(cx.container, line)?;
    require(!mount.is_some_and(|mount| mount.is_configuration()))?;
    // A decoder does not name its file, and may as well be reading a reply: the lines before must name one.
    let is_undecodable = !path.is_empty()
        && mount.is_some()
        && pattern!(r"(?i-u)DecodeError|UnpicklingError|\bEOF(?:Error|Exception)|Zip(?:Exception|File)|unterminated string")
            .is_match(&line.message);
    let is_leftover = is_undecodable || class == Some(ErrorClass::Leftover);
    // A table can be locked and a row can exist already, and neither is on this pod's volumes.
    let is_of_database = pattern!(
        r#"(?i-u)\b(?:table|relation|column ["'`a-z_]\w*|row|constraint|migration|duplicate key|lease|change ?log|advisory|leader)\b"#
    )
    .is_match(&line.message);
    let names_its_file = is_stated
        && mount.is_some_and(|mount| match class {
            Some(ErrorClass::NoFile) => mount.ends_with_pod() && cx.has_worked(),
            class => matches!(class, None | Some(ErrorClass::Setting | ErrorClass::Hung)),
        });
    require(is_leftover && (is_stated || !is_of_database) || names_its_file)?;

    let what = if path.is_empty() {
        "its stored state"
    } else {
        &path
    };
    let symptom = if cx.exits() {
        cx.symptom()
    } else {
        "fails".to_owned()
    };
    let found = |proof: Proof, whereabouts: String| {
        let proof = if is_stated {
            proof
        } else {
            proof.min(Proof::Likely)
        };
        let hypothesis = format!(
            "{} {symptom} on {what}, {whereabouts} It logs {}.",
            cx.who(),
            quoted(&line.message)
        );
        Diagnosis::new(Category::Application, proof, hypothesis)
            .brief(format!("stale or damaged: {what}"))
            .citing([
                Some(cx.cite_line()),
                mount.map(|mount| cx.cite_mount(&mount)),
            ])
    };
    let Some(mount) = mount else {
        let whereabouts =
            "which is on no volume: each start gets it afresh from the image or the command.";
        return cx.exits().then(|| {
            found(Proof::Likely, whereabouts.to_owned())
                .advising("Fix the image or the command. A new pod would meet the same file.")
                .suspecting([Suspect::Code])
        });
    };
    if !mount.ends_with_pod() {
        cx.inquiry
            .rule_out(format!("Replacing the pod: {mount} outlives it."));
        let diagnosis = found(
            Proof::Strong,
            format!(
                "which is on {mount}. That outlives the pod, so a new pod would meet it again."
            ),
        )
        .advising(format!(
            "Make sure that nothing else uses it, then repair or remove {what} on the volume."
        ))
        .suspecting([Suspect::Named(mount.name().to_owned())]);
        return Some(diagnosis.suspecting((!is_leftover).then_some(Suspect::Code)));
    }
    if let Some(why) = recurrence(cx, &mount, &path, is_leftover) {
        let diagnosis = found(
            Proof::Likely,
            format!("which is on {mount}. {why}, so a new pod would meet it again."),
        );
        return Some(
            diagnosis
                .advising("Fix what writes that file when the pod starts.")
                .suspecting([Suspect::Code, Suspect::Input]),
        );
    }
    cx.inquiry.rule_out(
        "Waiting: a container restart keeps an emptyDir, so each run meets the same file.",
    );
    let reason = format!(
        "The broken state is on {mount}, which a container restart keeps and a new pod does not."
    );
    let advice = match cx.pod.data_at_stake() {
        Some(data) => format!(
            "Keep the pod: {data}, may hold the only copy of its data. Copy that out, then repair or remove {what}."
        ),
        None => format!("Remove {what}, and make the program recover from it at start."),
    };
    Some(
        found(
            Proof::Strong,
            format!("which an earlier run left on {mount}. A new pod starts without it."),
        )
        .advising(advice)
        .curing(cx.replacement(reason)),
    )
}

/// Why an empty volume would come to hold the same file again.
fn recurrence(
    cx: &ErrorContext<'_>,
    mount: &Mount<'_>,
    path: &str,
    is_leftover: bool,
) -> Option<String> {
    require(!cx.has_worked() && cx.workload.ready_twin(cx.pod.pod).is_none())?;
    let container = cx.container;
    if writes_before_reading(&container.command_line(), path) {
        return Some(
            "The container's own command writes it at each start, before anything reads it"
                .to_owned(),
        );
    }
    let fills_it = |other: &Container<'_>| {
        other.role == Role::Init
            && other.name() != container.name()
            && other.mounts().any(|theirs| theirs.name() == mount.name())
    };
    if let Some(writer) = cx.pod.containers().find(fills_it) {
        return Some(format!("{writer} fills that volume in every pod"));
    }
    let is_first_run = cx.exits() && container.restarts() == 0;
    (container.spec.readiness_probe.is_some() || is_first_run || !is_leftover).then(|| {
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
    let rest_of_command = after.split([';', '\n']).next().unwrap_or_default();
    is_write && !is_conditional && !rest_of_command.contains("||")
}
