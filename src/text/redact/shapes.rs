//! Secrets that give themselves away by their shape or their place.

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use memchr::memmem;
use regex::bytes::Regex;

use super::values::looks_random;

/// Tokens that their issuers mark with a prefix.
const TOKENS: &[&str] = &[
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?:gh[pousr]_|github_pat_|npm_|hf_|do[opr]_v1_|shp(?:at|ss|ca)_|glsa_|whsec_)[A-Za-z0-9]{20}\w*",
    r"(?:gl(?:pat|rt|dt|ptt)-|dckr_pat_|pypi-AgE|GOCSPX-|glc_|ya29\.|hv[sbr]\.|AIza)[\w-]{20,}",
    r"x(?:ox[abeprs]|app)-[\w-]{10,}",
    r"[sr]k_(?:live|test)_\w{10,}",
    r"sk-(?:(?:ant|proj|svcacct|or)-[\w-]{16,}|[A-Za-z0-9]{20,})",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",
];

/// Places whose one group is a secret.
const PLACES: &[&str] = &[
    // The last `@` ends the password, since people leave theirs unescaped.
    r#"://[^\s:/@"']*:([^\s/"']+)@"#,
    r#"://[^\s:/@"']*:((?:[^\s/"'@\d]|\d+[A-Za-z])[^\s"'@]*)@[\w.-]+[:/\s]"#,
    r#"://([\w-]{20,})@"#,
    r#":([^\s:"']+)@(?:tcp|unix)\("#,
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]+)",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]+)",
    r"api\.telegram\.org/bot([\w:-]+)",
    r#"oracle:thin:\w+/([^\s@"']+)@"#,
    r"(?i:password|secret|token|api_?key)%3[Dd]((?:[\w.~-]|%[013-7][0-9A-Fa-f]|%2[0-57-9A-Fa-f])+)",
    r"(\$(?:2[aby]\$\d\d|[156y]|apr1|argon2i?d?|scrypt|pbkdf2[\w-]*)\$[\w./$=,+]{20,})",
    r"(?:SCRAM-SHA-\d+|pbkdf2_sha\d+)\$([\w./$=:+]{20,})",
    // An OAuth callback's code, and a key in a query.
    r"[?&](?:code|key|ticket)=([\w.~%-]{20,})",
    // A PgBouncer user, a Redis ACL, a line of .pgpass, and a JAAS user.
    r#"(?m:^[-+ \t]*"[\w.-]+" "([^\s"]{6,})"\r?$)"#,
    r"(?:user|SETUSER) \S+ (?:\S+ ){0,3}?on (?:\S+ ){0,4}?>(\S+)",
    r"(?m:^[-+ \t]*(?:[a-z][\w.-]*|\*):(?:\d{4,5}|\*):(?:[a-z][\w-]*|\*):[a-z][\w-]*:(\S+)$)",
    r#"\buser_\w+="([^"\s]+)"(?:;|\s+user_|\s*\n)"#,
    r"stats auth [^\s:]+:(\S+)",
    r#"(?i:IDENTIFIED (?:WITH \w+ )?BY) ['"]([^'"\n]+)['"]"#,
];

/// Programs that take a password after a flag of one letter. Each has a pattern of its own, since
/// together they would read a long line once for every match in it.
static COMMANDS: [(&[&str], &str, OnceLock<Regex>); 7] = [
    (
        &["curl "],
        r#"curl [^\n|;]*?(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)"#,
        OnceLock::new(),
    ),
    (
        &["mysql", "mariadb"],
        r#"(?:mysql|mariadb)(?:dump|admin)? (?:[^\n|;&]*? )?-p["']?([^\s"']+)"#,
        OnceLock::new(),
    ),
    (
        &["-cli "],
        r#"(?:redis|valkey|keydb)-cli (?:[^\n|;&]*? )?-a ["']?([^\s"']+)"#,
        OnceLock::new(),
    ),
    (
        &[
            "sshpass ",
            " login ",
            "mongo",
            "cqlsh ",
            "cypher-shell ",
            "rabbitmqadmin ",
        ],
        r#"(?:sshpass|\w+ login|mongo(?:sh|dump|restore|import|export)?|cqlsh|cypher-shell|rabbitmqadmin) (?:[^\n|;&]*? )?-p ["']?([^\s"']+)"#,
        OnceLock::new(),
    ),
    (
        &["sqlcmd ", "bcp ", "mosquitto_", "ipmitool "],
        r#"(?:sqlcmd|bcp|mosquitto_[ps]ub|ipmitool) (?:[^\n|;&]*? )?-P ?["']?([^\s"']+)"#,
        OnceLock::new(),
    ),
    (
        &["ldap"],
        r#"ldap(?:search|add|modify|delete|whoami) (?:[^\n|;&]*? )?-w ["']?([^\s"']+)"#,
        OnceLock::new(),
    ),
    // These take it as a plain argument.
    (
        &["alias set ", "host add ", "rabbitmqctl ", "htpasswd "],
        r#"(?:(?:alias set|host add) \S+ http\S+|rabbitmqctl (?:add_user|change_password)|htpasswd -\w*b\w* \S+) \S+ ["']?([^\s"']+)"#,
        OnceLock::new(),
    ),
];

