//! The program simply ends, where the pod needs one that keeps running.

use crate::diagnose::prelude::*;
use crate::wording;

cause! {
    id: "clean-exit",
    on: Container,
    about: "The command finishes with code 0 and is started again, as a daemon that forks or a one-off task does.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.exit_code() == Some(0) && cx.container.must_keep_running())?;
    let log = cx.log().await;
    require(
        log.decisive()
            .is_none_or(|error| error.weight < Weight::Fatal),
    )?;
    let what = match wording::clip(&cx.container.command_line(), 160).as_str() {
        "" => "the image's command".to_owned(),
        command => format!("its command {}", quoted(command)),
    };
    let hypothesis = format!(
        "{} exits with code 0 (Completed) and is started again: {what} finishes, where the pod needs a process that keeps running.",
        cx.who()
    );
    let last = log.last_words();
    Some(
        Diagnosis::new(Category::Config, Proof::Likely, hypothesis)
            .brief("its command finishes")
            .descriptive()
            .adding(
                last.as_ref()
                    .map(|last| format!("Its last line is {}.", quoted(&last.message))),
            )
            .citing([last.map(|last| log.quote(&last)), cx.cite_exit()])
            .advising("Run the server in the foreground, or make this a Job.")
            .suspecting([Suspect::Code, Suspect::Input]),
    )
}
