//! Rules for incidents that are known, and not worth a place in the queue.

use globset::{Glob, GlobMatcher};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::incident::{IncidentKind, Observed, Signal};
use crate::text;

/// All that it names must match.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Written")]
pub struct Ignore(Written);

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    reason: String,
    context: Option<Pattern>,
    namespace: Option<Pattern>,
    target: Option<Pattern>,
    kind: Option<IncidentKind>,
    alert: Option<Pattern>,
    until: Option<Day>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(GlobMatcher);

/// Written with or without quotes.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Day(Date);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Ok(Self(Glob::new(&pattern)?.compile_matcher()))
    }
}

impl TryFrom<toml::Value> for Day {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let written = value
            .as_str()
            .map(str::to_owned)
            .or(value.as_datetime().map(ToString::to_string));
        written
            .and_then(|day| day.parse().ok())
            .map(Self)
            .ok_or("write a day, such as 2027-03-31")
    }
}

impl TryFrom<Written> for Ignore {
    type Error = &'static str;

    fn try_from(mut rule: Written) -> Result<Self, Self::Error> {
        rule.reason = text::clean(rule.reason.trim());
        if rule.reason.is_empty() {
            return Err("give the reason for ignoring it");
        }
        if rule.kind.is_none()
            && [&rule.namespace, &rule.target, &rule.alert]
                .iter()
                .all(|part| part.is_none())
        {
            return Err(
                "this rule would ignore everything; name a namespace, target, kind or alert",
            );
        }
        Ok(Self(rule))
    }
}

impl Ignore {
    /// Why the signal is ignored, if it is. A rule for one kind or alert hides nothing else that is wrong with the same object.
    pub fn reason_for<'a>(
        rules: &'a [Self],
        signal: &Signal,
        context: &str,
        now: Timestamp,
    ) -> Option<&'a str> {
        if rules.is_empty() || signal.kind == IncidentKind::Requested {
            return None;
        }
        let rule_for = |kind: IncidentKind, alert: Option<&str>| {
            rules.iter().map(|rule| &rule.0).find(|rule| {
                allows(&rule.context, context)
                    && allows(&rule.namespace, &signal.target.namespace)
                    && allows(&rule.target, &signal.target.to_string())
                    && rule.kind.is_none_or(|own| own == kind)
                    && alert.map_or(rule.alert.is_none(), |name| allows(&rule.alert, name))
                    && rule
                        .until
                        .as_ref()
                        .is_none_or(|day| now.to_zoned(TimeZone::UTC).date() <= day.0)
            })
        };
        let others = signal
            .symptoms
            .iter()
            .filter(|symptom| !matches!(symptom.observed, Observed::Alert { .. }));
        let mut found: Vec<_> = others.map(|symptom| rule_for(symptom.kind, None)).collect();
        found.extend(
            signal
                .alerts
                .iter()
                .map(|alert| rule_for(IncidentKind::Alert, Some(&alert.name))),
        );
        if found.is_empty() {
            found.push(rule_for(signal.kind, None));
        }
        let all: Vec<_> = found.into_iter().collect::<Option<_>>()?;
        all.first().map(|rule| rule.reason.as_str())
    }
}

fn allows(pattern: &Option<Pattern>, name: &str) -> bool {
    pattern
        .as_ref()
        .is_none_or(|pattern| pattern.0.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::incident::{Alert, Target};

    fn ignores(rule: &str, signal: &Signal) -> bool {
        let rule = toml::from_str(&format!("reason = 'known'\n{rule}")).unwrap();
        Ignore::reason_for(
            &[rule],
            signal,
            "eu",
            "2027-01-02T03:00:00Z".parse().unwrap(),
        )
        .is_some()
    }

    #[test]
    fn a_rule_hides_only_what_it_names_and_only_until_its_day() {
        let target = Target::new("shop", "CronJob", "legacy-sync");
        let mut signal = Signal {
            target,
            kind: IncidentKind::JobFailed,
            ..Signal::default()
        };
        for (rule, expected) in [
            ("target = 'CronJob/legacy-*'", true),
            (
                "namespace = 'shop'\nkind = 'JobFailed'\nuntil = 2027-01-02",
                true,
            ),
            ("namespace = 'shop'\nuntil = '2027-01-01'", false),
            ("namespace = 'shop'\ncontext = 'us'", false),
            ("kind = 'OOMKilled'", false),
            ("alert = '*'", false),
        ] {
            assert_eq!(ignores(rule, &signal), expected, "{rule}");
        }
        signal.alerts.push(Alert {
            name: "CustomersCannotPay".into(),
            ..Alert::default()
        });
        assert!(
            !ignores("kind = 'JobFailed'", &signal) && ignores("alert = 'Customers*'", &signal)
        );
    }

    #[test]
    fn a_rule_needs_a_reason_and_something_to_match() {
        for rule in [
            "namespace = 'shop'",
            "namespace = 'shop'\nreason = ' '",
            "reason = 'noise'",
        ] {
            assert!(toml::from_str::<Ignore>(rule).is_err(), "{rule}");
        }
    }
}
