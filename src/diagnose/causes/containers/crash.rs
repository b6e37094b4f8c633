//! The program fails for a reason of its own.

use crate::diagnose::prelude::*;

cause! {
    id: "crash",
    on: Container,
    about: "The program fails on an error that no other cause explains, or dies of a signal. The decisive line of its log is quoted.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.container.has_run())?;
    let (log, code) = (cx.log().await, cx.exit_code());
    let who = format!("{} {}{}", cx.who(), cx.symptom(), signal(code));
    let diagnosis = match (log.decisive(), code) {
        (Some(error), _) => {
            require(code != Some(0) || error.weight >= Weight::Fatal)?;
            let proof = match (error.weight, code) {
                (_, None) => Proof::Plausible,
                // An error that names a mechanism which no cause confirmed leaves more open than a plain bug.
                _ if error
                    .class()
                    .is_some_and(|class| class != ErrorClass::Setting) =>
                {
                    Proof::Plausible
                }
                (Weight::Error, _) => Proof::Likely,
                _ => Proof::Strong,
            };
            let beside = log
                .errors()
                .find(|other| other.message != error.message && other.weight >= Weight::Error);
            Diagnosis::new(
                Category::Application,
                proof,
                format!("{who} on an error of its own: {}.", quoted(&error.message)),
            )
            .brief(&error.message)
            .adding(beside.map(|other| format!("Beside that it logs {}.", quoted(&other.message))))
            .citing([Some(log.quote(error)), beside.map(|other| log.quote(other))])
        }
        (None, Some(code @ 1..)) if !log.is_unread() => {
            let last = log.last_words();
            require(last.is_some() || code > 128 && code != 137 && code != 143)?;
            Diagnosis::new(
                Category::Application,
                Proof::Plausible,
                format!("{who} without logging an error."),
            )
            .brief(format!("exits with code {code}"))
            .adding(
                last.as_ref()
                    .map(|last| format!("Its last line is {}.", quoted(&last.message))),
            )
            .citing(last.map(|last| log.quote(&last)))
        }
        _ => return None,
    };
    Some(
        diagnosis
            .descriptive()
            .citing([cx.cite_exit()])
            .advising(
                "Fix the application or its data. A restart would only run into the same error.",
            )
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
