//! The cluster that `tests/lab/e2e` names. The ambient kube context is never used.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::Home;

pub fn kubeconfig() -> PathBuf {
    std::env::var_os("WATCHSTAND_TEST_KUBECONFIG")
        .expect("run this test through tests/lab/e2e")
        .into()
}

/// A new user of that cluster.
pub fn home() -> Home {
    Home::new().with("KUBECONFIG", kubeconfig())
}

pub fn try_kubectl(arguments: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new("kubectl");
    command.env("KUBECONFIG", kubeconfig()).args(arguments);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}

#[track_caller]
pub fn kubectl(arguments: &[&str]) -> String {
    try_kubectl(arguments, "").unwrap_or_else(|error| panic!("kubectl {arguments:?}: {error}"))
}

/// One test's own namespace, deleted when dropped.
pub struct Namespace {
    pub name: String,
}

impl Namespace {
    /// Its name is `test-`, the purpose and a random suffix.
    pub fn new(purpose: &str) -> Self {
        let name = format!("test-{purpose}-{:08x}", fastrand::u32(..));
        kubectl(&["create", "namespace", &name]);
        let namespace = Self { name };
        super::until("pods can be made", || {
            namespace.try_kubectl(&["get", "serviceaccount", "default"], "")
        });
        namespace
    }

    pub fn try_kubectl(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        try_kubectl(&[&["--namespace", &self.name], arguments].concat(), input)
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> String {
        kubectl(&[&["--namespace", &self.name], arguments].concat())
    }

    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        self.try_kubectl(&["apply", "--filename", "-"], manifests)
            .unwrap();
    }

    #[track_caller]
    pub fn get(&self, object: &str) -> Value {
        serde_json::from_str(&self.kubectl(&["get", object, "--output", "json"])).unwrap()
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = try_kubectl(&["delete", "namespace", &self.name, "--wait=false"], "");
    }
}
