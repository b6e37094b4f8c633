//! A program of the user's own, given the message as JSON on its standard input and never in its arguments.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::message::Message;
use super::sink::{DEADLINE, Failure};
use crate::text;
use crate::wording;

/// A program that always fails must not hold up every later message.
const RETRIES: u32 = 5;
const MOST_SAID: u64 = 4096;

pub async fn run(words: &[String], message: &Message) -> Result<(), Failure> {
    let program = words.first().map_or("", String::as_str);
    let failed = |how: String| {
        Failure::new(
            wording::clip(&text::clean(&format!("{program} {how}")), 300),
            RETRIES,
        )
    };
    let mut child = Command::new(program)
        .args(words.iter().skip(1))
        .env("WATCHSTAND_EVENT", message.event.to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| failed(format!("cannot be run: {error}")))?;
    let (input, errors) = (child.stdin.take(), child.stderr.take());
    let mut said = Vec::new();
    let talk = async {
        let write = async {
            // A program need not read it.
            let _ = input?
                .write_all(format!("{}\n", json!(message)).as_bytes())
                .await;
            Some(())
        };
        let read = async {
            let mut errors = errors?;
            (&mut errors)
                .take(MOST_SAID)
                .read_to_end(&mut said)
                .await
                .ok()?;
            tokio::io::copy(&mut errors, &mut tokio::io::sink())
                .await
                .ok()
        };
        tokio::join!(write, read);
        std::future::pending().await
    };
    // Its exit decides, since something that it started may keep its pipes open.
    let ended = tokio::select! {
        biased;
        never = talk => never,
        ended = tokio::time::timeout(DEADLINE, child.wait()) => ended,
    };
    match ended {
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(Ok(status)) => {
            let said = String::from_utf8_lossy(&said);
            let last = said.lines().last().unwrap_or_default();
            Err(failed(
                format!("ended with {status} {last}").trim_end().to_owned(),
            ))
        }
        Ok(Err(error)) => Err(failed(format!("was lost: {error}"))),
        Err(_) => Err(failed(format!(
            "did not finish within {}",
            wording::span(DEADLINE)
        ))),
    }
}
