//! Turns a kubeconfig's user into a token or a certificate that can be sent.

mod plugin;
mod session;
mod terminal;

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tokio::time::Instant;

use self::plugin::{Credential, Failure, Place};
pub(super) use self::session::Session;
pub use self::terminal::{LoginEvent, Logins};
use super::error::Error;
use super::kubeconfig::{self, Chosen};

const EXPIRY_MARGIN: SignedDuration = SignedDuration::from_secs(10);
/// After a plugin has failed on the terminal, the console keeps its screen for this long.
const SCREEN_KEPT: Duration = Duration::from_secs(60);

/// By plugin and server, so that connecting again does not ask for a password again.
static HISTORIES: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<History>>>> =
    Mutex::new(BTreeMap::new());

#[derive(Default)]
struct History {
    credential: Option<Credential>,
    failed_on_terminal: Option<(Instant, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Connecting,
    /// The credentials have expired, or were rejected.
    Renewing,
}

/// The user with nothing left for kube to run or read, and when its credentials expire.
async fn resolve(
    chosen: &Chosen,
    occasion: Occasion,
) -> Result<(AuthInfo, Option<Timestamp>), Error> {
    let mut auth = chosen.config.auth_info.clone();
    if let Some(path) = auth.token_file.take() {
        match token_in(&path) {
            Ok(token) => auth.token = Some(token.into()),
            Err(_) if auth.token.is_some() => {}
            Err(error) => {
                return Err(
                    chosen.unusable(format!("its tokenFile {path} cannot be read: {error}"))
                );
            }
        }
    }
    // As in kubectl, any other credentials make the plugin needless.
    let others = [
        &auth.username,
        &auth.client_certificate,
        &auth.client_certificate_data,
    ];
    let needs_plugin = auth.token.is_none() && others.iter().all(|field| field.is_none());
    let mut expires = None;
    if let Some(plugin) = auth.exec.take().filter(|_| needs_plugin) {
        let credential =
            from_plugin(&plugin, occasion)
                .await
                .map_err(|problem| Error::LoginPlugin {
                    command: plugin::name(&plugin),
                    problem,
                })?;
        auth.token = credential.token;
        auth.client_certificate_data = credential
            .client_certificate_data
            .map(|pem| STANDARD.encode(pem));
        auth.client_key_data = credential
            .client_key_data
            .map(|pem| STANDARD.encode(pem.expose_secret()).into());
        expires = credential.expiration_timestamp;
    }
    if let Some(token) = &mut auth.token {
        *token = token.expose_secret().trim().into();
        if token.expose_secret().contains(char::is_control) {
            return Err(
                chosen.unusable("its token has a line break or a control character in the middle")
            );
        }
    }
    if auth.username.is_some() && auth.token.is_none() {
        auth.password.get_or_insert_default();
    }
    Ok((auth, expires))
}

fn token_in(path: &str) -> io::Result<String> {
    match kubeconfig::read(Path::new(path))?.trim() {
        "" => Err(io::Error::other("it is empty")),
        token => Ok(token.to_owned()),
    }
}

fn is_expiring(expires: Option<Timestamp>) -> bool {
    expires.is_some_and(|at| at.duration_since(Timestamp::now()) < EXPIRY_MARGIN)
}

async fn from_plugin(plugin: &ExecConfig, occasion: Occasion) -> Result<Credential, String> {
    let variables: Vec<BTreeMap<_, _>> = plugin
        .env
        .iter()
        .flatten()
        .map(|entry| entry.iter().collect())
        .collect();
    let key = format!(
        "{:?}",
        (&plugin.command, &plugin.args, variables, &plugin.cluster)
    );
    let history = HISTORIES.lock().entry(key).or_default().clone();
    let mut history = history.lock().await;
    if let Some(credential) = &history.credential
        && occasion == Occasion::Connecting
        && !is_expiring(credential.expiration_timestamp)
    {
        return Ok(credential.clone());
    }
    let credential = if terminal::console_has_it() {
        beside_console(plugin, &mut history).await
    } else if io::stdin().is_terminal() || io::stderr().is_terminal() {
        on_terminal(plugin).await
    } else {
        plugin::run(plugin, Place::NoTerminal)
            .await
            .map_err(problem)
    }?;
    Ok(history.credential.insert(credential).clone())
}

/// A first login gets the terminal, as under kubectl. A renewal gets it only if it cannot do without.
async fn beside_console(plugin: &ExecConfig, history: &mut History) -> Result<Credential, String> {
    let failed = history.failed_on_terminal.as_ref();
    let recent = failed
        .filter(|(at, _)| at.elapsed() < SCREEN_KEPT)
        .map(|(_, problem)| problem.clone());
    let never_prompts = plugin.interactive_mode == Some(ExecInteractiveMode::Never);
    let always_prompts = plugin.interactive_mode == Some(ExecInteractiveMode::Always);
    let is_first = history.credential.is_none() && failed.is_none();
    if never_prompts || !(always_prompts || is_first) {
        match plugin::run(plugin, Place::BehindConsole).await {
            Err(Failure::Other(problem)) if never_prompts => return Err(problem),
            Err(_) => {}
            Ok(credential) => return Ok(credential),
        }
    }
    if let Some(problem) = recent {
        return Err(problem);
    }
    let outcome = on_terminal(plugin).await;
    history.failed_on_terminal = outcome
        .as_ref()
        .err()
        .map(|problem| (Instant::now(), problem.clone()));
    outcome
}

async fn on_terminal(plugin: &ExecConfig) -> Result<Credential, String> {
    let outcome = terminal::borrow(plugin::run(plugin, Place::Terminal)).await;
    outcome
        .unwrap_or(Err(Failure::NeedsTerminal))
        .map_err(problem)
}

fn problem(failure: Failure) -> String {
    match failure {
        Failure::NeedsTerminal => "needs the terminal".into(),
        Failure::Other(problem) => problem,
    }
}
