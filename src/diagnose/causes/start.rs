//! The container cannot start its program: a security context forbids it, or the command is not there.

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::Complaint;
use crate::diagnose::reading::trouble::Trouble;
use crate::diagnose::reading::{capture, pattern};
use crate::incident::Category;
use crate::text::Json;

pub fn diagnose(patient: &Patient<'_>) -> Option<Diagnosis> {
    let (container, who) = (patient.container, patient.who());
    let exit = container.last_exit();
    let message = match container.waiting_reason() {
        "CreateContainerConfigError"
        | "CreateContainerError"
        | "RunContainerError"
        | "PostStartHookError" => container.waiting_message(),
        _ if patient.exits()
            && matches!(exit.text("/reason"), "StartError" | "ContainerCannotRun") =>
        {
            exit.text("/message")
        }
        _ => return failing_hook(patient),
    };
    let diagnosis = if message.contains("runAsNonRoot") {
        let user = if message.contains("non-numeric") {
            "names its user instead of giving a number"
        } else {
            "runs as root"
        };
        let image = container.spec.text("/image");
        Diagnosis::new(Category::Config, CERTAIN, format!("{who} is refused by its securityContext: runAsNonRoot is set, and the image {image} {user}."))
            .advising("Set runAsUser to a number other than 0, or build the image with one.")
            .suspecting([Suspect::Field("securityContext"), Suspect::Field(".image")])
    } else if let Some(program) = capture(pattern!(r#"exec: \\?"([^"\\]+)\\?""#), message) {
        let why = if message.contains("permission denied") || message.contains("is a directory") {
            "is not executable in"
        } else {
            "does not exist in"
        };
        absent_program(patient, program, why, CERTAIN)
    } else if message.contains("OOM-killed") || message.contains("memory limit too low") {
        return None;
    } else if message.contains("PostStart") || container.waiting_reason() == "PostStartHookError" {
        return failing_hook(patient);
    } else {
        let cause = message
            .rsplit_once("container process: ")
            .map_or(message, |(_, cause)| cause);
        Diagnosis::new(Category::Config, LIKELY, format!("{who} cannot be started: {}.", quoted(cause)))
            .advising("Correct the container's command, mounts or security context as the runtime's message says.")
            .suspecting([Suspect::Code, Suspect::Input, Suspect::Field("securityContext")])
    };
    Some(diagnosis.citing([patient.quote_message(message)]))
}

/// The same faults, where a shell or the loader reports them.
pub fn from_log(patient: &Patient<'_>, log: &Log, complaint: &Complaint) -> Option<Diagnosis> {
    let message = complaint.message.as_str();
    let named = capture(
        pattern!(r"(\S+): (?:(?:command )?not found|No such file or directory|Permission denied)$"),
        message,
    );
    let diagnosis = match (Trouble::of(message), patient.exit_code(), named) {
        (Some(Trouble::WrongPlatform), ..) => {
            let image = patient.container.spec.text("/image");
            Diagnosis::new(
                Category::Image,
                STRONG,
                format!(
                    "{} cannot run the image {image} on this node's platform: {}.",
                    patient.who(),
                    quoted(message)
                ),
            )
            .advising(
                "Build the image for the node's architecture, with the libraries that it needs.",
            )
            .suspecting([Suspect::Code])
        }
        (Some(Trouble::NoCommand), Some(_), Some(program)) | (_, Some(127), Some(program)) => {
            absent_program(patient, program, "does not exist in", STRONG)
        }
        (_, Some(126), Some(program)) => {
            absent_program(patient, program, "is not executable in", STRONG)
        }
        _ => return None,
    };
    Some(diagnosis.citing([log.quote(complaint), patient.quote_exit()]))
}

/// It is the manifest's fault if the manifest names the program, and the image's if not.
fn absent_program(patient: &Patient<'_>, program: &str, why: &str, confidence: f64) -> Diagnosis {
    let container = patient.container;
    let mount = container.mount_of(program);
    let place = mount.as_ref().map_or(
        format!("the image {}", container.spec.text("/image")),
        ToString::to_string,
    );
    let is_named = container.command_line().contains(program) || mount.is_some();
    let category = if is_named {
        Category::Config
    } else {
        Category::Image
    };
    Diagnosis::new(category, confidence, format!("{} cannot start: its command {program} {why} {place}.", patient.who()))
        .advising("Correct the command, or supply the program with its execute permission. A new pod would fail alike.")
        .suspecting([Suspect::Code, Suspect::Named(program.to_owned()), Suspect::Field(".volume")])
}

fn failing_hook(patient: &Patient<'_>) -> Option<Diagnosis> {
    let hook = patient.container.spec.pointer("/lifecycle/postStart")?;
    let message = patient.event(&["FailedPostStartHook"])?;
    let command: Vec<_> = hook
        .list("/exec/command")
        .iter()
        .map(|word| word.text(""))
        .collect();
    let what = if command.is_empty() {
        format!("GET {}", hook.text("/httpGet/path"))
    } else {
        command.join(" ")
    };
    let hypothesis = format!(
        "{} is killed at each start because its postStart hook {} fails.",
        patient.who(),
        quoted(&what)
    );
    let diagnosis = Diagnosis::new(Category::Config, STRONG, hypothesis)
        .citing([patient.quote_message(message)]);
    Some(
        diagnosis
            .advising("Correct or remove the hook.")
            .suspecting([Suspect::Field("lifecycle"), Suspect::Code]),
    )
}
