//! Turns one context of the kubeconfig into a client configuration.

mod files;
mod identity;

use std::path::{Path, PathBuf};

use http::Uri;
use kube::Config;
use kube::config::{AuthInfo, Context, ExecAuthCluster, Kubeconfig};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

pub(super) use self::files::read;
pub(super) use self::identity::{former_key, key};
use super::error::{Error, quote};
use super::transport::is_loopback;

/// Which cluster to connect to, as whom, and how much of it to look at.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Empty means every namespace.
    pub namespaces: Vec<String>,
    /// Whom to impersonate, in place of the kubeconfig's `as` and `as-groups`.
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
}

/// One context of a kubeconfig, ready to connect to.
pub(super) struct Chosen {
    pub context: String,
    pub user: String,
    pub files: String,
    /// Its `proxy_url` is unused: see `proxy`.
    pub config: Config,
    /// The kubeconfig's `proxy-url`.
    pub proxy: Option<String>,
}

impl Chosen {
    pub fn unusable(&self, cause: impl AsRef<str>) -> Error {
        Error::BadKubeconfig {
            path: self.files.clone(),
            cause: quote(cause.as_ref()),
        }
    }
}

/// The names of the contexts in the kubeconfig.
pub fn contexts(kubeconfig: Option<&Path>) -> Result<Vec<String>, Error> {
    let merged = files::merge(&files::paths(kubeconfig))?;
    Ok(merged
        .contexts
        .into_iter()
        .map(|context| context.name)
        .collect())
}

pub(super) fn choose(options: &Options) -> Result<Chosen, Error> {
    let paths = files::paths(options.kubeconfig.as_deref());
    let mut chosen = match files::merge(&paths) {
        Err(missing @ Error::NoKubeconfig { .. }) => in_cluster(options).ok_or(missing)?,
        merged => pick(&merged?, options, files::describe(&paths))?,
    };
    impersonate(&mut chosen.config.auth_info, options)?;
    if let Some(user) = &chosen.config.auth_info.impersonate {
        chosen.user = user.clone();
    }
    Ok(chosen)
}

fn pick(merged: &Kubeconfig, options: &Options, files: String) -> Result<Chosen, Error> {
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
    let asked_for = options.context.as_ref().filter(|name| !name.is_empty());
    let Some(name) = asked_for.or(merged.current_context.as_ref()) else {
        return Err(no_context(format!("{files} sets no current context")));
    };
    let Some(entry) = merged.contexts.iter().find(|entry| entry.name == *name) else {
        return Err(no_context(format!(
            "{files} has no context named {}",
            quote(name)
        )));
    };
    let context = entry.context.clone().unwrap_or_default();
    match configure(merged, &context) {
        Ok((config, proxy)) => Ok(Chosen {
            context: name.clone(),
            user: context.user.unwrap_or_default(),
            files,
            config,
            proxy,
        }),
        Err(cause) => Err(Error::BadKubeconfig {
            path: files,
            cause: quote(&cause),
        }),
    }
}

/// kube's own loader refuses proxy settings that kubectl takes, such as a `NO_PROXY` that ends in a comma.
fn configure(merged: &Kubeconfig, context: &Context) -> Result<(Config, Option<String>), String> {
    let name = &context.cluster;
    let entry = merged.clusters.iter().find(|entry| entry.name == *name);
    let cluster = entry
        .and_then(|entry| entry.cluster.as_ref())
        .ok_or_else(|| format!("it has no cluster named \"{name}\""))?;
    let loaded = ExecAuthCluster::try_from(cluster).map_err(|error| error.to_string())?;
    let url = cluster.server.as_deref().and_then(server_url);
    let mut config = Config::new(url.ok_or_else(|| {
        format!("the cluster {name} has no server address such as https://HOST:6443")
    })?);
    if let Some(pem) = &loaded.certificate_authority_data {
        config.root_cert = Some(authorities(pem).ok_or_else(|| {
            format!("the certificate authority of the cluster {name} is no certificate in PEM")
        })?);
    }
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.tls_server_name = cluster.tls_server_name.clone();
    // Compressing costs the server more time than loopback takes to carry the bytes.
    config.disable_compression =
        cluster.disable_compression.unwrap_or(false) || is_loopback(&config.cluster_url);
    if let Some(namespace) = &context.namespace {
        config.default_namespace = namespace.clone();
    }
    let user = merged
        .auth_infos
        .iter()
        .find(|entry| Some(&entry.name) == context.user.as_ref());
    config.auth_info = user
        .and_then(|entry| entry.auth_info.clone())
        .unwrap_or_default();
    if let Some(plugin) = &mut config.auth_info.exec {
        plugin.cluster = Some(loaded);
    }
    Ok((config, cluster.proxy_url.clone()))
}

fn server_url(server: &str) -> Option<Uri> {
    let server = server.trim();
    let scheme = if server.contains("://") {
        ""
    } else {
        "https://"
    };
    let url: Uri = format!("{scheme}{server}").parse().ok()?;
    matches!(url.scheme_str(), Some("http" | "https")).then_some(url)
}

fn authorities(pem: &[u8]) -> Option<Vec<Vec<u8>>> {
    let certificates = CertificateDer::pem_slice_iter(pem).map(|der| Some(der.ok()?.to_vec()));
    certificates
        .collect::<Option<Vec<_>>>()
        .filter(|all| !all.is_empty())
}

fn impersonate(auth: &mut AuthInfo, options: &Options) -> Result<(), Error> {
    if let Some(user) = options.as_user.as_ref().filter(|user| !user.is_empty()) {
        auth.impersonate = Some(user.clone());
    }
    if !options.as_groups.is_empty() {
        if auth.impersonate.is_none() {
            let problem = "--as-group needs --as: Kubernetes impersonates a group only with a user";
            return Err(Error::BadRequest(problem.into()));
        }
        auth.impersonate_groups = Some(options.as_groups.clone());
    }
    Ok(())
}

/// Inside a pod with no kubeconfig, its service account is the login.
fn in_cluster(options: &Options) -> Option<Chosen> {
    const NAME: &str = "in-cluster";
    let asked_for_another = options.kubeconfig.is_some()
        || std::env::var_os("KUBECONFIG").is_some_and(|list| !list.is_empty())
        || options.context.as_deref().is_some_and(|name| name != NAME);
    if asked_for_another {
        return None;
    }
    Some(Chosen {
        context: NAME.into(),
        user: "service account".into(),
        files: "of this pod".into(),
        config: Config::incluster().ok()?,
        proxy: None,
    })
}
