//! Which names hold a secret, and which only refer to one or describe it.

use super::{
    generated::is_one_case_key,
    randomness::is_words,
    values::{is_placeholder, looks_random},
};

/// Every secret name contains one of these, so that a search for them finds all candidates.
pub(super) const STEMS: [&str; 15] = [
    "pass", "pw", "secret", "token", "key", "cred", "auth", "bearer", "cookie", "sig", "salt",
    "psk", "dockerc", "session", "jwt",
];

const LONGEST_NAME: usize = 128;

/// After a secret word these make the name a fact about the secret: `PASSWORD_FILE`, `tokenTTL`.
const DESCRIBING: &str = "name names ref refs file files filename path paths dir directory \
    location mount volume url uri endpoint host port addr address server service svc id ids arn \
    type kind mode method provider class store backend source from namespace selector header \
    prefix field param env ttl age expiry expiration expires lifetime timeout interval duration \
    seconds minutes hours days length len size count limit min max rate policy enabled disabled \
    required version format algorithm encryption encoder rotation refresh reset checksum \
    audience issuer manager operator controller helper process user username error status \
    authentication validity cache bucket usage review request";

/// Before `secret` these make it the name of a Secret object: `existingSecret`, `pullSecrets`.
const NAMING: &str = "existing pull tls cert certificate ca external sealed checksum";

/// Before `key` these make it a credential in any spelling.
const SECRET_KEYS: &str = "api access private priv secret signing sign encryption encrypt crypto \
    master license licence account client app application ssh tls ssl auth hmac session jwt \
    admin shared subscription deploy unseal webhook service";

/// Before `KEY` these make an upper-case name no credential.
const PLAIN_KEYS: &str = "public pub publishable partition sort cache primary foreign hash range row \
    label topology taint idempotency object s3 config lock message index shard group queue gpg";

/// A name that ends in one of these labels something random that is safe to show.
const IDENTIFYING: &str = "id ids uid uuid guid request req trace traceparent span correlation \
    transaction txn digest sha md hash checksum fingerprint thumbprint etag commit revision rev \
    version release build tag image ref serial integrity name hostname pod container node \
    namespace volume tenant subscription public publickey pubkey rsa ed nistp";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    /// Often a workload or a mode (`auth`): only a random-looking value is a secret.
    IfRandom,
    /// A credential or the name of an entry (`REDIS_KEY`): words joined by punctuation are a name.
    UnlessName,
    Always,
}

/// Whether a variable, key, flag or header of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    secrecy(name) >= Secrecy::UnlessName
}

/// Whether the whole value of this variable or key is to be masked.
pub fn holds_secret(name: &str, value: &str) -> bool {
    let is_variable = name.len() > 3 && !name.contains(|c: char| c.is_ascii_lowercase());
    secrecy(name).covers(value)
        || is_variable && is_one_case_key(value) && !is_identifier_name(name)
}

impl Secrecy {
    pub fn covers(self, value: &str) -> bool {
        match self {
            Self::None => false,
            Self::IfRandom => looks_random(value) || is_one_case_key(value),
            Self::UnlessName if value.contains([':', '.', '/']) && is_words(value) => false,
            Self::UnlessName | Self::Always => !is_placeholder(value),
        }
    }
}

pub(super) fn is_identifier_name(name: &str) -> bool {
    let spaced = spaced_words(name);
    let mut words = spaced
        .split_ascii_whitespace()
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()))
        .filter(|word| !word.is_empty() && *word != "key");
    words
        .next_back()
        .is_some_and(|last| listed(IDENTIFYING, last))
}

/// Whether a sentence is about a password, a token or a key.
pub(super) fn speaks_of_secret(sentence: &str) -> bool {
    sentence.split([' ', '\t']).any(|word| {
        let word = word.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        is_secret_name(word) && !word.eq_ignore_ascii_case("secret") || word == "Key"
    })
}

