//! A variable comes from a ConfigMap, a Secret or a key that is not there.

use crate::diagnose::causes::pods::absent;
use crate::diagnose::prelude::*;

cause! {
    id: "absent-setting",
    on: Container,
    about: "The container's environment needs a ConfigMap, a Secret or a key that does not exist. A near miss is named.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.container.waiting_reason() == "CreateContainerConfigError")?;
    let (message, user) = (
        cx.container.waiting_message(),
        format!("{} cannot be created", cx.who()),
    );
    let diagnosis = match pattern!(r"couldn't find key (\S+) in (ConfigMap|Secret) \S+/(\S+)")
        .captures(message)
    {
        Some(found) => {
            let (_, [key, kind, name]) = found.extract();
            let reader = items(&cx.container.spec.env).iter().find(|variable| {
                variable.value_from.as_ref().is_some_and(|from| {
                    from.secret_key_ref
                        .as_ref()
                        .is_some_and(|secret| secret.key == key)
                        || from
                            .config_map_key_ref
                            .as_ref()
                            .is_some_and(|map| map.key == key)
                })
            });
            let user = format!("{user}: {}", reader.map_or("it", |variable| &variable.name));
            absent::key(cx.pod, &user, kind, name, key).await
        }
        None => absent::object(cx.pod, &user, message).await?,
    };
    Some(diagnosis.led_by(cx.cite(Part::State)))
}
