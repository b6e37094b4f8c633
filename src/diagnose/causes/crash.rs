//! The program fails for a reason of its own, or simply ends.

use crate::diagnose::container::Role;
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, PLAUSIBLE, STRONG, Suspect, WEAK, quoted};
use crate::diagnose::log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::Weight;
use crate::incident::Category;
use crate::text;

pub fn diagnose(patient: &Patient<'_>, log: &Log) -> Option<Diagnosis> {
    let who = format!(
        "{} {}{}",
        patient.who(),
        patient.symptom(),
        signal(patient.exit_code())
    );
    let last = log.last_words();
    let last_said = last
        .as_ref()
        .map(|last| format!("Its last line is {}.", quoted(&last.message)));
    let last_proof = last.as_ref().and_then(|last| log.quote(last));
    let mend = "Mend the program or its data. A restart would only run into the same error.";

    let diagnosis = match (log.decisive(), patient.exit_code()) {
        (Some(error), code) if code != Some(0) || error.weight >= Weight::Fatal => {
            let confidence = match (error.weight, code) {
                (_, None) => PLAUSIBLE,
                (Weight::Error, _) => LIKELY,
                _ => STRONG,
            };
            let beside = log
                .complaints()
                .find(|other| other.message != error.message && other.weight >= Weight::Error);
            Diagnosis::new(
                Category::Application,
                confidence,
                format!("{who} on an error of its own: {}.", quoted(&error.message)),
            )
            .adding(beside.map(|other| format!("Beside that it logs {}.", quoted(&other.message))))
            .citing([log.quote(error), beside.and_then(|other| log.quote(other))])
            .advising(mend)
        }
        (_, Some(0)) if patient.container.must_keep_running() => {
            let command = text::clip(&patient.container.command_line(), 160);
            let what = if command.is_empty() {
                "the image's command".to_owned()
            } else {
                format!("its command {}", quoted(&command))
            };
            let hypothesis = format!(
                "{who} (Completed) and is started again: {what} finishes, where the pod needs a process that keeps running."
            );
            Diagnosis::new(Category::Config, LIKELY, hypothesis)
                .adding(last_said)
                .citing([last_proof])
                .advising("Run the server in the foreground, or make this a Job.")
        }
        (_, Some(code)) if last.is_some() || code > 128 && code != 137 && code != 143 => {
            Diagnosis::new(
                Category::Application,
                PLAUSIBLE,
                format!("{who} without logging an error."),
            )
            .adding(last_said)
            .citing([last_proof])
            .advising(mend)
        }
        (_, None) if patient.container.role == Role::Init => {
            let hypothesis = format!(
                "{who}, so the pod's other containers cannot start. It runs {}.",
                quoted(&patient.container.command_line())
            );
            Diagnosis::new(Category::Application, WEAK, hypothesis)
                .adding(last_said)
                .citing([last_proof, patient.quote(&["running"])])
                .advising("Find out what the init container waits for.")
        }
        _ => return None,
    };
    Some(
        diagnosis
            .citing([patient.quote_exit()])
            .suspecting([Suspect::Code, Suspect::Input]),
    )
}

/// A shell and the runtime both report a signal as 128 plus its number.
fn signal(code: Option<i64>) -> &'static str {
    match code {
        Some(132) => " (SIGILL)",
        Some(134) => " (SIGABRT)",
        Some(135) => " (SIGBUS)",
        Some(136) => " (SIGFPE)",
        Some(137) => " (SIGKILL)",
        Some(139) => " (SIGSEGV, a segmentation fault)",
        Some(143) => " (SIGTERM)",
        _ => "",
    }
}
