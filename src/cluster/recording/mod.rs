//! The snapshot file: one gzipped JSON document, described in docs/snapshots.md.

mod capture;
mod limits;
mod logs;
mod redaction;

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::capture::{Captured, record};
use self::limits::{MOST_ENTRIES, TOO_MANY};
use super::Throttling;
use super::error::quote;
use crate::text;

const FORMAT: &str = "watchstand-snapshot";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 512 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const REMAKE: &str = "Make one with `watchstand snapshot FILE`";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Recording {
    format: String,
    version: u32,
    pub context: String,
    pub recorded_at: Timestamp,
    /// Empty when every namespace was recorded.
    #[serde(default)]
    pub namespaces: Vec<String>,
    /// Kept as text, which takes a tenth of the memory of parsed JSON.
    #[serde(deserialize_with = "limits::list")]
    pub objects: Vec<Box<RawValue>>,
    #[serde(default, deserialize_with = "limits::list")]
    pub logs: Vec<Log>,
    /// Answers to other reads, such as the kubelet's statistics, by path.
    #[serde(default)]
    pub paths: BTreeMap<String, Value>,
    #[serde(default, deserialize_with = "limits::list")]
    pub unread: Vec<Unread>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outcomes: Vec<Outcome>,
    #[serde(
        default,
        deserialize_with = "limits::optional_list",
        skip_serializing_if = "Option::is_none"
    )]
    alerts: Option<Vec<Box<RawValue>>>,
    #[serde(
        default,
        deserialize_with = "limits::optional_list",
        skip_serializing_if = "Option::is_none"
    )]
    series: Option<Vec<Box<RawValue>>>,
    #[serde(
        default,
        deserialize_with = "limits::optional_list",
        skip_serializing_if = "Option::is_none"
    )]
    calls: Option<Vec<Box<RawValue>>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    throttling: BTreeMap<String, Vec<Throttling>>,
}

/// What a recording holds besides the API server's JSON. What is absent was not recorded.
#[derive(Debug, Default)]
pub struct Recorded {
    /// These three are written and read by `telemetry`.
    pub alerts: Option<Vec<Box<RawValue>>>,
    pub series: Option<Vec<Box<RawValue>>>,
    pub calls: Option<Vec<Box<RawValue>>>,
    /// By node.
    pub throttling: BTreeMap<String, Vec<Throttling>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Log {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub previous: bool,
    /// The lines, each of which may begin with the kubelet's timestamp, or else the server's refusal.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_with: Option<u16>,
}

/// A kind that could not be listed. Replay refuses it too, so that it does not pass for empty.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unread {
    pub kind: String,
    /// Empty for all of them.
    pub namespace: String,
    pub reason: String,
}

/// What one namespace looked like after a change was really made to it.
#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    pub namespace: String,
    /// The pod that was evicted. Without one, a write leads here by leaving the spec that is recorded here.
    pub evicted: Option<String>,
    pub recorded_at: Timestamp,
    pub objects: Vec<Value>,
    pub logs: Vec<Log>,
}

#[derive(Deserialize)]
struct Header {
    #[serde(default)]
    format: String,
    #[serde(default)]
    version: u32,
}

impl Recording {
    pub fn new(context: &str, recorded_at: Timestamp) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            context: context.into(),
            recorded_at,
            ..Self::default()
        }
    }

    pub fn take_recorded(&mut self) -> Recorded {
        Recorded {
            alerts: self.alerts.take(),
            series: self.series.take(),
            calls: self.calls.take(),
            throttling: std::mem::take(&mut self.throttling),
        }
    }

    pub fn read_file(path: &Path) -> Result<Vec<u8>, String> {
        let unreadable = |error| format!("{error}. {REMAKE}");
        let file = std::fs::File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > MAX_BYTES as u64 {
            return Err(too_large());
        }
        read_limited(file, unreadable)
    }

    /// Takes the file gzipped or not, and says what is wrong with one that it cannot take.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |error: &dyn std::fmt::Display| {
            format!(
                "it is damaged or cut short ({}). {REMAKE}",
                quote(&error.to_string())
            )
        };
        let json = if bytes.starts_with(&GZIP_MAGIC) {
            text::decode(&read_limited(MultiGzDecoder::new(bytes), |error| {
                damaged(&error)
            })?)
        } else {
            text::decode(bytes)
        };
        let foreign = || format!("it is not a Watchstand snapshot. {REMAKE}");
        let json = json.map_err(|_| foreign())?;
        let error = match serde_json::from_str::<Self>(&json) {
            Ok(read) if read.format == FORMAT && read.version <= VERSION => {
                return limits::misfit(&read.objects).map_or(Ok(read), |why| Err(damaged(&why)));
            }
            Err(error) if error.to_string().starts_with(TOO_MANY) => return Err(too_many()),
            other => other.err(),
        };
        match (serde_json::from_str::<Header>(&json), error) {
            (Ok(header), _) if header.format == FORMAT && header.version > VERSION => Err(format!(
                "it has format version {}, and this Watchstand reads up to {VERSION}. Upgrade Watchstand",
                header.version
            )),
            (Ok(header), Some(error)) if header.format == FORMAT => Err(damaged(&error)),
            (Err(error), _) if json.contains(FORMAT) => Err(damaged(&error)),
            _ => Err(foreign()),
        }
    }

    pub fn encode(&self) -> Result<Vec<u8>, String> {
        if self.objects.len() > MOST_ENTRIES {
            return Err(too_many());
        }
        let json = serde_json::to_vec(self).map_err(|error| error.to_string())?;
        if json.len() > MAX_BYTES {
            return Err(too_large());
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        packer
            .write_all(&json)
            .and_then(|()| packer.finish())
            .map_err(|error| error.to_string())
    }
}

