//! Whether to try a failed request again, and after how long.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use reqwest::header::HeaderMap;

use super::Error;

const MAX_RETRIES: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(400);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// What a response says about trying again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Advice {
    should_retry: Option<bool>,
    wait: Option<Duration>,
}

impl Advice {
    pub fn from_headers(headers: &HeaderMap, now: Timestamp) -> Self {
        let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
        let span = |name: &str, seconds_each: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * seconds_each).ok()
        };
        let until_date = || {
            let date = DateTimeParser::new()
                .parse_timestamp(header("retry-after")?)
                .ok()?;
            Some(now.duration_until(date).try_into().unwrap_or_default())
        };
        Self {
            should_retry: header("x-should-retry").and_then(|flag| flag.parse().ok()),
            wait: span("retry-after-ms", 0.001)
                .or_else(|| span("retry-after", 1.0))
                .or_else(until_date),
        }
    }

    /// Gemini and OpenAI may give the delay only in the body.
    pub fn or_from_body(self, body: &str) -> Self {
        static DELAY: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?:retryDelay": ?"|(?:[Tt]ry again|[Rr]etry) (?:in|after) )((?:[0-9.]+ ?(?:seconds?|ms|s|m|h))+)"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        let stated = || {
            let span: SignedDuration = DELAY.captures(body)?[1].parse().ok()?;
            span.try_into().ok()
        };
        let wait = self.wait.or_else(stated);
        Self { wait, ..self }
    }

    /// The wait before one more try, after `retries` of them.
    pub fn wait_after(&self, error: &Error, retries: u32) -> Option<Duration> {
        let out_of_credit = matches!(
            error,
            Error::Refused { status: 402, .. } | Error::NoCredit(_)
        );
        if retries >= MAX_RETRIES
            || out_of_credit
            || !self.should_retry.unwrap_or(error.is_transient())
        {
            return None;
        }
        let backoff = || (FIRST_BACKOFF * (1 << retries)).mul_f64(1.0 - fastrand::f64() / 4.0);
        Some(self.wait.unwrap_or_else(backoff)).filter(|wait| *wait <= LONGEST_WAIT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)]) -> Option<Duration> {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let advice =
            Advice::from_headers(&headers.collect(), "2026-01-01T00:00:00Z".parse().unwrap());
        advice.wait_after(
            &Error::Refused {
                status,
                message: String::new(),
            },
            0,
        )
    }

    #[test]
    fn milliseconds_come_first_then_seconds_then_a_date() {
        let seconds = |count| Some(Duration::from_secs(count));
        assert_eq!(
            wait(429, &[("retry-after-ms", "2000"), ("retry-after", "9")]),
            seconds(2)
        );
        assert_eq!(wait(429, &[("retry-after", "9")]), seconds(9));
        assert_eq!(
            wait(503, &[("retry-after", "Thu, 01 Jan 2026 00:00:30 GMT")]),
            seconds(30)
        );
        assert!(wait(429, &[("retry-after", "-1e999")]).unwrap() <= FIRST_BACKOFF);
    }

    #[test]
    fn only_what_may_pass_is_retried() {
        let retried: Vec<u16> = (400..=504)
            .filter(|status| wait(*status, &[]).is_some())
            .collect();
        assert_eq!(retried, [408, 409, 429, 500, 501, 502, 503, 504]);
        assert_eq!(wait(429, &[("retry-after", "121")]), None);
        assert_eq!(wait(500, &[("x-should-retry", "false")]), None);
        assert_eq!(wait(402, &[("x-should-retry", "true")]), None);
        assert!(wait(400, &[("x-should-retry", "true")]).is_some());
    }
}
