//! The container's command is not there, or cannot be executed.

use crate::diagnose::prelude::*;

cause! {
    id: "absent-program",
    on: Container,
    about: "The runtime or a shell cannot find the command, or may not execute it.",
}

fn named_by_runtime(message: &str) -> Option<&str> {
    capture(pattern!(r#"exec: \\?"([^"\\]+)\\?""#), message)
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    if let Some((message, proof)) = super::runtime_refusal::refusal(cx) {
        let program = named_by_runtime(message)?;
        let exists = message.contains("permission denied") || message.contains("is a directory");
        return Some(absent(cx, program, exists, Proof::Stated).citing([proof]));
    }
    let code = cx.exit_code()?;
    let log = cx.log().await;
    let line = log.decisive().cloned().or_else(|| log.last_words())?;
    require(matches!(code, 126 | 127) || line.class() == Some(ErrorClass::NoCommand))?;
    require(line.class() != Some(ErrorClass::WrongPlatform))?;
    let by_shell =
        pattern!(r"(\S+): (?:(?:command )?not found|No such file or directory|Permission denied)$");
    let program = capture(by_shell, &line.message)?;
    Some(
        absent(cx, program, code == 126, Proof::Strong)
            .citing([Some(log.quote(&line)), cx.cite_exit()]),
    )
}

/// It is the manifest's fault if the manifest names the program, and the image's if not.
fn absent(cx: &ContainerContext<'_>, program: &str, exists: bool, proof: Proof) -> Diagnosis {
    let mount = cx.container.mount_of(program);
    let place = mount.map_or(format!("the image {}", cx.container.image()), |mount| {
        mount.to_string()
    });
    let category = match cx.container.command_line().contains(program) || mount.is_some() {
        true => Category::Config,
        false => Category::Image,
    };
    let why = if exists {
        "is not executable"
    } else {
        "does not exist"
    };
    Diagnosis::new(category, proof, format!("{} cannot start: its command {program} {why} in {place}.", cx.who()))
        .brief(format!("command {program} {why}"))
        .advising("Correct the command, or supply the program with its execute permission. A new pod would fail alike.")
        .suspecting([Suspect::Code, Suspect::Named(program.to_owned()), Suspect::Field(".volume")])
}
