//! Sets a container's requests and limits.

use super::prelude::*;
use crate::k8s::{self, fields};

pub const SPEC: ActionSpec = ActionSpec {
    does: "set a container's requests or limits",
    kinds: TEMPLATED,
    undo: Some("restore the recorded values"),
    tier: Tier::Low,
    class: Class::Resize,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetResources {
    pub container: String,
    #[schemars(extend("format" = "quantity"))]
    pub cpu_request: Option<String>,
    #[schemars(extend("format" = "quantity"))]
    pub cpu_limit: Option<String>,
    #[schemars(extend("format" = "quantity"))]
    pub memory_request: Option<String>,
    #[schemars(extend("format" = "quantity"))]
    pub memory_limit: Option<String>,
}

impl SetResources {
    fn amounts(&self) -> impl Iterator<Item = (&'static str, &'static str, &str)> {
        let all = [
            ("requests", "cpu", &self.cpu_request),
            ("requests", "memory", &self.memory_request),
            ("limits", "cpu", &self.cpu_limit),
            ("limits", "memory", &self.memory_limit),
        ];
        (all.into_iter()).filter_map(|(side, name, amount)| Some((side, name, amount.as_deref()?)))
    }
}

impl Act for SetResources {
    fn validate(&self) -> Result<(), String> {
        let any = self.amounts().next().is_some();
        any.then_some(())
            .ok_or("at least one request or limit".into())
    }

    /// Twice today's limit: of memory, unless only the CPU has one.
    fn suggest(state: &TargetState) -> Option<Form> {
        let container = state.likely_container()?;
        let resources = container.resources.unwrap_or_default();
        let (limits, requests) = (
            resources.limits.unwrap_or_default(),
            resources.requests.unwrap_or_default(),
        );
        let doubled = |name: &str| Some(2.0 * k8s::quantity(&limits.get(name)?.0)?);
        let (name, next) = match (doubled("memory"), doubled("cpu")) {
            (None, Some(cores)) => ("cpu_limit", format!("{:.0}m", cores * 1000.0)),
            (bytes, _) => (
                "memory_limit",
                bytes.map(k8s::bytes_quantity).unwrap_or_default(),
            ),
        };
        let sides = [("request", &requests), ("limit", &limits)].into_iter();
        let today: Vec<String> = sides
            .flat_map(|(side, amounts)| {
                amounts
                    .iter()
                    .map(move |(name, amount)| format!("{name}_{side}={}", amount.0))
            })
            .collect();
        Some(Form::new(
            json!({"container": container.name, name: next}),
            today.join(" "),
        ))
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let container = state.container_path(&self.container)?;
        let differing = self.amounts().filter_map(|(side, name, amount)| {
            let path = format!("{container}/resources/{side}/{name}");
            let held =
                fields::get(&state.object, &path).and_then(|held| k8s::quantity(held.as_str()?));
            (k8s::quantity(amount) != held).then(|| (path, Some(amount.into())))
        });
        state.set(differing)
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        let flag = |wanted: &str| {
            let given = self.amounts().filter(|(side, ..)| *side == wanted);
            let list: Vec<String> = given
                .map(|(_, name, amount)| format!("{name}={amount}"))
                .collect();
            (!list.is_empty()).then(|| format!("--{wanted}={}", list.join(",")))
        };
        let (object, flags) = (kubectl.object(), ["requests", "limits"].map(flag));
        let mut words = vec!["set", "resources", &object, "-c", &self.container];
        words.extend(flags.iter().flatten().map(String::as_str));
        kubectl.run(&words)
    }

    fn expected(&self, target: &Target, steady: &str) -> String {
        expected_of_change(target, steady)
    }

    fn check(&self, sight: &Sight) -> Look {
        sight.changed_object()
    }
}
