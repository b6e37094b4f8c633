//! It runs, was never Ready, and neither the probe nor the log is plainly at fault.

use super::probe::Probe;
use crate::diagnose::prelude::*;

cause! {
    id: "probe-never-passes",
    on: Container,
    about: "A container runs and has never passed its probe. The kubelet's report and the last log line are quoted.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(!cx.exits() && !cx.stopped_working())?;
    let (probe, log) = Probe::failing(cx).await?;
    require(probe.event.is_some() && log.decisive().is_none())?;
    let (category, why) = if probe.is_refused() {
        (
            Category::Config,
            format!("nothing listens on port {}", probe.port()),
        )
    } else if probe.failure().contains("statuscode") {
        (
            Category::Application,
            format!(
                "the program says that it is not ready, {}",
                quoted(probe.cause())
            ),
        )
    } else if probe.is_timed_out() {
        (
            Category::Config,
            format!(
                "no answer comes within its timeoutSeconds of {}",
                probe.timeout()
            ),
        )
    } else {
        (
            Category::Config,
            format!("it ends in {}", quoted(probe.cause())),
        )
    };
    let last = log.last_words();
    Some(
        probe
            .finding(cx, category, Proof::Plausible, &why)
            .descriptive()
            .adding(
                last.as_ref()
                    .map(|last| format!("Its last line is {}.", quoted(&last.message))),
            )
            .citing(last.map(|last| log.quote(&last)))
            .advising("Compare the probe with what the program really serves, and when."),
    )
}
