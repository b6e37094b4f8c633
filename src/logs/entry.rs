//! One log line, in plain text, JSON or logfmt, as a level and a message.

use serde_json::Value;

use super::{Request, capture, pattern};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Info,
    Warning,
    Error,
    Fatal,
}

#[derive(Debug, PartialEq)]
pub struct Entry {
    /// None when the line does not state one.
    pub level: Option<Level>,
    /// The line without its timestamp and its bookkeeping fields.
    pub message: String,
    /// Set for a line of an access log.
    pub request: Option<Request>,
}

const LEVEL_FIELDS: [&str; 9] = [
    "level",
    "lvl",
    "severity",
    "levelname",
    "log.level",
    "@l",
    "@level",
    "LogLevel",
    "s",
];
const MESSAGE_FIELDS: [&str; 5] = ["msg", "message", "event", "@m", "@message"];
const ERROR_FIELDS: [&str; 6] = [
    "error",
    "err",
    "exception",
    "cause",
    "reason",
    "error.message",
];
const BOOKKEEPING: [&str; 19] = [
    "ts",
    "time",
    "timestamp",
    "@timestamp",
    "@t",
    "t",
    "caller",
    "logger",
    "logger_name",
    "pid",
    "hostname",
    "thread",
    "thread_name",
    "v",
    "stack",
    "stacktrace",
    "stack_trace",
    "trace_id",
    "span_id",
];

/// Begins the key of a field of an inner object, whose text is already in the message.
const NESTED: char = '.';

impl Entry {
    pub fn parse(line: &str) -> Self {
        let line = without_timestamp(line.trim());
        match json_fields(line).or_else(|| logfmt_fields(line)) {
            Some(fields) => Self::from_fields(&fields, line),
            None => Self {
                level: plain_level(line),
                message: without_logger(line).to_owned(),
                request: Request::in_text(line),
            },
        }
    }

    fn from_fields(fields: &[(String, String)], line: &str) -> Self {
        let among =
            |names: &[&str], key: &str| names.iter().any(|name| name.eq_ignore_ascii_case(key));
        let values = |names: &'static [&str]| {
            fields
                .iter()
                .filter(move |(key, value)| among(names, key) && !value.is_empty())
                .map(|(_, value)| value.as_str())
        };
        let mut message = values(&MESSAGE_FIELDS)
            .chain(values(&ERROR_FIELDS))
            .collect::<Vec<_>>()
            .join(": ");
        for (key, value) in fields {
            let known = [
                &LEVEL_FIELDS[..],
                &MESSAGE_FIELDS,
                &ERROR_FIELDS,
                &BOOKKEEPING,
            ];
            if !known.iter().any(|names| among(names, key)) && !key.starts_with(NESTED) {
                message.push_str(&format!(" {key}={value}"));
            }
        }
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            level: values(&LEVEL_FIELDS).find_map(named_level),
            request: Request::in_fields(fields, line).or_else(|| Request::in_text(&message)),
            message,
        }
    }
}

fn without_timestamp(line: &str) -> &str {
    let stamp = pattern!(
        r"^(?:\[?[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9:.,]+(?:Z| ?[+-][0-9:]{4,5}| UTC)?\]?\s+)+"
    );
    stamp
        .find(line)
        .and_then(|stamp| line.get(stamp.end()..))
        .unwrap_or(line)
}

/// Spring Boot puts the process, the thread and the logger before each message.
fn without_logger(line: &str) -> &str {
    let header = pattern!(r"^[A-Z]+ +[0-9]+ --- (?:\[[^\]]*\] +)+\S+ +: +");
    header
        .find(line)
        .map_or(line, |header| &line[header.end()..])
}

fn json_fields(line: &str) -> Option<Vec<(String, String)>> {
    if !line.starts_with('{') {
        return None;
    }
    let object: serde_json::Map<String, Value> = serde_json::from_str(line).ok()?;
    let flat = |value: &Value| match value.get("message").unwrap_or(value) {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    };
    let mut fields: Vec<_> = object
        .iter()
        .map(|(key, value)| (key.clone(), flat(value)))
        .collect();
    // An error object keeps the file or the host that it is about beside its message.
    for error in object
        .values()
        .filter(|value| value.get("message").is_some())
    {
        let places = ["path", "host", "address", "port"].into_iter();
        fields.extend(places.filter_map(|key| Some((key.to_owned(), flat(error.get(key)?)))));
    }
    let inner = object.values().filter_map(Value::as_object).flatten();
    let scalars = inner.filter(|(_, value)| value.is_string() || value.is_number());
    fields.extend(scalars.map(|(key, value)| (format!("{NESTED}{key}"), flat(value))));
    Some(fields)
}

