//! Secrets in the open, and connections that do not check whom they talk to.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{Rule, Scope::*, Site, When::*, containers, hit, listed, mentions, require};
use crate::diff::{
    Level::*,
    format::{Line, Sign},
    tree::{HIDDEN, Node, split_key},
};
use crate::text::{find_secrets, is_placeholder, is_secret_name};

/// Their business is to name secrets, to describe them or to hold them encrypted.
const SPEAK_OF_SECRETS: &str = "Secret CustomResourceDefinition SealedSecret SopsSecret ExternalSecret ClusterExternalSecret SecretProviderClass";

const FILE_ENDINGS: &str = "json yaml yml txt html tmpl pem key crt p12 jks conf properties";

static SKIPS_VERIFICATION: LazyLock<Regex> = LazyLock::new(|| {
    let source = concat!(
        r#"(?i-u)sslmode=disable|"#,
        r#"(?:skip[-_.]?(?:tls|ssl)?[-_.]?verify|(?:tls|ssl)[-_.]?insecure|insecure[-_.]?(?:tls|ssl))["']?(?:\s*[:=]\s*["']?(?:true|1|yes)\b|["']?$)|"#,
        r#"(?:verify[-_.]?(?:ssl|tls)|(?:ssl|tls)[-_.]?verify|reject_unauthorized)["']?\s*[:=]\s*["']?(?:false|0|no)\b"#,
    );
    Regex::new(source).expect("the pattern is valid")
});

pub const RULES: &[Rule] = &[
    Rule {
        name: "literal-credential",
        level: High,
        about: "A password, token or key is written out in an env value, an argument, a ConfigMap or a URL.",
        on: Written(AnyKind),
        check: |site| {
            require(!listed(SPEAK_OF_SECRETS, site.kind()))?;
            let (label, line) = left_its_secret(site).or_else(|| new_credential(site))?;
            let store = format!(
                "`kubectl create secret generic {}{} --from-file=value=FILE`",
                crate::text::shell_word(&format!("{}-credentials", site.name())),
                site.namespace_flag()
            );
            let fix = format!(
                "Store it with {store}, read it through `valueFrom.secretKeyRef`, and rotate it, since the diff has shown it"
            );
            hit(
                line,
                format!(
                    "holds a literal credential in {label}, readable by anyone who can read this object"
                ),
                fix,
            )
        },
    },
    Rule {
        name: "secret-shown",
        level: Medium,
        about: "The diff shows a Secret's values unmasked, so the log that holds it has them too.",
        on: Written(Kinds("Secret")),
        check: |site| {
            require(!site.others.is_our_own)?;
            let sides = ["data", "stringData"]
                .into_iter()
                .flat_map(|key| [site.at(key).new, site.at(key).old]);
            let shown = sides
                .flat_map(Node::fields)
                .find(|(_, value)| !is_placeholder(value.text()))
                .map(|(_, value)| value.line);
            let applied = site.entry.lines.iter().find(|line| {
                mentions(line.text, "\"data\":{\" \"stringData\":{\"") && !line.text.contains("***")
            });
            let fix = "Run the diff without `--show-secrets` (with kubectl, use `--server-side`), and rotate the values if the log was shared";
            hit(
                shown.or(applied.map(|line| line.number))?,
                "has its values unmasked in this diff, so whatever logged the diff holds them",
                fix,
            )
        },
    },
    Rule {
        name: "tls-verification-off",
        level: Medium,
        about: "A setting such as `insecureSkipVerify` or `sslmode=disable` is turned on.",
        on: Written(AnyKind),
        check: |site| {
            require(site.kind() != "CustomResourceDefinition")?;
            let found = skipped_verifications(site, Sign::New);
            require(
                !found.is_empty() && found.len() > skipped_verifications(site, Sign::Old).len(),
            )?;
            let (line, setting) = found
                .into_iter()
                .find(|(line, _)| site.entry.is_edited(*line))?;
            hit(
                line,
                format!(
                    "turns TLS verification off with `{setting}`, so the connection can be intercepted"
                ),
                format!("Remove `{setting}`, and give it the server's CA certificate instead"),
            )
        },
    },
];

