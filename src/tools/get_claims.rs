//! Volume claims, and the storage classes that could serve them.

use serde_json::{Value, json};

use super::page::Page;
use super::render;
use super::tool::{NAMESPACE, Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::cluster::Selector;
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_claims",
    description: "Volume claims and storage classes.",
    parameters: &[NAMESPACE, Parameter::text("name")],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const KIND: &str = "PersistentVolumeClaim";
const MOST_SHOWN: usize = 30;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (namespace, everything) = (sources.namespace(arguments)?, Selector::default());
    let mut claims = match arguments.name("name") {
        Ok(name) => vec![sources.get(KIND, &namespace, &name).await?],
        Err(_) => sources.list(KIND, &namespace, &everything).await?,
    };
    let classes = sources.list("StorageClass", "", &everything).await;
    let is_bound = |claim: &Value| claim.text("/status/phase") == "Bound";
    claims.sort_by_key(is_bound);
    let unbound = claims.iter().filter(|claim| !is_bound(claim)).count();
    let tally = format!(
        "{}, {unbound} not bound",
        text::count(claims.len(), "claim")
    );

    let mut page = Page::default();
    page.line(format!("{tally} {}", sources.place(&namespace)));
    for claim in claims.iter().take(MOST_SHOWN) {
        page.fact(render::title(claim), claim_summary(claim));
        render::conditions(&mut page, sources, claim);
        let class = claim.text("/spec/storageClassName");
        let lacks_class =
            |classes: &Vec<Value>| classes.iter().all(|one| render::name(one) != class);
        if !is_bound(claim) && !class.is_empty() && classes.as_ref().is_ok_and(lacks_class) {
            page.line(format!(
                "StorageClass/{class}, which {} asks for, does not exist",
                render::title(claim)
            ));
        }
    }
    page.rest(claims.len(), MOST_SHOWN, "claim");
    match &classes {
        Ok(classes) if classes.is_empty() => page.line("The cluster has no storage classes"),
        Ok(classes) => classes
            .iter()
            .for_each(|class| page.fact(render::title(class), class_summary(class))),
        Err(failure) => page.line(format!("The storage classes could not be read: {failure}")),
    }
    Ok(page.finish(tally, json!({"claims": claims, "classes": classes.ok()})))
}

fn claim_summary(claim: &Value) -> String {
    let parts = [
        claim.text("/status/phase").to_owned(),
        render::or_else(
            render::labelled("storage class", claim.text("/spec/storageClassName")),
            "no storage class",
        ),
        render::labelled("requests", claim.text("/spec/resources/requests/storage")),
        render::labelled("capacity", claim.text("/status/capacity/storage")),
        render::joined(
            claim.list("/spec/accessModes").iter().map(render::plain),
            " ",
        ),
        render::labelled("volume", claim.text("/spec/volumeName")),
        claim
            .time("/metadata/deletionTimestamp")
            .map_or("", |_| "being deleted")
            .to_owned(),
    ];
    render::joined(parts, ", ")
}

fn class_summary(class: &Value) -> String {
    let is_default =
        class.text("/metadata/annotations/storageclass.kubernetes.io~1is-default-class") == "true";
    let parts: [&str; 4] = [
        &render::labelled("provisioner", class.text("/provisioner")),
        &render::labelled("binding mode", class.text("/volumeBindingMode")),
        if class.flag("/allowVolumeExpansion") {
            "can expand"
        } else {
            ""
        },
        if is_default { "the default" } else { "" },
    ];
    render::joined(parts, ", ")
}
