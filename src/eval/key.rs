//! The answer key: a tab-separated file with one case a row.

use std::collections::BTreeSet;

use regex::{Regex, RegexBuilder};

use crate::incident::{ActionType, Category, Target};

pub const COLUMNS: [&str; 5] = [
    "namespace",
    "target",
    "category",
    "hypothesis_matches",
    "actions",
];

#[derive(Debug, Clone)]
pub struct Key {
    /// Empty for what is outside every namespace, such as a node.
    pub namespace: String,
    /// `None` for a healthy look-alike.
    pub fault: Option<Fault>,
    /// `None` among them means that doing nothing is right.
    pub actions: BTreeSet<Option<ActionType>>,
}

#[derive(Debug, Clone)]
pub struct Fault {
    /// An incident on any one of these is right.
    pub targets: Vec<Target>,
    pub categories: Vec<Category>,
    pub hypothesis: Regex,
}

/// Each row, or what is wrong with it.
pub fn parse(source: &str) -> Vec<Result<Key, String>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .flexible(true)
        .has_headers(false)
        .comment(Some(b'#'))
        .trim(csv::Trim::All)
        .from_reader(source.as_bytes());
    let mut rows = reader
        .records()
        .flatten()
        .filter(|row| row.iter().any(|cell| !cell.is_empty()));
    let header = rows.next().unwrap_or_default();
    let places = COLUMNS.map(|name| {
        header
            .iter()
            .position(|cell| cell.replace([' ', '-'], "_").eq_ignore_ascii_case(name))
    });
    if places.contains(&None) {
        return vec![Err(format!(
            "its first row must name these columns, with tabs between them: {}",
            COLUMNS.join(", ")
        ))];
    }
    let mut namespaces = BTreeSet::new();
    let mut keys: Vec<_> = rows
        .map(|row| {
            let cells =
                places.map(|place| place.and_then(|place| row.get(place)).unwrap_or_default());
            let unique = |key: Key| {
                if namespaces.insert(key.namespace.clone()) {
                    Ok(key)
                } else {
                    Err("its namespace has an earlier row".to_owned())
                }
            };
            Key::from_cells(cells).and_then(unique).map_err(|problem| {
                format!(
                    "line {}: {problem}",
                    row.position().map_or(0, csv::Position::line)
                )
            })
        })
        .collect();
    if keys.is_empty() {
        keys.push(Err("it has no row under its header".into()));
    }
    keys
}

fn choices<T: std::str::FromStr + strum::IntoEnumIterator + ToString>(
    word: &str,
    what: &str,
) -> Result<T, String> {
    let spellings = [word.replace([' ', '_'], "-"), word.replace([' ', '-'], "_")];
    spellings
        .iter()
        .find_map(|spelling| spelling.parse().ok())
        .ok_or_else(|| {
            let known: Vec<_> = T::iter().map(|choice| choice.to_string()).collect();
            format!("`{word}` is not {what}; use {}", known.join(", "))
        })
}

impl Key {
    pub fn from_cells(
        [namespace, target, categories, hypothesis, actions]: [&str; 5],
    ) -> Result<Self, String> {
        if let Some((_, column)) = [
            (namespace, "namespace"),
            (target, "target"),
            (actions, "actions"),
        ]
        .iter()
        .find(|(cell, _)| cell.is_empty())
        {
            return Err(format!(
                "`{column}` is empty; put tabs between the cells, and write - or none for nothing"
            ));
        }
        let namespace = if namespace == "-" {
            String::new()
        } else {
            namespace.to_lowercase()
        };
        let fault = || -> Result<Fault, String> {
            let pattern = if hypothesis == "-" { "" } else { hypothesis };
            Ok(Fault {
                targets: target.split('|').map(|one| Target::parse(&one.to_lowercase(), &namespace)).collect::<Result<_, _>>().map_err(|error| error.to_string())?,
                categories: categories.split('|').map(|word| choices(word.trim(), "a category")).collect::<Result<_, _>>()?,
                hypothesis: RegexBuilder::new(pattern).case_insensitive(true).build().map_err(|_| format!("`{pattern}` is not a regular expression; put \\ before a literal bracket"))?,
            })
        };
        let action = |word: &str| {
            (word != "-" && !word.eq_ignore_ascii_case("none"))
                .then(|| choices(word, "an action type or none"))
                .transpose()
        };
        Ok(Self {
            fault: (target != "-").then(fault).transpose()?,
            actions: actions
                .split('|')
                .map(|word| action(word.trim()))
                .collect::<Result<_, _>>()?,
            namespace,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "namespace\ttarget\tcategory\thypothesis_matches\tactions\n";

    #[test]
    fn case_spaces_and_column_order_do_not_matter() {
        let clean = parse(&format!(
            "{HEADER}shop\tDeployment/web\tresource-limit|config\t24Mi\tnone|set_resources\n"
        ));
        let messy = parse(
            "\nTarget \tNAMESPACE\tCategory\tHypothesis Matches\tActions\n deploy/Web\tShop\tResource Limit | CONFIG\t\"24Mi\"\tNone | Set_Resources \n\t\t\n",
        );
        assert_eq!(format!("{messy:?}"), format!("{clean:?}"));
        assert!(clean[0].is_ok());
    }

    #[test]
    fn a_bad_row_names_its_line_and_spares_the_others() {
        let rows = parse(&format!(
            "{HEADER}a\tPod/p\tweather\t-\tnone\nb\t-\t-\t-\tnone\nc Pod/p config - none\n"
        ));
        assert!(
            rows[0]
                .as_ref()
                .unwrap_err()
                .starts_with("line 2: `weather` is not a category")
        );
        assert!(rows[1].as_ref().unwrap().fault.is_none());
        assert!(
            rows[2]
                .as_ref()
                .unwrap_err()
                .starts_with("line 4: `target` is empty")
        );
    }
}
