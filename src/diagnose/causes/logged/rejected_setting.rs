//! The program rejects a variable or an argument that it is given, or misses one.

use super::environment::{Environment, is_named_in};
use super::wording::because;
use crate::diagnose::prelude::*;
use crate::wording;

cause! {
    id: "rejected-setting",
    on: ErrorLine,
    about: "The error names a variable, its value, an argument or the configuration. The setting is traced to the manifest or its ConfigMap.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let (message, class) = (cx.line.message.as_str(), cx.line.class());
    let is_rejection = class == Some(ErrorClass::Setting);
    // A setting may well be named in an error that another cause knows better.
    let is_open = matches!(
        class,
        None | Some(ErrorClass::Setting | ErrorClass::NoFile | ErrorClass::Leftover)
    );
    require(
        cx.line.weight != Weight::Warning
            && (is_open || class == Some(ErrorClass::Timeout) && is_rejected_value(message)),
    )?;
    let proof = if is_rejection || class.is_none() {
        Proof::Strong
    } else {
        Proof::Plausible
    };
    let rejects = |proof, why: &str| because(cx, Category::Config, proof, why);
    let environment = Environment::read(cx).await;
    let named = environment
        .variables
        .iter()
        .find(|it| is_named_in(&it.name, message));

    if let Some(variable) =
        named.or_else(|| environment.repeated_in(message).filter(|_| is_rejection))
    {
        let place = variable
            .source
            .as_ref()
            .map_or("the manifest".to_owned(), |it| {
                format!("{} {}", it.kind, it.name)
            });
        return Some(
            rejects(
                proof,
                &format!("it rejects its setting {}", variable.describe()),
            )
            .brief(format!("rejects {}", variable.describe()))
            .citing([variable.cite(cx)])
            .advising(format!(
                "Correct {} in {place}. A new pod would get the same value.",
                variable.name
            ))
            .suspecting([
                Suspect::Named(variable.name.clone()),
                Suspect::Field("envFrom"),
            ])
            // A ConfigMap or a Secret can be edited in place, and any rollout then picks the edit up.
            .suspecting(
                (variable.source.is_none() || cx.line.is_of_versions()).then_some(Suspect::Code),
            ),
        );
    }
    if let Some(wanted) = wanted_variable(message) {
        let near = wording::near_miss(
            &wanted,
            environment.variables.iter().map(|it| it.name.as_str()),
        );
        let (proof, lack) = match environment.is_complete {
            true => (proof, "which the container is not given"),
            false => (proof.min(Proof::Likely), "which the manifest does not set"),
        };
        return Some(
            rejects(proof, &format!("it needs the variable {wanted}, {lack}"))
                .brief(format!("{wanted} is not set"))
                .suggesting("variable", near)
                .citing([environment
                    .variables
                    .iter()
                    .find(|it| Some(it.name.as_str()) == near)
                    .map(|it| it.cite(cx))])
                .advising(format!(
                    "Set {wanted} for the container. A new pod would lack it too."
                ))
                .suspecting([
                    Suspect::Named(wanted),
                    Suspect::Code,
                    Suspect::Field("envFrom"),
                ]),
        );
    }
    if let Some(flag) =
        capture(pattern!(r#"(?:^|[\s'"`])(--?[a-z][a-z0-9-]+)"#), message).filter(|_| is_rejection)
    {
        let given = [
            (&cx.container.spec.args, Part::Args),
            (&cx.container.spec.command, Part::Command),
        ];
        let given = given
            .into_iter()
            .find(|(words, _)| items(words).iter().any(|word| word.contains(flag)));
        return Some(
            rejects(proof, &format!("it rejects its argument {flag}"))
                .brief(format!("rejects {flag}"))
                .citing([given.map(|(_, part)| cx.cite(part))])
                .advising("Correct the container's arguments. A new pod would get the same ones.")
                .suspecting([Suspect::Code, Suspect::Field(".args")]),
        );
    }
    let names_configuration = pattern!(
        r"(?i-u)\b(?:config(?:uration|ure)?|settings?|environment variable|placeholder|usage:|(?:unknown|unrecognized|invalid) (?:option|flag|directive))\b"
    );
    require(names_configuration.is_match(message))?;
    let files = cx.container.mounts().find(Mount::is_configuration);
    Some(
        rejects(proof.min(Proof::Likely), "it rejects its configuration")
            .brief(message)
            .adding(
                files
                    .as_ref()
                    .map(|mount| format!("It mounts {mount} at {}.", mount.path())),
            )
            .citing([files.map(|mount| cx.cite_mount(&mount))])
            .advising("Correct the setting that the log names. A new pod would get the same one.")
            .suspecting([Suspect::Code, Suspect::Input]),
    )
}

/// As in `invalid value for TIMEOUT`, where the word is only the setting's name.
fn is_rejected_value(message: &str) -> bool {
    pattern!(r"(?i-u)invalid|must be|not set|is required|pars(?:e|ing)").is_match(message)
}

/// The name of a variable, in a message that says that it is absent.
fn wanted_variable(message: &str) -> Option<String> {
    // Spring reads `app.base-url` from APP_BASE_URL.
    if let Some(property) = capture(pattern!(r"placeholder '([A-Za-z0-9_.-]+)'"), message) {
        return Some(property.to_ascii_uppercase().replace(['.', '-'], "_"));
    }
    let is_absence = pattern!(
        r"(?i-u)not set|\bunset\b|missing|required|KeyError|undefined|not defined|not (?:found|present|provided)|empty|must be|unbound|placeholder"
    );
    let name = pattern!(
        r#"(?-u:\b)([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)(?-u:\b)|(?:variable|env|var|KeyError:) ['"$]?([A-Z]{3,})(?-u:\b)"#
    );
    let is_error_code = |name: &&str| {
        name.starts_with("ERR_") || name.ends_with("_NOT_FOUND") || name.ends_with("_ERROR")
    };
    capture(name, message)
        .filter(|name| is_absence.is_match(message) && !is_error_code(name))
        .map(str::to_owned)
}
