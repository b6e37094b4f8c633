//! Reads a response's bytes into a reply, within limits on size and silence.

use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use serde_json::Value;
use tokio::time::timeout;

use super::anthropic::AnthropicDecoder;
use super::chat::ChatDecoder;
use super::draft::Draft;
use super::ollama::OllamaDecoder;
use super::quirks::Quirks;
use super::responses::ResponsesDecoder;
use super::{Error, Event, Reply, Request, Stop, framing};
use crate::config::{Llm, Provider};
use crate::wording;

/// How long usage may take to follow the finish event.
const TRAILER_WAIT: Duration = Duration::from_secs(3);

pub(super) trait Decoder: Send {
    /// Adds one event to the draft, and says whether it belongs to this protocol.
    fn read(&mut self, event: &Value, draft: &mut Draft) -> Result<bool, Error>;
    /// Hands over what has to be replayed in later requests.
    fn conclude(&mut self, draft: &mut Draft);
}

struct Reading<'a> {
    decoder: Box<dyn Decoder>,
    draft: Draft,
    recognised: bool,
    size_limit: usize,
    on_event: &'a mut (dyn FnMut(Event) + Send),
}

pub(super) async fn read_reply(
    body: impl Stream<Item = Result<Bytes, Error>> + Send,
    content_type: &str,
    request: &Request,
    settings: &Llm,
    quirks: &Quirks,
    on_event: &mut (dyn FnMut(Event) + Send),
) -> Result<Reply, Error> {
    // A token is a few bytes of text, inside a few hundred of framing.
    let size_limit = (settings.max_tokens() as usize * 16).max(256 << 10);
    let silence_limit = (settings.timeout() / 2).max(Duration::from_secs(30));
    let body = limited(body, size_limit * 32, silence_limit).fuse();
    let decoder: Box<dyn Decoder> = match quirks.provider {
        Provider::Chat => Box::new(ChatDecoder::new(quirks.ollama)),
        Provider::Responses => Box::<ResponsesDecoder>::default(),
        Provider::Ollama => Box::<OllamaDecoder>::default(),
        Provider::Anthropic | Provider::Bedrock | Provider::Vertex => {
            Box::<AnthropicDecoder>::default()
        }
    };
    let mut reading = Reading {
        decoder,
        draft: Draft::default(),
        recognised: false,
        size_limit,
        on_event,
    };
    reading
        .take_events(framing::events(content_type, body))
        .await?;
    if !reading.recognised {
        return Err(Error::Nonsense("it holds no event of that protocol".into()));
    }
    reading.decoder.conclude(&mut reading.draft);
    reading.draft.finish(request)
}

impl Reading<'_> {
    async fn take_events(
        &mut self,
        mut events: impl Stream<Item = Result<String, Error>> + Unpin,
    ) -> Result<(), Error> {
        while !self.draft.closed {
            let next = if self.draft.stop.is_some() {
                timeout(TRAILER_WAIT, events.next())
                    .await
                    .ok()
                    .flatten()
                    .filter(Result::is_ok)
            } else {
                events.next().await
            };
            let Some(data) = next else { break };
            match data.and_then(|data| self.take(data.trim())) {
                // Half an event and then nothing is a cut, and not nonsense.
                Err(Error::Nonsense(_)) if self.recognised && events.next().await.is_none() => {
                    break;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn take(&mut self, data: &str) -> Result<(), Error> {
        if data == "[DONE]" {
            if !self.draft.has_calls() {
                self.draft.stop.get_or_insert(Stop::Finished);
            }
            self.draft.closed = true;
        } else if !data.is_empty() {
            let event = serde_json::from_str(data)
                .map_err(|error| Error::Nonsense(format!("invalid JSON ({error})")))?;
            if let Some(error) = Error::inside(&event) {
                return Err(error);
            }
            self.recognised |= self.decoder.read(&event, &mut self.draft)?;
            if self.draft.size > self.size_limit {
                return Err(Error::Endless);
            }
            self.draft.events.drain(..).for_each(&mut self.on_event);
        }
        Ok(())
    }
}

/// Any bytes, keep-alive comments included, count as a sign of life. The wait for the first ones
/// is bounded only by the request's timeout, since a local server may still be loading the model.
fn limited(
    body: impl Stream<Item = Result<Bytes, Error>> + Send,
    byte_limit: usize,
    silence_limit: Duration,
) -> impl Stream<Item = Result<Bytes, Error>> + Send {
    stream::try_unfold(
        (Box::pin(body), 0),
        move |(mut body, seen): (_, usize)| async move {
            let chunk = if seen == 0 {
                body.try_next().await?
            } else {
                let stalled = |_| Error::Stalled(wording::span(silence_limit));
                timeout(silence_limit, body.try_next())
                    .await
                    .map_err(stalled)??
            };
            match chunk.map(|chunk| (seen + chunk.len(), chunk)) {
                Some((seen, _)) if seen > byte_limit => Err(Error::Endless),
                next => Ok(next.map(|(seen, chunk)| (chunk, (body, seen)))),
            }
        },
    )
}
