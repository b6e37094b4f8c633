//! The image was built for another machine.

use crate::diagnose::prelude::*;

cause! {
    id: "wrong-platform",
    on: ErrorLine,
    about: "The image's program is for another architecture, or lacks a library that it is linked to.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(cx.line.class() == Some(ErrorClass::WrongPlatform))?;
    let (who, image, said) = (cx.who(), cx.container.image(), quoted(&cx.line.message));
    Some(
        Diagnosis::new(
            Category::Image,
            Proof::Strong,
            format!("{who} cannot run the image {image} on this node's platform: {said}."),
        )
        .brief("image built for another platform")
        .citing([Some(cx.cite_line()), cx.cite_exit()])
        .advising("Build the image for the node's architecture, with the libraries that it needs.")
        .suspecting([Suspect::Code]),
    )
}
