//! What one user asked of the API server, by the server's own account.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::cluster::kubeconfig;

/// Remembers where the log ended, so that only what comes later is read.
pub struct Audit {
    user: String,
    /// The inode and length of each file, since the server rotates them.
    before: Vec<(u64, u64)>,
}

#[derive(Debug)]
pub struct Request {
    pub verb: String,
    pub uri: String,
    pub code: u64,
}

impl Request {
    pub fn is_read(&self) -> bool {
        matches!(self.verb.as_str(), "get" | "list" | "watch")
    }

    /// It changed an object, other than by posting an Event about one or giving its fields back to their owner.
    pub fn is_write(&self) -> bool {
        let harmless = ["dryRun=All", "/selfsubject", "/events", "watchstand-owners"];
        !self.is_read() && self.code < 300 && !harmless.iter().any(|mark| self.uri.contains(mark))
    }
}

fn files() -> Vec<File> {
    let folder = kubeconfig().with_file_name("log");
    let entries = std::fs::read_dir(&folder)
        .unwrap_or_else(|error| panic!("these tests need the audit log in {folder:?}: {error}"));
    let is_audit = |path: &PathBuf| {
        path.file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("audit")
    };
    entries
        .map(|entry| entry.unwrap().path())
        .filter(is_audit)
        .filter_map(|path| File::open(path).ok())
        .collect()
}

impl Audit {
    pub fn of(user: String) -> Self {
        let before = files()
            .iter()
            .map(|file| file.metadata().unwrap())
            .map(|file| (file.ino(), file.len()))
            .collect();
        Self { user, before }
    }

    pub fn requests(&self) -> Vec<Request> {
        let mut log = Vec::new();
        for mut file in files() {
            let inode = file.metadata().unwrap().ino();
            let start = self
                .before
                .iter()
                .find(|(known, _)| *known == inode)
                .map_or(0, |(_, length)| *length);
            file.seek(SeekFrom::Start(start)).unwrap();
            file.read_to_end(&mut log).unwrap();
        }
        // Not `impersonatedUser`: the tests ask about this user's rights in that way.
        let ours = format!(r#""user":{{"username":"{}""#, self.user);
        let line_around = |at: usize| {
            let start = memchr::memrchr(b'\n', &log[..at]).map_or(0, |newline| newline + 1);
            serde_json::from_slice::<Value>(&log[start..at + memchr::memchr(b'\n', &log[at..])?])
                .ok()
        };
        let request = |entry: Value| Request {
            verb: entry["verb"].as_str().unwrap().to_owned(),
            uri: entry["requestURI"].as_str().unwrap().to_owned(),
            code: entry["responseStatus"]["code"].as_u64().unwrap_or_default(),
        };
        memchr::memmem::find_iter(&log, &ours)
            .filter_map(line_around)
            .map(request)
            .collect()
    }
}
