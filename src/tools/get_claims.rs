//! Volume claims, and the storage classes that could serve them.

use k8s_openapi::api::storage::v1::StorageClass;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, labelled, when};
use super::{Cited, Failure, Field, Page, Sources, Tool};
use crate::cluster::Selector;
use crate::k8s::Meta;
use crate::k8s::core::PersistentVolumeClaim;
use crate::wording;

const MOST_SHOWN: usize = 30;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetClaims {
    pub namespace: String,
    pub name: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Claims {
    pub claims: Vec<PersistentVolumeClaim>,
    /// `None` when they could not be read.
    pub classes: Option<Vec<StorageClass>>,
}

impl GetClaims {
    pub fn in_namespace(namespace: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: None,
        }
    }
}

impl Tool for GetClaims {
    type Output = Claims;

    const NAME: &str = "get_claims";
    const DESCRIPTION: &str = "Volume claims and storage classes.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Claims, Failure> {
        let everything = Selector::default();
        let claims = async {
            match &self.name {
                Some(name) => sources
                    .get(&self.namespace, name)
                    .await
                    .map(|one| vec![one]),
                None => sources.list(&self.namespace, &everything).await,
            }
        };
        let (claims, classes) = tokio::join!(claims, sources.list::<StorageClass>("", &everything));
        let mut claims: Vec<PersistentVolumeClaim> = claims?;
        claims.sort_by_key(is_bound);
        let unbound = claims.iter().filter(|claim| !is_bound(claim)).count();
        let tally = format!(
            "{}, {unbound} not bound",
            wording::count(claims.len(), "claim")
        );
        page.line(format!("{tally} {}", sources.place(&self.namespace)));
        page.headline(tally);
        for claim in claims.iter().take(MOST_SHOWN) {
            page.line(claim_line(claim));
            render::conditions(page, &render::title(claim), claim);
            page.lines(absent_class(claim, classes.as_deref().ok()));
        }
        page.rest(claims.len(), MOST_SHOWN, "claim");
        match &classes {
            Ok(classes) if classes.is_empty() => page.line("The cluster has no storage classes"),
            Ok(classes) => page.lines(classes.iter().map(class_line)),
            Err(failure) => page.unread("The storage classes", failure),
        }
        Ok(Claims {
            claims,
            classes: classes.ok(),
        })
    }

    /// A claim's `storageClassName` is the line that says that its class does not exist, if so.
    fn supply(Claims { claims, classes }: &Claims, cited: &Cited) -> Option<String> {
        let absent = || match cited.field {
            Field::Setting("storageClassName") => {
                let mut named = claims
                    .iter()
                    .filter(|one| cited.object.is_none() || cited.names(&one.metadata));
                absent_class(named.next()?, classes.as_deref())
            }
            _ => None,
        };
        absent()
            .or_else(|| render::supply_listed(claims, cited, |_, claim| claim_line(claim)))
            .or_else(|| {
                render::supply_listed(classes.as_ref()?, cited, |_, class| class_line(class))
            })
    }
}

fn is_bound(claim: &PersistentVolumeClaim) -> bool {
    claim
        .status
        .as_ref()
        .is_some_and(|status| render::text(&status.phase) == "Bound")
}

fn absent_class(claim: &PersistentVolumeClaim, classes: Option<&[StorageClass]>) -> Option<String> {
    let class = render::text(&claim.spec.as_ref()?.storage_class_name);
    let is_absent = !class.is_empty() && classes?.iter().all(|one| one.name() != class);
    (is_absent && !is_bound(claim)).then(|| {
        format!(
            "StorageClass/{class}, which {} asks for, does not exist",
            render::title(claim)
        )
    })
}

fn claim_line(claim: &PersistentVolumeClaim) -> String {
    let spec = claim.spec.clone().unwrap_or_default();
    let status = claim.status.clone().unwrap_or_default();
    let [requested, capacity] = [
        spec.resources.and_then(|resources| resources.requests),
        status.capacity,
    ]
    .map(|amounts| {
        amounts
            .unwrap_or_default()
            .remove("storage")
            .unwrap_or_default()
            .0
    });
    let parts = [
        status.phase.unwrap_or_default(),
        render::or_else(
            labelled("storage class", render::text(&spec.storage_class_name)),
            "no storage class",
        ),
        labelled("requests", requested),
        labelled("capacity", capacity),
        render::items(&spec.access_modes).join(" "),
        labelled("volume", render::text(&spec.volume_name)),
        when(claim.metadata.deletion_timestamp.is_some(), "being deleted").to_owned(),
    ];
    format!("{}: {}", render::title(claim), render::joined(parts, ", "))
}

fn class_line(class: &StorageClass) -> String {
    let is_default = class
        .metadata
        .annotations
        .iter()
        .flatten()
        .any(|(key, value)| {
            key == "storageclass.kubernetes.io/is-default-class" && value == "true"
        });
    let parts: [&str; 4] = [
        &labelled("provisioner", &class.provisioner),
        &labelled("binding mode", render::text(&class.volume_binding_mode)),
        when(class.allow_volume_expansion, "can expand"),
        when(is_default, "the default"),
    ];
    format!("{}: {}", render::title(class), render::joined(parts, ", "))
}
