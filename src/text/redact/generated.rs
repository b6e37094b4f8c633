//! Secrets that no name announces, judged by their randomness and their place.
//!
//! Mixed-case random text is masked wherever it stands, unless it is labelled as an identifier.
//! Random text of one case is how digests, uids and pod names look too, so it needs a telling place.

use std::ops::Range;

use super::{
    extents::{ahead, behind},
    names::{is_identifier_name, is_name_byte, speaks_of_secret},
    randomness::score,
};

const SHORTEST_MIXED: usize = 10;
const SHORTEST_ONE_CASE: usize = 20;
/// Bits. One program name in two thousand reaches it, and 199 of 200 random runs of 16 do.
const SURELY_RANDOM: f32 = 9.0;
/// A piece that scores below this is a word, and ends the secret beside it.
const A_WORD: f32 = 0.0;

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let length = bytes[at..]
            .iter()
            .take_while(|b| is_token_byte(**b))
            .count();
        if length >= SHORTEST_MIXED {
            judge(text, at..at + length, found);
        }
        at += length.max(1);
        if text[text.floor_char_boundary(at - length.max(1))..].starts_with("-----BEGIN") {
            at = at.max(end_of_public_block(text, at));
        }
    }
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/_-!#$^*~".contains(&byte)
}

/// A certificate or a public key is no secret. A private key is masked by its shape.
fn end_of_public_block(text: &str, at: usize) -> usize {
    const LONGEST_BLOCK: usize = 8192;
    let label = ahead(text, at);
    let block = &text[at..text.floor_char_boundary(at + LONGEST_BLOCK)];
    match label.starts_with(" CERTIFICATE") || label.starts_with(" PUBLIC") {
        true => {
            at + block.find("-----").map_or(0, |open| {
                let body = &block[open + 5..];
                open + 5 + body.find("-----").unwrap_or(0)
            })
        }
        false => at,
    }
}

fn judge(text: &str, token: Range<usize>, found: &mut Vec<Range<usize>>) {
    // `-----BEGIN CERTIFICATE` in base64, as in a `caBundle`.
    if text[token.clone()].starts_with("LS0tLS1CRUdJTiBDRVJU") {
        return;
    }
    let mut group: Option<(Range<usize>, f32)> = None;
    let mut close = |group: Option<(Range<usize>, f32)>| {
        found.extend(group.and_then(|(range, mixed)| secret(text, range, mixed)));
    };
    let mut start = token.start;
    for piece in text.as_bytes()[token].split(|byte| !byte.is_ascii_alphanumeric()) {
        let (end, bits) = (start + piece.len(), score(piece));
        if bits < A_WORD && piece.len() > 2 && !is_hex(piece) || piece.is_empty() && group.is_none()
        {
            close(group.take());
        } else if !piece.is_empty() {
            let (range, mixed) = group.get_or_insert((start..end, 0.0));
            range.end = end;
            // `k8sAPIv1` scores like a secret, so a short piece counts for half.
            let bits = if piece.len() < SHORTEST_MIXED {
                bits / 2.0
            } else {
                bits
            };
            *mixed += if is_mixed_case(piece) { bits } else { 0.0 };
        }
        start = end + 1;
    }
    close(group);
}

fn is_hex(piece: &[u8]) -> bool {
    piece.len() >= 4 && piece.iter().all(u8::is_ascii_hexdigit)
}

fn is_mixed_case(piece: &[u8]) -> bool {
    piece.iter().any(u8::is_ascii_lowercase) && piece.iter().skip(1).any(u8::is_ascii_uppercase)
}

fn secret(text: &str, range: Range<usize>, mixed_bits: f32) -> Option<Range<usize>> {
    if mixed_bits > SURELY_RANDOM && range.len() >= SHORTEST_MIXED {
        let padding = text[range.end..].bytes().take(2).take_while(|b| *b == b'=');
        let end = range.end + padding.count();
        return (!is_identifier_name(label(text, range.start))).then_some(range.start..end);
    }
    // The end of an address: what comes before it is the path.
    let start = text[range.clone()]
        .rfind('/')
        .map_or(range.start, |slash| range.start + slash + 1);
    let range = start..range.end;
    (is_one_case_key(&text[range.clone()]) && is_telling_place(text, &range)).then_some(range)
}

/// A uuid, or one long run of letters and digits. A generated name has short parts.
pub(super) fn is_one_case_key(value: &str) -> bool {
    let is_uuid = value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.split('-').all(|part| is_hex(part.as_bytes()));
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    is_uuid
        || value.len() >= SHORTEST_ONE_CASE
            && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && (2..value.len()).contains(&digits)
            && (is_hex(value.as_bytes()) || score(value.as_bytes()) > 0.0)
}

fn is_telling_place(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (behind(text, range.start), ahead(text, range.end));
    let (paragraph, line) = before.rsplit_once('\n').unwrap_or(("", before));
    let name = label(text, range.start);
    if is_identifier_name(name) || after.starts_with(['.', '@']) && after.len() > 2 {
        return false;
    }
    if let Some(path) = line.strip_suffix('/') {
        // `https://rpc.example.com/v3/KEY`: an API has no resource right under its version.
        let (address, last) = path.rsplit_once('/').unwrap_or_default();
        let is_version = last.len() == 2 && last.starts_with('v');
        let address = address.rsplit([' ', '"', '\'']).next().unwrap_or_default();
        return address.contains("://") && (is_version || address.contains("hook"));
    }
    let is_assigned = line
        .trim_end_matches([' ', '"', '\'', '\\'])
        .ends_with(['=', ':']);
    let is_variable = name.len() > 3
        && name.contains(|c: char| c.is_ascii_uppercase())
        && !name.contains(|c: char| c.is_ascii_lowercase());
    let is_alone = after.trim().is_empty() && line.trim_matches([' ', '\t', '+', '-']).is_empty();
    let announcement = match is_alone {
        true => paragraph.lines().rfind(|line| !line.trim().is_empty()),
        false => line.rsplit([',', ';']).next().filter(|_| is_assigned),
    };
    is_assigned && is_variable || announcement.is_some_and(speaks_of_secret)
}

/// The word that labels what starts at `at`. For an env entry's `value`, that is the entry's name.
fn label(text: &str, at: usize) -> &str {
    fn last_word(text: &str) -> (&str, &str) {
        let text =
            text.trim_end_matches([' ', '=', ':', '"', '\'', '\\', '[', '(', '-', '_', ',', '/']);
        let length = text.bytes().rev().take_while(|b| is_name_byte(*b)).count();
        text.split_at(text.len() - length)
    }
    match last_word(behind(text, at)) {
        (entry, "value") => last_word(entry.trim_end_matches(['\n', ' ', '+', '-', '"'])).1,
        // `checksum/config: …`
        (lead, _) if lead.ends_with("checksum/") => "checksum",
        (_, word) => word,
    }
}
