//! The image cannot be pulled.

use crate::diagnose::prelude::*;

cause! {
    id: "image-pull",
    on: Container,
    about: "The image cannot be pulled: no such tag, refused credentials, an absent pull secret, a rate limit, another platform, or a registry out of reach.",
}

const REASONS: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Why {
    InvalidName,
    NeverPull,
    RateLimit,
    DiskFull,
    Platform,
    NoSuchTag,
    Denied,
    Lookup,
    Unreachable,
    Unknown,
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let (reason, image) = (cx.container.waiting_reason(), cx.container.image());
    require(REASONS.contains(&reason))?;
    let told = cx
        .events()
        .find(|event| message(event).starts_with("Failed to pull image"));
    let error = told
        .map_or(cx.container.waiting_message(), message)
        .replace(image, "");
    let unretrieved = cx.pod.event(&["FailedToRetrieveImagePullSecret"]);
    let absent = unretrieved.and_then(|event| capture(pattern!(r"\(([^)]+)\)"), message(event)));
    let why = Why::of(reason, &error);
    let secrets = items(&cx.pod.spec.image_pull_secrets);
    let is_public = why == Why::Denied && absent.is_none() && is_official(image);
    let (what, advice) = match is_public {
        true => (
            "there is no such image or tag, since Docker's official images are open to all and the registry turns this one down".to_owned(),
            "Correct the image's name or tag.",
        ),
        false => why.explain(&error),
    };
    let about_secrets = match absent {
        Some(names) => Some(format!("Its pull secret {names} does not exist.")),
        None => (why == Why::Denied && !is_public).then(|| {
            format!(
                "The pod's imagePullSecrets: {}.",
                listed(secrets.iter().map(|secret| &secret.name))
            )
        }),
    };
    let proof = match why {
        _ if is_public => Proof::Likely,
        Why::Unreachable | Why::Unknown => Proof::Strong,
        _ => Proof::Stated,
    };
    // Another tag would meet the same limit, disk or outage.
    let suspects = match why {
        Why::RateLimit | Why::DiskFull => Vec::new(),
        _ => vec![
            Suspect::Named(image.to_owned()),
            Suspect::Field(".image"),
            Suspect::Field("imagePull"),
        ],
    };
    cx.inquiry.rule_out("The program itself: it never started.");
    Some(
        Diagnosis::new(
            Category::Image,
            proof,
            format!("{} cannot pull the image {image}: {what}.", cx.who()),
        )
        .brief(format!("cannot pull {}: {what}", image.rsplit('/').next()?))
        .adding(about_secrets)
        .citing(told.map(|event| cx.pod.cite_event(event)))
        .citing([cx.cite(Part::State)])
        .citing(
            absent
                .and(unretrieved)
                .map(|event| cx.pod.cite_event(event)),
        )
        .advising(absent.map_or(
            advice,
            |_| "Create the pull secret in this namespace, or name one that exists.",
        ))
        .suspecting(suspects),
    )
}

fn is_official(image: &str) -> bool {
    let bare = image
        .trim_start_matches("docker.io/")
        .trim_start_matches("library/");
    !bare.contains('/')
}

impl Why {
    fn of(reason: &str, error: &str) -> Self {
        let lower = error.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        match reason {
            "InvalidImageName" => Self::InvalidName,
            "ErrImageNeverPull" => Self::NeverPull,
            _ if says(&[
                "toomanyrequests",
                "too many requests",
                "rate limit",
                "qps exceeded",
            ]) =>
            {
                Self::RateLimit
            }
            _ if says(&["no space left"]) => Self::DiskFull,
            _ if says(&["no match for platform", "no matching manifest"]) => Self::Platform,
            // The kubelet tries each credential, then none, and joins the errors. Only an accepted one is told "not found".
            _ if says(&["not found", "notfound", "manifest unknown"]) => Self::NoSuchTag,
            _ if says(&[
                "unauthorized",
                "denied",
                "forbidden",
                "authoriz",
                "no basic auth",
            ]) =>
            {
                Self::Denied
            }
            _ if says(&["lookup ", "no such host"]) => Self::Lookup,
            _ if says(&[
                "dial tcp",
                "timeout",
                "x509",
                "tls",
                "http response to https",
                ": 50",
            ]) =>
            {
                Self::Unreachable
            }
            _ => Self::Unknown,
        }
    }

    /// In words, with what to do about it.
    fn explain(self, error: &str) -> (String, &'static str) {
        let (what, advice) = match self {
            Self::InvalidName => ("that is not a valid image name", "Correct the image name."),
            Self::NeverPull => (
                "it is not on the node, and imagePullPolicy is Never",
                "Load the image onto the node, or let it be pulled.",
            ),
            Self::RateLimit => (
                "the registry's rate limit was reached",
                "Pull with an account or through a mirror. The kubelet keeps trying.",
            ),
            Self::DiskFull => (
                "the node has no space left for it",
                "Free space on the node's image disk.",
            ),
            Self::Platform => (
                "it was not built for the node's platform",
                "Publish the image for this architecture.",
            ),
            Self::NoSuchTag => (
                "the registry has no such tag (not found)",
                "Push that tag, or name one that exists.",
            ),
            Self::Denied => (
                "the registry refuses the credentials, or has no such repository",
                "Check the repository's name and the pull secret.",
            ),
            Self::Lookup => (
                "the registry's host name does not resolve",
                "Check the registry's name, and the node's DNS.",
            ),
            Self::Unreachable => {
                let cause = quoted(error.rsplit(": ").next().unwrap_or(error));
                return (
                    format!("the node cannot reach the registry, {cause}"),
                    "Check the registry, and the node's way to it.",
                );
            }
            Self::Unknown => {
                return (
                    format!("the kubelet says {}", quoted(error)),
                    "Check the image's name and the registry.",
                );
            }
        };
        (what.to_owned(), advice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn not_found_for_one_credential_outweighs_the_anonymous_try() {
        let anonymous = "failed to authorize: failed to fetch anonymous token: unexpected status: 401 Unauthorized";
        let both = format!(
            "[rpc error: code = NotFound desc = failed to resolve reference: not found, {anonymous}]"
        );
        assert_eq!(Why::of("ErrImagePull", anonymous), Why::Denied);
        assert_eq!(Why::of("ErrImagePull", &both), Why::NoSuchTag);
    }
}
