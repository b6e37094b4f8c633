//! Adds label matchers to every selector of a query, so that even its aggregates hold one cluster alone.

/// Words that may be followed by a list of labels.
const BEFORE_LABELS: [&str; 6] = [
    "by",
    "without",
    "on",
    "ignoring",
    "group_left",
    "group_right",
];
const KEYWORDS: [&str; 8] = [
    "and", "or", "unless", "atan2", "bool", "offset", "inf", "nan",
];

/// `matchers` is written as between braces: `cluster="eu",env="prod"`.
pub(super) fn in_promql(query: &str, matchers: &str) -> String {
    restrict(query, matchers, true)
}

/// LogQL has no selector without braces.
pub(super) fn in_logql(query: &str, matchers: &str) -> String {
    restrict(query, matchers, false)
}

fn restrict(query: &str, matchers: &str, names_select: bool) -> String {
    if matchers.is_empty() {
        return query.to_owned();
    }
    let tokens = tokens(query);
    let mut restricted = String::new();
    // The token that ends a part in which no word names a metric.
    let mut closer = None;
    for (index, token) in tokens.iter().copied().enumerate() {
        restricted.push_str(token);
        let mut later = tokens.iter().skip(index + 1).map(|token| token.trim());
        let next = later.find(|token| !token.is_empty() && !token.starts_with('#'));
        let is_among =
            |words: &[&str], token: &str| words.iter().any(|word| word.eq_ignore_ascii_case(token));
        match (token, next.unwrap_or_default()) {
            _ if closer.is_some() => closer = closer.filter(|closer| *closer != token),
            ("{", next) => {
                restricted.push_str(matchers);
                restricted.push_str(if next == "}" { "" } else { "," });
                closer = Some("}");
            }
            ("[", _) => closer = Some("]"),
            (word, "(") if is_among(&BEFORE_LABELS, word) => closer = Some(")"),
            (_, "(" | "{") => {}
            (word, next)
                if names_select
                    && word.starts_with(|c: char| c.is_ascii_alphabetic() || "_:".contains(c))
                    && !is_among(&KEYWORDS, word)
                    && !is_among(&BEFORE_LABELS, word)
                    && !is_among(&["by", "without"], next) =>
            {
                restricted.extend(["{", matchers, "}"]);
            }
            _ => {}
        }
    }
    restricted
}

/// Strings, comments, words and numbers whole, and any other character alone.
fn tokens(mut rest: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_:.".contains(c);
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let end = match first {
            '"' | '\'' | '`' => {
                let mut escaped = false;
                let mut inside = rest.char_indices().skip(1);
                let closing = inside.find(|(_, c)| {
                    let closes = *c == first && !escaped;
                    escaped = *c == '\\' && !escaped && first != '`';
                    closes
                });
                closing.map(|(at, _)| at + 1)
            }
            '#' => rest.find('\n'),
            _ if in_word(first) => rest.find(|c| !in_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, tail) = rest.split_at(end.unwrap_or(rest.len()));
        tokens.push(token);
        rest = tail;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_selector_is_restricted_and_nothing_else() {
        for expected in [
            "up{M}",
            "job:errors:rate5m{M} > 1e-3 and on (job) up{M} == bool 1",
            r#"sum by (code) (rate(http{M,code=~"5..",path="/{a} b\"}"}[5m:1m] offset 1h))"#,
            "sum(a{M}) WITHOUT (pod) / ignoring(x) group_left(node, zone) b{M} < Inf",
            "a{M} * on() group_left b{M} # not c\n or vector(0)",
            r#"label_replace({M,__name__="a"} @ end(), 'é', `\`, "b", "c") unless d{M}"#,
        ] {
            let written = expected.replace("{M}", "").replace("M,", "");
            assert_eq!(in_promql(&written, "M"), expected);
        }
        assert_eq!(in_promql("up{ }", "M"), "up{M }");
        assert_eq!(
            in_logql(r#"{app="a"} | json | line_format "{{.msg}}""#, "M"),
            r#"{M,app="a"} | json | line_format "{{.msg}}""#
        );
    }
}
