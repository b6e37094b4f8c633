//! The image is still on its way.

use crate::diagnose::prelude::*;

cause! {
    id: "slow-pull",
    on: Pod,
    about: "The node began to pull an image, and has neither finished nor failed.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_being_set_up())?;
    let event = cx.event(&["Pulling", "Pulled", "Failed"])?;
    require(or_empty(&event.reason) == "Pulling")?;
    let image = capture(pattern!(r#""([^"]+)""#), message(event))?;
    Some(
        Diagnosis::new(Category::Image, Proof::Likely, format!("A pod of {} waits while node {} is still pulling the image {image}.", cx.target, cx.node()))
            .brief("its image is still being pulled")
            .citing([cx.cite_event(event)])
            .advising("Wait if the image is large. If not, check the registry's speed, and whether another pull holds up the node's."),
    )
}
