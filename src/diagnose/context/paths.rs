//! File paths in a message.

use crate::logs::pattern;

/// The absolute paths in the text. The path of a URL is not one.
pub fn paths_in(text: &str) -> Vec<&str> {
    pattern!(r#"(?:^|[\s"'`=(\[>]|file:(?://)?)(/[A-Za-z0-9_.][A-Za-z0-9_./@+-]*)"#)
        .captures_iter(text)
        .filter_map(|found| found.get(1))
        .map(|path| path.as_str().trim_end_matches(['.', '/']))
        .filter(|path| !path.is_empty() && !is_program(path))
        .collect()
}

/// A shell names itself at the start of its errors, and scripts throw output away.
fn is_program(path: &str) -> bool {
    matches!(path, "/bin/sh" | "/bin/bash" | "/usr/bin/env" | "/dev/null")
}

/// Whether `path` is `directory` or lies below it.
pub fn is_under(path: &str, directory: &str) -> bool {
    let rest = path.strip_prefix(directory.trim_end_matches('/'));
    !directory.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_told_from_urls_and_punctuation() {
        let text = "/bin/sh: can't open '/etc/a/b.yaml' for http://x/y (see /var/log/a.log.) path=/data/ 1/2";
        assert_eq!(paths_in(text), ["/etc/a/b.yaml", "/var/log/a.log", "/data"]);
    }

    #[test]
    fn a_directory_holds_only_whole_names() {
        assert!(is_under("/data/a", "/data/"));
        assert!(is_under("/data", "/data"));
        assert!(!is_under("/database/a", "/data"));
    }
}
