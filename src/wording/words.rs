//! Small pieces of English.

/// At most `max_chars` characters, the last of them `…` if anything was cut.
pub fn clip(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let kept = text.chars().take(max_chars.saturating_sub(1));
    kept.chain((max_chars > 0).then_some('…')).collect()
}

pub fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// `1 pod`, `3 pods`, `2 policies`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{number} {stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|end| noun.ends_with(end)) => {
            format!("{number} {noun}es")
        }
        _ => format!("{number} {noun}s"),
    }
}

/// The candidate that `wrong` was most likely meant to be: a slip of the keys, another case or
/// separator, or a name with a part more or less.
pub fn near_miss<'a>(
    wrong: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST_NAME: usize = 253;
    let fold = |name: &str| name.to_lowercase().replace(['_', '.'], "-");
    let wanted = fold(wrong);
    let distance = |candidate: &str| {
        let candidate = fold(candidate);
        let (short, long) = if candidate.len() < wanted.len() {
            (&candidate, &wanted)
        } else {
            (&wanted, &candidate)
        };
        if long.len() > LONGEST_NAME {
            return None;
        }
        let edits = strsim::osa_distance(short, long);
        let extends = short.len() >= 3 && (long.starts_with(short) || long.ends_with(short));
        (edits <= (long.len() / 4).clamp(1, 3) || extends).then_some(edits)
    };
    let others = candidates.into_iter().filter(|name| *name != wrong);
    let (_, nearest) = others
        .filter_map(|name| Some((distance(name)?, name)))
        .min()?;
    Some(nearest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clips_and_counts() {
        assert_eq!(
            [clip("héllo", 5), clip("héllo", 3), clip("a", 0)],
            ["héllo", "hé…", ""]
        );
        assert_eq!(
            [
                count(1, "pod"),
                count(0, "key"),
                count(2, "policy"),
                count(2, "class")
            ],
            ["1 pod", "0 keys", "2 policies", "2 classes"]
        );
    }

    #[test]
    fn finds_what_was_meant() {
        let names = ["API_KEY", "postgres", "redis-master", "web"];
        assert_eq!(near_miss("api-key", names), Some("API_KEY"));
        assert_eq!(near_miss("postgers", names), Some("postgres"));
        assert_eq!(near_miss("redis", names), Some("redis-master"));
        assert_eq!(near_miss("kafka", names), None);
        assert_eq!(near_miss("web", names), None);
    }
}
