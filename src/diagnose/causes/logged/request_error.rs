//! A Ready program fails its work on an error that no other cause explains.

use crate::diagnose::prelude::*;

cause! {
    id: "request-error",
    on: ErrorLine,
    about: "A Ready program fails its work on an error of its own. The error is quoted, and a change that came just before it is suspected.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(cx.is_serving())?;
    let failures = cx.log.failures();
    let (failure, class) = (failures.first()?, cx.line.class());
    // What it was told by a server is no bug of its own version.
    let is_own = class.is_none_or(|class| {
        matches!(
            class,
            ErrorClass::Setting | ErrorClass::NoFile | ErrorClass::NoCommand
        )
    });
    let proof = if is_own && cx.line.weight >= Weight::Error {
        Proof::Likely
    } else {
        Proof::Plausible
    };
    let hypothesis = format!(
        "{} is Ready and fails at its work on an error of its own: {}.",
        cx.who(),
        quoted(&cx.line.message)
    );
    Some(
        Diagnosis::new(Category::Application, proof, hypothesis)
            .brief(&cx.line.message)
            .descriptive()
            .since(failure.onset)
            .citing([Some(cx.cite_line()), cx.log.own_frame(cx.line)])
            .advising(
                "Fix the application or its data. A restart would only run into the same error.",
            )
            .suspecting([Suspect::Code, Suspect::Input]),
    )
}
