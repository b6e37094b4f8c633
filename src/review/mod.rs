//! What a model or a cluster adds to the rules' report on a diff. Neither can lower a risk, and a model sees only the redacted text.

mod pieces;
mod reply;
mod users;

use std::collections::BTreeSet;

use futures::StreamExt;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::text;
use crate::wording;
use crate::{
    config::Config,
    diff::{Opinion, Report, Risk, Waiver},
    llm::{self, Client, JsonFormat, Request},
    prompts::Prompts,
};
use pieces::Piece;
use reply::Answer;
pub use users::add_users;

const PIECE_BYTES: usize = 32 * 1024;
const MAX_PIECES: usize = 8;
const AT_ONCE: usize = 2;

/// Room for the context that goes with each piece.
const CONTEXT_BYTES: usize = 3000;
const LISTED: usize = 20;

/// Adds the model's risks to the report, or the reason that it has none. It cannot fail the gate open.
///
/// `environment` is what the user calls the place that is deployed to.
pub async fn add_to(
    report: &mut Report,
    config: &Config,
    prompts: &Prompts,
    environment: Option<&str>,
) {
    match Client::new(&config.llm) {
        Ok(client) => {
            let reviewer = Reviewer {
                client,
                prompts,
                environment,
            };
            reviewer.review(report, &config.diff.waive).await;
        }
        Err(error) => {
            let opinion = Opinion {
                model: text::clean(config.llm.model.as_deref().unwrap_or_default()),
                llm_error: Some(text::clean(&error.to_string())),
                ..Opinion::default()
            };
            report.add_opinion(opinion, Vec::new(), &config.diff.waive);
        }
    }
}

struct Reviewer<'a> {
    client: Client,
    prompts: &'a Prompts,
    environment: Option<&'a str>,
}

impl Reviewer<'_> {
    async fn review(&self, report: &mut Report, waivers: &[Waiver]) {
        let system = self
            .prompts
            .render("diff-review", &[("format", &reply::schema().to_string())]);
        let (size, most) = self.budget(&system);
        let lines: Vec<&str> = report.diff.lines().collect();
        let (pieces, mut unseen) = pieces::cut(report, &lines, size, most);
        let mut opinion = Opinion {
            model: text::clean(self.client.model()),
            ..Opinion::default()
        };
        let mut risks: Vec<Risk> = Vec::new();
        let questions: Vec<_> = pieces
            .iter()
            .map(|piece| self.ask(&system, report, piece))
            .collect();
        let mut answers = futures::stream::iter(questions).buffered(AT_ONCE);
        let mut answered = 0;
        while let Some(outcome) = answers.next().await {
            match outcome {
                Ok(answer) => {
                    opinion.model_summary = opinion.model_summary.or(answer.summary);
                    opinion.model_dropped.extend(answer.dropped);
                    risks.extend(answer.risks);
                    answered += 1;
                }
                // The client has retried already, and the next piece would wait just as long.
                Err(failure) => {
                    opinion.llm_error = Some(wording::clip(&text::clean(&failure), 400));
                    break;
                }
            }
        }
        drop(answers);
        unseen.extend(
            pieces[answered..]
                .iter()
                .flat_map(|piece| &piece.sections)
                .map(|section| section.resource.clone()),
        );
        opinion.model_unseen = unseen
            .into_iter()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        risks.retain(|risk| !report.risks.iter().any(|known| repeats(risk, known)));
        report.add_opinion(opinion, risks, waivers);
    }

    /// The size of a piece, and how many may be sent.
    fn budget(&self, system: &str) -> (usize, usize) {
        let settings = self.client.settings();
        let input_tokens = u64::from(
            settings
                .context_window()
                .saturating_sub(settings.max_tokens()),
        );
        let room = llm::estimate_bytes(input_tokens).saturating_sub(system.len() + CONTEXT_BYTES);
        let size = room.clamp(pieces::SMALLEST, PIECE_BYTES);
        let affordable = settings.budget.tokens.map_or(MAX_PIECES, |tokens| {
            llm::estimate_bytes(tokens) / (size + system.len())
        });
        (size, affordable.clamp(1, MAX_PIECES))
    }

    async fn ask(
        &self,
        system: &str,
        report: &Report,
        piece: &Piece<'_>,
    ) -> Result<Answer, String> {
        let format = JsonFormat {
            name: "review",
            schema: reply::schema(),
        };
        let request = Request::for_json(system.into(), self.message(report, piece), format);
        let reply = self
            .client
            .complete(&request, |_| {})
            .await
            .map_err(|error| error.to_string())?;
        reply::read(&reply.text, piece).map_err(|fault| match reply.stop {
            llm::Stop::Length => "its reply was cut off; raise --llm-max-tokens".into(),
            llm::Stop::Finished => fault,
        })
    }

    fn message(&self, report: &Report, piece: &Piece<'_>) -> String {
        let is_here = |risk: &&Risk| {
            piece
                .sections
                .iter()
                .any(|section| section.lines.contains(&risk.line))
        };
        let found = report
            .risks
            .iter()
            .filter(is_here)
            .take(LISTED)
            .map(|risk| format!("{} in {}", risk.rule, risk.resource));
        let context = json!({
            "environment": self.environment.map(|name| wording::clip(&text::clean(name), 200)),
            "releases": report.releases.iter().take(LISTED * 2).collect::<Vec<_>>(),
            "found_by_the_rules": found.collect::<Vec<_>>(),
        });
        let body = piece.text();
        // A text cannot hold its own hash, so nothing in the diff can pass for the closing marker.
        let marker = format!("{:.16x}", Sha256::digest(&body));
        format!("Context: {context}\n\n<<<DIFF {marker}\n{body}DIFF {marker}>>>")
    }
}

fn repeats(risk: &Risk, known: &Risk) -> bool {
    (risk.line, risk.category) == (known.line, known.category) && risk.level <= known.level
}
