//! A message for Slack's incoming webhooks. It is all plain text, which can neither mention nor link.

use std::time::Duration;

use serde_json::{Value, json};

use super::message::Message;
use crate::wording;

pub const PACE: Duration = Duration::from_secs(1);
const LONGEST_HEADER: usize = 150;
const LONGEST_SECTION: usize = 3_000;

pub fn body(message: &Message) -> Value {
    let block = |kind: &str, words: &str, longest: usize| {
        let words = wording::clip(words, longest - 1);
        json!({"type": kind, "text": {"type": "plain_text", "text": words, "emoji": false}})
    };
    let title = message.title();
    let sections = message.sections().into_iter();
    let sections = sections
        .map(|(heading, body)| block("section", &format!("{heading}: {body}"), LONGEST_SECTION));
    let blocks: Vec<_> = [block("header", &title, LONGEST_HEADER)]
        .into_iter()
        .chain(sections)
        .collect();
    json!({
        // Shown in notifications, where Slack reads `<...>` as a mention or a link.
        "text": title.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        "blocks": blocks,
        "mrkdwn": false,
        "parse": "none",
        "unfurl_links": false,
        "unfurl_media": false,
    })
}