fn logfmt_fields(line: &str) -> Option<Vec<(String, String)>> {
    let pair = pattern!(r#"([A-Za-z_@][A-Za-z0-9_.]*)=(?:"((?:[^"\\]|\\.)*)"|(\S*))"#);
    let first = line.split(' ').next().unwrap_or_default();
    if !first.contains('=') || !pair.replace_all(line, "").trim().is_empty() {
        return None;
    }
    let fields = pair.captures_iter(line).filter_map(|found| {
        let value = found
            .get(2)
            .or(found.get(3))?
            .as_str()
            .replace("\\\"", "\"");
        Some((found.get(1)?.as_str().to_owned(), value))
    });
    Some(fields.collect())
}

/// Numbers are pino's and bunyan's levels.
fn named_level(name: &str) -> Option<Level> {
    Some(match name.to_ascii_lowercase().as_str() {
        "fatal" | "panic" | "crit" | "critical" | "emerg" | "alert" | "f" | "60" => Level::Fatal,
        "error" | "err" | "eror" | "erro" | "fail" | "severe" | "e" | "50" => Level::Error,
        "warn" | "wrn" | "warning" | "w" | "40" => Level::Warning,
        "info" | "inf" | "information" | "notice" | "note" | "system" | "log" | "debug" | "dbg"
        | "trace" | "i" | "*" | "30" | "20" | "10" => Level::Info,
        _ => return None,
    })
}

/// A level is a word in capitals or in brackets, the first word of the line, or a mark of klog, Ruby, .NET or a database.
fn plain_level(line: &str) -> Option<Level> {
    let level = pattern!(concat!(
        r"^([IWEF])(?:[0-9]{4} |, \[)|^(fail): |^[0-9]+:[CMSX] [0-9]{2} [A-Za-z]{3} [0-9: .]+ (\*) |(?-u:\b)(LOG):  ",
        r"|(?-u:\b)(FATAL|PANIC|CRITICAL|CRIT|EMERG|ERROR|ERRO|ERR|SEVERE|WARNING|WARN|WRN|INFO|INF|NOTICE|DEBUG|DBG|TRACE)(?-u:\b)",
        r"|(?i-u:(?:^|\[|level=)(fatal|panic|critical|crit|emerg|error|warning|warn|info|notice|debug)\b)",
        r"|\[(Note|System)\]|\t(error|warn|info|debug)\t",
    ));
    capture(level, line).and_then(named_level)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_its_level_and_message() {
        let cases = [
            (
                "2026-03-01T03:00:01Z ERROR no route",
                Some(Level::Error),
                "ERROR no route",
            ),
            (
                "2026/03/01 03:00:01 [emerg] 1#1: bad directive",
                Some(Level::Fatal),
                "[emerg] 1#1: bad directive",
            ),
            (
                "E0301 03:00:01.1 1 main.go:4] lost",
                Some(Level::Error),
                "E0301 03:00:01.1 1 main.go:4] lost",
            ),
            (
                "INFO 0 ERROR lines",
                Some(Level::Info),
                "INFO 0 ERROR lines",
            ),
            (
                r#"{"level":50,"time":1,"msg":"query","err":{"message":"gone"}}"#,
                Some(Level::Error),
                "query: gone",
            ),
            (
                r#"ts=1 level=fatal msg="bad \"size\"" value=2O"#,
                Some(Level::Fatal),
                r#"bad "size" value=2O"#,
            ),
            (
                r#"{"level":50,"err":{"message":"gone","path":"/a/b"}}"#,
                Some(Level::Error),
                "gone path=/a/b",
            ),
            ("retry with mode=fast", None, "retry with mode=fast"),
            ("{ not json", None, "{ not json"),
        ];
        for (line, level, message) in cases {
            assert_eq!(
                Entry::parse(line),
                Entry {
                    level,
                    message: message.to_owned(),
                    request: None,
                },
                "{line}"
            );
        }
    }
}
