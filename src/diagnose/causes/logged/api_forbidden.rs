//! RBAC does not let the program do what it does.

use super::wording::{because, class_of};
use crate::diagnose::prelude::*;

cause! {
    id: "api-forbidden",
    on: ErrorLine,
    about: "The Kubernetes API refuses the program, because no Role gives its ServiceAccount that right.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::ApiForbidden)?;
    let account = cx
        .pod
        .spec
        .service_account_name
        .as_deref()
        .unwrap_or("default");
    let right = pattern!(r#"cannot ([a-z]+) resource [\\"]*([a-z./]+)"#).captures(&cx.line.message);
    let right = right.map_or("do something that it needs".to_owned(), |found| {
        format!("{} {}", &found[1], &found[2])
    });
    Some(
        because(
            cx,
            Category::Config,
            Proof::Strong,
            &format!("RBAC does not let its ServiceAccount {account} {right}"),
        )
        .brief(format!("RBAC: may not {right}"))
        .since(cx.log.onset(cx.line))
        .advising("Bind a Role with that verb and resource to the ServiceAccount.")
        .suspecting([Suspect::Field("serviceAccount"), Suspect::Code]),
    )
}
