use serde_json::Value;

use crate::diagnose::prelude::*;
use crate::k8s::Resource;
use crate::k8s::custom::{self, Sign};
use crate::tools::{GetEvents, GetObject};
use crate::wording;

cause! {
    id: "custom-resource",
    on: Object,
    about: "A custom resource's conditions or phase say that it is broken. What it refers to, such as its issuer, store or source, and the workloads that it blames are examined in turn.",
}

const MOST_FOLLOWED: usize = 4;

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target, object) = (cx.inquiry, cx.target, cx.object.value()?);
    require(
        Resource::built_in(&Target::of(object).api_kind()).is_none()
            && object["metadata"]["deletionTimestamp"].is_null(),
    )?;
    let reading = inquiry.sources().reader.catalog().read(object);
    // Detection has watched through the retries that stamp a condition anew, and what needs it cannot wait.
    let is_due = inquiry.is_reported(&[IncidentKind::ResourceUnhealthy]) || inquiry.is_followed();
    let Some(sign) = reading
        .faults(inquiry.moment())
        .next()
        .or(reading.signs.first().filter(|_| is_due))
    else {
        if reading.suspended {
            inquiry.rule_out(format!(
                "A fault in its status: {target} is suspended, so its status is not kept up."
            ));
        } else if !reading.affirmed && reading.signs.is_empty() {
            inquiry.not_checked(format!("the health of {target}: its status does not say"));
        }
        return None;
    };
    let events = inquiry.ask(GetEvents::of(target)).await;
    let warning = events.items().iter().rfind(|event| {
        or_empty(&event.type_) == "Warning"
            && or_empty(&event.involved_object.name) == target.name
            && !sign.message.contains(message(event))
    });
    let said = Some(&sign.message)
        .filter(|said| !said.trim().is_empty())
        .map(|said| format!(": {}", quoted(said)));
    let is_explained = said.is_some() || warning.is_some();
    let hypothesis = format!(
        "{target} reports that {}{}.",
        sign.what,
        said.unwrap_or_default()
    );
    let found = Diagnosis::new(
        Category::Config,
        if is_explained {
            Proof::Strong
        } else {
            Proof::Likely
        },
        hypothesis,
    )
    .brief(wording::clip(
        if sign.message.is_empty() {
            &sign.what
        } else {
            &sign.message
        },
        60,
    ))
    .adding(warning.map(|event| format!("Its latest warning is {}.", quoted(message(event)))))
    .citing([
        Some(cite(cx, sign)),
        warning.map(|event| events.cite(Field::Event(event))),
    ])
    .advising(format!(
        "Fix what {target} reports. Its controller's log may say more."
    ));
    for next in leads(cx, object, sign).await {
        if let Some(why) = inquiry.follow(&next).await {
            return Some(
                Diagnosis {
                    category: why.category,
                    ..found
                }
                .because(why),
            );
        }
    }
    // Where its own pods fail, they say why.
    let has_failing_pods = inquiry.symptoms().any(|it| {
        matches!(
            it.observed,
            crate::incident::Observed::Status { pod: Some(_) }
        )
    });
    Some(found.descriptive_if(has_failing_pods))
}

fn cite(cx: &ObjectContext<'_>, sign: &Sign) -> Evidence {
    let condition = sign
        .path
        .strip_prefix("status.conditions[")
        .and_then(|rest| rest.strip_suffix(']'));
    let fields = [
        condition.map(Field::Condition),
        Some(Field::Path(&sign.path)),
    ];
    let shown = fields
        .into_iter()
        .flatten()
        .find(|field| cx.object.shows(*field));
    cx.object.cite(shown.unwrap_or(Field::Path("status")))
}

/// The objects whose fault would explain this one's, as far as they exist and can be read.
async fn leads(cx: &ObjectContext<'_>, object: &Value, sign: &Sign) -> Vec<Target> {
    let sources = cx.inquiry.sources();
    // As Flux names what fails its health check.
    let named =
        pattern!(r"(Deployment|StatefulSet|DaemonSet|Job)/([a-z0-9-]+)/([a-z0-9.-]*[a-z0-9])")
            .captures_iter(&sign.message);
    let mut leads: Vec<Target> = named
        .map(|found| Target::new(&found[2], &found[1], &found[3]))
        .collect();
    if sign.path == "status.health.status" {
        leads.extend(managed_workloads(object));
    }
    let kinds = sources.reader.custom_kinds().await.unwrap_or_default();
    for reference in custom::references(object) {
        if let Some(kind) = kinds
            .iter()
            .find(|kind| kind.answers_to(&reference.api_kind()))
        {
            let namespace = if kind.namespaced {
                reference.namespace.as_str()
            } else {
                ""
            };
            leads.push(Target::new(
                namespace,
                &kind.qualified_kind(),
                &reference.name,
            ));
        }
    }
    leads.retain(|lead| sources.admit(&lead.namespace).is_ok());
    leads.truncate(MOST_FOLLOWED);
    let reads: Vec<_> = leads
        .iter()
        .map(|lead| cx.inquiry.ask(GetObject::of(lead)))
        .collect();
    let seen = futures::future::join_all(reads).await;
    leads
        .into_iter()
        .zip(seen)
        .filter(|(_, seen)| seen.value().is_some())
        .map(|(lead, _)| lead)
        .collect()
}

/// Those that an Argo CD Application lists, but for the ones that it knows to be healthy.
fn managed_workloads(application: &Value) -> impl Iterator<Item = Target> {
    let listed = application["status"]["resources"]
        .as_array()
        .into_iter()
        .flatten();
    listed
        .filter(|it| it["health"]["status"] != "Healthy")
        .filter_map(|it| {
            let kind = it["kind"].as_str().filter(|kind| {
                matches!(*kind, "Deployment" | "StatefulSet" | "DaemonSet" | "Job")
            })?;
            Some(Target::new(
                it["namespace"].as_str()?,
                kind,
                it["name"].as_str()?,
            ))
        })
}
