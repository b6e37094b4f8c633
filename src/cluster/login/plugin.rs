//! One run of a kubeconfig's exec plugin. kube would run it over the console's screen, and say nothing while it waits.

use std::io::IsTerminal;
use std::process::Stdio;
use std::time::Duration;

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::{Instant, interval_at, timeout};

use super::terminal;
use crate::cluster::error::quote;
use crate::wording;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;
/// Enough for a login in a browser. A plugin that can read the keyboard has no limit.
const PATIENCE: Duration = Duration::from_secs(180);
const SAY_AFTER: Duration = Duration::from_secs(2);
/// A plugin that has exited may have left a browser or an agent holding its pipes open.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(250);

/// Where a plugin runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Terminal,
    BehindConsole,
    NoTerminal,
}

#[derive(Debug)]
pub(super) enum Failure {
    /// It reached for the terminal from behind the console.
    NeedsTerminal,
    Other(String),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Credential {
    #[serde(deserialize_with = "secret")]
    pub token: Option<SecretString>,
    pub client_certificate_data: Option<String>,
    #[serde(deserialize_with = "secret")]
    pub client_key_data: Option<SecretString>,
    pub expiration_timestamp: Option<Timestamp>,
}

fn secret<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<SecretString>, D::Error> {
    let text = Option::<String>::deserialize(from)?;
    Ok(text
        .filter(|text| !text.trim().is_empty())
        .map(SecretString::from))
}

pub(super) fn name(plugin: &ExecConfig) -> String {
    quote(plugin.command.as_deref().unwrap_or_default())
}

pub(super) async fn run(plugin: &ExecConfig, place: Place) -> Result<Credential, Failure> {
    let is_interactive = place == Place::Terminal
        && plugin.interactive_mode != Some(ExecInteractiveMode::Never)
        && std::io::stdin().is_terminal();
    let mut child = command(plugin, place, is_interactive)
        .spawn()
        .map_err(|error| {
            let hint = plugin.install_hint.as_deref();
            let hint = hint.unwrap_or("Install it, or correct its path in the kubeconfig");
            Failure::Other(format!("cannot be started: {error}. {}", quote(hint)))
        })?;
    let (mut output, mut words) = (Pipe::of(child.stdout.take()), Pipe::of(child.stderr.take()));
    let mut progress = Progress {
        name: name(plugin),
        place,
        told: None,
    };
    if place == Place::Terminal && terminal::console_has_it() {
        progress.say_waiting(b"");
    }
    let began = Instant::now();
    let mut ticks = interval_at(began + SAY_AFTER, Duration::from_secs(1));
    let ended = loop {
        tokio::select! {
            status = child.wait() => break Some(status),
            true = output.read() => {}
            true = words.read() => progress.pass_on(&words.bytes),
            _ = ticks.tick() => {
                if place == Place::BehindConsole && is_stopped(&child).await {
                    return Err(Failure::NeedsTerminal);
                }
                if !is_interactive && began.elapsed() >= PATIENCE {
                    break None;
                }
                progress.say_waiting(&words.bytes);
            }
        }
    };
    let _ = timeout(LAST_OUTPUT_WAIT, async {
        tokio::join!(output.finish(), words.finish())
    })
    .await;
    progress.pass_on(&words.bytes);
    let said = after_colon(&words.bytes);
    Err(Failure::Other(match ended {
        Some(Ok(status)) if status.success() => match credential(&output.bytes) {
            Some(credential) => return Ok(credential),
            None => format!("printed no ExecCredential with a token or a certificate{said}"),
        },
        Some(Ok(status)) => format!("failed ({status}){said}"),
        Some(Err(error)) => format!("failed: {error}"),
        None => format!(
            "did not finish within {}, and may be waiting for input{said}",
            wording::span(PATIENCE)
        ),
    }))
}

fn credential(output: &[u8]) -> Option<Credential> {
    #[derive(Deserialize)]
    struct Printed {
        status: Credential,
    }
    let printed: Option<Printed> = serde_json::from_slice(output).ok();
    let mut status = printed
        .or_else(|| serde_saphyr::from_slice(output).ok())?
        .status;
    status.client_certificate_data.take_if(|pem| pem.is_empty());
    (status.token.is_some() || status.client_certificate_data.is_some()).then_some(status)
}

fn command(plugin: &ExecConfig, place: Place, is_interactive: bool) -> Command {
    let mut request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": is_interactive},
    });
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten();
    let mut command = Command::new(plugin.command.as_deref().unwrap_or_default());
    command
        .args(plugin.args.iter().flatten())
        .envs(variables.filter_map(|entry| entry.get("name").zip(entry.get("value"))))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if is_interactive {
            Stdio::inherit()
        } else {
            Stdio::null()
        })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    if place == Place::BehindConsole {
        // Outside the foreground process group, a read of /dev/tty stops it and takes none of the operator's keys.
        command.process_group(0);
    }
    command
}

/// tokio reports a child's exit, but not its stop.
async fn is_stopped(child: &Child) -> bool {
    let id = child.id().unwrap_or_default().to_string();
    let asked = Command::new("ps")
        .args(["-o", "stat=", "-p", &id])
        .output()
        .await;
    asked.is_ok_and(|state| state.stdout.trim_ascii_start().starts_with(b"T"))
}

fn after_colon(words: &[u8]) -> String {
    match quote(&String::from_utf8_lossy(words)) {
        words if words.is_empty() => words,
        words => format!(": {words}"),
    }
}

/// Lets the operator see that we are waiting, and what the plugin has to say.
struct Progress {
    name: String,
    place: Place,
    /// How many bytes of the plugin's words have been shown, once anything has.
    told: Option<usize>,
}

impl Progress {
    fn pass_on(&mut self, words: &[u8]) {
        if self.place == Place::Terminal && !words.is_empty() {
            terminal::print(&words[self.told.replace(words.len()).unwrap_or(0)..]);
        }
    }

    fn say_waiting(&mut self, words: &[u8]) {
        let sentence = |words| {
            format!(
                "Waiting for the login plugin `{}`{}",
                self.name,
                after_colon(words)
            )
        };
        if self.place == Place::BehindConsole {
            terminal::tell_console(sentence(words).replace('\n', " "));
        } else if self.told != Some(words.len()) {
            let news = &words[self.told.unwrap_or(0)..];
            terminal::print(format!("{}\n", sentence(news)).as_bytes());
            self.told = Some(words.len());
        }
    }
}

struct Pipe<R> {
    source: Option<tokio::io::Take<R>>,
    bytes: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Pipe<R> {
    fn of(source: Option<R>) -> Self {
        Self {
            source: source.map(|source| source.take(MAX_OUTPUT_BYTES)),
            bytes: Vec::new(),
        }
    }

    /// Whether more came. Safe to cancel.
    async fn read(&mut self) -> bool {
        let Some(source) = &mut self.source else {
            return false;
        };
        let more = source
            .read_buf(&mut self.bytes)
            .await
            .is_ok_and(|read| read > 0);
        if !more {
            self.source = None;
        }
        more
    }

    async fn finish(&mut self) {
        while self.read().await {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_plugin_that_hangs_without_a_terminal_is_given_up_on() {
        let plugin = serde_json::from_value(json!({"command": "sleep", "args": ["600"]})).unwrap();
        let failure = run(&plugin, Place::NoTerminal).await.err();
        assert!(
            matches!(failure, Some(Failure::Other(problem)) if problem.contains("did not finish"))
        );
    }
}
