//! The kinds of trouble that an error message can name, in the words of common runtimes and C libraries.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trouble {
    DiskFull,
    ReadOnly,
    Memory,
    Handles,
    PortTaken,
    ApiForbidden,
    Credentials,
    Certificate,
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
}

/// The first match wins, so the more exact phrases come first.
const PHRASES: [(Trouble, &str); 21] = [
    // A socket's file outlives its process, as a port does not.
    (
        Trouble::Leftover,
        r"(?:listen unix|\.sock\b).*(?:in use|EADDRINUSE)|(?:in use|EADDRINUSE).*\.sock\b",
    ),
    (
        Trouble::Setting,
        r"resolve (?:placeholder|property|variable)",
    ),
    (
        Trouble::DiskFull,
        r"no space left|\bENOSPC|disk (?:is )?full|disk quota exceeded|not enough (?:disk )?space",
    ),
    (Trouble::ReadOnly, r"read-only file ?system|\bEROFS"),
    (
        Trouble::Memory,
        r"OutOfMemory|out of memory|\bMemoryError|cannot allocate memory|memory allocation of|bad_alloc",
    ),
    (
        Trouble::Handles,
        r"too many open files|\bEMFILE|can't fork|unable to create (?:new )?native thread",
    ),
    (
        Trouble::PortTaken,
        r"address (?:already )?in use|\bEADDRINUSE",
    ),
    (Trouble::ApiForbidden, r"system:serviceaccount:.* cannot "),
    (
        Trouble::Credentials,
        r"authentication failed|access denied for user|invalid (?:credentials|api key|password|token)|\bunauthorized|WRONGPASS|NOAUTH|token (?:has |is )?expired",
    ),
    (
        Trouble::Certificate,
        r"x509|certificate (?:has |is )?expired|certificate.verify.failed|PKIX path|self.signed certificate",
    ),
    (
        Trouble::Permission,
        r"permission denied|\bEACCES|operation not permitted|AccessDeniedException",
    ),
    (
        Trouble::WrongPlatform,
        r"exec format error|error while loading shared libraries|GLIBC_[0-9.]+' not found",
    ),
    (
        Trouble::Lookup,
        r"no such host|bad address|\bENOTFOUND|\bEAI_AGAIN|UnknownHost|unknown (?:\w+ server )?host|NXDOMAIN|name or service not known|(?:name|DNS) resolution|no resolvable|UnresolvedAddress|(?:could not|couldn't|cannot|can't|unable to|failed to) (?:resolve|translate host|lookup address)|host not found|name does not resolve",
    ),
    (
        Trouble::Refused,
        r"connection (?:refused|reset)|\bECONNREFUSED|\bECONNRESET|no route to host|\bEHOSTUNREACH|(?:could not|couldn't|cannot|can't|unable to|failed to) (?:connect|reach)|unreachable|not reachable|connection (?:to \S+ )?(?:failed|lost)|lost connection",
    ),
    (
        Trouble::NoCommand,
        r"command not found|sh: (?:.*: )?\S+: not found$|executable file not found",
    ),
    (
        Trouble::NoFile,
        r"no such file|\bENOENT|FileNotFound|NoSuchFile|/\S+ (?:is missing|(?:was )?not found|does not exist)|(?:file|directory) not found|missing (?:\w+ )?file",
    ),
    (
        Trouble::Hung,
        r"deadlock|wedged|\bhung\b|\bstuck\b|\bstalled\b|event loop (?:is )?blocked|pool (?:is |has been )?exhausted|poisoned|unresponsive|not responding",
    ),
    (
        Trouble::Leftover,
        r"\block(?:ed|file)?\b|\.lck\b|\.pid\b|pid ?file|already (?:running|exists)|file exists|\bstale\b|corrupt|checksum|truncated|unclean|left ?over|bad (?:magic|file format)|image is malformed|damaged|unexpected (?:EOF|end of)",
    ),
    (
        Trouble::Timeout,
        r"timed out|timeout\b|\bETIMEDOUT|deadline exceeded",
    ),
    (
        Trouble::Unavailable,
        r"service unavailable|bad gateway|(?:status|HTTP\S*|returned|code)[ =:]+50[0234]\b|no healthy upstream|is (?:down|unavailable)",
    ),
    (
        Trouble::Setting,
        r"not set|\bunset\b|must be|is required|\bmissing\b|\binvalid\b|(?:cannot|can't|could not|failed to|unable to) (?:parse|unmarshal)|parse error|syntax error|malformed|unknown (?:flag|option|directive|field|key|argument|setting)|unrecogni[sz]ed|not defined|unsupported|KeyError|NumberFormat|no enum constant|not a valid|is empty",
    ),
];

impl Trouble {
    pub fn of(message: &str) -> Option<Self> {
        static SET: LazyLock<RegexSet> = LazyLock::new(|| {
            // Without Unicode the set compiles many times faster, and the phrases are ASCII.
            let mut set = RegexSetBuilder::new(PHRASES.map(|(_, phrase)| phrase));
            set.unicode(false)
                .case_insensitive(true)
                .build()
                .expect("the phrases are valid constants")
        });
        SET.matches(message.as_bytes())
            .iter()
            .next()
            .and_then(|index| PHRASES.get(index))
            .map(|(trouble, _)| *trouble)
    }

    pub fn is_network(self) -> bool {
        matches!(
            self,
            Self::Lookup | Self::Refused | Self::Timeout | Self::Unavailable
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_of_different_runtimes_fall_into_the_same_kinds() {
        let cases = [
            (
                "OSError: [Errno 28] No space left on device",
                Some(Trouble::DiskFull),
            ),
            (
                "java.lang.OutOfMemoryError: Java heap space",
                Some(Trouble::Memory),
            ),
            (
                "open /data/app.lock: permission denied",
                Some(Trouble::Permission),
            ),
            (
                "dial tcp: lookup pg on 10.96.0.10:53: no such host",
                Some(Trouble::Lookup),
            ),
            (
                "wget: can't connect to remote host (10.96.4.2): Connection refused",
                Some(Trouble::Refused),
            ),
            ("sh: line 2: psql: not found", Some(Trouble::NoCommand)),
            ("config file /etc/a.yaml not found", Some(Trouble::NoFile)),
            ("pid file /run/a.pid exists", Some(Trouble::Leftover)),
            ("all goroutines are asleep - deadlock!", Some(Trouble::Hung)),
            ("DATABASE_URL is not set", Some(Trouble::Setting)),
            ("FileNotFoundError: '/models/a.bin'", Some(Trouble::NoFile)),
            ("PemFile and SiteAccess are classes", None),
            (
                "Could not resolve placeholder 'a.url'",
                Some(Trouble::Setting),
            ),
            (
                "listen unix /run/a: bind: address already in use",
                Some(Trouble::Leftover),
            ),
            ("the clock struck one", None),
        ];
        for (message, trouble) in cases {
            assert_eq!(Trouble::of(message), trouble, "{message}");
        }
    }
}
