//! The kubelet is changing the owner of every file on a volume.

use crate::diagnose::prelude::*;

cause! {
    id: "slow-ownership-change",
    on: Pod,
    about: "The pod waits while the kubelet applies `fsGroup` to each file of a large volume.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_being_set_up())?;
    let event = cx.event(&["VolumePermissionChangeInProgress"])?;
    let hypothesis = format!(
        "A pod of {} waits while the kubelet applies its fsGroup to every file on a volume: {}.",
        cx.target,
        quoted(message(event))
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
            .brief("fsGroup is being applied to a large volume")
            .citing([cx.cite_event(event)])
            .advising("Let it finish: a new pod would begin again. Set fsGroupChangePolicy to OnRootMismatch for the next start."),
    )
}
