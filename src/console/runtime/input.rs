//! Turns the terminal's bytes into keys, clicks and pastes.
//!
//! crossterm's reader is not used, because it cannot say that everything typed so far has been
//! read, and a review must know that before it lets Enter commit.

use crate::console::keymap::Key;
use crate::console::update::{Input, Mouse};

/// A larger diff is better opened as a file.
pub const MAX_PASTE_BYTES: usize = 16 * 1024 * 1024;
const MAX_SEQUENCE_BYTES: usize = 64;
const PASTE_END: &[u8] = b"\x1b[201~";
const ESC: u8 = 0x1b;

#[derive(Default)]
pub struct Decoder {
    /// The start of a sequence or character whose end has not arrived.
    pending: Vec<u8>,
    paste: Option<Paste>,
}

#[derive(Default)]
struct Paste {
    bytes: Vec<u8>,
    overflowed: bool,
}

enum Decoded {
    Input(Input),
    PasteStart,
    Ignored,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        let mut buffer = std::mem::take(&mut self.pending);
        buffer.extend_from_slice(bytes);
        let mut rest = buffer.as_slice();
        let mut inputs = Vec::new();
        while !rest.is_empty() {
            if let Some(paste) = &mut self.paste {
                let Some(end) = memchr::memmem::find(rest, PASTE_END) else {
                    // The end marker may be cut in two, so its length stays pending.
                    let (text, tail) = rest.split_at(rest.len().saturating_sub(PASTE_END.len()));
                    paste.extend(text);
                    rest = tail;
                    break;
                };
                paste.extend(&rest[..end]);
                rest = &rest[end + PASTE_END.len()..];
                inputs.extend(self.paste.take().map(Paste::finish));
                continue;
            }
            let Some((decoded, length)) = decode(rest) else {
                break;
            };
            rest = &rest[length..];
            match decoded {
                Decoded::Input(input) => inputs.push(input),
                Decoded::PasteStart => self.paste = Some(Paste::default()),
                Decoded::Ignored => {}
            }
        }
        self.pending = rest.to_vec();
        inputs
    }
}

impl Paste {
    fn extend(&mut self, bytes: &[u8]) {
        self.overflowed |= self.bytes.len() + bytes.len() > MAX_PASTE_BYTES;
        if !self.overflowed {
            self.bytes.extend_from_slice(bytes);
        }
    }

