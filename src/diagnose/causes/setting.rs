//! The program rejects a variable or an argument that it is given, or misses one.

use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::environment::{Environment, Variable};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::old_log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::{Complaint, Weight};
use crate::diagnose::reading::trouble::Trouble;
use crate::diagnose::reading::{capture, mentions, pattern};
use crate::incident::Category;
use crate::text;

pub async fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
    complaint: &Complaint,
) -> Option<Diagnosis> {
    if complaint.weight == Weight::Warning {
        return None;
    }
    let message = complaint.message.as_str();
    let environment = Environment::read(inquiry, patient).await;
    let is_rejection = Trouble::of(message) == Some(Trouble::Setting);
    let (who, said) = (
        format!("{} {}", patient.who(), patient.symptom()),
        quoted(message),
    );
    let holds_value =
        |variable: &&Variable| is_rejection && is_quoted_value(message, &variable.value);
    let named = environment
        .variables()
        .find(|variable| variable.is_named_in(message));

    let diagnosis = if let Some(variable) = named.or_else(|| environment.variables().find(holds_value)) {
        let place = if variable.source.is_empty() { "the manifest" } else { &variable.source };
        Diagnosis::new(Category::Config, STRONG, format!("{who} because it rejects its setting {}: {said}.", variable.describe()))
            .citing([variable.proof.clone()])
            .advising(format!("Correct {} in {place}. A new pod would get the same value.", variable.name))
            .suspecting([Suspect::Named(variable.name.clone()), Suspect::Field("envFrom")])
            // A ConfigMap or a Secret can be edited in place, and any rollout then picks the edit up.
            .suspecting((variable.source.is_empty() || complaint.is_of_versions()).then_some(Suspect::Code))
    } else if let Some(wanted) = wanted_variable(message).as_deref() {
        let near = text::near_miss(wanted, environment.variables().map(|variable| variable.name.as_str()));
        let (confidence, lack) = if environment.is_complete { (STRONG, "which the container is not given") } else { (LIKELY, "which the manifest does not set") };
        Diagnosis::new(Category::Config, confidence, format!("{who} because it needs the variable {wanted}, {lack}: {said}."))
            .suggesting("variable", near)
            .citing([environment.variables().find(|variable| Some(variable.name.as_str()) == near).and_then(|variable| variable.proof.clone())])
            .advising(format!("Set {wanted} for the container. A new pod would lack it too."))
            .suspecting([Suspect::Named(wanted.to_owned()), Suspect::Code, Suspect::Field("envFrom")])
    } else if let Some(flag) = capture(pattern!(r#"(?:^|[\s'"`])(--?[a-z][a-z0-9-]+)"#), message).filter(|_| is_rejection) {
        Diagnosis::new(Category::Config, STRONG, format!("{who} because of its argument {flag}: {said}."))
            .citing([patient.quote(&[flag])])
            .advising("Correct the container's arguments. A new pod would get the same ones.")
            .suspecting([Suspect::Code, Suspect::Field(".args")])
    } else if pattern!(r"(?i-u)\b(?:config(?:uration)?|settings?|environment variable|placeholder|usage:|(?:unknown|unrecognized|invalid) (?:option|flag|directive))\b").is_match(message) {
        let files = patient.container.mounts().find(|mount| mount.is_configuration());
        Diagnosis::new(Category::Config, LIKELY, format!("{who} because it rejects its configuration: {said}."))
            .adding(files.as_ref().map(|mount| format!("It mounts {mount} at {}.", mount.path())))
            .citing([files.and_then(|mount| patient.quote_mount(&mount))])
            .advising("Correct the setting that the log names. A new pod would get the same one.")
            .suspecting([Suspect::Code, Suspect::Input])
    } else {
        return None;
    };
    Some(diagnosis.led_by(log.quote(complaint)))
}

/// A short value turns up in a message by chance, unless the message sets it off.
fn is_quoted_value(message: &str, value: &str) -> bool {
    let is_set_off = ['"', '\'', '`']
        .iter()
        .any(|mark| message.contains(&format!("{mark}{value}{mark}")));
    !value.is_empty() && (is_set_off || value.len() >= 4 && mentions(message, value))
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
