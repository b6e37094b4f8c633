//! The API key: fetched when first needed, and kept out of everything but its header.

use std::process::Stdio;
use std::time::Duration;

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::process::Command;
use tokio::sync::Mutex;

use super::Error;
use crate::config::KeySource;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// Local servers are given stand-ins such as `none` or `ollama`, which are ordinary words elsewhere.
const SHORTEST_REAL_KEY: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Key(Option<SecretString>);

impl Key {
    pub fn header(&self, prefix: &str) -> Result<Option<HeaderValue>, Error> {
        let Some(key) = &self.0 else { return Ok(None) };
        let mut value = HeaderValue::from_str(&format!("{prefix}{}", key.expose_secret()))
            .map_err(|_| Error::Key("it holds a character that no header may carry".into()))?;
        value.set_sensitive(true);
        Ok(Some(value))
    }

    pub fn hidden_in(&self, text: &str) -> String {
        match self.0.as_ref().map(ExposeSecret::expose_secret) {
            Some(key) if key.len() >= SHORTEST_REAL_KEY => text.replace(key, "[your key]"),
            _ => text.to_owned(),
        }
    }

    pub fn hide_within(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hidden_in(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_within(item)),
            Value::Object(fields) => fields
                .values_mut()
                .for_each(|field| self.hide_within(field)),
            _ => {}
        }
    }
}

pub(super) struct Keyring {
    source: KeySource,
    known: Mutex<Option<Key>>,
}

impl Keyring {
    pub fn new(source: KeySource) -> Self {
        Self {
            source,
            known: Mutex::default(),
        }
    }

    pub async fn key(&self) -> Result<Key, Error> {
        let mut known = self.known.lock().await;
        if let Some(key) = &*known {
            return Ok(key.clone());
        }
        let key = match &self.source {
            KeySource::None | KeySource::Aws => None,
            KeySource::Given(key) => Some(key.0.clone()),
            KeySource::Variable(name) => Some(variable(name).ok_or_else(|| {
                Error::Key("the variable that llm.api_key_env names is not set".into())
            })?),
            KeySource::Vendor(name) => Some(variable(name).ok_or_else(|| {
                Error::Key(format!(
                    "set {name} or WATCHSTAND_LLM_API_KEY, or give a local server's base URL"
                ))
            })?),
            KeySource::Command(command) => Some(run(command).await?),
        };
        Ok(known.insert(Key(key)).clone())
    }

    /// Drops a refused key, and says whether a fresh one might differ.
    pub async fn renew(&self) -> bool {
        *self.known.lock().await = None;
        matches!(self.source, KeySource::Command(_))
    }
}

fn variable(name: &str) -> Option<SecretString> {
    first_line(&std::env::var(name).ok()?)
}

/// Password managers print the secret first, and notes after it.
fn first_line(text: &str) -> Option<SecretString> {
    text.lines()
        .map(str::trim)
        .find(|line| !line.is_empty())
        .map(SecretString::from)
}

/// Neither the command nor its output is ever repeated: either may hold the key.
async fn run(command: &str) -> Result<SecretString, Error> {
    let failed = |why: String| {
        Error::Key(format!(
            "the command that gives it (llm.api_key_command, or gcloud for Vertex) {why}. Run it in a shell to see why"
        ))
    };
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(command)
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(COMMAND_TIMEOUT, shell.output())
        .await
        .map_err(|_| failed("did not finish in 30s".into()))?
        .map_err(|error| failed(format!("could not start: {error}")))?;
    if !output.status.success() {
        return Err(failed(format!("failed with {}", output.status)));
    }
    first_line(&String::from_utf8_lossy(&output.stdout))
        .ok_or_else(|| failed("printed nothing".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn from_command(command: &str) -> Result<Key, Error> {
        Keyring::new(KeySource::Command(command.into())).key().await
    }

    #[tokio::test]
    async fn a_commands_first_line_is_the_key() {
        let key = from_command("printf 'key-123456\\r\\nnotes'")
            .await
            .unwrap();
        assert_eq!(key.header("Bearer ").unwrap().unwrap(), "Bearer key-123456");
        assert_eq!(key.hidden_in("bad key-123456!"), "bad [your key]!");
        let mut echoed = serde_json::json!({"a": ["key-123456"]});
        key.hide_within(&mut echoed);
        assert_eq!(echoed["a"][0], "[your key]");
    }

    #[tokio::test]
    async fn a_failed_command_repeats_nothing_that_it_printed() {
        let error = from_command("echo key-123456; echo key-123456 >&2; exit 3")
            .await
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains("exit status: 3") && !error.contains("key-123456"),
            "{error}"
        );
    }
}