fn any_of(lead: &str, patterns: &[&str]) -> Regex {
    let source = format!("(?-u){lead}(?:{})", patterns.join("|"));
    Regex::new(&source).expect("the patterns are valid")
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| any_of(r"\b", TOKENS));
static PLACE: LazyLock<Regex> = LazyLock::new(|| any_of("", PLACES));

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    found.extend(TOKEN.find_iter(bytes).map(|token| token.range()));
    let commands = COMMANDS
        .iter()
        .filter(|(programs, ..)| programs.iter().any(|program| text.contains(program)));
    let commands =
        commands.map(|(_, pattern, compiled)| compiled.get_or_init(|| any_of("", &[pattern])));
    for groups in commands
        .chain([&*PLACE])
        .flat_map(|places| places.captures_iter(bytes))
    {
        found.extend(groups.iter().skip(1).flatten().map(|group| group.range()));
    }
    basic_credentials(text, found);
    private_keys(text, found);
    encoded_private_keys(text, found);
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn base64_run(text: &str, start: usize) -> Range<usize> {
    start
        ..start
            + text[start..]
                .bytes()
                .take_while(|byte| is_base64(*byte))
                .count()
}

fn basic_credentials(text: &str, found: &mut Vec<Range<usize>>) {
    let runs = memmem::find_iter(text.as_bytes(), "Basic ").map(|at| base64_run(text, at + 6));
    found.extend(runs.filter(|run| looks_random(&text[run.clone()])));
}

/// The body of each private key, line by line. A key whose end was cut off ends with its base64.
fn private_keys(text: &str, found: &mut Vec<Range<usize>>) {
    let mut read = 0;
    for at in memmem::find_iter(text.as_bytes(), "PRIVATE KEY") {
        let lead = &text[text.ceil_char_boundary(at.saturating_sub(24))..at];
        let tail = &text[at + "PRIVATE KEY".len()..];
        let body = tail
            .strip_prefix(" BLOCK")
            .unwrap_or(tail)
            .strip_prefix("-----");
        let Some(body) = body.filter(|_| at >= read && lead.contains("-BEGIN ")) else {
            continue;
        };
        read = text.len() - body.len();
        for (number, line) in body.split_inclusive('\n').enumerate() {
            let end = line.find("-----END");
            let content = line[..end.unwrap_or(line.len())].trim_end();
            // Later lines may carry a diff's sign or a log's prefix before the key's own text.
            let own = match number {
                0 => content.split('"').next().unwrap_or_default(),
                _ if end.is_some() && line[..end.unwrap_or(0)].ends_with(' ') => "",
                _ => content.rsplit([' ', '\t']).next().unwrap_or_default(),
            };
            let start = read
                + if number == 0 {
                    0
                } else {
                    content.len() - own.len()
                };
            let is_header = content.contains("Proc-Type:") || content.contains("DEK-Info:");
            let is_sentence = own.len() < 16 && content.split_whitespace().count() > 2;
            let is_key = own.trim_start_matches('-').bytes().all(is_base64)
                || own == super::MASK
                || is_header;
            if number > 0 && (!is_key || is_sentence && !own.ends_with('=')) {
                break;
            }
            found.push(start..start + own.len());
            if let Some(end) =
                end.or((number == 0 && own.len() < content.len()).then_some(own.len()))
            {
                read += end;
                break;
            }
            read += line.len();
        }
    }
}

/// A private key in base64 once more, as kubeconfigs and Secrets hold it.
fn encoded_private_keys(text: &str, found: &mut Vec<Range<usize>>) {
    const ENCODED_BEGIN: &str = "LS0tLS1CRUdJTi";
    let mut read = 0;
    for at in memmem::find_iter(text.as_bytes(), ENCODED_BEGIN) {
        if at < read {
            continue;
        }
        let run = base64_run(text, at);
        read = run.end;
        let head = text[run.clone()]
            .get(..40)
            .and_then(|head| STANDARD.decode(head).ok());
        if head.is_some_and(|head| memmem::find(&head, b"PRIVATE").is_some()) {
            found.push(run);
        }
    }
}
