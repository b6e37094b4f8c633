//! What programs print when they fail, as data: the files in `signatures/`, after the user's own.

use std::sync::OnceLock;

use regex::bytes::{RegexBuilder, RegexSet, RegexSetBuilder};
use serde::Deserialize;

/// The first match wins, so the files go from the exact to the general.
const BUILT_IN: [&str; 5] = [
    include_str!("signatures/databases.toml"),
    include_str!("signatures/services.toml"),
    include_str!("signatures/runtimes.toml"),
    include_str!("signatures/noise.toml"),
    include_str!("signatures/servers.toml"),
];
const MATCHED_BYTES: usize = 2_000;
const MOST_OWN_PATTERNS: usize = 500;

static CATALOGUE: OnceLock<Catalogue> = OnceLock::new();

/// The mechanism that an error names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorClass {
    DiskFull,
    /// A file system.
    ReadOnly,
    Memory,
    SharedMemory,
    Handles,
    /// The node's inotify instances or watches.
    Watches,
    PortTaken,
    ApiForbidden,
    Credentials,
    /// A server knows who calls, and does not let them do this.
    Privilege,
    Certificate,
    /// The two ends speak different protocols, such as TLS and plain text.
    Protocol,
    Permission,
    WrongPlatform,
    Lookup,
    Refused,
    NoCommand,
    NoFile,
    Hung,
    Leftover,
    Timeout,
    Unavailable,
    Setting,
    /// A server has no connection left to give.
    Connections,
    /// The program's own pool of connections or workers is used up.
    Pool,
    /// A database, cache or queue is out of memory or disk.
    StoreFull,
    /// A database or cache takes no writes.
    StoreReadOnly,
    /// A lock in a database.
    Lock,
    RateLimit,
    /// A table, column, database, topic or bucket is not as the program expects.
    Schema,
    /// A request or a message is above a limit.
    TooLarge,
    Slow,
    DnsLoop,
    /// The program refuses to run as root.
    Root,
}

impl ErrorClass {
    pub fn of(message: &str) -> Option<Self> {
        Some(Catalogue::get().signature(message)?.class)
    }

    pub fn is_network(self) -> bool {
        matches!(
            self,
            Self::Lookup | Self::Refused | Self::Timeout | Self::Unavailable
        )
    }

    /// Whether it tells of something that the program calls.
    pub fn is_about_a_server(self) -> bool {
        use ErrorClass::*;
        self.is_network()
            || matches!(
                self,
                Credentials
                    | Privilege
                    | Certificate
                    | Protocol
                    | Connections
                    | StoreFull
                    | StoreReadOnly
                    | Lock
                    | RateLimit
                    | Schema
                    | Slow
            )
    }

    /// Whether it cannot be one request's bad luck or bad input: it goes on until something is changed.
    pub fn is_broken_mechanism(self) -> bool {
        use ErrorClass::*;
        matches!(
            self,
            DiskFull
                | ReadOnly
                | Memory
                | SharedMemory
                | Handles
                | Watches
                | ApiForbidden
                | Certificate
                | Connections
                | StoreFull
                | StoreReadOnly
        )
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub class: ErrorClass,
    /// The kind of server that the error comes from, where its wording tells.
    pub server: Option<String>,
    pattern: String,
    examples: Vec<String>,
    #[serde(default)]
    counter_examples: Vec<String>,
}

/// An error that says nothing about the health of the program that prints it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Noise {
    pattern: String,
    examples: Vec<String>,
    #[serde(default)]
    counter_examples: Vec<String>,
}

/// How to know a kind of server among the things that a program calls.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub name: String,
    pub ports: Vec<u16>,
    /// Parts of the names of its hosts and variables, and of its client libraries' errors.
    pub words: Vec<String>,
}

/// One file of signatures, or the `[logs]` section of the config.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entries {
    signature: Vec<Signature>,
    noise: Vec<Noise>,
    server: Vec<Server>,
}

