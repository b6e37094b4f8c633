//! The lines of a stack trace, in the forms of Go, Rust, Java, Python, Node.js, Ruby and .NET.

use super::pattern;

/// A panic, or the line that names an exception. Of several in one trace, the last is the cause.
pub fn is_root(message: &str) -> bool {
    pattern!(concat!(
        r"^(?:panic: |fatal error: |Caused by: |Exception in thread |Unhandled exception|Uncaught |thread '.*panicked at|Error: connect ",
        r"|(?:[A-Za-z0-9_$]+(?:\.|::))*[A-Za-z0-9_$]+(?:Error|Exception)(?:\$[A-Za-z]+| \[[A-Z_]+\]| \(0x[0-9A-Fa-f]+\))?(?::|$)",
        r"|[a-z0-9_.]+\.(?:errors|exceptions)\.[A-Z][A-Za-z]+:)",
    ))
    .is_match(message)
}

pub fn is_frame(line: &str) -> bool {
    line.trim().is_empty()
        || pattern!(concat!(
            r#"^\s+(?:at |File "|from \S+:[0-9]+|\.\.\. [0-9]+ |raise |throw |return |[0-9]+: |/\S+:[0-9]+|[\^~]|[a-z]+: \S+,?$)"#,
            r"|^(?:goroutine [0-9]+ |Traceback \(|note: run with|stack backtrace|During handling of|The above exception|\[signal )",
            r"|^[A-Za-z0-9_./*()]+\(.*\)$",
            // An option in a usage text.
            r"|^\s+--?[A-Za-z][A-Za-z0-9-]*[\s,=]",
        ))
        .is_match(line)
}

/// A frame that names a place in the program's own code, and not in a library or the runtime.
pub fn is_own_frame(line: &str) -> bool {
    let library = pattern!(concat!(
        r"site-packages|dist-packages|node_modules|node:|/gems/|/usr/lib/|/usr/local/|/pkg/mod/|/rustc/|\.cargo/|<frozen ",
        r"|at (?:java|javax|jakarta|jdk|sun|kotlin|kotlinx|scala|reactor|System|Microsoft|org\.(?:springframework|apache|hibernate|eclipse|postgresql)|io\.(?:netty|grpc|micrometer)|com\.(?:sun|zaxxer|mysql|google|fasterxml))\.",
    ));
    pattern!(r#"^\s+(?:at |File "|from \S+:[0-9]+|/\S+:[0-9]+)"#).is_match(line)
        && !library.is_match(line)
}

/// Where a trace stands, as its lines are read one by one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The last event was no error.
    Outside,
    /// An error was announced, and its exception may follow.
    Announced,
    /// Python's frames, which come before their exception.
    Traceback,
    /// The exception has been named.
    Named,
}

impl Stage {
    /// The next stage if the line belongs to the error before it, or None if it begins an event.
    pub fn after(self, line: &str) -> Option<Self> {
        let is_indented = line.starts_with([' ', '\t']);
        match self {
            _ if line.starts_with("During handling of")
                || line.starts_with("The above exception") =>
            {
                Some(Self::Announced)
            }
            Self::Announced if line.starts_with("Traceback (") => Some(Self::Traceback),
            _ if line.starts_with("Traceback (") => None,
            Self::Traceback if !is_indented => Some(Self::Named),
            Self::Announced if is_root(line.trim_start()) => Some(Self::Named),
            Self::Named if line.starts_with("Caused by: ") => Some(self),
            Self::Outside => (is_indented && is_frame(line)).then_some(self),
            _ => (is_indented || is_frame(line) || line == "}" || is_detail(line)).then_some(self),
        }
    }
}

/// PostgreSQL prints these under the message that they belong to.
pub fn is_detail(line: &str) -> bool {
    ["DETAIL:  ", "STATEMENT:  ", "HINT:  ", "CONTEXT:  "]
        .iter()
        .any(|mark| line.contains(mark))
}