fn skipped_verifications(site: &Site<'_>, side: Sign) -> Vec<(u32, String)> {
    let lines: Vec<&Line> = site
        .entry
        .side(side)
        .filter(|line| line.is_content())
        .collect();
    let setting = |(index, line): (usize, &&Line)| {
        require(
            mentions(line.text, "erify ERIFY nsecure NSECURE sslmode REJECT_")
                && line.text.split_whitespace().nth(4).is_none(),
        )?;
        // An env entry has its value on the next line.
        let value = lines
            .get(index + 1)
            .and_then(|next| Some((next.number, split_key(next.text.trim())?)));
        let (number, text) =
            match value.filter(|(_, (key, _))| *key == "value" && line.text.contains("name:")) {
                Some((number, (_, value))) => (
                    number,
                    format!("{}={value}", line.text.trim_end_matches(['"', '\'', ' '])),
                ),
                None => (line.number, line.text.trim_end().to_owned()),
            };
        let found = SKIPS_VERIFICATION.find(&text)?;
        let start = text[..found.start()]
            .rfind([' ', '?', '&', '"', '\''])
            .map_or(0, |at| at + 1);
        let setting = text[start..found.end()].replace(['"', '\''], "");
        let is_double_negative =
            setting.to_lowercase().contains("skip") && mentions(&setting, "false =0");
        (!is_double_negative).then_some((number, setting))
    };
    lines.iter().enumerate().filter_map(setting).collect()
}

/// Whether a variable or key of this name, with this value, is a secret and not the name of one.
fn holds_credential(name: &str, value: &str) -> bool {
    is_secret_name(name) && !is_placeholder(value)
}

/// The arguments that follow a flag such as `--password`.
fn secret_arguments(list: &Node) -> impl Iterator<Item = (&str, &Node)> {
    let pairs = list
        .items()
        .windows(2)
        .map(|pair| (pair[0].text(), &pair[1]));
    pairs.filter(|(flag, value)| {
        flag.starts_with('-')
            && !flag.contains(['=', ' '])
            && !value.text().starts_with('-')
            && holds_credential(flag, value.text())
    })
}

/// Masking errs towards hiding, but a gate must not stop a deploy for a Secret's name or a setting.
fn is_convincing(name: &str, value: &str) -> bool {
    let name = name.to_lowercase();
    let is_name_part = |part: &str| {
        let number = part.trim_start_matches('v');
        let is_counter = number
            .parse::<u16>()
            .is_ok_and(|number| number < 100 || (2000..2100).contains(&number));
        is_counter
            || part.bytes().all(|byte| byte.is_ascii_lowercase())
            || listed("k8s s3 oauth2", part)
    };
    let is_word_list = value.split(['-', '.', '_', '/', ',']).all(is_name_part);
    let is_surely_value = mentions(&name, "pass pwd")
        || name.ends_with("token") && value.len() >= 8 && !value.contains(['-', '/'])
        || mentions(
            &name.replace(['_', '-', '.'], ""),
            "clientsecret jwtsecret apikey secretkey sessionsecret",
        );
    let is_path_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    let is_file = value.bytes().all(is_path_byte)
        && value
            .rsplit_once('.')
            .is_some_and(|(_, end)| listed(FILE_ENDINGS, end));
    let is_stand_in = value.contains('_')
        && value
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_address = value.contains("://") && find_secrets(value).is_empty();
    let is_reference = [
        "vault:",
        "ref+",
        "arn:",
        "ENC[",
        "${",
        "$__",
        "{{",
        "%",
        "projects/",
        "op://",
        "env:",
        "file:",
        "os.environ",
    ]
    .iter()
    .any(|start| value.starts_with(start));
    let is_amount = value.len() < 6 && value.starts_with(|c: char| c.is_ascii_digit());
    let is_code = value.contains('(') && value.ends_with(')');
    !(is_file
        || is_stand_in
        || is_address
        || is_reference
        || is_amount
        || is_code
        || is_word_list && !is_surely_value)
}

