//! A decision, written in the config, that one rule does not gate one resource.

use globset::Glob;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::{Risk, report::MODEL_RULE, rules};
use crate::text;
use crate::wording;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    #[serde(deserialize_with = "known_rule")]
    pub rule: String,
    /// `Kind/name`, where `*` stands for any run of characters.
    #[serde(deserialize_with = "resource_pattern")]
    pub resource: String,
    /// Every namespace when absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(deserialize_with = "stated_reason")]
    pub reason: String,
}

impl Waiver {
    pub(super) fn apply(&self, risks: &mut [Risk]) {
        let Ok(pattern) = Glob::new(&self.resource).map(|glob| glob.compile_matcher()) else {
            return;
        };
        for risk in risks.iter_mut().filter(|risk| risk.rule == self.rule) {
            if pattern.is_match(&risk.resource)
                && self
                    .namespace
                    .as_ref()
                    .is_none_or(|own| *own == risk.namespace)
            {
                risk.waived.get_or_insert_with(|| text::clean(&self.reason));
            }
        }
    }
}

fn known_rule<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let name = String::deserialize(input)?;
    if name == MODEL_RULE || rules::names().any(|known| known == name) {
        return Ok(name);
    }
    let hint = wording::near_miss(&name, rules::names())
        .map_or("a report gives each risk's rule".into(), |near| {
            format!("did you mean `{near}`?")
        });
    Err(D::Error::custom(format!(
        "there is no diff rule `{name}`; {hint}"
    )))
}

fn resource_pattern<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let pattern = String::deserialize(input)?;
    let is_valid = (pattern.contains('/') || pattern == "*") && Glob::new(&pattern).is_ok();
    is_valid.then_some(pattern).ok_or_else(|| {
        D::Error::custom(
            "write the resource as `Kind/name`, such as `DaemonSet/node-agent` or `Job/migrate-*`",
        )
    })
}

fn stated_reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let reason = Some(String::deserialize(input)?).filter(|reason| !reason.trim().is_empty());
    reason.ok_or_else(|| D::Error::custom("a waiver needs a reason, which the report shows"))
}
