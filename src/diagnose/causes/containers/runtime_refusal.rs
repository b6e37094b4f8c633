//! The kubelet or the runtime will not start the container.

use crate::diagnose::prelude::*;

cause! {
    id: "runtime-refusal",
    on: Container,
    about: "The container cannot be created or started: `runAsNonRoot` against a root image, a bad mount, or whatever else the runtime says.",
}

/// Why the container's program was never started, with the proof.
pub fn refusal<'a>(cx: &ContainerContext<'a>) -> Option<(&'a str, Evidence)> {
    let container = cx.container;
    match container.waiting_reason() {
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
            Some((container.waiting_message(), cx.cite(Part::State)))
        }
        _ if matches!(
            container.last_exit_reason(),
            "StartError" | "ContainerCannotRun"
        ) =>
        {
            Some((container.last_exit_message(), cx.cite_exit()?))
        }
        _ => None,
    }
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let ((message, proof), who) = (refusal(cx)?, cx.who());
    let diagnosis = if message.contains("runAsNonRoot") {
        let user = match message.contains("non-numeric") {
            true => "names its user instead of giving a number",
            false => "runs as root",
        };
        let image = cx.container.image();
        Diagnosis::new(Category::Config, Proof::Stated, format!("{who} is refused by its securityContext: runAsNonRoot is set, and the image {image} {user}."))
            .brief("runAsNonRoot refuses the image's user")
            .advising("Set runAsUser to a number other than 0, or build the image with one.")
            .suspecting([Suspect::Field("securityContext"), Suspect::Field(".image")])
    } else if pattern!(
        r"no space left|context deadline exceeded|is reserved for|cgroup.*(?:busy|allocate memory)"
    )
    .is_match(message)
    {
        Diagnosis::new(
            Category::Infrastructure,
            Proof::Likely,
            format!(
                "{who} cannot be created on node {}: {}.",
                cx.pod.node(),
                quoted(message)
            ),
        )
        .brief("the node's runtime cannot create it")
        .advising("Check the node's disk and its container runtime.")
    } else {
        let cause = message
            .rsplit_once("container process: ")
            .map_or(message, |(_, cause)| cause);
        Diagnosis::new(Category::Config, Proof::Likely, format!("{who} cannot be started: {}.", quoted(cause)))
            .brief("the runtime cannot start it")
            .descriptive()
            .advising("Correct the container's command, mounts or security context as the runtime's message says.")
            .suspecting([Suspect::Code, Suspect::Input, Suspect::Field("securityContext")])
    };
    Some(diagnosis.citing([proof]))
}
