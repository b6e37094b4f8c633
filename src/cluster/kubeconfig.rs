//! Finds the kubeconfig as kubectl does, and turns one context into a client configuration.

use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use sha2::{Digest, Sha256};

use super::error::{Error, quote};

const MAX_FILE_BYTES: u64 = 16 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Which cluster to connect to, and how much of it to look at.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Empty means every namespace.
    pub namespaces: Vec<String>,
}

/// One context of a kubeconfig, ready to connect to.
pub(super) struct Chosen {
    pub context: String,
    pub user: String,
    pub files: String,
    pub config: Config,
}

/// The names of the contexts in the kubeconfig.
pub fn contexts(kubeconfig: Option<&Path>) -> Result<Vec<String>, Error> {
    let merged = read(&paths(kubeconfig))?;
    Ok(merged
        .contexts
        .into_iter()
        .map(|context| context.name)
        .collect())
}

pub(super) async fn choose(options: &Options) -> Result<Chosen, Error> {
    let paths = paths(options.kubeconfig.as_deref());
    let merged = match read(&paths) {
        Err(missing @ Error::NoKubeconfig { .. }) => return in_cluster(options).ok_or(missing),
        other => other?,
    };
    let files = describe(&paths);
    let names: Vec<&str> = merged
        .contexts
        .iter()
        .map(|context| context.name.as_str())
        .collect();
    if names.is_empty() {
        let searched = format!("{files} (the file has no contexts)");
        return Err(Error::NoKubeconfig { searched });
    }
    let no_context = |problem| Error::NoContext {
        problem,
        known: quote(&names.join(", ")),
    };
    let wanted = options.context.as_ref().or(merged.current_context.as_ref());
    let Some(context) = wanted.filter(|name| !name.is_empty()).cloned() else {
        return Err(no_context(format!("{files} sets no current context")));
    };
    let Some(entry) = merged.contexts.iter().find(|entry| entry.name == context) else {
        return Err(no_context(format!(
            "{files} has no context named {}",
            quote(&context)
        )));
    };
    let user = entry
        .context
        .as_ref()
        .and_then(|context| context.user.clone());
    let selection = KubeConfigOptions {
        context: Some(context.clone()),
        ..KubeConfigOptions::default()
    };
    let config = Config::from_custom_kubeconfig(merged, &selection)
        .await
        .map_err(|error| unusable(&files, &error))?;
    if config.cluster_url.scheme().is_none() {
        let cause = "its server address does not begin with https://".into();
        return Err(Error::BadKubeconfig { path: files, cause });
    }
    Ok(Chosen {
        context,
        user: user.unwrap_or_default(),
        files,
        config: tuned(config),
    })
}

/// Inside a pod with no kubeconfig, its service account is the login.
fn in_cluster(options: &Options) -> Option<Chosen> {
    const NAME: &str = "in-cluster";
    let asked_for_another = options.kubeconfig.is_some()
        || std::env::var_os("KUBECONFIG").is_some()
        || options.context.as_deref().is_some_and(|name| name != NAME);
    if asked_for_another {
        return None;
    }
    Some(Chosen {
        context: NAME.into(),
        user: "service account".into(),
        files: "of this pod".into(),
        config: tuned(Config::incluster().ok()?),
    })
}

fn tuned(mut config: Config) -> Config {
    // kube's own retries would repeat writes.
    config.default_retry = false;
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    // Compressing costs the server more time than loopback takes to carry the bytes.
    let host = config.cluster_url.host().unwrap_or_default();
    config.disable_compression |=
        host == "localhost" || host == "[::1]" || host.starts_with("127.");
    config
}

/// A stable name for the cluster behind a configuration, the same for every user and context of it.
pub(super) fn identity(config: &Config) -> String {
    let url = &config.cluster_url;
    let mut hash = Sha256::new();
    hash.update(url.host().unwrap_or_default());
    hash.update(url.path().trim_end_matches('/'));
    match &config.root_cert {
        // Local clusters and tunnels change ports, and are told apart by their certificate authority.
        Some(authorities) => authorities
            .iter()
            .for_each(|authority| hash.update(authority)),
        None => hash.update(url.port_u16().unwrap_or(443).to_be_bytes()),
    }
    short_hex(&hash.finalize())
}

pub(super) fn short_hex(digest: &[u8]) -> String {
    digest
        .iter()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn paths(explicit: Option<&Path>) -> Vec<PathBuf> {
    if let Some(path) = explicit {
        return vec![path.to_owned()];
    }
    let listed: Vec<PathBuf> =
        std::env::split_paths(&std::env::var_os("KUBECONFIG").unwrap_or_default())
            .filter(|path| !path.as_os_str().is_empty())
            .collect();
    if listed.is_empty() {
        vec![
            std::env::home_dir()
                .unwrap_or_default()
                .join(".kube/config"),
        ]
    } else {
        listed
    }
}

fn read(paths: &[PathBuf]) -> Result<Kubeconfig, Error> {
    let mut merged: Option<Kubeconfig> = None;
    for path in paths {
        let name = path.display().to_string();
        let size = match path.metadata() {
            // kubectl skips the entries of KUBECONFIG that do not exist.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            found => found.map_or(0, |metadata| metadata.len()),
        };
        if size > MAX_FILE_BYTES {
            let cause = format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Error::BadKubeconfig { path: name, cause });
        }
        let next = Kubeconfig::read_from(path)
            .and_then(|next| merged.take().unwrap_or_default().merge(next));
        merged = Some(next.map_err(|error| unusable(&name, &error))?);
    }
    merged.ok_or_else(|| Error::NoKubeconfig {
        searched: describe(paths),
    })
}

fn unusable(path: &str, error: &KubeconfigError) -> Error {
    // Below its first line a YAML error quotes the file, which holds credentials.
    let message = error.to_string();
    Error::BadKubeconfig {
        path: path.to_owned(),
        cause: quote(message.lines().next().unwrap_or_default()),
    }
}

fn describe(paths: &[PathBuf]) -> String {
    let names: Vec<String> = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    names.join(", ")
}
