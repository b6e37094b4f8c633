//! Runs a kubeconfig's exec plugin. kube would run it on our terminal, and wait for it for ever.

use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::error::{Error, quote};
use crate::text::Json;

const MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// Replaces the plugin in `auth` with the credentials that it prints, and says when they expire.
pub(super) async fn resolve(
    auth: &mut AuthInfo,
    patience: Duration,
) -> Result<Option<Timestamp>, Error> {
    let Some(plugin) = auth.exec.take() else {
        return Ok(None);
    };
    if auth.token.is_some() || auth.token_file.is_some() {
        return Ok(None);
    }
    let failed = |problem| Error::LoginPlugin {
        command: quote(plugin.command.as_deref().unwrap_or_default()),
        problem,
    };
    let output = run(&plugin, patience).await.map_err(failed)?;
    let credential: Value = serde_json::from_slice(&output)
        .or_else(|_| serde_saphyr::from_slice(&output))
        .unwrap_or_default();
    let token = credential.text("/status/token");
    let certificate = credential.text("/status/clientCertificateData");
    if token.is_empty() && certificate.is_empty() {
        return Err(failed(
            "printed no ExecCredential with a token or a certificate".into(),
        ));
    }
    if !token.is_empty() {
        auth.token = Some(token.into());
    }
    if !certificate.is_empty() {
        auth.client_certificate_data = Some(STANDARD.encode(certificate));
        auth.client_key_data = Some(
            STANDARD
                .encode(credential.text("/status/clientKeyData"))
                .into(),
        );
    }
    Ok(credential.time("/status/expirationTimestamp"))
}

async fn run(plugin: &ExecConfig, patience: Duration) -> Result<Vec<u8>, String> {
    let mut child = command(plugin).spawn().map_err(|error| {
        let hint = plugin
            .install_hint
            .as_deref()
            .unwrap_or("Install it, or mend its path in the kubeconfig");
        format!("cannot be started: {error}. {}", quote(hint))
    })?;
    let (mut output, mut complaint) = (Vec::new(), Vec::new());
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let finished = tokio::time::timeout(patience, async {
        tokio::join!(
            child.wait(),
            drain(stdout, &mut output),
            drain(stderr, &mut complaint)
        )
        .0
    })
    .await;
    let said = match quote(&String::from_utf8_lossy(&complaint)) {
        words if words.is_empty() => words,
        words => format!(": {words}"),
    };
    // A plugin that has exited may have left a browser or an agent holding its pipes open.
    match finished.ok().or_else(|| child.try_wait().transpose()) {
        Some(Ok(status)) if status.success() => Ok(output),
        Some(Ok(status)) => Err(format!("failed ({status}){said}")),
        Some(Err(error)) => Err(format!("failed: {error}")),
        None => Err(format!(
            "did not finish within {} s, and may be waiting for input{said}",
            patience.as_secs()
        )),
    }
}

fn command(plugin: &ExecConfig) -> Command {
    let mut request = json!({
        "apiVersion": plugin.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": false},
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
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    // Outside the foreground process group it cannot read the operator's keys from /dev/tty either.
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// What was read stays in `into` when the deadline cancels this.
async fn drain(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) {
    let Some(pipe) = pipe else { return };
    let mut pipe = pipe.take(MAX_OUTPUT_BYTES);
    while pipe.read_buf(into).await.is_ok_and(|read| read > 0) {}
}
