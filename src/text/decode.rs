//! Reads a file as editors and shells really save it.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("it is binary data, or UTF-16 with no byte order mark; save it as UTF-8")]
    Binary,
    #[error("line {line} is not valid {encoding}; save it as UTF-8")]
    Malformed { line: usize, encoding: &'static str },
}

/// Decodes UTF-8, or what a byte order mark names, without the mark and with every line ending as `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        Err(DecodeError::Binary)
    } else if is_malformed {
        let valid = text
            .split(char::REPLACEMENT_CHARACTER)
            .next()
            .unwrap_or_default();
        Err(DecodeError::Malformed {
            line: 1 + valid.matches('\n').count(),
            encoding: encoding.name(),
        })
    } else if text.contains('\n') {
        Ok(text.replace("\r\n", "\n"))
    } else {
        Ok(text.replace('\r', "\n"))
    }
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
        ] {
            assert_eq!(decode(&bytes).as_deref(), Ok("a: é\nb\n"));
        }
    }

    #[test]
    fn says_why_it_cannot_read() {
        assert_eq!(decode(b"\x7fELF\0\0"), Err(DecodeError::Binary));
        let why = |bytes| decode(bytes).unwrap_err().to_string();
        assert!(why(b"a\ncaf\xe9").starts_with("line 2 is not valid UTF-8"));
        assert!(why(b"\xff\xfea").starts_with("line 1 is not valid UTF-16LE"));
    }
}
