//! What one investigation may spend. The four limits are derived together, so that none starves the rest.

use std::time::Duration;

use crate::config::Llm;
use crate::incident::Usage;
use crate::llm;
use crate::wording;

/// The prompts, the tools and the steps handed over.
const OPENING_TOKENS: u64 = 16_000;
/// What one call and its result add to every later request.
const TOKENS_A_STEP: u64 = 2_000;
const REPLY_TOKENS: u64 = 1_000;
const TIME_A_STEP: Duration = Duration::from_secs(15);
/// One to conclude, and one to waste.
const SPARE_TURNS: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Budget {
    pub steps: u32,
    pub tokens: u64,
    /// `None` without prices.
    pub cost: Option<f64>,
    pub time: Duration,
}

impl Budget {
    pub fn derive(settings: &Llm) -> Self {
        let given = settings.budget;
        let turns = u64::from(given.steps) + SPARE_TURNS;
        let fullest = (OPENING_TOKENS + TOKENS_A_STEP * u64::from(given.steps))
            .min(settings.context_window().into());
        let tokens = given.tokens.unwrap_or(turns * fullest);
        let output = (turns * REPLY_TOKENS).min(tokens);
        let uncached = llm::Usage {
            input: tokens - output,
            output,
            ..llm::Usage::default()
        };
        let priced = settings.prices.map(|prices| uncached.cost(&prices));
        Self {
            steps: given.steps,
            tokens,
            cost: given.cost.or(priced.filter(|cost| *cost > 0.0)),
            time: given
                .time
                .unwrap_or(settings.timeout() * 2 + TIME_A_STEP * given.steps),
        }
    }

    /// The limit that `used` has reached, in words.
    pub fn reached(&self, used: &Usage) -> Option<String> {
        let limit = if used.steps >= self.steps {
            wording::count(self.steps as usize, "step")
        } else if used.tokens >= self.tokens {
            format!("{} tokens", self.tokens)
        } else if let Some(cost) = self.cost.filter(|cost| used.cost >= *cost) {
            format!("${cost:.2}")
        } else if Duration::from_millis(used.millis) >= self.time {
            wording::span(self.time)
        } else {
            return None;
        };
        Some(format!("the budget of {limit} was spent"))
    }

    pub fn as_usage(&self) -> Usage {
        Usage {
            steps: self.steps,
            tokens: self.tokens,
            cost: self.cost.unwrap_or(0.0),
            millis: self.time.as_millis() as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn derived(settings: &str) -> Budget {
        Budget::derive(&toml::from_str(settings).unwrap())
    }

    #[test]
    fn more_steps_bring_more_of_everything() {
        let prices = "prices = {input = 3, output = 15}\n";
        let (few, many) = (
            derived(prices),
            derived(&format!("{prices}budget.steps = 40")),
        );
        assert!(many.tokens > few.tokens && many.cost > few.cost && many.time > few.time);
        assert_eq!(derived("prices = {input = 0, output = 0}").cost, None);
    }

    #[test]
    fn each_limit_is_named_when_it_is_reached() {
        let budget = derived(
            "prices = {input = 1, output = 1}\nbudget = {steps = 2, tokens = 10, cost = 0.5, time = '1m'}",
        );
        let none = Usage::default();
        assert_eq!(budget.reached(&none), None);
        for (used, limit) in [
            (Usage { steps: 2, ..none }, "2 steps"),
            (Usage { tokens: 10, ..none }, "10 tokens"),
            (Usage { cost: 0.5, ..none }, "$0.50"),
            (
                Usage {
                    millis: 60_000,
                    ..none
                },
                "1m",
            ),
        ] {
            assert_eq!(
                budget.reached(&used).unwrap(),
                format!("the budget of {limit} was spent")
            );
        }
    }
}
