//! The same change as a command that the operator could run.

use serde_json::{Value, json};

use super::diff::{cleaned, redacted};
use super::state::TargetState;
use super::write::Write;
use crate::k8s::fields;
use crate::text::{self, shell_word};

pub struct Kubectl<'a> {
    pub context: &'a str,
    pub state: &'a TargetState,
    pub write: &'a Write,
    /// The comment by which the action's silences are known.
    pub comment: &'a str,
}

impl Kubectl<'_> {
    /// `kubectl` with these words, in the target's context and namespace.
    pub fn run(&self, words: &[&str]) -> String {
        let namespace = self.state.target.namespace.as_str();
        let place = ["-n", namespace]
            .into_iter()
            .filter(|_| !namespace.is_empty());
        let all = ["kubectl", "--context", self.context]
            .into_iter()
            .chain(place)
            .chain(words.iter().copied());
        all.map(shell_word).collect::<Vec<_>>().join(" ")
    }

    /// `deployment/web`
    pub fn object(&self) -> String {
        let target = &self.state.target;
        format!("{}/{}", target.api_kind().to_lowercase(), target.name)
    }

    /// The write itself, for when kubectl has no word for the action.
    pub fn literal(&self) -> String {
        let (target, comment) = (&self.state.target, shell_word(self.comment));
        let piped = |body: &Value, words: &[&str]| {
            format!(
                "printf %s {} | {}",
                shell_word(&body.to_string()),
                self.run(words)
            )
        };
        let command = match self.write {
            Write::Patch(changes) => {
                let operations =
                    fields::apply(&self.state.object, &redacted(&self.state.object, changes)).1;
                let (object, patch) = (self.object(), Value::from(operations).to_string());
                let mut words = vec!["patch", &object, "--type=json", "-p", &patch];
                words.extend(self.write.is_to_status().then_some("--subresource=status"));
                self.run(&words)
            }
            Write::Create(manifest) => piped(&cleaned(manifest), &["create", "-f", "-"]),
            Write::Delete(_) => self.run(&["delete", &self.object()]),
            Write::Evict => {
                let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": target.name}});
                let path = format!(
                    "/api/v1/namespaces/{}/pods/{}/eviction",
                    target.namespace, target.name
                );
                piped(&eviction, &["create", "--raw", &path, "-f", "-"])
            }
            Write::Drain(_) => self.run(&[
                "drain",
                &target.name,
                "--ignore-daemonsets",
                "--delete-emptydir-data",
            ]),
            Write::Silence { alerts, duration } => {
                let add = |labels: &super::write::Labels| {
                    let matchers = labels.iter().map(|(name, value)| {
                        shell_word(&format!("{name}={}", json!(value))).to_string()
                    });
                    let matchers = matchers.collect::<Vec<_>>().join(" ");
                    format!(
                        "amtool silence add --duration {}s --comment {comment} {matchers}",
                        duration.as_secs()
                    )
                };
                alerts.iter().map(add).collect::<Vec<_>>().join("\n")
            }
            Write::ExpireSilences => {
                format!(
                    "amtool silence query | grep -F {comment} | cut -d' ' -f1 | xargs amtool silence expire"
                )
            }
        };
        // It would write our mask over a secret.
        if command.contains(text::MASK) {
            return format!("# Put the redacted values back first: {command}");
        }
        command
    }
}
