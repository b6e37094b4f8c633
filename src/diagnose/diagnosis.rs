//! What a cause returns: the claim, its proof, and what planning needs to know.

use crate::incident::{Category, Change, Evidence, Target};
use crate::text;

/// Kubernetes itself states the cause.
pub const CERTAIN: f64 = 0.95;
/// A log or an event states it, and the spec agrees.
pub const STRONG: f64 = 0.85;
/// The best reading of the evidence, with no rival left.
pub const LIKELY: f64 = 0.7;
/// It fits, and so might something that cannot be seen from here.
pub const PLAUSIBLE: f64 = 0.55;
/// Too weak to act on.
pub const WEAK: f64 = 0.4;

#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    pub category: Category,
    pub confidence: f64,
    pub hypothesis: String,
    pub evidence: Vec<Evidence>,
    /// What a person should do, when no action would help.
    pub advice: String,
    /// The changes to the pod template that would explain this failure.
    pub suspects: Vec<Suspect>,
    /// What would help if no rollback does.
    pub cure: Option<Cure>,
    pub traced: Vec<Target>,
    pub site: Site,
}

/// Where in a workload the failure was seen.
#[derive(Debug, Clone, Default)]
pub struct Site {
    pub container: String,
    /// The revision hash of the failing pod. Empty when the fault is that there is no pod.
    pub revision_hash: String,
    /// The pod worked for long before it failed, so its revision did not bring the failure.
    pub ran_well: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Suspect {
    /// Any change to a field whose path holds this.
    Field(&'static str),
    /// A quantity at such a path went down, or was first set.
    Lowered(&'static str),
    /// A quantity at such a path went up, or was first set.
    Raised(&'static str),
    /// A change that brought in, took away or altered something of this name.
    Named(String),
    /// A change that brought this host in.
    Readdressed(String),
    /// The image or the command.
    Code,
    /// The arguments, environment or files that the program is given.
    Input,
}

#[derive(Debug, Clone)]
pub struct Cure {
    pub change: Change,
    pub target: Target,
    pub reason: String,
    pub predicted_effect: String,
}

impl Diagnosis {
    pub fn new(category: Category, confidence: f64, hypothesis: impl Into<String>) -> Self {
        Self {
            category,
            confidence,
            hypothesis: hypothesis.into(),
            ..Self::default()
        }
    }

    pub fn is_explained(&self) -> bool {
        self.category != Category::Unknown
    }

    pub fn citing(mut self, quotes: impl IntoIterator<Item = Option<Evidence>>) -> Self {
        self.evidence.extend(quotes.into_iter().flatten());
        self
    }

    /// Puts the most telling quote first.
    pub fn led_by(mut self, quote: Option<Evidence>) -> Self {
        self.evidence.splice(..0, quote);
        self
    }

    pub fn advising(mut self, advice: impl Into<String>) -> Self {
        self.advice = advice.into();
        self
    }

    pub fn suspecting(mut self, suspects: impl IntoIterator<Item = Suspect>) -> Self {
        self.suspects.extend(suspects);
        self
    }

    pub fn curing(mut self, cure: Option<Cure>) -> Self {
        self.cure = cure;
        self
    }

    /// Adds a sentence to the hypothesis.
    pub fn adding(mut self, sentence: Option<String>) -> Self {
        if let Some(sentence) = sentence {
            self.hypothesis = format!("{} {sentence}", self.hypothesis);
        }
        self
    }

    /// Names the object that exists, where a wrong name comes close to one.
    pub fn suggesting(self, kind: &str, near_miss: Option<&str>) -> Self {
        self.adding(
            near_miss.map(|name| format!("There is a {kind} {name}, which may be what was meant.")),
        )
    }
}

/// Someone else's words, on one line, in quotation marks.
pub fn quoted(message: &str) -> String {
    let words: Vec<_> = message.split_whitespace().collect();
    format!(
        "“{}”",
        text::clip(words.join(" ").trim_end_matches('.'), 280)
    )
}
