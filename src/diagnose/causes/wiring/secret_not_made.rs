use crate::diagnose::prelude::*;
use crate::tools::ListObjects;

cause! {
    id: "secret-not-made",
    on: Absent,
    about: "A Secret is absent because the ExternalSecret, Certificate or other resource that makes it is broken. The Secret itself is never read.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let secret = &inquiry.subject;
    require(secret.kind == "Secret")?;
    let reader = &inquiry.sources().reader;
    let installed = reader.custom_kinds().await.ok()?;
    for rule in reader.catalog().secret_makers().filter(|rule| {
        installed
            .iter()
            .any(|kind| kind.qualified_kind() == rule.kind())
    }) {
        let makers = inquiry
            .ask(ListObjects::new(rule.kind(), &secret.namespace))
            .await;
        let Some(maker) = makers
            .items()
            .iter()
            .find(|it| rule.secret_of(it) == Some(&secret.name))
            .map(Target::of)
        else {
            continue;
        };
        let found = Diagnosis::new(
            Category::Dependency,
            Proof::Strong,
            format!("{maker} should make that Secret."),
        );
        let found = match inquiry.follow(&maker).await {
            Some(why) => found.because(why),
            None => found
                .adding(Some("It reports no fault.".into()))
                .brief(format!("{maker} has not made it"))
                .rooted_at(maker.clone()),
        };
        return Some(found.advising(format!(
            "Fix {maker}, or check its controller. A Secret made by hand would not be kept current."
        )));
    }
    None
}
