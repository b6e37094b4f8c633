//! The requests of one investigation: streamed to the operator, and charged to its budgets.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::lent::Lenders;
use super::{Failure, Investigator};
use crate::config::Llm;
use crate::diagnose::Notebook;
use crate::incident::{Investigation, Progress, Usage};
use crate::llm::{self, Event, Reply, Request};
use crate::text;
use crate::wording;

/// The model's text is cleaned whole each time that it is shown, so it is shown only this often.
const SHOW_EVERY: Duration = Duration::from_millis(50);
const MAX_SHRINKS: u32 = 3;

pub(super) struct Session<'a> {
    investigator: &'a Investigator,
    pub notebook: &'a Notebook,
    /// The size of request that fits the window, in our own estimate of tokens.
    pub input_limit: u64,
    shrinks: u32,
    started: Instant,
    used: Usage,
    notices: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(investigator: &'a Investigator, notebook: &'a Notebook) -> Self {
        let settings = investigator.client.settings();
        Self {
            investigator,
            notebook,
            input_limit: input_window(settings),
            shrinks: 0,
            started: Instant::now(),
            used: Usage::default(),
            notices: Vec::new(),
        }
    }

    pub fn admit(&self) -> Result<(), Failure> {
        Ok(self.investigator.allowance.lock().admit()?)
    }

    /// The limit that was reached, if one was.
    pub fn spent(&self) -> Option<String> {
        let hourly = || {
            self.investigator
                .allowance
                .lock()
                .check()
                .err()
                .map(|_| "the hourly budget was spent".into())
        };
        self.investigator
            .budget
            .reached(&self.usage())
            .or_else(hourly)
    }

    /// Counts a tool call, unless the steps are used up.
    pub fn take_step(&mut self) -> bool {
        let allowed = self.used.steps < self.investigator.budget.steps;
        self.used.steps += u32::from(allowed);
        allowed
    }

    pub fn steps_left(&self) -> u32 {
        self.investigator.budget.steps - self.used.steps
    }

    pub fn lenders(&self) -> &'a Lenders {
        &self.investigator.lenders
    }

    pub fn notice(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// A turn within what is left of the time budget.
    pub async fn turn(&mut self, request: &Request) -> Result<Reply, Failure> {
        let left = self
            .investigator
            .budget
            .time
            .saturating_sub(self.started.elapsed());
        self.exchange(request, left).await
    }

    /// A turn from the reserve, which is kept for concluding and planning.
    pub async fn reserved_turn(&mut self, request: &Request) -> Result<Reply, Failure> {
        self.exchange(request, self.investigator.budget.time).await
    }

    /// Lowers the input limit if `failure` says that `request` was too large. False if that cannot help.
    pub fn shrink_after(&mut self, failure: &Failure, request: &Request) -> bool {
        let Failure::Provider(llm::Error::Overflow { window, .. }) = failure else {
            return false;
        };
        let stated = window.map_or(u64::MAX, |window| window - window / 5);
        self.input_limit = stated.min(request.estimate_tokens() / 4 * 3);
        self.shrinks += 1;
        self.notice("the request was too large for the server, and was shortened: set llm.context_window to its real size".into());
        self.shrinks <= MAX_SHRINKS
    }

    /// Adds who made this investigation, and what that took.
    pub fn sign(self, mut found: Investigation) -> Investigation {
        let used = self.usage();
        found.notices.extend(self.investigator.warnings());
        found.investigator = text::clean(self.investigator.name());
        found.prompts_hash = Some(self.investigator.prompts.hash());
        found.usage.steps += used.steps;
        found.usage.tokens += used.tokens;
        found.usage.cost += used.cost;
        found.usage.millis += used.millis;
        found.notices.extend(self.notices);
        found
    }

    async fn exchange(&mut self, request: &Request, time: Duration) -> Result<Reply, Failure> {
        let (investigator, notebook) = (self.investigator, self.notebook);
        self.show_spending();
        let (said, mut heard) = watch::channel(String::new());
        let show = |said: &str| notebook.tell(Progress::ModelText(text::clean(said)));
        let keep_showing = async {
            while heard.changed().await.is_ok() {
                let so_far = heard.borrow_and_update().clone();
                show(&so_far);
                sleep(SHOW_EVERY).await;
            }
        };
        let mut starts_over = false;
        let on_event = |event| match event {
            Event::Text(piece) | Event::Reasoning(piece) => said.send_modify(|said| {
                if std::mem::take(&mut starts_over) {
                    said.clear();
                }
                said.push_str(&piece);
            }),
            Event::Call(tool) => said.send_modify(|said| {
                said.push_str(&format!("\n[calling {}]", wording::clip(&tool, 60)))
            }),
            Event::Retry(why) => {
                starts_over = true;
                said.send_replace(format!("[{why}]"));
            }
            Event::Notice(notice) => self.notice(notice),
        };
        let outcome = tokio::select! {
            reply = investigator.client.complete(request, on_event) => reply.map_err(Failure::from),
            _ = timeout(time, keep_showing) => Err(Failure::OutOfTime(wording::span(investigator.budget.time))),
        };
        show(&said.borrow());
        self.account_for(request, &outcome);
        if let Ok(reply) = &outcome {
            self.calibrate(request.estimate_tokens(), reply.usage.input);
        }
        outcome
    }

    /// Some tokenisers need more than we estimate, and not every server refuses what overflows.
    fn calibrate(&mut self, estimated: u64, counted: u64) {
        let window = input_window(self.investigator.client.settings());
        let scaled = window * estimated / counted.clamp(estimated, estimated * 2);
        self.input_limit = self.input_limit.min(scaled);
    }

    fn account_for(&mut self, request: &Request, outcome: &Result<Reply, Failure>) {
        use llm::Error::{Cut, Endless, Stalled, Timeout};
        let settings = self.investigator.client.settings();
        let timed_out = matches!(outcome, Err(Failure::Provider(Timeout(_) | Stalled(_))));
        let usage = match outcome {
            Ok(reply) => reply.usage,
            // The provider did the work, and will bill it, though it never said how much.
            Err(
                Failure::OutOfTime(_) | Failure::Provider(Cut | Endless | Stalled(_) | Timeout(_)),
            ) => llm::Usage {
                input: request.estimate_tokens(),
                ..llm::Usage::default()
            },
            Err(_) => llm::Usage::default(),
        };
        let cost = settings.prices.map_or(0.0, |prices| usage.cost(&prices));
        self.used.tokens += usage.total();
        self.used.cost += cost;
        let mut allowance = self.investigator.allowance.lock();
        allowance.charge(usage.total(), cost);
        allowance.note_turn(timed_out);
        drop(allowance);
        self.show_spending();
    }

    fn usage(&self) -> Usage {
        Usage {
            millis: self.started.elapsed().as_millis() as u64,
            ..self.used
        }
    }

    fn show_spending(&self) {
        self.notebook.tell(Progress::Spent {
            used: self.usage(),
            budget: self.investigator.budget.as_usage(),
        });
    }
}

/// The tokens that a request may hold, with room left for the reply.
pub(super) fn input_window(settings: &Llm) -> u64 {
    settings
        .context_window()
        .saturating_sub(settings.max_tokens())
        .into()
}
