//! A PersistentVolumeClaim cannot be bound.

use crate::diagnose::prelude::*;
use crate::k8s::core::{PersistentVolume, PersistentVolumeClaim, PersistentVolumeClaimSpec};
use crate::tools::{GetClaims, GetEvents};
use crate::wording;

cause! {
    id: "claim-pending",
    on: Object,
    about: "A claim is not bound: its StorageClass is absent, its provisioner makes nothing, or the nearest volume is taken or differs in size, access mode, labels, class or volume mode.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "PersistentVolumeClaim")?;
    let claim: PersistentVolumeClaim = k8s::typed(cx.object.value()?)?;
    require(!claim.is_deleted())?;
    unbound(cx.inquiry, &claim, false).await
}

/// `is_awaited`: a pod waits for it, so a claim that binds on first use has had its use.
pub async fn unbound(
    inquiry: &Inquiry<'_>,
    claim: &PersistentVolumeClaim,
    is_awaited: bool,
) -> Option<Diagnosis> {
    let (spec, subject) = (
        claim.spec.as_ref()?,
        format!("PersistentVolumeClaim {}", claim.name()),
    );
    let phase = claim
        .status
        .as_ref()
        .map_or("", |status| or_empty(&status.phase));
    require(phase != "Bound" || claim.is_deleted())?;
    let (seen, events) = tokio::join!(
        inquiry.ask(GetClaims::in_namespace(claim.namespace())),
        inquiry.ask(GetEvents::of(&claim.target())),
    );
    let classes = seen.value()?.classes.as_ref();
    let class_name = or_empty(&spec.storage_class_name);
    let class = classes
        .into_iter()
        .flatten()
        .find(|class| class.name() == class_name);
    let provisioner = class
        .map(|class| class.provisioner.as_str())
        .filter(|name| *name != "kubernetes.io/no-provisioner");
    let said = latest(events.items(), &["ProvisioningFailed"]).or(latest(
        events.items(),
        &["ExternalProvisioning", "FailedBinding", "VolumeMismatch"],
    ));
    let binds_on_use =
        class.is_some_and(|class| or_empty(&class.volume_binding_mode) == "WaitForFirstConsumer");

    let diagnosis = if claim.is_deleted() {
        Diagnosis::new(
            Category::Config,
            Proof::Stated,
            format!("{subject} is being deleted."),
        )
        .advising("Save the data, let the deletion finish, and create the claim again.")
    } else if phase == "Lost" {
        Diagnosis::new(
            Category::Infrastructure,
            Proof::Stated,
            format!(
                "{subject} has lost its PersistentVolume {}.",
                or_empty(&spec.volume_name)
            ),
        )
        .advising("Restore the volume, or create the claim again.")
    } else if binds_on_use && !is_awaited && said.is_none() {
        return None;
    } else if let Some(provisioner) = provisioner.filter(|_| spec.volume_name.is_none()) {
        Diagnosis::new(Category::Infrastructure, Proof::Strong, format!("{subject} is Pending: the provisioner {provisioner} of StorageClass {class_name} has made no volume."))
            .adding(said.map(|event| format!("Its last event is {}.", quoted(message(event)))))
            .advising("Check that the provisioner runs, and read its log.")
    } else if let Some(mismatch) = unfit_volume(inquiry, &subject, spec, class.is_some()).await {
        mismatch
    } else if let Some(classes) = classes.filter(|_| class.is_none() && !class_name.is_empty()) {
        let names = || classes.iter().map(Meta::name);
        Diagnosis::new(Category::Config, Proof::Stated, format!("{subject} is Pending: it names the StorageClass {class_name}, which does not exist."))
            .suggesting("StorageClass", wording::near_miss(class_name, names()))
            .advising(format!("Create that class, or create the claim again with one that exists ({}).", listed(names())))
    } else {
        let source = match (or_empty(&spec.volume_name), class_name) {
            ("", "") => "it has no StorageClass".to_owned(),
            ("", class) => format!("StorageClass {class} has provisioned nothing"),
            (volume, _) => format!("it names the volume {volume}"),
        };
        Diagnosis::new(
            Category::Config,
            Proof::Likely,
            format!("{subject} is Pending: {source}, and no free PersistentVolume matches it."),
        )
        .advising("Create a PersistentVolume for it, or use a class that provisions one.")
    };
    Some(
        diagnosis
            .brief(format!("claim {} is not bound", claim.name()))
            .citing(said.map(|event| events.cite(Field::Event(event))))
            .citing([seen.cite_of(&claim.metadata, Field::Summary)]),
    )
}

