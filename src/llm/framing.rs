//! Splits a response's body into events, as its content type says.

use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{AsyncBufReadExt, Stream, StreamExt, TryStreamExt};
use sse_stream::SseStream;

use super::{Error, bedrock};

/// The text of each event. A stream was asked for, so that is what any other type is taken for.
pub(super) fn events<'a>(
    content_type: &str,
    body: impl Stream<Item = Result<Bytes, Error>> + Send + 'a,
) -> BoxStream<'a, Result<String, Error>> {
    let body = body.boxed();
    let kind = content_type.split(';').next().unwrap_or_default();
    match kind.trim().to_ascii_lowercase().as_str() {
        "application/json" => stream::once(async {
            let chunks: Vec<Bytes> = body.try_collect().await?;
            Ok(encoding_rs::UTF_8.decode(&chunks.concat()).0.into_owned())
        })
        .boxed(),
        "application/x-ndjson" => {
            let lines = body
                .map_err(std::io::Error::other)
                .into_async_read()
                .lines();
            (lines.map_err(|error| error.downcast().unwrap_or(Error::Cut))).boxed()
        }
        "application/vnd.amazon.eventstream" => bedrock::events(body).boxed(),
        _ => {
            // The blank line completes a last event that came without one.
            let whole = body.chain(stream::iter([Ok("\n\n".into())]));
            SseStream::from_bytes_stream(whole)
                .map_ok(|event| event.data.unwrap_or_default())
                .map_err(failure)
                .boxed()
        }
    }
}

fn failure(error: sse_stream::Error) -> Error {
    match error {
        sse_stream::Error::Body(cause) => cause.downcast().map_or(Error::Cut, |ours| *ours),
        other => Error::Nonsense(format!("it is not an event stream ({other})")),
    }
}
