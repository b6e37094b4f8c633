//! Where requests go.

use url::{Host, Url};

use crate::config::Provider;

/// The protocol's path under the base URL, whose query is kept for Azure's `api-version`.
pub(super) fn request_url(mut base: Url, provider: Provider) -> Url {
    let path = base.path().trim_end_matches('/');
    let (route, lacks_version) = match provider {
        Provider::Chat => ("/chat/completions", path.is_empty()),
        Provider::Responses => ("/responses", path.is_empty()),
        Provider::Anthropic => ("/messages", !path.ends_with("/v1")),
    };
    let full = match (path.ends_with(route), lacks_version) {
        (true, _) => path.to_owned(),
        (false, true) => format!("{path}/v1{route}"),
        (false, false) => format!("{path}{route}"),
    };
    base.set_path(&full);
    base
}

pub(super) fn is_azure(url: &Url) -> bool {
    url.host_str()
        .is_some_and(|host| host.ends_with(".azure.com"))
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_is_taken_as_people_write_it() {
        for (provider, base, full) in [
            (
                Provider::Chat,
                "http://h:1",
                "http://h:1/v1/chat/completions",
            ),
            (
                Provider::Chat,
                "http://h/v1/",
                "http://h/v1/chat/completions",
            ),
            (
                Provider::Chat,
                "http://h/v1/chat/completions",
                "http://h/v1/chat/completions",
            ),
            (
                Provider::Chat,
                "http://h/openai/deployments/d?api-version=1",
                "http://h/openai/deployments/d/chat/completions?api-version=1",
            ),
            (
                Provider::Responses,
                "http://h/openai/v1",
                "http://h/openai/v1/responses",
            ),
            (Provider::Anthropic, "http://h/v1", "http://h/v1/messages"),
            (
                Provider::Anthropic,
                "http://h/anthropic",
                "http://h/anthropic/v1/messages",
            ),
        ] {
            assert_eq!(request_url(base.parse().unwrap(), provider).as_str(), full);
        }
    }
}
