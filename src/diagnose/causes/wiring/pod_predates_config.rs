use crate::actions::RolloutRestart;
use crate::diagnose::prelude::*;
use crate::incident::ObjectChange;
use crate::k8s::core::ConfigMap;
use crate::k8s::{destinations_in, fields};
use crate::logs::Address;
use crate::tools::GetChanges;

cause! {
    id: "pod-predates-config",
    on: ErrorLine,
    about: "A container fails by a value that its ConfigMap no longer holds. Variables and `subPath` files are read only at its start, so its workload is restarted.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.workload.target);
    let started = cx.container.running_since().filter(|_| !cx.exits())?;
    let frozen = read_at_start(cx);
    require(!frozen.is_empty())?;
    let changes = inquiry.ask(GetChanges::of(target)).await;
    let later = changes.value()?.changes.iter().filter(|change| {
        change.at > started
            && change.target.kind == "ConfigMap"
            && frozen.contains(&change.target.name.as_str())
            && !change.is_creation()
    });
    for change in later {
        let map = inquiry
            .get::<ConfigMap>(cx.namespace(), &change.target.name)
            .await;
        let Some((key, old, proof)) = map.value().and_then(|map| old_value(cx, change, map)) else {
            continue;
        };
        let hypothesis = format!(
            "{} still uses {old}, which {key} in {} no longer holds: the container started before that was changed, and reads it only at its start.",
            cx.who(),
            change.target
        );
        let is_safe = matches!(
            target.kind.as_str(),
            "Deployment" | "StatefulSet" | "DaemonSet"
        ) && cx.pod.data_at_stake().is_none();
        let cure = is_safe.then(|| Cure {
            change: Change::RolloutRestart(RolloutRestart {}),
            target: target.clone(),
            reason: format!("New pods read the present value of {key}."),
            predicted_effect: format!("The new pods of {target} no longer use {old}."),
        });
        return Some(
            Diagnosis::new(Category::Config, proof, hypothesis)
                .brief(format!("its pods predate {}", change.target))
                .citing([
                    cx.cite_line(),
                    map.cite(Field::Key(&key)),
                    cx.cite(Part::State),
                ])
                .curing(cure)
                .stale()
                .advising(format!(
                    "Restart {target}, so that it reads the present value."
                )),
        );
    }
    None
}

/// The ConfigMaps whose changes do not reach the running container.
fn read_at_start<'a>(cx: &ContainerContext<'a>) -> Vec<&'a str> {
    let spec = cx.container.spec;
    let keys = items(&spec.env)
        .iter()
        .filter_map(|it| Some(&it.value_from.as_ref()?.config_map_key_ref.as_ref()?.name));
    let whole = items(&spec.env_from)
        .iter()
        .filter_map(|it| Some(&it.config_map_ref.as_ref()?.name));
    let files = items(&spec.volume_mounts)
        .iter()
        .filter(|mount| mount.sub_path.is_some())
        .filter_map(|mount| {
            let volume = items(&cx.pod.spec.volumes)
                .iter()
                .find(|volume| volume.name == mount.name)?;
            Some(&volume.config_map.as_ref()?.name)
        });
    keys.chain(whole).chain(files).map(String::as_str).collect()
}

/// The changed key, and what the error names that the ConfigMap had or may have had.
fn old_value(
    cx: &ErrorContext<'_>,
    change: &ObjectChange,
    map: &ConfigMap,
) -> Option<(String, String, Proof)> {
    const SHORTEST: usize = 4;
    let data = map.data.as_ref()?;
    let is_gone = |value: &str| {
        !data.values().any(|now| mentions(now, value))
            && !cx.container.env().any(|(_, own)| mentions(own, value))
    };
    let hosts: Vec<String> = Address::all_in(&cx.line.message)
        .into_iter()
        .filter(|it| !it.is_ip() && !it.is_local())
        .map(|it| it.host)
        .collect();
    change.fields.iter().find_map(|field| {
        let key = fields::keys(&field.path).nth(1)?;
        let now = data.get(&key)?;
        if change.is_before_unknown {
            let is_address = !destinations_in([(key.as_str(), now.as_str())]).is_empty();
            let is_unreachable = matches!(
                cx.line.class(),
                Some(ErrorClass::Lookup | ErrorClass::Refused)
            );
            let host = hosts
                .iter()
                .find(|host| is_address && is_unreachable && is_gone(host))?;
            return Some((key, host.clone(), Proof::Strong));
        }
        let before = field.before.as_ref()?.as_str()?;
        let whole = Some(before)
            .filter(|before| before.len() >= SHORTEST && mentions(&cx.line.message, before));
        let old = whole.or(hosts
            .iter()
            .map(String::as_str)
            .find(|host| mentions(before, host)))?;
        is_gone(old).then(|| (key, old.to_owned(), Proof::Stated))
    })
}
