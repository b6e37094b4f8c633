//! Tools that the MCP servers named in the config lend to the model. What they say is as untrusted as a log.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceError, ServiceExt};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::config::McpServer;
use crate::diagnose::notebook::clean_arguments;
use crate::llm::Tool;
use crate::text;
use crate::wording;

/// A server that failed costs no investigation another wait for this long.
const REST: Duration = Duration::from_secs(60);
const MAX_MESSAGE_BYTES: usize = 4 << 20;
const MAX_SCHEMA_BYTES: usize = 16 << 10;

/// Each server is started when a model first needs it, and again after it has failed.
pub(super) struct Lenders(Vec<Lender>);

struct Lender {
    settings: McpServer,
    running: Mutex<Option<Arc<Running>>>,
    fault: parking_lot::Mutex<Option<(Instant, String)>>,
}

struct Running {
    service: RunningService<RoleClient, ()>,
    /// The server's own name for each, and the tool as the model gets it.
    tools: Vec<(String, Tool)>,
}

impl Lenders {
    pub fn new(servers: &[McpServer]) -> Self {
        let lender = |settings: &McpServer| Lender {
            settings: settings.clone(),
            running: Mutex::default(),
            fault: parking_lot::Mutex::default(),
        };
        Self(servers.iter().map(lender).collect())
    }

    /// The allowed tools of the servers that work.
    pub async fn tools(&self) -> Vec<Tool> {
        let running = join_all(self.0.iter().map(Lender::running)).await;
        let tools = running.iter().flatten().flat_map(|it| &it.tools);
        tools.map(|(_, tool)| tool.clone()).collect()
    }

    pub fn has(&self, tool: &str) -> bool {
        self.lender_of(tool).is_some()
    }

    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<String, String> {
        let lender = self.lender_of(tool).ok_or("there is no such tool")?;
        lender.call(tool, arguments).await
    }

    /// A sentence for each server that is degraded.
    pub fn warnings(&self) -> Vec<String> {
        let fault = |lender: &Lender| Some(lender.fault.lock().as_ref()?.1.clone());
        self.0.iter().filter_map(fault).collect()
    }

    fn lender_of(&self, tool: &str) -> Option<&Lender> {
        let (server, _) = tool.split_once("__")?;
        self.0.iter().find(|it| it.settings.name == server)
    }
}

impl Lender {
    async fn running(&self) -> Result<Arc<Running>, String> {
        let mut running = self.running.lock().await;
        if let Some(running) = &*running {
            return Ok(running.clone());
        }
        let fault = self.fault.lock().clone();
        if let Some((_, why)) = fault.filter(|(at, _)| at.elapsed() < REST) {
            return Err(why);
        }
        let started = self.in_time(Box::pin(self.start())).await.flatten();
        let started = started.map_err(|why| self.degrade(&why))?;
        *self.fault.lock() = None;
        Ok(running.insert(Arc::new(started)).clone())
    }

    async fn start(&self) -> Result<Running, String> {
        let McpServer { command, env, .. } = &self.settings;
        let (program, arguments) = command.split_first().ok_or("it has no command")?;
        let passed = env.iter().map(String::as_str).chain(["PATH", "HOME"]);
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).env_clear().kill_on_drop(true);
        command.envs(passed.filter_map(|name| Some((name, std::env::var_os(name)?))));
        let (child, _) = TokioChildProcess::builder(command)
            .stderr(Stdio::null())
            .max_line_length(MAX_MESSAGE_BYTES)
            .spawn()
            .map_err(|error| format!("{program} cannot be started: {error}"))?;
        let service = ().serve(child).await.map_err(|error| error.to_string())?;
        let listed = service.list_all_tools().await;
        let listed = listed.map_err(|error| error.to_string())?;
        let offer = |name: &String| {
            let found = listed.iter().find(|tool| tool.name == *name);
            let found = found.ok_or_else(|| format!("it has no tool {name}; correct `tools`"))?;
            Ok::<_, String>((name.clone(), self.offer(found)?))
        };
        let tools = self
            .settings
            .tools
            .iter()
            .map(offer)
            .collect::<Result<_, _>>()?;
        Ok(Running { service, tools })
    }

    fn offer(&self, tool: &rmcp::model::Tool) -> Result<Tool, String> {
        let schema = clean_arguments(&Value::Object((*tool.input_schema).clone()));
        if schema.to_string().len() > MAX_SCHEMA_BYTES {
            return Err(format!(
                "the schema of {} is over 16 KiB; take it out of `tools`",
                tool.name
            ));
        }
        // Providers take only such names.
        let name = format!("{}__{}", self.settings.name, tool.name);
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Ok(Tool {
            name: name.chars().take(64).collect(),
            description: text::quoted_words(tool.description.as_deref().unwrap_or_default()),
            schema,
        })
    }

    async fn call(&self, tool: &str, arguments: &Value) -> Result<String, String> {
        let running = self.running().await?;
        let allowed = running.tools.iter().find(|(_, it)| it.name == tool);
        let (name, _) = allowed.ok_or("there is no such tool")?;
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let request = CallToolRequestParams::new(name.clone()).with_arguments(arguments);
        let why = match self
            .in_time(Box::pin(running.service.call_tool(request)))
            .await
        {
            Ok(Ok(result)) => {
                let parts = result.content.iter().filter_map(|part| part.as_text());
                let mut parts: Vec<_> = parts.map(|part| part.text.clone()).collect();
                if parts.is_empty() {
                    parts.extend(result.structured_content.map(|it| format!("{it:#}")));
                }
                return match result.is_error {
                    Some(true) => Err(parts.join("\n")),
                    _ => Ok(parts.join("\n")),
                };
            }
            Ok(Err(ServiceError::McpError(refusal))) => return Err(refusal.message.into()),
            Ok(Err(broken)) => broken.to_string(),
            Err(late) => late,
        };
        *self.running.lock().await = None;
        Err(self.degrade(&why))
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        let limit = self.settings.timeout();
        let late = |_| format!("it did not answer within {}", wording::span(limit));
        timeout(limit, work).await.map_err(late)
    }

    fn degrade(&self, why: &str) -> String {
        let (name, why) = (&self.settings.name, text::quoted_words(why));
        let sentence = format!("the MCP server {name} is degraded: {why}");
        *self.fault.lock() = Some((Instant::now(), sentence.clone()));
        sentence
    }
}