/// The volume that differs least from what the claim asks for. One of another class counts only where the claim's
/// own class exists, or it has none.
async fn unfit_volume(
    inquiry: &Inquiry<'_>,
    subject: &str,
    claim: &PersistentVolumeClaimSpec,
    has_class: bool,
) -> Option<Diagnosis> {
    let volumes = inquiry.list::<PersistentVolume>("").await;
    let class = or_empty(&claim.storage_class_name);
    let is_candidate = |volume: &&PersistentVolume| match or_empty(&claim.volume_name) {
        "" if volume
            .spec
            .as_ref()
            .is_some_and(|spec| or_empty(&spec.storage_class_name) == class) =>
        {
            true
        }
        "" => (has_class || class.is_empty()) && phase(volume) == "Available",
        named => volume.name() == named,
    };
    let rated = volumes
        .items()
        .iter()
        .filter(is_candidate)
        .filter_map(|volume| Some((differences(claim, volume)?, volume)));
    let (mut differences, volume) = rated
        .min_by_key(|(differences, volume)| (differences.len(), phase(volume) != "Available"))?;
    if differences.is_empty() {
        differences.push("can be used only on nodes that the pod cannot run on".to_owned());
    }
    let hypothesis = format!(
        "{subject} is Pending: the nearest PersistentVolume, {}, {}.",
        volume.name(),
        differences.join("; and ")
    );
    let advice = match phase(volume) {
        "Released" => {
            "Remove the volume's claimRef to offer it again, once its old data is dealt with."
        }
        _ => "Create a volume that fits, or a claim that fits this one.",
    };
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
            .citing([volumes.cite_of(&volume.metadata, Field::Summary)])
            .advising(advice),
    )
}

fn phase(volume: &PersistentVolume) -> &str {
    volume
        .status
        .as_ref()
        .map_or("", |status| or_empty(&status.phase))
}

fn differences(
    claim: &PersistentVolumeClaimSpec,
    volume: &PersistentVolume,
) -> Option<Vec<String>> {
    let spec = volume.spec.as_ref()?;
    let differs = |verb: &str, offered: &str, asked: &str| {
        format!("{verb} {offered}, and the claim asks for {asked}")
    };
    let holder = spec
        .claim_ref
        .as_ref()
        .map(|holder| format!("is {} (claim {})", phase(volume), or_empty(&holder.name)));
    let asked = claim
        .resources
        .as_ref()
        .and_then(|all| all.requests.as_ref()?.get("storage"));
    let sizes = spec
        .capacity
        .as_ref()
        .and_then(|all| all.get("storage"))
        .zip(asked);
    let (offered_modes, asked_modes) = (items(&spec.access_modes), items(&claim.access_modes));
    let selector = claim
        .selector
        .as_ref()
        .filter(|selector| !k8s::selector::selects(selector, volume.labels()));
    let (offered_class, asked_class) = (
        or_empty(&spec.storage_class_name),
        or_empty(&claim.storage_class_name),
    );
    let mode = |mode: &Option<String>| mode.clone().unwrap_or("Filesystem".to_owned());
    let all = [
        holder,
        sizes
            .filter(|(offered, asked)| k8s::amount(offered) < k8s::amount(asked))
            .map(|(offered, asked)| differs("holds", &offered.0, &asked.0)),
        (!asked_modes.iter().all(|mode| offered_modes.contains(mode)))
            .then(|| differs("offers", &listed(offered_modes), &listed(asked_modes))),
        selector.and_then(k8s::selector::of).map(|selector| {
            let labels = listed(
                volume
                    .labels()
                    .iter()
                    .map(|(key, value)| format!("{key}={value}")),
            );
            format!("has the labels {labels}, and the claim's selector is {selector}")
        }),
        (offered_class != asked_class).then(|| {
            differs(
                "is of class",
                &quoted(offered_class),
                &format!("the class {}", quoted(asked_class)),
            )
        }),
        (mode(&spec.volume_mode) != mode(&claim.volume_mode)).then(|| {
            differs(
                "has the volumeMode",
                &mode(&spec.volume_mode),
                &mode(&claim.volume_mode),
            )
        }),
    ];
    Some(all.into_iter().flatten().collect())
}
