//! What a cause returns: the claim, its proof, and what ranking and planning need to know.

use jiff::Timestamp;

use crate::incident::{Category, Change, Evidence, Observed, Target};
use crate::wording;

/// How directly the evidence shows the cause.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// Nothing points anywhere.
    #[default]
    Guess,
    /// Too weak to act on.
    Weak,
    /// It fits, and so might something that cannot be seen from here.
    Plausible,
    /// The best reading of the evidence.
    Likely,
    /// A log or an event states it, and the spec agrees.
    Strong,
    /// Kubernetes itself states the cause.
    Stated,
}

/// Where a symptom was seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Status,
    Log,
    Alert,
}

#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// The id of the cause that made it.
    pub cause: &'static str,
    pub category: Category,
    pub proof: Proof,
    pub hypothesis: String,
    /// The cause in a few words, for a row of the queue.
    pub brief: String,
    pub evidence: Vec<Evidence>,
    /// What a person should do, when no action would help.
    pub advice: String,
    /// The changes to the pod template that would explain this failure.
    pub suspects: Vec<Suspect>,
    /// What would help if taking a change back does not.
    pub cure: Option<Cure>,
    /// The object to fix, when the examined one is only a victim.
    pub root: Option<Target>,
    /// The path to the root.
    pub traced: Vec<Target>,
    pub site: Site,
    /// It restates the failure, and names no mechanism.
    pub is_descriptive: bool,
    /// What it rests on is over.
    pub is_past: bool,
    /// The fault is going away by itself.
    pub is_clearing: bool,
    /// A change has not reached the pod yet, so taking it back would not help.
    pub is_stale: bool,
    /// When the cause began, if that is known.
    pub since: Option<Timestamp>,
    /// The symptoms that it accounts for. `None` is all of them.
    pub explains: Option<Vec<Source>>,
    /// Evidence that it does not account for.
    pub unexplained: Vec<String>,
}

/// Where the failure was seen.
#[derive(Debug, Clone, Default)]
pub struct Site {
    /// The workload whose template the suspects refer to.
    pub workload: Option<Target>,
    pub container: String,
    /// The revision hash of the failing pod. Empty when the fault is that there is no pod.
    pub revision_hash: String,
    /// The pod worked for long before it failed, so its revision did not bring the failure.
    pub ran_well: bool,
    /// How many lines of the log tell more than the one that it rests on.
    pub lines_before: usize,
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

impl Source {
    pub fn of(observed: &Observed) -> Self {
        match observed {
            Observed::Status { .. } => Self::Status,
            Observed::Log { .. } => Self::Log,
            Observed::Alert { .. } => Self::Alert,
        }
    }
}

impl Diagnosis {
    pub fn new(category: Category, proof: Proof, hypothesis: impl Into<String>) -> Self {
        Self {
            category,
            proof,
            hypothesis: hypothesis.into(),
            ..Self::default()
        }
    }

    pub fn is_explained(&self) -> bool {
        self.category != Category::Unknown
    }

    pub fn brief(mut self, brief: impl Into<String>) -> Self {
        self.brief = brief.into();
        self
    }

    /// Takes quotes, or options of them.
    pub fn citing(mut self, quotes: impl IntoIterator<Item: Into<Option<Evidence>>>) -> Self {
        self.evidence
            .extend(quotes.into_iter().filter_map(Into::into));
        self
    }

    /// Puts the most telling quote first.
    pub fn led_by(mut self, quote: impl Into<Option<Evidence>>) -> Self {
        self.evidence.splice(..0, quote.into());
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

    /// Puts words before the hypothesis.
    pub fn opening_with(mut self, words: impl AsRef<str>) -> Self {
        self.hypothesis = format!("{} {}", words.as_ref(), self.hypothesis);
        self
    }

    /// Names the object that exists, where a wrong name comes close to one.
    pub fn suggesting(self, kind: &str, near_miss: Option<&str>) -> Self {
        self.adding(
            near_miss.map(|name| format!("There is a {kind} {name}, which may be what was meant.")),
        )
    }

    pub fn descriptive(self) -> Self {
        self.descriptive_if(true)
    }

    pub fn descriptive_if(mut self, is_descriptive: bool) -> Self {
        self.is_descriptive = is_descriptive;
        self
    }

    pub fn past(mut self) -> Self {
        self.is_past = true;
        self
    }

    pub fn stale(mut self) -> Self {
        self.is_stale = true;
        self
    }

    /// Nothing is proposed for a fault that is going away by itself.
    pub fn clearing(mut self) -> Self {
        self.is_clearing = true;
        self
    }

    pub fn since(mut self, began: impl Into<Option<Timestamp>>) -> Self {
        self.since = began.into();
        self
    }

    pub fn explaining(mut self, sources: &[Source]) -> Self {
        self.explains = Some(sources.to_vec());
        self
    }

    /// Names evidence that this does not account for, as a phrase.
    pub fn leaving(mut self, unexplained: impl Into<String>) -> Self {
        self.unexplained.push(unexplained.into());
        self
    }

    /// Adds a hop to the path.
    pub fn through(mut self, hop: Target) -> Self {
        if !self.traced.contains(&hop) {
            self.traced.push(hop);
        }
        self
    }

    pub fn rooted_at(mut self, root: Target) -> Self {
        self.root = Some(root.clone());
        self.through(root)
    }

    /// Continues with the diagnosis of something that was followed, which decides what is to be fixed and how.
    pub fn because(self, deeper: Self) -> Self {
        let mine = self
            .adding(Some(deeper.hypothesis))
            .citing(deeper.evidence.into_iter().take(3));
        let mine = deeper.traced.into_iter().fold(mine, Self::through);
        let or_mine = |theirs: String, mine: String| if theirs.is_empty() { mine } else { theirs };
        Self {
            brief: or_mine(deeper.brief, mine.brief),
            advice: or_mine(deeper.advice, mine.advice),
            suspects: deeper.suspects,
            cure: deeper.cure,
            root: deeper.root.or(mine.root),
            site: deeper.site,
            is_clearing: deeper.is_clearing,
            is_stale: deeper.is_stale,
            ..mine
        }
    }
}

/// Someone else's words, on one line, in quotation marks.
pub fn quoted(message: &str) -> String {
    let words: Vec<_> = message.split_whitespace().collect();
    format!(
        "“{}”",
        wording::clip(words.join(" ").trim_end_matches('.'), 280)
    )
}

/// The distinct items, in their first order, with commas between them.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    const MOST: usize = 6;
    let mut distinct: Vec<String> = Vec::new();
    for item in items.into_iter().map(|item| item.to_string()) {
        if distinct.contains(&item) {
            continue;
        }
        if distinct.len() == MOST {
            return format!("{} and more", distinct.join(", "));
        }
        distinct.push(item);
    }
    if distinct.is_empty() {
        "none".to_owned()
    } else {
        distinct.join(", ")
    }
}
