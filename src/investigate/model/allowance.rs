//! What all investigations together may spend in an hour, so that a storm of incidents stays affordable.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::budget::Budget;
use crate::config::Llm;

const HOUR: Duration = Duration::from_secs(3600);
/// Most investigations end well inside their budget, so the hour affords one in this many in full.
const FULL_SHARE: u32 = 3;
/// After this many timeouts in a row, the incidents that are queued do not each wait out another.
const TIMEOUTS_TO_REST: u32 = 3;
const REST: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Refusal {
    #[error(
        "the hourly budget of {limit} is spent. It refills as the hour passes, or raise llm.budget.{setting}"
    )]
    Spent {
        limit: String,
        setting: &'static str,
    },
    #[error("it timed out {TIMEOUTS_TO_REST} times in a row, and is left alone for a minute")]
    Resting,
}

#[derive(Clone, Copy, Default)]
struct Charge {
    investigations: u32,
    tokens: u64,
    cost: f64,
}

pub(super) struct Allowance {
    limit: Charge,
    charges: VecDeque<(Instant, Charge)>,
    timeouts: u32,
    rests_until: Option<Instant>,
}

impl Allowance {
    pub fn derive(settings: &Llm, each: &Budget) -> Self {
        let given = settings.budget;
        let in_full = given.investigations_per_hour.div_ceil(FULL_SHARE);
        let cost = given
            .cost_per_hour
            .or(each.cost.map(|cost| cost * f64::from(in_full)));
        let limit = Charge {
            investigations: given.investigations_per_hour,
            tokens: given
                .tokens_per_hour
                .unwrap_or(each.tokens.saturating_mul(in_full.into())),
            cost: cost.unwrap_or(f64::INFINITY),
        };
        Self {
            limit,
            charges: VecDeque::new(),
            timeouts: 0,
            rests_until: None,
        }
    }

    /// Counts one more investigation, if the hour has room for it.
    pub fn admit(&mut self) -> Result<(), Refusal> {
        if self.rests_until.is_some_and(|until| Instant::now() < until) {
            return Err(Refusal::Resting);
        }
        if self.used().investigations >= self.limit.investigations {
            let limit = crate::wording::count(self.limit.investigations as usize, "investigation");
            return Err(Refusal::Spent {
                limit,
                setting: "investigations_per_hour",
            });
        }
        self.check()?;
        self.charges.push_back((
            Instant::now(),
            Charge {
                investigations: 1,
                ..Charge::default()
            },
        ));
        Ok(())
    }

    pub fn investigations_left(&mut self) -> usize {
        let used = self.used().investigations;
        self.limit.investigations.saturating_sub(used) as usize
    }

    /// Whether work that was admitted may go on.
    pub fn check(&mut self) -> Result<(), Refusal> {
        let used = self.used();
        let (limit, setting) = if used.tokens >= self.limit.tokens {
            (format!("{} tokens", self.limit.tokens), "tokens_per_hour")
        } else if used.cost >= self.limit.cost {
            (format!("${:.2}", self.limit.cost), "cost_per_hour")
        } else {
            return Ok(());
        };
        Err(Refusal::Spent { limit, setting })
    }

    pub fn charge(&mut self, tokens: u64, cost: f64) {
        self.charges.push_back((
            Instant::now(),
            Charge {
                investigations: 0,
                tokens,
                cost,
            },
        ));
    }

    pub fn note_turn(&mut self, timed_out: bool) {
        self.timeouts = if timed_out { self.timeouts + 1 } else { 0 };
        self.rests_until = (self.timeouts >= TIMEOUTS_TO_REST).then(|| Instant::now() + REST);
    }

    fn used(&mut self) -> Charge {
        self.charges.retain(|(at, _)| at.elapsed() < HOUR);
        self.charges
            .iter()
            .fold(Charge::default(), |sum, (_, charge)| Charge {
                investigations: sum.investigations + charge.investigations,
                tokens: sum.tokens + charge.tokens,
                cost: sum.cost + charge.cost,
            })
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    fn allowance(settings: &str) -> Allowance {
        let settings = toml::from_str(settings).unwrap();
        Allowance::derive(&settings, &Budget::derive(&settings))
    }

    #[tokio::test(start_paused = true)]
    async fn the_hour_fills_and_refills() {
        let mut hour = allowance("budget = {investigations_per_hour = 1, tokens_per_hour = 100}");
        assert_eq!((hour.admit(), hour.check()), (Ok(()), Ok(())));
        assert!(
            hour.admit()
                .unwrap_err()
                .to_string()
                .contains("1 investigation")
        );
        hour.charge(100, 0.0);
        assert!(hour.check().unwrap_err().to_string().contains("100 tokens"));
        advance(HOUR).await;
        assert_eq!(hour.admit(), Ok(()));
    }

    #[tokio::test(start_paused = true)]
    async fn a_server_that_keeps_timing_out_gets_a_rest() {
        let mut hour = allowance("");
        for timed_out in [true, true, false, true, true] {
            hour.note_turn(timed_out);
        }
        assert_eq!(hour.admit(), Ok(()));
        hour.note_turn(true);
        assert_eq!(hour.admit(), Err(Refusal::Resting));
        advance(REST).await;
        assert_eq!(hour.admit(), Ok(()));
    }
}
