//! A line without the parts that vary from one repeat to the next.

/// Words after which a number is an outcome, such as a status or an exit code.
const OUTCOME_WORDS: [&str; 14] = [
    "status",
    "statuscode",
    "code",
    "rc",
    "exit",
    "exited",
    "errno",
    "error",
    "returned",
    "answered",
    "responded",
    "response",
    "http",
    "sqlstate",
];
/// Words beside which it matters whether a number is zero.
const TALLY_WORDS: [&str; 7] = [
    "errors",
    "failed",
    "failures",
    "dropped",
    "rejected",
    "succeeded",
    "ok",
];
const LONGEST: usize = 400;
const LONGEST_OUTCOME: usize = 5;

/// Every word that holds a digit becomes `#`, except a number that tells an outcome.
pub fn template(line: &str) -> String {
    let among = |words: &[&str], word: &str| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    let mut template = String::with_capacity(line.len().min(LONGEST));
    let mut before = "";
    let mut pieces = line
        .split_inclusive(|c: char| !c.is_alphanumeric())
        .peekable();
    while let Some(piece) = pieces.next() {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let separator = &piece[word.len()..];
        let is_number = word.len() <= LONGEST_OUTCOME && word.bytes().all(|b| b.is_ascii_digit());
        let after = pieces.peek().map_or("", |next| {
            next.trim_end_matches(|c: char| !c.is_alphanumeric())
        });
        let is_outcome = is_number
            && (among(&OUTCOME_WORDS, before) && separator != "."
                || word == "0" && (among(&TALLY_WORDS, before) || among(&TALLY_WORDS, after))
                || word.len() == 3 && template.ends_with("\" ") && separator == " ");
        if word.bytes().any(|b| b.is_ascii_digit()) && !is_outcome {
            // An id of several parts, such as a UUID or an address, is one varying part.
            if template.ends_with(['-', '.']) && template[..template.len() - 1].ends_with('#') {
                template.pop();
            } else {
                template.push('#');
            }
            template.push_str(separator);
        } else if template.len() < LONGEST {
            template.push_str(piece);
        } else {
            // The outcome of a long line is often at its end, so the rest still counts.
            let sum = piece.bytes().fold(0_u8, u8::wrapping_add);
            template.push(char::from(b'a' + sum % 26));
        }
        if !word.is_empty() {
            before = word;
        }
    }
    template
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_share_a_template() {
        for (one, other) in [
            ("order 17 paid in 3.5ms", "order 90211 paid in 12ms"),
            (
                "from 10.0.0.1:4431 id=3f2a-11b0",
                "from 10.2.30.4:80 id=77c1-9e0d",
            ),
            ("done, errors=3", "done, errors=41"),
        ] {
            assert_eq!(template(one), template(other));
        }
    }

    #[test]
    fn outcomes_do_not() {
        for (one, other) in [
            ("call ended status=200", "call ended status=503"),
            (r#"{"status_code": 200}"#, r#"{"status_code": 500}"#),
            ("child exited with code 0", "child exited with code 137"),
            ("batch done, errors=0", "batch done, errors=12"),
            ("0 failed", "7 failed"),
            ("got HTTP 200", "got HTTP 429"),
        ] {
            assert_ne!(template(one), template(other));
        }
    }
}
