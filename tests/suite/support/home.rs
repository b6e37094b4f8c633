//! Runs the binary as a new user would: with a home of its own, and nothing from the developer's environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Home {
    folder: TempDir,
    pub environment: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A running binary, killed when dropped.
pub struct Background {
    pub child: Child,
    output: tempfile::NamedTempFile,
}

impl Home {
    pub const BINARY: &str = env!("CARGO_BIN_EXE_watchstand");

    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let environment = [
            ("HOME", folder.path().into()),
            ("KUBECONFIG", folder.path().join("kubeconfig").into()),
            ("WATCHSTAND_STATE_DIR", folder.path().join("state").into()),
            ("PATH", std::env::var_os("PATH").unwrap()),
        ];
        Self {
            environment: environment
                .map(|(name, value)| (name.to_owned(), value))
                .into(),
            folder,
        }
    }

    pub fn with(mut self, variable: &str, value: impl Into<OsString>) -> Self {
        self.environment.insert(variable.to_owned(), value.into());
        self
    }

    pub fn with_config(self, toml: &str) -> Self {
        self.write(".config/watchstand/config.toml", toml);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Every byte in the state folder, as text.
    pub fn stored(&self) -> String {
        let files = ignore::WalkBuilder::new(self.path("state"))
            .standard_filters(false)
            .build()
            .flatten();
        files
            .filter_map(|file| std::fs::read(file.path()).ok())
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .collect()
    }

    /// It runs in the home folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(Self::BINARY);
        command
            .args(arguments)
            .env_clear()
            .envs(&self.environment)
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn spawn(&self, arguments: &[&str]) -> Background {
        let output = tempfile::Builder::new().append(true).tempfile().unwrap();
        let handle = || output.as_file().try_clone().unwrap();
        let child = self
            .command(arguments)
            .stdout(handle())
            .stderr(handle())
            .spawn()
            .unwrap();
        Background { child, output }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl Background {
    /// Its stdout and stderr so far.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.output.path()).unwrap()).into_owned()
    }

    /// The whole JSON lines that it has printed so far.
    pub fn json_lines(&self) -> Vec<Value> {
        self.output()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
