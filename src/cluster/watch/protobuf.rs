//! Kubernetes' protobuf framing, read as it arrives: a list of any length needs the memory of one pod.
//!
//! An object is the magic `k8s\0` and an envelope whose field 2 holds the message. In a list's message,
//! field 1 is the metadata and field 2 repeats for each item. A watch is events, each after its length.

use prost::Message;

use super::decode::{Item, Piece, Sink, malformed};
use crate::cluster::Error;
use crate::cluster::error::quote;

const MAGIC: &[u8] = b"k8s\0";
const MAX_VARINT_BYTES: usize = 10;
const FIELD_1: u8 = 0x0a;
const FIELD_2: u8 = 0x12;

#[derive(Message)]
struct Envelope {
    #[prost(bytes = "vec", tag = "2")]
    message: Vec<u8>,
}

#[derive(Message)]
struct ListMetadata {
    #[prost(string, tag = "2")]
    resource_version: String,
    #[prost(string, tag = "3")]
    next_page: String,
}

#[derive(Message)]
struct Event {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(message, required, tag = "2")]
    object: Embedded,
}

#[derive(Message)]
struct Embedded {
    #[prost(bytes = "vec", tag = "1")]
    bytes: Vec<u8>,
}

#[derive(Message)]
struct Status {
    #[prost(string, tag = "3")]
    message: String,
    #[prost(int32, tag = "6")]
    code: i32,
}

/// How far a pod list has been read.
#[derive(Default)]
pub(super) enum List {
    #[default]
    AtMagic,
    InEnvelope,
    InMessage {
        bytes_left: usize,
    },
}

impl List {
    /// Reads every whole field, and says how many bytes they took.
    pub fn read(&mut self, bytes: &[u8], sink: &mut Sink<'_>) -> Result<usize, Error> {
        let mut rest = bytes;
        while let Some(after) = self.step(rest, sink)? {
            rest = after;
        }
        Ok(bytes.len() - rest.len())
    }

    /// A list that was cut short must not pass for a shorter one.
    pub fn finish(&self) -> Result<(), Error> {
        match self {
            Self::InMessage { bytes_left: 0 } => Ok(()),
            _ => Err(Error::Interrupted("the list of pods was cut short".into())),
        }
    }

    fn step<'a>(
        &mut self,
        bytes: &'a [u8],
        sink: &mut Sink<'_>,
    ) -> Result<Option<&'a [u8]>, Error> {
        match self {
            Self::InMessage { bytes_left: 0 } => return Ok(None),
            Self::AtMagic if bytes.len() < MAGIC.len() => return Ok(None),
            Self::AtMagic => {
                *self = Self::InEnvelope;
                return without_magic(bytes).map(Some);
            }
            _ => {}
        }
        let Some((field, length, after_header)) = header(bytes)? else {
            return Ok(None);
        };
        if matches!(self, Self::InEnvelope) && field == FIELD_2 {
            *self = Self::InMessage { bytes_left: length };
            return Ok(Some(after_header));
        }
        let Some((content, rest)) = after_header.split_at_checked(length) else {
            return Ok(None);
        };
        if let Self::InMessage { bytes_left } = self {
            *bytes_left = bytes_left
                .checked_sub(bytes.len() - rest.len())
                .ok_or_else(|| malformed("a field outruns its list"))?;
            if field == FIELD_1 {
                let metadata = ListMetadata::decode(content).map_err(malformed)?;
                sink(Piece::Position {
                    version: metadata.resource_version,
                    next_page: metadata.next_page,
                });
            } else if field == FIELD_2 {
                sink(Piece::Present(pod(content)?));
            }
        }
        Ok(Some(rest))
    }
}

/// A length-delimited field's key and length, and what follows them.
type Header<'a> = (u8, usize, &'a [u8]);

/// Nothing until all of it has arrived.
fn header(bytes: &[u8]) -> Result<Option<Header<'_>>, Error> {
    let Some((key, mut rest)) = bytes.split_first() else {
        return Ok(None);
    };
    if key & 0x87 != 0x02 {
        return Err(malformed("an unexpected field in a protobuf list"));
    }
    if rest.len() < MAX_VARINT_BYTES && rest.iter().all(|byte| byte & 0x80 != 0) {
        return Ok(None);
    }
    let length = prost::decode_length_delimiter(&mut rest).map_err(malformed)?;
    Ok(Some((*key, length, rest)))
}

/// Reads every whole event, and says how many bytes they took.
pub(super) fn read_events(bytes: &[u8], sink: &mut Sink<'_>) -> Result<usize, Error> {
    let mut rest = bytes;
    while let Some((length, after_length)) = rest.split_first_chunk()
        && let Some((frame, after_frame)) =
            after_length.split_at_checked(u32::from_be_bytes(*length) as usize)
    {
        let event = Event::decode(frame).map_err(malformed)?;
        let message = Envelope::decode(without_magic(&event.object.bytes)?)
            .map_err(malformed)?
            .message;
        if event.kind == "ERROR" {
            let status = Status::decode(message.as_slice()).map_err(malformed)?;
            return Err(Error::Refused {
                status: status.code.try_into().unwrap_or(500),
                message: quote(&status.message),
            });
        }
        pod(&message)?.report(&event.kind, sink);
        rest = after_frame;
    }
    Ok(bytes.len() - rest.len())
}

fn without_magic(bytes: &[u8]) -> Result<&[u8], Error> {
    bytes
        .strip_prefix(MAGIC)
        .ok_or_else(|| malformed("protobuf without Kubernetes' prefix"))
}

fn pod(bytes: &[u8]) -> Result<Item, Error> {
    Message::decode(bytes).map(Item::Pod).map_err(malformed)
}
