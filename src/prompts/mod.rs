//! Our prompt files: embedded, open to overrides that pass the lint, and rendered by its parser.

mod actions;
mod catalog;
mod overrides;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};

pub use actions::{editable_fields, plan_schema};

use crate::config::Llm;
use crate::incident::IncidentKind;
use crate::lint::{self, FileReport};
use crate::text;
use crate::wording;
use catalog::Entry;

/// The facts on the environment card that come from the connection.
#[derive(Clone, Copy, Debug)]
pub struct Environment<'a> {
    pub cluster: &'a str,
    /// Empty means every namespace.
    pub scope: &'a [String],
    pub protected: &'a [String],
}

#[derive(Debug)]
pub struct Prompts {
    overrides: BTreeMap<String, String>,
    /// Messages from the config file, which are plain text and not templates.
    messages: BTreeMap<&'static str, String>,
    notes: String,
    owners: BTreeMap<String, String>,
    override_reports: BTreeMap<String, FileReport>,
    warnings: Vec<String>,
}

/// The types of action, with their arguments and targets, a line each.
pub fn action_list() -> String {
    actions::list()
}

impl Prompts {
    /// The shipped prompts, under any overrides in `folder`. A faulty override becomes a warning.
    pub fn load(folder: Option<&Path>, settings: &Llm) -> Self {
        let found = folder.map(overrides::read).unwrap_or_default();
        let filled = |text: &Option<String>| {
            Some(text::clean(text.as_deref()?.trim())).filter(|text| !text.is_empty())
        };
        let messages = [
            ("opening", &settings.opening_message),
            ("stall-nudge", &settings.stall_nudge),
            ("final-nudge", &settings.final_nudge),
        ];
        Self {
            overrides: found.accepted,
            messages: messages
                .into_iter()
                .filter_map(|(name, text)| Some((name, filled(text)?)))
                .collect(),
            notes: filled(&settings.notes).unwrap_or_else(|| "none".into()),
            owners: settings.owners.clone(),
            override_reports: found.reports,
            warnings: found.warnings,
        }
    }

    /// Each override that is not in use, with why.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// One report for each prompt: its override's, refused or not, or else the shipped file's.
    pub fn lint_reports(&self) -> Vec<FileReport> {
        let report = |entry: Entry| {
            let shipped = || entry.lint(&format!("prompts/{}.md", entry.name), entry.shipped());
            self.override_reports
                .get(&entry.name)
                .cloned()
                .unwrap_or_else(shipped)
        };
        catalog::entries().map(report).collect()
    }

    /// The name of each prompt, with the text of its shipped file.
    pub fn shipped() -> impl Iterator<Item = (String, &'static str)> {
        catalog::entries().map(|entry| (entry.name.clone(), entry.shipped()))
    }

    /// Names the wording in use, so that results can be compared across changes to it.
    pub fn hash(&self) -> String {
        let texts: Vec<_> = catalog::entries()
            .map(|entry| self.template(&entry.name))
            .collect();
        let all = json!([
            texts,
            self.messages,
            self.notes,
            self.owners,
            actions::list(),
            actions::outline()
        ]);
        let digest = Sha256::digest(all.to_string());
        format!("{digest:.12x}")
    }

    /// Fills the slots of the prompt `name`, a row of the catalog.
    pub fn render(&self, name: &str, values: &[(&str, &str)]) -> String {
        if let Some(message) = self.messages.get(name) {
            return message.clone();
        }
        // Every template in use has passed the lint, which blocks whatever cannot be rendered.
        let template = self.template(name);
        let rendered = lint::render(template, values).unwrap_or_else(|_| template.to_owned());
        rendered.trim().to_owned()
    }

    /// The system prompt of an investigation. With no kind, it has the default runbook.
    pub fn investigation(
        &self,
        environment: &Environment,
        kind: Option<IncidentKind>,
        steps: u32,
    ) -> String {
        [
            self.render("1-role", &[]),
            self.render("2-tools", &[("steps", &steps.to_string())]),
            self.render("3-conclusion", &[]),
            self.card(environment),
            self.render(&catalog::runbook(kind), &[]),
        ]
        .join("\n\n")
    }

    pub fn planning(&self, environment: &Environment) -> String {
        let (actions, format) = (actions::list(), actions::outline().to_string());
        let fragment = self.render("4-planning", &[("actions", &actions), ("format", &format)]);
        [fragment, self.card(environment)].join("\n\n")
    }

    fn card(&self, environment: &Environment) -> String {
        // Names are quoted as JSON, since a recording or a kubeconfig can call a cluster anything.
        let quoted = |name: &str| json!(wording::clip(&text::clean(name), 253)).to_string();
        let listed = |items: Vec<String>, otherwise: &str| {
            if items.is_empty() {
                otherwise.to_owned()
            } else {
                items.join(", ")
            }
        };
        let names = |names: &[String]| names.iter().map(|name| quoted(name)).collect();
        let owners = self
            .owners
            .iter()
            .map(|(what, who)| format!("{} belongs to {}", quoted(what), quoted(who)));
        self.render(
            "environment",
            &[
                ("cluster", &quoted(environment.cluster)),
                ("scope", &listed(names(environment.scope), "all")),
                ("protected", &listed(names(environment.protected), "none")),
                ("owners", &listed(owners.collect(), "not recorded")),
                ("notes", &self.notes),
            ],
        )
    }

    fn template(&self, name: &str) -> &str {
        self.overrides
            .get(name)
            .map_or_else(|| catalog::shipped(name), String::as_str)
    }
}