/// An env variable that came from a Secret is now written out. With no context its name is hidden.
fn left_its_secret(site: &Site<'_>) -> Option<(String, u32)> {
    let mut variables = containers(site.pod)
        .into_iter()
        .flat_map(|container| container.key("env").items());
    variables.find_map(|variable| {
        let key = variable.at("valueFrom.secretKeyRef").lost()?.old.key("key");
        let value = variable.key("value").new;
        let name = variable.new.get("name").unwrap_or(key);
        let was_secret = holds_credential(name.text(), value.text())
            || holds_credential(key.text(), value.text());
        was_secret.then(|| {
            (
                format!("the variable `{name}`, which came from a Secret"),
                value.line,
            )
        })
    })
}

fn new_credential(site: &Site<'_>) -> Option<(String, u32)> {
    let found = credentials(site, site.root.new);
    require(!found.is_empty())?;
    let known: HashSet<String> = credentials(site, site.root.old)
        .into_iter()
        .map(|found| found.value)
        .collect();
    found
        .into_iter()
        .filter(|found| !known.contains(&found.value))
        .find_map(|found| {
            let first = found.value.lines().next()?;
            let is_it = |line: &&Line| line.sign == Sign::New && line.text.contains(first);
            let line = site
                .entry
                .lines_from(found.line)
                .iter()
                .find(is_it)
                .map(|line| line.number);
            let label = if found.name.starts_with(HIDDEN) {
                "its text".into()
            } else if found.name == "value" {
                "a variable's value".into()
            } else {
                format!("`{}`", found.name)
            };
            Some((
                label,
                line.or(site.entry.is_edited(found.line).then_some(found.line))?,
            ))
        })
}

struct Credential<'a> {
    name: &'a str,
    value: String,
    line: u32,
}

fn credentials<'a>(site: &Site<'_>, root: &'a Node) -> Vec<Credential<'a>> {
    let mut found = Vec::new();
    let mut add = |name: &'a str, value: &str, line| {
        found.push(Credential {
            name,
            value: value.into(),
            line,
        })
    };
    for (section, node) in root
        .fields()
        .iter()
        .filter(|(key, _)| !matches!(&**key, "metadata" | "status"))
    {
        node.walk(section, &mut |key, node| {
            let variable = node
                .get("value")
                .map(|value| (node.key("name").text(), value));
            // Elsewhere a key such as `secretKey` usually names an entry of a Secret.
            let is_setting =
                site.kind() == "ConfigMap" || mentions(key, "assword oken") && !key.contains('/');
            let is_passphrase = key.ends_with("PASSWORD") && !mentions(node.text(), "assword \n");
            let is_value = is_passphrase || !node.text().contains(' ');
            let field = (is_setting && is_value).then_some((key, node));
            for (name, value) in variable
                .into_iter()
                .chain(field)
                .chain(secret_arguments(node))
            {
                if value.text().len() > 3
                    && holds_credential(name, value.text())
                    && is_convincing(name, value.text())
                {
                    add(name, value.text(), value.line);
                }
            }
            let text = node.text();
            let is_fresh = || text.contains('\n') || site.entry.is_edited(node.line);
            if text.len() > 8 && key != "image" && is_fresh() {
                embedded(text).for_each(|secret| add(key, secret, node.line));
            }
        });
    }
    found
}

/// The credentials inside a longer text: a URL, a flag, a script or a config file.
fn embedded(text: &str) -> impl Iterator<Item = &str> {
    find_secrets(text).into_iter().filter_map(move |range| {
        let lead = text[text.floor_char_boundary(range.start.saturating_sub(200))..range.start]
            .rsplit('\n')
            .next()?;
        let (value, rest) = (&text[range.clone()], &text[range.end..]);
        let is_in_url = lead.contains("://") && rest.starts_with('@');
        let name = lead
            .trim_end_matches([' ', '=', ':', '"', '\''])
            .rsplit([' ', '"', '&', '?', ';'])
            .next()?;
        let is_comment =
            lead.trim_start().starts_with(['#', ';']) || lead.trim_start().starts_with("//");
        let is_sentence = value.contains(' ')
            || lead.split_whitespace().count() > 3
                && value.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_real = !value.starts_with(['$', '`'])
            && is_convincing(if is_in_url { "password" } else { name }, value);
        (is_real && !is_comment && !is_sentence).then_some(value)
    })
}