impl Entries {
    /// Each pattern must compile, match its examples and miss its counter-examples.
    pub fn check(&self) -> Result<(), String> {
        if self.signature.len() + self.noise.len() > MOST_OWN_PATTERNS {
            return Err(format!(
                "there are more than {MOST_OWN_PATTERNS} patterns; join some with `|`"
            ));
        }
        let signatures = self
            .signature
            .iter()
            .map(|it| (&it.pattern, &it.examples, &it.counter_examples));
        let noise = self
            .noise
            .iter()
            .map(|it| (&it.pattern, &it.examples, &it.counter_examples));
        for (pattern, examples, counter_examples) in signatures.chain(noise) {
            let regex = RegexBuilder::new(&one_line(pattern))
                .unicode(false)
                .case_insensitive(true)
                .size_limit(1 << 20)
                .build()
                .map_err(|error| format!("`{pattern}` is no regular expression: {error}"))?;
            let matches = |line: &&String| regex.is_match(line.as_bytes());
            if examples.is_empty() || regex.is_match(b"") {
                return Err(format!(
                    "`{pattern}` needs an example, and must not match every line"
                ));
            }
            if let Some(example) = examples.iter().find(|line| !matches(line)) {
                return Err(format!(
                    "`{pattern}` does not match its example {example:?}"
                ));
            }
            if let Some(example) = counter_examples.iter().find(matches) {
                return Err(format!(
                    "`{pattern}` matches its counter-example {example:?}"
                ));
            }
        }
        Ok(())
    }

    /// Puts checked entries before the built-in ones, for the whole process. It must precede any reading of a log.
    pub fn install(&self) {
        if *self != Self::default() {
            CATALOGUE.get_or_init(|| Catalogue::after(self.clone()));
        }
    }
}

pub struct Catalogue {
    entries: Entries,
    signatures: RegexSet,
    noise: RegexSet,
}

impl Catalogue {
    pub fn get() -> &'static Self {
        CATALOGUE.get_or_init(|| Self::after(Entries::default()))
    }

    fn after(mut entries: Entries) -> Self {
        for file in BUILT_IN {
            let more: Entries = toml::from_str(file).expect("a test reads the built-in files");
            entries.signature.extend(more.signature);
            entries.noise.extend(more.noise);
            entries.server.extend(more.server);
        }
        Self {
            signatures: set(entries.signature.iter().map(|it| &it.pattern)),
            noise: set(entries.noise.iter().map(|it| &it.pattern)),
            entries,
        }
    }

    pub fn signature(&self, message: &str) -> Option<&Signature> {
        let first = self.signatures.matches(head(message)).iter().next()?;
        self.entries.signature.get(first)
    }

    pub fn is_noise(&self, message: &str) -> bool {
        self.noise.is_match(head(message))
    }

    /// The kind of server that an error is about, by its signature or by the client library that it names.
    pub fn server(&self, message: &str) -> Option<&Server> {
        let named = self.signature(message).and_then(|it| it.server.as_ref());
        let mut servers = self.entries.server.iter();
        match named {
            Some(name) => servers.find(|server| server.name == *name),
            None => servers.find(|server| server.is_named_in(message)),
        }
    }
}

impl Server {
    pub fn is_named_in(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        self.words.iter().any(|word| text.contains(word))
    }
}

fn head(message: &str) -> &[u8] {
    &message.as_bytes()[..message.len().min(MATCHED_BYTES)]
}

/// Each line of a pattern is an alternative.
fn one_line(pattern: &str) -> String {
    pattern.trim_matches('\n').replace('\n', "|")
}

fn set<'a>(patterns: impl Iterator<Item = &'a String>) -> RegexSet {
    // Without Unicode the set compiles many times faster.
    RegexSetBuilder::new(patterns.map(|pattern| one_line(pattern)))
        .unicode(false)
        .case_insensitive(true)
        .size_limit(usize::MAX)
        .build()
        .expect("each pattern has been checked")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_gets_its_own_signature_and_no_counter_example_does() {
        let catalogue = Catalogue::get();
        catalogue.entries.check().unwrap();
        let mut wrong = Vec::new();
        for signature in &catalogue.entries.signature {
            assert!(
                !signature.counter_examples.is_empty(),
                "{}",
                signature.pattern
            );
            for example in &signature.examples {
                let found = catalogue
                    .signature(example)
                    .map(|it| (it.class, &it.server));
                if found != Some((signature.class, &signature.server))
                    || catalogue.is_noise(example)
                {
                    wrong.push(format!("{example}: {found:?}"));
                }
                assert_eq!(
                    signature.server.is_some(),
                    signature.server.is_some() && catalogue.server(example).is_some()
                );
            }
        }
        assert_eq!(wrong, Vec::<String>::new());
    }

    #[test]
    fn a_users_signature_comes_first_and_must_match_its_examples() {
        let own = |example: &str| -> Entries {
            let entry = format!(
                "[[signature]]\nclass = 'rate-limit'\npattern = 'E42 timeout'\nexamples = ['{example}']"
            );
            toml::from_str(&entry).unwrap()
        };
        assert!(
            own("E43")
                .check()
                .unwrap_err()
                .contains("does not match its example")
        );
        let catalogue = Catalogue::after(own("E42 timeout"));
        assert_eq!(
            catalogue.signature("got E42 timeout").unwrap().class,
            ErrorClass::RateLimit
        );
    }
}
