//! Removes whatever a terminal would obey, or a reader would not see.

use std::{borrow::Cow, iter::Peekable, str::Chars};

const ESCAPE: char = '\x1b';

/// Drops escape sequences, control characters and invisible formatting. Keeps `\n` and `\t`.
pub fn sanitize(text: &str) -> Cow<'_, str> {
    let printable = |byte: u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    if text.bytes().all(printable) || !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(character) = chars.next() {
        match character {
            ESCAPE => skip_escape(&mut chars),
            '\u{9b}' => skip_parameters(&mut chars),
            '\u{90}' | '\u{98}' | '\u{9d}'..='\u{9f}' => skip_payload(&mut chars),
            hidden if is_hidden(hidden) => {}
            visible => kept.push(visible),
        }
    }
    Cow::Owned(kept)
}

fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Bidirectional overrides, zero-width characters and tag characters.
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{feff}' => true,
        '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => true,
        '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}' => true,
        other => other.is_control(),
    }
}

fn skip_escape(chars: &mut Peekable<Chars<'_>>) {
    match chars.next_if(|next| matches!(next, ' '..='~')) {
        Some('[') => skip_parameters(chars),
        Some(']' | 'P' | 'X' | '^' | '_') => skip_payload(chars),
        Some(' '..='/') => {
            while chars.next_if(|next| matches!(next, ' '..='/')).is_some() {}
            chars.next_if(|next| matches!(next, '0'..='~'));
        }
        _ => {}
    }
}

fn skip_parameters(chars: &mut Peekable<Chars<'_>>) {
    while chars.next_if(|next| matches!(next, ' '..='?')).is_some() {}
    chars.next_if(|next| matches!(next, '@'..='~'));
}

/// A payload also ends with its line, so that an unclosed one cannot hide the rest of a log.
fn skip_payload(chars: &mut Peekable<Chars<'_>>) {
    let ends = |next: &char| matches!(*next, '\x07' | '\u{9c}' | ESCAPE | '\n');
    while chars.next_if(|next| !ends(next)).is_some() {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_sequences_and_keeps_the_words() {
        for (raw, kept) in [
            ("\x1b[1;31mred\x1b[0m\r\n\tnext", "red\n\tnext"),
            ("\x1b]0;title\x07\x1b[2J\x1b]52;c;Y2E=\x07said", "said"),
            ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
            ("a\x1b]0;never closed\nb", "a\nb"),
            ("\u{9b}31ma\x1b(Bb\x1bc\x00\x7f", "ab"),
            ("ad\u{202e}min\u{200b} é 日本", "admin é 日本"),
            ("cut\x1b", "cut"),
        ] {
            assert_eq!(sanitize(raw), kept, "{raw:?}");
        }
    }
}
