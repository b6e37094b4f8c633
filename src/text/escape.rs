//! Keeps text as text inside Markdown and shell commands.

/// One line of Markdown that renders as these very words: no link, image, HTML or formatting.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let text = text.trim();
    let numbered = text.bytes().take_while(u8::is_ascii_digit).count();
    for (at, character) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        let special = match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' | '$' | '@' => {
                true
            }
            '-' | '+' | '=' => at == 0,
            // A bare address becomes a link unless its `://` or `www.` is broken up.
            ':' => rest.starts_with("://"),
            '.' | ')' => {
                (at > 0 && at == numbered && rest[1..].starts_with(' '))
                    || before.ends_with("www")
                    || before.ends_with("WWW")
            }
            _ => false,
        };
        if special {
            escaped.push('\\');
        }
        let breaks_line = matches!(character, '\n' | '\r');
        escaped.push(if breaks_line { ' ' } else { character });
    }
    escaped
}

/// A fenced block, ending in a newline, that nothing in `text` can close.
pub fn code_block(text: &str, language: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let body = text.trim_end_matches('\n');
    format!("{fence}{language}\n{body}\n{fence}\n")
}

/// One POSIX shell word, quoted only if it has to be.
pub fn shell_word(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,@%+".contains(c);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(plain) {
        word.to_owned()
    } else {
        let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
        quoted.unwrap_or_default().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_gains_no_link_image_or_html() {
        assert_eq!(
            escape_markdown("![x](http://e.test) <b>\n# www.e.test"),
            r"!\[x\](http\://e.test) \<b\> \# www\.e.test"
        );
        assert_eq!(escape_markdown("1. web-1 (0.85)"), r"1\. web-1 (0.85)");
        assert_eq!(
            code_block("a\n```\nb\n", "text"),
            "````text\na\n```\nb\n````\n"
        );
    }

    #[test]
    fn a_shell_reads_back_the_same_word() {
        for word in ["", "a b", "it's", "$(id)`id`;*", "--replicas=3", "a\nb"] {
            assert_eq!(shlex::split(&shell_word(word)), Some(vec![word.to_owned()]));
        }
        assert_eq!(shell_word("deployment/web"), "deployment/web");
    }
}
