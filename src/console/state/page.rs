//! Pages, which cover the tab until Esc.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Lines, Log, State};
use crate::engine::{Document, Link, Place};
use crate::incident::{
    ActionId, Evidence, Incident, Intent, ObjectChange, Review, Step, Target, Verdict,
};
use crate::text::Clean;

pub struct Page {
    /// The incident that it is about, as it was when the page opened.
    pub incident: Option<Arc<Incident>>,
    pub content: Content,
    /// The context that it was opened in.
    pub context: Option<String>,
    pub wrap: bool,
}

pub enum Content {
    Step(Box<Step>, Option<Evidence>),
    Document(Document, Option<Result<(Clean, Lines), String>>),
    Log(Log),
    /// The tool calls, unfolded.
    Steps,
    Map(Arc<Place>),
    Change(Box<ObjectChange>),
    Timeline,
    /// A whole incident from the store.
    Record,
    Action(ActionId),
    /// The actions that the operator can start on these objects.
    Choices(Vec<Target>),
    Review(ReviewPage),
    Fix(PathBuf, Option<Result<String, String>>),
    /// What was searched for, and what was found.
    History(String, Option<Vec<Arc<Incident>>>),
    Reliability,
    Warnings,
    Help,
}

pub struct ReviewPage {
    /// `None` while the engine makes the operator's own action.
    pub action: Option<ActionId>,
    pub target: Option<Target>,
    pub intent: Intent,
    /// Set once. Nothing that arrives later changes what Enter commits.
    pub answer: Option<Result<Box<Review>, String>>,
    pub typed: String,
}

impl ReviewPage {
    pub fn review(&self) -> Option<&Review> {
        self.answer.as_ref()?.as_deref().ok()
    }

    /// Whether an answer is to this page's own request, and not to one that the operator left.
    pub fn expects(&self, review: &Review) -> bool {
        review.intent == self.intent
            && self.action.is_none_or(|id| id == review.action.id)
            && (self.target.as_ref()).is_none_or(|target| *target == review.action.proposal.target)
    }
}

impl State {
    pub fn review_page(&self) -> Option<&ReviewPage> {
        match self.content()? {
            Content::Review(page) => Some(page),
            _ => None,
        }
    }

    /// The name that must be typed before the open review commits.
    pub fn name_to_type(&self) -> Option<&str> {
        let review = self.review_page()?.review()?;
        (review.needs_typed_name() && self.obstacle(review).is_none())
            .then_some(&*review.action.proposal.target.name)
    }

    /// Why a review cannot be committed. The engine judges again by itself; this only saves a futile Enter.
    pub fn obstacle(&self, review: &Review) -> Option<String> {
        let incident = self.queue.incidents.get(&review.action.incident);
        let latest = incident.and_then(|i| i.actions.iter().find(|a| a.id == review.action.id));
        let overtaken = latest
            .filter(|latest| latest.version > review.action.version)
            .filter(|latest| match review.intent {
                Intent::Apply => !latest.can_approve(),
                Intent::Undo => !latest.can_undo(),
            });
        let status = self.status_of(&review.context);
        if review.ruling.verdict == Verdict::Deny {
            let denial = review
                .ruling
                .reasons()
                .find(|gate| gate.verdict == Verdict::Deny);
            Some(format!(
                "Denied: {}",
                denial.map_or("policy has no rule for it", |g| &g.message)
            ))
        } else if !review.can_write {
            Some("This is a snapshot, which can only be read.".into())
        } else if let Some(latest) = overtaken {
            let state = latest.state.to_string().replace('_', " ");
            Some(format!("Overtaken: this action is now {state}."))
        } else if status.stopped {
            Some("Locked: acting is stopped, until :arm.".into())
        } else if matches!(status.link, Link::Stale { .. } | Link::Failed(_)) {
            Some("Locked: the cluster's data is stale.".into())
        } else {
            None
        }
    }

    /// Whether the screen now shows something that Enter would write.
    pub fn shows_commitment(&self) -> bool {
        let is_ready = match self.content() {
            Some(Content::Review(page)) => {
                page.review().is_some_and(|r| self.obstacle(r).is_none())
            }
            Some(Content::Fix(_, preview)) => matches!(preview, Some(Ok(_))),
            _ => false,
        };
        is_ready && self.prompt.is_none() && !self.is_too_small()
    }
}
