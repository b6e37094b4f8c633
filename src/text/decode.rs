//! Reads a file as editors and shells really save it.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is binary data, not text")]
    Binary,
    #[error("line {line} is not valid UTF-8; save it as UTF-8")]
    NotUtf8 { line: usize },
    #[error("it is damaged UTF-16; save it as UTF-8")]
    NotUtf16,
}

/// Decodes UTF-8 or UTF-16, without its byte order mark and with every line ending as `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let text = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8(rest)?,
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => utf8(bytes)?,
    };
    if text.contains('\0') {
        Err(DecodeError::Binary)
    } else if !text.contains('\r') {
        Ok(text)
    } else if text.contains('\n') {
        Ok(text.replace("\r\n", "\n"))
    } else {
        Ok(text.replace('\r', "\n"))
    }
}

fn utf8(bytes: &[u8]) -> Result<String, DecodeError> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Ok(text.to_owned()),
        Err(_) if bytes.contains(&0) => Err(DecodeError::Binary),
        Err(error) => {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            Err(DecodeError::NotUtf8 { line })
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, []) = bytes.as_chunks::<2>() else {
        return Err(DecodeError::NotUtf16);
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .map_err(|_| DecodeError::NotUtf16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_saved_form_reads_alike() {
        let wide = |text: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(order).collect()
        };
        for bytes in [
            "\u{feff}a: é\r\nb\r\n".as_bytes().to_vec(),
            "a: é\rb\r".as_bytes().to_vec(),
            wide("\u{feff}a: é\r\nb\r\n", u16::to_le_bytes),
            wide("\u{feff}a: é\nb\n", u16::to_be_bytes),
            wide("a: é\nb\n", u16::to_le_bytes),
        ] {
            assert_eq!(decode(&bytes).as_deref(), Ok("a: é\nb\n"));
        }
    }

    #[test]
    fn says_why_it_cannot_read() {
        assert_eq!(decode(b"\x7fELF\0\0"), Err(DecodeError::Binary));
        assert_eq!(decode(b"a\ncaf\xe9"), Err(DecodeError::NotUtf8 { line: 2 }));
        assert_eq!(decode(b"\xff\xfea"), Err(DecodeError::NotUtf16));
    }
}
