//! What Bedrock adds to Anthropic's protocol: signed requests, and events in binary frames.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Bytes, BytesMut};
use futures::{Stream, TryStreamExt, stream};
use serde_json::Value;
use tokio::sync::Mutex;

use super::Error;
use crate::json::Json;

const RENEW_BEFORE: Duration = Duration::from_secs(120);

pub(super) struct Signer {
    region: String,
    held: Mutex<(Option<SharedCredentialsProvider>, Option<Credentials>)>,
}

impl Signer {
    pub fn new(region: String) -> Self {
        let held = Mutex::default();
        Self { region, held }
    }

    pub async fn sign(&self, request: &mut reqwest::Request) -> Result<(), Error> {
        let credentials = Box::pin(self.credentials()).await?;
        sign(request, credentials, &self.region, SystemTime::now())
            .map_err(|error| Error::Key(format!("the request cannot be signed: {error}")))
    }

    async fn credentials(&self) -> Result<Credentials, Error> {
        let (chain, known) = &mut *self.held.lock().await;
        let soon = SystemTime::now() + RENEW_BEFORE;
        if let Some(known) = known
            .as_ref()
            .filter(|it| it.expiry().is_none_or(|end| end > soon))
        {
            return Ok(known.clone());
        }
        if chain.is_none() {
            let region = aws_config::Region::new(self.region.clone());
            let loaded = aws_config::from_env().region(region).load().await;
            *chain = loaded.credentials_provider();
        }
        let absent = |why: String| {
            Error::Key(format!(
                "AWS gave no credentials ({why}). Log in, as with `aws sso login`, or set AWS_BEARER_TOKEN_BEDROCK"
            ))
        };
        let chain = chain.as_ref().ok_or_else(|| absent("no source".into()))?;
        let fresh = chain.provide_credentials().await;
        let fresh = fresh.map_err(|error| absent(error.to_string()))?;
        Ok(known.insert(fresh).clone())
    }
}

pub(super) fn sign(
    request: &mut reqwest::Request,
    credentials: Credentials,
    region: &str,
    now: SystemTime,
) -> Result<(), Box<dyn std::error::Error>> {
    let identity = credentials.into();
    let parameters = aws_sigv4::sign::v4::SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock")
        .time(now)
        .settings(SigningSettings::default())
        .build()?
        .into();
    let body = request.body().and_then(reqwest::Body::as_bytes);
    let body = SignableBody::Bytes(body.unwrap_or_default());
    let signable = SignableRequest::new("POST", request.url().as_str(), std::iter::empty(), body)?;
    let (signed, _) = aws_sigv4::http_request::sign(signable, &parameters)?.into_parts();
    for header in signed.into_parts().0 {
        let mut value: reqwest::header::HeaderValue = header.value().parse()?;
        value.set_sensitive(true);
        request.headers_mut().insert(header.name(), value);
    }
    Ok(())
}

/// The JSON of each event, or the error that a frame holds.
pub(super) fn events(
    body: impl Stream<Item = Result<Bytes, Error>> + Send + Unpin,
) -> impl Stream<Item = Result<String, Error>> + Send {
    let start = (body, MessageFrameDecoder::new(), BytesMut::new());
    stream::try_unfold(start, |(mut body, mut frames, mut buffer)| async move {
        loop {
            let frame = frames.decode_frame(&mut buffer);
            let frame = frame.map_err(|error| Error::Nonsense(error.to_string()))?;
            if let DecodedFrame::Complete(message) = frame {
                let header = |name: &str| {
                    let found = message
                        .headers()
                        .iter()
                        .find(|it| it.name().as_str() == name);
                    Some(found?.value().as_string().ok()?.as_str())
                };
                let fault = header(":exception-type").or(header(":error-code"));
                let event = event(fault, message.payload())?;
                return Ok(Some((event, (body, frames, buffer))));
            }
            match body.try_next().await? {
                Some(chunk) => buffer.extend_from_slice(&chunk),
                None => return Ok(None),
            }
        }
    })
}

fn event(fault: Option<&str>, payload: &[u8]) -> Result<String, Error> {
    if let Some(fault) = fault {
        let status = match fault {
            "validationException" => 400,
            "throttlingException" => 429,
            _ => 500,
        };
        return Err(Error::from_response(
            status,
            &String::from_utf8_lossy(payload),
        ));
    }
    let part: Value = serde_json::from_slice(payload).unwrap_or_default();
    let bytes = BASE64_STANDARD.decode(part.text("/bytes"));
    let bytes = bytes.map_err(|error| Error::Nonsense(error.to_string()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
