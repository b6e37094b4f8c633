//! Label and field selectors in their text form, as a list request carries them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Refusal;
use crate::json::Json;
use crate::k8s::selector::{self, Expression, SelectorExt};
use crate::k8s::typed;

pub(super) fn parse(text: &str) -> Result<Vec<Expression>, Refusal> {
    match selector::parse(text) {
        Ok(selector) => Ok(selector.into_iter().collect()),
        Err(term) => Err((400, format!("unable to parse requirement: {term}"))),
    }
}

pub(super) fn select(labels: &[Expression], fields: &[Expression], object: &Value) -> bool {
    let own_labels = typed(object.at("/metadata/labels")).unwrap_or_default();
    let field = |key: &str| object.text(&format!("/{}", key.replace('.', "/")));
    let own_fields: BTreeMap<String, String> = fields
        .iter()
        .map(selector::key_of)
        .map(|key| (key.to_owned(), field(key).to_owned()))
        .collect();
    labels.iter().all(|wanted| wanted.matches(&own_labels))
        && fields.iter().all(|wanted| wanted.matches(&own_fields))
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
