//! Where requests go.

use url::Url;

use crate::config::Provider;

/// The protocol's path under the base URL, whose query is kept for Azure's `api-version`.
pub(super) fn request_url(mut base: Url, provider: Provider, model: &str) -> Url {
    let path = base.path().trim_end_matches('/');
    let under = |route: &str, lacks_version: bool| match (path.ends_with(route), lacks_version) {
        (true, _) => path.to_owned(),
        (false, true) => format!("{path}/v1{route}"),
        (false, false) => format!("{path}{route}"),
    };
    // A Bedrock model may be an ARN, with colons and slashes.
    let model: String = url::form_urlencoded::byte_serialize(model.as_bytes()).collect();
    let full = match provider {
        Provider::Chat => under("/chat/completions", path.is_empty()),
        Provider::Responses => under("/responses", path.is_empty()),
        Provider::Anthropic => under("/messages", !path.ends_with("/v1")),
        Provider::Ollama => {
            let routes = ["/v1/chat/completions", "/v1", "/api/chat", "/api"];
            let root = routes.iter().find_map(|route| path.strip_suffix(route));
            format!("{}/api/chat", root.unwrap_or(path))
        }
        Provider::Bedrock => format!("{path}/model/{model}/invoke-with-response-stream"),
        Provider::Vertex => {
            let model = model.replace("%40", "@");
            format!("{path}/publishers/anthropic/models/{model}:streamRawPredict")
        }
    };
    base.set_path(&full);
    base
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
            (Provider::Ollama, "http://h/v1/", "http://h/api/chat"),
            (
                Provider::Bedrock,
                "http://h",
                "http://h/model/a%2Fb%3A0%401/invoke-with-response-stream",
            ),
            (
                Provider::Vertex,
                "http://h/v1/projects/p/locations/l",
                "http://h/v1/projects/p/locations/l/publishers/anthropic/models/a%2Fb%3A0@1:streamRawPredict",
            ),
        ] {
            assert_eq!(
                request_url(base.parse().unwrap(), provider, "a/b:0@1").as_str(),
                full
            );
        }
    }
}
