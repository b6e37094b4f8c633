//! Judges a value that stands where a secret could.

use super::names::listed;

const SETTINGS: &str = "true false yes no on off null nil none undefined unset empty enabled \
    disabled required optional missing expired invalid incorrect mismatch denied rejected \
    revoked exiting aborting";

/// Words that continue an error message after `token:` or `password:`.
const PROSE: &str = "a an the no not is was has must cannot can't could couldn't unable failed \
    failure error invalid missing expired unexpected unknown connection context permission \
    access authentication unauthorized forbidden timeout timed dial open read stat get post rpc \
    secret secrets configmap emptydir projected hostpath persistentvolumeclaim csi key token \
    password required empty bad too value field signature request lookup exit file \
    unbound parameter variable environment";

/// One of these tells a message that fills its line from a passphrase.
const COMPLAINTS: &str = "not no cannot can't unable must required missing invalid expired failed \
    error unbound unset empty denied refused forbidden unauthorized unexpected bad too mounted";

/// Whether a value is no secret whatever its name: empty, masked already, a reference such as
/// `$(VAR)`, a path, a switch or a small number.
pub fn is_placeholder(value: &str) -> bool {
    let value = value.trim();
    let wrapped = |open: &str, close: &str| value.starts_with(open) && value.ends_with(close);
    let shell_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name
                .bytes()
                .all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    });
    !value
        .bytes()
        .any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        || shell_variable
        || wrapped("$(", ")")
        || (wrapped("${", "}") && !value.contains(':'))
        || wrapped("{{", "}}")
        || (wrapped("<", ">") && value.matches('<').count() == 1)
        || wrapped("{", "}")
            && value
                .bytes()
                .all(|b| b.is_ascii_alphabetic() || b"{_}".contains(&b))
        || is_mask(value)
        || is_path(value)
        || (value.len() <= 3 && value.bytes().all(|byte| byte.is_ascii_digit()))
        || is_setting(value.trim_end_matches([')', '”', '’', '.', ',']))
}

fn is_setting(value: &str) -> bool {
    value.len() <= 9 && listed(SETTINGS, &value.to_ascii_lowercase())
}

/// Another tool's mask: `[redacted]`, helm-diff's `++++++++ # (8 bytes)`, kubectl's `*** (after)`.
fn is_mask(value: &str) -> bool {
    let bare = value.trim_matches(['[', ']', '(', ')']);
    ["redacted", "filtered", "hidden", "sensitive value"]
        .iter()
        .any(|mask| bare.eq_ignore_ascii_case(mask))
        || (value.contains("# (") && value.ends_with(" bytes)"))
        || value.starts_with("*** (")
}

fn is_path(value: &str) -> bool {
    let path_byte =
        |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'/' | b'.' | b'_' | b'-');
    value.trim_start_matches('.').starts_with('/')
        && value.bytes().all(path_byte)
        && (value.matches('/').count() > 1 || !value.contains(|c: char| c.is_ascii_digit()))
}

pub(super) fn is_prose(word: &str) -> bool {
    let word = word.trim_end_matches([':', ',', '.', ';']);
    word.len() < 24 && listed(PROSE, &word.to_ascii_lowercase())
}

pub(super) fn complains(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    line.split([' ', ',', ':', '.'])
        .any(|word| listed(COMPLAINTS, word))
}

/// Whether a word reads as generated, unlike a name, a host or a status.
pub(super) fn looks_random(value: &str) -> bool {
    let token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=_-.%".contains(&byte);
    let is_random_run = |run: &str| {
        let how_many = |class: fn(&u8) -> bool| run.bytes().filter(class).count();
        let (capitals, digits) = (
            how_many(u8::is_ascii_uppercase),
            how_many(u8::is_ascii_digit),
        );
        let mixed_case = capitals * 3 > run.len() && how_many(u8::is_ascii_lowercase) > 0;
        run.len() >= 12 && digits < run.len() && (digits >= 2 || mixed_case)
    };
    value.bytes().all(token_byte) && value.split(['-', '_', '.', '/']).any(is_random_run)
}