    fn finish(self) -> Input {
        if self.overflowed {
            return Input::OversizedPaste {
                limit: MAX_PASTE_BYTES,
            };
        }
        let text = String::from_utf8_lossy(&self.bytes);
        Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

/// The first input in `bytes` and its length, or nothing while it is incomplete.
fn decode(bytes: &[u8]) -> Option<(Decoded, usize)> {
    let key = |key, length| Some((Decoded::Input(Input::Key(key)), length));
    match bytes {
        [ESC, b'[', body @ ..] => match body.iter().position(|b| !(0x20..0x40).contains(b)) {
            Some(end) => {
                let parameters = String::from_utf8_lossy(&body[..end]);
                Some((sequence(&parameters, body[end]), end + 3))
            }
            None if body.len() > MAX_SEQUENCE_BYTES => Some((Decoded::Ignored, bytes.len())),
            None => None,
        },
        [ESC, b'O', last, ..] => Some((sequence("", *last), 3)),
        // Nothing is bound to Alt, so Esc and a quick next key stay two keys.
        [ESC, ..] => key(Key::Esc, 1),
        [b'\r', b'\n', ..] => key(Key::Enter, 2),
        [b'\r' | b'\n', ..] => key(Key::Enter, 1),
        [b'\t', ..] => key(Key::Tab, 1),
        [0x7f | 0x08, ..] => key(Key::Backspace, 1),
        [code @ 1..=26, ..] => key(Key::Ctrl(char::from(code - 1 + b'a')), 1),
        _ => {
            let head = &bytes[..bytes.len().min(4)];
            match head.utf8_chunks().next()?.valid().chars().next() {
                Some(letter) if letter.is_control() => Some((Decoded::Ignored, letter.len_utf8())),
                Some(letter) => key(Key::Char(letter), letter.len_utf8()),
                None => Some((Decoded::Ignored, str::from_utf8(head).err()?.error_len()?)),
            }
        }
    }
}

fn sequence(parameters: &str, last: u8) -> Decoded {
    if let Some(report) = parameters.strip_prefix('<') {
        return mouse(report, last).map_or(Decoded::Ignored, Decoded::Input);
    }
    let number = parameters.split(';').next().and_then(|n| n.parse().ok());
    Decoded::Input(Input::Key(match (last, number.unwrap_or(0u8)) {
        (b'~', 200) => return Decoded::PasteStart,
        (b'A', _) => Key::Up,
        (b'B', _) => Key::Down,
        (b'C', _) => Key::Right,
        (b'D', _) => Key::Left,
        (b'Z', _) => Key::BackTab,
        (b'H', _) | (b'~', 1 | 7) => Key::Home,
        (b'F', _) | (b'~', 4 | 8) => Key::End,
        (b'~', 3) => Key::Delete,
        (b'~', 5) => Key::PageUp,
        (b'~', 6) => Key::PageDown,
        (b'P'..=b'S', _) => Key::Function(last - b'O'),
        (b'~', n @ 11..=15) => Key::Function(n - 10),
        (b'~', n @ 17..=21) => Key::Function(n - 11),
        (b'~', n @ 23..=24) => Key::Function(n - 12),
        _ => return Decoded::Ignored,
    }))
}

fn mouse(report: &str, last: u8) -> Option<Input> {
    let mut numbers = report.split(';').map(|number| number.parse::<u16>().ok());
    let gesture = match (numbers.next()??, last) {
        (0, b'M') => Mouse::Click,
        (64, b'M') => Mouse::WheelUp,
        (65, b'M') => Mouse::WheelDown,
        _ => return None,
    };
    let mut coordinate = || numbers.next()??.checked_sub(1);
    Some(Input::Mouse(gesture, (coordinate()?, coordinate()?).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_clicks_and_pastes_are_told_apart() {
        let bytes = "\x1bj\x1b[A\x1bOB\x12界\x1b[15~\x1b[?1;2c\x1b[<0;3;4M\x1b[200~a\r\x1b[201~\r";
        let keys = [
            Key::Esc,
            Key::Char('j'),
            Key::Up,
            Key::Down,
            Key::Ctrl('r'),
            Key::Char('界'),
            Key::Function(5),
        ];
        let mut expected = keys.map(Input::Key).to_vec();
        expected.extend([
            Input::Mouse(Mouse::Click, (2, 3).into()),
            Input::Paste("a\n".into()),
            Input::Key(Key::Enter),
        ]);
        assert_eq!(Decoder::default().feed(bytes.as_bytes()), expected);
    }

    #[test]
    fn a_paste_cut_anywhere_is_still_one_paste() {
        let bytes = "\x1b[200~é\r\x1b[A\r\x1b[201~é".as_bytes();
        for cut in 2..bytes.len() {
            let mut decoder = Decoder::default();
            let mut inputs = decoder.feed(&bytes[..cut]);
            inputs.extend(decoder.feed(&bytes[cut..]));
            let paste = Input::Paste("é\n\x1b[A\n".into());
            assert_eq!(inputs, [paste, Input::Key(Key::Char('é'))], "cut at {cut}");
        }
    }

    #[test]
    fn an_oversized_paste_is_refused_whole() {
        let mut decoder = Decoder::default();
        decoder.feed(b"\x1b[200~");
        assert_eq!(decoder.feed(&vec![b'\r'; MAX_PASTE_BYTES + 1]), []);
        let limit = MAX_PASTE_BYTES;
        assert_eq!(decoder.feed(PASTE_END), [Input::OversizedPaste { limit }]);
    }

    #[test]
    fn noise_never_swallows_the_keys_after_it() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let noise: Vec<u8> = (0..12)
                .map(|_| random.choice(*b"\x1b[O<;1M~\xff\xe7\x95\0").unwrap())
                .collect();
            let mut decoder = Decoder::default();
            decoder.feed(&noise);
            let inputs = decoder.feed(b"jq");
            assert_eq!(inputs.last(), Some(&Input::Key(Key::Char('q'))));
        }
    }
}
