//! Label and field selectors in their text form, as a list request carries them.

use serde_json::Value;

use super::Refusal;
use crate::cluster::Requirement;
use crate::text::Json;

pub(super) fn parse(selector: &str) -> Result<Vec<Requirement>, Refusal> {
    let mut in_set = false;
    let terms = selector.split(|character| {
        in_set = character == '(' || (in_set && character != ')');
        character == ',' && !in_set
    });
    terms
        .map(str::trim)
        .filter(|term| !term.is_empty())
        .map(|term| {
            requirement(term).ok_or_else(|| (400, format!("unable to parse requirement: {term}")))
        })
        .collect()
}

fn requirement(term: &str) -> Option<Requirement> {
    let operators = [
        ("!=", true),
        ("==", false),
        ("=", false),
        (" notin ", true),
        (" in ", false),
    ];
    let compared = operators
        .into_iter()
        .find_map(|(operator, negated)| Some((term.split_once(operator)?, negated)));
    let (key, values, negated) = match compared {
        Some(((key, values), negated)) => {
            let values = values.trim().trim_matches(['(', ')']).split(',');
            (
                key.trim(),
                Some(values.map(|value| value.trim().into()).collect()),
                negated,
            )
        }
        None => (term.trim_start_matches('!'), None, term.starts_with('!')),
    };
    let well_formed = !key.is_empty()
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    well_formed.then(|| Requirement {
        key: key.into(),
        values,
        negated,
    })
}

pub(super) fn select(labels: &[Requirement], fields: &[Requirement], object: &Value) -> bool {
    let label = |key: &str| object.at("/metadata/labels").get(key)?.as_str();
    let field = |key: &str| object.text(&format!("/{}", key.replace('.', "/")));
    labels
        .iter()
        .all(|wanted| wanted.holds_for(label(&wanted.key)))
        && fields
            .iter()
            .all(|wanted| wanted.holds_for(Some(field(&wanted.key))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_requirement_is_understood() {
        let pod = serde_json::json!({"metadata": {"labels": {"app": "web", "a.io/tier": "front"}}, "spec": {"nodeName": "n1"}});
        let selects =
            |labels, fields| select(&parse(labels).unwrap(), &parse(fields).unwrap(), &pod);
        assert!(selects(
            "app=web,a.io/tier in (back, front),!canary,app,zone notin (a),zone!=b",
            "spec.nodeName==n1"
        ));
        for labels in [
            "app=api",
            "app notin (api,web)",
            "!app",
            "canary",
            "app!=web",
        ] {
            assert!(!selects(labels, ""), "{labels}");
        }
        assert!(!selects("", "spec.nodeName!=n1"));
        assert!(parse("app web").is_err());
    }
}