/// Whether the file begins as `watchstand snapshot` writes one.
pub fn is_snapshot(path: &Path) -> bool {
    let mut start = [0; 64];
    let read =
        std::fs::File::open(path).and_then(|file| MultiGzDecoder::new(file).read_exact(&mut start));
    read.is_ok() && String::from_utf8_lossy(&start).contains(FORMAT)
}

fn read_limited(
    source: impl Read,
    explain: impl Fn(std::io::Error) -> String,
) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    source
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(explain)?;
    if bytes.len() > MAX_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

fn too_many() -> String {
    format!(
        "it holds more than {MOST_ENTRIES} objects, logs, alerts or series. Record fewer namespaces, with -n"
    )
}

fn too_large() -> String {
    format!(
        "it holds more than {} MiB. Record fewer namespaces, with -n",
        MAX_BYTES >> 20
    )
}

/// A log line's leading timestamp, if it has one, and the rest.
pub(super) fn split_timestamp(line: &str) -> (Option<Timestamp>, &str) {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    first
        .parse()
        .map_or((None, line), |time| (Some(time), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(bytes: &[u8]) -> String {
        Recording::decode(bytes).err().unwrap()
    }

    #[test]
    fn a_file_reads_back_packed_or_as_an_editor_saved_it() {
        let recording = Recording::new("prod", Timestamp::UNIX_EPOCH);
        assert_eq!(
            Recording::decode(&recording.encode().unwrap())
                .unwrap()
                .context,
            "prod"
        );
        let edited = format!(
            "\u{feff}{}",
            serde_json::to_string_pretty(&recording)
                .unwrap()
                .replace('\n', "\r\n")
        );
        assert_eq!(
            Recording::decode(edited.as_bytes()).unwrap().context,
            "prod"
        );
    }

    #[test]
    fn a_list_past_its_limit_is_refused_before_its_end_is_read() {
        for field in ["objects", "logs", "series"] {
            let endless = format!(r#"{{"{field}": [{}"#, "{},".repeat(MOST_ENTRIES + 1));
            assert!(complaint(endless.as_bytes()).contains("more than 500000"));
        }
    }

    #[test]
    fn objects_of_no_kind_or_of_endless_kinds_are_refused() {
        let kinds = (0..1_001).map(|number| serde_json::json!({"kind": format!("K{number}")}));
        for (objects, words) in [
            (
                serde_json::json!([{"kind": "Pod"}, {}]),
                "object 2 has no `kind`",
            ),
            (kinds.collect(), "more than 1000 kinds"),
        ] {
            let mut file = serde_json::json!(Recording::new("prod", Timestamp::UNIX_EPOCH));
            file["objects"] = objects;
            assert!(complaint(file.to_string().as_bytes()).contains(words));
        }
    }

    #[test]
    fn each_kind_of_bad_file_is_named() {
        let packed = Recording::new("prod", Timestamp::UNIX_EPOCH)
            .encode()
            .unwrap();
        assert!(complaint(&packed[..packed.len() / 2]).contains("cut short"));
        assert!(
            complaint(br#"{"format": "watchstand-snapshot", "version": 1, "con"#)
                .contains("cut short")
        );
        assert!(
            complaint(br#"{"format": "watchstand-snapshot", "version": 2}"#).contains("Upgrade")
        );
        for foreign in [
            &b""[..],
            b"kind: Pod",
            br#"{"kind": "List"}"#,
            b"\x00\xff\x13",
        ] {
            assert!(complaint(foreign).contains("not a Watchstand snapshot"));
        }
    }
}
