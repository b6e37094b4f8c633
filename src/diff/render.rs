//! The report as text for a terminal, and as Markdown for a pull request.

use crossterm::style::{Color, Stylize};

use super::{Level, Origin, Report, Risk};
use crate::text::{code_block, escape_markdown};
use crate::wording::count;

/// GitHub refuses a comment of more than 65,536 characters.
const MARKDOWN_RISK_BYTES: usize = 45_000;
const LISTED_RESOURCES: usize = 60;

impl Report {
    pub fn to_text(&self, colour: bool) -> String {
        let mut out = format!("{}\n", self.summary);
        for problem in &self.problems {
            out += &format!("\nIncomplete: {problem}.");
        }
        out += if self.problems.is_empty() { "" } else { "\n" };
        for risk in &self.risks {
            let (label, tint) = match (risk.level, &risk.waived) {
                (level, Some(_)) => (format!("WAIVED {level}"), Color::DarkGrey),
                (Level::High, _) => ("HIGH".into(), Color::Red),
                (Level::Medium, _) => ("MEDIUM".into(), Color::Yellow),
                (Level::Low, _) => ("LOW".into(), Color::Cyan),
            };
            let label = if colour {
                label.with(tint).bold().to_string()
            } else {
                label
            };
            out += &format!(
                "\n{label}  {}  {}\n  {}\n",
                risk.category,
                whereabouts(risk),
                risk.description
            );
            match &risk.waived {
                Some(reason) => out += &format!("  Waived: {reason}\n"),
                None if risk.suggestion.is_empty() => {}
                None => out += &format!("  Fix: {}\n", risk.suggestion),
            }
        }
        if !self.affected_resources.is_empty() {
            out += &format!("\nAffected: {}\n", self.resources().join(", "));
        }
        self.notes().iter().fold(out, |out, note| out + note + "\n")
    }

    pub fn to_markdown(&self) -> String {
        let mut out = format!(
            "## Deployment risks\n\n{}\n",
            escape_markdown(&self.summary)
        );
        for problem in &self.problems {
            out += &format!("\n> **Incomplete:** {}.\n", prose(problem));
        }
        let lines: Vec<&str> = self.diff.lines().collect();
        for (shown, risk) in self.risks.iter().enumerate() {
            if out.len() > MARKDOWN_RISK_BYTES {
                out += &format!(
                    "\n{} not fit here; `-o json` lists them all.\n",
                    count(self.risks.len() - shown, "further risk") + " did"
                );
                break;
            }
            let mark = match (risk.level, &risk.waived) {
                (_, Some(_)) => "⚪ Waived:",
                (Level::High, _) => "🔴",
                (Level::Medium, _) => "🟡",
                (Level::Low, _) => "🔵",
            };
            let level = risk.level.to_string().to_uppercase();
            out += &format!(
                "\n### {mark} {level} {}: {}\n\n{}\n",
                risk.category,
                escape_markdown(&whereabouts(risk)),
                prose(&risk.description)
            );
            if let Some(line) = lines
                .get(risk.line.wrapping_sub(1))
                .filter(|line| line.starts_with(['+', '-', '<', '>']))
            {
                out += &format!("\n{}", code_block(&crate::wording::clip(line, 200), "diff"));
            }
            match &risk.waived {
                Some(reason) => out += &format!("\n**Waived:** {}\n", prose(reason)),
                None if risk.suggestion.is_empty() => {}
                None => out += &format!("\n**Fix:** {}\n", prose(&risk.suggestion)),
            }
        }
        if !self.affected_resources.is_empty() {
            out += "\n### Affected resources\n\n";
            out.extend(
                self.resources()
                    .iter()
                    .map(|resource| format!("- {}\n", escape_markdown(resource))),
            );
        }
        self.notes()
            .iter()
            .fold(out, |out, note| out + "\n" + &escape_markdown(note) + "\n")
    }

    fn resources(&self) -> Vec<String> {
        let more = self
            .affected_resources
            .len()
            .checked_sub(LISTED_RESOURCES)
            .filter(|more| *more > 0);
        self.affected_resources
            .iter()
            .take(LISTED_RESOURCES)
            .cloned()
            .chain(more.map(|more| format!("and {more} more")))
            .collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.notes_on_the_model();
        notes.extend(
            (self.secrets_redacted > 0)
                .then(|| format!("Redacted {}.", count(self.secrets_redacted, "secret"))),
        );
        notes
    }

    /// How a model's review went, a sentence each.
    pub fn notes_on_the_model(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(opinion) = &self.opinion {
            let model = &opinion.model;
            notes.extend(
                opinion
                    .pending
                    .then(|| format!("{model} is still reading it.")),
            );
            notes.extend(
                opinion
                    .model_summary
                    .iter()
                    .map(|summary| format!("Review by {model}: {summary}")),
            );
            notes.extend(opinion.llm_error.iter().map(|error| {
                format!("The review by {model} failed, and the rules still gate: {error}")
            }));
            if !opinion.model_unseen.is_empty() {
                let names = crate::wording::clip(&opinion.model_unseen.join(", "), 600);
                notes.push(format!(
                    "{model} did not see all of {}: {names}",
                    count(opinion.model_unseen.len(), "object")
                ));
            }
            if !opinion.model_dropped.is_empty() {
                notes.push(format!("Dropped {} from {model} that quoted no line of the diff or had no valid level.", count(opinion.model_dropped.len(), "risk")));
            }
        }
        notes
    }
}

fn whereabouts(risk: &Risk) -> String {
    let namespace = if risk.namespace.is_empty() {
        String::new()
    } else {
        format!(" in {}", risk.namespace)
    };
    let rule = if risk.source == Origin::Model {
        "from the model"
    } else {
        &risk.rule
    };
    format!("{}{namespace}, line {} ({rule})", risk.resource, risk.line)
}

/// Keeps a sentence's code spans, so that its commands can be copied, and escapes the rest.
fn prose(sentence: &str) -> String {
    let sentence = sentence.replace('\n', " ");
    if sentence.matches('`').count() % 2 == 1 || sentence.contains("``") {
        return escape_markdown(&sentence);
    }
    let part = |(index, part): (usize, &str)| match index % 2 {
        1 => format!("`{part}`"),
        _ if part.trim().is_empty() => part.into(),
        _ => part.replacen(part.trim(), &escape_markdown(part), 1),
    };
    sentence.split('`').enumerate().map(part).collect()
}
