//! Finds, reads and merges kubeconfig files as kubectl does.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use kube::config::Kubeconfig;
use parking_lot::Mutex;

use crate::cluster::error::{Error, quote};

const MAX_FILE_BYTES: u64 = 16 << 20;

pub(super) fn paths(explicit: Option<&Path>) -> Vec<PathBuf> {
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

pub(super) fn describe(paths: &[PathBuf]) -> String {
    let names: Vec<String> = paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    names.join(", ")
}

pub(super) fn merge(paths: &[PathBuf]) -> Result<Kubeconfig, Error> {
    let mut merged: Option<Kubeconfig> = None;
    for path in paths {
        let unusable = |error: &dyn std::error::Error| Error::BadKubeconfig {
            path: path.display().to_string(),
            // Below its first line a YAML error quotes the file, which holds credentials.
            cause: quote(error.to_string().lines().next().unwrap_or_default()),
        };
        let text = match read(path) {
            // kubectl skips the entries of KUBECONFIG that do not exist.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            other => other.map_err(|error| unusable(&error))?,
        };
        let next = Kubeconfig::from_yaml(&text).and_then(|mut next| {
            tidy(&mut next, path.parent().unwrap_or(path));
            merged.take().unwrap_or_default().merge(next)
        });
        merged = Some(next.map_err(|error| unusable(&error))?);
    }
    merged.ok_or_else(|| Error::NoKubeconfig {
        searched: describe(paths),
    })
}

/// A kubeconfig, or a file that one names. What came from a pipe, as with `<(...)`, is kept for later reads.
pub(in crate::cluster) fn read(path: &Path) -> io::Result<String> {
    static PIPED: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());
    let mut piped = PIPED.lock();
    if let Some(text) = piped.get(path) {
        return Ok(text.clone());
    }
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let is_pipe = !file.metadata()?.is_file();
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than {limit} MiB")));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    if is_pipe {
        piped.insert(path.to_owned(), text.clone());
    }
    Ok(text)
}

/// To kubectl an empty string is no value, and a relative path starts at the file that holds it.
fn tidy(config: &mut Kubeconfig, folder: &Path) {
    let unset_if_empty = |field: &mut Option<String>| drop(field.take_if(|text| text.is_empty()));
    let anchor = |field: &mut Option<String>| {
        unset_if_empty(field);
        if let Some(path) = field {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
    };
    (config.kind, config.api_version) = (None, None);
    unset_if_empty(&mut config.current_context);
    for context in config
        .contexts
        .iter_mut()
        .flat_map(|entry| &mut entry.context)
    {
        unset_if_empty(&mut context.namespace);
    }
    for cluster in config
        .clusters
        .iter_mut()
        .flat_map(|entry| &mut entry.cluster)
    {
        anchor(&mut cluster.certificate_authority);
        unset_if_empty(&mut cluster.server);
        unset_if_empty(&mut cluster.proxy_url);
        unset_if_empty(&mut cluster.tls_server_name);
        unset_if_empty(&mut cluster.certificate_authority_data);
        if let Some(data) = &mut cluster.certificate_authority_data {
            data.retain(|letter| !letter.is_whitespace());
        }
    }
    for user in config
        .auth_infos
        .iter_mut()
        .flat_map(|entry| &mut entry.auth_info)
    {
        anchor(&mut user.token_file);
        anchor(&mut user.client_certificate);
        anchor(&mut user.client_key);
        unset_if_empty(&mut user.username);
        unset_if_empty(&mut user.impersonate);
        unset_if_empty(&mut user.impersonate_uid);
        unset_if_empty(&mut user.client_certificate_data);
        for secret in [&mut user.token, &mut user.client_key_data] {
            secret.take_if(|text| secrecy::ExposeSecret::expose_secret(text).trim().is_empty());
        }
        // A bare name is looked for on PATH.
        if let Some(plugin) = &mut user.exec
            && plugin
                .command
                .as_ref()
                .is_some_and(|name| name.contains('/'))
        {
            anchor(&mut plugin.command);
        }
    }
}