/// Whether the next word of a command line is a secret.
pub(super) fn takes_secret_argument(flag: &str) -> bool {
    flag.starts_with('-')
        && flag.bytes().all(is_name_byte)
        && !flag.starts_with("--no-")
        && !flag.ends_with("-stdin")
        && secrecy(flag) != Secrecy::None
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub(super) fn listed(list: &str, word: &str) -> bool {
    let bytes = list.as_bytes();
    !word.is_empty()
        && memchr::memmem::find_iter(bytes, word).any(|at| {
            (at == 0 || bytes[at - 1] == b' ')
                && bytes.get(at + word.len()).is_none_or(|next| *next == b' ')
        })
}

pub(super) fn secrecy(name: &str) -> Secrecy {
    if name.len() > LONGEST_NAME {
        return Secrecy::None;
    }
    // In `checksum/secret` and `example.com/auth-secret` the value is a digest or an object's name.
    if let Some((_, last)) = name.rsplit_once('/') {
        let names_object = last.ends_with("secret") || last.ends_with("secrets");
        return if names_object || name.starts_with("checksum") {
            Secrecy::None
        } else {
            secrecy(last)
        };
    }
    let spaced = spaced_words(name);
    let words: Vec<&str> = spaced.split_ascii_whitespace().collect();
    // Alone these are ordinary words, but not as a variable or a flag.
    if matches!(name, "PASS" | "PW" | "--pass" | "--pw") {
        return Secrecy::Always;
    }
    let shouted = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let strongest = (0..words.len())
        .map(|at| word_secrecy(&words, at, shouted))
        .max();
    strongest.unwrap_or(Secrecy::None)
}

fn word_secrecy(words: &[&str], at: usize, shouted: bool) -> Secrecy {
    let word = words[at].trim_end_matches(|c: char| c.is_ascii_digit());
    let previous = at.checked_sub(1).map_or("", |before| words[before]);
    let following = &words[at + 1..];
    let last = following
        .iter()
        .all(|word| matches!(*word, "data" | "value" | "base64" | "b64"));
    let ends_in = |ends: &[&str]| ends.iter().any(|end| word.ends_with(end));
    let secrecy = match word {
        "passwords" | "credential" | "credentials" | "creds" | "pwd" | "psk" => Secrecy::Always,
        "requirepass" | "masterauth" | "storepass" | "keypass" | "sshpass" => Secrecy::Always,
        "dockerconfigjson" | "dockercfg" => Secrecy::Always,
        "secret" | "secrets" if listed(NAMING, previous) => Secrecy::None,
        "secrets" => Secrecy::IfRandom,
        "token" if matches!(previous, "max" | "min") => Secrecy::None,
        "auth" if last && previous == "basic" => Secrecy::Always,
        "authorization" | "bearer" | "cookie" if last => Secrecy::Always,
        "pass" | "pw" if last && at > 0 && previous != "proxy" => Secrecy::Always,
        "pat" if last && at > 0 && shouted => Secrecy::Always,
        // `DBPASS`, but not `BYPASS`.
        _ if last && shouted && ends_in(&["pass", "pwd"]) && word.len() > 4 => {
            match ends_in(&["bypass", "compass", "multipass"]) {
                true => Secrecy::None,
                false => Secrecy::Always,
            }
        }
        "auth" | "salt" if last && at > 0 && shouted => Secrecy::Always,
        "pass" | "pw" | "auth" | "salt" | "sig" | "signature" | "jwt" | "tokens" if last => {
            Secrecy::IfRandom
        }
        "session" | "sessionid" | "jsessionid" if last => Secrecy::IfRandom,
        "key" | "keys" if listed(SECRET_KEYS, previous) => Secrecy::Always,
        // A topic's name to a broker, and a credential to PagerDuty.
        "key" if last && previous == "routing" => Secrecy::IfRandom,
        // `passwordKey` names an entry of a Secret.
        "password" if following == ["key"] && !shouted => Secrecy::IfRandom,
        "key" if last && at > 0 && !listed(PLAIN_KEYS, previous) => {
            if shouted {
                Secrecy::UnlessName
            } else {
                Secrecy::IfRandom
            }
        }
        _ if ends_in(&["password", "passwd", "passphrase", "passcode"]) => Secrecy::Always,
        // `token-vendor` is a workload, and `TOKEN_GITHUB` a token.
        _ if ends_in(&["secret", "token"]) => {
            if last || shouted {
                Secrecy::Always
            } else {
                Secrecy::IfRandom
            }
        }
        _ if word
            .strip_suffix("key")
            .is_some_and(|kind| listed(SECRET_KEYS, kind)) =>
        {
            Secrecy::Always
        }
        _ => Secrecy::None,
    };
    let refers = || words[0] == "existing" || following.iter().any(|word| listed(DESCRIBING, word));
    if secrecy == Secrecy::None || !refers() {
        return secrecy;
    }
    // A fact about a secret is a word or a number, unless it is a digest. Vault's `secret_id` is neither.
    match following.last() {
        Some(&("id" | "ids")) if word != "secret" => Secrecy::None,
        Some(last) if *last != "id" && listed(IDENTIFYING, last) => Secrecy::None,
        _ => Secrecy::IfRandom,
    }
}

/// `dbAPIKey_2` becomes `db api key 2`.
fn spaced_words(name: &str) -> String {
    let bytes = name.as_bytes();
    let mut spaced = String::with_capacity(name.len() + 4);
    for (at, byte) in bytes.iter().enumerate() {
        let starts_word = at > 0
            && byte.is_ascii_uppercase()
            && (bytes[at - 1].is_ascii_lowercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        if starts_word || !byte.is_ascii_alphanumeric() {
            spaced.push(' ');
        }
        if byte.is_ascii_alphanumeric() {
            spaced.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    spaced
}
