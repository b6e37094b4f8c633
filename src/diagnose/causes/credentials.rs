//! What the program calls is up, and turns it away: a password, a certificate, or its ServiceAccount's rights.

use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::environment::Environment;
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::listed;
use crate::diagnose::old_log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::{Complaint, Weight};
use crate::diagnose::reading::trouble::Trouble;
use crate::incident::Category;
use crate::text::{self, Json};

pub async fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
    complaint: &Complaint,
) -> Option<Diagnosis> {
    let (who, said) = (
        format!("{} {}", patient.who(), patient.symptom()),
        quoted(&complaint.message),
    );
    let diagnosis = match Trouble::of(&complaint.message)
        .filter(|_| complaint.weight != Weight::Warning)?
    {
        Trouble::ApiForbidden => {
            let account = patient.pod().text("/spec/serviceAccountName");
            Diagnosis::new(Category::Config, STRONG, format!("{who} because RBAC does not give its ServiceAccount {account} a right that it needs: {said}."))
                .advising("Bind a Role with that verb and resource to the ServiceAccount.")
                .suspecting([Suspect::Field("serviceAccount"), Suspect::Code])
        }
        Trouble::Credentials => {
            let environment = Environment::read(inquiry, patient).await;
            let secrets: Vec<_> = environment
                .variables()
                .filter(|variable| {
                    variable.source.starts_with("Secret") || text::is_secret_name(&variable.name)
                })
                .collect();
            Diagnosis::new(
                Category::Config,
                LIKELY,
                format!("{who} because its credentials are refused: {said}."),
            )
            .adding((!secrets.is_empty()).then(|| {
                format!(
                    "It takes them from {}.",
                    listed(secrets.iter().map(|variable| variable.describe()))
                )
            }))
            .citing(
                secrets
                    .iter()
                    .take(2)
                    .map(|variable| variable.proof.clone()),
            )
            .advising(
                "Make the credentials agree on both sides. A new pod would present the same ones.",
            )
            .suspecting([Suspect::Input])
        }
        Trouble::Certificate => Diagnosis::new(
            Category::Config,
            LIKELY,
            format!("{who} on a TLS certificate that is not accepted: {said}."),
        )
        .advising("Renew the certificate, or give the program the authority that signed it.")
        .suspecting([Suspect::Input]),
        _ => return None,
    };
    Some(diagnosis.led_by(log.quote(complaint)))
}
