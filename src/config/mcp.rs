//! `[[llm.mcp_servers]]`: programs that lend tools to the model.

use std::time::Duration;

use serde::Deserialize;

use super::llm::{LlmSettingError, invalid, optional_span};

const MAX_TOOLS: usize = 40;

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    pub name: String,
    /// The program and its arguments, run without a shell.
    pub command: Vec<String>,
    /// The only tools that are offered. There is no default, since a server's tools may write.
    pub tools: Vec<String>,
    /// The variables of ours that it gets, besides `PATH` and `HOME`.
    #[serde(default)]
    pub env: Vec<String>,
    #[serde(default, deserialize_with = "optional_span")]
    pub timeout: Option<Duration>,
}

impl McpServer {
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(20))
    }

    pub(super) fn check(servers: &[Self]) -> Result<(), LlmSettingError> {
        let is_word = |name: &str| {
            (1..=20).contains(&name.len())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        let mistake = |server: &Self| {
            let namesakes = servers.iter().filter(|other| other.name == server.name);
            if !is_word(&server.name) || namesakes.count() > 1 {
                Some("give each a name of its own, of up to 20 letters, digits and dashes")
            } else if server.command.is_empty() {
                Some("`command` is empty; give the program and its arguments")
            } else if !(1..=MAX_TOOLS).contains(&server.tools.len()) {
                Some("list in `tools` from 1 to 40 tools that the model may call")
            } else {
                None
            }
        };
        (servers.iter().find_map(mistake))
            .map_or(Ok(()), |why| Err(invalid("llm.mcp_servers", why)))
    }
}
