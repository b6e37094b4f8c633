//! The model investigator: a tool-calling loop, held to its evidence and its budget.

mod allowance;
mod brief;
mod budget;
mod conclusion;
mod inquiry;
mod lent;
mod opening;
mod planning;
mod probe;
mod proposals;
mod session;
mod step_context;
#[cfg(test)]
mod tests;
mod transcript;

use std::sync::Arc;

use parking_lot::Mutex;

pub use brief::{what_is_told, what_is_told_for};

use crate::config;
use crate::diagnose::{Case, Notebook};
use crate::incident::{ACTING_CONFIDENCE, Category, Inaction, Incident, Investigation, Plan};
use crate::llm::{self, Client};
use crate::prompts::Prompts;
use allowance::Allowance;
use brief::Brief;
use budget::Budget;
use lent::Lenders;
use session::Session;

/// Why an investigation has no conclusion, or no plan.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Provider(#[from] llm::Error),
    #[error("the model was not asked: {0}")]
    NotAdmitted(#[from] allowance::Refusal),
    #[error("the model timed out: the time budget of {0} is spent")]
    OutOfTime(String),
    #[error("the model did not conclude: {0}")]
    NoConclusion(String),
    #[error("the model's plan cannot be read: {0}")]
    UnreadablePlan(String),
}

/// Clones share the hourly budget. Dropping any of its futures cancels that work.
///
/// A failure is never an `Err`: it is in [`Investigation::error`], beside what was spent.
#[derive(Clone)]
pub struct Investigator {
    client: Client,
    prompts: Arc<Prompts>,
    budget: Budget,
    allowance: Arc<Mutex<Allowance>>,
    lenders: Arc<Lenders>,
}

impl Investigator {
    pub fn new(settings: &config::Llm, prompts: Arc<Prompts>) -> Result<Self, llm::Error> {
        let budget = Budget::derive(settings);
        Ok(Self {
            client: Client::new(settings)?,
            lenders: Arc::new(Lenders::new(&settings.mcp_servers)),
            prompts,
            budget,
            allowance: Arc::new(Mutex::new(Allowance::derive(settings, &budget))),
        })
    }

    pub fn name(&self) -> &str {
        self.client.model()
    }

    /// How many more investigations the hour has room for.
    pub fn investigations_left(&self) -> usize {
        self.allowance.lock().investigations_left()
    }

    /// What is wrong with the MCP servers that have been tried.
    pub fn warnings(&self) -> Vec<String> {
        self.lenders.warnings()
    }

    /// Diagnoses and plans, from the steps already in `notebook` but not from the rules' verdict.
    pub async fn investigate(
        &self,
        case: &Case,
        notebook: &Notebook,
        hint: Option<&str>,
    ) -> Investigation {
        let mut session = Session::new(self, notebook);
        let brief = Brief::for_diagnosis(&self.prompts, case, hint, self.budget.steps);
        let mut found =
            Box::pin(inquiry::run(&mut session, brief, &case.signal.target, hint)).await;
        self.plan(&mut session, case, &mut found).await;
        session.sign(found)
    }

    /// Answers the operator's question, grounded like any conclusion. It plans nothing.
    pub async fn ask(
        &self,
        case: &Case,
        notebook: &Notebook,
        incident: &Incident,
        question: &str,
    ) -> Investigation {
        let mut session = Session::new(self, notebook);
        let brief =
            Brief::for_follow_up(&self.prompts, case, incident, question, self.budget.steps);
        let answer = Box::pin(inquiry::run(
            &mut session,
            brief,
            &case.signal.target,
            Some(question),
        ))
        .await;
        session.sign(answer)
    }

    /// `earlier` with a new plan, made in view of the refusals in `case.tried`.
    pub async fn replan(
        &self,
        case: &Case,
        notebook: &Notebook,
        earlier: &Investigation,
    ) -> Investigation {
        let mut session = Session::new(self, notebook);
        let mut found = Investigation {
            error: None,
            ..earlier.clone()
        };
        let admitted = self.allowance.lock().check();
        match admitted {
            Ok(()) => self.plan(&mut session, case, &mut found).await,
            Err(refusal) => give_up(&mut found, &refusal.into()),
        }
        found.plan = proposals::without_refused(found.plan, &case.tried);
        session.sign(found)
    }

    /// Makes a real tool round trip, and says how it went.
    pub async fn probe(&self) -> Result<String, String> {
        let (report, lent) = tokio::join!(probe::round_trip(&self.client), self.lenders.tools());
        match (report?, self.warnings().join("; "), lent.len()) {
            (report, warnings, _) if !warnings.is_empty() => {
                Err(format!("{report}, but {warnings}"))
            }
            (report, _, 0) => Ok(report),
            (report, _, lent) => Ok(format!(
                "{report}; MCP servers lend it {}",
                crate::wording::count(lent, "tool")
            )),
        }
    }

    async fn plan(&self, session: &mut Session<'_>, case: &Case, found: &mut Investigation) {
        let Some(primary) = found.primary() else {
            return;
        };
        if found.found_nothing {
            found.plan = Plan::idle(Inaction::NothingToDo, "Nothing wrong was found.");
            return;
        }
        if primary.confidence < ACTING_CONFIDENCE || primary.category == Category::Unknown {
            found.plan = Plan::idle(
                Inaction::NotConfident,
                "The cause is not known well enough to act on.",
            );
            return;
        }
        match planning::run(session, &self.prompts, case, found).await {
            Ok(plan) => found.plan = plan,
            Err(failure) => {
                give_up(found, &failure);
                found.error = Some(format!("planning failed: {failure}"));
            }
        }
    }
}

/// A failure must never read as "no action would help".
fn give_up(found: &mut Investigation, failure: &Failure) {
    let inaction = match failure {
        Failure::NotAdmitted(_) | Failure::OutOfTime(_) => Inaction::OutOfBudget,
        Failure::Provider(_) if found.findings.is_empty() => Inaction::NoAnswer,
        _ if found.findings.is_empty() => Inaction::Ungrounded,
        _ => Inaction::PlannerFailed,
    };
    found.plan = Plan::idle(inaction, failure.to_string());
    found.error = Some(failure.to_string());
}
