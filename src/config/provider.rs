//! Which server a model is on, which protocol it speaks, and what follows from that by default.

use std::str::FromStr;

use serde::Deserialize;
use strum::IntoEnumIterator;
use url::Url;

use super::llm::{KeySource, Llm, LlmSettingError, invalid, parse_url};

const OLLAMA_PORT: u16 = 11434;
const GOOGLE_TOKEN: &str = "gcloud auth print-access-token";

/// The servers that a vendor's well-known variable belongs to.
const VENDOR_KEYS: [(&str, &str); 6] = [
    ("api.openai.com", "OPENAI_API_KEY"),
    ("api.anthropic.com", "ANTHROPIC_API_KEY"),
    ("generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    ("api.deepseek.com", "DEEPSEEK_API_KEY"),
    ("api.mistral.ai", "MISTRAL_API_KEY"),
    ("openrouter.ai", "OPENROUTER_API_KEY"),
];

/// The wire protocol that the server speaks.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, strum::Display, strum::EnumIter)]
#[serde(try_from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    #[strum(to_string = "openai")]
    Chat,
    #[strum(to_string = "openai-responses")]
    Responses,
    Anthropic,
    Ollama,
    Bedrock,
    Vertex,
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let plain = name.trim().to_ascii_lowercase().replace('_', "-");
        let found = Self::iter().find(|provider| provider.to_string() == plain);
        found.ok_or_else(|| {
            format!(
                "{name:?} is not a provider: use openai (any Chat Completions server, such as \
                 llama.cpp or vLLM), openai-responses, anthropic, ollama, bedrock or vertex"
            )
        })
    }
}

impl TryFrom<String> for Provider {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl Llm {
    /// The one that was named, or else the one that suits the server best.
    pub fn provider(&self) -> Provider {
        let usual = || {
            // Azure's older URLs, which name a deployment, have no Responses.
            let is_for_chat = |url: Url| {
                url.path().contains("/deployments/") || url.path().contains("/chat/completions")
            };
            if self.is_openai() && !self.endpoint().is_ok_and(is_for_chat) {
                Provider::Responses
            } else if self.is_on_ollamas_port() {
                Provider::Ollama
            } else {
                Provider::Chat
            }
        };
        self.provider.unwrap_or_else(usual)
    }

    /// The configured base URL, or the provider's own.
    pub fn endpoint(&self) -> Result<Url, LlmSettingError> {
        let url = match (&self.base_url, self.provider) {
            (Some(given), _) => given.clone(),
            (None, None | Some(Provider::Chat | Provider::Responses)) => {
                "https://api.openai.com/v1".into()
            }
            (None, Some(Provider::Anthropic)) => "https://api.anthropic.com/v1".into(),
            (None, Some(Provider::Ollama)) => format!("http://localhost:{OLLAMA_PORT}"),
            (None, Some(Provider::Bedrock)) => {
                format!("https://bedrock-runtime.{}.amazonaws.com", self.region()?)
            }
            (None, Some(Provider::Vertex)) => {
                let form = "Vertex needs one, such as \
                    https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global";
                return Err(invalid("llm.base_url", form));
            }
        };
        parse_url(&url).map_err(|why| invalid("llm.base_url", why))
    }

    /// Bedrock's region. A host that names one decides.
    pub fn region(&self) -> Result<String, LlmSettingError> {
        let url = self.base_url.as_deref().and_then(|url| parse_url(url).ok());
        let host = url.as_ref().and_then(Url::host_str).unwrap_or_default();
        let mut labels = host.split('.');
        let in_host = labels
            .find(|label| label.starts_with("bedrock-runtime"))
            .and_then(|_| labels.next());
        let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let region = in_host.or(self.region.as_deref()).filter(is_name);
        let way_out = "Bedrock needs one, such as eu-west-1; set it, or AWS_REGION";
        Ok(region.ok_or_else(|| invalid("llm.region", way_out))?.into())
    }

    /// Where the key comes from when the operator names no place. A vendor's goes to that vendor alone.
    pub(super) fn usual_key(&self) -> KeySource {
        match self.provider() {
            Provider::Bedrock if self.has_bedrock_key && self.is_under(".amazonaws.com") => {
                KeySource::Vendor(super::llm::BEDROCK_KEY)
            }
            Provider::Bedrock => KeySource::Aws,
            Provider::Vertex if self.is_under(".googleapis.com") => {
                KeySource::Command(GOOGLE_TOKEN.into())
            }
            _ => (self.vendor_variable()).map_or(KeySource::None, KeySource::Vendor),
        }
    }

    pub(super) fn usual_window(&self) -> u32 {
        match self.provider() {
            Provider::Bedrock | Provider::Vertex => 128_000,
            _ if self.vendor_variable().is_some() => 128_000,
            Provider::Ollama => 8192,
            _ if self.is_on_ollamas_port() => 8192,
            _ => 32_768,
        }
    }

    /// OpenAI's own models, at OpenAI or at Azure.
    pub fn is_openai(&self) -> bool {
        self.official_host().as_deref() == Some("api.openai.com") || self.is_azure()
    }

    pub fn is_azure(&self) -> bool {
        self.is_under(".azure.com")
    }

    fn is_on_ollamas_port(&self) -> bool {
        (self.endpoint()).is_ok_and(|url| url.port() == Some(OLLAMA_PORT))
    }

    fn is_under(&self, domain: &str) -> bool {
        (self.official_host()).is_some_and(|host| host.ends_with(domain))
    }

    fn vendor_variable(&self) -> Option<&'static str> {
        let host = self.official_host()?;
        Some(VENDOR_KEYS.iter().find(|(own, _)| *own == host)?.1)
    }

    fn official_host(&self) -> Option<String> {
        let url = self.endpoint().ok()?;
        let is_official = url.scheme() == "https" && url.port().is_none();
        url.host_str().filter(|_| is_official).map(str::to_owned)
    }
}
